"""Who was meant to answer what, against who did. Machines fill no quota."""

import polars as pl

from iaaflow.model.settings import DEFAULT_QUOTA
from iaaflow.model.tables import ANSWER_KEY, ITEM_KEY


def measure_coverage(
    answers: pl.DataFrame, quotas: pl.DataFrame, assigned: pl.DataFrame, quota: int | None
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A row per schema and item, and the people's assignments that have no answer.

    `quota` is the setting, which overrides the sources' own in `quotas`.
    """
    by_people = answers.filter(~pl.col("is_machine"))
    unanswered = assigned.join(by_people, on=ANSWER_KEY, how="anti").unique().sort(ANSWER_KEY)
    tallies = [
        quotas,
        by_people.select(*ITEM_KEY, n_annotators=(pl.col("status") != "rejected").cast(pl.Int64)),
        unanswered.select(*ITEM_KEY, n_unanswered=pl.lit(1, pl.Int64)),
    ]
    coverage = (
        pl.concat(tallies, how="diagonal")
        .group_by(ITEM_KEY)
        .agg(pl.col("n_annotators", "n_unanswered").sum(), pl.col("n_required").max())
        .with_columns(
            n_required=pl.coalesce(pl.lit(quota, pl.Int64), "n_required", DEFAULT_QUOTA),
            is_touched=pl.col("item").is_in(by_people["item"].unique().implode()),
        )
    )
    return coverage.sort(ITEM_KEY), unanswered
