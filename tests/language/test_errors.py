"""Each error points at its cause, names it, and has a hint."""

import re

import pytest

from ieo_verify.core.errors import InputError
from ieo_verify.language import load, parse, parse_side
from tests.language.specs import CASES, errors, pointed_at, spec

SYNTAX = [
    ("oracle O = [a, f(b\nclaim a < b", "(", "never closed"),
    ("oracle O = [a claim a < b", "[", "never closed"),
    ("oracle O = [a)", ")", "does not match"),
    ("oracle O = [a]]", "]", "closes nothing"),
    ("oracle O = [a b]", "b", "expected `,` or `]`"),
    ("oracle O =", "=", "expected a term or a shape"),
    ("oracle O [a]", "[", "expected `=`"),
    ("oracle O = if p then a", "a", "`else`"),
    ("oracle O = [if p then a]", "]", "`else`"),
    ("oracle O = if p a else b", "a", "`then`"),
    ("oracle O = {t like a}", "}", "`|`"),
    ("orcale O = [a]", "orcale", "did you mean `oracle`"),
    ("oracle O = [a] limt 3", "limt", "did you mean `limit`"),
    ("secret query: Real", "query", "reserved"),
    ("secret k, like: Real", "like", "reserved"),
    ("secret k Real", "Real", "`:`"),
    ("fn h(Real): Real", ":", "`->`"),
    ("fn h(t: Real) -> Real", ":", "fn forward(Params, Input)"),
    ('claim "one" a < b', "a", "expected `:`"),
    ('claim "one: a < b', '"', "never closed"),
    ("claim a", "a", "a relation"),
    ("claim a < b < c", "<", "one relation"),
    ("claim a != b", "!=", "`!<=`"),
    ("claim a = b", "=", "`==`"),
    ("claim a ⊂ b", "⊂", "could mean `<`"),
    ("claim a < b;", ";", "no `;`"),
    ("assume p && q", "&", "`and`"),
    ("assume p || q", "||", "`or`"),
    ("assume p ∧ q", "∧", "`and`"),
    ("assume p => q", "=", "`implies`"),
    ("assume a > .5", ".", "`0.5`"),
    ("assume a^2 > 1", "^", "no powers"),
    ("assume a \x1b b", "\x1b", "U+001B"),
    ("// note", "/", "`#`"),
    ("import other.ieo", ".", 'unexpected `.` for example: `import paper`, or `import "other'),
    ("diagram { }", "}", "expected a term or a shape"),
]
TYPING = [
    ("secret max: Real", "max", "reserved"),
    ("secret literal: Real", "literal", "reserved"),
    ("sort Real", "Real", "reserved"),
    ("assume forall true: Bool. p", "true", "reserved"),
    ("secret k, k: Real", "k", "declared twice"),
    ("enum Light { red }", "red", "first declared on line 1"),
    ("def h(t, t: Real) = t", "t", "bound twice"),
    ("secret k: real", "real", "did you mean `Real`"),
    ("secret k: a", "a", "not a sort"),
    ("secret k: Thing[2]", "Thing", "entries"),
    ("secret k: Real[0]", "0", "1 or more"),
    ("secret k: Real[n / 2]", "n / 2", "whole number"),
    ("const k = a", "a", "constant number"),
    ("const k = true", "true", "constant number"),
    ("const k = 1 / (n - 3)", "1 / (n - 3)", "divides by zero"),
    ("oracle O = [k] secret k: Real", "k", "before it is declared"),
    ("def z = z + 1", "z", "its own declaration"),
    ("def z = [a]", "[a]", "oracle z ="),
    ("oracle O = sofmax(v)", "sofmax", "did you mean `softmax`"),
    ("oracle O = 𝑎", "𝑎", "did you mean `a`"),
    ("oracle O = {t like t | true}", "t", "unknown name"),
    ("oracle O = f", "f", "needs arguments"),
    ("oracle O = f(a, b)", "f(a, b)", "takes 1 argument, not 2"),
    ("oracle O = a(b)", "a", "not a function"),
    ("oracle O = rank(v)", "rank(v)", "takes 2 arguments"),
    ("oracle O = argmax(a)", "a", "vector"),
    ("oracle O = sum(v > 0)", "v > 0", "if b then 1 else 0"),
    ("oracle O = v[a]", "a", "an index is an Int"),
    ("oracle O = a + 1 + s", "s", "takes numbers"),
    ("oracle O = red < green", "red", "takes numbers"),
    ("oracle O = red == 0", "0", "one sort"),
    ("oracle O = p and a", "a", "takes a Bool"),
    ("oracle O = if p then a else s", "s", "one sort"),
    ("oracle O = if v > 0 then s else s", "v > 0", "one Bool"),
    ("secret k: Real[2] oracle O = v + k", "k", "length 3"),
    ("oracle O = a < b < c", "<", "chained"),
    ("assume forall t: Bool. t == p == q", "==", "chained"),
    ("assume v + 1", "v + 1", "make it a comparison"),
    ("assume p & q", "p & q", "`and`"),
    ("oracle O = Thing", "Thing", "not a term"),
    ("oracle O = a oracle P = O + 1", "O", "use `def`"),
    ("oracle O = [a] + 1", "[a]", "a shape, not a term"),
    ("oracle O = {}", "{}", "`[]`"),
    ("oracle O = {a, [b]}", "[b]", "nest"),
    ("oracle O = {a, s}", "s", "one sort"),
    ("oracle O = [d]", "d", "decoy"),
    ("oracle O = {a, d + 1}", "d", "decoy"),
    ("oracle O = {t like a | t != d}", "d", "decoy"),
    ("def z = d", "d", "decoy"),
    ("assume ds != a", "ds", "decoys"),
    ("oracle O = [u limit 2]", "u limit 2", "cannot stand in a shape"),
    ("oracle O = a & u limit 2 oracle P = [O]", "O", "cannot stand in a shape"),
    ("oracle O = a & u limit 2 oracle P = O limit 1", "O", "already has"),
    ("oracle O = u limit -1", "-1", "0 or more"),
    ("oracle O = u limit i", "i", "constant number"),
    ("claim a <= b under litteral", "litteral", "did you mean `literal`"),
    ("claim a >= b by [a]", "by", "lower side first"),
    ("claim [a, b, u] <= c by [c]", "[c]", "2, not 1"),
    ("claim [a] <= [p] by [p]", "p", "must be a Real"),
    ("claim [a] <= [b] by [[b]]", "[b]", "a term or an unordered set"),
    ("diagram { a || b }", "||", "no `||` edges"),
    ("import papers", "papers", "did you mean `paper`"),
]


