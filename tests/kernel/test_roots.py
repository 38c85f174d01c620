"""Roots that exist have the value that mpmath gives them, and forged ones have none."""

from fractions import Fraction

import mpmath
import pytest

from ieo_verify.core.roots import Root, unknown
from ieo_verify.core.terms import var
from ieo_verify.core.traversal import substitute
from ieo_verify.core.worlds import Structure
from ieo_verify.kernel.errors import Rejected, Undecided
from ieo_verify.kernel.evaluate import evaluate
from ieo_verify.kernel.reals import Coordinate, as_term
from ieo_verify.kernel.residual import settle
from ieo_verify.kernel.vocabulary import Place, check_term
from ieo_verify.language import parse

TINY = Fraction(1, 10**9)


def term(text, *values):
    """Over a and b, which stand for the values, or else for the unknowns of a root."""
    spec = parse(f"secret a, b: Real assume a > 0 and b > 0 def t = {text}")
    values = values or [var(unknown(i)) for i in (0, 1)]
    named = dict(zip(spec.symbols.values(), values, strict=False))
    return substitute(spec.definitions["t"].body, named)


def root(equations, *near, radius=TINY, coordinate=0):
    equations = tuple(map(term, equations.split(";")))
    return Root(equations, tuple(map(Fraction, near)), Fraction(radius), coordinate).term


def value(closed):
    return evaluate(closed, Structure(), {})


SMOOTH = {
    "a * exp(a) - 1": lambda a: a * mpmath.exp(a) - 1,
    "log(a) * log(a) * a - 1": lambda a: mpmath.log(a) ** 2 * a - 1,
    "exp(1 / (1 + a * a)) - 2": lambda a: mpmath.exp(1 / (1 + a * a)) - 2,
    "log(1 + exp(2 * a)) / a - 2.5": lambda a: mpmath.log(1 + mpmath.exp(2 * a)) / a - 2.5,
    "1 / log(a + 2) - a": lambda a: 1 / mpmath.log(a + 2) - a,
}


@pytest.mark.parametrize("text", SMOOTH)
def test_a_root_has_its_value_and_makes_its_equation_hold(text):
    true = float(mpmath.findroot(SMOOTH[text], 2 if text.startswith("log(a)") else 0.6))
    found = root(text, f"{true:.11f}")
    assert float(value(found)) == pytest.approx(true, abs=1e-9)
    assert value(term(f"({text}) * log(3) == 0", found)) is True
    assert value(term(f"{text} == 0.001", found)) is False
    assert as_term(value(found)) is found


@pytest.mark.parametrize("text", SMOOTH)
def test_a_slope_holds_the_derivative_at_each_end_of_the_box(text):
    box = Coordinate(Root((), (Fraction(3),), Fraction(1, 1000), 0))
    slope = box.slope(evaluate(term(text), Structure(), {unknown(0): box.number}), 30)
    ends = [float(mpmath.diff(SMOOTH[text], end)) for end in (2.999, 3.001)]
    assert slope.low <= min(ends) and max(ends) <= slope.high
    assert float(slope.high - slope.low) < 0.1 * abs(ends[0])


def test_two_equations_are_solved_together():
    system = "b - exp(a); a * a + b * b - 4", "0.63926307481", "1.89508382959"
    a, b = root(*system), root(*system, coordinate=1)
    assert value(term("a * a + b * b == 4 and b == exp(a) and a < b", a, b)) is True


def test_what_only_nearly_holds_at_a_root_is_undecided():
    found = root("a * a - 2", "1.41421356237")
    for text in ("a * a == 2.000000000001", "a < 1.41421356237", "a * a - 2 + (a - 1) / 1e12 == 0"):
        with pytest.raises(Undecided):
            value(term(text.replace("1e12", "1000000000000"), found))


FORGED = {
    "no root is near": ("a * a - 2", "1.5"),
    "it is just outside the box": ("a * a - 2", "1.414213564"),
    "it only comes close to 0": ("(a - 1) * (a - 1) + 0.000000000000000000001", "1"),
    "the sign changes at a pole": ("1 / (a - 1)", "1.0000000000001"),
    "the sign changes at a jump": ("floor(a) - 0.5", "1"),
    "the sign changes at a branch": ("if a > 1 then a - 0.9999999999 else a - 1.0000000001", "1"),
    "the equation has no unknown": ("0.0000000000001", "1"),
    "the equations contradict each other": ("a - b; a - b - 0.0000000000001", "1", "1"),
    "one of two equations fails": ("a - 1; b - 2", "1", "1"),
    "an equation is too many": ("a - 1; a - 2", "1"),
    "an equation is missing": ("a - 1", "1", "1"),
}


@pytest.mark.parametrize("name", FORGED)
def test_a_forged_root_has_no_value(name):
    with pytest.raises(Undecided):
        value(root(*FORGED[name]))


@pytest.mark.parametrize(
    "forged",
    [
        root("1 / (a + 2) - 1", "0", radius=3),
        root("a * a + 0.01", "0.1", radius="0.5"),
        root("a * a - 2", "1.5", radius=-1),
        root("a - 1", "1", radius=0),
        root("a - 1", "1", coordinate=1),
        root("a - 1", "1", coordinate=-1),
    ],
)
def test_a_box_must_be_one_in_which_the_equations_are_nearly_linear(forged):
    with pytest.raises(Undecided):
        value(forged)


def test_a_root_stands_in_worlds_alone():
    found = root("a * a - 2", "1.41421356237")
    check_term(found, Place.STRUCTURE)
    for place in set(Place) - {Place.STRUCTURE}:
        with pytest.raises(Rejected, match="may not use"):
            check_term(found, place)
    with pytest.raises(Rejected):
        settle(term("forall t: Real. t * t + a > 0", found), Structure(), "it needs a solver")
