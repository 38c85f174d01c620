"""A flat formula in the coordinates exp(t), where what is linear in the t is a polynomial.

If some exponents add up to another, their exps multiply to its exp. And where a formula compares
two sums of exponents, it compares two such products. A logarithm counts as an exponent.
"""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import reduce

from ..core.formulas import conjoin, equal
from ..core.sorts import is_numeric
from ..core.terms import Op, Term, build, is_vector, literal
from ..core.traversal import is_ground
from ..logic.flatten import ONE, ZERO, less
from .analysis import bounds_on, scalars_in
from .facts import Fact, cited, solved
from .normal import Normaliser
from .polynomials import Monomial, Polynomial, add, scale

_MOST_EXPONENTS = 20
_MOST_COMPARISONS = 200
_MOST_RELATIONS = 24
_HIGHEST_DEGREE = 12


def products(formula: Term) -> list[Fact]:
    """What holds of the exps in the formula, beyond that each grows with its exponent."""
    terms = [term for term in scalars_in(formula) if is_ground(term)]
    exponents = [term.args[0] for term in terms if term.op is Op.EXP]
    if not 0 < len(exponents) <= _MOST_EXPONENTS:
        return []
    normal, span = Normaliser(flat=True), _Span()
    forms = {t: normal.polynomial(normal(t)) for t in (ZERO, *exponents)}
    relations: list[Polynomial] = []
    for exponent, form in forms.items():
        if any(form) and (sum_of_others := span.combination(form)) is not None:
            relations.append(add([sum_of_others, {(exponent,): -1}]))
        elif any(form):
            span.extend(exponent, form)
    # That exp increases settles how two exponents compare, and how their exps do.
    settled = {*forms, *(term for term in terms if term.op is Op.EXP)}
    compared = (t for t in terms if _compares_numbers(t) and not settled.issuperset(t.args))
    for term in itertools.islice(compared, _MOST_COMPARISONS):
        relation = span.combination(normal.polynomial(normal(build(Op.SUB, *term.args))))
        if relation and not _is_a_difference(relation):
            relations += [relation] * (scale(relation, -1) not in relations)
    facts: list[Fact] = []
    for term in terms:  # a * exp(s) against exp(t) is log(a) + s against t
        if _compares_numbers(term) and (sides := _scaled_exps(term)):
            factor, s, t = sides
            facts.append(cited("exp of log", factor))
            relations.append(add([{(build(Op.LOG, factor),): 1, (s,): 1}, {(t,): -1}]))
    return facts + [fact for each in relations[:_MOST_RELATIONS] for fact in _multiplied(each)]


def _scaled_exps(comparison: Term) -> tuple[Term, Term, Term] | None:
    """a, s and t, if its sides compare as a * exp(s) and exp(t) do, for a number a > 1."""
    for scaled, plain in itertools.permutations(comparison.args):
        if scaled.op is Op.MUL and plain.op is scaled.args[1].op is Op.EXP:
            factor, power = scaled.args
            if factor.op is Op.VALUE and factor.ref > 0:
                [s], [t] = power.args, plain.args
                return (
                    (factor, s, t) if factor.ref > 1 else (literal(1 / Fraction(factor.ref)), t, s)
                )
    return None


class _Span:
    """The sums of rational multiples of some exponents, and a number."""

    def __init__(self) -> None:
        # Each row has a pivot, a polynomial, and the same as a combination of exponents.
        self._rows: list[tuple[Monomial, Polynomial, Polynomial]] = [((), {(): 1}, {(): 1})]

    def extend(self, exponent: Term, form: Polynomial) -> None:
        rest, explained = self._divided(form)
        pivot = next(iter(rest))
        own = add([{(exponent,): 1}, scale(explained, -1)])
        factor = 1 / Fraction(rest[pivot])
        self._rows.append((pivot, scale(rest, factor), scale(own, factor)))

    def combination(self, form: Polynomial) -> Polynomial | None:
        rest, explained = self._divided(form)
        return None if rest else explained

    def _divided(self, form: Polynomial) -> tuple[Polynomial, Polynomial]:
        explained: Polynomial = {}
        for pivot, row, combination in self._rows:
            if factor := form.get(pivot):
                form = add([form, scale(row, -factor)])
                explained = add([explained, scale(combination, factor)])
        return form, explained


def _compares_numbers(term: Term) -> bool:
    comparison = term.op in (Op.EQ, Op.LT, Op.LE)
    return comparison and all(is_numeric(arg.sort) and not is_vector(arg) for arg in term.args)


def _is_a_difference(relation: Polynomial) -> bool:
    return () not in relation and len(relation) == 2 and not sum(relation.values())


def _multiplied(relation: Polynomial) -> Iterator[Fact]:
    """The sign of a combination of exponents, as a comparison of two products."""
    counts = {monomial[0]: Fraction(c) for monomial, c in relation.items() if monomial}
    if not counts:
        return
    unit = Fraction(
        math.gcd(*(c.numerator for c in counts.values())),
        math.lcm(*(c.denominator for c in counts.values())),
    )
    if sum(map(abs, counts.values())) > _HIGHEST_DEGREE * unit:
        return
    powers = Counter({exponent: int(c / unit) for exponent, c in counts.items()})
    left, right = list(powers.elements()), list((-powers).elements())
    if offset := relation.get((), 0) / unit:
        shorter = min(left, right, key=len)
        shorter.append(number := literal(offset if shorter is left else -offset))
        yield cited("exp is positive", number)
        yield from bounds_on(build(Op.EXP, number))
    (s, one, first), (t, two, second) = _product(left), _product(right)
    ordered = conjoin([equal(less(s, t), less(one, two)), equal(less(t, s), less(two, one))])
    increases = cited("exp increases", s, t), cited("exp increases", t, s)
    yield solved(ordered, [first, second, *increases])


def _product(exponents: Sequence[Term]) -> tuple[Term, Term, Fact]:
    """Their sum, the product of their exps, and that this is the exp of that."""
    if not exponents:
        return ZERO, ONE, cited("exp of 0")
    sums = list(itertools.accumulate(exponents, lambda s, t: build(Op.ADD, s, t)))
    product = reduce(lambda a, b: build(Op.MUL, a, b), (build(Op.EXP, t) for t in exponents))
    steps = [cited("exp of a sum", s, t) for s, t in zip(sums, exponents[1:], strict=False)]
    return sums[-1], product, solved(equal(build(Op.EXP, sums[-1]), product), steps)
