import pytest
import torch

from ieo_verify.core.demands import Status
from ieo_verify.core.errors import InputError
from ieo_verify.game import needs, pgd
from tests.game.toys import audited, by_labels, by_scores, flip, identity, samples, toy


def wants_probabilities(knowledge, x, y):
    if not torch.allclose(knowledge.model(x).sum(1), torch.ones(1)):
        raise ValueError("these are no probabilities")
    return by_scores(knowledge, x, y)


def wants_a_log_scale(knowledge, x, y):
    scores = knowledge.model(x)
    return flip(knowledge, x, y) if (scores.amax(1) - scores.amin(1) > 1.4).all() else x


def wants_logits(knowledge, x, y):
    return flip(knowledge, x, y) if torch.allclose(knowledge.model(x), 10 * x) else x


def transfers(knowledge, x, y):
    knowledge["A"](), knowledge["D"]()
    return by_labels(knowledge, x, y)


def takes_what_it_gets(knowledge, x, y):
    if "D" in knowledge:
        knowledge["D"]()
    knowledge["A" if "A" in knowledge else "SPA"]()
    return flip(knowledge, x, y)


def uses_torch_func(knowledge, x, y):
    def loss(inputs):
        return torch.nn.functional.cross_entropy(knowledge.model(inputs), y)

    return x + 0.1 * torch.func.grad(loss)(x).sign()


def falls_back(knowledge, x, y):
    return (pgd if knowledge.output == "gradients" else identity)(knowledge, x, y)


@pytest.mark.parametrize(
    ("attack", "expected"),
    [
        (identity, "[]"),
        (flip, "[]"),
        (by_labels, "L"),
        (by_scores, "Probabilities"),
        (wants_probabilities, "Probabilities"),
        (wants_a_log_scale, "Probabilities"),
        (wants_logits, "S"),
        (pgd, "M"),
        (uses_torch_func, "M"),
        (falls_back, "M"),
        (needs("gradients")(lambda k, x, y: flip(k, x, y)), "M"),
        (transfers, "L & A & D"),
        (takes_what_it_gets, "SPA"),
    ],
)
def test_the_least_threat_model_is_found(attack, expected):
    audit = audited(attack, toy(30, data=samples()))
    assert audit.needs == (expected,)
    assert (audit.doubts, audit.status) == ((), Status.HOLDS)


def test_either_of_two_oracles_may_do():
    def attack(knowledge, x, y):
        return (flip if "A" in knowledge or "D" in knowledge else identity)(knowledge, x, y)

    assert sorted(audited(attack).needs) == ["A", "D"]


def test_silent_degradation_is_shown_beside_violations():
    trials = audited(by_scores).trials
    assert [(t.result.threat_model, t.standing) for t in trials] == [
        ("M", "as-well"),
        ("S", "as-well"),
        ("Probabilities", "as-well"),
        ("L", "worse"),
        ("[]", "violation"),
    ]


@pytest.mark.parametrize(
    ("attack", "claims", "status"),
    [
        (by_scores, "S", Status.HOLDS),
        (by_scores, "M & D", Status.HOLDS),
        (by_scores, "L", Status.FAILS),
        (by_scores, "L & A & D & Train", Status.FAILS),
        (by_scores, "S limit 20", Status.HOLDS),
        (by_scores, "S limit 19", Status.FAILS),
        (wants_probabilities, "S limit 21", Status.HOLDS),
        (by_labels, "TopTwo", Status.HOLDS),
        (by_labels, "A", Status.FAILS),
        (pgd, "S", Status.FAILS),
        (pgd, "S & InputGradients", Status.HOLDS),
    ],
)
def test_claims(attack, claims, status):
    assert audited(attack, claims=claims).status is status


def test_the_queries_are_those_that_one_sample_took():
    def attack(knowledge, x, y):
        knowledge.model(x[y == 3].repeat(41, 1))
        return by_labels(knowledge, x, y)

    assert audited(attack).witnessed.figures.max_queries == 44


@pytest.mark.parametrize("claims", [None, "L", "S"])
def test_three_samples_are_too_few_to_tell(claims):
    audit = audited(by_scores, samples=3, claims=claims)
    assert "3 samples are too few to tell" in audit.doubts[0]
    assert audit.needs == ("Probabilities",)
    assert audit.status is Status.UNKNOWN


def test_a_violation_needs_no_statistics():
    assert audited(pgd, samples=3, claims="S").status is Status.FAILS


def test_an_attack_that_never_works_clears_no_claim():
    audit = audited(by_scores, eps=0.01, claims="L")
    assert "no better than doing nothing" in audit.doubts[0]
    assert audit.needs == ("Probabilities",)
    assert audit.status is Status.UNKNOWN


def test_a_small_unexplained_loss_is_a_doubt_and_not_a_verdict():
    def attack(knowledge, x, y):
        hard = 4 if "logits" in knowledge else 2
        return torch.where((y < hard)[:, None], flip(knowledge, x, y), x)

    audit = audited(attack, claims="Probabilities")
    assert audit.status is Status.UNKNOWN
    assert audit.needs == ("S",)
    assert audited(attack, toy(100), claims="Probabilities").status is Status.FAILS


def test_an_attack_that_always_crashes_is_bad_input():
    with pytest.raises(InputError, match=r"runs under no threat model.*ZeroDivisionError"):
        audited(lambda k, x, y: 1 / 0)
