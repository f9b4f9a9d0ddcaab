"""A schema's figures, with all that their intervals need, from its parts."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from iaaflow.metrics.arrays import Ints
from iaaflow.metrics.coefficients import LabelPairs, label_figures
from iaaflow.metrics.intervals import Estimate, Undefined
from iaaflow.metrics.sets import set_figures
from iaaflow.model.tables import PAIR_KEY, Schema
from iaaflow.tasks.shards import codes

SET_METRICS = (
    *("mean_agreement", "mean_object_count_diff", "mean_agreement_nonempty", "detection_f1"),
    *("mean_matched_iou", "loss_placement", "loss_label", "loss_missed"),
    *("mean_object_count", "count_diff_per_object"),
)
LABEL_METRICS = ("alpha_nominal", "cohen_kappa", "percent_agreement")


@dataclass(frozen=True)
class Estimates:
    figures: dict[str, Estimate | Undefined]
    counts: dict[str, int]

    def defined(self, metric: str) -> Estimate | None:
        figure = self.figures.get(metric)
        return figure if isinstance(figure, Estimate) else None


def estimate(schema: Schema, parts: pl.DataFrame) -> Estimates:
    """`parts` are the schema's, for one kind of raters."""
    if parts.is_empty():
        names = SET_METRICS if schema.is_set else LABEL_METRICS
        other = "n_empty_pairs" if schema.is_set else "n_units"
        unit = "step" if schema.kind == "steps" else "item"
        nothing = dict.fromkeys(["n_items", "n_pairs", other], 0)
        return Estimates(
            dict.fromkeys(names, Undefined(f"no {unit} has answers from two people")), nothing
        )

    # Sums of floats depend on their order.
    parts = parts.sort(*PAIR_KEY[1:], *([] if schema.is_set else ["label_a", "label_b"]))
    if schema.is_set:
        items, item = _items(parts)
        numbers = parts.select(pl.selectors.numeric().cast(pl.Float64))
        figures = set_figures(items, item, {c.name: c.to_numpy() for c in numbers.iter_columns()})
        n_empty = parts.filter(count_a=0, count_b=0).height
        counts = {"n_items": len(items), "n_pairs": parts.height, "n_empty_pairs": n_empty}
        return Estimates(figures, counts)

    pairs = label_pairs(parts)
    n_units = round(float(parts["unit_share"].sum()))
    figures = label_figures(pairs, n_units)
    if parts["raters"][0] != "human_machine":
        del figures["disagreement_rate"]
    counts = {"n_items": len(pairs.items), "n_pairs": int(pairs.n_pairs.sum()), "n_units": n_units}
    return Estimates(figures, counts)


def label_pairs(parts: pl.DataFrame) -> LabelPairs:
    """Annotator pairs are numbered in sorted order. An item's rows must be adjacent."""
    label_a, label_b = np.split(codes(pl.concat([parts["label_a"], parts["label_b"]])), 2)
    a, b = codes(parts["annotator_a"]), codes(parts["annotator_b"])
    pair = np.unique(a * (b.max() + 1) + b, return_inverse=True)[1]
    n_pairs = parts["n_pairs"].to_numpy().astype(np.float64)
    return LabelPairs(*_items(parts), pair, label_a, label_b, n_pairs, parts["weight"].to_numpy())


def item_keys(items: pl.Series) -> pl.Series:
    """Numbers by which estimates know an item. They are good for one process, so never stored."""
    return items.hash()


def _items(parts: pl.DataFrame) -> tuple[Ints, Ints]:
    item = parts["item"].rle_id().to_numpy().astype(np.intp)
    first_rows = np.flatnonzero(np.diff(item, prepend=-1))
    return item_keys(parts["item"].gather(first_rows)).to_numpy(), item
