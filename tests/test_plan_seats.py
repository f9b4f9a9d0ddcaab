"""What every plan keeps to, whatever the round looks like."""

from collections import Counter
from itertools import combinations, product

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from iaaflow.tasks.plan import make_plan
from iaaflow.tasks.plan_work import ITEMS, ROWS, VISITS, Work


def work_of(rounds):
    """`rounds` maps each item to its quota and to what each person did on it."""
    did = [(i, p, what) for i, (_, people) in rounds.items() for p, what in people.items()]
    items = [(i, [*people.values()].count("answered"), q) for i, (q, people) in rounds.items()]
    visits = [(i, p, what == "answered") for i, p, what in did if what != "assigned"]
    promised = [(i, p) for i, p, what in did if what == "assigned"]
    tables = (items, ITEMS), (visits, VISITS), (promised, ROWS)
    return Work(*(pl.DataFrame(rows, columns, orient="row") for rows, columns in tables))


def rows_of(rounds, team, overlap=None, seed=0):
    return make_plan(work_of(rounds), list(team), overlap, seed).rows.rows()


def fresh(n, quota=2, first=0):
    return {f"i{i}": (quota, {}) for i in range(first, first + n)}


def done(people, n, quota=2):
    return {f"{people}{i}": (quota, dict.fromkeys(people, "answered")) for i in range(n)}


def teams_of(rows):
    teams = {}
    for item, person in rows:
        teams.setdefault(item, []).append(person)
    return teams


def pairs_of(rows):
    return Counter(p for team in teams_of(rows).values() for p in combinations(sorted(team), 2))


def loads_of(rows):
    return Counter(person for _, person in rows)


def doubled(rows):
    return {item for item, team in teams_of(rows).items() if len(team) > 1}


def is_connected(team, pairs):
    reached = {team[0]}
    for _ in team:
        reached |= {person for pair in pairs if reached & set(pair) for person in pair}
    return reached == set(team)


STATES = st.sampled_from(["answered", "answered", "rejected", "assigned"])
ROUNDS = st.dictionaries(
    st.integers(0, 99).map(str),
    st.tuples(st.integers(1, 4), st.dictionaries(st.sampled_from("abcdex"), STATES, max_size=3)),
    min_size=1,
    max_size=25,
)


@settings(max_examples=80)
@given(ROUNDS, st.sets(st.sampled_from("abcdef"), min_size=1))
def test_quotas_are_met_by_people_new_to_the_item(rounds, team):
    rows = rows_of(rounds, sorted(team))
    planned, n_answers = teams_of(rows), {}
    for item, (quota, people) in rounds.items():
        own = planned.get(item, [])
        free = {p for p in team if people.get(p, "assigned") == "assigned"}
        n_answers[item] = [*people.values()].count("answered")
        assert len(own) == len(set(own)) == min(max(quota - n_answers[item], 0), len(free))
        assert set(own) <= free
        assigned = free & set(people)
        assert len(assigned & set(own)) == min(len(assigned), len(own))
    assert [n_answers[item] for item, _ in rows] == sorted(n_answers[item] for item, _ in rows)
    assert rows == rows_of(dict(reversed(rounds.items())), sorted(team, reverse=True))


@settings(max_examples=120)
@given(st.integers(2, 12), st.integers(1, 90), st.integers(2, 4))
def test_a_new_round_is_even_and_compares_everyone(n_people, n_items, quota):
    team = "abcdefghijkl"[:n_people]
    rows = rows_of(fresh(n_items, quota), team)
    loads, pairs = [loads_of(rows)[person] for person in team], pairs_of(rows)
    assert max(loads) - min(loads) <= 1
    shared = [pairs[pair] for pair in combinations(team, 2)]
    assert max(shared) - min(shared) <= 3
    if n_items >= len(shared):
        assert min(shared) > 0
    # Each item can join its first person to all its others.
    if n_items * (quota - 1) >= n_people - 1:
        assert is_connected(team, pairs)


@settings(max_examples=60)
@given(st.lists(st.sets(st.sampled_from("abcd"), max_size=2), min_size=1, max_size=6))
def test_no_other_plan_has_a_more_even_load(holders):
    # Everyone has met, so only the load is at stake. The best is found by trying every plan.
    rounds = done("abcd", 1) | {
        str(i): (len(people) + 1, dict.fromkeys(people, "answered"))
        for i, people in enumerate(holders)
    }
    before = Counter(person for people in holders for person in people)
    choices = product(*(set("abcd") - people for people in holders))
    best = min(sum(n**2 for n in (before + Counter(c)).values()) for c in choices)
    assert sum(n**2 for n in (before + loads_of(rows_of(rounds, "abcd"))).values()) == best


def test_second_opinions_are_shared_out_evenly():
    # 100 answers and 100 to come make 200 / 3 each, though a and b can only swap items.
    loads = loads_of(rows_of(done("a", 60) | done("b", 40), "abc"))
    assert sorted([60 + loads["a"], 40 + loads["b"], loads["c"]]) == [66, 67, 67]


def test_pairs_rotate_evenly():
    assert set(pairs_of(rows_of(fresh(100), "abcde")).values()) == {10}


@pytest.mark.parametrize(("n_items", "n_pairs"), [(2, 2), (5, 5), (30, 5)])
def test_newcomers_are_compared_with_the_others_before_they_catch_up(n_items, n_pairs):
    pairs = pairs_of(rows_of(done("ab", 100) | fresh(n_items), "abxy"))
    assert len(pairs) == n_pairs
    assert is_connected("abxy", [*pairs, ("a", "b")])


def test_overlap_doubles_a_seeded_share():
    rows = rows_of(fresh(200), "abcd", 0.2)
    assert (len(doubled(rows)), len(rows)) == (40, 240)
    assert set(loads_of(rows).values()) == {60}
    assert set(pairs_of(rows).values()) <= {6, 7}
    assert doubled(rows) == doubled(rows_of(fresh(200), "xyz", 0.2))
    assert doubled(rows) != doubled(rows_of(fresh(200), "abcd", 0.2, seed=1))


@settings(max_examples=25)
@given(st.integers(1, 200), st.integers(1, 200))
def test_a_longer_list_only_moves_the_edge_of_the_sample(n, n_more):
    before, after = (doubled(rows_of(fresh(size), "abc", 0.25)) for size in (n, n + n_more))
    kept = after & set(fresh(n))
    assert kept <= before or before <= kept


@pytest.mark.parametrize(("share", "n_new"), [(0, 0), (0.1, 0), (0.3, 0), (0.5, 2), (1, 7)])
def test_overlap_counts_items_that_are_already_doubled(share, n_new):
    rows = rows_of(done("ab", 3) | fresh(7), "abc", share)
    assert (len(doubled(rows)), len(rows)) == (n_new, 7 + n_new)


def test_overlap_prefers_assigned_items_and_passes_over_spent_ones():
    spent = {f"s{i}": (2, {"a": "answered", "b": "rejected"}) for i in range(8)}
    assert rows_of(spent | done("a", 2), "ab", 0.2) == [("a0", "b"), ("a1", "b")]
    waiting = {"w": (2, {"a": "answered", "b": "assigned"})}
    assert rows_of(waiting | done("a", 9), "ab", 0.1) == [("w", "b")]


def test_a_small_share_doubles_one_item_even_if_the_quota_is_one():
    assert len(doubled(rows_of(fresh(5, quota=1), "ab", 0.01))) == 1
