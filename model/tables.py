"""The canonical tables that every reader fills and every later stage works on."""

from dataclasses import dataclass, field
from typing import Literal

import polars as pl

from iaaflow.model.settings import MISSING_SPELLINGS, SchemaSettings

Kind = Literal["objects_3d", "segments", "steps", "categorical"]
Columns = dict[str, pl.DataType | type[pl.DataType]]

# Raise this when a change to the code changes any figure: stored rounds are then scored again.
METHOD_VERSION = 1

# With fewer doubly labelled items than this, an interval is too wide to act on.
ENOUGH_ITEMS = 20

SET_KINDS = ("objects_3d", "segments")
RATERS = ("human", "human_machine", "machine")
DEFAULT_THRESHOLDS = {"objects_3d": 0.25, "segments": 0.5}

ITEM_KEY = ["schema", "item"]
ANSWER_KEY = [*ITEM_KEY, "annotator"]
PAIR_KEY = [*ITEM_KEY, "annotator_a", "annotator_b"]

CENTER = ["x", "y", "z"]
SIZE = ["length", "width", "height"]
ROTATION = ["qx", "qy", "qz", "qw"]
BOUNDS = ["start", "end"]
COORDINATES = [*CENTER, *SIZE, *ROTATION, *BOUNDS]
OBJECT_VALUES = [*COORDINATES, "shape", "label", "tier", "vertices", "indices"]


def _text(*names: str) -> Columns:
    return dict.fromkeys(names, pl.String)


# `problem` is why a record cannot be used. `position` is a record's line in a table, or its
# place within a stored answer, from 1.
ANSWERS: Columns = {
    "answer": pl.UInt32,
    **_text(*ANSWER_KEY, "source"),
    "line": pl.UInt32,
    "problem": pl.String,
}
OBJECTS: Columns = {
    "answer": pl.UInt32,
    "position": pl.UInt32,
    **_text("shape", "label", "tier"),
    **dict.fromkeys(COORDINATES, pl.Float64),
    "vertices": pl.List(pl.Float64),  # x, y, z, x, y, z...
    "indices": pl.List(pl.Int64),
    "problem": pl.String,
}
LABELS: Columns = {
    "answer": pl.UInt32,
    "position": pl.UInt32,
    "step": pl.Int64,  # null for a categorical question
    **_text("label", "problem"),
}
ANSWER_KEYS = _text(*ANSWER_KEY)
QUOTAS: Columns = {**_text(*ITEM_KEY), "n_required": pl.Int64}
REJECTS = _text(*ANSWER_KEY, "source", "location", "reason")
CHECKS: Columns = {
    **_text("schema", "suite", "name", "expectation"),
    **dict.fromkeys(["is_gate", "success"], pl.Boolean),
    **dict.fromkeys(["n_checked", "n_failed"], pl.Int64),
    "detail": pl.String,
}

SET_PARTS: Columns = {
    **_text(*PAIR_KEY, "raters"),
    **dict.fromkeys(["count_a", "count_b", "n_matches"], pl.Int64),
    **dict.fromkeys(
        ["iou_sum", "agreement", "loss_placement", "loss_label", "loss_missed"], pl.Float64
    ),
}
MATCHES: Columns = {
    **_text(*PAIR_KEY, "raters"),
    **dict.fromkeys(["object_a", "object_b"], pl.Int64),
    **_text("label_a", "label_b"),
    "iou": pl.Float64,
    "outcome": pl.String,  # match, label_conflict, near_miss or missed
}
LABEL_PARTS: Columns = {
    **_text(*PAIR_KEY, "raters", "label_a", "label_b"),
    "n_pairs": pl.Int64,
    "weight": pl.Float64,
    "unit_share": pl.Float64,  # adds up to the number of units
}


def empty(columns: Columns) -> pl.DataFrame:
    return pl.DataFrame(schema=columns)


def conform(frame: pl.DataFrame, columns: Columns) -> pl.DataFrame:
    """`frame` with exactly `columns`; those it lacks are null."""
    if frame.is_empty():
        return empty(columns)
    return frame.select(
        pl.col(name).cast(dtype) if name in frame.columns else pl.lit(None, dtype).alias(name)
        for name, dtype in columns.items()
    )


def stack(frames: list[pl.DataFrame], columns: Columns) -> pl.DataFrame:
    return pl.concat([empty(columns), *(conform(frame, columns) for frame in frames)])


@dataclass(frozen=True)
class Schema:
    """One question."""

    name: str
    kind: Kind
    annotation_type: str
    # False for structured tasks, and for the one-per-trace questions derived from them.
    is_simple: bool = False
    declared_labels: tuple[str, ...] = ()
    settings: SchemaSettings = field(default_factory=SchemaSettings)

    @property
    def is_set(self) -> bool:
        return self.kind in SET_KINDS

    @property
    def threshold(self) -> float:
        return self.settings.threshold or DEFAULT_THRESHOLDS[self.kind]

    @property
    def headline(self) -> str:
        return "mean_agreement" if self.is_set else "alpha_nominal"

    def scoring(self) -> dict[str, object]:
        """The settings that affect this schema's figures, with defaults filled in."""
        shared: dict[str, object] = {
            "ignore_labels": sorted(set(self.settings.ignore_labels)),
            "case_sensitive": self.settings.case_sensitive,
            "method": METHOD_VERSION,
        }
        if set(self.settings.missing_labels) != set(MISSING_SPELLINGS):
            shared["missing_labels"] = sorted(set(self.settings.missing_labels))
        if not self.is_set:
            return shared
        return shared | {
            "threshold": self.threshold,
            "match_within": self.settings.match_within,
            "untouched": self.settings.untouched,
        }


@dataclass(frozen=True)
class Annotations:
    """One round's usable answers, in an order that does not depend on the input's.

    `answers` is sorted by schema, item and annotator, and its `answer` column is the row
    number. Its `status` is `answered`, `empty` or `rejected`. `objects` and `labels` are sorted
    by `answer`.
    """

    schemas: dict[str, Schema]
    answers: pl.DataFrame
    objects: pl.DataFrame
    labels: pl.DataFrame
    rejects: pl.DataFrame
    coverage: pl.DataFrame
    unanswered: pl.DataFrame
    not_scored: dict[str, str]
    notes: list[str]
    sources: list[str]


@dataclass(frozen=True)
class Parts:
    """Additive results for each item and pair, from which every figure is derived."""

    sets: pl.DataFrame = field(default_factory=lambda: empty(SET_PARTS))
    matches: pl.DataFrame = field(default_factory=lambda: empty(MATCHES))
    labels: pl.DataFrame = field(default_factory=lambda: empty(LABEL_PARTS))

    @staticmethod
    def merge(shards: "list[Parts]") -> "Parts":
        return Parts(
            stack([shard.sets for shard in shards], SET_PARTS),
            stack([shard.matches for shard in shards], MATCHES),
            stack([shard.labels for shard in shards], LABEL_PARTS),
        )

    def where(self, *conditions: pl.Expr) -> "Parts":
        return Parts(*(f.filter(*conditions) for f in (self.sets, self.matches, self.labels)))

    def of(self, schema: Schema) -> pl.DataFrame:
        """The table that `schema`'s figures come from, cut to that schema."""
        return (self.sets if schema.is_set else self.labels).filter(schema=schema.name)
