"""Each identity and fact that the encoding trusts, at the corners where a wrong one would show."""

import re
from fractions import Fraction
from functools import cache
from itertools import product

import pytest

from ieo_verify.core.formulas import conjoin, equal, negate
from ieo_verify.core.terms import var
from ieo_verify.core.worlds import Structure
from ieo_verify.kernel.evaluate import Valuation, constant
from ieo_verify.language import parse, parse_side
from ieo_verify.lemmas.attempts import attempts, evident
from ieo_verify.lemmas.normal import Normaliser
from ieo_verify.logic.obligations import Obligation
from tests.lemmas.test_against_kernel import true_statements
from tests.trust.solving import is_valid, is_wrongly_shown

HALF = Fraction(1, 2)


@cache
def spec(length):
    return parse(
        f"const k = {length}  sort Thing  secret a, b: Real  secret n, m: Int"
        "  secret z, y: Real[k]  secret short: Real[2]  secret bits: Bool[k]  secret s, t: Thing"
        "  fn f(Real[k]) -> Real  fn g(Bool[k]) -> Real  fn h(Real[2]) -> Real  fn i(Real) -> Int"
    )


def term(text, length=3):
    [element] = parse_side(spec(length), f"[{text}]")[0].shape.items
    return element.term


def valuation(length=3, **values):
    return Valuation(Structure(), {spec(length).symbols[name]: v for name, v in values.items()})


SIGNS = [
    f"{left} {op} {right}"
    for name in ("a", "b", "min(z)", "max(z)", "z")
    for bound in (-1, 0, HALF, 1)
    for left, right in ((name, bound), (bound, name))
    for op in ("<", "<=", ">", ">=")
]
NORMALISED = [
    "log(a * b)", "log(a / b)", "log(3 * a / (2 * b))", "log(-2 * a * b)", "log(a / 2)",
    "log(z[0] * a)", "log(z / z[1])", "log(softmax(z) * a)", "log(1 / softmax(z))",
    "a / (3 * b)", "a * b / b", "a / b / b * b", "a * z / z", "b / (a + b) * (a + b)",
    "1 / (1 / a)", "softmax(z) * softmax(y)", "softmax(z) / softmax(y)",
    "softmax(z)[0] / softmax(z)[1]",
    "softmax(a * z + b)", "softmax(0 * z)", "sum(softmax(z) * a)", "sum(softmax(z) * z)",
    "sum(softmax(z) * softmax(z)) > 0.9", "sum(softmax(z) * softmax(y)) > 0.9", "sum(a * z + b)",
    "argsort(a * z)", "argsort(z / a)", "argsort(a * z + y)", "argsort(a * z + a * b * y)",
    "argsort(-softmax(z))", "argsort(a * softmax(z))", "argsort(softmax(z) / 2)", "argsort(z * y)",
    "argsort(softmax(z) + y)", "argsort(z * z)", "rank(0 * z + a, 2)", "min(a * z)", "max(-z)",
    "floor(n * a)", "floor(n * m + 0.5)", "floor(n + a)", "floor(n / 2)", "floor(a - 1.5)",
    "floor(floor(a) / 2 + 0.75)", "floor(floor(a) * 2 / 3)", "floor(-floor(a) / 2)",
    "floor((floor(a) + n) / 2)", "floor(abs(a) / 2)", "floor(floor(a) * floor(b) / 2)",
    "z > a implies a > b", "a > b implies z > a", "a + 1 > a", "a >= a", "a > a", "a - 1 >= a",
    "(a > b) == false", "true == (a > b)", "z + 1 == z", "if a == a then z else b",
    "abs(0 * a - 2)", "exp(2 * log(a) - log(b))", "exp(log(a + b))", "softmax(log(z))",
    "log(z / sum(z))", "1 / (1 - a / (a + b))", "3 * a - b > 2 * a + 1", "2 * n < 4 * m + 1",
    "exp(z + a) / sum(exp(z + b))", "logsumexp(2 * z + a)", "exp(a) * sum(exp(z))",
    "argsort(sigmoid(z))", "argsort(-exp(z))", "argsort(1 / z)", "argsort(1 / (exp(z) - 0.5))",
    "argsort(log(z))", "argsort(-log(1 + exp(z)))", "argsort(1 / (a + exp(z)))",
    "dot(onehot(n, k), z * y + a)", "sum(onehot(n, k))", "onehot(1, k)[2]",
    "(z * y + a)[topk(z, 2)]", "(z + 1)[argsort(y)][n]",
]  # fmt: skip
WORLDS = [
    {"a": a, "b": b, "n": n, "m": 3, "z": z, "y": (0, 2, -1)}
    for (a, b), (n, z) in zip(
        [*product((-3, -HALF, 0, 3 * HALF), (-2, 0, 5)), (2, HALF), (5, 5), (HALF, 1)] * 2,
        [(1, (2, 1, 3)), (-3, (-1, 2, 2)), (0, (0, 1, HALF)), (2, (-2, -1, -4)), (5, (1, 1, 1))]
        * 6,
        strict=True,
    )
]


@pytest.mark.parametrize("text", NORMALISED)
def test_the_normal_form_keeps_the_value(text):
    original = term(text)
    for values in WORLDS:
        world = valuation(**values)
        given = [sign for sign in signs() if world.of(sign)]
        for normal in (Normaliser(), Normaliser(given)):
            assert world.of(normal(original)) == world.of(original), values


