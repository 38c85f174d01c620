"""The method for finitely many worlds and queries: solve the game, and write the way to win it
as a simulator whose memory is the number of its position.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from ...core.evidence import StatefulSimulator, Witness
from ...core.evidence.history import Memory, Request, Routine, Values, reply
from ...core.formulas import conjoin, connected, disjoin, equal, implies
from ...core.shapes import Element
from ...core.sorts import INT, Sort, is_finite
from ...core.terms import HIDDEN, TRUE, Op, Role, Symbol, Term, build, literal, make, var
from ...core.traversal import functions_of, substitute, symbols_of
from ...core.worlds import Structure, Value, default
from ...deadline import tick
from ...kernel.errors import Undecided
from ...kernel.evaluate import Valuation, constant, domain
from ...kernel.history.machines import Machine
from ...kernel.history.running import FRESH, Contents, call, read
from ...kernel.replay import everywhere
from ...smt.effort import Effort, Level
from ..problem import Problem
from .finiteness import caps_for
from .sides import Sides

_MOST_CASES = 64  # worlds, and queries of one machine
_INTEGERS = range(-1, 17)  # tried for a secret Int, which the assumptions must bound
_MOST_CALLS = 8  # for one answer
_MOST_POSITIONS = {Level.STEADY: 60, Level.FULL: 240}
_MOST_WORK = 100_000
_NOWHERE = Structure()
_POSITION = Symbol("position", INT, Role.CELL, -1)

Position = tuple[tuple[int, tuple[Contents, ...]], ...]  # each world left, with all machines' cells
Answers = tuple[Value, ...]
Option = tuple[int, int]  # a machine, among those of both sides, and the number of a query


class _Give(NamedTuple):
    answers: Answers
    then: Position


class _Ask(NamedTuple):
    option: Option
    branches: Mapping[Answers, _Ask | _Give]


def search(problem: Problem, effort: Effort) -> Iterator[StatefulSimulator]:
    sides = Sides(problem)
    if effort.level in _MOST_POSITIONS and (worlds := _worlds(sides)):
        caps = caps_for(sides, sides.machines, effort)
        with suppress(Undecided):
            game = _Game(sides, worlds, caps)
            if plans := game.solved(_MOST_POSITIONS[effort.level]):
                yield _Writer(game, plans).simulator()


def _every(symbols: Sequence[Symbol], integers: Sequence[int] = ()) -> list[Values]:
    """All their values together; none if those are not few."""
    choices = [
        (domain(s.sort, _NOWHERE) or () if is_finite(s.sort) else integers if s.sort == INT else ())
        for s in symbols
    ]
    few = math.prod(map(len, choices)) <= _MOST_CASES * (1 + len(integers))
    return (
        [dict(zip(symbols, each, strict=True)) for each in itertools.product(*choices)]
        if few
        else []
    )


def _worlds(sides: Sides) -> list[Values]:
    """Every world, if nothing about the sides is left open."""
    assumed = connected([each.formula for each in sides.problem.spec.assumptions], sides.terms)
    terms = (*sides.terms, *assumed)
    exact = all(type(member) is Element for each in sides.machines for member in each.members)
    if not (exact and sides.lows and sides.highs) or functions_of(terms):
        return []
    if symbols_of(terms, Role.PUBLIC, Role.DRAW, Role.DECOYS):
        return []
    if not all(0 < len(_every(each.queries)) <= _MOST_CASES for each in sides.machines):
        return []
    with suppress(Undecided):
        every, closed = (
            _every(symbols_of(terms, *HIDDEN), _INTEGERS),
            list(map(everywhere, assumed)),
        )
        worlds = [world for world in every if all(map(Valuation(_NOWHERE, world).of, closed))]
        return worlds if len(worlds) <= _MOST_CASES else []
    return []


class _Game:
    def __init__(self, sides: Sides, worlds: Sequence[Values], caps: Mapping[Symbol, Term]) -> None:
        self.sides, self.worlds, self.caps = sides, worlds, caps
        self.queries = [_every(machine.queries) for machine in sides.machines]
        every = [
            (index, query)
            for index, machine in enumerate(sides.machines)
            for query in range(len(self.queries[index]) * bool(machine.members))
        ]
        self._moves = [option for option in every if option[0] < len(sides.lows)]
        self._calls = [option for option in every if option[0] >= len(sides.lows)]
        self._lost: set[Position] = set()
        self._hopeless: set[tuple[Position, Option, int]] = set()
        self._work = 0
        self._call, self._split = cache(self._call_now), cache(self._split_now)

    def _call_now(
        self, option: Option, world: int, old: Contents
    ) -> tuple[Answers | None, Contents]:
        machine, query = self.sides.machines[option[0]], self.queries[option[0]][option[1]]
        during, new = call(machine, old, _NOWHERE, {**self.worlds[world], **query}, self.caps)
        answers = tuple(during.of(member.terms[0]) for member in machine.members)
        return answers if during.of(machine.is_open) else None, new

    def _split_now(self, position: Position, option: Option) -> dict[Answers, Position]:
        """The position after each answer; none past the machine's budget."""
        index, branches = option[0], dict[Answers, Position]()
        for world, cells in position:
            answers, new = self._call(option, world, cells[index])
            if answers is not None:
                after = world, (*cells[:index], new, *cells[index + 1 :])
                branches[answers] = (*branches.get(answers, ()), after)
        return branches

    def _plan(self, position: Position, move: Option, calls: int) -> _Ask | _Give | None:
        """With at most this many calls, an answer that leads to no position known to be lost."""
        if (position, move, calls) in self._hopeless:
            return None
        tick()
        self._work += 1
        if self._work > _MOST_WORK:
            raise Undecided("the game is too large")
        first, *others = self._split(position, move).items()
        if not others and first[1] not in self._lost:
            return _Give(*first)
        for option in self._calls if calls else ():
            plans = {}
            for answers, after in (branches := self._split(position, option)).items():
                if not (plan := self._shortest(after, move, calls - 1)):
                    break
                plans[answers] = plan
            if branches and len(plans) == len(branches):
                return _Ask(option, plans)
        self._hopeless.add((position, move, calls))
        return None

    def _shortest(self, position: Position, move: Option, most: int) -> _Ask | _Give | None:
        return next(filter(None, (self._plan(position, move, n) for n in range(most + 1))), None)

    def solved(self, most: int) -> dict[Position, dict[Option, _Ask | _Give]]:
        """A plan for each move at each position that the plans reach. Empty if the game is lost."""
        fresh = (FRESH,) * len(self.sides.machines)
        start = tuple((world, fresh) for world in range(len(self.worlds)))
        while start not in self._lost:
            plans: dict[Position, dict[Option, _Ask | _Give]] = {}
            waiting, lost = [start], len(self._lost)
            for position in waiting:
                moves = [move for move in self._moves if self._split(position, move)]
                own = {m: plan for m in moves if (plan := self._shortest(position, m, _MOST_CALLS))}
                if len(own) < len(moves):
                    self._lost.add(position)
                    continue
                plans[position] = own
                ends = (end.then for plan in own.values() for end in _ends(plan))
                waiting += [end for end in dict.fromkeys(ends) if end not in waiting]
                if len(waiting) > most:
                    break
            if len(self._lost) == lost:
                return plans if len(plans) == len(waiting) else {}
        return {}


