"""What each piece of a spec means: the term, number or claim that it is read as."""

import operator
from fractions import Fraction

import pytest

from ieo_verify.core.errors import InputError
from ieo_verify.core.sorts import INT, REAL, Size, Vector
from ieo_verify.core.terms import FALSE, TRUE, Op, build, literal
from ieo_verify.language import Sources, limits, load, parse, parse_side, show
from ieo_verify.language.checking.constants import Constants, is_small, numeral
from tests.language.specs import errors, shape, spec, term


def test_constants_are_worked_out_as_python_does():
    names = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge", "==": "eq", "!=": "ne", "+": "add"}
    for sign, name in (names | {"-": "sub", "*": "mul", "/": "truediv"}).items():
        for left in map(Fraction, (2, 3, 4)):
            found = Constants().value(build(Op(sign), literal(left), literal(3)))
            assert found == getattr(operator, name)(left, 3), (left, sign)
    pairs = [(p, q) for p in (FALSE, TRUE) for q in (FALSE, TRUE)]
    for op, table in {"and": [0, 0, 0, 1], "or": [0, 1, 1, 1], "implies": [1, 1, 0, 1]}.items():
        assert [Constants().value(build(Op(op), *pair)) for pair in pairs] == table
    assert Constants().value(build(Op.DIV, literal(1), literal(0))) is None


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("floor(-1.5) + abs(-n) + 10", 11),
        ("if not false then 1 else 2", 1),
        ("if n < 2 then 1 else if n < 4 then 2 else if n < 6 then 3 else 4", 2),
        ("max(1, 5, 2) - min(4, 3, 7)", 2),
        ("8 - 2 - 1 + 1 + 12 / 2 / 3", 8),
        ("if log(2) > 0 then 1 else 2", None),
        ("log(2) + 1", None),
        ("if true then 1 else a", None),
        ("9e999 + 9e999", None),
        ("9e999 * 9", None),
    ],
)
def test_the_value_of_a_constant(text, value):
    assert Constants().value(term(text)) == value


def test_a_vector_is_no_constant():
    filled = "def h(t: Real[n]) = if true then 1 else t  oracle O = h(2)"
    assert Constants().value(spec(filled).oracles["O"].shape.term) is None


def test_the_limit_on_digits():
    most = 10**limits.DIGITS
    assert all(map(is_small, (most - 1, 1 - most, Fraction(1, most))))
    assert not any(map(is_small, (most, -most, Fraction(1, most + 1))))
    found = list(map(numeral, ("1_0", "1E1", "1e-1000", "1e1000", "0e1001", "0" * 2001)))
    assert found == [10, 10, Fraction(1, most), None, None, None]


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("v > 0", "(v > 0) == true"),
        ("p and v > 0 and w > 0", "p and (v > 0) == true and (w > 0) == true"),
        ("p or v > 0", "(p or v > 0) == true"),
        ("forall t: Real. v > t", "forall t: Real. (v > t) == true"),
        ("p and p", "p and p"),
    ],
)
def test_a_vector_of_truths_says_that_each_holds(text, meaning):
    assert spec(f"assume {text}").assumptions[0].formula is term(meaning)


def test_operators():
    a, b, c, v = map(term, "abcv")
    assert term("a + b + c") is build(Op.ADD, a, b, c)
    assert (term("max(v)"), term("argmax(v)")) == (build(Op.MAX, v), term("rank(v, 1)"))
    assert term("max(a, b)") is term("if a >= b then a else b")
    assert term("min(a, b)") is term("if a <= b then a else b")
    assert show(term("s != s")) == "s != s"
    assert term("if v > 0 then p else q").sort.name == "Bool[3]"


def test_a_length_keeps_the_constants_that_it_is_written_with():
    found = parse("const m = 1 const n = m + 1 const k = n secret v: Real[n * m], w: Real[2]")
    sorts = [symbol.sort for symbol in found.symbols.values()]
    assert sorts == [Vector(REAL, 2, Size("n * m", ("m", "n"))), Vector(REAL, 2)]
    assert found.follows == {"m": set(), "n": {"m"}, "k": {"m", "n"}}
    found = parse("const m = 1 const n = m def k = n", overrides={"n": 5})
    assert found.follows == {"m": set()}
    assert shape("u limit n + 1").constants == ("n",)


def test_a_constant_keeps_its_sort():
    text = "const i = 2 const r = 2.0 const j = 2 const s = 2.0 const t = 2"
    found = parse(text, overrides={"j": 3, "s": 3, "t": 0.1}).constants
    assert [type(value) for value in found.values()] == [int, Fraction, int, Fraction, Fraction]
    assert found["t"] == Fraction(1, 10)
    for value in (True, float("inf"), -float("inf")):
        with pytest.raises(InputError, match="finite number"):
            parse(text, overrides={"i": value})
    with pytest.raises(InputError, match="digits"):
        parse(text, overrides={"i": 10**limits.DIGITS})


def test_a_side_is_read_in_the_names_of_its_spec():
    found = spec("def twice(t: Real) = t + t  oracle O = [a]")
    side, conditions = parse_side(found, "O & [red, twice(n), f(1 / b)]")
    assert [show(each.term) for each in side.shape.right.items] == ["red", "n + n", "f(1 / b)"]
    assert [show(each.formula) for each in conditions] == ["b != 0"]
    assert side.text == "O & [red, twice(n), f(1 / b)]"


