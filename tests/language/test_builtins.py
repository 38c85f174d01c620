"""What the built-in functions and matrices mean, how they print, and what they refuse."""

import math
from fractions import Fraction

import pytest

from ieo_verify.core.terms import subterms
from ieo_verify.core.worlds import Structure
from ieo_verify.kernel.evaluate import evaluate
from ieo_verify.language import parse, show
from ieo_verify.language.builtins import NAMES
from tests.language.specs import errors, pointed_at, spec

MORE = "const places = 2 secret W: Real[2, n], T: Real[n, 2] assume 0 <= i and i < 2 "
VALUES = {"a": Fraction(-5, 2), "i": 1, "v": (1, -2, 4), "w": (2, 0, 2), "W": (1, 2, 3, 4, 5, 6)}
TOTAL = math.log(math.e + math.exp(-2) + math.exp(4))
MEANINGS = {
    "argmax(w)": 0,
    "rank(w, 2)": 2,
    "argsort(v)": (2, 0, 1),
    "max(v) - min(v) + sum(v)": 9,
    "min(max(v, w), a, 7)": (-2.5, -2.5, -2.5),
    "abs(floor(a)) * log(2)": 3 * math.log(2),
    "softmax(v)[2]": math.exp(4 - TOTAL),
    "exp(a)": math.exp(-2.5),
    "sigmoid(v)": [1 / (1 + math.exp(-t)) for t in (1, -2, 4)],
    "relu(v)": (1, 0, 4),
    "round(a)": -2,
    "round(-a)": 3,
    "round(v / 8, 2)": (0.13, -0.25, 0.5),
    "round(v / 3, places)": (0.33, -0.67, 1.33),
    "round(v / 3, places - 1)": (0.3, -0.7, 1.3),
    "round(10 * a, -1)": -20,
    "clip(v, 0, w)": (1, 0, 2),
    "mean(v)": 1,
    "dot(v, w)": 10,
    "logsumexp(v)": TOTAL,
    "log_softmax(v)": [t - TOTAL for t in (1, -2, 4)],
    "topk(w, 2)": (0, 2),
    "v[topk(v, places)]": (4, 1),
    "v[argsort(v)]": (4, 1, -2),
    "v[vector(i, i, 0, 2)]": (-2, -2, 1, 4),
    "onehot(i, n + 1)": (0, 1, 0, 0),
    "vector(a, 1)": (-2.5, 1),
    "sum(fill(a, n))": -7.5,
    "W[i]": (4, 5, 6),
    "W[i][2]": 6,
    "W @ v": (9, 18),
    "2 * W @ (v + w) + 1": (35, 77),
    "(W + fill(1, 2, n))[0]": (2, 3, 4),
    "vector(vector(1, 2), vector(0, a)) @ (W @ v)": (45, -45),
    "mean(W)": 3.5,
}
RESPELT = {"min(max(v, w), a, 7)": "min(clip(v, w, a), 7)"}


def loaded(text):
    found = spec(f"{MORE} oracle O = {text}")
    return found, found.oracles["O"].shape.term


def test_every_built_in_is_tried():
    assert [name for name in NAMES if not any(f"{name}(" in text for text in MEANINGS)] == []


@pytest.mark.parametrize("text", MEANINGS)
def test_its_value_and_its_name(text):
    found, term = loaded(text)
    value = evaluate(term, Structure(), {found.symbols[name]: v for name, v in VALUES.items()})
    floats = list(map(float, value)) if isinstance(value, tuple) else float(value)
    assert floats == pytest.approx(MEANINGS[text])
    assert show(term, found) == RESPELT.get(text, text)
    assert not found.conditions or "i" in text


@pytest.mark.parametrize(
    ("text", "same"), [("W[i, 2]", "W[i][2]"), ("v @ w", "dot(v, w)"), ("topk(v, n)", "argsort(v)")]
)
def test_two_spellings(text, same):
    assert loaded(text)[1] is loaded(same)[1]


def test_terms_are_as_small_at_any_length():
    text = (
        "const d = 3 secret W: Real[10, d], w: Real[d] "
        "def t = (W @ onehot(2, d))[topk(W @ w, 2)] + dot(W[1], w) + mean(w) + logsumexp(w)"
    )
    short, long = (parse(text, overrides={"d": d}).definitions["t"].body for d in (3, 9000))
    assert len([*subterms(short)]) == len([*subterms(long)])


