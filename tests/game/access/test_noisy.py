"""Games under a threat model with draws."""

import functools

import pytest
import torch

from ieo_verify.core.errors import InputError
from ieo_verify.game.access.grants import side_of
from ieo_verify.game.arena import set_up
from ieo_verify.game.auditing import descend
from ieo_verify.game.referee import referee
from ieo_verify.language import parse
from ieo_verify.prover import Prover
from tests.game.toys import CLASSES, brightest, rules, toy


@functools.cache
def arena():
    return set_up(toy(2), prover=Prover(parse("import noisy", overrides={"classes": CLASSES})))


def heard(threat_model, ask, **options):
    """The result, and what `ask(knowledge, x)` gave for each batch."""
    found = []

    def attack(knowledge, x, y):
        found.append(ask(knowledge, x))
        return x

    side = side_of(arena().prover, threat_model)
    return referee(arena(), attack, side, rules(**options)), found


def many(knowledge, x):
    return knowledge.model(x[:1].expand(4000, -1))


def test_noisy_scores_are_the_model_and_follow_the_seed():
    runs = [heard("GaussianScores", many, seed=seed) for seed in (0, 0, 1)]
    first, again, other = (found[0] for _, found in runs)
    assert runs[0][0].output == "logits"
    assert torch.equal(first, again) and not torch.equal(first, other)
    assert float(first.std(0).mean()) == pytest.approx(1, abs=0.05)
    truths = brightest()(arena().target.x)
    assert (truths - first.mean(0)).abs().amax(1).min() < 0.1


def test_a_dropped_label_is_a_row_of_zeros():
    result, found = heard("DroppedLabel", many)
    assert result.output == "labels"
    assert float(found[0].sum(1).mean()) == pytest.approx(0.8, abs=0.03)


@pytest.mark.parametrize("beneath", ["S", "L", "M"])
def test_the_exact_oracle_beneath_is_withheld(beneath):
    result, found = heard("GaussianScores", lambda knowledge, x: knowledge[beneath])
    assert result.violation and not found


def test_all_ways_to_a_noisy_oracle_share_its_budget():
    def ask(knowledge, x, more=0):
        knowledge.model(x), knowledge["SampledLabel"](x)
        knowledge["SampledLabel limit 3"](x.expand(1 + more, -1))
        return knowledge.budget

    result, found = heard("SampledLabel limit 3", ask)
    assert found == [3, 3] and [each.queries for each in result.outcomes] == [3, 3]
    assert heard("SampledLabel limit 3", functools.partial(ask, more=1))[0].violation.over_budget


def test_an_exact_member_beside_a_noisy_one_is_granted_and_charged():
    def ask(knowledge, x):
        return [int(knowledge["L"](x)), knowledge.model(x), knowledge.model(x)][0]

    assert sorted(heard("[GaussianScores, L] limit 3", ask)[1]) == [0, 1]
    assert heard("[GaussianScores, L] limit 2", ask)[0].violation.over_budget


def test_a_rate_that_is_no_chance_is_not_blamed_on_the_attack():
    with pytest.raises(InputError, match="`noisy_votes` has a rate outside"):
        heard("SmoothingCount", lambda knowledge, x: knowledge["SmoothingCount"](x))


def test_an_audit_refuses_draws():
    with pytest.raises(InputError, match="has draws"):
        descend(arena(), lambda _, x, y: x, rules(), claims=side_of(arena().prover, "SampledLabel"))