def test_a_side_whose_conditions_are_too_much_work_is_refused(monkeypatch):
    found = spec("")
    monkeypatch.setattr(limits, "EXPANSION", 0)
    monkeypatch.setattr(limits, "EXPANSION_PER_TOKEN", 0)
    with pytest.raises(InputError, match="than the limit"):
        parse_side(found, "[1 / a]")


def test_a_keyword_may_be_pasted_with_a_ligature():
    assert parse("con\ufb06 n = 1").constants == {"n": 1}


def test_a_def_is_expanded_anew_for_other_arguments():
    text = "def h(s, t: Real) = s - t  def k(s, t: Real) = h(t, s) * h(s, t) * h(s, 1)"
    assert spec(text + " oracle O = k(a, b)").oracles["O"].shape.term is term(
        "(b - a) * (a - b) * (a - 1)"
    )


def test_declarations_keep_roles_and_hardness():
    found = parse("fn e() -> Int hard fn h(Int, Real) -> Int enum E { one, two } oracle O = two")
    assert [(f.parameters, f.hard) for f in found.functions.values()] == [
        ((), False),
        ((INT, REAL), True),
    ]
    assert found.oracles["O"].shape.term is literal(1, found.sorts["E"])


def test_by_restates_a_set_with_one_secret_member():
    [claim] = spec("claim [{a, u}] <= [b] by [{b, u}]").claims
    assert claim.by == (shape("{b, u}"),)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("oracle O = a[0]", "entry of a vector, but `a` is a Real"),
        ("oracle O = if i then a else b", "is a Bool, but `i` is an Int"),
        ("oracle O = s != a", "one sort"),
        ("oracle O = max(a, p)", "`max` takes numbers"),
        ("secret k: Real[2] oracle O = max(v, k)", "length 3"),
        ("oracle O = rank(v, a)", "a rank is an Int"),
        ("oracle O = near(a, p)", "argument 2 of `near` is a Real, but `p` is a Bool"),
        ("oracle O = -p", "`-` takes numbers"),
        ("oracle O = a * p", "`*` takes numbers"),
        ("oracle O = abs(a, b)", "takes 1 argument"),
        ("oracle O = forall argsort: Real. argsort(v) == 0", "not a function"),
        ("oracle O = {max like a | true}", "reserved"),
        ("oracle O = a oracle P = {O}", "is a shape"),
        ("oracle O = 1e1001", "digits"),
        ("const k = 1e999 * 1e999 / 2", "digits"),
        ("const k = 1 / 0 + 1 / 2", "divides by zero"),
        ("secret k: Real[1000001]", "limit"),
        ("assume forall alpha: Real. alpah > 0", "did you mean `alpha`"),
        ("oracle O = abs", "is a function"),
    ],
)
def test_what_has_no_meaning_is_refused(text, cause):
    [error] = errors(text)
    assert cause in f"{error.message} {error.hint}"


@pytest.mark.parametrize(
    ("limit", "most", "fits", "over"),
    [
        ("VECTOR_LENGTH", 2, "secret v: Real[2]", "secret v: Real[3]"),
        ("DIAGRAM_NODES", 2, "diagram { 1, 2 }", "diagram { 1, 2, 3 }"),
        ("TOKENS", 2, "sort A", "sort A, B"),
        ("NESTING", 2, "def z = ((1))", "def z = (((1)))"),
        ("NESTING", 2, "def z = - - 1", "def z = - - - - - 1"),
        ("NESTING", 3, "assume forall r, s, t: Int. true", "assume forall q, r, s, t: Int. true"),
        (
            "NESTING",
            3,
            "def y = forall r, s, t: Bool. r or s or t",
            "def y = forall r, s, t: Bool. r or s or t  def z = forall u: Bool. u == y",
        ),
        ("VARIABLES", 2, "secret a, b: Int def z = -(a + b)", "secret a, b, c: Int def z = a+b+c"),
    ],
)
def test_a_limit_is_met_and_not_passed(monkeypatch, limit, most, fits, over):
    monkeypatch.setattr(limits, limit, most)
    assert parse(fits).conditions == ()
    with pytest.raises(InputError, match="than the limit"):
        parse(over)


def test_expansion_and_imports_are_bounded(monkeypatch):
    monkeypatch.setattr(limits, "EXPANSION", 0)
    defs = [f"def z{n + 1}(t: Real) = z{n}(z{n}(t))" for n in range(12)]
    assert parse(" ".join(["def z0(t: Real) = t + 1", *defs[:3]])).definitions
    with pytest.raises(InputError, match="expanded"):
        parse(" ".join(["def z0(t: Real) = t + 1", *defs]))
    monkeypatch.setattr(limits, "IMPORT_DEPTH", 1)
    texts = {"0": 'import "1"', "1": 'import "2"', "2": "sort A"}
    assert load("1", sources=Sources(texts)).sorts
    with pytest.raises(InputError, match="nested deeper"):
        load("0", sources=Sources(texts))


@pytest.mark.parametrize("text", ["$", "orcale O = []"])
def test_a_mistake_in_the_first_character_is_placed_there(text):
    assert [error.span.column for error in errors(text, prelude="")] == [1]
