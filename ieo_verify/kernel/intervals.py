"""Decimal intervals that are certain to hold a real number: every rounding is outwards."""

from __future__ import annotations

from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from fractions import Fraction
from functools import cache

from .errors import Undecided


@cache
def _contexts(digits: int) -> tuple[Context, Context]:
    return Context(digits, ROUND_FLOOR), Context(digits, ROUND_CEILING)


@dataclass(frozen=True, slots=True)
class Interval:
    low: Decimal
    high: Decimal
    digits: int

    @staticmethod
    def around(number: int | Fraction, digits: int) -> Interval:
        down, up = _contexts(digits)
        top, bottom = number.numerator, number.denominator
        return Interval(down.divide(top, bottom), up.divide(top, bottom), digits)

    def __add__(self, other: Interval) -> Interval:
        down, up = _contexts(self.digits)
        return Interval(down.add(self.low, other.low), up.add(self.high, other.high), self.digits)

    def __mul__(self, other: Interval) -> Interval:
        down, up = _contexts(self.digits)
        corners = [(a, b) for a in (self.low, self.high) for b in (other.low, other.high)]
        low = min(down.multiply(a, b) for a, b in corners)
        return Interval(low, max(up.multiply(a, b) for a, b in corners), self.digits)

    def inverse(self) -> Interval:
        if self.low <= 0 <= self.high:
            raise Undecided("a divisor is too close to zero")
        down, up = _contexts(self.digits)
        return Interval(down.divide(1, self.high), up.divide(1, self.low), self.digits)

    # `exp` and `ln` round to the nearest whatever the context says, so step one place outwards.

    def exp(self) -> Interval:
        if self.high > 10**5:
            raise Undecided("a number is too large")
        down, up = _contexts(self.digits)
        low, high = down.next_minus(down.exp(self.low)), up.next_plus(up.exp(self.high))
        return Interval(low, high, self.digits)

    def log(self) -> Interval:
        if self.low <= 0:
            raise Undecided("the argument of log is too close to zero")
        down, up = _contexts(self.digits)
        low, high = down.next_minus(down.ln(self.low)), up.next_plus(up.ln(self.high))
        return Interval(low, high, self.digits)
