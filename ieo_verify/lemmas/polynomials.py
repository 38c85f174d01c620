"""Polynomials with rational coefficients, whose unknowns are terms."""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction
from functools import reduce
from typing import TypeAlias

from ..core.sorts import INT, item_of
from ..core.terms import Op, Term, build, literal

Monomial: TypeAlias = tuple[Term, ...]
Polynomial: TypeAlias = dict[Monomial, int | Fraction]

# Past these, a sum or product stays as it is written, so that normalising never explodes.
MOST_MONOMIALS = 64
_MOST_FACTORS = 8
_MOST_BITS = 512


def add(polynomials: Iterable[Polynomial]) -> Polynomial:
    total: Polynomial = {}
    for polynomial in polynomials:
        for monomial, coefficient in polynomial.items():
            total[monomial] = total[monomial] + coefficient if monomial in total else coefficient
    return {monomial: coefficient for monomial, coefficient in total.items() if coefficient}


def scale(polynomial: Polynomial, factor: int | Fraction) -> Polynomial:
    return {monomial: c * factor for monomial, c in polynomial.items()} if factor else {}


def constant_of(polynomial: Polynomial) -> int | Fraction | None:
    return None if any(polynomial) else polynomial.get((), 0)


def without(monomial: Monomial, factor: Term) -> Monomial:
    position = monomial.index(factor)
    return monomial[:position] + monomial[position + 1 :]


def is_small(polynomial: Polynomial) -> bool:
    return len(polynomial) <= MOST_MONOMIALS and all(
        len(m) <= _MOST_FACTORS and (c.numerator * c.denominator).bit_length() <= _MOST_BITS
        for m, c in polynomial.items()
    )


def is_whole(monomial: Monomial) -> bool:
    return all(item_of(factor.sort) == INT for factor in monomial)


def written(polynomial: Polynomial) -> Term:
    """The polynomial as a person would write it."""
    result: Term | None = None
    for monomial, c in sorted(polynomial.items(), key=lambda item: (item[1] < 0, not item[0])):
        top, bottom = abs(c.numerator), c.denominator
        factors = monomial if monomial and top == 1 else (literal(top), *monomial)
        product = reduce(lambda a, b: build(Op.MUL, a, b), factors)
        product = product if bottom == 1 else build(Op.DIV, product, literal(bottom))
        if result is None:
            result = product if c > 0 else build(Op.NEG, product)
        else:
            result = build(Op.ADD if c > 0 else Op.SUB, result, product)
    return result or literal(0)
