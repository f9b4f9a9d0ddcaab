"""Agreement on sets of objects: from what matching found to scores, losses and figures."""

from collections.abc import Mapping

import numpy as np

from iaaflow.metrics.arrays import Floats, Ints, divide, sums
from iaaflow.metrics.intervals import COUNT, SHARE, Estimate, Scale, Undefined

LOSSES = ("loss_placement", "loss_label", "loss_missed")


def pair_scores(
    count_a: Ints, count_b: Ints, n_matches: Ints, n_near: Ints, iou: Floats, mislabelled: Floats
) -> dict[str, Floats]:
    """The score of each pair of answers and its three losses, which together make 1.

    `iou` is summed over the pair's matches, and `mislabelled` over those whose labels differ.
    The score is `(iou - mislabelled / 2) / (count_a + count_b - n_matches)`; two empty
    answers score 1.
    """
    n_things = count_a + count_b - n_matches
    return {
        "agreement": divide(iou - mislabelled / 2, n_things, 1.0),
        "loss_placement": divide(n_matches - iou + n_near, n_things, 0.0),
        "loss_label": divide(mislabelled / 2, n_things, 0.0),
        "loss_missed": divide(n_things - n_matches - n_near, n_things, 0.0),
    }


def set_figures(
    items: Ints, item: Ints, parts: Mapping[str, Floats]
) -> dict[str, Estimate | Undefined]:
    """Each figure over the pairs of answers in `parts`; `item` is a pair's position in `items`."""
    n_objects = parts["count_a"] + parts["count_b"]
    count_diff = np.abs(parts["count_a"] - parts["count_b"])
    every, nonempty = np.ones(len(item)), (n_objects > 0).astype(np.float64)
    all_empty = "every answer is empty"

    def ratio(
        top: Floats, bottom: Floats, reason: str = "", scale: Scale = SHARE
    ) -> Estimate | Undefined:
        return item_ratio(items, item, top, bottom, reason, scale)

    return {
        "mean_agreement": ratio(parts["agreement"], every),
        "mean_object_count_diff": ratio(count_diff, every, scale=COUNT),
        "mean_agreement_nonempty": ratio(parts["agreement"] * nonempty, nonempty, all_empty),
        "detection_f1": ratio(divide(2 * parts["n_matches"], n_objects, 0.0), nonempty, all_empty),
        "mean_matched_iou": ratio(parts["iou_sum"], parts["n_matches"], "no objects matched"),
        **{loss: ratio(parts[loss], every) for loss in LOSSES},
        "mean_object_count": ratio(n_objects / 2, every, scale=COUNT),
        "count_diff_per_object": ratio(count_diff, n_objects / 2, all_empty, COUNT),
    }


def item_ratio(
    items: Ints, item: Ints, top: Floats, bottom: Floats, reason: str, scale: Scale
) -> Estimate | Undefined:
    """`sum(top) / sum(bottom)`, or undefined for `reason` when there is nothing below."""
    top, bottom = sums(item, top, len(items)), sums(item, bottom, len(items))
    counts = bottom > 0
    if not counts.any():
        return Undefined(reason)
    top, bottom = top[counts], bottom[counts]
    without_item = divide(top.sum() - top, bottom.sum() - bottom, np.nan)
    return Estimate(float(top.sum() / bottom.sum()), items[counts], without_item, scale)
