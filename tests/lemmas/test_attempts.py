"""Formulas that the translation must show, and close neighbours that it must not."""

import pytest

from ieo_verify.core.formulas import equal
from ieo_verify.core.terms import Op, build, literal
from tests.trust.notation import term
from tests.trust.solving import is_valid, is_wrongly_shown

# A valid formula, and a replacement in its text that makes it invalid.
PAIRS = [
    # Arithmetic
    ("(a + b) * (a - b) == a * a - b * b", "- b * b", "+ b * b"),
    ("a / b * b == a or b == 0", "or b == 0", ""),
    ("b != 0 or a / b == 0", "== 0", "== 1"),
    ("abs(a) >= -a and abs(n) >= n", ">= -a", "> -a"),
    ("n > 0 implies n >= 1", "n >", "a >"),
    ("floor(a) <= a and a < floor(a) + 1", "<= a", "< a"),
    ("floor(a + 2) == floor(a) + 2", "2", "2.5"),
    ("floor(n + 0.5) == n", "n", "a"),
    ("floor(floor(a) / 3) == floor(a / 3)", "/ 3", "* 2 / 3"),
    ("floor((floor(a) + 1) / 3) == floor((a + 1) / 3)", "+ 1", "+ 1.5"),
    ("floor(n / 2) == floor(m / 2) implies floor(n / 4) == floor(m / 4)", "/ 4", "/ 3"),
    ("floor(n / 2 + m / 3 + 0.2) * 30 > 15 * n + 10 * m - 25", "25", "19"),
    ("floor(n / 2) * 2 <= n", "<=", "=="),
    ("floor(100 * a) == floor(100 * b) implies floor(10 * a) == floor(10 * b)", "100", "105"),
    (
        "floor(4 * a) == floor(4 * b) implies floor(2 * a + 0.5) == floor(2 * b + 0.5)",
        *("0.5", "0.25"),
    ),
    ("floor(a / 2) == floor(b / 2) implies floor(a / 6) == floor(b / 6)", "6", "5"),
    ("floor(2 * a) + floor(-2 * a) <= 0", "<=", "=="),
    # Enumerations, functions and quantifiers
    ("s == red or s == green or s == blue", " or s == blue", ""),
    ("warm(red) and warm(green) and warm(blue) implies warm(s)", "warm(green) and", ""),
    ("a == n implies f(a) == f(n)", "a ==", "b =="),
    ("(forall v: Hue. warm(v)) implies warm(s)", "warm(v)", "warm(v) or v == red"),
    ("(forall v: Real. f(v) > v) implies f(f(a)) > a", "> v", ">= v"),
    ("(forall v: Int. f(v) > 0) implies f(n) > 0", "f(n)", "f(a)"),
    ("(forall v: Real. g(v, v) > 0) implies g(a, a) > 0", "g(a, a)", "g(a, b)"),
    ("(forall v: Real, r: Real. g(v, r) == g(r, v)) implies g(a, b) == g(b, a)", "r, v", "r, r"),
    (
        "(forall v: Real, r: Real. f(v) == f(r) implies v == r) and f(a) == f(b) implies a == b",
        *("v == r", "v <= r + 1"),
    ),
    ("(forall v: Real. f(v) > 1) implies (forall r: Real. f(r) > 0)", "> 1", "> -1"),
    ("not (forall v: Real. v > a)", "v > a", "v * v + a + 1 > a"),
    ("(forall v: Real. v * v >= 0) or (forall v: Real. v < 0)", "v * v", "v"),
    ("(forall v: Real. f(v) > 0) == bit and f(a) < 0 implies not bit", "f(a) < 0", "f(a) > 0"),
    ("(forall v: Real. not (forall r: Real. r <= v))", "r <= v", "r <= v or r > 0"),
    ("(forall v: Real[3]. max(v) >= v[1])", "max", "min"),
    ("(forall v: Real[3]. v != z or v[2] > 0) implies z[2] > 0", "v[2]", "v[1]"),
    ("(forall v: Real[3]. v != z or v[n] > 0) implies z[n] > 0", "v[n]", "v[m]"),
    ("(forall v: Real[3]. v != z or argmax(v) == 1) == (argmax(z) == 1)", "v) == 1", "v) == 2"),
    ("(forall v: Real[3]. v != z or rank(v, 2) == 0) == (rank(z, 2) == 0)", "v, 2", "v, 3"),
    ("(forall v: Int. v != n or rank(z, v) == 2) == (rank(z, n) == 2)", "z, v", "y, v"),
    # Vectors
    ("z == y implies z[n] == y[n]", "y[n]", "y[m]"),
    ("z[0] == y[0] and z[1] == y[1] and z[2] == y[2] implies z == y", "and z[2] == y[2]", ""),
    ("z == y implies sum(z) == sum(y)", "sum(y)", "sum(y) + 1"),
    ("sum(2 * z + a) == 2 * sum(z) + 3 * a", "3 * a", "a"),
    ("sum(z) == z[0] + z[1] + z[2]", "+ z[2]", ""),
    ("z == 1 implies sum(z * y) == sum(y)", "z == 1", "z[0] == 1"),
    ("min(z) <= z[n] and z[n] <= max(z)", "<= max", "< max"),
    ("z[1] == z[2] implies argmax(z) != 2", "!= 2", "!= 1"),
    ("argmax(2 * z + a) == argmax(z)", "2 * z", "-2 * z"),
    ("argmax(z * 0 + a) == 0", "== 0", "== 1"),
    ("rank(z, 1) != rank(z, 2) and z[rank(z, 1)] >= z[rank(z, 2)]", ">=", ">"),
    ("rank(z, 1) + rank(z, 2) + rank(z, 3) == 3", "+ rank(z, 3)", "+ rank(y, 3)"),
    ("z[rank(z, 3)] == min(z)", "3)", "2)"),
    ("z[rank(z, n)] >= z[rank(z, 3)]", "3)", "2)"),
    ("argsort(z)[1] == rank(z, 2)", "[1]", "[2]"),
    ("z == 2 * y implies argsort(z) == argsort(y)", "2 * y", "y * y"),
    ("(if z > 0 then z else 0)[n] >= 0", ">= 0", "> 0"),
    # softmax and log
    ("softmax(z + a) == softmax(z)", "+ a", "* 2"),
    ("sum(softmax(z)) == 1", "== 1", "== 3"),
    ("softmax(z)[0] + softmax(z)[1] + softmax(z)[2] == 1", "+ softmax(z)[2]", ""),
    ("softmax(z)[n] > 0 and softmax(z)[n] <= 1", "<= 1", "<= 0.9"),
    ("softmax(z * 0)[1] == 1 / 3", "3", "2"),
    ("argmax(softmax(z)) == argmax(z)", "x(softmax", "x(-softmax"),
    ("z[0] < z[1] implies softmax(z)[0] < softmax(z)[1]", "z[0] <", "z[0] <="),
    ("softmax(z) == softmax(y) implies z - z[0] == y - y[0]", "z - z[0] == y - y[0]", "z == y"),
    ("z - max(z) == y - max(y) implies softmax(z) == softmax(y)", "- max(z)", "* max(z)"),
    ("log(softmax(z)[0]) - log(softmax(z)[1]) == z[0] - z[1]", "- z[1]", "+ z[1]"),
    ("log(softmax(z)[0] / softmax(z)[1]) == z[0] - z[1]", "/", "*"),
    ("log(2 * softmax(z)[0]) == log(2) + log(softmax(z)[0])", "log(2) +", "2 +"),
    ("a > 0 and b > 0 implies log(a * b) == log(a) + log(b)", "b > 0", "true"),
    ("a > 0 and b > 0 implies log(a / b) == log(a) - log(b)", "- log", "+ log"),
    ("0 < a and a < b implies log(a) < log(b)", "0 < a", "0 <= a"),
    ("a > 0 implies log(a) <= a - 1", "<=", "<"),
    ("a > 1 implies log(a) > 0", "a > 1", "a >= 1"),
    ("log(2) > 0.693 and log(2) < 0.694", "0.693", "0.6932"),
    ("log(1) == 0", "(1)", "(2)"),
    ("(z > 0) == true implies z / z[0] * z[0] == z", "== true", "== false"),
]  # fmt: skip


@pytest.mark.parametrize(("valid", "old", "new"), PAIRS, ids=[pair[0] for pair in PAIRS])
def test_a_valid_formula_is_shown_and_its_neighbour_is_not(valid, old, new):
    assert is_valid(term(valid))
    assert not is_wrongly_shown(term(valid.replace(old, new)))


@pytest.mark.parametrize(("total", "valid"), [("6 * z[0] + 15 * z[2]", True), ("21 * z[0]", False)])
def test_a_sum_over_a_vector_that_is_written_out(total, valid):
    weighted = build(Op.MUL, term("3 * a * z"), build(Op.VECTOR, *map(literal, (2, 0, 5))))
    assert is_valid(equal(build(Op.SUM, weighted), term(f"a * ({total})"))) is valid
