"""A quick, seeded cut of `benchmarks/simulate.py`. Its bounds allow for the few trials."""

import pytest
from simulate import FAULTS, HARDER_STEPS, KINDS, Simulation

POPULATION = 4000


@pytest.mark.parametrize("kind", KINDS)
def test_false_alerts_are_rare(kind):
    assert Simulation(80, POPULATION).false_alerts(kind, 20) <= 0.08


@pytest.mark.parametrize("kind", ["boxes", "segments"])
@pytest.mark.parametrize("cause", FAULTS)
def test_a_planted_fault_gets_its_cause(kind, cause):
    assert Simulation(10, POPULATION).right_cause(kind, cause, FAULTS[cause]) >= 0.9


def test_a_fall_in_alpha_is_caught():
    assert Simulation(20, POPULATION).right_cause("traces", "step_labels", HARDER_STEPS) >= 0.9


@pytest.mark.parametrize(
    ("kind", "metric"),
    [("boxes", "mean_agreement"), ("traces", "alpha_nominal"), ("question", "alpha_nominal")],
)
def test_intervals_hold_the_truth(kind, metric):
    assert 0.9 <= Simulation(200, POPULATION).coverage(kind)[metric] <= 0.99


def test_a_steady_round_stays_quiet_for_thirty_nights():
    assert Simulation(3, POPULATION).false_nights("segments") == 0
