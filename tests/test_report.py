"""What a report says. Every expected figure is worked out beside its input."""

import html
import math
import re
from pathlib import Path

import numpy as np
import pytest
from studies import write_one, write_table

from iaaflow.report.outlines import FROM_ABOVE, outlines
from iaaflow.report.text import figure, percent

BOXES = "item,annotator,label,x,y,z,length,width,height,yaw"
SOUNDS = "item,annotator,label,start,end"


@pytest.fixture
def report(cli):
    """Runs the sources, if there are any, and gives the HTML of the round's report."""

    def call(*sources, name="r", version=None):
        if sources:
            done = cli("run", *sources, "--round", name)
            assert done.status == 0, done.err
        options = ("--version", version) if version else ()
        written = cli("report", "--round", name, *options)
        assert written.status == 0, written.err
        return Path(written.out.strip()).read_text("utf-8")

    return call


def section(page, name):
    return re.search(rf'<section id="{name}">.*?</section>', page, re.DOTALL)[0]


def words(page, name):
    """A section's text without its drawings, on one line."""
    text = re.sub(r"</?(bdi|q|b|span)\b[^>]*>|<title>.*?</title>", "", section(page, name))
    text = re.sub(r"<text\b.*?</text>|<[^>]*>", " ", text)
    return " ".join(html.unescape(text).split())


def sounds(end, n=24):
    """The second person stops at `end` of the first one's 10 seconds, for an IoU of end / 10."""
    rows = [(f"i{i}", who, "talk", 0, t) for i in range(n) for who, t in (("a", 10), ("b", end))]
    return write_table(SOUNDS, rows)


def test_boxes_are_scored_broken_down_and_drawn(report):
    east, north = 500_000, 5_400_000
    rows = [
        # (1/2 + 1/3 + 1) / 5 = 11/30. It loses 2/15 to placement, 1/10 to labels, 2/5 to misses.
        *(("i1", "a", "car", 10), ("i1", "b", "van", 10)),
        *(("i1", "a", "car", 0), ("i1", "b", "car", 1)),
        *(("i1", "a", "car", 20), ("i1", "b", "car", 20)),
        *(("i1", "a", "bike", 50), ("i1", "a", "bike", 80)),
        *(("i2", "a", "car", 0), ("i2", "b", "car", 0)),
        ("i2", "bot", "tree", 70),
        ("i3", "a", "car", 0),
    ]
    placed = [(*row[:3], east + row[3], north, 0, 2, 1, 1, 0) for row in rows]
    Path("iaaflow.toml").write_text('machines = ["bot"]')
    page = report(write_table(BOXES, [*placed, "i1,b,car,0,0,0,0,1,1,0"]))

    verdict = words(page, "verdict")
    assert "0.68 agreement" in verdict  # (11/30 + 1) / 2, whatever the machine did
    assert "Count difference 1.00" in verdict
    assert "Largest loss 0.20 missed" in verdict
    assert "2 items, 2 pairs of answers" in verdict
    assert "objects_3d people raw agreement 0.00" in verdict
    assert 'class="grade' not in page
    assert "Placement Label Missed r 0.07 0.05 0.20" in words(page, "trends")

    breakdown = words(page, "breakdown")
    assert "bike 2 0.00 0 2 – car 7 0.86 1 0 0.81" in breakdown  # IoU (5 + 2/3) / 7
    assert "car bike van near miss missed car 6 · 1 · · bike · · · · 2 van 1 · · · ·" in breakdown
    assert "tree" not in breakdown

    worst = words(page, "worst")
    assert "i1 raw agreement 0.37 a marked 5 b marked 3" in worst and "i2" not in worst
    assert "Missed. a marked bike; b did not. At x 500050.0, y 5400000.0, z 0.0." in worst
    assert "Loose match. Both marked car, with an IoU of 0.33." in worst
    assert "Label conflict. a says car, b says van." in worst
    overview = section(page, "worst").split("</svg>")[7]
    drawn = re.findall(r'class="cuboid (\w \w+)" d="M(\d+) ', overview)
    assert sorted(kind for kind, _ in drawn) == [
        *("a label_conflict", "a loose_match", "a match", "a missed", "a missed"),
        *("b label_conflict", "b loose_match", "b match"),
    ]
    # 82 m and a margin of a fifth fill 4,000 units, so the two misses are 30 / 98.4 of that apart.
    near, far = sorted(int(x) for kind, x in drawn if kind == "a missed")
    assert far - near == pytest.approx(4000 * 30 / 98.4, abs=1)

    record = words(page, "record")
    assert "objects_3d 3 2 1 1 0 0" in record
    assert "1 the box has no volume table.csv: line 14" in record
    assert "threshold 0.25" in record


