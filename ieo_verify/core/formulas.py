"""Formulas: the connectives, with what is trivial left out, and how formulas hang together."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache

from .sorts import BOOL
from .terms import FALSE, TRUE, Function, Op, Symbol, Term, build, literal, make, subterms
from .traversal import functions_of


def equal(left: Term, right: Term) -> Term:
    return TRUE if left is right else build(Op.EQ, left, right)


def negate(formula: Term) -> Term:
    if formula.op is Op.VALUE:
        return literal(not formula.ref)
    return formula.args[0] if formula.op is Op.NOT else build(Op.NOT, formula)


def conjoin(formulas: Iterable[Term]) -> Term:
    return _connect(Op.AND, formulas, TRUE, FALSE)


def disjoin(formulas: Iterable[Term]) -> Term:
    return _connect(Op.OR, formulas, FALSE, TRUE)


def _connect(op: Op, formulas: Iterable[Term], unit: Term, zero: Term) -> Term:
    kept = dict.fromkeys(formulas)
    kept.pop(unit, None)
    if zero in kept:
        return zero
    return build(op, *kept) if len(kept) > 1 else next(iter(kept), unit)


def implies(premise: Term, conclusion: Term) -> Term:
    if premise is FALSE or conclusion is TRUE or premise is conclusion:
        return TRUE
    return conclusion if premise is TRUE else build(Op.IMPLIES, premise, conclusion)


def forall(symbols: Iterable[Symbol], body: Term) -> Term:
    """Bind the symbols that occur in the body. No sort is empty, so the rest change nothing."""
    for symbol in reversed(list(symbols)):
        if symbol in body.free:
            body = make(Op.FORALL, (body,), BOOL, symbol)
    return body


def conjuncts(formula: Term) -> tuple[Term, ...]:
    """The formula split at every outermost `and`."""
    found = subterms(formula, enter=lambda term: term.op is Op.AND)
    return tuple(term for term in found if term.op is not Op.AND)


def connected(formulas: Sequence[Term], seeds: Iterable[Term]) -> list[Term]:
    """The formulas that share a symbol or function with the seeds, directly or through others."""
    mentions: dict[Symbol | Function, list[Term]] = {}
    names = {formula: names_in(formula) for formula in formulas}
    for formula, things in names.items():
        for thing in things:
            mentions.setdefault(thing, []).append(formula)
    waiting = [thing for seed in seeds for thing in names_in(seed)]
    reached = {formula for formula, things in names.items() if not things}
    while waiting:
        for formula in mentions.pop(waiting.pop(), ()):
            if formula not in reached:
                reached.add(formula)
                waiting += names[formula]
    return [formula for formula in formulas if formula in reached]


@lru_cache(maxsize=2**15)  # each obligation of a spec has all its assumptions as premises
def names_in(term: Term) -> tuple[Symbol | Function, ...]:
    return (*term.free, *functions_of([term]))
