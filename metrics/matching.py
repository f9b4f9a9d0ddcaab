"""One-to-one matching of objects between every two answers on an item."""

from dataclasses import dataclass

import numpy as np

from iaaflow.metrics.arrays import TOLERANCE, Bools, Floats, Ints, expand, starts
from iaaflow.metrics.candidates import overlapping
from iaaflow.metrics.shapes import Shapes
from iaaflow.model.errors import InputError

MOST_ELIGIBLE_PAIRS = 20_000_000
MOST_IN_A_TANGLE = 5_000
# Similarities this close to 1 differ from it by rounding alone.
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Matching:
    """Matched objects, and each object left over against another answer on its item."""

    a: Ints
    b: Ints
    iou: Floats
    unmatched: Ints
    unmatched_against: Ints
    is_near: Bools


class TangleError(InputError):
    """Too many objects lie on top of each other; `index` is one of them."""

    def __init__(self, message: str, index: int = 0) -> None:
        super().__init__(message)
        self.index = index


def match(
    shapes: Shapes, group: Ints, seat: Ints, n_seats: Ints, label: Ints, threshold: float
) -> Matching:
    """Takes the most pairs, then the highest total IoU, then the most equal labels.

    Each array has an entry per object. Only objects of one `group` can match, and a group
    lies within one item. `seat` numbers the object's answer among the item's `n_seats`.
    A pair on the threshold is eligible.
    """
    a, b, iou = _eligible(shapes, group, seat, threshold)

    # An object is matched once against each other answer, so it has a slot for each seat.
    first_slot = starts(n_seats)
    slot_a, slot_b = first_slot[a] + seat[b], first_slot[b] + seat[a]
    worth = iou * (1 + 2 * TOLERANCE * (label[a] == label[b]))
    chosen = _best_edges(slot_a, slot_b, worth, a)

    is_open = np.ones(int(n_seats.sum()), dtype=bool)
    is_open[np.concatenate([first_slot + seat, slot_a[chosen], slot_b[chosen]])] = False
    owner, against = expand(n_seats)
    is_near = np.zeros_like(is_open)
    loose = np.flatnonzero(np.bincount(owner[is_open]))
    low, high = shapes.near_bounds()
    for i, j in overlapping(group[loose], seat[loose], low[:, loose], high[:, loose]):
        i, j = loose[i], loose[j]
        slots = np.stack([first_slot[i] + seat[j], first_slot[j] + seat[i]])
        both_open = is_open[slots].all(axis=0)
        is_near[slots[:, both_open][:, shapes.is_near(i[both_open], j[both_open])]] = True
    return Matching(
        a[chosen], b[chosen], iou[chosen], owner[is_open], against[is_open], is_near[is_open]
    )


def _eligible(
    shapes: Shapes, group: Ints, seat: Ints, threshold: float
) -> tuple[Ints, Ints, Floats]:
    found, n_found = [], 0
    for a, b in overlapping(group, seat, *shapes.bounds()):
        iou = shapes.similarity(a, b)
        keep = (iou >= threshold - TOLERANCE) & (iou > 0)
        found.append((a[keep], b[keep], np.where(iou > 1 - _ROUNDING, 1.0, iou)[keep]))
        n_found += int(keep.sum())
        if n_found > MOST_ELIGIBLE_PAIRS:
            raise TangleError(f"over {MOST_ELIGIBLE_PAIRS:,} pairs of objects overlap", int(a[0]))
    a, b, iou = (np.concatenate(column) for column in zip(*found, strict=True))
    return a, b, iou


def _best_edges(left: Ints, right: Ints, worth: Floats, owner: Ints) -> Bools:
    """Marks the edges of the largest matching that is worth most."""
    chosen: Bools = (np.bincount(left)[left] == 1) & (np.bincount(right)[right] == 1)
    contested = np.flatnonzero(~chosen)
    if len(contested) == 0:
        return chosen

    # SciPy takes longer to import than most studies take to score.
    from scipy.optimize import linear_sum_assignment
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    rows, row = np.unique(left[contested], return_inverse=True)
    columns, column = np.unique(right[contested], return_inverse=True)
    n_nodes = len(rows) + len(columns)
    graph = coo_array((np.ones(len(row)), (row, len(rows) + column)), shape=(n_nodes, n_nodes))
    tangle = connected_components(graph, directed=False)[1]
    height, row_at = _places(tangle[: len(rows)])
    width, column_at = _places(tangle[len(rows) :])
    tangle = tangle[row]
    n_cells = (height * width)[tangle]
    if n_cells.max() > MOST_IN_A_TANGLE**2:
        raise TangleError(
            f"over {MOST_IN_A_TANGLE:,} objects a side compete for the same matches",
            int(owner[contested[n_cells.argmax()]]),
        )

    # The bonus makes one more pair outweigh any gain in IoU.
    gain = worth[contested] + np.minimum(height, width)[tangle] + 1
    order = np.argsort(tangle, kind="stable")
    down, across, gain = row_at[row][order], column_at[column][order], gain[order]
    first_row = starts(height)
    partner = np.full(len(rows), -1)
    edge_ends = np.cumsum(np.bincount(tangle)).tolist()
    for index, edges in enumerate(map(slice, [0, *edge_ends], edge_ends)):
        table = np.zeros((height[index], width[index]))
        table[down[edges], across[edges]] = gain[edges]
        taken_rows, taken_columns = linear_sum_assignment(table, maximize=True)
        partner[first_row[index] + taken_rows] = taken_columns
    chosen[contested[order]] = partner[first_row[tangle[order]] + down] == across
    return chosen


def _places(tangle: Ints) -> tuple[Ints, Ints]:
    """The size of each tangle, and each node's position within its own."""
    sizes = np.bincount(tangle)
    position = np.empty(len(tangle), dtype=np.intp)
    position[np.argsort(tangle, kind="stable")] = expand(sizes)[1]
    return sizes, position
