"""Invariants by pruning (Houdini): guess many formulas, and drop those that a call may break."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from ...core.evidence import StatefulSimulator
from ...core.formulas import conjoin, equal, implies, negate
from ...core.operations import CONNECTIVES
from ...core.sorts import BOOL, INT, REAL, join
from ...core.terms import TRUE, Op, Role, Symbol, Term, build, literal, subterms, var
from ...core.traversal import is_ground, substitute
from ...kernel.errors import Undecided
from ...kernel.evaluate import Valuation
from ...logic.induction import Induction, at_the_start, cells_of, induction
from ...logic.knowledge import assumed
from ...logic.obligations import Obligation
from ...smt.effort import Effort
from .sides import Sides, facts_in, mentions, numbers_in

_MOST_GUESSES = 60  # that go to the solver together


def completed(
    sides: Sides, simulator: StatefulSimulator, seen: Sequence[Valuation], effort: Effort
) -> StatefulSimulator | None:
    """The simulator with an invariant that shows it right. Its own formulas are guesses too.

    `seen` are states that it reaches.
    """
    pruner, guessed = _Pruner(sides, simulator, effort), list(simulator.invariant)
    for guesses in _Guesser(sides, simulator, seen).rounds():
        new = [guess for guess in guesses if guess not in guessed]
        if (new or guessed == list(simulator.invariant)) and not effort.is_spent:
            guessed += new
            if (invariant := pruner.sufficient(guessed[:_MOST_GUESSES])) is not None:
                return replace(simulator, invariant=tuple(invariant))
    return None


class _Guesser:
    """Formulas about the cells that hold in every state that was seen."""

    def __init__(
        self, sides: Sides, simulator: StatefulSimulator, seen: Sequence[Valuation]
    ) -> None:
        self._seen, self._cells = seen, cells_of(sides.machines, simulator.memory)
        self._terms = [term for routine in simulator.routines for term in routine.terms]
        for machine in sides.machines:
            names = {cell.symbol: var(machine.own(cell)) for cell in machine.cells}
            self._terms += (substitute(term, names) for term in (*machine.terms, machine.is_open))
        facts = facts_in(sides.terms, (Role.CELL, Role.DRAW))
        self._facts = [*facts, *(var(s) for machine in sides.lows for s in machine.queries)]
        calls = {len(routine.requests) for routine in simulator.routines}
        self._rates = sorted({1, 2, *calls} - {0})

    def _true(self, formulas: Iterable[Term]) -> list[Term]:
        found = []
        for formula in dict.fromkeys(formulas):
            try:
                found += [formula] * all(state.of(formula) for state in self._seen)
            except Undecided:
                continue
        return found

    def rounds(self) -> Iterator[list[Term]]:
        """Equations first, then bounds, then either under a condition."""
        alike = [(a, b) for a, b in itertools.combinations(self._cells, 2) if join(a.sort, b.sort)]
        equations = self._true(equal(var(a), var(b)) for a, b in alike)
        # A memory that equals another cell needs no formulas of its own.
        spare = {each.args[1].ref for each in equations if each.args[1].ref.copy < 0}
        names = [name for name in self._cells if name not in spare]
        tests = [test for test in self._tests() if spare.isdisjoint(test.free)]
        flags = [test for test in tests if test.op is Op.SYMBOL]
        # A test that never changed may be waiting for a counter to reach a distant bound.
        tests = [test for test in tests if not self._true([test, negate(test)])]
        cases = [*tests, *map(negate, tests)]
        numbers = [name for name in names if name.sort in (INT, REAL)]
        ratios = [
            pair for a, b in itertools.combinations(numbers, 2) for pair in self._ratios(a, b)
        ]
        equations += self._true(equal(*pair) for pair in ratios)
        stored = [
            equal(var(n), fact) for n in names for fact in self._facts if join(n.sort, fact.sort)
        ]
        yield [*equations, *self._true(stored), *self._under(cases, stored, equations)]

        orders = [build(op, *pair) for pair in ratios for op in (Op.LE, Op.GE)]
        bounds = self._true([*orders, *(each for n in numbers for each in self._bounds(n))])
        bounds += self._true([*flags, *map(negate, flags)])
        pairs = itertools.combinations(tests, 2)
        links = (implies(p, q) for a, b in pairs for p in (a, negate(a)) for q in (b, negate(b)))
        yield [
            *bounds,
            *self._true(each for each in links if each.args[0].free != each.args[1].free),
        ]

        related = [*(equal(var(a), var(b)) for a, b in alike if spare.isdisjoint((a, b)))]
        related += (*(equal(*pair) for pair in ratios), *orders)
        related += (equal(var(name), self._cells[name].initial) for name in numbers)
        yield self._under(cases, related, [*equations, *bounds])

    def _under(
        self, cases: Sequence[Term], formulas: Iterable[Term], known: Sequence[Term]
    ) -> list[Term]:
        """Those that are true in a case that was seen, and in all its states, but not in all."""
        partly = [
            each for each in dict.fromkeys(formulas) if each not in known and not self._true([each])
        ]
        met = [case for case in cases if not self._true([negate(case)])]
        return self._true(
            implies(case, each) for case in met for each in partly if case is not each
        )

    def _tests(self) -> list[Term]:
        """The simplest conditions on cells that the machines and the simulator use."""
        found = subterms(*self._terms, *map(var, self._cells))
        tests = (t for t in found if t.sort == BOOL and t.op not in CONNECTIVES and is_ground(t))
        passing = (Role.ANSWER, Role.DRAW, Role.QUERY)
        return [t for t in tests if mentions(t, Role.CELL) and not mentions(t, *passing)]

    def _progress(self, name: Symbol) -> Term:
        """How far the cell has moved: upwards, unless it was seen to go down."""
        value, start = var(name), self._cells[name].initial
        if not self._true([build(Op.GE, value, start)]):
            return build(Op.SUB, start, value)
        return value if start.op is Op.VALUE and not start.ref else build(Op.SUB, value, start)

    def _ratios(self, one: Symbol, two: Symbol) -> Iterator[tuple[Term, Term]]:
        first, second = self._progress(one), self._progress(two)
        yield first, second
        for rate in map(literal, self._rates[1:]):
            yield second, build(Op.MUL, rate, first)
            yield first, build(Op.MUL, rate, second)

    def _bounds(self, name: Symbol) -> list[Term]:
        """Those that the spec's numbers suggest, and that were seen to be reached."""
        near = numbers_in(term for term in self._terms if name in term.free)
        ends = map(literal, sorted({0, *near, *(number - 1 for number in near)}))
        reached = [end for end in ends if not self._true([build(Op.NE, var(name), end)])]
        return [build(op, var(name), end) for end in reached for op in (Op.LE, Op.GE)]