def _ends(plan: _Ask | _Give) -> Iterator[_Give]:
    if isinstance(plan, _Give):
        yield plan
    else:
        for branch in plan.branches.values():
            yield from _ends(branch)


def _are(values: Values) -> Term:
    return conjoin(equal(var(s), constant(value, s.sort)) for s, value in values.items())


def _by_cases(cases: Sequence[tuple[Term, Value]], sort: Sort) -> Term:
    """The value that goes with the true condition."""
    groups: dict[Term, list[Term]] = {}
    for condition, value in cases:
        groups.setdefault(constant(value, sort), []).append(condition)
    term, *rarer = sorted(groups, key=lambda each: -len(groups[each])) or [
        constant(default(sort), sort)
    ]
    for value in rarer:
        term = make(Op.IF, (disjoin(groups[value]), value, term), sort)
    return term


class _Writer:
    def __init__(
        self, game: _Game, plans: Mapping[Position, Mapping[Option, _Ask | _Give]]
    ) -> None:
        self._game, self._plans, self._sides = game, plans, game.sides
        self._numbers = {position: number for number, position in enumerate(plans)}

    def simulator(self) -> StatefulSimulator:
        lows = (index for index, machine in enumerate(self._sides.lows) if machine.members)
        places = (
            build(Op.LE, literal(0), var(_POSITION)),
            build(Op.LT, var(_POSITION), literal(len(self._plans))),
        )
        invariant = [conjoin(places), *map(self._meaning, self._plans)]
        memory = Memory(_POSITION, (), literal(0))
        routines = tuple(map(self._routine, lows))
        return StatefulSimulator((), Witness(()), (memory,), routines, tuple(invariant))

    def _meaning(self, position: Position) -> Term:
        worlds = (
            conjoin([_are(self._game.worlds[world]), *self._holding(world, cells)])
            for world, cells in position
        )
        return implies(_are({_POSITION: self._numbers[position]}), disjoin(worlds))

    def _holding(self, world: int, cells: Sequence[Contents]) -> Iterator[Term]:
        game = self._game
        for machine, contents, queries in zip(
            self._sides.machines, cells, game.queries, strict=True
        ):
            for cell in machine.cells:
                cap, keyed = game.caps.get(cell.symbol, var(cell.symbol)), symbols_of(cell.keys)
                cases = []
                for query in queries:
                    value = read(
                        cell, contents, Valuation(_NOWHERE, {**game.worlds[world], **query})
                    )
                    capped = Valuation(_NOWHERE, {cell.symbol: value}).of(cap)
                    cases.append((_are({symbol: query[symbol] for symbol in keyed}), capped))
                own = substitute(cap, {cell.symbol: var(machine.own(cell))})
                yield equal(own, _by_cases(cases, cell.symbol.sort))

    def _routine(self, index: int) -> Routine:
        """It goes through all plans at once, one call deep at a time."""
        queries, lows = self._game.queries, len(self._sides.lows)
        waiting = [
            (
                conjoin([_are({_POSITION: self._numbers[position]}), _are(queries[index][query])]),
                plan,
            )
            for position, plans in self._plans.items()
            for (machine, query), plan in plans.items()
            if machine == index
        ]
        requests: list[Request] = []
        while first := next((plan for _, plan in waiting if isinstance(plan, _Ask)), None):
            called, high = first.option[0], self._sides.machines[first.option[0]]
            now = [(c, p) for c, p in waiting if isinstance(p, _Ask) and p.option[0] == called]
            waiting = [(c, p) for c, p in waiting if isinstance(p, _Give) or p.option[0] != called]
            waiting += (
                (conjoin([condition, self._heard(len(requests), high, answers, plan)]), branch)
                for condition, plan in now
                for answers, branch in plan.branches.items()
            )
            asked = [(condition, queries[called][plan.option[1]]) for condition, plan in now]
            query = {s: _by_cases([(c, q[s]) for c, q in asked], s.sort) for s in high.queries}
            requests.append(Request(called - lows, disjoin(c for c, _ in now), query, {}))
        ends = [(condition, plan) for condition, plan in waiting if isinstance(plan, _Give)]
        values = tuple(
            _by_cases([(condition, end.answers[i]) for condition, end in ends], member.sort)
            for i, member in enumerate(self._sides.lows[index].members)
        )
        update = _by_cases([(condition, self._numbers[end.then]) for condition, end in ends], INT)
        return Routine(index, {}, tuple(requests), values, (update,))

    @staticmethod
    def _heard(request: int, high: Machine, answers: Answers, plan: _Ask) -> Term:
        names = (reply(request, i, member) for i, member in enumerate(high.members))
        return _are(dict(zip(names, answers, strict=True))) if len(plan.branches) > 1 else TRUE
