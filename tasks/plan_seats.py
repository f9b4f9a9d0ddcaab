"""Fills items' empty seats with people, so that all can be compared and the load is even.

People are numbered from 0: first the team that takes work, then others who have answered.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from iaaflow.metrics.arrays import Floats, Ints

# How many more items than it needs a transfer of work looks at, to keep the pairs even.
_CHOICE = 200


@dataclass
class Roster:
    """Who is on which item. Filling it changes its fields in place."""

    # By item: the seats to fill, and the people who are on it.
    seats: list[int]
    on: list[list[int]]
    # People who may not take an item although they are not on it.
    barred: dict[int, list[int]]
    # Items per member of the team, and items that anyone (row) shares with a member (column).
    load: Floats
    shared: Floats

    def __post_init__(self) -> None:
        self.size = len(self.load)
        # Nobody is ever the cheapest partner for themselves.
        np.fill_diagonal(self.shared, np.inf)
        self.fixed: list[list[int]] = [[] for _ in range(self.size)]
        self.movable: list[list[int]] = [[] for _ in range(self.size)]

    def fill(self, promised: dict[int, list[int]]) -> list[list[int]]:
        """Each member's new items. No item may have more seats than members who can take it.

        Each step keeps what those before it decided, so their order is the order of priority.
        """
        for item, people in promised.items():
            for person in sorted(people, key=lambda p: self.load[p])[: self.seats[item]]:
                self._seat(item, person, self.fixed)
        self._link_groups()
        self._introduce_pairs()
        self._deal()
        self._level()
        return [fixed + movable for fixed, movable in zip(self.fixed, self.movable, strict=True)]

    def groups(self) -> Ints:
        """A number per person, equal for those whom a chain of shared items joins."""
        n = len(self.shared)
        edges = np.nonzero(self.shared)
        graph = coo_array((np.ones(len(edges[0])), edges), shape=(n, n))
        return np.asarray(connected_components(graph, directed=False)[1])

    def _link_groups(self) -> None:
        group = self.groups()
        team = group[: self.size]
        if team.min() == team.max():
            return
        # On a busy person's item, the link adds work only to somebody else.
        load = [*self.load.tolist(), *[0.0] * (len(group) - self.size)]
        for item in sorted(self._pairable(), key=lambda i: -sum(load[p] for p in self.on[i])):
            on = self.on[item]
            while self.seats[item]:
                cost = np.where(np.isin(team, group[on]), np.inf, self._cost(item))
                if cost.min() == np.inf:
                    break
                self._seat(item, int(cost.argmin()), self.fixed)
                group[np.isin(group, group[on])] = group[on[0]]
                if team.min() == team.max():
                    return

    def _introduce_pairs(self) -> None:
        """Gives every pair an item, if there are as many items as pairs who share none."""
        first, second = np.nonzero(np.triu(self.shared[: self.size] == 0))
        if len(first) == 0 or len(first) > len(items := self._pairable()):
            return
        for_two = [item for item in items if self.seats[item] > 1]
        beside: dict[int, list[int]] = defaultdict(list)
        for item in items:
            for person in self.on[item]:
                beside[person].append(item)

        def seat_all(stack: list[int], *people: int) -> bool:
            while stack and self.seats[stack[-1]] < len(people):
                stack.pop()
            for item in reversed(stack):
                if self.seats[item] >= len(people) and all(self._may(item, p) for p in people):
                    for person in people:
                        self._seat(item, person, self.fixed)
                    return True
            return False

        # Neighbours first, then neighbours but one: no one's items are used up early.
        for index in np.argsort(second - first, kind="stable"):
            pair = int(first[index]), int(second[index])
            idle, busy = sorted(pair, key=lambda p: self.load[p])
            if self.shared[pair] or seat_all(beside[busy], idle) or seat_all(for_two, idle, busy):
                continue
            seat_all(beside[idle], busy)

    def _deal(self) -> None:
        # Items that are begun leave least choice. Single seats then even out the load, so
        # that the shared items which remain can go round everybody.
        order = sorted(range(len(self.seats)), key=lambda i: 0 if self.on[i] else self.seats[i])
        for item in order:
            for _ in range(self.seats[item]):
                self._seat(item, int(self._cost(item).argmin()), self.movable)

    def _level(self) -> None:
        """Passes work from the busiest, through others if need be, until no move evens it more."""
        unsettled = set(range(self.size))
        while unsettled:
            busiest = max(sorted(unsettled), key=lambda p: self.load[p])
            giver_to = self._reach(busiest, unsettled)
            chain = [min(giver_to, key=lambda p: self.load[p])]
            amount = int(self.load[busiest] - self.load[chain[0]]) // 2
            if amount == 0:
                unsettled -= giver_to.keys()
                continue
            while chain[-1] != busiest:
                chain.append(giver_to[chain[-1]])
            moves = [(g, t, self._offer(g, t, amount)) for t, g in pairwise(chain)]
            amount = min(len(items) for _, _, items in moves)
            for giver, taker, items in moves:
                self._transfer(set(items[:amount]), giver, taker)

    def _reach(self, start: int, people: set[int]) -> dict[int, int]:
        """Those of `people` to whom `start` can pass work, each with who would hand it over."""
        giver_to, queue, rest = {start: start}, [start], sorted(people - {start})
        for giver in queue:
            for item in self.movable[giver]:
                if not rest:
                    return giver_to
                if takers := [person for person in rest if self._may(item, person)]:
                    giver_to |= dict.fromkeys(takers, giver)
                    queue += takers
                    rest = [person for person in rest if person not in giver_to]
        return giver_to

    def _offer(self, giver: int, taker: int, amount: int) -> list[int]:
        """Up to `amount` items that could change hands, best for the pairs first."""

        def harm(item: int) -> float:
            mates = (person for person in self.on[item] if person != giver)
            return float(sum(self.shared[p, taker] - self.shared[p, giver] for p in mates))

        possible = (i for i in self.movable[giver] if self._may(i, taker))
        return sorted(islice(possible, amount + _CHOICE), key=harm)[:amount]

    def _transfer(self, items: set[int], giver: int, taker: int) -> None:
        self.movable[giver] = [item for item in self.movable[giver] if item not in items]
        for item in sorted(items):
            self.on[item].remove(giver)
            self._count(self.on[item], giver, -1)
            self.seats[item] += 1
            self._seat(item, taker, self.movable)

    def _pairable(self) -> list[int]:
        return [i for i, n in enumerate(self.seats) if n > 1 or (n == 1 and self.on[i])]

    def _may(self, item: int, person: int) -> bool:
        return person not in self.on[item] and person not in self.barred.get(item, ())

    def _cost(self, item: int) -> Floats:
        """For each member, their load and the items they share with those on this one."""
        cost = self.load
        for person in self.on[item]:
            cost = cost + self.shared[person]
        if item in self.barred:
            cost = cost.copy()
            cost[self.barred[item]] = np.inf
        return cost

    def _seat(self, item: int, person: int, record: Sequence[list[int]]) -> None:
        self._count(self.on[item], person, 1)
        self.on[item].append(person)
        self.seats[item] -= 1
        record[person].append(item)

    def _count(self, mates: Iterable[int], person: int, step: int) -> None:
        self.load[person] += step
        for mate in mates:
            self.shared[mate, person] += step
            if mate < self.size:
                self.shared[person, mate] += step
