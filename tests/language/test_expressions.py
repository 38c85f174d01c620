"""What expressions and declarations mean."""

from fractions import Fraction

import pytest

from ieo_verify.core.shapes import NOTHING, Both, Element, Like, Limit, Listed, Ordered
from ieo_verify.core.spec import Reading, Relation
from ieo_verify.core.terms import Op, Role
from ieo_verify.language import load, parse, parse_side, show
from tests.language.specs import CASES, PRELUDE, shape, spec, term


@pytest.mark.parametrize(
    ("bare", "grouped"),
    [
        ("a - b - c", "(a - b) - c"),
        ("a - b + c", "(a - b) + c"),
        ("a + b - c + 1", "((a + b) - c) + 1"),
        ("a / 2 * c", "(a / 2) * c"),
        ("a + b * c", "a + (b * c)"),
        ("-a * b", "(-a) * b"),
        ("-v[0]", "-(v[0])"),
        ("not a < b", "not (a < b)"),
        ("not p and q", "(not p) and q"),
        ("p or q and r", "p or (q and r)"),
        ("p or q implies r", "(p or q) implies r"),
        ("p implies q implies r", "p implies (q implies r)"),
        ("if p then q else r implies p", "if p then q else (r implies p)"),
        ("1 + if p then a else b + c", "1 + (if p then a else (b + c))"),
        ("if p then a else if q then b else c", "if p then a else (if q then b else c)"),
        ("p and forall t: Real. t > a or q", "p and (forall t: Real. (t > a or q))"),
        ("forall t, k: Real. t > k", "forall t: Real. forall k: Real. t > k"),
        ("if p then a else b & c", "(if p then a else b) & c"),
        ("if p then u else b limit 2", "(if p then u else b) limit 2"),
        ("a & b & c", "(a & b) & c"),
        ("a & u limit 1 + 1 & c", "(a & (u limit 2)) & c"),
        ("argmax(v)", "rank(v, 1)"),
        ("max(a, b)", "if a >= b then a else b"),
        ("min(a, b, c)", "min(min(a, b), c)"),
        ("[a, b,]", "[a, b]"),
    ],
)
def test_precedence(bare, grouped):
    assert shape(bare) is shape(grouped)


@pytest.mark.parametrize(
    ("text", "sort"),
    [
        ("i + j", "Int"),
        ("i + a", "Real"),
        ("i / 2", "Real"),
        ("1.0", "Real"),
        ("v + 1", "Real[3]"),
        ("floor(v)", "Int[3]"),
        ("sum(floor(v))", "Int"),
        ("v > 0 and p", "Bool[3]"),
        ("v == w", "Bool"),
        ("v != 0", "Bool"),
        ("if v > 0 then 1 else 0", "Int[3]"),
        ("if p then v else 0", "Real[3]"),
        ("if p then red else green", "Colour"),
        ("max(v, 0)", "Real[3]"),
        ("argsort(v)", "Int[3]"),
        ("f(i)", "Real"),
        ("g(floor(v))", "Real"),
    ],
)
def test_sorts(text, sort):
    assert term(text).sort.name == sort


@pytest.mark.parametrize(
    ("text", "value"),
    [("0.1", Fraction(1, 10)), ("1e-3", Fraction(1, 1000)), ("2.5E2", 250), ("10_000", 10000)],
)
def test_numerals_are_exact(text, value):
    assert term(text).ref == value


def test_shapes():
    a, b = term("a"), term("b")
    symbols = spec("").symbols
    assert shape("[]") is NOTHING
    assert shape("[a, [b]]") is Ordered((Element(a), Ordered((Element(b),))))
    assert shape("{d, a, ds}") is Listed((a,), (symbols["d"], symbols["ds"]))
    assert shape("a & b limit 2 * n") is Both(Element(a), Limit(Element(b), 6, ("n",)))
    like = shape("{a like a + b | a > u or true}")
    assert isinstance(like, Like)
    assert like.subject is term("a + b")
    assert like.variable.role is Role.BOUND
    assert not like.condition.secret


def test_a_scalar_fills_a_vector_parameter():
    [argument] = term("g(a)").args
    assert (argument.op, argument.sort) == (Op.FILL, term("v").sort)