def test_a_declaration_wins_and_the_built_in_is_then_spelt_out():
    found = spec("def relu(t: Real) = t + 1  fn dot(Real) -> Real  def t = relu(dot(max(a, 0)))")
    assert show(found.definitions["t"].body) == "dot(relu(a)) + 1"
    found = spec("secret relu: Real  oracle O = max(relu, 0)")
    assert show(found.oracles["O"].shape.term, found) == "max(relu, 0)"


def test_a_bound_name_hides_no_built_in():
    found = spec("assume forall relu: Real. max(relu, 0) >= 0")
    assert show(found.assumptions[0].formula) == "forall relu': Real. relu(relu') >= 0"


@pytest.mark.parametrize(
    ("text", "place", "cause"),
    [
        ("round(a, i)", "i", "is a constant number"),
        ("round(a, 0.5)", "0.5", "is a whole number"),
        ("round(a, 5000)", "5000", "within 999 of 0"),
        ("round(a, 1, 2)", "round(a, 1, 2)", "takes 1 or 2 arguments, not 3"),
        ("clip(v, 0, vector(1, 2))", "vector(1, 2)", "has length 3"),
        ("mean(a)", "a", "takes a vector of numbers"),
        ("sigmoid(p)", "p", "`sigmoid` takes numbers"),
        ("dot(v, W)", "W", "has length 3"),
        ("topk(v, 4)", "topk(v, 4)", "the rank `4` is out of range"),
        ("topk(v, 50000)", "50000", "the limit of 10,000 ranks"),
        ("topk(v, 0)", "0", "1 or more"),
        ("topk(v, i)", "i", "is a constant number"),
        ("onehot(3, n)", "onehot(3, n)", "it must be from 0 to 2"),
        ("onehot(a, n)", "a", "an index is an Int"),
        ("v[vector(5, 7)]", "v[vector(5, 7)]", "an entry of the index"),
        ("v[w]", "w", "an index is an Int"),
        ("v[0, 1]", "v", "write `v[vector(i, j)]`"),
        ("W[0, 1, 2]", "W", "there are 3 indices"),
        ("a secret X: Real[2, 3, 4]", "4", "at most two axes"),
        ("v.mean()", ".", "write `mean(z)`"),
        ("vector()", "vector()", "takes at least 1 argument"),
        ("vector(a, p)", "p", "takes values of one sort"),
        ("vector(v, w)", "v", "takes a Bool, Int or Real"),
        ("vector(vector(1), vector(1, 2))", "vector(1, 2)", "has length 1"),
        ("vector(vector(1), a)", "a", "a row is written out"),
        ("fill(0, 100000, 100000)", "fill(0, 100000, 100000)", "longer than the limit"),
        ("fill(0, exp(1))", "exp(1)", "is a constant number"),
        ("W[2]", "W[2]", "it must be from 0 to 1"),
        ("W[0, 3]", "W[0, 3]", "it must be from 0 to 2"),
        ("W[vector(0, 1)]", "vector(0, 1)", "write `W[i]`"),
        ("W + T", "T", "the matrix before it is a Real[2, 3]"),
        ("W == fill(0, 6)", "fill(0, 6)", "the matrix before it"),
        ("{W, T}", "T", "have one sort"),
        ("T @ v", "v", "takes a vector of length 2"),
        ("v @ T", "T", "in this order"),
        ("a @ v", "a", "takes a vector of numbers"),
        ("softmax(W)", "W", "apply it to a row"),
        ("topk(W, 2)", "W", "apply it to a row"),
        ("g(vector(vector(1, 2, 3)))", "vector(vector(1, 2, 3))", "is a Real[3]"),
        ("any(Thing)", "any", "unknown name"),
        ("a claim a <= b by [f(any(Real))]", "any(Real)", "the name of a `sort`"),
        ("a secret mean: Real def t = mean(v)", "mean", "hides the built-in"),
        ("one_hot(1, n)", "one_hot", "did you mean `onehot`?"),
        ("argmin(v)", "argmin", "`def` or `fn`; built in are abs, argmax,"),
        ("Things(a)", "Things", "`def` or `fn`"),
        ("expo", "expo", "declare it above"),
        ("forward(s, a)", "forward", "`import paper`"),
        ("TopTwo", "TopTwo", "`import catalog`"),
    ],
)
def test_one_error(text, place, cause):
    [error] = errors(f"{MORE} oracle O = {text}")
    assert pointed_at(error) == place
    assert cause in f"{error.message} {error.hint}"