@pytest.mark.parametrize(("text", "place", "cause"), SYNTAX + TYPING)
def test_one_error(text, place, cause):
    [error] = errors(text)
    assert (error.span.line, pointed_at(error)) == (2, place)
    assert cause in f"{error.message} {error.hint}"
    assert error.hint


@pytest.mark.parametrize(
    "name", ["cycle", "ill-typed", "misspelt", "stray-decoy", "truth-outside", "twice", "unclosed"]
)
def test_bad_cases(name):
    path = CASES / "bad" / f"{name}.ieo"
    with pytest.raises(InputError) as raised:
        load(path)
    line = re.match(r"# line (\d+)", path.read_text())[1]
    head, source, caret, hint = str(raised.value).split("\n")
    assert head.startswith(f"{path}:{line}:")
    assert source.strip() == path.read_text().split("\n")[int(line) - 1]
    assert set(caret) == {" ", "^"}
    assert hint.startswith("hint: ")


def test_errors_come_together_in_order():
    lines = [
        "oracle A = [a",
        "oracle B = v[7]",
        "oracle C = [nothing]",
        "secrte k: Real",
        "qurey m: Real",
        "oracle D = [a $ b]",
        "oracle E = [a,",
        "   b c,",
        "   a]",
        "claim a <",
        "claim [a + s] <= a",
    ]
    assert [error.span.line for error in errors("\n".join(lines))] == [2, 3, 4, 5, 6, 7, 9, 11, 12]


@pytest.mark.parametrize(
    "broken",
    [
        "secret k: Rael",
        "secret k Real",
        "secret m; k: Real",
        "secrte k: Real",
        "const k = ",
        "def k = (a",
        "def k = a + s",
        "enum E { k,, m }",
        'import "missing.ieo"',
        'improt "missing.ieo"',
        "improt paper",
    ],
)
def test_an_error_has_no_echo(broken):
    [error] = errors(f"{broken}\ndef z = k + 1\noracle O = [z]\nclaim O <= O & [k]")
    assert error.span.line == 2


@pytest.mark.parametrize(
    ("typed", "meant"), [("Trian", "Train"), ("trian", "train"), ("spa", "SPA")]
)
def test_a_suggestion_follows_the_case_that_was_typed(typed, meant):
    [error] = errors(f"claim L <= {typed}", "import paper ")
    assert error.hint == f"did you mean `{meant}`?"


def test_a_flood_of_errors_stops():
    found = errors("oracle O = ]\n" * 500)
    assert (len(found), found[-1].message) == (51, "stopped after 50 errors")


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ({"clases": 2}, "did you mean `classes`"),
        ({"theta": 2}, "its constants: classes"),
        ({"classes": 0}, "1 or more"),
        ({"classes": 2.5}, "whole number"),
        ({"classes": 10**9}, "limit"),
        ({"classes": 10**5000}, "limit"),
        ({"classes": "3"}, "finite number"),
        ({"classes": float("nan")}, "finite number"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_overrides(overrides, cause):
    with pytest.raises(InputError, match=cause) as raised:
        parse("import catalog", overrides=overrides)
    assert len(raised.value.diagnostics) == 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (" ", "is empty"),
        ("Score", "did you mean `Scores`"),
        ("Scores &", "after `&`"),
        ("Scores limit", "a number after `limit`"),
        ("Scores claim a < b", "unexpected `claim`"),
        ("query", "`query`"),
        ("[v[3]]", "out of range"),
    ],
)
def test_bad_sides(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_side(spec("oracle Scores = [v]"), text)
