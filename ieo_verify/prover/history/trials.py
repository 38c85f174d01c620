"""Runs of a simulator on samples. They throw out most wrong ones, and most false invariants."""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from ...core.draws import in_range
from ...core.evidence import StatefulSimulator
from ...core.evidence.history import Memory, Routine, Values, reply
from ...core.shapes import Element
from ...core.spec import Cell
from ...core.terms import Role, Symbol
from ...core.tolerance import close, error_of
from ...core.traversal import symbols_of
from ...core.worlds import Structure, Value, World
from ...kernel.errors import Undecided
from ...kernel.evaluate import Valuation, constant, evaluate
from ...kernel.history.form import served
from ...kernel.history.machines import Machine
from ...kernel.history.running import FRESH, Contents, call, read, written
from .samples import Sampler
from .sides import Sides

_SAMPLES = 5
_SHORTEST, _USUAL, _LONGEST = 8, 24, 500  # calls of one run
_MEMORY = 0  # the tag of the simulator's own cells


class _Run(NamedTuple):
    structure: Structure
    world: World
    seed: int
    length: int


class _Failed(Exception):
    pass


State = dict[int, Contents]  # by the machines' tags


class Trials:
    def __init__(self, sides: Sides, *, patient: bool) -> None:
        """If `patient`, a few runs go on until the largest counters have reached their bounds."""
        inputs = (each + 1 for each in sides.thresholds if each < _SHORTEST)
        self._sides, self._sampler = sides, Sampler(sides, max([3, *inputs]))
        self._queries = [self._sampler.queries(machine) for machine in sides.lows]
        lengths = [_SHORTEST, *(2 * each + 2 for each in sides.thresholds)]
        usual = max(each for each in lengths if each <= _USUAL)
        self._runs: list[_Run] = []
        for sample in map(self._sampler.admitted, self._sampler.anywhere(_SAMPLES)):
            structure, worlds = self._sampler.realised(sample)
            for world in worlds[:2]:
                self._runs.append(_Run(structure, world, len(self._runs), usual))
        if patient and (longest := max(each for each in lengths if each <= _LONGEST)) > usual:
            self._runs += [run._replace(length=2 * longest) for run in self._runs[:6:2]]

    def passes(self, simulator: StatefulSimulator) -> bool:
        """Whether it is right and within its budgets on every run."""
        for number, run in enumerate(self._runs):
            try:
                list(self._states(simulator, run))
            except _Failed:
                self._runs.insert(0, self._runs.pop(number))  # it may well fail the next one too
                return False
        return True

    def observations(self, simulator: StatefulSimulator) -> list[Valuation]:
        """The distinct values that the cells take together, at each query."""
        found = []
        queries = [query for index in simulator.routines for query in self._queries[index.machine]]
        every: list[tuple[Symbol, Cell | Memory, int]]
        every = [(m.own(c), c, m.tag) for m in self._sides.machines for c in m.cells]
        every += ((memory.symbol, memory, _MEMORY) for memory in simulator.memory)
        for run in self._runs:
            givens = [Valuation(run.structure, {**run.world, **query}) for query in queries]
            seen = {
                (given, *(read(cell, state.get(tag, FRESH), given) for _, cell, tag in every)): None
                for state in list(self._states(simulator, run))[:: 1 + run.length // (2 * _USUAL)]
                for given in givens
            }
            for given, *values in seen:
                named = dict(zip((name for name, _, _ in every), values, strict=True))
                found.append(Valuation(run.structure, {**given.values, **named}))
        return found

    def _states(self, simulator: StatefulSimulator, run: _Run) -> Iterator[State]:
        state, chance = State(), random.Random(run.seed)
        with suppress(Undecided):
            for _ in range(run.length if simulator.routines else 0):
                yield state
                routine = chance.choice(simulator.routines)
                query = chance.choice(self._queries[routine.machine])
                state = self._step(simulator, routine, run, query, state, chance)

    def _step(
        self,
        simulator: StatefulSimulator,
        routine: Routine,
        run: _Run,
        query: Values,
        before: State,
        chance: random.Random,
    ) -> State:
        structure, state, low = run.structure, dict(before), self._sides.lows[routine.machine]

        def called(machine: Machine, values: Values) -> Valuation:
            old = state.get(machine.tag, FRESH)
            during, state[machine.tag] = call(machine, old, structure, {**run.world, **values})
            return during

        drawn = self._drawn(low.draws, run, chance)
        real = called(low, {**query, **drawn})
        if not real.of(low.is_open):
            return before
        given, memory = Valuation(structure, query), state.get(_MEMORY, FRESH)
        known = {**query, **drawn, **{m.symbol: read(m, memory, given) for m in simulator.memory}}
        for number, request in enumerate(routine.requests):
            high, now = self._sides.highs[request.machine], Valuation(structure, known)
            if now.of(request.guard):
                asked = {symbol: now.of(term) for symbol, term in request.query.items()}
                coupled = {theirs: drawn[own] for own, theirs in request.coupled.items()}
                during = called(high, asked | self._drawn(high.draws, run, chance) | coupled)
                if not during.of(high.is_open):
                    raise _Failed
                for position, member in enumerate(high.members):
                    if isinstance(member, Element):
                        known[reply(number, position, member)] = during.of(member.term)
        now = Valuation(structure, known)
        for member, value in zip(served(low, simulator.direct), routine.values, strict=True):
            mine, true = now.of(value), real.of(member.terms[0])
            one, two = (constant(each, member.sort) for each in (mine, true))
            if mine != true and not evaluate(close(one, two, error_of(member)), structure, {}):
                raise _Failed
        updates = zip(simulator.memory, map(now.of, routine.updates), strict=True)
        return state | {_MEMORY: written(memory, updates, given)}

    def _drawn(
        self, draws: Sequence[Symbol], run: _Run, chance: random.Random
    ) -> dict[Symbol, Value]:
        found: dict[Symbol, Value] = {}
        for draw in draws:
            palette, certain = self._sampler.values(draw.sort), in_range(draw)
            if symbols_of([certain], Role.CELL, Role.QUERY):
                raise Undecided("the range of a draw is not known before the call")
            fits = [
                v
                for v in palette
                if evaluate(certain, run.structure, {**run.world, **found, draw: v})
            ]
            if not fits:
                raise Undecided("no value of the palette is in the range of a draw")
            found[draw] = chance.choice(fits)
        return found
