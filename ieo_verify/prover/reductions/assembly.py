"""From reductions for single members to plans, and to a witness for all of Low."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ...core.evidence import Answer, Plan, Step, Witness
from ...core.shapes import Member, Part, Shape, available, parts
from ...core.terms import Role, Symbol, Term, var
from ...core.traversal import substitute, symbols_of
from ...lemmas.normal import Normaliser
from ...smt.effort import Effort
from .queries import Asking
from .reduction import Finder, Reduction


def member_by_member(low: Shape, high: Shape, find: Finder, effort: Effort) -> Iterator[Witness]:
    """The witness that serves each member of Low apart, if each has a reduction."""
    found: dict[Member, Reduction] = {}
    for member in available(low):
        if not (reduction := find(member, available(high), Asking.ANYWHERE, effort)):
            return
        found[member] = reduction
    yield assembled(low, high, found)


def assembled(low: Shape, high: Shape, found: Mapping[Member, Reduction]) -> Witness:
    """One plan for each part of Low. It may not fit High's budgets."""
    highs = parts(high)
    plans = (
        replace(plan_of(index, [found[m] for m in part.members], highs), share=part.budget)
        for index, part in enumerate(parts(low))
        if part.members
    )
    return Witness(tuple(plans))


def plan_of(part: int, reductions: Sequence[Reduction], highs: Sequence[Part]) -> Plan:
    """One plan for all the reductions, which reads each member from the first part that has it."""
    answers = {answer.symbol: answer for found in reductions for answer in found.answers}
    single = len(answers) == 1
    names = {
        old: Symbol("answer" if single else f"answer{number}", old.sort, Role.ANSWER)
        for number, old in enumerate(answers, 1)
    }
    terms = {old: var(new) for old, new in names.items()}
    spellings: dict[tuple[Symbol, Term], Term] = {}

    def asked(symbol: Symbol, query: Term) -> Term:
        """Calls are shared by their terms, so `0` and `0.0` must become one."""
        return spellings.setdefault((symbol, normal(query)), substitute(query, terms))

    normal = Normaliser()
    renamed = tuple(
        Answer(
            names[answer.symbol],
            next(i for i, high in enumerate(highs) if answer.member in high.members),
            answer.member,
            tuple((symbol, asked(symbol, term)) for symbol, term in answer.query),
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
    unknowns = (
        replace(u, symbol=names[u.symbol], among=u.among and names[u.among]) for u in step.unknowns
    )
    return replace(step.with_terms(lambda t: substitute(t, terms)), unknowns=tuple(unknowns))
