"""What makes the game finite: caps on High's counters, and lists that stand for all queries."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from fractions import Fraction

from ...core.evidence.history import Values
from ...core.sorts import INT, REAL
from ...core.spec import Cell
from ...core.terms import Op, Symbol, Term, build, literal, subterms, var
from ...core.worlds import Structure, World
from ...kernel.evaluate import domain
from ...kernel.history.machines import CALLS, Machine
from ...kernel.history.strategies import keeps_to
from ...logic.obligations import of_residual
from ...smt.effort import Effort
from .samples import Sampler
from .sides import Sides, numbers_in

_GROWING = (Op.ADD, Op.SUB, Op.MUL, Op.DIV)
_MOST_LISTED = 48


def caps_for(sides: Sides, machines: Sequence[Machine], effort: Effort) -> dict[Symbol, Term]:
    """For each cell that may grow without end, the tightest cap that changes nothing."""
    found = {}
    for cell in dict.fromkeys(cell for machine in machines for cell in machine.cells):
        grows = any(t.op in _GROWING and cell.symbol in t.free for t in subterms(cell.next))
        if grows and cell.symbol != CALLS and cell.symbol.sort in (INT, REAL):
            users = [machine for machine in machines if cell in machine.cells]
            for cap in _caps(cell, users):
                wanted = (of_residual(keeps_to(each, {cell.symbol: cap})) for each in users)
                if sides.problem.validity.holds(wanted, effort):
                    found[cell.symbol] = cap
                    break
    return found


def _caps(cell: Cell, users: Sequence[Machine]) -> Iterator[Term]:
    terms = [term for machine in users for term in machine.terms if cell.symbol in term.free]
    compared = [arg for t in subterms(*terms) if cell.symbol in t.free for arg in t.args]
    numbers, value = numbers_in(t for t in compared if not t.free) or [0], var(cell.symbol)
    top, bottom = math.ceil(max(numbers)), math.floor(min(0, *numbers))
    for end in (top, top + 1):
        yield build(Op.IF, build(Op.LT, value, literal(end)), value, literal(end))
    for end in (bottom, bottom - 1):
        yield build(Op.IF, build(Op.GT, value, literal(end)), value, literal(end))
    for period in (literal(number) for number in numbers if number > 1 and number == int(number)):
        whole = build(Op.FLOOR, build(Op.DIV, value, period))
        yield build(Op.SUB, value, build(Op.MUL, period, whole))


def listed_for(
    sampler: Sampler, machine: Machine, structure: Structure, worlds: Sequence[World]
) -> tuple[Values, ...]:
    """Numbers at, between and beyond those in play. Nothing, if all queries can be enumerated."""
    if all(domain(symbol.sort, structure) for symbol in machine.queries):
        return ()
    choices = []
    for symbol in machine.queries:
        values = list(domain(symbol.sort, structure) or sampler.values(symbol.sort))
        if symbol.sort in (INT, REAL):
            values += (v for w in worlds for s, v in w.items() if s.sort == symbol.sort)
            values = sorted({*values, min(values) - 1, max(values) + 1})
        if symbol.sort == REAL:
            values += [Fraction(a + b, 2) for a, b in itertools.pairwise(values)]
        choices.append(values)
    listed = itertools.islice(itertools.product(*choices), _MOST_LISTED)
    return tuple(dict(zip(machine.queries, each, strict=True)) for each in listed)
