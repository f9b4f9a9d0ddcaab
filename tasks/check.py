"""Checks a round's records and coverage with Great Expectations."""

import polars as pl

from iaaflow.model.errors import InputError
from iaaflow.model.tables import Annotations
from iaaflow.model.wording import listed


def check(annotations: Annotations) -> pl.DataFrame:
    """A row for each schema and expectation. Raises if one that gates publishing fails."""
    # Great Expectations takes seconds to import, and a run that finds nothing new never needs it.
    from iaaflow.expectations.coverage import check_coverage
    from iaaflow.expectations.records import check_records

    checks = pl.concat([check_records(annotations), check_coverage(annotations)])
    for schema, detail in checks.filter("is_gate", success=False).select("schema", "detail").rows():
        raise InputError(f"{listed(annotations.sources)}: schema {schema!r}: {detail}")
    return checks
