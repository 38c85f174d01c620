"""Exact real numbers, against mpmath at a far higher precision."""

import contextlib
import itertools
import math
import operator
import random
from decimal import Decimal
from fractions import Fraction as F

import mpmath
import pytest

from ieo_verify.core.worlds import Structure
from ieo_verify.kernel.errors import Undecided
from ieo_verify.kernel.evaluate import evaluate
from ieo_verify.kernel.intervals import Interval
from ieo_verify.kernel.reals import Irrational, as_term, bounded, divide, exp, log

mp = mpmath.mp.clone()
mp.dps = 120
TINY = mp.mpf(10) ** -90
E = exp(1)


def precise(number):
    number = F(number)
    return mp.mpf(number.numerator) / number.denominator


def both(random, depth):
    """A random number, as the kernel has it and as mpmath has it."""
    if depth == 0:
        number = random.choice([1, 2, 3, 6, 12, -1, -2, F(1, 2), F(-3, 2), F(4, 9)])
        return number, precise(number)
    (x, a), (y, b) = both(random, depth - 1), both(random, random.randrange(depth))
    match random.choice(["exp", "exp", "log", "log", "/", "/", "+", "-", "*", "*", "abs"]):
        case "exp" if abs(a) < 50:
            return exp(x), mp.exp(a)
        case "log" if abs(a) > TINY:
            return log(abs(x)), mp.log(abs(a))
        case "/" if abs(b) > TINY:
            return divide(x, y), a / b
        case "+":
            return x + y, a + b
        case "-":
            return y - x, b - a
        case "*":
            return x * y, a * b
    return abs(-x), abs(a)


@pytest.mark.parametrize("seed", range(12))
def test_random_numbers_have_the_value_and_order_that_mpmath_gives(seed):
    draw, decided = random.Random(seed), 0
    for _ in range(20):
        try:
            (x, a), (y, b) = both(draw, draw.choice((2, 3, 4))), both(draw, 2)
            order = (x < y, x <= y, x == y, x >= y, x > y)
            again, whole = evaluate(as_term(x), Structure(), {}) == x, math.floor(x)
        except Undecided:
            continue
        decided += 1
        sign = 0 if abs(a - b) < TINY else mp.sign(a - b)
        assert order == (sign < 0, sign <= 0, sign == 0, sign >= 0, sign > 0)
        assert again and whole == mp.floor(a + TINY)
        assert float(x) == pytest.approx(float(a))
        if isinstance(x, Irrational):
            assert precise(x.bounds().low) <= a <= precise(x.bounds().high)
            spelt = eval(str(x).replace("/", "*one/"), {"exp": mp.exp, "log": mp.log, "one": 1.0})
            assert float(spelt) == pytest.approx(float(a))
    assert decided >= 14


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (lambda: exp(F(1, 2)) * exp(F(1, 2)), lambda: E),
        (lambda: exp(0), lambda: 1),
        (lambda: log(exp(F(3, 2))), lambda: F(3, 2)),
        (lambda: log(12), lambda: 2 * log(2) + log(3)),
        (lambda: log(F(4, 9)), lambda: 2 * (log(2) - log(3))),
        (lambda: log(997 * 1009), lambda: log(997) + log(1009)),
        (lambda: log(49), lambda: 2 * log(7)),
        (lambda: exp(log(6)), lambda: 6),
        (lambda: exp(-2 * log(2)), lambda: F(1, 4)),
        (lambda: exp(log(2) * F(1, 2)) * exp(log(2) * F(3, 2)), lambda: 4),
        (lambda: log(exp(log(2) * F(1, 2))), lambda: log(2) * F(1, 2)),
        (lambda: exp(log(1 + E)), lambda: 1 + E),
        (lambda: exp(-log(1 + E)), lambda: divide(1, 1 + E)),
        (lambda: log(2 + 2 * E), lambda: log(2) + log(1 + E)),
        (lambda: log(E + E * E), lambda: 1 + log(1 + E)),
        (lambda: log(divide(E, 1 + E)), lambda: 1 - log(1 + E)),
        (lambda: log(log(2) * log(2)), lambda: 2 * log(log(2))),
        (lambda: divide(2 + 2 * E, 1 + E), lambda: 2),
        (lambda: divide(1, 1 + E) + divide(E, 1 + E), lambda: 1),
        (lambda: divide(E * E - 1, E - 1), lambda: E + 1),
        (lambda: divide(E, 2 * E * E), lambda: exp(-1) * F(1, 2)),
        (lambda: divide(E, E - E), lambda: 0),
        (lambda: log(1 - E), lambda: 0),
        (lambda: log(divide(-6, 1 - E)), lambda: log(6) - log(E - 1)),
        (lambda: log(divide(1 - E, 2 - E)), lambda: log(E - 1) - log(E - 2)),
        (lambda: log(-log(1 - exp(-1))), lambda: log(log(1 - exp(-1)) * -2) - log(2)),
        (lambda: log(2**61 - 1), lambda: -log(F(1, 2**61 - 1))),
        (lambda: divide(3 + 3 * E, 2 + 2 * E), lambda: F(3, 2)),
    ],
)
def test_identities_are_exact(left, right):
    assert left() == right() and hash(left()) == hash(right())
    assert not isinstance(left() - right(), Irrational)
    assert left() != right() + F(1, 10**200)


