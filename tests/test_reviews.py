"""Which versions are compared with which, through the flow and the store."""

from pathlib import Path

import pytest
from studies import write_table
from test_alerts import HEADER, sounds


@pytest.fixture
def run(cli):
    def publish(name, rows, *options):
        return cli("run", write_table(HEADER, rows), "--round", name, *options)

    return publish


def pairs(query):
    rows = query("select distinct round, baseline_round, baseline_version from shifts order by all")
    return [tuple(row.values()) for row in rows]


def test_a_changed_baseline_gives_a_fresh_comparison_and_the_same_figures(run, query):
    assert run("one", sounds(), "--fail-on-alert").status == 0
    assert run("two", sounds(slip=0.2), "--fail-on-alert").status == 3
    assert run("two", sounds(slip=0.2)).status == 0
    (shift,) = query("from shifts where metric = 'mean_agreement'")
    assert (shift["change"], shift["n_shared_items"]) == (pytest.approx(-0.2), 60)
    figures = query("from agreement where round = 'two'")

    assert "two keeps its figures" in run("one", sounds(slip=0.2)).err
    assert query("from agreement where round = 'two'") == figures
    assert pairs(query) == [("two", "one", 2)]
    assert query("from alerts where severity = 'alert'") == []
    past = query(
        "select baseline_version, is_current from all_versions.alerts where cause = 'placement'"
    )
    assert past == [{"baseline_version": 1, "is_current": False}]


def test_the_settings_order_the_rounds_and_can_name_a_baseline(cli, query):
    def listing(*names, tail=""):
        rounds = "".join(f'[[rounds]]\nname = "{n}"\nsources = ["{n}*.csv"]\n' for n in names)
        Path("iaaflow.toml").write_text(rounds + tail)
        return cli("run")

    for name in "abc":
        write_table(HEADER, sounds(6), f"{name}-1.csv")
    listing("c", "a", "b")
    assert pairs(query) == [("a", "c", 1), ("b", "a", 1)]
    listing("a", "b", "c", tail='[alerts]\nbaseline = "a"')
    assert pairs(query) == [("b", "a", 1), ("c", "a", 1)]
    result = listing("a", "b", "c", tail='baseline = "bb"')
    assert (result.status, "did you mean 'b'?" in result.err) == (2, True)


def test_a_bad_night_in_a_long_round_alerts(run, query):
    old = sounds(300)
    run("production", old)
    result = run("production", old + sounds(30, slip=0.2, prefix="new"), "--json")
    (alert,) = result.json()["alerts"]
    assert (alert["cause"], alert["severity"], alert["scope"]) == (
        "placement",
        "alert",
        "new_items",
    )
    (shift,) = query("from shifts where metric = 'mean_agreement'")
    assert (shift["n_baseline_items"], shift["n_items"], shift["baseline_version"]) == (300, 30, 1)
    assert shift["change"] == pytest.approx(-0.2)


def test_a_round_with_no_figure_is_passed_over_and_a_new_schema_is_said_to_be_new(run, query):
    run("one", sounds())
    assert "Not compared with one: sounds: undefined" in run("two", sounds()[:1]).out
    result = run("three", [*sounds(slip=0.2), ("other", "i", "A", "", "", 0, 1)], "--fail-on-alert")
    assert result.status == 3
    assert "Not compared: other: no baseline round" in result.out
    assert pairs(query) == [("three", "one", 1), ("two", "one", 1)]


def test_floors_and_perfect_scores(run, query):
    Path("iaaflow.toml").write_text("[alerts]\nmin_agreement = 0.9")
    run("on the floor", sounds())
    assert query("from alerts") == []
    run("below", sounds(slip=0.03))
    run("copied", [(*row[:6], row[5] + 5) for row in sounds()])
    rows = query(
        "select round, cause, severity from alerts where scope in ('floor', 'version') order by all"
    )
    assert [tuple(row.values()) for row in rows] == [
        ("below", "placement", "alert"),
        ("copied", "perfect_score", "watch"),
    ]


def test_the_revision_of_dbdc3_is_an_improvement_and_its_reverse_an_alert(cli, shared):
    for name in ("first", "revised"):
        found = cli(
            "run", shared / f"real/tables/dbdc3-{name}.csv", "--round", name, "--json"
        ).json()
    assert [(a["cause"], a["severity"]) for a in found["alerts"]] == [("improved", "info")]
    backwards = cli("compare", "revised", "first", "--json").json()
    assert [(a["cause"], a["severity"]) for a in backwards["alerts"]] == [("step_labels", "alert")]
    assert "there is no round 'third'" in cli("compare", "first", "third").err