@cache
def signs():
    return [term(f"({text}) == true" if "z" in text.split() else text) for text in SIGNS]


def pairs(length):
    """Equal, shifted, tied, swapped late and swapped early."""
    falling = tuple(range(length, 0, -1))
    flat = (0,) * length
    late = (*falling[:-2], *falling[:-3:-1])
    shifted = tuple(entry - 7 for entry in falling)
    return [
        (falling, falling), (falling, shifted), (flat, flat), (flat, falling[::-1]),
        (falling, late), (late[::-1], falling),
    ]  # fmt: skip


FACTS = [
    ["softmax(z) == softmax(y)", "softmax(z)[0]", "softmax(y)[k - 1]"],
    ["max(softmax(z))", "softmax(z)[rank(z, k)]", "softmax(z)[k - 1]", "min(softmax(y))"],
    ["softmax(z)[0] < softmax(y)[0]", "z[0] - z[k - 1]", "log(max(softmax(y)))"],
    ["argsort(z) == argsort(y)", "rank(z, k)", "rank(y, 1)"],
    ["argsort(z)[n]", "argsort(y)[n]", "z[n]", "y[0]"],
    ["sum(z) == sum(y)", "z == y", "z[0] == y[0]", "log(sum(abs(z) + 1))"],
]


@pytest.mark.parametrize("length", [1, 2, 3, 6])
@pytest.mark.parametrize("texts", FACTS, ids=lambda texts: texts[0])
def test_no_fact_about_vectors_contradicts_a_real_pair(texts, length):
    for z, y in pairs(length):
        world = valuation(length, z=z, y=y, n=length - 1)
        terms = [term(re.sub(r"\bk\b", str(length), text), length) for text in texts]
        facts = [fact for each in terms for fact in true_statements(each, world.of(each))]
        pins = [equal(var(s), constant(v, s.sort)) for s, v in world.values.items()]
        assert not is_wrongly_shown(negate(conjoin(facts))), (z, y)
        assert not is_wrongly_shown(negate(conjoin(facts)), *pins), (z, y)


@pytest.mark.parametrize(
    "text",
    [
        "f(z) == f(y) or z[0] != y[0]",
        "f(z) == h(short) or z[0] != short[0]",
        "sum(z) == sum(short) or z[0] != short[0] or z[1] != short[1]",
        "z[0] + z[1] <= sum(z)",
        "min(z) < 0 or z[0] + max(z) <= sum(z)",
        "min(z) < 0 or z[0] + z[1] < sum(z)",
        "min(z) < 0 or max(z) < sum(z)",
        "g(bits) == g(z > 0) or f(z) != f(y)",
        "z[i(a)] <= max(y) or z[0] != y[0] or z[1] != y[1]",
        "softmax(z)[0] != softmax(short)[0] or z[0] == short[0]",
        "forall u: Thing. u == s",
        "(forall u: Thing. u == s or u == t) implies s == t",
        "not (forall u: Real. softmax(z + u)[0] == softmax(z)[0])",
        "not (forall v: Real[k]. v[argmax(v)] >= v[0])",
        "not (forall u: Real. u <= 0 or log(u) < u)",
        "floor(2 * abs(a)) == floor(2 * a) or a > -1",
        "floor(2 * abs(a)) == floor(-2 * a) or a < 1",
        "floor(3 * (if a > b then a else b)) != floor(3 * a) or a <= b + 1",
        "floor(a / 2 + 0.5) <= floor(a / 2) or floor(a) != 1",
    ],
)
def test_what_can_be_false_is_not_shown(text):
    assert not is_wrongly_shown(term(text))


@pytest.mark.parametrize("number", ["0.69314718055994530", "0.69314718055994531"])
def test_the_bounds_of_a_logarithm_hold_it(number):
    claim = term(f"log(2) < {number}")
    assert not is_wrongly_shown(negate(claim) if valuation().of(claim) else claim)


@pytest.mark.parametrize(
    ("premise", "follows", "does_not"),
    [
        ("i(a) == n", "i(a) + 1 > n", "i(b) == n"),
        ("i(a) != n", "i(a) - n != 0", "i(a) > n"),
        ("forall j: Int. i(j) == 0", "i(n) == 0", "i(a) == 0"),
        ("forall u: Real. i(u + u) == 0", "i(a + a) == 0", "i(a) == 1"),
        ("forall u: Real. u > 0 implies i(u) == 0", "i(2) == 0", "i(a) == 0"),
        ("forall u: Thing. u == s", "t == s", "a == b"),
        ("n == -3", "floor(n / 2) == -2", "floor(n / -2) == 2"),
        ("a == 3.5", "floor(a / 2) == 1", "floor(a / 2) == 1.75"),
        ("z[0] > z[1]", "rank(z, 1) != 1", "softmax(z)[0] > 0.5"),
    ],
)
def test_a_premise_gives_what_follows_from_it_and_no_more(premise, follows, does_not):
    assert is_valid(term(follows), term(premise))
    assert not is_wrongly_shown(term(does_not), term(premise))
    assert evident(Obligation("a test", (term(premise),), term(does_not))) is None


def test_the_normal_form_alone_settles_an_identity():
    assert evident(Obligation("a test", (), term("2 * (a + b) - b == b + a + a"))).is_absurd
    assert not next(attempts(Obligation("a test", (), term("a == b")))).is_absurd
