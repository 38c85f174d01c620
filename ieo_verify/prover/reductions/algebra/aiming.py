"""Solving for the query at which a piece of High becomes a piece of Low."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from ....core.matching import match
from ....core.operations import ORDERINGS
from ....core.sorts import is_numeric, join
from ....core.terms import Op, Role, Symbol, Term, build, is_vector, subterms, var
from ....core.traversal import substitute
from ....lemmas.normal import Normaliser
from ....lemmas.polynomials import Monomial, Polynomial
from ....logic.flatten import ZERO
from .elimination import secret_atoms, solved_together
from .inversion import replaced, solution
from .rewriting import any_value, as_sort

COMPARISONS = ORDERINGS | {Op.EQ, Op.NE}


def aimed(
    pattern: Term, target: Term, variables: Sequence[Symbol], normal: Normaliser
) -> dict[Symbol, Term]:
    """Values for some of the variables. Two comparisons are aimed to flip at the same place."""
    if not (_have_one_head(pattern, target) or _compare(pattern, target)):
        return {}
    own = {replace(symbol, role=Role.UNKNOWN): symbol for symbol in variables}  # Low has them too
    pattern = substitute(pattern, {symbol: var(renamed) for renamed, symbol in own.items()})
    numbers = [symbol for symbol in own if is_numeric(symbol.sort)]
    found = _matched(pattern, target, [symbol for symbol in own if symbol not in numbers])
    gaps = list(_gaps(substitute(pattern, found), target, numbers, normal))
    found |= solved_together(numbers, gaps, normal)
    rest = {symbol: any_value(symbol.sort) for symbol in own}
    fitted = ((s, as_sort(substitute(value, rest), s.sort)) for s, value in found.items())
    return {own[symbol]: value for symbol, value in fitted if value}


def _matched(pattern: Term, target: Term, variables: Sequence[Symbol]) -> dict[Symbol, Term]:
    """Values for variables that are no numbers, from calls of one function."""
    found: dict[Symbol, Term] = {}
    calls = [term for term in subterms(target) if term.op is Op.APPLY]
    for call in (t for t in subterms(pattern) if t.op is Op.APPLY and t.free & set(variables)):
        for other in (each for each in calls if each.ref == call.ref):
            for mine, theirs in zip(call.args, other.args, strict=True):
                found |= match(mine, theirs, variables) or {}
    return found


def _gaps(
    mine: Term, theirs: Term, unknowns: Collection[Symbol], normal: Normaliser
) -> Iterator[Term]:
    """Terms in the unknowns that are 0 where the two are the same, whatever the secrets."""
    if mine.free.isdisjoint(unknowns):
        return
    comparing = _compare(mine, theirs)
    own = normal(build(Op.SUB, *mine.args) if comparing else mine)
    factors = {f for m in normal.polynomial(own) for f in m if f.secret}
    if is_numeric(own.sort) and all(factor.free.isdisjoint(unknowns) for factor in factors):
        if comparing:
            atoms = [atom for atom in secret_atoms(own) if atom.secret]
            gap = replaced(own, _boundary(theirs, atoms, normal))
            yield from _coefficients(normal(gap), atoms, normal)
        elif is_numeric(theirs.sort) and (join(own.sort, theirs.sort) or not is_vector(theirs)):
            yield from _coefficients(normal(build(Op.SUB, own, theirs)), factors, normal)
    elif _have_one_head(mine, theirs):
        for pair in zip(mine.args, theirs.args, strict=True):
            yield from _gaps(*pair, unknowns, normal)


def _boundary(comparison: Term, atoms: Collection[Term], normal: Normaliser) -> dict[Term, Term]:
    """One of the atoms, with the value at which the two sides are equal."""
    gap = normal(build(Op.SUB, *comparison.args))
    for atom in (each for each in secret_atoms(gap) if each in atoms and is_numeric(each.sort)):
        symbol = var(Symbol("boundary", atom.sort, Role.BOUND))
        if value := solution(symbol, replaced(gap, {atom: symbol}), ZERO):
            return {atom: value}
    return {}


def _coefficients(form: Term, secrets: Collection[Term], normal: Normaliser) -> Iterator[Term]:
    groups: dict[Monomial, Polynomial] = {}
    for monomial, c in normal.polynomial(form).items():
        key = tuple(factor for factor in monomial if factor in secrets)
        groups.setdefault(key, {})[tuple(f for f in monomial if f not in secrets)] = c
    return map(normal.term, groups.values())


def _have_one_head(one: Term, two: Term) -> bool:
    same = (one.op, one.ref, len(one.args)) == (two.op, two.ref, len(two.args))
    return same and all(join(a.sort, b.sort) for a, b in zip(one.args, two.args, strict=True))


def _compare(*terms: Term) -> bool:
    return all(term.op in COMPARISONS and is_numeric(term.args[0].sort) for term in terms)
