"""What the algebra proposes, held to the kernel at exact values."""

from fractions import Fraction

import pytest

from ieo_verify.core.terms import var
from ieo_verify.core.worlds import Structure
from ieo_verify.kernel.evaluate import Valuation
from ieo_verify.language import parse, parse_side, show
from ieo_verify.lemmas.normal import Normaliser
from ieo_verify.prover.reductions.algebra.aiming import aimed
from ieo_verify.prover.reductions.algebra.elimination import fitting_world
from ieo_verify.prover.reductions.algebra.inversion import replaced, solution

SPEC = parse("secret r, s: Real  public y, w: Real  query t, u: Real  fn f(Real, Real) -> Real")
R, T, U, Y = (SPEC.symbols[name] for name in "rtuy")


def term(text):
    return parse_side(SPEC, f"[{text}]")[0].shape.items[0].term


def value(expression, **values):
    given = {SPEC.symbols[name]: each for name, each in values.items()}
    return Valuation(Structure({}, {}, given), given).of(expression)


@pytest.mark.parametrize(
    "text",
    [
        "5 - 3 * r",
        "2 / (r + 9)",
        "(2 * r + 1) / (r + 9)",
        "r / (1 + abs(r))",
        "if r > 1 then 3 * r - 2 else if r < -1 then r / 2 - 0.5 else r",
        "clip(r, -1, 1)",
        "floor(3 * r + 0.5) / 3",
        "r / 3 + r / (2 * w)",
    ],
)
def test_the_solution_gives_the_same_output(text):
    function = term(text)
    found = solution(var(R), function, var(Y))
    for r in (-3, Fraction(-1, 2), 0, Fraction(2, 7), 1, 4):
        y = value(function, r=r, w=5)
        assert value(function, r=value(found, y=y, w=5), w=5) == y


@pytest.mark.parametrize(
    ("text", "inverse"),
    [
        ("log(r) - log(1 - r)", "exp(y) / (exp(y) + 1)"),
        ("(exp(r) - exp(-r)) / (exp(r) + exp(-r))", "log((y + 1) / (1 - y)) / 2"),
        ("r + exp(r)", None),
        ("r * r + r", None),
    ],
)
def test_an_inverse_is_written_out_where_there_is_a_formula(text, inverse):
    found = solution(var(R), term(text), var(Y))
    assert (found and show(found)) == inverse


def test_equations_are_solved_together():
    equations = (term("r + s"), term("y")), (term("r / s"), term("w"))
    world = fitting_world(equations, Normaliser())
    assert [value(replaced(left, world), y=7, w=3) for left, _ in equations] == [7, 3]


@pytest.mark.parametrize(
    ("pattern", "target", "t", "u"),
    [
        ("f(r + t + u, t - u)", "f(r + 3, 1)", 2, 1),
        ("floor(t * r + u)", "floor(100 * r + 0.5)", 100, Fraction(1, 2)),
        ("r > t * s + u", "3 * r <= 6 * s + 1", 2, Fraction(1, 3)),
        ("abs(r - t) < u", "abs(r - 3) < 2", 3, 2),
    ],
)
def test_two_queries_are_solved_for_together(pattern, target, t, u):
    found = aimed(term(pattern), term(target), [T, U], Normaliser())
    assert (value(found[T]), value(found[U])) == (t, u)
