"""What is decided at a glance. A wrong `True` here drops a condition that no solver then sees."""

import operator
from fractions import Fraction
from itertools import product

import pytest

from ieo_verify.core.sorts import REAL
from ieo_verify.core.terms import Op, Role, Symbol, build, literal, var
from ieo_verify.language import show
from ieo_verify.language.checking.constants import Constants
from ieo_verify.language.checking.evident import Glance, learn
from tests.language.specs import errors, shape, spec

TESTS = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge", "==": "eq", "!=": "ne"}
POINTS = [Fraction(n, 4) for n in range(-3, 8)]


def holds(sign, left, right):
    return getattr(operator, TESTS[sign])(left, right)


def terms(*texts):
    return [item.term for item in shape(f"[{', '.join(texts)}]").items]


def test_two_intervals_are_compared_exactly():
    a, b = (var(Symbol(name, REAL, Role.SECRET)) for name in "ab")
    lows, highs = ([[], *([(s, n)] for s in (x, x + "=") for n in (0, 1))] for x in "><")
    ends = [low + high for low in lows for high in highs]
    ranges = [(e, [p for p in POINTS if all(holds(s, p, n) for s, n in e)]) for e in ends]
    glance = Glance([], Constants())
    for (one, xs), (two, ys) in product([each for each in ranges if each[1]], repeat=2):
        facts = [build(Op(s), t, literal(n)) for t, e in ((a, one), (b, two)) for s, n in e]
        pairs = {(x > y) - (x < y) for x in xs[:2] + xs[-2:] for y in ys[:2] + ys[-2:]}
        for sign in TESTS:
            found = {holds(sign, each, 0) for each in pairs}
            # Equal points are left to the solver.
            is_open = len(found) > 1 or (sign in ("==", "!=") and pairs != {1} and pairs != {-1})
            wanted = None if is_open else found.pop()
            assert glance.truth(build(Op(sign), a, b), tuple(facts)) is wanted, (one, sign, two)


@pytest.mark.parametrize("sign", TESTS)
def test_a_guard_gives_its_own_comparison_or_the_opposite(sign):
    a, b = terms("a", "b")
    guard = build(Op(sign), a, b)
    [same], [opposite] = learn((), guard, True), learn((), guard, False)
    assert same is guard and opposite.args == (a, b)
    assert all(holds(opposite.op, x, 0) != holds(sign, x, 0) for x in (-1, 0, 1))
    assert Glance([], Constants()).truth(build(Op(sign), a, a)) is holds(sign, 0, 0)


@pytest.mark.parametrize(
    ("guard", "true", "false"),
    [
        ("p", {"p"}, set()),
        ("not a < b", {"a >= b"}, {"a < b"}),
        ("a < b and b < c", {"a < b", "b < c"}, set()),
        ("a < b or b < c", {"a < b or b < c"}, {"a >= b", "b >= c"}),
        ("a < b implies p", {"a < b implies p"}, set()),
    ],
)
def test_what_follows_from_a_guard(guard, true, false):
    [term] = terms(guard)
    assert [set(map(show, learn((), term, way))) for way in (True, False)] == [true, false]


