"""Cuts a round into shards of whole items, which can be scored apart and in any order."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from iaaflow.metrics.arrays import Ints, blocks, expand, starts
from iaaflow.model.errors import InputError
from iaaflow.model.tables import ITEM_KEY, RATERS, Annotations, Schema
from iaaflow.model.wording import quoted

# The work in a shard, and the most in a schema, in records times the other answers on their item.
SHARD_SIZE = 150_000
MOST_WORK = 400_000_000


@dataclass(frozen=True)
class Shard:
    """Items of one schema that have two or more answers.

    `answers` is sorted by item and annotator; a record's `answer` is a row of it.
    """

    schema: Schema
    answers: pl.DataFrame
    records: pl.DataFrame

    @cached_property
    def item(self) -> Ints:
        """Each answer's item, numbered from 0."""
        return self.answers["item"].rle_id().to_numpy().astype(np.intp)

    def name_pairs(self, a: Ints, b: Ints) -> pl.DataFrame:
        """The key columns and `raters` for pairs of answers."""
        n_machines = self.answers["is_machine"].to_numpy().astype(np.uint32)
        return self.answers.select(
            pl.col(ITEM_KEY).gather(a),
            annotator_a=pl.col("annotator").gather(a),
            annotator_b=pl.col("annotator").gather(b),
            raters=pl.Series(RATERS).gather(n_machines[a] + n_machines[b]),
        )


def pairs_within(sizes: Ints) -> tuple[Ints, Ints]:
    """Every two rows of the same run, the earlier first, in order."""
    run, position = expand(sizes)
    first, offset = expand(sizes[run] - position - 1)
    return first, first + offset + 1


def cut(
    annotations: Annotations, only: pl.DataFrame | None = None, size: int = SHARD_SIZE
) -> list[Shard]:
    """Shards of every item that can be scored, or of `only` those (schema, item) rows."""
    answers = annotations.answers.filter(pl.col("status") != "rejected")
    if only is not None:
        answers = answers.join(only, on=ITEM_KEY, how="semi", maintain_order="left")
    shards = []
    for name, schema in annotations.schemas.items():
        own = answers.filter(schema=name)
        own = own.filter(pl.len().over(pl.col("item").rle_id()) > 1)
        if own.is_empty():
            continue
        records = annotations.objects if schema.is_set else annotations.labels
        first, last = (
            records["answer"].search_sorted(own["answer"], side).to_numpy().astype(np.intp)
            for side in ("left", "right")
        )
        n_answers = np.bincount(own["item"].rle_id().to_numpy())
        first_answer = starts(n_answers)
        work = np.add.reduceat(np.maximum(last - first, 1), first_answer) * (n_answers - 1)
        if work.sum() > MOST_WORK:
            busiest = int(work.argmax())
            raise InputError(
                f"schema {name!r} needs {work.sum() // 2:,} comparisons, and the limit is "
                f"{MOST_WORK // 2:,}; item {quoted(own['item'][int(first_answer[busiest])])} alone "
                f"has {n_answers[busiest]:,} annotators. Split the round, or check the item ids"
            )
        for items in blocks(work, size):
            rows = slice(
                int(first_answer[items.start]), int(first_answer[items][-1] + n_answers[items][-1])
            )
            answer, offset = expand(last[rows] - first[rows])
            at = first[rows][answer] + offset
            is_unbroken = len(at) > 0 and at[-1] - at[0] + 1 == len(at)
            theirs = records.slice(at[0], len(at)) if is_unbroken else records[at]
            shards.append(Shard(schema, own[rows], theirs.with_columns(answer=answer)))
    return shards


def codes(column: pl.Series) -> Ints:
    """Equal numbers for equal values, from 0 and in sorted order. Null is a value too."""
    distinct = column.unique().sort()
    numbered = column.to_frame("value").join(
        distinct.to_frame("value").with_row_index(),
        on="value",
        nulls_equal=True,
        maintain_order="left",
    )
    return numbered["index"].to_numpy().astype(np.intp)
