"""The method for approximate members: take a rounded answer for the middle of what rounds to it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial

from ...core.evidence import Witness
from ...core.shapes import Element, Member
from ...core.terms import Op, Term, build, literal, subterms, var
from ...core.tolerance import Approximate, tolerance_of
from ...core.traversal import substitute
from ...logic.obligations import of_step
from ...smt.effort import Effort
from ..problem import Problem
from .assembly import member_by_member
from .queries import Asking
from .reduction import Reduction

# A small change in the arguments of these makes a small change in the result.
_GENTLE = frozenset({Op.ADD, Op.SUB, Op.MUL, Op.DIV, Op.NEG, Op.FLOOR})


def search(problem: Problem, effort: Effort) -> Iterator[Witness]:
    if tolerance_of(problem.low):
        yield from member_by_member(problem.low, problem.high, partial(estimate, problem), effort)


def estimate(
    problem: Problem, low: Member, high: tuple[Member, ...], asking: Asking, effort: Effort
) -> Reduction | None:
    """A plain step; or one that would be exact if High did not round, and is close enough."""
    exact = problem.steps.plain(low, high, asking, effort)
    smooth = {Element(_unrounded(m.term)) if isinstance(m, Element) else m: m for m in high}
    if exact or not isinstance(low, Approximate) or tuple(smooth) == high:
        return exact
    found = problem.steps.plain(Element(low.term), tuple(smooth), asking, effort)
    if found is None:
        return None
    names = {
        a.symbol: var(replace(a.symbol, sort=smooth[a.member].sort))
        for a in found.answers
        if a.member is not smooth[a.member]
    }
    answers = tuple(
        replace(
            answer,
            symbol=names.get(answer.symbol, var(answer.symbol)).ref,
            member=smooth[answer.member],
            query=tuple((variable, substitute(term, names)) for variable, term in answer.query),
        )
        for answer in found.answers
    )
    step = replace(found.step.with_terms(lambda term: substitute(term, names)), member=low)
    obligations = tuple(of_step(problem.spec, answers, step))
    holds = problem.validity.holds(obligations, effort)
    return Reduction(answers, step, obligations) if holds else None


def _unrounded(root: Term) -> Term:
    """With t - 1/2 in place of each floor(t) on which only arithmetic is done."""
    done: dict[Term, Term] = {}
    for term in subterms(root, enter=lambda term: term.op in _GENTLE):
        args = [done[arg] for arg in term.args] if term.op in _GENTLE else []
        if term.op is Op.FLOOR:
            done[term] = build(Op.SUB, *args, literal(Fraction(1, 2)))
        else:
            done[term] = build(term.op, *args) if args else term
    return done[root]
