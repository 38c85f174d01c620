"""From reductions for single members to a witness for all of Low that fits High's budgets."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ...core.evidence import Answer, Plan, Step, Witness, calls_for
from ...core.formulas import conjoin
from ...core.shapes import Member, Part
from ...core.sorts import INT
from ...core.terms import Op, Role, Symbol, Term, build, literal, var
from ...core.traversal import substitute, symbols_of
from ...kernel.form import cost
from ...smt.models import models
from ...smt.solver import Solver
from .queries import Asking
from .search import Reduction, StepSearch

_MOST_SUBSETS = 16
_MOST_ROUTINGS = 64


def plan_of(part: int, reductions: Sequence[Reduction], highs: Sequence[Part]) -> Plan:
    """One plan for all the reductions, which reads each member from the first part that has it."""
    answers = {answer.symbol: answer for found in reductions for answer in found.answers}
    single = len(answers) == 1
    names = {
        old: Symbol("answer" if single else f"answer{number}", old.sort, Role.ANSWER)
        for number, old in enumerate(answers, 1)
    }
    terms = {old: var(new) for old, new in names.items()}
    renamed = tuple(
        Answer(
            names[answer.symbol],
            next(i for i, high in enumerate(highs) if answer.member in high.members),
            answer.member,
            tuple((symbol, substitute(term, terms)) for symbol, term in answer.query),
            answer.exposed,
        )
        for answer in answers.values()
    )
    return Plan(part, None, renamed, tuple(_renamed(found.step, names) for found in reductions))


def _renamed(step: Step, names: Mapping[Symbol, Symbol]) -> Step:
    read = (*symbols_of(step.terms, Role.ANSWER), *(u.among for u in step.unknowns if u.among))
    names = {old: names[old] for old in read}
    numbered = enumerate((unknown.symbol for unknown in step.unknowns), 1)
    names |= {old: replace(old, name=f"u{number}") for number, old in numbered}
    terms = {old: var(new) for old, new in names.items()}
    return Step(
        step.member,
        tuple(substitute(value, terms) for value in step.values),
        step.test and (step.test[0], substitute(step.test[1], terms)),
        tuple(
            replace(u, symbol=names[u.symbol], among=u.among and names[u.among])
            for u in step.unknowns
        ),
        substitute(step.fits, terms),
        tuple(term and substitute(term, terms) for term in step.exposed),
    )


def within_budgets(
    lows: Sequence[Part], highs: Sequence[Part], search: StepSearch, solver: Solver, *, quick: bool
) -> Witness | None:
    """Share Low's queries out among all the plans that can be found."""
    options = [
        list(_options(index, part, highs, search, quick)) if part.members else None
        for index, part in enumerate(lows)
    ]
    if [] in options:
        return None
    found = _shared_out(lows, highs, options, solver)
    if found or quick:
        return found
    for index, (part, own) in enumerate(zip(lows, options, strict=True)):
        if own is not None:
            own += _adaptive_options(index, part, highs, search)
    return _shared_out(lows, highs, options, solver)


def _shared_out(
    lows: Sequence[Part],
    highs: Sequence[Part],
    options: Sequence[Sequence[Plan] | None],
    solver: Solver,
) -> Witness | None:
    shares: dict[Symbol, Plan] = {}
    needs: list[Term] = []
    spent: list[list[Term]] = [[] for _ in highs]
    for part, found in zip(lows, options, strict=True):
        own = []
        for plan in found or ():
            endless = part.budget is None
            limited = [i for i, high in enumerate(highs) if high.budget is not None]
            if endless and any(cost(plan, i) is None for i in limited):
                continue
            symbol = Symbol(f"share {len(shares)}", INT, Role.ARBITRARY)
            shares[symbol] = plan
            own.append(share := var(symbol))
            needs.append(build(Op.LE, literal(0), share))
            for i in limited:
                once = cost(replace(plan, share=0), i) or 0
                each = literal((cost(replace(plan, share=1), i) or 0) - once)
                total = build(Op.ADD, literal(once), build(Op.MUL, each, share))
                spent[i].append(build(Op.IF, build(Op.EQ, share, literal(0)), literal(0), total))
        if found is not None:
            needs.append(build(Op.EQ, build(Op.ADD, literal(0), *own), literal(part.budget or 1)))
    for high, costs in zip(highs, spent, strict=True):
        if high.budget is not None:
            needs.append(build(Op.LE, build(Op.ADD, literal(0), *costs), literal(high.budget)))
    model = next(models(solver, [conjoin(needs)]), None)
    if model is None:
        return None
    chosen = ((model.values[s], plan) for s, plan in shares.items() if model.values.get(s))
    return Witness(tuple(replace(p, share=lows[p.part].budget and share) for share, p in chosen))


def _options(
    index: int, part: Part, highs: Sequence[Part], search: StepSearch, quick: bool
) -> Iterator[Plan]:
    limited = range(1, len(highs))
    subsets = (c for n in range(len(highs)) for c in itertools.combinations(limited, n))
    sources = dict.fromkeys([*itertools.islice(subsets, _MOST_SUBSETS), tuple(limited)])
    ways: dict[Member, dict[Reduction, None]] = {member: {} for member in part.members}
    for subset, asking in itertools.product(sources, (Asking.ANYWHERE, Asking.ONCE)):
        high = tuple(dict.fromkeys(m for i in (0, *subset) for m in highs[i].members))
        for member, found in ways.items():
            if reduction := search.find(member, high, asking, quick=quick):
                found[reduction] = None
    choices = itertools.islice(itertools.product(*ways.values()), _MOST_ROUTINGS)
    for reductions in choices:
        yield from routings(plan_of(index, reductions, highs), highs)


def _adaptive_options(
    index: int, part: Part, highs: Sequence[Part], search: StepSearch
) -> Iterator[Plan]:
    each = [Asking.ANYWHERE] * bool(part.budget)
    for high, asking in itertools.product(highs[1:], (Asking.ONCE, *each)):
        if reductions := search.adaptive(part, highs[0], high, asking):
            yield from routings(plan_of(index, reductions, highs), highs)


def routings(plan: Plan, highs: Sequence[Part]) -> Iterator[Plan]:
    """The plan with its calls put, in each way, to the parts that can answer them."""
    calls = calls_for(plan.answers)
    able = [
        [i for i, high in enumerate(highs) if all(a.member in high.members for a in call.answers)]
        for call in calls
    ]
    for parts in itertools.islice(itertools.product(*able), _MOST_ROUTINGS):
        route = {a.symbol: i for call, i in zip(calls, parts, strict=True) for a in call.answers}
        answers = (replace(a, part=route.get(a.symbol, a.part)) for a in plan.answers)
        yield replace(plan, answers=tuple(answers))
