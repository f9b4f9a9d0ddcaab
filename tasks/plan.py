"""Who should label what next, so that every item reaches its quota."""

import hashlib
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy.sparse import coo_array

from iaaflow.metrics.arrays import Floats
from iaaflow.model.settings import DEFAULT_QUOTA
from iaaflow.tasks.plan_seats import Roster
from iaaflow.tasks.plan_work import ROWS, Work


@dataclass(frozen=True)
class Plan:
    """`rows` are the new assignments, least annotated items first.

    `items` has each item's `n_annotators`, `n_required` and `n_planned`; `loads` has each
    annotator's `n_done` and `n_planned`. `shared` counts the items of each pair once the plan is
    carried out, and `groups` are the sets of people who are then joined by shared items.
    """

    rows: pl.DataFrame
    items: pl.DataFrame
    loads: pl.DataFrame
    shared: Floats
    groups: list[list[str]]


def with_items(work: Work, listed: pl.DataFrame, quota: int | None) -> Work:
    """Adds the `listed` items that the round lacks. `quota` overrides every item's own."""
    # An overlap sample only raises quotas, so the lowest is the round's usual one.
    usual = pl.lit(work.items["n_required"].min() or DEFAULT_QUOTA)
    new = listed.join(work.items, on="item", how="anti")
    items = pl.concat([work.items, new], how="diagonal").with_columns(
        pl.col("n_annotators").fill_null(0),
        n_required=pl.coalesce(pl.lit(quota, pl.Int64), "n_required", usual),
    )
    return replace(work, items=items)


def draws(names: pl.Series, seed: int) -> pl.Series:
    """A random number for each name that depends on nothing but the name and the seed."""
    digests = (hashlib.blake2b(f"{seed}:{name}".encode(), digest_size=8).digest() for name in names)
    return pl.Series("draw", np.frombuffer(b"".join(digests), "<u8"))


def make_plan(work: Work, annotators: list[str], overlap: float | None, seed: int) -> Plan:
    """With `overlap`, that share of the items gets its quota, two at least; the rest get one."""
    # Shuffled, so that no pair gets a run of neighbouring, and so similar, items.
    items = work.items.with_columns(draws(work.items["item"], seed)).sort("draw", "item")
    team = sorted(annotators)
    everyone = [*team, *sorted(set(work.visits["annotator"].unique()) - set(team))]
    person = pl.col("annotator").replace_strict(
        everyone, range(len(everyone)), return_dtype=pl.Int64
    )
    visits = work.visits.with_columns(person=person)
    by_team = visits.filter(pl.col("person") < len(team))
    promised = work.promised.filter(pl.col("annotator").is_in(team)).with_columns(person=person)

    for name, rows in ("n_spent", by_team), ("n_promised", promised):
        tally = rows.group_by("item").agg(pl.len().cast(pl.Int64).alias(name))
        items = items.join(tally, on="item", how="left", maintain_order="left").fill_null(0)
    can_take = len(team) - pl.col("n_spent")
    if overlap is not None:
        items = _with_overlap(items, overlap, can_take)
    lacking = (pl.col("n_required") - pl.col("n_annotators")).clip(0)
    items = items.with_columns(n_planned=pl.min_horizontal(lacking, can_take))
    opened = items.filter(pl.col("n_planned") > 0).with_row_index()

    def by_item(rows: pl.DataFrame) -> dict[int, list[int]]:
        numbered = rows.join(opened, on="item").sort("index", "person")
        grouped = numbered.group_by("index", maintain_order=True).agg("person")
        return dict(grouped.iter_rows())

    usable = visits.filter("is_usable")
    on = by_item(usable)
    n_done = np.bincount(by_team["person"].to_numpy(), minlength=len(team))
    roster = Roster(
        opened["n_planned"].to_list(),
        [on.get(index) or [] for index in range(opened.height)],
        by_item(by_team.filter(~pl.col("is_usable"))),
        n_done.astype(np.float64),
        _shared_items(usable, len(everyone), len(team)),
    )
    given = roster.fill(by_item(promised))

    n_planned = list(map(len, given))
    rows = opened[np.concatenate([np.array(own, np.int64) for own in given])].with_columns(
        annotator=pl.Series(team).gather(np.repeat(np.arange(len(team)), n_planned))
    )
    groups = pl.DataFrame({"name": team, "group": roster.groups()[: len(team)]})
    return Plan(
        rows.sort("n_annotators", *ROWS).select(list(ROWS)),
        items.drop("draw", "n_spent", "n_promised"),
        pl.DataFrame({"annotator": team, "n_done": n_done, "n_planned": n_planned}),
        roster.shared[np.triu_indices(len(team), 1)],
        groups.group_by("group", maintain_order=True).agg("name")["name"].to_list(),
    )


def _with_overlap(items: pl.DataFrame, share: float, can_take: pl.Expr) -> pl.DataFrame:
    """Takes items that are doubled, then those about to be, then those that can be, as drawn."""
    n_doubled = max(round(items.height * share), share > 0)
    lacking = 2 - pl.col("n_annotators")
    hurdles = pl.sum_horizontal(lacking > 0, lacking > pl.col("n_promised"), lacking > can_take)
    rank = hurdles.rank("ordinal")
    quota = pl.when(rank <= int(n_doubled)).then(pl.col("n_required").clip(2)).otherwise(1)
    return items.with_columns(n_required=quota)


def _shared_items(visits: pl.DataFrame, n_people: int, n_team: int) -> Floats:
    item = visits["item"].rank("dense").to_numpy()
    cells = visits["person"].to_numpy(), item
    answered = coo_array((np.ones(len(item)), cells), (n_people, len(item) + 1)).tocsr()
    return np.ascontiguousarray((answered @ answered[:n_team].T).toarray())
