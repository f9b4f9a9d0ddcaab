"""Runs expectations on a table and gives a row of `checks` for each schema and expectation."""

from collections.abc import Sequence
from dataclasses import dataclass

import great_expectations as gx
import polars as pl
from great_expectations.data_context.types.base import ProgressBarsConfig
from great_expectations.expectations.expectation import Expectation

from iaaflow.model.tables import CHECKS
from iaaflow.model.wording import listed


@dataclass(frozen=True)
class Check:
    """`failure` describes failing rows, with `{n}` of `{total}` and some `{examples}`."""

    name: str
    expectation: Expectation
    failure: str
    is_gate: bool = False


def validate(suite_name: str, rows: pl.DataFrame, checks: Sequence[Check]) -> pl.DataFrame:
    """`rows` has the columns under test, a `schema`, and an `example` to name a row by."""
    if rows.is_empty():
        return pl.DataFrame(schema=CHECKS)
    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    asset = context.data_sources.add_pandas("round").add_dataframe_asset(suite_name)
    frame = rows.drop("schema", "example").to_pandas()
    batch = asset.add_batch_definition_whole_dataframe("all").get_batch({"dataframe": frame})
    suite = gx.ExpectationSuite(
        suite_name,
        [check.expectation.copy(update={"meta": {"name": check.name}}) for check in checks],
    )
    results = {
        result.expectation_config.meta["name"]: result
        for result in batch.validate(suite, result_format="COMPLETE").results
        if result.expectation_config
    }

    totals = rows["schema"].value_counts().sort("schema").rows()
    found = []
    for check in checks:
        result = results[check.name]
        if "unexpected_index_list" not in result.result and not result.success:
            raise RuntimeError(f"the check {check.name} could not run: {result.exception_info}")
        failing = rows.select("schema", "example")[
            sorted(result.result.get("unexpected_index_list", []))
        ]
        for schema, total in totals:
            examples = failing.filter(schema=schema)["example"]
            n = len(examples)
            named = listed(examples.unique(maintain_order=True), 3)
            detail = check.failure.format(n=f"{n:,}", total=f"{total:,}", examples=named)
            kind = check.expectation.expectation_type
            found.append(
                (
                    schema,
                    suite_name,
                    check.name,
                    kind,
                    check.is_gate,
                    not n,
                    total,
                    n,
                    detail if n else None,
                )
            )
    return pl.DataFrame(found, schema=CHECKS, orient="row")
