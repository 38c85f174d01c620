"""Checks that a simulator is efficient and blind to secrets.

That it is right, and within its budgets, is left to the obligations of `logic.induction`.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence

from ...core.draws import is_plain, law_of
from ...core.evidence import StatefulSimulator
from ...core.evidence.history import Routine, reply
from ...core.shapes import Element, Member
from ...core.sorts import BOOL, Sort, alike
from ...core.terms import HIDDEN, Op, Role, Symbol, Term, subterms
from ...core.traversal import symbols_of
from ..errors import require
from ..vocabulary import Place, check_term
from .machines import Machine

_FIXED = (Role.PUBLIC, Role.ARBITRARY)


def served(machine: Machine, direct: Collection[Member]) -> tuple[Member, ...]:
    """The members that are left to the machine's routine."""
    return tuple(member for member in machine.members if member not in direct)


def check_simulator(
    lows: Sequence[Machine], highs: Sequence[Machine], found: StatefulSimulator
) -> None:
    require(lows and highs, "a side has no reading as machines")
    require(is_plain(*found.direct), "a member with a cell or a draw has no routine")
    wanted = [index for index, machine in enumerate(lows) if served(machine, found.direct)]
    require([each.machine for each in found.routines] == wanted, "the routines are not for Low")
    check_routines(lows, highs, found)


def check_routines(
    lows: Sequence[Machine], highs: Sequence[Machine], found: StatefulSimulator
) -> None:
    theirs = [machine.own(cell) for machine in (*lows, *highs) for cell in machine.cells]
    own = [memory.symbol for memory in found.memory]
    new = all(symbol.role is Role.CELL and symbol.copy < 0 for symbol in own)
    require(new and len(set(own)) == len(own), "a memory needs a new name")
    for memory in found.memory:
        _check_value(memory.initial, memory.symbol.sort, ())
        require(not symbols_of([memory.initial], Role.QUERY), "a memory starts from a query")
        for key in memory.keys:
            _check_value(key, key.sort, ())
    for formula in found.invariant:
        check_term(formula, Place.MEANING, BOOL)
        others = formula.free.difference(own, theirs)
        known = all(s.role in (*HIDDEN, *_FIXED, Role.QUERY) for s in others)
        require(known, "the invariant is about something other than the cells")
    for routine in found.routines:
        _check_routine(routine, lows[routine.machine], highs, found)


def _check_routine(
    routine: Routine, low: Machine, highs: Sequence[Machine], found: StatefulSimulator
) -> None:
    known = {memory.symbol for memory in found.memory}
    for draw, parameters in routine.draws.items():
        _check_draw(draw, low)
        real = law_of(draw).parameters
        require(len(parameters) == len(real), "a law has other parameters")
        for mine, theirs in zip(parameters, real, strict=True):
            _check_value(mine, theirs.sort, known)
    known.update(routine.draws)
    for number, request in enumerate(routine.requests):
        require(0 <= request.machine < len(highs), "a request is to no machine of High")
        high = highs[request.machine]
        _check_value(request.guard, BOOL, known)
        require(set(request.query) == set(high.queries), "a query is incomplete")
        for variable, term in request.query.items():
            _check_value(term, variable.sort, known)
        require(len(set(request.coupled.values())) == len(request.coupled), "a draw is used twice")
        for lower, higher in request.coupled.items():
            _check_draw(lower, low)
            _check_draw(higher, high, fixed=True)
            require(lower not in routine.draws, "a draw is used twice")
            require(alike(lower.sort, higher.sort), "coupled draws have two sorts")
            one, two = law_of(lower), law_of(higher)
            sorts = zip(one.parameters, two.parameters, strict=False)
            fit = all(type(a.sort) is type(b.sort) and _length(a) == _length(b) for a, b in sorts)
            require(one.name == two.name and fit, "coupled draws have two laws")
        told = enumerate(high.members)
        known.update(reply(number, i, member) for i, member in told if isinstance(member, Element))
    members = served(low, found.direct)
    require(len(routine.values) == len(members), "the values are not for Low's members")
    require(len(routine.updates) == len(found.memory), "the updates are not for the memory")
    for member, value in zip(members, routine.values, strict=True):
        require(isinstance(member, Element), "a routine answers for a set")
        _check_value(value, member.sort, known)
    for memory, value in zip(found.memory, routine.updates, strict=True):
        _check_value(value, memory.symbol.sort, known)


def _length(term: Term) -> int:
    return getattr(term.sort, "length", 0)


def _check_draw(draw: Symbol, machine: Machine, *, fixed: bool = False) -> None:
    """It is independent of all else that is drawn, so one of the same law may take its place."""
    require(draw in machine.draws, "not a draw of the call")
    require(fixed or law_of(draw).keys is None, "a draw of Low is not fresh")
    require(not symbols_of(law_of(draw).parameters, Role.DRAW), "a law depends on another draw")


def _check_value(term: Term, sort: Sort, known: Collection[Symbol]) -> None:
    check_term(term, Place.REDUCTION, sort)
    require(not term.hard, "a simulator evaluates something hard")
    require(all(t.op not in (Op.HAS, Op.COVERS) for t in subterms(term)), "it reads a set")
    for symbol in term.free:
        told = symbol in known or symbol.role in (*_FIXED, Role.QUERY)
        require(told, f"a simulator reads {symbol.name}, which it is not told")
