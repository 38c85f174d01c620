"""Indices, divisors, logarithms and `like` sets: what is evident, and what the prover is asked."""

from fractions import Fraction
from random import Random

import pytest

from ieo_verify.core.errors import InputError
from ieo_verify.core.operations import ENTRYWISE
from ieo_verify.core.sorts import Vector
from ieo_verify.core.terms import Op
from ieo_verify.core.worlds import Structure
from ieo_verify.kernel.errors import Undecided
from ieo_verify.kernel.evaluate import evaluate
from ieo_verify.language import load, show
from tests.language.expressions import expression
from tests.language.specs import errors, pointed_at, spec, term


@pytest.mark.parametrize(
    "text",
    [
        "oracle O = [v[0], v[n - 1], rank(v, n), a / n, a / -0.5, log(2)]",
        "oracle O = [v[argmax(w)], v[rank(w, 2)], v[argsort(w)[1]], rank(v, argmax(w) + 1)]",
        "oracle O = [log(softmax(v)), log(softmax(v)[0]), log(max(softmax(v))), 1 / softmax(v)]",
        "oracle O = [a / (abs(b) + 1), v[min(max(i, 0), 2)]]",
        "oracle O = if n > 5 then v[5] else 0",
        "oracle O = if 0 <= i and i < n then v[i] else 0",
        "oracle O = if i < 0 or i > 2 then 0 else v[i]",
        "oracle O = [b != 0 and a / b > 1, b == 0 or a / b > 1, b > 0 implies log(b) > 1]",
        "oracle O = if v > 0 then log(v) / v else 0",
        "def z = 1 / b  oracle O = if b == 0 then 0 else z",
        "def over(t: Real) = 1 / t  oracle O = over(2)",
        "def unused(t: Real) = 1 / t",
        "oracle O = 1 / b  assume b != 0",
        "oracle O = {t like a | f(t) == f(a) and t <= a}",
        "oracle O = {t like a | near(t, a)}  assume forall k: Real. p and near(k, k)",
        "assume near(u, u)  oracle O = {t like a + b | near(t, a + b)}",
    ],
)
def test_evident(text):
    assert spec(text).conditions == ()


@pytest.mark.parametrize("classes", [1, 2, 3, 1000])
def test_the_libraries_need_no_solver(classes):
    assert load(None, {"classes": classes}).conditions == ()


@pytest.mark.parametrize(
    ("text", "formula", "place"),
    [
        ("oracle O = [a / b, c / b]", "b != 0", "b"),
        ("oracle O = a / v", "(abs(v) > 0) == true", "v"),
        ("oracle O = v[i]", "0 <= i and i <= 2", "v[i]"),
        ("oracle O = rank(v, i)", "1 <= i and i <= 3", "rank(v, i)"),
        ("oracle O = if p then 0 else log(a)", "not p implies a > 0", "log(a)"),
        ("oracle O = if p then 1 / 0 else 0", "p implies 0 != 0", "0"),
        ("oracle O = 1 / b > 0 and b != 0", "b != 0", "b"),
        ("oracle O = [if b != 0 then 1 / b else 0, 1 / b]", "b != 0", "b"),
        ("oracle O = if v != 0 then 1 / v else 0", "(v != 0 implies abs(v) > 0) == true", "v"),
        (
            "oracle O = if v > 0 then sum(log(v)) else 0",
            "((v > 0) != false implies v > 0) == true",
            "log(v)",
        ),
        (
            "assume forall t: Real. t > 0 implies forall t: Real. log(t) > a",
            "t' > 0 implies t > 0",
            "log(t)",
        ),
        ("def over(t: Real) = 1 / t  oracle O = over(a + 1)", "a + 1 != 0", "over(a + 1)"),
        ("def z = 1 / b  oracle O = z + 1", "b != 0", "b"),
        ("def z = 1 / b", "b != 0", "b"),
        ("claim a <= a * b by [a * b / b]", "b != 0", "b"),
        ("oracle O = {t like a | t > b}", "a > b", "{t like a | t > b}"),
        ("oracle O = {t like a | 1 / t == 1 / 2}  assume 1 / a == 1 / 2 and a != 0", "t != 0", "t"),
        (
            "assume forall k: Real. near(k, k)  oracle O = {t like a | near(t, b)}",
            "near(a, b)",
            "{t like a | near(t, b)}",
        ),
    ],
)
def test_left_for_the_prover(text, formula, place):
    [condition] = spec(text).conditions
    assert (show(condition.formula), pointed_at(condition.diagnostic)) == (formula, place)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("oracle O = v[3]", "the index `3` is out of range"),
        ("oracle O = v[-1]", "the index `-1` is out of range"),
        ("oracle O = rank(v, 0)", "the rank `0` is out of range"),
        ("oracle O = a / (n - 3)", "the divisor `n - 3` is zero"),
        ("oracle O = log(0)", "the argument `0` of `log` is zero or negative"),
        ("def at(k: Int) = v[k]  oracle O = at(3)", "the index `3` is out of range"),
        ("def unused(t: Real) = t / 0", "the divisor `0` is zero"),
        ("oracle O = {t like a | t != a}", "this set lacks its subject `a`"),
    ],
)
def test_evidently_false(text, message):
    assert [error.message for error in errors(text)] == [message]


