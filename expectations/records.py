"""What must be true of the ingested tables before any figure is published from them.

The readers reject records that break these rules, so a failed gate means one slipped through.
"""

import great_expectations.expectations as gxe
import polars as pl
from great_expectations.expectations.expectation import Expectation

from iaaflow.expectations.validation import Check, validate
from iaaflow.model.tables import ANSWER_KEY, BOUNDS, CENTER, ROTATION, SIZE, Annotations


def _gate(name: str, expectation: Expectation, failure: str) -> Check:
    return Check(name, expectation, "{n} of {total} " + failure + ": {examples}", is_gate=True)


def _is_true(column: str) -> Expectation:
    return gxe.ExpectColumnValuesToBeInSet(column=column, value_set=[True])


def check_records(annotations: Annotations) -> pl.DataFrame:
    answers = annotations.answers.with_columns(example="item")

    def placed(records: pl.DataFrame, **columns: pl.Expr) -> pl.DataFrame:
        return answers.select("schema", "example")[records["answer"]].hstack(
            records.select(**columns)
        )

    def finite(names: list[str]) -> pl.Expr:
        return pl.all_horizontal(pl.col(names).is_finite()).fill_null(False)

    answer_rows = answers.select(
        "schema",
        "example",
        has_ids=pl.all_horizontal(pl.col(ANSWER_KEY).is_not_null()),
        key=pl.struct(ANSWER_KEY).rle_id(),
    )
    boxes, segments = (annotations.objects.filter(shape=shape) for shape in ("cuboid", "segment"))
    box_rows = placed(
        boxes, is_finite=finite(CENTER + SIZE + ROTATION), least=pl.min_horizontal(SIZE)
    )
    segment_rows = placed(
        segments, is_finite=finite(BOUNDS), duration=pl.col("end") - pl.col("start")
    )
    label_rows = placed(
        annotations.labels,
        has_label=pl.col("label").is_not_null(),
        unit=pl.struct("answer", "step").rle_id(),
    )
    is_finite = _gate(
        "coordinates_finite", _is_true("is_finite"), "objects have a coordinate that is not finite"
    )
    suites = [
        (
            answer_rows,
            _gate(
                "answers_identified", _is_true("has_ids"), "answers lack an item or an annotator"
            ),
            _gate(
                "answers_unique",
                gxe.ExpectColumnValuesToBeUnique(column="key"),
                "answers are repeated",
            ),
        ),
        (
            box_rows,
            is_finite,
            _gate(
                "boxes_have_volume",
                gxe.ExpectColumnValuesToBeBetween(column="least", min_value=0, strict_min=True),
                "boxes have no volume",
            ),
        ),
        (
            segment_rows,
            is_finite,
            _gate(
                "bounds_in_order",
                gxe.ExpectColumnValuesToBeBetween(column="duration", min_value=0),
                "segments end before they start",
            ),
        ),
        (
            label_rows,
            _gate("labels_present", _is_true("has_label"), "labels are blank"),
            _gate(
                "one_label_per_unit",
                gxe.ExpectColumnValuesToBeUnique(column="unit"),
                "labels share a step",
            ),
        ),
    ]
    results = [validate("records", rows, checks) for rows, *checks in suites]
    return pl.concat([*results, _check_rejects(annotations)])


def _check_rejects(annotations: Annotations) -> pl.DataFrame:
    """Rejects do not stop a run, short of the share at which the readers give up."""
    faulty = annotations.rejects.select(ANSWER_KEY).unique().with_columns(is_whole=False)
    rows = (
        annotations.answers.join(faulty, on=ANSWER_KEY, how="full", coalesce=True)
        .drop_nulls("schema")
        .select(
            "schema",
            example=pl.col("item").fill_null("?"),
            is_whole=pl.col("is_whole").fill_null(True),
        )
        .sort("schema", "example")
    )
    failure = "{n} of {total} answers have a rejected record: {examples}"
    return validate("records", rows, [Check("nothing_rejected", _is_true("is_whole"), failure)])
