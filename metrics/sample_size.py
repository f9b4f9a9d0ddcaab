"""How many items give an interval of a wanted width, judged from an earlier estimate's spread."""

import math
from bisect import bisect_left
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from iaaflow.metrics.intervals import LEVEL, Estimate, Undefined

FEWEST_ITEMS = 5
MOST_ITEMS = 10**12
ASSURANCE = 0.9


@dataclass(frozen=True, order=True)
class SampleSize:
    """`likely` items reach the margin about half the time, and `safe` ones nine times in ten."""

    likely: int
    safe: int


def half_width(pilot: Estimate, n_items: int) -> float:
    """Half the width of the interval that `n_items` items like the pilot's would give.

    Variance falls as one over the number of items, so that interval is the pilot's own at
    another level.
    """
    n = len(pilot.items)
    t = float(stdtrit(n_items - 1, (1 + LEVEL) / 2)) * math.sqrt(n / n_items)
    low, high = pilot.interval(2 * float(stdtr(n - 1, t)) - 1)
    return (high - low) / 2


def sample_size(pilot: Estimate, margin: float) -> SampleSize | Undefined:
    n = len(pilot.items)
    if n < FEWEST_ITEMS:
        return Undefined(f"fewer than {FEWEST_ITEMS} items have answers from two people")
    if np.ptp(pilot.influence) < 1e-10:
        return Undefined("all items score alike, so they show no spread")
    sizes = range(FEWEST_ITEMS, MOST_ITEMS)
    likely = sizes.start + bisect_left(sizes, True, key=lambda m: half_width(pilot, m) <= margin)

    # The log of a sample's variance varies by (kurtosis - 1) / n, in the pilot and in the next
    # round. Small samples understate the kurtosis, so it is taken as no less than the normal 3.
    squares = np.square(pilot.influence)
    kurtosis = max(float(np.square(squares).mean() / squares.mean() ** 2), 3.0)
    doubt = math.sqrt((kurtosis - 1) * (1 / (n - 1) + 1 / (likely - 1)))
    # That log is also too low on average, by half its variance.
    allowance = float(stdtrit(n - 1, ASSURANCE)) * doubt + (kurtosis - 1) / (2 * (n - 1))
    return SampleSize(likely, math.ceil(likely * math.exp(allowance)))
