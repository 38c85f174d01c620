"""Chances that depend on real secrets, as formal quotients of polynomials."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from ...core.terms import Term
from ...deadline import tick
from ..errors import Undecided

Rational: TypeAlias = int | Fraction
Monomial: TypeAlias = frozenset[tuple[Hashable, Rational]]
Polynomial: TypeAlias = frozenset[tuple[Monomial, Rational]]

_MOST_TERMS = 200_000


class Growth(NamedTuple):
    """The variable exp(vector[entry]). It is positive, and so has every rational power."""

    vector: Term
    entry: int


def _collected(terms: Iterable[tuple[Hashable, Rational]]) -> frozenset[tuple[Hashable, Rational]]:
    total: dict[Hashable, Rational] = {}
    for key, amount in terms:
        total[key] = total.get(key, 0) + amount
    return frozenset(term for term in total.items() if term[1])


def _sum(terms: Iterable[tuple[Monomial, Rational]]) -> Polynomial:
    return _collected(terms)  # type: ignore[return-value]


def _times(left: Polynomial, right: Polynomial) -> Polynomial:
    tick()
    if len(left) * len(right) > _MOST_TERMS:
        raise Undecided("a chance has too many terms")
    return _sum((_collected([*m, *n]), a * b) for m, a in left for n, b in right)


class Ratio:
    """`top` over the product of `bottom`, whose factors are positive. It is false if it cancels."""

    def __init__(self, top: Polynomial, bottom: Counter[Polynomial] | None = None) -> None:
        self.top, self.bottom = top, bottom or Counter()

    @staticmethod
    def of(number: Ratio | Rational) -> Ratio:
        if isinstance(number, int | Fraction):
            return Ratio(_sum([(frozenset(), number)]))
        if not isinstance(number, Ratio):
            raise Undecided("an irrational chance meets one that depends on a secret")
        return number

    @staticmethod
    def variable(name: Hashable) -> Ratio:
        return Ratio(frozenset({(frozenset({(name, 1)}), 1)}))

    @staticmethod
    def shares(weights: list[Monomial]) -> list[Ratio]:
        """Each of these positive weights, over their sum."""
        whole = Counter([_sum((weight, 1) for weight in weights)])
        return [Ratio(frozenset({(weight, 1)}), whole) for weight in weights]

    def over(self, bottom: Counter[Polynomial]) -> Polynomial:
        """Its numerator, over a multiple of its denominator."""
        top = self.top
        for factor in (bottom - self.bottom).elements():
            top = _times(top, factor)
        return top

    def __add__(self, other: Ratio | Rational) -> Ratio:
        other = Ratio.of(other)
        bottom = self.bottom | other.bottom
        return Ratio(_sum([*self.over(bottom), *other.over(bottom)]), bottom)

    def __mul__(self, other: Ratio | Rational) -> Ratio:
        other = Ratio.of(other)
        top = _times(self.top, other.top)
        return Ratio(top, self.bottom + other.bottom if top else None)

    __radd__ = __add__
    __rmul__ = __mul__

    def __sub__(self, other: Ratio | Rational) -> Ratio:
        return self + other * -1

    def __rsub__(self, other: Rational) -> Ratio:
        return self * -1 + other

    def __bool__(self) -> bool:
        return bool(self.top)

    def floor(self) -> Fraction:
        """A lower bound, whatever the variables are; 0 where no better one shows.

        A product of powers of positive variables is at most the largest of them, to its degree.
        """
        top, bottom = dict(self.top), dict(Ratio.of(1).over(self.bottom))
        positive = all(isinstance(name, Growth) for monomial in top for name, _ in monomial)
        if not top or not positive or min(top.values()) < 0:
            return Fraction(0)
        if not all(m in top or (m and corners(m) <= top.keys()) for m in bottom):
            return Fraction(0)
        return Fraction(min(top.values()), sum(bottom.values()))


def corners(monomial: Monomial) -> set[Monomial]:
    """Monomials of which one is always at least as large."""
    degree = sum(power for _, power in monomial)
    if not monomial or any(power * degree <= 0 for _, power in monomial):
        return {monomial}
    return {frozenset({(name, degree)}) for name, _ in monomial}
