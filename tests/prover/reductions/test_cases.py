"""True claims that take more than rewriting, and false ones that look just like them."""

from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings

from ieo_verify.core.evidence import Reason
from ieo_verify.language import load, parse_side
from ieo_verify.prover import Level, Prover

CASES = Path(__file__).parents[2] / "cases"
THOROUGH = settings.default.max_examples > 100
OPEN = sorted(path.stem for path in (CASES / "open").glob("*.ieo"))


@cache
def prover(name, classes=3):
    return Prover(load(CASES / f"{name}.ieo", {"classes": classes}))


def shapes(name, *texts, classes=3):
    return [parse_side(prover(name, classes).spec, text)[0].shape for text in texts]


@pytest.mark.parametrize(
    "name", [f"open/{each}" for each in OPEN] + ["inverses", "asking"] * THOROUGH
)
def test_each_claim_holds_and_is_rechecked(ieo, tmp_path, name):
    stored = tmp_path / "certificate.json"
    run = ieo("check", CASES / f"{name}.ieo", "--write-certificate", stored)
    assert run.code == 0, run.out
    run = ieo("recheck", stored)
    assert run.code == 0, run.out


@pytest.mark.parametrize(("name", "stride"), [("inverses", 3), ("asking", 4)])
def test_a_sample_of_the_claims_is_proved_without_full_effort(name, stride):
    claims = prover(name).spec.claims[::stride]
    missed = [
        c for c in claims if not prover(name).prove(c.left.shape, c.right.shape, Level.STEADY)
    ]
    assert claims and not [(claim.left.text, claim.right.text) for claim in missed]


@pytest.mark.parametrize(
    ("low", "high"),
    [
        ("[r]", "[r * r]"),
        ("[r]", "[max(r, 0)]"),
        ("[r]", "[if r > 1 then r - 1 else r]"),
        ("[r]", "[if r == 0.123 then 0 else r]"),  # right but at one point, which no sample finds
        ("[r]", "[floor(r) - r]"),
        ("[r > 0]", "[floor(r)]"),
        ("[a]", "[a + 1 / a]"),
        ("[a]", "[log(a) + log(b)]"),
    ],
)
def test_what_cannot_be_undone_is_not_proved(low, high):
    assert prover("inverses").prove(*shapes("inverses", low, high), Level.STEADY) is None


@pytest.mark.parametrize(
    ("low", "high"),
    [
        ("FullRanking", "[z / (1 + abs(z)), x]"),
        ("Tempered", "[probs / max(probs), x]"),
        ("[softmax(log(v))]", "[v / sum(v)]"),
        ("[max(probs), x]", "[max(z), logsumexp(z), x]"),
    ],
)
def test_an_inverse_is_quick_and_for_every_size(low, high):
    verdict = prover("inverses", 1000).prove(
        *shapes("inverses", low, high, classes=1000), Level.QUICK
    )
    assert verdict.scope.every_size == ("classes",)


def test_a_floor_under_the_log_probabilities_keeps_the_label_among_few_enough_classes():
    for classes, kept in [(20, True), (21, False)]:  # exp(3) is 20.09
        pair = shapes("inverses", "L", "[max(log(probs), -3), x]", classes=classes)
        assert bool(prover("inverses", classes).prove(*pair, Level.QUICK)) == kept


@pytest.mark.parametrize(
    ("low", "high"),
    [
        ("[-sum(probs * log(probs)), x]", "BiasedLabel"),
        ("ConfidenceOnly", "[max(probs) >= t, x, t]"),
        ("InputGradients", "[z / (1 + abs(z)), x]"),
    ],
)
def test_what_is_only_entailed_is_known_to_be(low, high):
    verdict = prover("asking").decide(*shapes("asking", low, high))
    assert verdict.reason is Reason.NO_EFFICIENT_WITNESS


def test_one_query_is_found_where_many_would_do():
    pair = shapes("asking", "[abs(r - 3) < 2]", "[abs(r - t) < u, t, u]")
    assert prover("asking").prove(*pair).witness.calls == 1
