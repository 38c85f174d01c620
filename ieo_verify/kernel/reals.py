"""Exact real numbers, closed under arithmetic, `exp` and `log`.

A number that is not rational is a quotient of formal sums of products of powers. Two numbers are
equal when their difference cancels formally, and ordered when intervals separate them. If neither
happens the comparison raises Undecided, so no answer rests on rounding or on a conjecture. The root
of some equations is a further kind of base, which makes those equations cancel too.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache, reduce
from typing import TypeAlias

from ..core.roots import Root
from ..core.sorts import REAL
from ..core.terms import Op, Term, build, literal
from .errors import Undecided
from .intervals import Interval

Rational: TypeAlias = int | Fraction
Number: TypeAlias = "Rational | Irrational"

# A base is an integer above 1, whose power lies between 0 and 1; exp of a sum; or, to a whole
# power, log of a sum, a sum itself (ADD), or a coordinate of a root.
_Base: TypeAlias = "int | tuple[Op, _Sum] | Coordinate"
_Product: TypeAlias = "frozenset[tuple[_Base, Rational]]"
_Sum: TypeAlias = "frozenset[tuple[_Product, Rational]]"

_UNIT: _Product = frozenset()
_ONE: _Sum = frozenset({(_UNIT, 1)})
_E: _Base = (Op.EXP, _ONE)
_DIGITS = (30, 300)
_MOST_BITS = 10_000
_MOST_TERMS = 20_000


@dataclass(frozen=True, eq=False)
class Irrational:
    top: _Sum
    bottom: _Sum = _ONE
    _bounds: dict[int, Interval] = field(default_factory=dict, repr=False)

    def bounds(self, digits: int = _DIGITS[0]) -> Interval:
        if digits not in self._bounds:
            inverse = _enclose(self.bottom, digits).inverse()
            self._bounds[digits] = _enclose(self.top, digits) * inverse
        return self._bounds[digits]

    def __add__(self, other: Number) -> Number:
        top, bottom = _parts(other)
        if bottom == self.bottom:
            return _quotient(_sum([*self.top, *top]), bottom)
        crossed = _sum([*_times(self.top, bottom), *_times(top, self.bottom)])
        return _quotient(crossed, _times(self.bottom, bottom))

    def __mul__(self, other: Number) -> Number:
        top, bottom = _parts(other)
        return _quotient(_times(self.top, top), _times(self.bottom, bottom))

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Number:
        return self * -1

    def __sub__(self, other: Number) -> Number:
        return self + -other

    def __rsub__(self, other: Number) -> Number:
        return -self + other

    def __abs__(self) -> Number:
        return -self if self < 0 else self

    def __floor__(self) -> int:
        bounds = self.bounds(_DIGITS[0])
        guess = math.floor(bounds.high)
        if guess <= bounds.low or guess <= self:
            return guess
        if guess - 1 <= self:
            return guess - 1
        raise Undecided("a number is too large")

    def _compare(self, other: Number) -> int:
        if isinstance(other, Irrational) and (self.top, self.bottom) == (other.top, other.bottom):
            return 0
        for digits in _DIGITS:
            mine, theirs = self.bounds(digits), bounds_of(other, digits)
            if mine.high < theirs.low:
                return -1
            if mine.low > theirs.high:
                return 1
            difference = self - other
            if not isinstance(difference, Irrational):
                return (difference > 0) - (difference < 0)
            if any(each.cancels(difference) for each in _coordinates(difference.top)):
                return 0
        raise Undecided("two numbers are too close to compare")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, int | Fraction | Irrational) and self._compare(other) == 0

    def __lt__(self, other: Number) -> bool:
        return self._compare(other) < 0

    def __le__(self, other: Number) -> bool:
        return self._compare(other) <= 0

    def __gt__(self, other: Number) -> bool:
        return self._compare(other) > 0

    def __ge__(self, other: Number) -> bool:
        return self._compare(other) >= 0

    def __float__(self) -> float:
        return float((self.bounds().low + self.bounds().high) / 2)

    def __hash__(self) -> int:
        return hash(float(self.bounds().high))

    def __str__(self) -> str:
        return _spell(as_term(self))

    __repr__ = __str__


@dataclass(eq=False)
class Coordinate:
    """Any number near `root`; and that root itself, once `kernel.roots` has given it `zeros`."""

    root: Root
    zeros: tuple[Number, ...] = ()

    @property
    def number(self) -> Irrational:
        return _power(self, 1)

    def bounds(self, digits: int) -> Interval:
        near, radius = self.root.near[self.root.coordinate], self.root.radius
        low, high = (Interval.around(end, digits) for end in (near - radius, near + radius))
        return Interval(low.low, high.high, digits)

    def cancels(self, number: Irrational) -> bool:
        """Whether the number is one of the zeros times a finite factor."""
        for zero, _ in map(_parts, self.zeros):
            one = frozenset(list(zero)[:1])
            for term in number.top if len(zero) == len(number.top) else ():
                factor, _ = _parts(_quotient(frozenset({term}), one))
                if _times(zero, factor) == number.top:
                    return bool(_enclose(factor, _DIGITS[0]))
        return False

    def slope(self, number: Number, digits: int) -> Interval:
        """Holds the derivative of the number by this coordinate, all over the box."""
        top, bottom = _parts(number)
        rise = self._rise(top, digits) + bounds_of(-number, digits) * self._rise(bottom, digits)
        return rise * _enclose(bottom, digits).inverse()

    def _rise(self, total: _Sum, digits: int) -> Interval:
        result = Interval.around(0, digits)
        for product, coefficient in total:
            for base, power in product:
                if self not in _coordinates(_power(base, 1).top):
                    continue
                inner, lowered = Interval.around(1, digits), -1
                if isinstance(base, tuple):
                    inner, lowered = self._rise(base[1], digits), -(base[0] is not Op.EXP)
                    if base[0] is Op.LOG:
                        inner *= _enclose(base[1], digits).inverse()
                outer = _product([*product, (base, lowered)], coefficient * power)
                result += _enclose(frozenset({outer}), digits) * inner
        return result


@lru_cache(maxsize=4096)
def _coordinates(total: _Sum) -> frozenset[Coordinate]:
    bases = [base for product, _ in total for base, _ in product]
    inner = (_coordinates(base[1]) for base in bases if isinstance(base, tuple))
    return frozenset(base for base in bases if isinstance(base, Coordinate)).union(*inner)


def bounds_of(number: Number, digits: int) -> Interval:
    if isinstance(number, Irrational):
        return number.bounds(digits)
    return Interval.around(number, digits)


def are_apart(left: Number, right: Number) -> bool:
    """Whether intervals alone show that they differ."""
    one, two = bounds_of(left, _DIGITS[0]), bounds_of(right, _DIGITS[0])
    return one.high < two.low or two.high < one.low


def bounded(number: Number) -> Number:
    """The number, as an int if it is one. Repeated squaring ends here, not in exhausted memory."""
    if isinstance(number, int | Fraction):
        if max(number.numerator.bit_length(), number.denominator.bit_length()) > _MOST_BITS:
            raise Undecided("a number is too large")
        return number.numerator if number.denominator == 1 else number
    return number


def divide(left: Number, right: Number) -> Number:
    if right == 0:
        return 0
    if isinstance(right, Irrational):
        return left * _quotient(right.bottom, right.top)
    return bounded(left * (1 / Fraction(right)))


def exp(number: Number) -> Number:
    top, bottom = _parts(number)
    if bottom != _ONE:
        top = _times(top, _power((Op.ADD, bottom), -1).top)
    result: Number = 1
    for product, coefficient in top:
        result = result * _exp_of_multiple(product, coefficient)
    return bounded(result)


def _exp_of_multiple(product: _Product, coefficient: Rational) -> Number:
    match list(product):
        case [((Op.LOG, inner), 1)]:
            value = _quotient(inner, _ONE)
            if isinstance(value, int):
                return _quotient(_sum([_product([(value, coefficient)])]), _ONE)
            if abs(coefficient) == 1:
                return value if coefficient == 1 else divide(1, value)
    return _power((Op.EXP, frozenset({(product, 1)})), coefficient)


def _power(base: _Base, power: Rational) -> Irrational:
    return Irrational(frozenset({(frozenset({(base, power)}), 1)}))


def log(number: Number) -> Number:
    if number <= 0:
        return 0
    top, bottom = _parts(number)
    return _log_of_size(top) - _log_of_size(bottom)


@lru_cache(maxsize=4096)
def _log_of_size(total: _Sum) -> Number:
    """log |total|. Dividing by the largest term first gives proportional sums one logarithm."""
    if len(total) > 1:
        size = {t: _enclose(frozenset({(t[0], abs(t[1]))}), _DIGITS[0]).high for t in total}
        largest = frozenset({max(total, key=size.__getitem__)})
        rest, _ = _parts(abs(_quotient(total, largest)))
        return _log_of_size(largest) + _formal_log(rest)
    [(product, coefficient)] = total
    result = _log_of_integer(abs(coefficient.numerator)) - _log_of_integer(coefficient.denominator)
    for base, power in product:
        if isinstance(base, int):
            result += power * _log_of_integer(base)
        elif isinstance(base, tuple) and base[0] is Op.EXP:
            result += power * _quotient(base[1], _ONE)
        else:
            result += power * _formal_log(_parts(abs(_power(base, 1)))[0])
    return bounded(result)


def _log_of_integer(number: int) -> Number:
    result: Number = 0
    factor = 2
    while number > 1:
        if factor > 1000 or factor * factor > number:
            factor = number  # a factor that is not prime can only leave a comparison undecided
        if number % factor:
            factor += 1
        else:
            number //= factor
            result += _formal_log(_parts(factor)[0])
    return result


def _formal_log(total: _Sum) -> Irrational:
    return _power((Op.LOG, total), 1)


def _parts(number: Number) -> tuple[_Sum, _Sum]:
    if isinstance(number, Irrational):
        return number.top, number.bottom
    if not isinstance(number, int | Fraction):
        raise Undecided("an irrational number meets what is no number")
    return _sum([(_UNIT, number)]), _ONE


def _sum(terms: Iterable[tuple[_Product, Rational]]) -> _Sum:
    total: dict[_Product, Rational] = {}
    for product, coefficient in terms:
        total[product] = total[product] + coefficient if product in total else coefficient
        bounded(total[product])
    return frozenset(term for term in total.items() if term[1])


def _product(
    factors: Iterable[tuple[_Base, Rational]], coefficient: Rational = 1
) -> tuple[_Product, Rational]:
    powers: dict[_Base, Rational] = {}
    for base, power in factors:
        powers[base] = powers[base] + power if base in powers else power
    for base, power in powers.items():
        if isinstance(base, int):
            whole = math.floor(power)
            if abs(whole) * base.bit_length() > _MOST_BITS:
                raise Undecided("a number is too large")
            powers[base], coefficient = power - whole, coefficient * Fraction(base) ** whole
    return frozenset(factor for factor in powers.items() if factor[1]), coefficient


def _times(left: _Sum, right: _Sum) -> _Sum:
    if _ONE in (left, right):
        return left if right == _ONE else right
    if len(left) * len(right) > _MOST_TERMS:
        raise Undecided("a number has too many terms")
    return _sum(_product([*p, *q], a * b) for p, a in left for q, b in right)


def _quotient(top: _Sum, bottom: _Sum) -> Number:
    if not top:
        return 0
    product, coefficient = next(iter(bottom))
    if len(top) == len(bottom):
        ratio = dict(top).get(product, 0) / Fraction(coefficient)
        if top == frozenset((p, c * ratio) for p, c in bottom):
            return bounded(ratio)
    if len(bottom) == 1 and bottom != _ONE:
        inverse = _product([(base, -power) for base, power in product], 1 / Fraction(coefficient))
        return _quotient(_times(top, frozenset({inverse})), _ONE)
    return Irrational(top, bottom)


@lru_cache(maxsize=8192)
def _enclose(total: _Sum, digits: int) -> Interval:
    result = Interval.around(0, digits)
    for product, coefficient in sorted(total, key=lambda term: _key(term[0])):
        term = Interval.around(coefficient, digits)
        for base, power in sorted(product, key=lambda factor: _key(frozenset({factor}))):
            term *= _enclose_power(base, power, digits)
        result += term
    return result


@lru_cache(maxsize=8192)
def _enclose_power(base: _Base, power: Rational, digits: int) -> Interval:
    exponent = Interval.around(power, digits)
    if isinstance(base, int):
        return (Interval.around(base, digits).log() * exponent).exp()
    if isinstance(base, Coordinate):
        inner = base.bounds(digits)
    elif base[0] is Op.EXP:
        return (_enclose(base[1], digits) * exponent).exp()
    else:
        inner = _enclose(base[1], digits)
        inner = inner.log() if base[0] is Op.LOG else inner
    times = abs(int(power))
    if times > 100:
        raise Undecided("a number is too large")
    result = reduce(Interval.__mul__, [inner] * times)
    return result if power > 0 else result.inverse()


@lru_cache(maxsize=8192)
def _key(product: _Product) -> str:
    """Orders products the same way under every hash seed."""
    return _spell(_product_term(product, 1)) if product else "~"


def as_term(number: Number) -> Term:
    """A closed term with this value."""
    top, bottom = _parts(number)
    return _sum_term(top) if bottom == _ONE else build(Op.DIV, _sum_term(top), _sum_term(bottom))


def _sum_term(total: _Sum) -> Term:
    terms = [_product_term(*term) for term in sorted(total, key=lambda term: _key(term[0]))]
    return build(Op.ADD, *terms) if len(terms) > 1 else next(iter(terms), literal(0, REAL))


def _product_term(product: _Product, coefficient: Rational) -> Term:
    factors: list[Term] = []
    for base, power in product:
        if isinstance(base, int):
            logarithm = build(Op.LOG, literal(base, REAL))
            factors.append(build(Op.EXP, build(Op.MUL, literal(power, REAL), logarithm)))
        elif isinstance(base, tuple) and base[0] is Op.EXP:
            factors.append(build(Op.EXP, _sum_term(_times(base[1], _parts(power)[0]))))
        else:
            factor = base.root.term if isinstance(base, Coordinate) else _sum_term(base[1])
            if isinstance(base, tuple) and base[0] is Op.LOG:
                factor = build(Op.LOG, factor)
            factor = factor if power > 0 else build(Op.DIV, literal(1), factor)
            factors += [factor] * abs(int(power))
    scale = [] if coefficient == 1 and factors else [literal(coefficient, REAL)]
    return reduce(lambda a, b: build(Op.MUL, a, b), scale + sorted(factors, key=_spell))


def _spell(term: Term) -> str:
    args = [_spell(arg) for arg in term.args]
    match term.op:
        case Op.VALUE:
            return str(term.ref)
        case Op.ROOT:
            return f"root(near {float(term.ref.near[term.ref.coordinate])})"
        case Op.ADD:
            return " + ".join(args).replace("+ -", "- ")
        case Op.MUL:
            return "-" + args[1] if args[0] == "-1" else " * ".join(args)
        case Op.DIV:
            return " / ".join(f"({arg})" if " " in arg else arg for arg in args)
        case _:
            return f"{term.op}({args[0]})"
