"""The kernel finds each instance of each schema true, and each schema says what it is there for."""

import re
from fractions import Fraction
from functools import cache
from itertools import product
from random import Random

import pytest

from ieo_verify.core.sorts import BOOL
from ieo_verify.core.terms import Op, Role, Symbol, build, literal, subterms, var
from ieo_verify.core.worlds import Structure, Table
from ieo_verify.kernel.errors import Rejected
from ieo_verify.kernel.evaluate import Valuation, domain
from ieo_verify.kernel.vocabulary import Place, check_term
from ieo_verify.language import parse, parse_side, show
from ieo_verify.logic.axioms import AT_THESE_SIZES, SCHEMAS, axiom


@cache
def spec(length):
    return parse(
        f"const k = {length}  enum Hue {{ red, green, blue }}  secret a, b: Real  secret i, j: Int"
        "  secret u, v: Real[k]  secret p, q: Bool[k]  secret h: Hue  secret y: Real[2]"
        "  sort Thing  fn f(Real[k], Real) -> Real  fn g(Real[k], Real) -> Real"
    )


def term(text, length=3):
    if text.startswith("exp "):
        return build(Op.EXP, term(text[4:]))
    if text.startswith("-") and text[1:].isdigit():
        return literal(int(text))
    if text.startswith("some "):
        general = term(text[5:], length)
        return var(Symbol("some", general.ref.sort, Role.CHOSEN, 0, general))
    return parse_side(spec(length), f"[{text}]")[0].shape.items[0].term


