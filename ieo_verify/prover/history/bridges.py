"""Putting an oracle without cells in the place of one with cells, for the other methods."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

from ...core.draws import has_cells
from ...core.evidence import Bridge, Evidence, StatefulSimulator
from ...core.evidence.history import Memory, Request, Routine, StandIn, reply
from ...core.formulas import conjoin, equal
from ...core.shapes import Element
from ...core.sorts import INT
from ...core.terms import TRUE, Op, Role, Symbol, Term, build, literal, make, var
from ...kernel.errors import Rejected, Undecided
from ...kernel.history.machines import CALLS
from ...kernel.history.stand_ins import phases, spans
from ...smt.effort import Effort
from ..problem import Problem
from . import simulators
from .invariants import completed
from .sides import Sides
from .trials import Trials

Search = Callable[[Problem, Effort], Iterator[Evidence]]

_COUNT = Symbol("calls", INT, Role.CELL, -1)


def search(problem: Problem, effort: Effort, inner: Search, *, proves: bool) -> Iterator[Bridge]:
    """Where one side has cells. `inner` seeks the same verdict on a pair that has none."""
    lower = has_cells(problem.low)
    above = lower == proves
    for kind in () if lower and has_cells(problem.high) else StandIn:
        with suppress(Rejected, Undecided):
            pairs = spans(problem.spec.cells, problem.low, problem.high, kind, lower, above)
            linking, rest = (replace(problem, low=low, high=high) for low, high in pairs)
            find = _by_phase if kind is StandIn.PHASES and above else simulators.search
            if link := next(find(linking, effort), None):
                yield from (Bridge(lower, above, kind, link, each) for each in inner(rest, effort))
                return
        if not above:
            return  # the other kinds give more than the side does, as a rule


def _by_phase(problem: Problem, effort: Effort) -> Iterator[StatefulSimulator]:
    """Count the calls, and pass each to the operand for its phase."""
    sides, count, start = Sides(problem), var(_COUNT), 0
    low, requests = sides.lows[1], list[Request]()
    cases: list[tuple[Term, list[Term]]] = []
    invariant = [build(Op.GE, count, literal(0))]
    for phase in phases(low, StandIn.PHASES):
        begun = build(Op.GE, count, literal(start)) if start else TRUE
        before_end = (
            TRUE if phase.calls is None else build(Op.LT, count, literal(start + phase.calls))
        )
        told = {term: term for term in phase.terms}
        for index, high in enumerate(sides.highs):
            if index == 0 or high.shape is phase.shape:
                for i, member in enumerate(high.members):
                    if isinstance(member, Element) and member.term in told:
                        told[member.term] = var(reply(len(requests), i, member))
                coupled = {own: new for own, new in phase.draws.items() if new in high.draws}
                if any(member.terms[0] in told for member in high.members):
                    query = {symbol: var(symbol) for symbol in high.queries}
                    requests.append(Request(index, conjoin([begun, before_end]), query, coupled))
                if high.budget:
                    spent = var(replace(CALLS, copy=high.tag))
                    since = build(
                        Op.LE, spent, build(Op.SUB, count, literal(start)) if start else count
                    )
                    invariant.append(
                        build(Op.IF, begun, since, equal(spent, literal(0))) if start else since
                    )
        cases.append((before_end, [told[term] for term in phase.terms]))
        start += phase.calls or 0
    values = cases.pop()[1]
    for test, earlier in reversed(cases):
        each = zip(earlier, values, low.members, strict=True)
        values = [make(Op.IF, (test, then, otherwise), m.sort) for then, otherwise, m in each]
    routine = Routine(1, {}, tuple(requests), tuple(values), (build(Op.ADD, count, literal(1)),))
    simulator = replace(
        simulators.direct_part(sides, effort),
        memory=(Memory(_COUNT, (), literal(0)),),
        routines=(routine,),
        invariant=tuple(invariant),
    )
    trials = Trials(sides, patient=False)
    if not set(simulator.direct) & set(low.members) and trials.passes(simulator):
        yield from filter(
            None, [completed(sides, simulator, trials.observations(simulator), effort)]
        )
