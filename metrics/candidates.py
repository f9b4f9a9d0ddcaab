"""Finds the pairs of axis-aligned boxes that overlap, without trying every pair."""

from collections.abc import Iterator

import numpy as np

from iaaflow.metrics.arrays import Floats, Ints, blocks, divide, expand, starts, sums

_PAIRS_PER_BLOCK = 200_000
_AXIS_STEPS = 2**30


def overlapping(group: Ints, side: Ints, low: Floats, high: Floats) -> Iterator[tuple[Ints, Ints]]:
    """Blocks of index pairs in one `group` whose boxes touch, the lower `side` first.

    `low` and `high` have a row per axis. Boxes of the same side are never paired.
    """
    if len(group) == 0:
        return
    group = np.unique(group, return_inverse=True)[1]
    box, lane, is_first_lane = _lanes(group, low, high)

    origin = _least(group, low[0])
    scale = divide(_AXIS_STEPS, -_least(group, -high[0]) - origin, 0.0)
    lane_key = lane.astype(np.int64) * (2 * _AXIS_STEPS)
    begin = lane_key + ((low[0] - origin) * scale).astype(np.int64)[box]
    end = lane_key + ((high[0] - origin) * scale).astype(np.int64)[box]
    order = np.argsort(begin)
    box, is_first_lane = box[order], is_first_lane[order]
    reach = np.searchsorted(begin[order], end[order], side="right") - np.arange(len(box)) - 1

    for block in blocks(reach, _PAIRS_PER_BLOCK):
        first, offset = expand(reach[block])
        first += block.start
        second = first + offset + 1
        a, b = box[first], box[second]
        # Two boxes can share several lanes; they are reported in the first of them.
        keep = (side[a] != side[b]) & (is_first_lane[first] | is_first_lane[second])
        a, b = a[keep], b[keep]
        for axis_low, axis_high in zip(low, high, strict=True):
            keep = (axis_low[a] <= axis_high[b]) & (axis_low[b] <= axis_high[a])
            a, b = a[keep], b[keep]
        in_order = side[a] < side[b]
        yield np.where(in_order, a, b), np.where(in_order, b, a)


def _lanes(group: Ints, low: Floats, high: Floats) -> tuple[Ints, Ints, np.ndarray]:
    """Cuts each group into strips along the second axis, so that a wide scene stays cheap.

    Returns a row for each strip that a box covers: the box, the strip, and whether it is
    the box's first.
    """
    if len(low) == 1:
        return np.arange(len(group)), group, np.ones(len(group), dtype=bool)
    origin = _least(group, low[1])
    n_boxes = np.bincount(group)[group]
    mean_width = sums(group, high[1] - low[1])[group] / n_boxes
    span = -_least(group, -high[1]) - origin
    per_unit = divide(1.0, np.maximum(4 * mean_width, span / n_boxes), 0.0)
    first = ((low[1] - origin) * per_unit).astype(np.int64)
    last = ((high[1] - origin) * per_unit).astype(np.int64)
    box, offset = expand(last - first + 1)
    first_of_group = starts(np.bincount(group) + 1)[group]
    return box, (first_of_group + first)[box] + offset, offset == 0


def _least(group: Ints, values: Floats) -> Floats:
    """For each value, the least one of its group."""
    least = np.full(group.max() + 1, np.inf)
    np.minimum.at(least, group, values)
    return least[group]