def test_nothing_is_folded_and_constants_keep_their_names():
    left, right = term("n + 1").args
    assert (left.op, left.ref, left.args[0].ref, right.ref) == (Op.NAMED, "n", 3, 1)


def test_a_def_captures_nothing():
    found = spec("def top(k: Real) = forall t: Real. t < k  assume forall t: Real. top(t)")
    assert show(found.assumptions[0].formula) == "forall t: Real, t': Real. t' < t"
    hidden = spec("def z = f(u)  def h(u: Real) = z + u  oracle O = h(a)")
    assert hidden.oracles["O"].shape is shape("f(u) + a")


def test_declarations():
    found = spec("public e, e': Real, k: Int[n + 1]  hard fn h() -> Colour  oracle O = h() == h")
    assert [found.symbols[name].sort.name for name in ("e", "e'", "k")] == [
        "Real",
        "Real",
        "Int[4]",
    ]
    assert found.oracles["O"].shape.term.hard
    assert [found.symbols[name].sort.size[:2] for name in "vk"] == [
        ("n", ("n",)),
        ("n + 1", ("n",)),
    ]


@pytest.mark.parametrize(
    "name",
    [
        *("model", "loss", "train", "paper", "catalog", "knowledge", "argsort", "exp", "in"),
        *("order", "iffy", "limit_", "sort'", "Not", "θ", "D''", "模型", "मॉडल", "x₁"),
    ],
)
def test_ordinary_names(name):
    assert list(parse(f"secret {name}: Real  oracle O = [{name}]").symbols) == [name]


def test_a_users_argsort_wins_but_not_in_the_library():
    found = parse("fn argsort(Int) -> Bool  import catalog  oracle O = argsort(1)")
    assert found.oracles["O"].shape.term.op is Op.APPLY
    assert found.oracles["FullRanking"].shape is load(None).oracles["FullRanking"].shape


def test_overrides():
    text = "import paper  const twice = 2 * classes  const eps = 1.0  const k = 1"
    found = parse(text, overrides={"classes": Fraction(5), "eps": 2, "k": 0.1})
    assert found.constants == {"classes": 5, "twice": 10, "eps": 2, "k": Fraction(1, 10)}
    assert [type(value) for value in found.constants.values()] == [int, int, Fraction, Fraction]
    assert found.functions["forward"].result.length == 5


def test_claims():
    first, second = spec(
        'claim "one": [a]&[u] limit 5 ⊏ [a, b] under literal by [a + 0]\nclaim (a > b) || ([p])'
    ).claims
    assert (first.name, first.left.text, first.span.line) == ("one", "[a] & [u] limit 5", 2)
    assert (first.relation, first.reading) == (Relation.BELOW, Reading.LITERAL)
    assert first.by == (shape("a + 0"),)
    assert (second.title, second.reading, second.by) == ("(a > b) || [p]", None, None)


def test_diagrams():
    [found] = spec(
        "diagram under knowledge { a < a&b < c, (a & b) > b, p == q, r, a < a & b, }"
    ).claims
    assert [node.text for node in found.nodes] == ["a", "a & b", "c", "b", "p", "q", "r"]
    assert found.edges == ((0, 1), (1, 2), (3, 1), (4, 5), (5, 4))
    assert (found.name, found.reading) == (None, Reading.KNOWLEDGE)


def test_an_oracle_keeps_its_text_and_comment():
    text = "# ---- Part\n# Two\n# lines.\noracle O = [ -v[0] , # why\n  a-b ] oracle P = O"
    first, second = parse(PRELUDE + text).oracles.values()
    assert (first.definition, first.comment) == ("[-v[0], a - b]", "Two lines.")
    assert second.comment == ""


def test_parse_side():
    found = spec("oracle O = [a, u]  def inverse(t: Real) = 1 / t")
    side, conditions = parse_side(found, " (O limit n&[red, inverse(b)]) ")
    assert side.text == "O limit n & [red, inverse(b)]"
    assert side.shape is shape("[a, u] limit n & [red, 1 / b]")
    assert [show(condition.formula) for condition in conditions] == ["b != 0"]


def test_the_bundled_paper_is_the_paper():
    bundled, copy = parse("import paper"), load(CASES / "paper.ieo")
    for table in ("constants", "sorts", "symbols", "functions", "oracles", "assumptions"):
        assert getattr(bundled, table) == getattr(copy, table)