@pytest.mark.parametrize(
    ("guard", "true", "unknown", "false"),
    [
        ("p", "p; n == 3; p and n > 2", "q; p and q", "n == 2; q and n == 2"),
        ("0 < a", "a > 0", "a >= 1", "a <= 0"),
        ("0 <= a", "a >= 0", "a > 0", "a < 0"),
        ("0 > a", "a < 0", "a <= -1", "a >= 0"),
        ("0 >= a", "a <= 0", "a < 0", "a > 0"),
        ("a < b and a != 0 and b > 1 and a > -9", "a > -10", "a > 0; a < 9; a >= 1", ""),
        ("a > 0 and a > 2 and a > 1", "a > 1.5", "a > 3", ""),
        ("a < 2 and a < 0 and a < 1", "a < 0.5", "a < -1", ""),
        ("a != 0 and 0 < b", "", "a >= 0; a <= 0", ""),
        ("0 < i and i < 3", "i >= 1; i <= 2", "i >= 2; i <= 1", ""),
        ("0.5 < i and i < 2.5", "i > 0; i < 3", "i > 1; i < 2", ""),
        ("0 <= i and i <= 3", "i >= 0", "i >= 1; i <= 2", ""),
        ("p", "argmax(v) >= 0; argmax(v) <= 2", "argmax(v) > 0; argmax(v) < 2", ""),
        ("p", "softmax(v) > 0; softmax(v) <= 1", "softmax(v) > 0.01; softmax(v) < 1", ""),
        ("p", "min(softmax(v)) > 0; max(argsort(v)) <= 2", "sum(argsort(v)) <= 2", ""),
        ("v > 0", "abs(v) > 0", "v[0] > 0; min(v) > 0; max(v) > 0", ""),
        ("a > 0", "(if p then a else softmax(v))[0] > 0", "", ""),
        ("a >= 0", "abs(a) >= 0; abs(b) >= 0", "abs(a) > 0; abs(b) > 0; abs(a) < 9", ""),
        ("a <= 0", "", "abs(a) > 0", ""),
        ("a > 0 and b < 0", "abs(a) > 0; abs(b) > 0", "abs(a) > 0.01", ""),
        ("a >= 1 and b > 2", "a + b > 3; a + 1 + b > 4", "a + b > 3.1; a + 1 > 2; a + c > 0", ""),
        ("a <= 1 and b < 2", "a + b < 3", "a + b < 2.9; a + 1 < 2; a + b > 0", ""),
        ("p", "(if q then 1 else 2) >= 1; (if q then 1 else 2) <= 2", "", ""),
        ("p", "", "(if q then 1 else 2) > 1; (if q then 1 else 2) < 2", ""),
        ("p", "", "(if q then 1 else a) > 0; (if q then a else 1) < 2", ""),
        ("p", "(if a > 0 then a else 1) > 0; (if a > 0 then -1 else a) <= 0", "", ""),
        ("p", "", "(if a > 0 then 1 else a) > 0; (if a > 0 then a else -1) <= 0", ""),
        ("a > 0", "(if n > 2 then a else b) > 0; (if n < 2 then b else a) > 0", "", ""),
        ("a > 0", "", "(if n < 2 then a else b) > 0; (if n > 2 then b else a) > 0", ""),
    ],
)
def test_bounds(guard, true, unknown, false):
    lists = {True: true, None: unknown, False: false}
    wanted = {text: truth for truth, texts in lists.items() for text in texts.split("; ") if text}
    first, *formulas = terms(guard, *wanted)
    glance, facts = Glance([], Constants()), learn((), first, True)
    assert dict(zip(wanted, (glance.truth(f, facts) for f in formulas), strict=True)) == wanted


@pytest.mark.parametrize(
    ("assumption", "true", "unknown"),
    [
        ("near(a, b) and p", "near(a, b)", "near(b, a)"),
        ("near(a, b) or p", "near(a, b) or p", "near(a, b)"),
        ("near(u, a)", "near(b + 1, a)", "near(b, b)"),
        ("forall t: Real. near(t, t)", "near(i, i)", "near(a, b)"),
        ("forall k: Int. near(k, a)", "near(i, a)", "near(b, a)"),
        ("forall t: Real. near(t + 1, a)", "near(b + 1, a)", "near(b - 1, a)"),
        ("not forall t: Real. near(t, a)", "not forall t: Real. near(t, a)", "near(b, a)"),
    ],
)
def test_assumptions_and_their_instances(assumption, true, unknown):
    assumed, *formulas = terms(assumption, true, unknown)
    assert list(map(Glance([assumed], Constants()).truth, formulas)) == [True, None]


