"""Deciding a condition at a glance, where that is certain, to spare a call to the solver."""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction
from itertools import islice
from typing import NamedTuple

from ...core.formulas import conjuncts
from ...core.matching import match
from ...core.operations import ORDERINGS, RANGES, Range
from ...core.sorts import INT, Vector, item_of
from ...core.terms import Op, Role, Symbol, Term, build
from .constants import Constants, Number

Facts = tuple[Term, ...]
"""Conditions known to hold. One that is a vector holds at the entry in question."""

_FACTS = 16  # the nearest guards are kept
_DEPTH = 6  # how far into a term bounds are followed
_PATTERNS = 50  # assumptions tried for one formula
_OPPOSITE = {Op.LT: Op.GE, Op.LE: Op.GT, Op.GT: Op.LE, Op.GE: Op.LT, Op.EQ: Op.NE, Op.NE: Op.EQ}
_MIRRORED = {Op.LT: Op.GT, Op.LE: Op.GE, Op.GT: Op.LT, Op.GE: Op.LE}


class Bound(NamedTuple):
    """`value + nudge * ε` for an infinitesimal ε, so that tuple order compares strict bounds."""

    value: Number
    nudge: int = 0


class Bounds(NamedTuple):
    low: Bound | None = None
    high: Bound | None = None


def learn(facts: Facts, guard: Term, holds: bool) -> Facts:
    """The facts, with what follows literally from the guard's being true or false."""
    found: list[Term] = []
    stack = [(guard, holds)]
    for _ in range(2 * _FACTS):
        if not stack:
            break
        term, sign = stack.pop()
        if term.op is Op.NOT:
            stack.append((term.args[0], not sign))
        elif term.op is (Op.AND if sign else Op.OR):
            stack += [(arg, sign) for arg in term.args[-_FACTS:]]
        elif sign:
            found.append(term)
        elif term.op in _OPPOSITE:
            found.append(build(_OPPOSITE[term.op], *term.args))
    return (*facts, *found)[-_FACTS:]


class Glance:
    def __init__(self, assumptions: Iterable[Term], constants: Constants) -> None:
        self._constants = constants
        self._assumed: set[Term] = set()
        self._patterns: dict[tuple[Op, object], list[tuple[Term, frozenset[Symbol]]]] = {}
        stack = list(assumptions)
        while stack:
            formula = stack.pop()
            if formula in self._assumed:
                continue
            self._assumed.add(formula)
            general = frozenset(s for s in formula.free if s.role in (Role.BOUND, Role.QUERY))
            if formula.op in (Op.FORALL, Op.AND):
                stack += formula.args
            elif general:
                self._patterns.setdefault((formula.op, formula.ref), []).append((formula, general))

    def truth(self, formula: Term, facts: Facts = ()) -> bool | None:
        """Whether the formula holds (at every entry), wherever the facts do. None: not evident."""
        found = {self._truth(each, facts) for each in conjuncts(formula)}
        return False if False in found else None if None in found else True

    def _truth(self, formula: Term, facts: Facts) -> bool | None:
        value = self._constants.value(formula)
        if value is not None:
            return bool(value)
        if formula.op in _OPPOSITE:
            decided = self._compare(formula.op, formula.args[0], formula.args[1], facts)
            if decided is not None:
                return decided
        patterns = islice(self._patterns.get((formula.op, formula.ref), ()), _PATTERNS)
        assumed = formula in facts or formula in self._assumed
        return assumed or any(match(p, formula, v) is not None for p, v in patterns) or None

    def _compare(self, op: Op, left: Term, right: Term, facts: Facts) -> bool | None:
        if left is right:
            return op in (Op.EQ, Op.LE, Op.GE)
        if op in (Op.GT, Op.GE):
            op, left, right = _MIRRORED[op], right, left
        (a, b), (c, d) = self._range(left, facts, _DEPTH), self._range(right, facts, _DEPTH)
        below, above = bool(b and c and b < c), bool(a and d and d < a)
        if op is Op.LT:
            return True if below else False if a and d and d.value <= a.value else None
        if op is Op.LE:
            return True if b and c and b.value <= c.value else False if above else None
        return op is Op.NE if below or above else None

    def _range(self, term: Term, facts: Facts, depth: int) -> Bounds:
        """Bounds on a number, or on the entry in question of a vector."""
        value = self._constants.value(term)
        if value is not None:
            return Bounds(Bound(value), Bound(value))
        low, high = self._built_in(term, facts, depth - 1) if depth else Bounds()
        for fact in facts:
            if fact.op in ORDERINGS and term in fact.args:
                left, right = fact.args
                op, other = (fact.op, right) if left is term else (_MIRRORED[fact.op], left)
                limit = self._constants.value(other)
                if limit is None:
                    continue
                nudge = {Op.LT: -1, Op.GT: 1}.get(op, 0)
                whole = item_of(term.sort) == INT and limit.denominator == 1
                bound = Bound(limit + nudge) if whole else Bound(limit, nudge)
                if op in (Op.LT, Op.LE):
                    high = min(high or bound, bound)
                else:
                    low = max(low or bound, bound)
        return Bounds(low, high)

    def _built_in(self, term: Term, facts: Facts, depth: int) -> Bounds:
        args = term.args
        match RANGES.get(term.op, term.op):
            case Range.INDEX:
                assert isinstance(args[0].sort, Vector)
                return Bounds(Bound(0), Bound(args[0].sort.length - 1))
            case Range.POSITIVE:
                return Bounds(Bound(0, 1))
            case Range.PROBABILITY:
                return Bounds(Bound(0, 1), Bound(1))
            case Range.ENTRY:
                return self._range(args[0], _of_scalars(facts), depth)
            case Op.VECTOR:
                return _hull([self._range(arg, _of_scalars(facts), depth) for arg in args])
            case Op.SUM:
                low = self._range(args[0], _of_scalars(facts), depth).low
                return Bounds(low if low and low.value >= 0 else None)
            case Op.ABS:
                low, high = self._range(args[0], facts, depth)
                zero = Bound(0)
                apart = (low and low > zero) or (high and high < zero)
                return Bounds(Bound(0, 1) if apart else zero)
            case Op.ADD if len(args) <= 3:
                ranges = [self._range(arg, facts, depth) for arg in args]
                return Bounds(_total([r.low for r in ranges]), _total([r.high for r in ranges]))
            case Op.IF:
                fixed = self._constants.value(args[0])
                return _hull(
                    [
                        self._range(branch, learn(facts, args[0], holds), depth)
                        for branch, holds in ((args[1], True), (args[2], False))
                        if fixed is None or bool(fixed) == holds
                    ]
                )
        return Bounds()


def _of_scalars(facts: Facts) -> Facts:
    """For reading other entries than the one that a vector fact speaks of."""
    return tuple(fact for fact in facts if not isinstance(fact.sort, Vector))


def _hull(ranges: list[Bounds]) -> Bounds:
    lows, highs = [r.low for r in ranges if r.low], [r.high for r in ranges if r.high]
    return Bounds(
        min(lows) if len(lows) == len(ranges) else None,
        max(highs) if len(highs) == len(ranges) else None,
    )


def _total(bounds: list[Bound | None]) -> Bound | None:
    known = [bound for bound in bounds if bound]
    if len(known) < len(bounds):
        return None
    strict = next((bound.nudge for bound in known if bound.nudge), 0)
    return Bound(sum((bound.value for bound in known), Fraction(0)), strict)
