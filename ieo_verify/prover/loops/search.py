"""The method that lets loops find secrets, and then works Low out from those as from any answer."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

from ...core.evidence import ForEach, Halving, Loop, Plan, Witness
from ...core.formulas import equal
from ...core.shapes import Element, Member, Part, available, parts, queries_of
from ...core.sorts import REAL, Vector, is_numeric
from ...core.terms import Op, Role, Term, build, literal, make
from ...core.tolerance import Approximate, tolerance_of
from ...core.traversal import substitute, symbols_of, transform
from ...kernel.errors import Rejected
from ...kernel.form import MOST_ROUNDS
from ...lemmas.normal import Normaliser
from ...logic.obligations import Truth, entry_of, obligations, of_step
from ...smt.effort import Effort, Level
from ..problem import Problem
from ..reductions.assembly import plan_of
from ..reductions.estimates import estimate
from ..reductions.queries import Asking
from ..reductions.reduction import Reduction
from . import scalars, vectors
from .bounds import first
from .naming import apart, plainly
from .rounds import INDEX, Finding, Round, Source, read_by

_SPARE_ROUNDS = 40  # for a member that magnifies the error of a halving


def search(problem: Problem, effort: Effort) -> Iterator[Witness]:
    """Each finding alone, and then all together. No loop makes more rounds than Low needs."""
    if effort.level > Level.STEADY:
        return
    start, found = Round(problem, effort, Normaliser()), list[Finding]()
    for source in itertools.starmap(Source.of, enumerate(parts(problem.high))):
        if any(is_numeric(v.sort) or isinstance(v.sort, Vector) for v in source.variables):
            kinds = scalars.findings(start, source), vectors.findings(start, source)
            for finding in itertools.chain(*kinds):
                if not any(_covers(earlier, finding) for earlier in found):
                    found.append(finding)
                    yield from _witness(start, [finding])
    if len(found) > 1:
        yield from _witness(start, sorted(found, key=_calls))


def _covers(one: Finding, other: Finding) -> bool:
    """Whether the one tells as much as the other, from the same part and with no more calls."""
    same_part = {c.part for c in one.loop.calls} == {c.part for c in other.loop.calls}
    return same_part and one.known.keys() >= other.known.keys() and _calls(one) <= _calls(other)


def _calls(finding: Finding) -> int:
    return sum(call.times for call in finding.loop.calls)


def _witness(start: Round, findings: Sequence[Finding]) -> Iterator[Witness]:
    problem, plans = start.problem, list[Plan]()
    findings = list(map(apart, itertools.count(), findings))
    for index, part in enumerate(parts(problem.low)):
        if part.members:
            if (plan := _plan(start, index, part, findings)) is None:
                return
            plans.append(plan)
    witness = Witness(tuple(plans))
    try:
        left = obligations(problem.spec, problem.low, problem.high, witness)
    except Rejected:  # it goes past a budget
        return
    promising = start.effort.level > Level.QUICK or start.shows(left)
    if promising and any(plan.loops for plan in plans):
        yield witness


def _plan(start: Round, index: int, part: Part, findings: Sequence[Finding]) -> Plan | None:
    highs = parts(start.problem.high)
    known: dict[Member, Term] = {}
    for term, value in (pair for finding in findings for pair in finding.known.items()):
        if term.secret:
            known.setdefault(Element(term), value)
    told = (*(member for member in highs[0].members if not queries_of(member)), *known)
    reductions = []
    for member in part.members:
        if (reduction := _step(start, member, told)) is None:
            return None
        reductions.append(reduction)
    plan = plan_of(index, reductions, (*highs, Part(tuple(known), None)))
    values = {a.symbol: known[a.member] for a in plan.answers if a.part == len(highs)}
    plan = Plan(
        index,
        part.budget,
        tuple(answer for answer in plan.answers if answer.symbol not in values),
        tuple(step.with_terms(lambda term: substitute(term, values)) for step in plan.steps),
    )
    return _with_fewest_rounds(start, plainly(_with_loops(start, plan, findings)))


def _step(start: Round, member: Member, told: tuple[Member, ...]) -> Reduction | None:
    """From what is told, as if that were exact; or else from calls of its own."""
    problem, effort = start.problem, start.effort
    exact = Element(member.term) if isinstance(member, Approximate) else member
    steps, here = problem.steps, Asking.IN_PLACE
    found = (
        steps.plain(exact, told, here, effort)
        or steps.plain(_by_row_differences(exact), told, here, effort)
        or estimate(problem, member, told, here, effort)
        or estimate(problem, member, available(problem.high), Asking.ANYWHERE, effort)
    )
    if found is None and not any(isinstance(each.sort, Vector) for each in told):
        found = steps.find(member, told, here, effort)
    return found and replace(found, step=replace(found.step, member=member))


def _by_row_differences(member: Member) -> Member:
    """With each `W @ x` shifted so that its first entry is 0. That may well change nothing."""

    def shifted(term: Term) -> Term:
        if term.op is not Op.MATVEC:
            return term
        rows = vectors.row_differences(term.args[0])
        entries = [build(Op.SUM, build(Op.MUL, row, term.args[1])) for row in rows]
        return make(Op.VECTOR, (literal(0), *entries), term.sort) if rows else term

    return Element(transform(member.term, shifted)) if isinstance(member, Element) else member


def _with_loops(start: Round, plan: Plan, findings: Sequence[Finding]) -> Plan:
    """With as much of the findings as the steps read."""
    read = symbols_of(plan.terms, Role.ANSWER)
    for finding in findings:
        loop = finding.loop
        if isinstance(loop, ForEach):
            results = tuple(result for result in loop.results if result.symbol in read)
            answers = read_by([result.value for result in results], loop.answers)
            loop = replace(loop, answers=answers, results=results)
            loop = replace(loop, facts=_facts(start, loop, Truth(finding.answers)))
        loops = [loop] if any(result.symbol in read for result in loop.results) else []
        before = read_by([*plan.terms, *(t for each in loops for t in each.terms)], finding.answers)
        plan = replace(plan, answers=(*plan.answers, *before), loops=(*plan.loops, *loops))
    return plan


def _facts(start: Round, loop: ForEach, before: Truth) -> tuple[Term, ...]:
    within, truth = start.of(loop), before.inside(loop)
    goals = (equal(truth.of(r.value), entry_of(r.meaning, loop.over, INDEX)) for r in loop.results)
    return tuple(dict.fromkeys(fact for goal in goals for fact in within.settled(goal)[1]))


def _with_fewest_rounds(start: Round, plan: Plan) -> Plan | None:
    """Each halving of reals makes the rounds that reach the tolerance, and all as many more."""
    tolerance = tolerance_of(start.problem.low)

    def halved(loop: Halving, more: int) -> Halving:
        if loop.symbol.sort != REAL or tolerance is None:
            return loop
        pieces = math.ceil((loop.most - loop.least) / (2 * tolerance.error))
        return replace(loop, rounds=min(max((pieces - 1).bit_length() + more, 0), MOST_ROUNDS))

    def looped(loop: Loop, more: int) -> Loop:
        if isinstance(loop, Halving):
            return halved(loop, more)
        inner = tuple(halved(halving, more) for halving in loop.halvings)
        error = max((halving.error for halving in inner), default=Fraction(0))
        results = tuple(replace(result, error=error) for result in loop.results)
        return replace(loop, halvings=inner, results=results)

    def suffice(more: int) -> bool:
        loops = [looped(loop, more) for loop in plan.loops]
        spec = start.problem.spec
        return all(start.shows([*of_step(spec, plan.answers, s, loops)]) for s in plan.steps)

    if not suffice(0) and not suffice(_SPARE_ROUNDS):
        return None
    more = first(suffice, -_SPARE_ROUNDS, _SPARE_ROUNDS, guess=0)
    return replace(plan, loops=tuple(looped(loop, more) for loop in plan.loops))