ALL = "forall c: Hue. c == h or c == red or a > 0"
BITS = "forall c: Bool[k]. c == true or c == false"
# For each schema: terms to try it on, and what it says of the first of them.
USES = {
    "instance": ([f"{ALL}; green"], f"({ALL}) implies green == h or green == red or a > 0"),
    "choice": ([f"{ALL}; some {ALL}"], f"some == h or some == red or a > 0 implies ({ALL})"),
    "cases": (["forall c: Bool. c or a > 0", ALL, BITS], "(forall c: Bool. c or a > 0) == ((false or a > 0) and (true or a > 0))"),
    "unused variable": ([ALL], "true"),
    "member": (["h"], "0 <= Int(h) and Int(h) < 3"),
    "congruence": (["f(u, a); f(v, b)"], "u == v and a == b implies f(u, a) == f(v, b)"),
    "flat": (["(u + a)[i]", "min(u)", "onehot(i, k)[j]", "u[argsort(v)][i]"], "(u + a)[i] == u[i] + a"),
    "flat inside": (["forall c: Bool. (if c then u else v)[0] > 0"], "(forall c: Bool. (if c then u else v)[0] > 0) == (forall c: Bool. (if c then u[0] else v[0]) > 0)"),
    "written": (["sum(y)", "u == v"], "sum(y) == 0 + y[0] + y[1]"),
    "written inside": (["forall c: Bool. c or y == a", BITS], "(forall c: Bool. c or y == a) == (forall c: Bool. c or y[0] == a and y[1] == a)"),
    "length": (["u", "p"], "k == 3"),
    "at least": (["u; 1"], "1 <= k"),
    "clamp": (["u; i", "p; i"], "u[i] == u[if i < 0 then 0 else if i < k then i else k + -1]"),
    "entry": (["u == a; i", "p == q; i", "a == v; 0"], "u == a implies u[i] == a"),
    "entries": (["u == a", "p == q", "u == v", "true == p"], "u[argmax(if u < a or a < u then 1 else 0)] == a implies u == a"),
    "rank": (["u; i", "y; i"], "0 <= rank(u, i) and rank(u, i) < k"),
    "in order": (["u; i; j"], "0 < i and i < j and j <= k implies u[rank(u, j)] < u[rank(u, i)] or u[rank(u, i)] == u[rank(u, j)] and rank(u, i) < rank(u, j)"),
    "ranks differ": (["u; 1; 2", "u; 0; 1", "u; 2; 2", "u; 2; 3"], "(0 <= 0 and 0 < k) and (0 <= 1 and 1 < k) and not 0 == 1 implies not argmax(u) == rank(u, 2)"),
    "not skipped": (["u; 1; i", "u; 2; i", "u; 4; i"], "0 <= i and i < k implies i == argmax(u) or 1 < k and (u[i] < u[argmax(u)] or u[argmax(u)] == u[i] and argmax(u) < i)"),
    "last rank": (["u; i; j"], "k <= i and (0 <= j and j < k) implies j == rank(u, i) or (u[rank(u, i)] < u[j] or u[j] == u[rank(u, i)] and j < rank(u, i))"),
    "inversion": (["u; v"], None),
    "linear sum": (["2 * u + a; a; 2; u", "u + v; 0; 1; u; 1; v", "u; a", "u; 0"], "2 * u + a == 0 + a + 2 * u implies sum(2 * u + a) == 0 + a * k + 2 * sum(u)"),
    "one-hot sum": (["onehot(i, k); u"], "dot(onehot(i, k), u) == u[i]"),
    "partial sum": (["u; i", "u; i; j"], "0 <= i and i < k implies u[argmax(if u < 0 then 1 else 0)] < 0 or 0 + u[i] <= sum(u)"),
    "sum between": (["u; i", "u; i; j"], "0 <= i and i < k implies 0 + u[i] + (k + -1) * u[argmax(-u)] <= sum(u) and sum(u) <= 0 + u[i] + (k + -1) * u[argmax(u)]"),
    "all shares": (["u"], "sum(exp(u - logsumexp(u))) == 1"),
    "some shares": (["u; i", "u; i; j", "u; 0; 1; i"], None),
    "one share": (["u; i"], "(u - logsumexp(u))[i] <= 0"),
    "largest share": (["u"], None),
    "crossing": (["u; v"], None),
    "exp of 0": ([""], "exp(0) == 1"),
    "exp is positive": (["a"], "0 < exp(a)"),
    "exp is convex": (["a"], "a + 1 <= exp(a)"),
    "exp increases": (["a; b"], "(a < b) == (exp(a) < exp(b))"),
    "exp of a sum": (["a; b"], "exp(a) * exp(b) == exp(a + b)"),
    "exp of log": (["a"], "0 < a implies exp(log(a)) == a"),
    "log of exp": (["a"], "log(exp(a)) == a"),
    "log elsewhere": (["a"], "a <= 0 implies log(a) == 0"),
    "log of a product": (["a; b"], "0 < a and 0 < b implies log(a * b) == log(a) + log(b)"),
    "log of a quotient": (["a; b"], "0 < a and 0 < b implies log(a / b) == log(a) - log(b)"),
    "interval": (["exp 1", "log(2)", "log(0.5)"], "2.71828182845 <= exp(1) and exp(1) <= 2.71828182847"),
    "floor": (["(a + i) / 2; 2; a; i", "a; 2; b; i", "-a; -1; a; 0", "a; 0; 0; 0"], "0 < 2 and 2 * ((a + i) / 2) == a + i implies floor((a + i) / 2) == floor((floor(a) + i) / 2)"),
}  # fmt: skip
NUMBERS = [-1, 0, 0, Fraction(1, 2), 1, 1, Fraction(-3, 2), 2]


def instance(name, arguments, length=3):
    return axiom(name, *(term(text, length) for text in arguments.split("; ") if text))


def valuations(formula, length):
    """Seeded worlds of this length, in which lengths and chosen values are what they stand for."""
    random, own = Random(0), spec(length)
    grows = Table({}, build(Op.SUM, var(Symbol("argument 1", own.symbols["u"].sort, Role.BOUND))))
    structure = Structure({}, {own.functions["f"]: grows})
    for i, j in product(range(-1, length + 2), repeat=2):
        pool = random.sample(NUMBERS, random.choice((1, 2, 5)))
        u = tuple(random.choices(pool, k=length))
        v = random.choice(
            [u, u[::-1], tuple(e + 1 for e in u), tuple(random.choices(pool, k=length))]
        )
        p, q = (tuple(random.choices((False, True), k=length)) for _ in "pq")
        a, b = random.choice(pool), random.choice(NUMBERS)
        named = {
            "a": a,
            "b": b,
            "i": i,
            "j": j,
            "u": u,
            "v": v,
            "p": p,
            "q": q,
            "h": i % 3,
            "y": (a, b),
        }
        values = {own.symbols[name]: value for name, value in named.items()}
        for symbol in formula.free:
            if symbol.role is Role.LENGTH:
                values[symbol] = length
            elif general := symbol.denies:
                cases = domain(symbol.sort, structure)
                holds = (
                    Valuation(structure, {**values, general.ref: c}).of(general.args[0])
                    for c in cases
                )
                values[symbol] = min(zip(holds, cases, strict=True))[1]
        yield Valuation(structure, values)


