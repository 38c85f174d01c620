"""A witness at one query, in the kernel's exact arithmetic: the judge of what is only rounding."""

from __future__ import annotations

import decimal
import itertools
import math
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from ...core.evidence import Answer, Call, Plan, Step
from ...core.runs import from_entries, has_entries
from ...core.shapes import Element, Like, Listed, Member, has_candidates, truths_of
from ...core.sorts import REAL, Sort, Uninterpreted, axes_of, item_of
from ...core.terms import Function, Op, Role, Symbol, Term, literal, subterms
from ...core.tolerance import error_of
from ...core.worlds import Structure, Value
from ...kernel.errors import Undecided
from ...kernel.evaluate import Valuation
from ...kernel.reals import Irrational
from ..targets.binding import Binding
from ..tensors.columns import Column
from ..tensors.compiler import Query, values_of
from .equations import MIDDLE_PRECISION, problem
from .looping import Values, results_of
from .solving import Numbering

_DIGITS = (80, 500)  # to which a solve step gets irrational answers


class Replay:
    """Replays single rows of one batch.

    A network's output for an input depends, in its last bits, on the batch around it. So functions
    are called on the whole batch, and a tie that was there is there again.
    """

    def __init__(self, binding: Binding, query: Query) -> None:
        self.binding, self.query = binding, query
        # The arguments are kept beside a result, because its key holds their addresses.
        self.results: dict[Hashable, tuple[Column, Sequence[Column]]] = {}

    def is_right(self, plan: Plan, member: Member, row: int) -> bool:
        """Whether the plan certainly gets the member right in this row, with no rounding."""
        world = _Real(_Row(self, row), {})
        world = world.extended({v: world.row.read(c, v.sort) for v, c in self.query.items()})
        step = next(step for step in plan.steps if step.member is member)
        try:
            arithmetic = _Exactly(world)
            values = dict(world.values)
            for answer in plan.answers:
                values[answer.symbol] = arithmetic.answer(answer, values)
            for loop in plan.loops:
                values |= results_of(loop, values, arithmetic)
            known, long = world.extended(values), bool(plan.loops)
            return any(
                _agrees(step, list(_solutions(step, known, digits)), world, step.solves or long)
                for digits in (_DIGITS if step.solves else _DIGITS[:1])
            )
        except Undecided:
            return False


class _Row(Numbering):
    """Numbers the objects of one row, and remembers the column that each came from."""

    def __init__(self, replay: Replay, number: int) -> None:
        super().__init__(replay.binding.interpretation)
        self.replay, self.number = replay, number
        self.columns: dict[tuple[int, Sort], Column] = {}

    def read(self, column: Column, sort: Sort) -> Value:
        value = self.exact(column[self.number if len(column) > 1 else 0], sort)
        if isinstance(sort, Uninterpreted):
            self.columns.setdefault((value, sort), column)
        return value

    def argument(self, value: Value, sort: Sort) -> tuple[Column, Hashable]:
        """The whole batch that a value came from, and what identifies that in every row."""
        if not isinstance(sort, Uninterpreted):
            return self.interpretation.column(value, sort), value
        made = self.interpretation.column(self.real(value, sort), sort)
        column = self.columns.setdefault((value, sort), made)
        return column, id(column[0] if isinstance(column, list) and len(column) == 1 else column)

    def call(self, function: Function, args: tuple[Value, ...]) -> Value:
        given = list(map(self.argument, args, function.parameters))
        columns, key = [column for column, _ in given], (function, *(key for _, key in given))
        if key not in self.replay.results:
            self.replay.results[key] = self.interpretation.call(function, columns), columns
        return self.read(self.replay.results[key][0], function.result)


class _Real(Valuation):
    """Takes the outputs of the real functions as exact numbers, and computes exactly from them."""

    def __init__(self, row: _Row, values: Mapping[Symbol, Value]) -> None:
        super().__init__(Structure(dict.fromkeys(row.replay.binding.spec.sorts)), values)
        self.row = row

    def under(self, values: Mapping[Symbol, Value], cases: int) -> _Real:
        return _Real(self.row, values)

    def extended(self, values: Mapping[Symbol, Value]) -> _Real:
        return self.under({**self.values, **values}, 1)

    def _value(self, term: Term) -> Value:
        if term.op is not Op.SYMBOL or term.ref in self.values:
            return super()._value(term)
        column = self.row.replay.binding.column(term.ref)
        if term.ref.role is Role.DECOYS:
            return tuple(self.row.read(slot, term.sort) for slot in column.slots)
        return self.row.read(column, term.sort)

    def call(self, function: Function, args: tuple[Value, ...]) -> Value:
        return self.row.call(function, args)

    def operate(self, term: Term, args: list[Value]) -> Value:
        if term.op is Op.HAS and callable(args[0]):
            return args[0](args[1])
        return super().operate(term, args)

    def answer(self, member: Member) -> Any:
        """A value, a tuple of members, or a membership test."""
        match member:
            case Element(term):
                return self.of(term)
            case Listed(_, decoys):
                many = [t for t in member.terms if t.ref in decoys and t.ref.role is Role.DECOYS]
                single = (self.of(term) for term in member.terms if term not in many)
                return (*single, *(value for term in many for value in self.of(term)))
            case Like(variable, _, condition):
                return lambda value: self.extended({variable: value}).of(condition)


