"""Terms that are a signal plus continuous noise, and the terms that are made of such."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

from ...core.draws import draws_in, law_of
from ...core.sorts import INT, REAL, Vector
from ...core.terms import Op, Role, Symbol, Term, build, fill, is_vector, literal, subterms, var
from ...core.traversal import is_ground, transform
from ...core.worlds import Structure
from ..errors import Undecided
from ..evaluate import evaluate

CONTINUOUS = ("normal", "laplace", "gumbel")
_LINEAR = (Op.ADD, Op.SUB, Op.NEG, Op.MUL, Op.DIV)


def is_continuous(draw: Symbol) -> bool:
    return law_of(draw).name in CONTINUOUS


def rational(term: Term) -> Fraction | None:
    """The term's value, if that is one rational number in every structure."""
    if term.free or term.sort not in (INT, REAL):
        return None
    if all(each.op not in (Op.APPLY, Op.FORALL) for each in subterms(term)):
        with suppress(Undecided):
            if isinstance(value := evaluate(term, Structure(), {}), int | Fraction):
                return Fraction(value)
    return None


def linear(root: Term) -> dict[Term, Fraction]:
    """The term as a sum of multiples of other terms."""
    weights = {root: Fraction(1)}
    found = {}
    for term in reversed(list(subterms(root, enter=lambda term: term.op in _LINEAR))):
        if weight := weights.get(term):
            if not (inside := _summands(term)):
                found[term] = weight
            for each, factor in inside:
                weights[each] = weights.get(each, 0) + weight * factor
    return found


def _summands(term: Term) -> Sequence[tuple[Term, int | Fraction]]:
    match term.op, term.args:
        case Op.ADD, args:
            return [(arg, 1) for arg in args]
        case Op.SUB, (left, right):
            return [(left, 1), (right, -1)]
        case Op.NEG, (only,):
            return [(only, -1)]
        case Op.MUL, (left, right) if factor := rational(left):
            return [(right, factor)]
        case Op.MUL | Op.DIV, (left, right) if factor := rational(right):
            return [(left, factor if term.op is Op.MUL else 1 / factor)]
    return ()


def scaled(factor: Fraction, term: Term) -> Term:
    return term if factor == 1 else build(Op.MUL, literal(factor), term)


class Additive(NamedTuple):
    """`signal`, which has no draw, plus multiples of standard draws: one, or several normals."""

    signal: Term
    noise: dict[Symbol, Fraction]

    @property
    def law(self) -> str:
        return law_of(next(iter(self.noise))).name

    @property
    def spread(self) -> Fraction:
        """The square of the noise's scale."""
        return sum((factor**2 for factor in self.noise.values()), Fraction(0))


def additive(term: Term) -> Additive | None:
    """Only where each entry has noise of its own."""
    noise, rest = {}, []
    for each, factor in linear(term).items() if is_ground(term) else ():
        if not draws_in([each]):
            rest.append(scaled(factor, each))
        elif each.op is Op.SYMBOL and is_continuous(each.ref):
            noise[each.ref] = factor
        else:
            return None
    alike = len(noise) == 1 or {law_of(draw).name for draw in noise} == {"normal"}
    if not alike or any(is_vector(var(draw)) != is_vector(term) for draw in noise):
        return None
    signal = build(Op.ADD, *rest) if rest[1:] else rest[0] if rest else literal(0)
    if isinstance(term.sort, Vector) and not is_vector(signal):
        signal = fill(signal, term.sort)
    return Additive(signal, noise)


def replaced(terms: Sequence[Term], old: Term, new: Term) -> tuple[Term, ...]:
    return tuple(transform(term, lambda each: new if each is old else each) for term in terms)


def blurs(terms: Sequence[Term]) -> tuple[list[Additive], tuple[Term, ...]]:
    """The largest additive subterms whose draws occur nowhere else; and the terms without them.

    A bound variable takes the place of each.
    """
    found: list[Additive] = []
    rest = tuple(terms)
    for term in reversed(list(subterms(*terms))):
        smooth = any(s.role is Role.DRAW and is_continuous(s) for s in term.free)
        if smooth and (blur := additive(term)) and blur.noise.keys() <= set(draws_in(rest)):
            heard = var(Symbol(f"blur {len(found)}", term.sort, Role.BOUND))
            without = replaced(rest, term, heard)
            if blur.noise.keys().isdisjoint(draws_in(without)):
                found.append(blur)
                rest = without
    return found, rest


def unshared(terms: Sequence[Term]) -> list[Additive | None]:
    """For each term, its additive form if it has one and shares no draw with another term."""
    users = Counter(draw for term in terms for draw in draws_in([term]))
    forms = map(additive, terms)
    return [f if f and all(users[draw] == 1 for draw in f.noise) else None for f in forms]