def test_each_pair_of_a_sample_adds_and_compares_rightly():
    sample = [
        (E, mp.e),
        (1 + E, 1 + mp.e),
        (divide(1, 1 + E), 1 / (1 + mp.e)),
        (divide(1, 2 + E), 1 / (2 + mp.e)),
        (divide(E, 1 + E), mp.e / (1 + mp.e)),
        (divide(1 + E, 2 + E), (1 + mp.e) / (2 + mp.e)),
        (log(E + exp(F(1, 2)) - 3), mp.log(mp.e + mp.sqrt(mp.e) - 3)),
        (log(-log(1 - exp(-1))), mp.log(-mp.log(1 - 1 / mp.e))),
        (log(divide(1 - 9 * E, 2 - E * E)), mp.log((1 - 9 * mp.e) / (2 - mp.e**2))),
    ]
    for (x, a), (y, b) in itertools.product(sample, repeat=2):
        assert float(x + y) == pytest.approx(float(a + b))
        assert (x < y, x <= y, x == y, x >= y, x > y) == (a < b, a <= b, a == b, a >= b, a > b)


def test_a_rational_difference_settles_the_order():
    step = F(1, 10**400)
    assert E - step < E < E + step and E + step > E > E - step
    # Different spellings of one number get different intervals.
    long_way = divide(E * E * E - 1, E * E + E + 1) + 1
    assert long_way == E and operator.eq(E, long_way)


def test_the_floor_of_a_whole_number_in_disguise():
    assert math.floor(Irrational((2 + 2 * E).top, (1 + E).top)) == 2


def test_the_floor_of_a_large_number_is_right_or_given_up():
    for power in range(240, 280):
        with contextlib.suppress(Undecided):
            assert math.floor(exp(F(power, 4))) == mp.floor(mp.exp(mp.mpf(power) / 4))


def test_proportional_sums_have_a_rational_quotient():
    assert repr(divide(3 + 3 * E, 2 + 2 * E)) == "Fraction(3, 2)"


def test_a_common_denominator_is_kept():
    assert str(divide(1, 1 + E) + divide(1, 1 + E)) == "2 / (exp(1) + 1)"


def test_close_numbers_are_told_apart_or_given_up():
    assert exp(F(1, 10**100)) > 1 > exp(F(-1, 10**100))
    assert [math.floor(exp(F(sign, 10**100))) for sign in (1, -1)] == [1, 0]
    with pytest.raises(Undecided):
        operator.lt(1, exp(F(1, 10**400)))


@pytest.mark.parametrize(
    "work",
    [
        lambda: math.floor(exp(200)),
        lambda: float(exp(10**6)),
        lambda: exp(log(2) * 10**12),
        lambda: exp(log(2) * -(10**12)),
        lambda: float(divide(1, math.prod([log(3)] * 101))),
        lambda: Interval(Decimal(0), Decimal(10**7), 5).exp(),
        lambda: bounded(F(1, 2**10_000)),
        lambda: E * 2**10_000,
        lambda: float(math.prod([log(3)] * 101)),
        lambda: operator.mul(*[sum(exp(n) for n in range(150))] * 2),
        lambda: Interval(Decimal(0), Decimal(1), 5).inverse(),
        lambda: Interval(Decimal(-1), Decimal(0), 5).inverse(),
        lambda: Interval(Decimal(0), Decimal(1), 5).log(),
    ],
)
def test_what_is_out_of_reach_is_undecided(work):
    with pytest.raises(Undecided):
        work()


def test_an_irrational_number_equals_nothing_but_numbers():
    assert E != "e" and E != (E,)


def test_numbers_are_spelt_as_one_would_write_them():
    spelt = [str(n) for n in (log(2) + F(1, 2), -E, 3 * E - 1, divide(E, 1 + E), divide(1, log(2)))]
    assert spelt == [
        "log(2) + 1/2",
        "-exp(1)",
        "3 * exp(1) - 1",
        "exp(1) / (exp(1) + 1)",
        "1 / log(2)",
    ]


@pytest.mark.parametrize("seed", range(3))
def test_intervals_round_outwards(seed):
    """At three digits every rounding shows."""
    draw = random.Random(seed)

    def interval(least):
        low, high = sorted(Decimal(draw.randrange(least, 999)) / 100 for _ in range(2))
        return Interval(low, high, 3)

    def holds(result, values):
        low, high, values = precise(result.low), precise(result.high), list(values)
        slack = max(map(abs, values)) / 30 + TINY
        return min(values) - slack <= low <= min(values) + TINY and (
            max(values) - TINY <= high <= max(values) + slack
        )

    def ends(each):
        return [precise(each.low), precise(each.high)]

    for _ in range(30):
        x, y, positive = interval(-999), interval(-999), interval(1)
        third = F(draw.randrange(-99, 99), 7)
        assert holds(Interval.around(third, 3), [precise(third)])
        assert holds(x + y, [a + b for a in ends(x) for b in ends(y)])
        assert holds(x * y, [a * b for a in ends(x) for b in ends(y)])
        assert holds(x.exp(), map(mp.exp, ends(x)))
        assert holds(positive.log(), map(mp.log, ends(positive)))
        assert holds(positive.inverse(), [1 / a for a in ends(positive)])


def test_a_sum_is_spelt_in_one_order_under_every_hash_seed():
    spelt = as_term(sum(exp(n) for n in (5, 2, 8, 1, 7, 3, 6, 4)))
    assert [evaluate(each, Structure(), {}) for each in spelt.args] == [*map(exp, range(1, 9))]