class _Pruner:
    def __init__(self, sides: Sides, simulator: StatefulSimulator, effort: Effort) -> None:
        self._sides, self._simulator, self._effort = sides, simulator, effort
        self._given = assumed(sides.problem.spec.assumptions)

    def _holds(self, premises: Sequence[Term], goal: Term) -> bool:
        wanted = Obligation("an invariant", (*self._given, *premises), goal)
        return goal is TRUE or self._sides.problem.validity.holds([wanted], self._effort)

    def _steps(self, invariant: Sequence[Term]) -> list[Induction]:
        sides, simulator = self._sides, replace(self._simulator, invariant=tuple(invariant))
        return [induction(sides.lows, sides.highs, simulator, each) for each in simulator.routines]

    def _failing(self, premises: Sequence[Term], goals: Sequence[Term], first: int = 0) -> set[int]:
        """Their positions, by halving."""
        if self._holds(premises, conjoin(goals)):
            return set()
        if (half := len(goals) // 2) == 0:
            return {first}
        earlier = self._failing(premises, goals[:half], first)
        return earlier | self._failing(premises, goals[half:], first + half)

    def sufficient(self, guesses: Sequence[Term]) -> list[Term] | None:
        """A few of the guesses that are an invariant, and imply that the simulator is right."""
        kept, simulator = list(guesses), replace(self._simulator, invariant=tuple(guesses))
        broken = self._failing((), at_the_start(self._sides.machines, simulator))
        while not self._effort.is_spent:
            kept = [guess for position, guess in enumerate(kept) if position not in broken]
            steps = self._steps(kept)
            if not all(self._holds(s.premises, conjoin([s.affordable, s.right])) for s in steps):
                break
            if not (broken := set().union(*(self._failing(s.premises, s.kept) for s in steps))):
                return self._fewest(kept)
        return None

    def _fewest(self, invariant: list[Term]) -> list[Term]:
        """Later formulas are the first to go."""
        size = len(invariant)
        while size:
            for start in reversed(range(0, len(invariant), size)):
                rest = invariant[:start] + invariant[start + size :]
                goals = (
                    (s.premises, conjoin([s.affordable, s.right, *s.kept]))
                    for s in self._steps(rest)
                )
                if all(itertools.starmap(self._holds, goals)):
                    invariant = rest
            size = min(size // 2, len(invariant))
        return invariant
