"""The method that finds a strategy for each source of Low, and shares High's budgets out."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

from ...core.evidence import ChanceProof
from ...core.evidence.chance import Batch, Coupling, Matrix, Simulation, Strategy
from ...kernel.chance.matrices import retries
from ...kernel.chance.simulators import allowed_error
from ...kernel.chance.sources import sources
from ...kernel.errors import Undecided
from ...smt.effort import Effort
from ..problem import Problem
from .couplings import couplings
from .matrices import Room, matrices

_MOST_SHARES = 8


def search(problem: Problem, effort: Effort) -> Iterator[Simulation]:
    with suppress(Undecided):
        lows, error = sources(problem.low), allowed_error(problem.low)
        planner, left = _Planner(problem, effort), list(range(len(lows)))
        if len(lows) > 1 or not error:
            left = [position for position in left if not planner.serve(position, Fraction(0))]
        if not left or (error and all(planner.serve(i, error / len(left)) for i in left)):
            yield Simulation(tuple(planner.strategies))
        if len(lows) > 1 and all(source.demand and not source.queries for source in lows):
            whole = tuple(Batch(position, each.demand or 1) for position, each in enumerate(lows))
            room = _Planner(problem, effort).room(1)
            for matrix in matrices(problem, effort, whole, 1, room, error):
                yield Simulation((matrix,))


def calls_made(proof: ChanceProof) -> int | None:
    """To High, in all; None if there is no bound."""
    assert isinstance(proof, Simulation)
    total = 0
    for strategy in proof.strategies:
        each = sum(ask.times for ask in strategy.asks)
        if isinstance(strategy, Coupling):
            each = max(each, strategy.witness.calls)
        if each and (not strategy.runs or (isinstance(strategy, Matrix) and retries(strategy))):
            return None
        total += each * (strategy.runs or 0)
    return total


class _Planner:
    def __init__(self, problem: Problem, effort: Effort) -> None:
        self._problem, self._effort = problem, effort
        self._lows = sources(problem.low)
        self._left = [source.budget for source in sources(problem.high)]
        self.strategies: list[Strategy] = []

    def room(self, runs: int | None) -> Room:
        return {i: calls and (calls // runs if runs else 0) for i, calls in enumerate(self._left)}

    def serve(self, position: int, error: Fraction) -> bool:
        """With one strategy for all its calls if there is one, and else with several."""
        source = self._lows[position]
        demand = source.demand
        each = error / demand if demand else Fraction(0)
        # What costs nothing comes first, where other sources may need the budgets.
        free, paid = self.room(None), self.room(demand)
        for room in [free, paid] if len(self._lows) > 1 and free != paid else [paid]:
            if found := self._strategy(position, demand, room, each):
                return self._take(found)
        if not demand or demand == 1 or not source.is_fresh:
            return False
        if not source.queries:
            whole = (Batch(position, demand),)
            for found in matrices(self._problem, self._effort, whole, 1, self.room(1), error):
                return self._take(found)
        return sum(map(bool, self._left)) > 1 and self._in_shares(position, demand, each)

    def _in_shares(self, position: int, demand: int, error: Fraction) -> bool:
        before = list(self._left), list(self.strategies)
        for _ in range(_MOST_SHARES):
            if not (found := self._strategy(position, 1, self.room(1), error)):
                break
            calls = _calls(found)
            fitting = (left // calls[i] for i in calls if (left := self._left[i]) is not None)
            runs = min([demand, *fitting])
            self._take(found._replace(runs=runs))
            if not (demand := demand - runs):
                return True
        self._left, self.strategies = before
        return False

    def _strategy(
        self, position: int, runs: int | None, room: Room, error: Fraction
    ) -> Strategy | None:
        problem, effort = self._problem, self._effort
        found: Iterator[Strategy] = itertools.chain(
            couplings(problem, effort, position, runs, room),
            matrices(problem, effort, (Batch(position, 1),), runs, room, error),
        )
        return next(found, None)

    def _take(self, strategy: Strategy) -> bool:
        self.strategies.append(strategy)
        for source, calls in _calls(strategy).items():
            if (left := self._left[source]) is not None:
                self._left[source] = left - calls * (strategy.runs or 0)
            if not sources(self._problem.high)[source].is_fresh:
                self._left[source] = 0
        return True


def _calls(strategy: Strategy) -> dict[int, int]:
    """On one run."""
    asks = strategy.asks
    return {a.source: sum(b.times for b in asks if b.source == a.source) for a in asks}
