"""The method that shares Low's queries out among several plans, to fit High's budgets."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from ...core.evidence import Plan, Witness, calls_for
from ...core.formulas import conjoin
from ...core.shapes import Member, Part, available, parts
from ...core.sorts import INT
from ...core.terms import Op, Role, Symbol, Term, build, literal, var
from ...kernel.form import cost
from ...smt.effort import Effort, Level
from ...smt.models import models
from ...smt.solver import Solver
from ..problem import Problem
from .assembly import plan_of
from .queries import Asking
from .reduction import Reduction
from .search import StepSearch

_MOST_SUBSETS = 16
_MOST_ROUTINGS = 64


def search(problem: Problem, effort: Effort) -> Iterator[Witness]:
    lows, highs, steps = parts(problem.low), parts(problem.high), problem.steps
    if len(highs) == 1:
        return
    given = available(problem.high)
    if not all(steps.find(m, given, Asking.ANYWHERE, effort) for m in available(problem.low)):
        return
    options = [
        list(_options(index, part, highs, steps, effort)) if part.members else None
        for index, part in enumerate(lows)
    ]
    if [] in options:
        return
    if found := _shared_out(lows, highs, options, problem.validity.solver, effort):
        yield found
    whole = Part(available(problem.low), None)
    several = sum(own is not None for own in options) > 1
    if several:
        yield from _for_all_parts(lows, highs, _options(0, whole, highs, steps, effort))
    if effort.level is Level.QUICK:
        return
    for index, (part, own) in enumerate(zip(lows, options, strict=True)):
        if own is not None:
            own += _adaptive_options(index, part, highs, steps, effort)
    if found := _shared_out(lows, highs, options, problem.validity.solver, effort):
        yield found
    if several:
        yield from _for_all_parts(lows, highs, _adaptive_options(0, whole, highs, steps, effort))


def _for_all_parts(
    lows: Sequence[Part], highs: Sequence[Part], joint: Iterable[Plan]
) -> Iterator[Witness]:
    """Witnesses whose plans share their calls, from plans with a step for each member of Low."""
    for plan in joint:
        steps = {step.member: step for step in plan.steps}
        plans = tuple(
            replace(
                plan, part=i, share=part.budget, steps=tuple(map(steps.__getitem__, part.members))
            )
            for i, part in enumerate(lows)
            if part.members
        )
        costs = ((cost(plans, i), high.budget or 0) for i, high in enumerate(highs) if i)
        if all(calls is not None and calls <= budget for calls, budget in costs):
            yield Witness(plans)


def _shared_out(
    lows: Sequence[Part],
    highs: Sequence[Part],
    options: Sequence[Sequence[Plan] | None],
    solver: Solver,
    effort: Effort,
) -> Witness | None:
    shares: dict[Symbol, Plan] = {}
    needs: list[Term] = []
    spent: list[list[Term]] = [[] for _ in highs]
    for part, found in zip(lows, options, strict=True):
        own = []
        for plan in found or ():
            endless = part.budget is None
            limited = [i for i, high in enumerate(highs) if high.budget is not None]
            if endless and any(cost([plan], i) is None for i in limited):
                continue
            symbol = Symbol(f"share {len(shares)}", INT, Role.ARBITRARY)
            shares[symbol] = plan
            own.append(share := var(symbol))
            needs.append(build(Op.LE, literal(0), share))
            for i in limited:
                once = cost([replace(plan, share=0)], i) or 0
                each = literal((cost([replace(plan, share=1)], i) or 0) - once)
                total = build(Op.ADD, literal(once), build(Op.MUL, each, share))
                spent[i].append(build(Op.IF, build(Op.EQ, share, literal(0)), literal(0), total))
        if found is not None:
            needs.append(build(Op.EQ, build(Op.ADD, literal(0), *own), literal(part.budget or 1)))
    for high, costs in zip(highs, spent, strict=True):
        if high.budget is not None:
            needs.append(build(Op.LE, build(Op.ADD, literal(0), *costs), literal(high.budget)))
    model = next(models(solver, effort, [conjoin(needs)]), None)
    if model is None:
        return None
    chosen = ((model.values[s], plan) for s, plan in shares.items() if model.values.get(s))
    return Witness(tuple(replace(p, share=lows[p.part].budget and share) for share, p in chosen))


def _options(
    index: int, part: Part, highs: Sequence[Part], search: StepSearch, effort: Effort
) -> Iterator[Plan]:
    limited = range(1, len(highs))
    subsets = (c for n in range(len(highs)) for c in itertools.combinations(limited, n))
    sources = dict.fromkeys([*itertools.islice(subsets, _MOST_SUBSETS), tuple(limited)])
    ways: dict[Member, dict[Reduction, None]] = {member: {} for member in part.members}
    for subset, asking in itertools.product(sources, (Asking.ANYWHERE, Asking.ONCE)):
        high = tuple(dict.fromkeys(m for i in (0, *subset) for m in highs[i].members))
        for member, found in ways.items():
            if reduction := search.find(member, high, asking, effort):
                found[reduction] = None
    choices = itertools.islice(itertools.product(*ways.values()), _MOST_ROUTINGS)
    for reductions in choices:
        yield from routings(plan_of(index, reductions, highs), highs)


def _adaptive_options(
    index: int, part: Part, highs: Sequence[Part], search: StepSearch, effort: Effort
) -> Iterator[Plan]:
    each = [Asking.ANYWHERE] * bool(part.budget)
    for high, asking in itertools.product(_pooled(highs[1:]), (Asking.ONCE, *each)):
        if reductions := search.adaptive(part, highs[0], high, asking, effort):
            yield from routings(plan_of(index, reductions, highs), highs)


def _pooled(limited: Sequence[Part]) -> list[Part]:
    """Each part; then, for the members that several have, one with their budgets added."""
    pools = dict.fromkeys(limited)
    for member in (member for part in limited for member in part.members):
        having = [part for part in limited if member in part.members]
        common = tuple(m for m in having[0].members if all(m in part.members for part in having))
        pools[Part(common, sum(part.budget or 0 for part in having))] = None
    return list(pools)


def routings(plan: Plan, highs: Sequence[Part]) -> Iterator[Plan]:
    """The plan with its calls put, in each way, to the parts that can answer them."""
    calls = calls_for(plan.answers)
    able = [
        [i for i, high in enumerate(highs) if all(a.member in high.members for a in call.answers)]
        for call in calls
    ]
    for chosen in itertools.islice(itertools.product(*able), _MOST_ROUTINGS):
        route = {a.symbol: i for call, i in zip(calls, chosen, strict=True) for a in call.answers}
        answers = (replace(a, part=route.get(a.symbol, a.part)) for a in plan.answers)
        yield replace(plan, answers=tuple(answers))
