"""Everyone's segments on one item as stacked timelines, the least agreeing pair first."""

import numpy as np
from markupsafe import Markup

from iaaflow.report.charts import round_numbers
from iaaflow.report.published import Row, grouped

MOST_ANNOTATORS, MOST_TIERS = 8, 6
# Segments that overlap in time are stacked, up to this many deep.
_DEEPEST = 3
# Past this many in a lane, segments are too thin to read and a close-up is added.
_CROWDED = 50
_CLOSE_UP_SEGMENTS = 12
_LEAST_SPAN_S = 1e-3


def timeline(item: Row, people: list[Row], segments: list[Row], most_marks: int) -> Row:
    """`segments` are everyone's, each with its `side` and `outcome`."""
    sides = {item["annotator_a"]: "a", item["annotator_b"]: "b"}
    people = [person | {"side": sides.get(person["annotator"])} for person in people]
    shown = sorted(people, key=lambda person: person["side"] or "c")[:MOST_ANNOTATORS]
    names = {person["annotator"] for person in shown}
    # Conflicts first, since a crowded strip draws only those one by one.
    segments = sorted(
        (row for row in segments if row["annotator"] in names),
        key=lambda row: (row["side"] is None, row["outcome"] == "match", row["start"]),
    )
    first_listed = [row for conflict in item["conflicts"][:1] for row in conflict["objects"]]
    tiers = list(grouped(first_listed + segments, "tier"))
    drawn_tiers = sorted(tiers[:MOST_TIERS], key=lambda tier: tier or "")
    segments = [row for row in segments if row["tier"] in drawn_tiers]

    start, end = min(row["start"] for row in segments), max(row["end"] for row in segments)
    # A recording starts at 0, unless the times are those of a clock.
    start = 0 if 0 < start < 4 * (end - start) else start
    strips = [_strip(shown, drawn_tiers, segments, start, end, most_marks * 3 // 4)]
    busiest = max(len(lane) for lane in _lanes(segments).values())
    if busiest > _CROWDED and item["conflicts"]:
        worst = item["conflicts"][0]
        reach = max((end - start) * _CLOSE_UP_SEGMENTS / busiest, worst["end"] - worst["start"]) / 2
        window = max(worst["start"] - reach, start), min(worst["end"] + reach, end)
        strips.append(_strip(shown, drawn_tiers, segments, *window, most_marks // 4))
    return {
        "strips": strips,
        "has_others": len(shown) > len(sides),
        "n_people_left_out": len(people) - len(shown),
        "n_tiers_left_out": len(tiers) - len(drawn_tiers),
    }


def _strip(
    people: list[Row],
    tiers: list[str | None],
    segments: list[Row],
    start: float,
    end: float,
    most_marks: int,
) -> Row:
    if end - start < max(_LEAST_SPAN_S, abs(end) * 1e-12):
        room = max(0.5, abs(end) * 1e-9)
        start, end = start - room, end + room
    # The margin shows where the last segment ends.
    end += (end - start) / 50
    inside = [row for row in segments if row["end"] >= start and row["start"] <= end]
    n_drawn = len(inside)
    if n_drawn > most_marks:
        n_conflicts = sum(row["outcome"] not in ("match", "unpaired") for row in inside)
        n_drawn = min(n_conflicts, most_marks)
    lanes, banded = _lanes(inside[:n_drawn]), _lanes(inside[n_drawn:])
    n_cells = max(most_marks // max(len(banded), 1), 10)
    return {
        "tiers": {
            tier: [
                person
                | _stacked(lanes.get(key, []), start, end)
                | {"bands": _bands(banded.get(key, []), start, end, n_cells)}
                for person in people
                for key in [(tier, person["annotator"])]
            ]
            for tier in tiers
        },
        "ticks": [
            (_share(tick, start, end), f"{tick:.14g}")
            for tick in round_numbers(start, end, most=8 if abs(end) < 1e4 else 3)
        ],
        "n_cells": n_cells,
        "n_banded": len(inside) - n_drawn,
    }


def _lanes(segments: list[Row]) -> dict[tuple[str | None, str], list[Row]]:
    return {
        (tier, annotator): lane
        for tier, rows in grouped(segments, "tier").items()
        for annotator, lane in grouped(rows, "annotator").items()
    }


def _bands(lane: list[Row], start: float, end: float, n_cells: int) -> Markup:
    """A path over the stretches that the segments cover, in a strip `n_cells` wide."""
    is_covered = np.zeros(n_cells + 2, dtype=bool)
    for row in lane:
        first, last = (int(_share(row[k], start, end) * (n_cells - 1)) for k in ("start", "end"))
        is_covered[first + 1 : last + 2] = True
    runs = np.flatnonzero(np.diff(is_covered)).reshape(-1, 2)
    return Markup("".join(f"M{left} 1H{right}" for left, right in runs))


def _share(time: float, start: float, end: float) -> float:
    return min(max((time - start) / (end - start), 0), 1)


def _stacked(lane: list[Row], start: float, end: float) -> Row:
    """Puts each segment on the first level that is free, with its place as shares of the width."""
    slack = (end - start) / 1000
    free_from: list[float] = []
    marks = []
    for row in sorted(lane, key=lambda row: (row["start"], -row["end"])):
        level = next((n for n, time in enumerate(free_from) if time <= row["start"] + slack), None)
        if level is None:
            free_from += [row["end"]] * (len(free_from) < _DEEPEST)
            level = len(free_from) - 1
        free_from[level] = max(free_from[level], row["end"])
        left, right = _share(row["start"], start, end), _share(row["end"], start, end)
        # An instant still gets a sliver, inside the strip.
        width = max(right - left, 0.002)
        marks.append(row | {"left": min(left, 1 - width), "share": width, "level": level})
    return {"marks": marks, "depth": max(len(free_from), 1)}