def test_every_schema_is_tried():
    assert USES.keys() == SCHEMAS.keys()


@pytest.mark.parametrize("name", USES)
def test_each_instance_is_true(name):
    for arguments, length in product(USES[name][0], (1, 2, 3)):
        formula = instance(name, arguments, length)
        check_term(formula, Place.LEMMA, BOOL)
        for valuation in valuations(formula, length):
            assert valuation.of(formula), (arguments, valuation.values)


@pytest.mark.parametrize("name", [name for name in USES if USES[name][1]])
def test_a_schema_says_what_it_is_there_for(name):
    assert show(instance(name, USES[name][0][0])) == USES[name][1]


@pytest.mark.parametrize("name", USES)
def test_a_schema_is_the_same_at_every_length_or_is_known_not_to_be(name):
    def outline(length):
        found = (instance(name, arguments, length) for arguments in USES[name][0])
        return [(t.op, re.sub(r"(length|copy)=\d", "", repr(t.ref))) for t in subterms(*found)]

    assert (outline(1) != outline(3)) == (name in AT_THESE_SIZES)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("no such schema", ""),
        ("instance", f"{ALL}; a"),
        ("instance", "a > 0; a"),
        ("choice", f"{ALL}; h"),
        ("choice", f"{ALL}; red"),
        ("choice", f"{ALL}; some forall c: Hue. c == h"),
        ("cases", "forall c: Real. c > a"),
        ("cases", "forall c: Thing. c == c"),
        ("member", "i"),
        ("member", "a > 0"),
        ("congruence", "f(u, a); g(u, a)"),
        ("congruence", "a; a"),
        ("congruence", "a + b; b + a"),
        ("at least", "u; 4"),
        ("at least", "u; i"),
        ("entry", "a == b; 0"),
        ("entry", "u != v; 0"),
        ("entry", "u == v; a"),
        ("rank", "p; 1"),
        ("one-hot sum", "v; u"),
        ("not skipped", "u; 0; i"),
        ("not skipped", "u; 65; i"),
        ("exp of log", "u"),
        ("interval", "exp a"),
        ("interval", "abs(0.5)"),
        ("floor", "a; 0.5; b; i"),
        ("floor", "a; 2; b; a"),
    ],
)
def test_terms_that_do_not_fit_a_schema_are_rejected(name, arguments):
    with pytest.raises(Rejected):
        instance(name, arguments)


def test_a_value_is_chosen_only_for_a_closed_formula_and_under_its_own_role_and_sort():
    general = term("forall c: Bool. forall d: Bool. c == d")
    inner = general.args[0]
    for formula, symbol in [
        (inner, Symbol("some", BOOL, Role.CHOSEN, 0, inner)),
        (general, Symbol("some", BOOL, Role.BOUND, 0, general)),
        (
            term("forall c: Real. c > a"),
            Symbol("some", literal(0).sort, Role.CHOSEN, 0, term("forall c: Real. c > a")),
        ),
    ]:
        with pytest.raises(Rejected, match="not chosen"):
            axiom("choice", formula, var(symbol))


def test_the_bounds_that_may_be_stated():
    assert [show(instance(*use)) for use in [("at least", "u; 3"), ("length", "y")]] == [
        "3 <= k",
        "true",
    ]
    assert "rank(u, 64)" in show(instance("not skipped", "u; 64; i"))
