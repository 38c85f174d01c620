"""What comes with a verdict: calls, scope, small worlds, and errors that name their cause."""

import pytest

from ieo_verify.core.errors import InputError
from ieo_verify.core.worlds import value_in
from ieo_verify.language import parse, parse_side, show
from ieo_verify.prover import Prover


def decide(text, low, high, **constants):
    spec = parse(text, overrides=constants)
    shapes = (parse_side(spec, side)[0].shape for side in (low, high))
    return Prover(spec, timeout=60).decide(*shapes)


@pytest.mark.parametrize(
    ("low", "high", "calls"),
    [
        ("[]", "S", 0),
        ("L", "S", 1),
        ("S & A", "M", 1),
        ("TopThreeProbs", "Probabilities", 1),
        ("FiniteDifference", "S", 2),
    ],
)
def test_calls_are_counted(low, high, calls):
    assert decide("import catalog", low, high).witness.calls == calls


@pytest.mark.parametrize(
    ("low", "high", "term"),
    [
        ("L", "Probabilities", "argmax(answer)"),
        ("Probabilities", "LogProbabilities", "softmax(answer)"),
        ("Probabilities", "Tempered", "softmax(log(answer) * 2)"),
    ],
)
def test_a_readable_term_is_preferred(low, high, term):
    [plan] = decide("import catalog", low, high).witness.plans
    assert [show(step.values[0]) for step in plan.steps] == [term]


def test_a_proof_that_ignores_the_length_holds_for_every_size():
    scope = decide("import catalog", "L", "Probabilities").scope
    assert (scope.every_size, scope.constants) == (("classes",), ())


@pytest.mark.parametrize(
    ("low", "high", "classes"),
    [("Probabilities", "LabelAndProb", 2), ("L", "ThresholdedProbs", 4), ("L", "SuccessBit", 2)],
)
def test_a_proof_that_needs_the_length_names_it(low, high, classes):
    verdict = decide("import catalog", low, high, classes=classes)
    assert verdict.verdict == "proved"
    assert (verdict.scope.every_size, verdict.scope.constants) == ((), (("classes", classes),))


def test_a_proof_names_only_the_assumptions_that_it_uses():
    scope = decide("import catalog", "M", "Train & D & TrainingSeed").scope
    assert [a.text for a in scope.assumptions] == ["theta == fit(train, train_data, training_seed)"]
    assert decide("import catalog", "L", "S").scope.assumptions == ()


def test_the_worlds_differ_no_more_than_they_must():
    text = "secret a, b, c, d: Int assume a + b + c + d > -100"
    found = decide(text, "[a]", "[b]").counterexample
    differing = [
        s.name
        for s in {**found.actual, **found.other}
        if value_in(found.actual, s) != value_in(found.other, s)
    ]
    assert differing == ["a"]


def test_a_query_that_cannot_be_enumerated_is_in_the_scope():
    assert decide("import catalog", "S", "BiasedLabel").scope.solver_replayed
    assert not decide("import paper", "S", "L").scope.solver_replayed


def test_a_contradiction_names_just_the_lines_that_clash():
    text = "secret a, b: Real\nassume a > 1\nassume b > 0\nassume a < b\nassume b < 1\n"
    with pytest.raises(InputError, match=r"<spec>:5:\d+: together with line 2, line 4, this"):
        Prover(parse(text))


@pytest.mark.parametrize(
    ("claim", "complaint"),
    [
        ("[a] <= [a + 1] by [a * b]", "outside the outputs"),
        ("[a] <= [a + 1] by [(a + 1) - 2]", "not shown to equal"),
    ],
)
def test_a_wrong_by_is_an_error(claim, complaint):
    spec = parse(f"secret a, b: Real claim {claim}")
    with pytest.raises(InputError, match=complaint):
        Prover(spec).check(spec.claims[0])


def test_a_by_cannot_rescue_a_false_claim():
    spec = parse("secret a, b: Real claim [a] <= [b] by [a]")
    assert Prover(spec).check(spec.claims[0]).status == "fails"


def test_a_by_supplies_a_query_that_the_search_would_miss():
    text = """secret a: Real query u: Real
        def spike(t: Real) = if t * t * t == 1860867 then a else 0
        claim [a] <= [spike(u), u] by [spike(123)]
        claim [a] <= [spike(u), u]"""
    spec = parse(text)
    assert [Prover(spec).check(claim).status for claim in spec.claims] == ["holds", "unknown"]
