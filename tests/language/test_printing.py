"""Printing, and that what is printed parses back to the same thing."""

from dataclasses import replace
from fractions import Fraction
from random import Random

import pytest

from ieo_verify.core.errors import InputError
from ieo_verify.core.formulas import forall
from ieo_verify.core.sorts import REAL
from ieo_verify.core.terms import Op, Role, Symbol, build, literal, var
from ieo_verify.language import load, parse, show, show_shape
from tests.language.expressions import DEFS, expression
from tests.language.specs import CASES, shape, spec, term
from tests.language.writing import show_spec


@pytest.mark.parametrize(
    "text",
    [
        "a - (b - c) * -(a + 1) / 2.0",
        "(a + b) + c",
        "(p implies q) implies not (r or p and q)",
        "(a < b) == p",
        "(v + 1)[argmax(w)] + rank(v, n) + max(a, 0.125)",
        "(if p then a else b) + g(1)",
        "if p then red else if q then green else red",
        "forall t: Real, k: Int[3]. t < sum(k)",
        "[a, {a, b, d, ds}, {t like a | t >= a}, []] & (u limit n & u limit 7)",
    ],
)
def test_text_comes_back_as_written(text):
    assert show_shape(shape(text), spec("")) == text


def test_defs_and_oracles_are_folded_back():
    found = spec(
        "def z = f(a)  def one = 1  def gap(t: Real) = z - t * t  oracle A = [z]  "
        "oracle B = A & [f(a) - (b + 1) * (b + 1), f(a) - b * c]"
    )
    whole = found.oracles["B"].shape
    assert show_shape(whole, found) == "A & [gap(b + 1), z - b * c]"
    assert show_shape(whole.left, found) == "[z]"
    assert show_shape(whole.left) == "[f(a)]"


def test_two_symbols_never_share_a_name():
    secret = term("a").ref
    twin, primed = replace(secret, copy=1), replace(secret, name="a'")
    assert show(build(Op.ADD, var(secret), var(twin), var(primed))) == "a + a'' + a'"
    bound = Symbol("a", REAL, Role.BOUND)
    assert show(forall([bound], build(Op.LT, var(bound), var(secret)))) == "forall a': Real. a' < a"


def test_a_bound_name_hides_no_function():
    found = spec("def h(t: Real) = f(t) > 0  assume forall f: Real. h(f)")
    assert show(found.assumptions[0].formula) == "forall f': Real. f(f') > 0"


def test_computed_numbers_keep_their_value():
    third, debt = literal(Fraction(1, 3)), literal(-2)
    assert show(build(Op.DIV, debt, third)) == "-2 / (1/3)"
    assert show(build(Op.NEG, debt)) == "-(-2)"


@pytest.mark.parametrize("path", [None, *sorted(CASES.glob("*.ieo"))], ids=lambda p: p and p.name)
def test_cases_print_and_parse_back(path):
    found = load(path)
    again = parse(show_spec(found))
    assert again == found


def test_every_statement_prints_and_parses_back():
    found = spec(
        "const third = -1 / 3  const whole = 2.0  public e: Bool[2]  hard fn h() -> Thing  "
        "assume d != a  def z = h  oracle O = [z, third * whole, u] limit 2 * n  oracle P = O  "
        'claim “a "b"”: [a] < [b] under literal by [b]  diagram "d" { O, a == b, a > P }'
    )
    assert parse(show_spec(found)) == found


def test_random_specs_print_and_parse_back():
    random, loaded = Random(0), 0
    for _ in range(200):
        real, truth, vector = (expression(random, sort, 6, uninterpreted=True) for sort in "RBV")
        try:
            found = spec(
                f"{DEFS} def h(b: Real) = {real}  assume {truth}  "
                f"oracle O = [h(c), {{{vector}, v}}, {{b like {real} | {truth} or true}}]"
            )
        except InputError:  # such as an index that is evidently out of range
            continue
        loaded += 1
        assert parse(show_spec(found)) == found, show_spec(found)
    assert loaded > 100