def test_labels_are_explained_and_laid_out_by_step(report, monkeypatch):
    # 36 of 40 agree, 76 of 80 labels are ok: alpha = 1 - 79 * 4 / (76 * 4) = -0.04.
    question = [(f"t{i}", "a", "bad" if i < 2 else "ok") for i in range(40)]
    question += [(f"t{i}", "b", "bad" if i in (2, 3) else "ok") for i in range(40)]
    # One of 80 steps differs, so 79 are go and 81 stop: alpha = 1 - 159 / (79 * 81) = 0.98.
    steps = [
        (f"t{i}", who, step, "stop" if step or (i, who) == (7, "b") else "go")
        for i in range(40)
        for who in "ab"
        for step in (0, 1)
    ]
    page = report(
        write_table("item,annotator,label", question, "question.csv"),
        write_table("item,annotator,step,label", steps, "steps.csv"),
    )

    verdict = words(page, "verdict")
    assert "−0.04 alpha" in verdict and "Raw agreement 90%" in verdict
    # 0.95² + 0.05² is 0.905.
    assert re.search(r"dominates: 'ok' is 95% of all labels, so guessing .* 9[01]%", verdict)
    assert "0.98 alpha" in verdict and "40 items, 80 steps, 80 pairs" in verdict
    assert "These steps 0.98 categorical −0.04 The gap is +1.01" in words(page, "breakdown")
    assert 'aria-label="Share of labels that agree, by step position"' in page
    assert "t0 bad: a; ok: b" in words(page, "worst")
    assert "t7 raw agreement 0.50 Step 0 1 a go s b s s" in words(page, "worst")
    assert re.findall(r'<th class="disputed">(\d+)', page) == ["0"]

    monkeypatch.setattr("iaaflow.report.page._MOST_BYTES", len(page))
    smaller = report()
    assert "draws only the first 1 schema" in smaller and "t7" not in smaller
    assert "0.98 alpha" in words(smaller, "verdict")


def test_a_version_shows_only_what_was_known_at_the_time(report):
    report(sounds(9), name="one")
    report(sounds(6), name="two")
    report(sounds(7, n=30), name="two")
    report(sounds(8), name="one")
    Path("iaaflow.toml").write_text("[schemas.segments]\nthreshold = 0.3")
    three = report(sounds(4), name="three")

    old = report(name="two", version=1)
    assert "earlier version. The round is now at version 2" in old
    verdict = words(old, "verdict")
    assert verdict.startswith("segments needs attention. alert Placement: segments")
    assert "<strong>Revisit where segments start and end.</strong>" in old
    assert "Since one ▼ −0.30" in verdict
    assert re.findall(r"(one|two|three)( v2)? (0\.\d0) 0\.\d+ to", words(old, "trends")) == [
        *(("one", "", "0.90"), ("two", "", "0.60"))
    ]
    assert "version by version" not in old

    latest = report(name="two")
    assert re.search("Since one (▼ )?−0.10", words(latest, "verdict"))
    assert words(latest, "verdict").count("Placement: segments") == 1
    assert "On 6 new items 0.00" in words(latest, "verdict")
    assert "one v2 0.80" in words(latest, "trends") and "version by version" in latest

    assert "These figures cannot be compared with two." in words(three, "verdict")
    assert "threshold was 0.5 and is 0.3" in words(three, "verdict")
    assert "three† 0.40" in words(three, "trends")
    chart = re.search(r'aria-label="Raw agreement".*?</svg>', three)[0]
    assert chart.count('class="ci"') == 3
    (joined,) = re.findall(r'd="(M[^"]* L[^"]*)" class="line ', chart)
    assert len(re.findall(r"[\d.]+", joined)) == 4  # from one to two, and no further
    heights = [float(y) for y in re.findall(r'cy="([\d.]+)"', chart)]
    assert (heights[2] - heights[0]) / (heights[1] - heights[0]) == pytest.approx(0.4 / 0.1)


