"""Agreement on labels: Krippendorff's alpha, Cohen's kappa and percent agreement."""

from dataclasses import dataclass, replace

import numpy as np

from iaaflow.metrics.arrays import Floats, Ints, divide, sums
from iaaflow.metrics.intervals import SHARE, Estimate, Scale, Undefined
from iaaflow.metrics.sets import item_ratio

ONE_LABEL = "only one label was used, so there is no disagreement to expect by chance"
ONE_UNIT = "only one unit has two labels"
NO_KAPPA = "each pair of annotators used only one label on the units they share"


@dataclass(frozen=True)
class LabelPairs:
    """How often two annotators gave two labels to the same unit, by item.

    Each array but `items` has a row per (item, annotator pair, label_a, label_b), coded from 0.
    `weight` totals, over those label pairs, their unit's labels divided by twice its pairs:
    Krippendorff's `1 / (m - 1)`.
    """

    items: Ints
    item: Ints
    pair: Ints
    label_a: Ints
    label_b: Ints
    n_pairs: Floats
    weight: Floats


def label_figures(pairs: LabelPairs, n_units: int) -> dict[str, Estimate | Undefined]:
    agreeing = pairs.n_pairs * (pairs.label_a == pairs.label_b)
    figures: dict[str, Estimate | Undefined] = {}
    if max(pairs.label_a.max(), pairs.label_b.max()) == 0:
        figures["alpha_nominal"] = figures["cohen_kappa"] = Undefined(ONE_LABEL)
    elif n_units == 1:
        figures["alpha_nominal"] = figures["cohen_kappa"] = Undefined(ONE_UNIT)
    else:
        figures["alpha_nominal"] = alpha = _alpha(pairs)
        figures["cohen_kappa"] = _mean_kappa(pairs, alpha.scale)
    for name, top in (
        ("percent_agreement", agreeing),
        ("disagreement_rate", pairs.n_pairs - agreeing),
    ):
        figures[name] = item_ratio(pairs.items, pairs.item, top, pairs.n_pairs, "", SHARE)
    # However alike the items look, a figure rests on no more than its label pairs.
    most = float(pairs.n_pairs.sum())
    return {
        name: replace(figure, most_observations=min(most, figure.most_observations))
        if isinstance(figure, Estimate)
        else figure
        for name, figure in figures.items()
    }


def _alpha(pairs: LabelPairs) -> Estimate:
    alpha, expected = alpha_without(pairs, np.arange(len(pairs.item)), pairs.item)
    return Estimate(float(alpha[0]), pairs.items, alpha[1:], _chance_scale(expected))


def alpha_without(pairs: LabelPairs, rows: Ints, group: Ints) -> tuple[Floats, float]:
    """Alpha over all pairs, then without each `group` of `rows`; and chance disagreement.

    Alpha is `1 - (n - 1) D / (n² - Σ n_c²)`. n counts the labels on units that have two or
    more, n_c those equal to c, and D the coincidences of different labels.
    """
    n_c = sums(np.concatenate([pairs.label_a, pairs.label_b]), np.tile(pairs.weight, 2))
    differing = 2 * pairs.weight * (pairs.label_a != pairs.label_b)
    label = np.concatenate([pairs.label_a[rows], pairs.label_b[rows]])
    cell_group, cell_label, cell = _cells(np.tile(group, 2), label)
    own = sums(cell, np.tile(pairs.weight[rows], 2))

    n = _whole_and_rest(n_c.sum(), sums(cell_group, own))
    d = _whole_and_rest(differing.sum(), sums(group, differing[rows]))
    own_squares = sums(cell_group, own * (2 * n_c[cell_label] - own))
    unlike = n**2 - _whole_and_rest(np.square(n_c).sum(), own_squares)
    # With one label left the denominator is 0 but for rounding.
    alpha = 1 - divide((n - 1) * d, np.where(unlike > 1e-12 * n[0] ** 2, unlike, 0.0), np.nan)
    return alpha, float(unlike[0] / n[0] ** 2)


def pair_kappas(pairs: LabelPairs) -> tuple[Floats, Ints, Floats, Ints]:
    """Cohen's kappa, `(p_o - p_e) / (1 - p_e)`, of each annotator pair; NaN where p_e is 1.

    Also, for each item that a pair shares: the pair, its kappa without the item, and the item.
    """
    agreeing = pairs.n_pairs * (pairs.label_a == pairs.label_b)
    visit_pair, visit_item, visit = _cells(pairs.pair, pairs.item)
    label = np.concatenate([pairs.label_a, pairs.label_b])
    cell_visit, cell_label, cell = _cells(np.tile(visit, 2), label)
    own_a, own_b = (sums(side, pairs.n_pairs, len(cell_visit)) for side in np.split(cell, 2))
    margin_pair, _, margin = _cells(visit_pair[cell_visit], cell_label)
    all_a, all_b = sums(margin, own_a), sums(margin, own_b)

    def kappa(n: Floats, agree: Floats, chance: Floats) -> Floats:
        return divide(n * agree - chance, n * n - chance, np.nan)

    n, agree = sums(pairs.pair, pairs.n_pairs), sums(pairs.pair, agreeing)
    chance = sums(margin_pair, all_a * all_b)
    own_chance = own_a * all_b[margin] + own_b * all_a[margin] - own_a * own_b
    without_item = kappa(
        n[visit_pair] - sums(visit, pairs.n_pairs),
        agree[visit_pair] - sums(visit, agreeing),
        chance[visit_pair] - sums(cell_visit, own_chance),
    )
    return kappa(n, agree, chance), visit_pair, without_item, visit_item


def _mean_kappa(pairs: LabelPairs, scale: Scale) -> Estimate | Undefined:
    kappa, pair, without_item, item = pair_kappas(pairs)
    is_defined = ~np.isnan(kappa)
    if not is_defined.any():
        return Undefined(NO_KAPPA)
    kappa = np.nan_to_num(kappa)
    lost = sums(item, kappa[pair] - np.nan_to_num(without_item), len(pairs.items))
    n_lost = sums(item, is_defined[pair] & np.isnan(without_item), len(pairs.items))
    mean = divide(
        _whole_and_rest(kappa.sum(), lost), _whole_and_rest(is_defined.sum(), n_lost), np.nan
    )
    n_counted = float(pairs.n_pairs[is_defined[pairs.pair]].sum())
    return Estimate(float(mean[0]), pairs.items, mean[1:], scale, n_counted)


def _chance_scale(expected: float) -> Scale:
    """The variance of a chance-corrected figure when a share `expected` would disagree by chance.

    Up to one half it is that of two labels of unequal frequency (Bloch and Kraemer's formula);
    above, that of several equally frequent ones. The two meet at one half.
    """

    def variance(true: float) -> float:
        k = max(true, 0.0)
        if expected <= 0.5:
            return (1 - true) * ((1 - k) * (1 - 2 * k) + k * (2 - k) / expected)
        return (1 - true) * (1 - expected + k * expected) / expected

    return Scale(-1.0, 1.0, variance)


def _whole_and_rest(whole: float, parts: Floats) -> Floats:
    left_out: Floats = np.concatenate([[0.0], parts])
    return whole - left_out


def _cells(row: Ints, column: Ints) -> tuple[Ints, Ints, Ints]:
    """The occupied cells of a sparse table: their rows, their columns, and each entry's cell."""
    width = int(column.max()) + 1
    occupied, cell = np.unique(row.astype(np.int64) * width + column, return_inverse=True)
    return occupied // width, occupied % width, cell
