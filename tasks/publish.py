"""Completes a version: the changed items' parts, and the figures over all items."""

import polars as pl

from iaaflow.model.tables import LABEL_PARTS, SET_PARTS, Annotations, Parts, conform
from iaaflow.tasks.load import Loaded
from iaaflow.tasks.summarise import kappa_by_pair, steps_beside_questions, summarise


def publish(loaded: Loaded, annotations: Annotations, checks: pl.DataFrame, scored: Parts) -> None:
    target = loaded.target
    tables = {"set_parts": scored.sets, "matches": scored.matches, "label_parts": scored.labels}
    for table in tables:
        target.end(table, loaded.changed_items)
    unchanged = Parts(
        sets=conform(target.current("set_parts", list(SET_PARTS)), SET_PARTS),
        labels=conform(target.current("label_parts", list(LABEL_PARTS)), LABEL_PARTS),
    )
    for table, rows in tables.items():
        target.add(table, rows)

    parts, schemas = Parts.merge([unchanged, scored]), annotations.schemas.values()
    target.become("figures", summarise(schemas, parts))
    target.become("pair_kappas", kappa_by_pair(parts))
    target.become("side_by_side", steps_beside_questions(schemas, parts))
    target.become("checks", checks)