def test_without_overlap_it_says_so_and_shows_no_figure(report):
    page = report(write_table(SOUNDS, ["i,a,talk,0,1", "j,b,talk,0,1"]))
    assert "cannot be measured yet: no item has answers from two people" in words(page, "verdict")
    assert re.findall(r'<section id="(\w+)"', page) == ["verdict", "record"]
    assert "segments 2 0 2 2 0 0" in words(page, "record")


def test_empty_and_perfect_answers_are_called_what_they_are(report):
    # Three empty pairs and one of 0.6: 0.9 in all.
    empty = [f"e{i},{who},,,," for i in range(3) for who in "ab"]
    rows = [f"some,{row}" for row in (*empty, "i,a,x,0,10,", "i,b,x,0,6,")]
    rows += [f"none,{row}" for row in empty]
    page = report(
        write_one("spatial_annotation", {"e": {"a": [], "b": []}}),
        write_table(f"schema,{SOUNDS},tier", rows),
        write_table("item,annotator,label", ["i,a,ok", "i,b,ok"], "same.csv"),
    )
    verdict = words(page, "verdict")
    assert "In 3 of 4 pairs both people marked nothing" in verdict and "it is 0.60" in verdict
    assert "Every answer is empty" in verdict
    assert "none was not scored" in words(page, "record")
    assert "Alpha is undefined: " in verdict and "Raw agreement 100%" in verdict


@pytest.mark.parametrize(
    ("rotation", "area"),
    [
        ((0, 0, 0, 1), 4 * 2),
        ((0, 0, 1, 0), 4 * 2),
        ((0, 0, math.sin(1), math.cos(1)), 4 * 2),
        ((1, 0, 0, 1), 4 * 1),  # on its side
        ((0, 1, 0, 1), 1 * 2),  # on its nose
        ((math.sin(math.pi / 8), 0, 0, math.cos(math.pi / 8)), 4 * 3 / math.sqrt(2)),
        # The world's z is (-1, 2, 2) / 3 in the box's frame, whose faces have areas 2, 4 and 8.
        ((1, 1, 1, 3), (2 * 1 + 4 * 2 + 8 * 2) / 3),
    ],
)
def test_a_box_casts_its_true_shadow(rotation, area):
    box = {"shape": "cuboid", "x": 7, "y": -3, "z": 0, "length": 4, "width": 2, "height": 1}
    (corners,) = outlines(
        [box | dict(zip(("qx", "qy", "qz", "qw"), rotation, strict=True))], FROM_ABOVE
    )
    x, y = corners.T
    assert abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2 == pytest.approx(area)
    assert corners.mean(axis=0) == pytest.approx([7, -3])


def test_rounding_never_makes_a_figure_perfect():
    assert [figure(v) for v in (0.9996, 1, -0.001, None)] == ["0.999", "1.00", "0.00", "–"]
    assert [percent(v) for v in (0.999, 1, 0.001, 0)] == [">99%", "100%", "<1%", "0%"]