@dataclass(frozen=True)
class _Exactly:
    """The arithmetic of a loop, and High's answers, in one row."""

    world: _Real

    def number(self, value: Any, sort: Sort) -> Value:
        return literal(value, sort).ref

    def of(self, term: Term, values: Values) -> Value:
        return self.world.extended(values).of(term)

    def joined(self, entries: Sequence[Value], sort: Sort) -> Value:
        rows = zip(*entries, strict=True) if axes_of(sort) else [entries]
        return from_entries(itertools.chain(*rows))

    def ask(self, call: Call, values: Values) -> Values:
        return {answer.symbol: self.answer(answer, values) for answer in call.answers}

    def answer(self, answer: Answer, values: Values) -> Any:
        asked = self.world.extended({v: self.of(term, values) for v, term in answer.query})
        if answer.exposed is None:
            return asked.answer(answer.member)
        assert isinstance(answer.member, Like)
        return asked.of(answer.member.exposed[answer.exposed])


def _solutions(step: Step, known: _Real, digits: int) -> Iterator[_Real]:
    ranges = {
        u.symbol: values_of(u.symbol.sort) if u.among is None else known.values[u.among]
        for u in step.unknowns
    }
    listed = {symbol: values for symbol, values in ranges.items() if values is not None}
    left = [symbol for symbol in ranges if symbol not in listed]
    sets = {t.args[0].ref for t in subterms(*step.terms) if t.op in (Op.HAS, Op.COVERS)}
    members = {s: known.values[s] for s in sets if not callable(known.values[s])}
    posed, slots = problem(step, left, members) if left else (None, {})
    for choice in itertools.product(*listed.values()):
        tried = known.extended(slots | dict(zip(listed, choice, strict=True)))
        if posed is None:
            yield from [tried] * tried.of(step.fits)
            continue
        given = {s: _rational(tried.of(term), digits) for term, s in posed.known.items()}
        for found in posed.solutions(given, (Fraction(0), Fraction(1, 10 ** (digits - 9)))):
            logs = {s: tuple(_log(p, digits) for p in found[s]) for s in posed.logarithms}
            yield tried.extended(found | logs)


def _rational(value: Value, digits: int) -> Value:
    if has_entries(value):
        return tuple(_rational(entry, digits) for entry in value)
    return Fraction(value.bounds(digits).low) if isinstance(value, Irrational) else value


def _log(value: Fraction, digits: int) -> Fraction:
    context = decimal.Context(digits)
    return Fraction(context.ln(context.divide(value.numerator, value.denominator)))


def _agrees(step: Step, solutions: list[_Real], world: _Real, nearly: bool) -> bool:
    """`nearly`: a solver took irrational answers to many digits, or their formulas grew long."""
    error = error_of(step.member)
    inexact = (nearly or error) and item_of(step.member.sort) == REAL

    def among(value: Value, values: Iterable[Value]) -> bool:
        return any(_near(value, each, error) if inexact else value == each for each in values)

    truths = [world.of(term) for term in truths_of(step.member)]
    if not solutions:
        return False
    if step.test:
        variable, test = step.test
        return all(solutions[0].extended({variable: value}).of(test) for value in truths)
    answers = [[solution.of(term) for term in step.values] for solution in solutions]
    if step.middle:
        ranges = zip(*(_entries(found) for [found] in answers), strict=True)
        middle = tuple((min(each) + max(each)) / 2 for each in ranges)
        return _near(_entries(truths[0]), middle, error * (1 + MIDDLE_PRECISION))
    if not has_candidates(step.member):
        return all(
            all(among(v, found) for v in truths) and all(among(v, truths) for v in found)
            for found in answers
        )
    true, found = world.answer(step.member), [value for each in answers for value in each]
    inside = (true(value) if callable(true) else among(value, true) for value in found)
    return all(among(value, found) for value in truths) and all(inside)


def _near(a: Value, b: Value, error: Fraction) -> bool:
    pairs = zip(_entries(a), _entries(b), strict=True)
    return all(math.isclose(p, q, rel_tol=1e-12, abs_tol=error + 1e-12) for p, q in pairs)


def _entries(value: Value) -> Sequence[Value]:
    return value if has_entries(value) else (value,)
