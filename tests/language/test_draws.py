"""`random` and `with error`: what they mean, and what is refused."""

from fractions import Fraction

import pytest

from ieo_verify.core.demands import demands
from ieo_verify.core.draws import draws_in, is_plain
from ieo_verify.core.errors import InputError
from ieo_verify.core.shapes import Erring, terms_of
from ieo_verify.language import parse
from ieo_verify.prover import Prover

HEAD = "import paper\ndef z = forward(theta, x)\nrandom flip: Bool ~ bernoulli(0.1)\n"


def test_a_draw_keeps_its_law_and_its_keys():
    spec = parse(
        HEAD + "random stuck(x): Int ~ categorical(softmax(z))\n"
        "random kick: Real[classes] ~ normal(z, if flip then 1 else 2)\noracle K = [kick]"
    )
    assert spec.symbols["flip"].law.keys is None
    assert [key.ref.name for key in spec.symbols["stuck"].law.keys] == ["x"]
    shape = spec.oracles["K"].shape
    assert [draw.name for draw in draws_in(terms_of(shape))] == ["flip", "kick"]
    assert not is_plain(shape)
    assert is_plain(spec.oracles["S"].shape)


def test_the_new_words_are_still_names():
    spec = parse(
        "secret random, state, next, with, error: Int\ndef sum_up = state\n"
        "random within: Bool ~ bernoulli(1/3)\nclaim random <= with with error 0.5\n"
        "claim error <= state within 1"
    )
    assert list(spec.symbols) == ["random", "state", "next", "with", "error", "within"]
    [demand] = demands(spec.claims[0])
    assert isinstance(demand.low.shape, Erring)
    assert demand.low.shape.tolerance.error == Fraction(1, 2)
    assert spec.claims[0].statement == "random <= with with error 0.5"


def test_a_drawn_index_is_in_range():
    Prover(parse(HEAD + "random i: Int ~ uniform(0, classes - 1)\noracle O = [z[i], x]"))


@pytest.mark.parametrize(
    ("text", "at", "message"),
    [
        ("random r: Bool ~ bernoulli(1.5)", "1.5", "is outside [0, 1]"),
        ("random r: Bool ~ bernoulli(z[0])", "z[0]", "may be outside [0, 1]"),
        ("random r: Bool ~ bernouli(0.5)", "bernouli", "unknown law"),
        ("random r: Bool ~ 0.5", "0.5", "a law must follow"),
        ("random r: Real ~ uniform(0, 1)", "Real", "`uniform` gives an Int"),
        ("random r: Int ~ uniform(2, 1)", "1)", "is empty"),
        ("random r: Int ~ uniform(0.5, 1)", "0.5", "this parameter is an Int"),
        ("random r: Real ~ normal(1)", "normal", "takes 2 parameters"),
        ("random r: Real ~ normal(z, 1)", "z,", "this parameter is a Real"),
        ("random r: Real ~ laplace(1, 0)", "0)", "is zero or negative"),
        ("random r: Int ~ categorical(0.3, 0.3)", "categorical", "add up to 0.6, not 1"),
        ("random r: Int ~ categorical(1.5, -0.5)", "categorical", "a weight is negative"),
        ("random r: Int ~ categorical(abs(z))", "categorical", "may be other than 1"),
        ("random r: Int ~ categorical()", "categorical", "takes a vector"),
        ("random r(theta): Bool ~ bernoulli(0.5)", "theta", "a key"),
        ("random r(): Int ~ categorical(softmax(z))", "categorical", "also depends on `x`"),
        ("random r(x): Real ~ normal(if flip then 1 else 0, 1)", "normal", "on `flip`"),
        ("random r: Bool = bernoulli(0.5)", "=", "expected `~`"),
        ("assume flip", "flip", "cannot stand in `assume`"),
        ("oracle O = {flip, true}", "{", "cannot stand in an unordered set"),
        ("oracle O = {b like true | b or flip}", "{", "cannot stand in an unordered set"),
        ("claim [flip] <= L under literal", "literal", "the literal reading"),
        ("claim L <= S under literal with error 0.1", "literal", "the literal reading"),
        ("claim [flip] <= [not flip] by [flip]", "by", "`by`"),
        ("claim L <= S with error 2", "2", "from 0 to 1"),
        ("claim L <= S with 0.1", "0.1", "expected `error`"),
        ("random i: Int ~ uniform(0, classes) oracle O = z[i]", "z[i]", "may be out of range"),
    ],
)
def test_bad_input_is_told_with_its_place_and_a_hint(text, at, message):
    with pytest.raises(InputError) as raised:
        Prover(parse(HEAD + text))
    found = raised.value.diagnostics[0]
    assert message in found.message
    assert found.hint
    assert found.span.line == 4
    assert text[found.span.column - 1 :].startswith(at)
