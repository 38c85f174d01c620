"""Oracles without cells that may be above or below one with cells.

They are proposals, which the checker only has to repeat: a simulator must show that they are.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

from ...core.draws import law_of
from ...core.evidence.history import StandIn
from ...core.shapes import Both, Element, Erring, Limit, Ordered, Shape
from ...core.sorts import INT, REAL
from ...core.spec import Cell
from ...core.terms import Op, Role, Symbol, Term, subterms, var
from ...core.traversal import functions_of, with_args
from ...core.worlds import Structure
from ..errors import Rejected, require
from ..evaluate import Valuation, constant
from .machines import CALLS, Machine, machines
from .running import FRESH, call

_MOST_CALLS = 20_000  # that are followed one by one
_MOST_PHASES = 6


class Phase(NamedTuple):
    """What a machine answers for `calls` calls on end (None: for ever), and with which draws."""

    terms: tuple[Term, ...]
    draws: Mapping[Symbol, Symbol]
    calls: int | None

    @property
    def shape(self) -> Shape:
        told = Ordered(tuple(map(Element, self.terms)))
        return told if self.calls is None else Limit(told, self.calls, ())


def _stand_in(cells: Mapping[Symbol, Cell], side: Shape, kind: StandIn) -> Shape:
    """Raises Rejected if the side has none of this kind."""
    found = machines(cells, side, low=True)
    require(len(found) == 2, "the side is not one machine")
    free = [Ordered(found[0].members)] * bool(found[0].members)
    operands: list[Shape] = [*free, *(phase.shape for phase in phases(found[1], kind))]
    return reduce(Both, operands)


def spans(
    cells: Mapping[Symbol, Cell], low: Shape, high: Shape, kind: StandIn, lower: bool, above: bool
) -> tuple[tuple[Shape, Shape], tuple[Shape, Shape]]:
    """The pairs that a bridge's link and its rest are about. Raises Rejected."""
    side = high if not lower else low.shape if isinstance(low, Erring) else low
    middle = _stand_in(cells, side, kind)
    asked = Erring(middle, low.tolerance) if isinstance(low, Erring) else middle
    return (side, middle) if above else (middle, side), (asked, high) if lower else (low, middle)


def phases(machine: Machine, kind: StandIn) -> list[Phase]:
    require(all(isinstance(each, Element) for each in machine.members), "a member is a set")
    cells = [cell for cell in machine.cells if cell.symbol != CALLS]
    if kind is not StandIn.PHASES:
        keys = tuple(map(var, machine.queries)) if kind is StandIn.FIXED else None
        return [
            _at(machine, {var(c.symbol): c.initial for c in cells}, keys)._replace(
                calls=machine.budget
            )
        ]
    terms = [term for cell in cells for term in cell.terms]
    require(all(map(_is_clock, terms)), "a cell depends on more than the number of calls")
    read = _shown(machine)
    numbers = (
        t.ref for t in subterms(*machine.terms) if t.op is Op.VALUE and t.sort in (INT, REAL)
    )
    length = machine.budget or int(sum(abs(number) for number in numbers)) + 2
    require(length <= _MOST_CALLS, "too many calls")
    contents, runs, last = FRESH, list[Phase](), None
    for _ in range(length):
        during, contents = call(machine, contents, Structure(), {})
        if last != (last := list(map(during.of, read))):
            values = {
                var(c.symbol): constant(during.values[c.symbol], c.symbol.sort) for c in cells
            }
            if (phase := _at(machine, values, None)).terms != (runs[-1].terms if runs else None):
                runs.append(phase._replace(calls=0))
            if len(runs) > _MOST_PHASES:
                raise Rejected("too many phases")
        runs[-1] = runs[-1]._replace(calls=(runs[-1].calls or 0) + 1)
    return runs if machine.budget else [*runs[:-1], runs[-1]._replace(calls=None)]


def _shown(machine: Machine) -> list[Term]:
    """The largest terms of cells alone, in the answers and their laws."""
    drawn = (term for draw in machine.draws for term in law_of(draw).parameters)
    roots = (*(member.terms[0] for member in machine.members), *drawn)
    found = subterms(*roots, enter=lambda term: not _is_clock(term))
    return [term for term in found if term.free and _is_clock(term)]


def _is_clock(term: Term) -> bool:
    return all(symbol.role is Role.CELL for symbol in term.free) and not functions_of([term])


def _at(machine: Machine, values: Mapping[Term, Term], keys: tuple[Term, ...] | None) -> Phase:
    """The machine with these values in its cells. With `keys`, its fresh draws are fixed."""
    done, draws = dict(values), {}

    def folded(root: Term) -> Term:
        for term in subterms(root, enter=lambda term: term not in done):
            if term not in done:
                new = with_args(term, tuple(done[arg] for arg in term.args))
                if new.op is Op.IF and new.args[0].op is Op.VALUE:
                    new = new.args[1 if new.args[0].ref else 2]
                elif new is not term and not new.free and not functions_of([new]):
                    new = constant(Valuation(Structure(), {}).of(new), new.sort)
                done[term] = new
        return done[root]

    for draw in machine.draws:
        law = law_of(draw)
        own = law._replace(parameters=tuple(map(folded, law.parameters)))
        draws[draw] = replace(draw, law=own._replace(keys=keys) if law.keys is None else own)
        done[var(draw)] = var(draws[draw])
    return Phase(tuple(folded(member.terms[0]) for member in machine.members), draws, None)
