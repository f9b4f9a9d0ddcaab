"""Each expectation holds on sound data, and fails on data broken to make it fail."""

from dataclasses import replace

import polars as pl
import pytest
from studies import audio, box, rewards, segment, spatial, write_study

from iaaflow.expectations.records import check_records
from iaaflow.model.errors import InputError
from iaaflow.model.settings import Settings
from iaaflow.tasks.check import check
from iaaflow.tasks.ingest import Batch, ingest

SCHEMES = {
    "boxes": "spatial_annotation",
    "sounds": "audio_annotation",
    "steps": {"annotation_type": "process_reward", "mode": "per_step"},
}
VALUES = {"boxes": spatial([box()]), "sounds": audio([segment(0, 1)]), "steps": rewards(1, -1)}
SOUND = {f"i{n:02}": {"A": VALUES, "B": VALUES} for n in range(20)}


def read(answers=SOUND, settings=None, **options):
    (annotations,) = ingest(
        Batch([write_study(SCHEMES, answers, **options)]), settings or Settings()
    ).values()
    return annotations


def failures(checks, schema="boxes"):
    return dict(checks.filter(schema=schema, success=False).select("name", "detail").rows())


def setting(table, **columns):
    return lambda found: replace(found, **{table: getattr(found, table).with_columns(**columns)})


GATES = {
    "answers_identified": setting("answers", annotator=pl.col("annotator").replace("A", None)),
    "answers_unique": setting("answers", annotator=pl.lit("A")),
    "coordinates_finite": setting("objects", x=pl.lit(float("nan"))),
    "boxes_have_volume": setting("objects", width=pl.lit(0.0)),
    "bounds_in_order": setting("objects", end=pl.lit(-1.0)),
    "labels_present": setting("labels", label=pl.lit(None, pl.String)),
    "one_label_per_unit": setting("labels", step=pl.lit(0)),
}
REPORTED = {
    "quota_met": (
        {"answers": SOUND | {"x": {"A": VALUES}}},
        "1 of 21 items are short of their quota: x",
    ),
    "assignments_answered": (
        {"assigned": {"C": ["i03"]}},
        "1 of 20 items were assigned to someone who has not answered: i03",
    ),
    "items_touched": ({"items": [{"id": "x"}]}, "1 of 21 items were touched by nobody: x"),
    "load_even": ({"answers": SOUND | {"x": {"A": VALUES, "C": VALUES}}}, "1/3 of it: C"),
    "everyone_overlaps": (
        {"answers": SOUND | {f"c{n}": {"C": VALUES} for n in range(9)}},
        "1 of 3 people share no item with anyone: C",
    ),
    "enough_overlap": ({"answers": dict(list(SOUND.items())[1:])}, "19, under 20"),
    "nothing_rejected": (
        {"answers": SOUND | {"x": {"A": {"boxes": "?"}}}},
        "1 of 41 answers have a rejected record: x",
    ),
}


def test_sound_data_passes_every_expectation_and_each_is_tested_here():
    checks = check(read())
    assert checks["success"].all()
    assert set(checks.filter("is_gate")["name"]) == set(GATES)
    assert set(checks.filter(is_gate=False)["name"]) == set(REPORTED)


@pytest.mark.parametrize("name", GATES)
def test_each_gate_fails(name):
    assert set(check_records(GATES[name](read())).filter(success=False)["name"]) == {name}


def test_a_failed_gate_stops_the_run():
    with pytest.raises(InputError, match="study: schema 'boxes': 40 of 40 boxes have no volume"):
        check(GATES["boxes_have_volume"](read()))


@pytest.mark.parametrize("name", REPORTED)
def test_each_reported_expectation_fails(name):
    options, detail = REPORTED[name]
    assert failures(check(read(**options)))[name].endswith(detail)


def test_a_machine_fills_no_quota_and_the_setting_overrides_the_source():
    settings = Settings(machines=("B",), annotators_per_item=3)
    coverage = read(settings=settings, num_annotators_per_item=2).coverage
    assert set(coverage.select("n_annotators", "n_required").rows()) == {(1, 3)}


def test_short_coverage_is_reported_and_the_rest_is_still_scored(cli, query):
    study = write_study(SCHEMES, SOUND | {"x": {"A": VALUES}}, assigned={"B": ["x"]})
    result = cli("run", study)
    assert result.status == 0
    assert "Coverage is short" in result.out
    failed = query("select distinct name from checks where not success order by name")
    assert [row["name"] for row in failed] == ["assignments_answered", "quota_met"]
    assert {row["n_items"] for row in query("from agreement")} == {20}
    assert {(r["item"], r["annotator"]) for r in query("from unanswered")} == {("x", "B")}
    assert {row["severity"] for row in query("from alerts where cause = 'coverage'")} == {"watch"}
