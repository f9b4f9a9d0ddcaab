"""Settles which of a schema's labels are the same, which are ignored and which mean no value."""

from collections import defaultdict

import polars as pl

from iaaflow.model.tables import Schema
from iaaflow.model.wording import counted, listed, quoted
from iaaflow.readers.text import clean_label, fold, map_distinct


def settle_labels(schema: Schema, records: pl.DataFrame, notes: list[str]) -> pl.DataFrame:
    """Each label and tier under one spelling, without the records of ignored labels."""
    declared = set(map(clean_label, schema.declared_labels))
    keeps_case = schema.settings.case_sensitive or len(set(map(fold, declared))) < len(declared)
    key = str if keeps_case else fold

    for name in ("label", "tier") if schema.is_set else ("label",):
        records = records.with_columns(
            map_distinct(records[name], lambda t: clean_label(t) or None)
        )
        spellings: dict[str, list[str]] = defaultdict(list)
        for spelling in records[name].drop_nulls().unique().sort():
            spellings[key(spelling)].append(spelling)

        # `None` beside `none` is that label in another case, not a blank.
        blanks = set(schema.settings.missing_labels) - declared
        absent = [s for alike in spellings.values() if blanks.issuperset(alike) for s in alike]
        is_absent = pl.col(name).is_in(absent) & pl.col("is_table")
        if absent and (n_absent := records.select(is_absent.sum()).item()):
            records = records.with_columns(pl.when(~is_absent).then(name).alias(name))
            notes.append(
                f"{schema.name}: {counted(n_absent, name)} spelt {listed(map(quoted, absent))} "
                "read as no value (see the setting missing_labels)"
            )

        merged: dict[str, str] = {}
        for alike in spellings.values():
            if len(alike) > 1 and not set(alike) <= set(absent):
                kept = max(alike, key=lambda s: (s in declared, s.isascii(), s))
                others = [spelling for spelling in alike if spelling != kept]
                merged |= dict.fromkeys(others, kept)
                notes.append(
                    f"{schema.name}: merged {listed(map(quoted, others))} into {quoted(kept)}"
                )
        if merged:
            records = records.with_columns(pl.col(name).replace(merged))

    ignored = {key(clean_label(label)) for label in schema.settings.ignore_labels}
    used = records["label"].drop_nulls().unique().sort() if ignored or declared else ()
    expected = ignored.union(map(key, declared))
    if declared and (strays := [label for label in used if key(label) not in expected]):
        notes.append(
            f"{schema.name}: scored, but not among the declared labels: "
            + listed(map(quoted, strays))
        )
    if labels := [label for label in used if key(label) in ignored]:
        return records.filter(~pl.col("label").is_in(labels).fill_null(False))
    return records