@pytest.mark.parametrize(
    ("text", "formulas"),
    [
        ("oracle O = p and q and 1 / a > 0", ["p and q implies a != 0"]),
        ("oracle O = p or q or 1 / a > 0", ["not p and not q implies a != 0"]),
        ("oracle O = p implies 1 / a > 0", ["p implies a != 0"]),
        ("oracle O = p == (1 / a > 0)", ["a != 0"]),
        ("oracle O = false and p and 1 / a > 0", []),
        ("oracle O = if true then 1 / a else 1 / b", ["a != 0"]),
        ("oracle O = if false then 1 / a else 1 / b", ["b != 0"]),
        ("oracle O = if 1 / a > 0 then 0 else 1", ["a != 0"]),
        ("oracle O = if p then 1 / a else 1 / b", ["p implies a != 0", "not p implies b != 0"]),
        ("oracle O = [if p then 1 / a else 0, 1 / a]", ["p implies a != 0", "a != 0"]),
        ("oracle O = (if a > 0 then 1 / a else 0) + 1 / a", ["a != 0"]),
        ("oracle O = 1 / a + (if a > 0 then 1 / a else 0)", ["a != 0"]),
        (
            "oracle O = (if p then 1 / a else 0) + (if q then 1 / a else 0)",
            ["q or p implies a != 0"],
        ),
        (
            "oracle O = (if p then 1 / a else 0) + (if a > 0 then 1 / a else 0)",
            ["a > 0 or p implies a != 0"],
        ),
        ("oracle O = if v > 0 then 1 / a else 0", ["(v > 0) != false implies a != 0"]),
        ("oracle O = if a > 0 and v > 0 then 1 / a else 0", []),
        ("oracle O = if v > 0 then -log(w) else 0", ["(v > 0 implies w > 0) == true"]),
        (
            "oracle O = if v > 0 then softmax(log(v)) else 0",
            ["((v > 0) != false implies v > 0) == true"],
        ),
        ("oracle O = if a > 0 then forall t: Real. t > 1 / a else p", []),
        ("oracle O = 1 / (1 / a)", ["a != 0", "1 / a != 0"]),
        ("def h(t: Real) = t / a  oracle O = h(1) + h(2)", ["a != 0"]),
        ("def h(t: Real) = t + 1 / a  oracle O = 1 / a", ["a != 0"]),
        ("oracle O = v[floor(a)]", ["0 <= floor(a) and floor(a) <= 2"]),
        ("oracle O = {t like 1 / a | true}", ["a != 0"]),
        ("assume 1 / a > 0", ["a != 0"]),
    ],
)
def test_each_operation_is_checked_under_the_guards_that_reach_it(text, formulas):
    assert sorted(show(each.formula) for each in spec(text).conditions) == sorted(formulas)


@pytest.mark.parametrize(
    ("text", "message", "hint"),
    [
        ("a / b", "the divisor `b` may be zero", "guard it with `if`, or `assume` that it is not"),
        ("a / v", "an entry of the divisor `v` may be zero", "each entry"),
        ("log(v)", "an entry of the argument `v` of `log` may be zero or negative", "is positive"),
        ("v[i]", "the index `i` may be out of range", "from 0 to 2: guard it"),
        ("rank(v, i)", "the rank `i` may be out of range", "from 1 to 3: guard it"),
        ("{t like a | t > b}", "this set may lack its subject `a`", "or `assume` it"),
    ],
)
def test_what_may_fail_is_said_so(text, message, hint):
    [condition] = spec(f"oracle O = {text}").conditions
    assert condition.diagnostic.message == message and hint in condition.diagnostic.hint


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("v / 0", "divide by something else"),
        ("log(0)", "`log` takes positive numbers"),
        ("v[3]", "it must be from 0 to 2"),
        ("{t like a | t < a}", "`a < a` must hold: change the condition"),
    ],
)
def test_what_must_fail_suggests_no_guard(text, hint):
    assert [error.hint for error in errors(f"oracle O = {text}")] == [hint]