def test_the_hint_for_a_vector_divisor_names_a_guard_that_works():
    [condition] = spec("oracle O = 1 / v").conditions
    assert "`abs(v) > 0`" in condition.diagnostic.hint
    assert spec("oracle O = if abs(v) > 0 then 1 / v else 0").conditions == ()


def _defined(node, value, entry=None):
    """Whether lazy evaluation, of one entry or of all, meets no operation outside its domain."""
    if not isinstance(node.sort, Vector) or node.op not in ENTRYWISE:
        entry = None
    elif entry is None:
        return all(_defined(node, value, each) for each in range(node.sort.length))

    def at(arg):
        return value(arg)[entry] if isinstance(arg.sort, Vector) else value(arg)

    args = node.args
    if node.op is Op.IF:
        args = (args[0], args[1 if at(args[0]) else 2])
    elif node.op in (Op.AND, Op.OR, Op.IMPLIES):
        stops = (k for k, arg in enumerate(args) if at(arg) == (node.op is Op.OR))
        args = args[: next(stops, len(args)) + 1]
    inside = {
        Op.DIV: lambda: at(args[1]) != 0,
        Op.LOG: lambda: float(at(args[0])) > 0,
        Op.INDEX: lambda: 0 <= at(args[1]) < 3,
        Op.RANK: lambda: 1 <= at(args[1]) <= 3,
    }.get(node.op, lambda: True)
    return all(_defined(arg, value, entry) for arg in args) and inside()


def _world(random):
    def pick(sort):
        if isinstance(sort, Vector):
            return tuple(pick(sort.item) for _ in range(sort.length))
        if sort.name == "Real":
            return Fraction(random.randint(-2, 3), 2)
        return random.random() < 0.5 if sort.name == "Bool" else random.randint(-1, 3)

    return {symbol: pick(symbol.sort) for symbol in SYMBOLS}


SYMBOLS = [symbol for name, symbol in spec("").symbols.items() if name in set("abuijpqvw")]


def test_conditions_hold_exactly_where_evaluation_is_defined():
    random, outcomes = Random(0), []
    for _ in range(500):
        text = expression(random, random.choice("RBV"), 6)
        try:
            found = spec(f"oracle O = {text}")
            root, formulas = found.oracles["O"].shape.term, [c.formula for c in found.conditions]
        except InputError:  # evidently false: a guard lets the term be built all the same
            root, formulas = term(f"false and {text} == {text}").args[1].args[0], [term("false")]
        for world in (_world(random) for _ in range(6)):

            def value(node, world=world):
                return evaluate(node, Structure(), world)

            try:
                defined, holds = _defined(root, value), all(map(value, formulas))
            except Undecided:
                continue
            assert defined == holds, (text, world)
            outcomes.append(holds)
    assert min(outcomes.count(True), outcomes.count(False)) > 300
