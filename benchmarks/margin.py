"""Check `iaaflow plan --margin` by simulation.

    python benchmarks/margin.py [--trials 200]

Each trial draws a pilot from a generated population, takes the advice, draws new rounds of the
two advised sizes, and measures half the width of their published intervals. All draws are seeded.
"""

import argparse
from dataclasses import dataclass

import numpy as np
from populations import population

from iaaflow.metrics.sample_size import SampleSize
from iaaflow.tasks.estimates import estimate
from iaaflow.tasks.plan_margin import advise

KINDS = ("boxes", "segments", "traces")
PILOTS = (20, 50, 150)
MARGINS = (0.03, 0.015)


@dataclass(frozen=True)
class Trials:
    """A row per trial that got advice; the columns are for the needed and the safe size."""

    sizes: np.ndarray
    half_widths: np.ndarray


def simulate(kind: str, n_pilot: int, margin: float, n_trials: int, n_items: int) -> Trials:
    items, random = population(kind, n_items), np.random.default_rng([n_pilot, n_trials])
    schema = items.schema

    def draw(n: int):
        return items.draw("round", items.sample(random, n)).parts.of(schema)

    def half_width(n: int) -> float:
        low, high = estimate(schema, draw(n)).defined(schema.headline).interval()
        return (high - low) / 2

    advised = (advise(schema, draw(n_pilot), margin).size for _ in range(n_trials))
    sizes = [(size.likely, size.safe) for size in advised if isinstance(size, SampleSize)]
    return Trials(np.array(sizes), np.array([[half_width(n) for n in both] for both in sizes]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--items", type=int, default=20_000, help="the size of each population")
    args = parser.parse_args()
    print("| Kind | Margin | Pilot | Needed | Half-width (10% to 90%) | Safe | Within margin |")
    print("|---|--:|--:|--:|---|--:|--:|")
    for kind in KINDS:
        for margin in MARGINS:
            for n_pilot in PILOTS:
                trials = simulate(kind, n_pilot, margin, args.trials, args.items)
                needed, safe = np.median(trials.sizes, axis=0)
                low, middle, high = np.quantile(trials.half_widths[:, 0], [0.1, 0.5, 0.9])
                print(
                    f"| {kind} | {margin} | {n_pilot} | {needed:,.0f} "
                    f"| {middle:.4f} ({low:.4f} to {high:.4f}) | {safe:,.0f} "
                    f"| {np.mean(trials.half_widths[:, 1] <= margin):.0%} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
