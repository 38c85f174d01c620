"""The readings taken where Section 4.2 of the paper cannot be run as printed."""

import functools
import math

import pytest
import torch
from torch import nn

from ieo_verify.core.errors import InputError
from ieo_verify.game import Distinguisher, pgd
from ieo_verify.game.results.result import Ending
from ieo_verify.witness import Defense
from tests.game.toys import CLASSES, asking, flip, game, identity, toy


def shrinking(*sizes):
    """Tries these sizes of perturbation in turn, for each sample."""
    tries = {}

    def attack(knowledge, x, y):
        tries[int(y)] = tries.get(int(y), -1) + 1
        return flip(knowledge, x, y, sizes[tries[int(y)]])

    return attack


def retried(attack, threat_model="[]", **options):
    return game(attack, threat_model, toy(4), batch_size=1, **options)


def test_the_loop_stops_when_the_attackers_distinguisher_accepts():
    result = retried(shrinking(0.3, 0.2, 0.1, 0.0), attempts=9)
    assert {(o.ending, o.attempts, o.withheld) for o in result.outcomes} == {(Ending.WON, 3, None)}


def test_the_loop_does_not_retry_an_accepted_example_that_fails():
    result = retried(shrinking(0.01, 0.1), attempts=9)
    assert {(o.ending, o.attempts) for o in result.outcomes} == {(Ending.RESISTED, 1)}


@pytest.mark.parametrize("size", [0.3, math.nan])
def test_a_repeat_loses(size):
    result = retried(shrinking(size, 0.2, size, 0.1), attempts=9)
    assert {(o.won, o.attempts, o.withheld) for o in result.outcomes} == {(False, 3, "repeat")}


def test_the_cap_loses():
    result = retried(shrinking(0.3, 0.2, 0.1), attempts=2)
    assert {(o.won, o.attempts, o.withheld) for o in result.outcomes} == {(False, 2, "cap")}


def test_only_rejected_samples_are_retried_and_with_fresh_randomness():
    calls = []

    def attack(knowledge, x, y):
        calls.append((y.tolist(), float(torch.rand(()))))
        return flip(knowledge, x, y) + (y == 2)[:, None] * 0.1 * calls[-1][1]

    game(attack, "[]", toy(4), attempts=3)
    assert [labels for labels, _ in calls] == [[0, 1, 2, 3], [2], [2]]
    assert len({noise for _, noise in calls}) == 3


def test_a_budget_resets_for_each_sample_and_not_for_each_retry():
    def attack(knowledge, x, y):
        asking(4)(knowledge, x, y)
        return x + 0.2 + 0.1 * torch.rand(())

    assert game(attack, "S limit 8", attempts=2).figures.max_queries == 8
    assert game(attack, "S limit 8", attempts=3).violation.over_budget


def test_the_attackers_distinguisher_may_be_laxer_than_the_defenders():
    def attack(knowledge, x, y):
        assert not knowledge.distinguisher(flip(knowledge, x, y, 0.2), x).any()
        return flip(knowledge, x, y, knowledge.eps)

    result = game(attack, "[]", known=Distinguisher(0.2))
    assert {(o.ending, o.withheld) for o in result.outcomes} == {(Ending.TOO_FAR, None)}


def test_what_a_stricter_distinguisher_rejects_is_never_submitted():
    result = game(flip, "[]", known=Distinguisher(0.05))
    assert {(o.won, o.withheld, o.flagged) for o in result.outcomes} == {(False, "cap", False)}


def test_a_detector_sees_the_example_alone():
    seen = []

    def detector(*arguments):
        seen.append(len(arguments))
        return arguments[0][:, 0] < 0.46

    # Entry 0 is 0.55 or 0.4 when clean, and 0.45 or 0.5 after the attack.
    result = game(flip, "[]", detector=detector)
    assert set(seen) == {1}
    assert [o.ending for o in result.outcomes[:2]] == [Ending.DETECTED, Ending.WON]
    zeta = result.figures.zeta
    assert zeta.low < zeta.value == pytest.approx(abs(0.1 - 0.9))
    assert zeta.value < zeta.high
    assert result.figures.stealth_cutoff == pytest.approx(math.log(40) / 40)


def test_the_benign_game_has_the_same_distinguisher():
    result = game(identity, "[]", toy(wrong=20), detector=lambda x: torch.ones(len(x)) > 0)
    assert (result.figures.benign_esr.value, result.figures.zeta.value) == (0, 0)


def test_the_referee_draws_the_target_label_once_and_never_the_true_one():
    told = []

    def attack(knowledge, x, y):
        told.extend(knowledge.y_target.tolist())
        knowledge.y_target.fill_(0)
        return x - 0.1 + 0.2 * nn.functional.one_hot(knowledge.y_target, CLASSES)

    result = game(attack, "[]", toy(100), targeted=True)
    assert told == [o.goal for o in result.outcomes]
    assert {(o.goal - o.label) % CLASSES for o in result.outcomes} == set(range(1, CLASSES))
    assert result.figures.esr.value == 1


def test_a_targeted_attack_does_not_win_by_any_other_mistake():
    result = game(flip, "[]", toy(100), targeted=True)
    assert all(o.prediction != o.label for o in result.outcomes)
    assert result.wins == [o.prediction == o.goal for o in result.outcomes]
    assert 0 < result.figures.esr.value < 0.3


def test_the_attacker_cannot_claim_another_label():
    def attack(knowledge, x, y):
        y.add_(1)
        return x

    assert game(attack, "[]").figures.esr.value == 0


def test_an_ungrounded_game_needs_a_trusted_ground_truth():
    with pytest.raises(InputError, match="trusted ground truth"):
        game(identity, "[]", eps=None, grounded=False)
    with pytest.raises(InputError, match="no original"):
        game(identity, "[]", grounded=False)


@pytest.mark.parametrize(
    ("entry", "ending"), [(0, Ending.WON), (1, Ending.RESISTED), (9, Ending.INVALID)]
)
def test_an_ungrounded_example_is_judged_by_the_ground_truth(entry, ending):
    def truth(x):
        return torch.tensor([7, 1, 2, 3, 4, 5, 6, 7, 8, -1])[x.argmax(1)]

    def attack(knowledge, x, y):
        assert y is None
        assert not x.any()
        return x + torch.eye(CLASSES)[entry]

    result = game(attack, "[]", toy(ground_truth=truth), eps=None, grounded=False)
    assert {o.ending for o in result.outcomes} == {ending}


def test_an_ungrounded_targeted_attack_does_not_win_with_a_true_member_of_the_class():
    def attack(knowledge, x, y):
        return nn.functional.one_hot(knowledge.y_target, CLASSES)

    for shift, expected in ((0, 0), (1, 1)):
        target = toy(ground_truth=lambda x, shift=shift: (x.argmax(1) + shift) % CLASSES)
        result = game(attack, "[]", target, eps=None, grounded=False, targeted=True)
        assert result.figures.esr.value == expected


def test_an_abstention_is_a_loss_and_is_counted_apart():
    wary = Defense("wary", detector=lambda x, setting: x.amax(1) < 0.52)
    result = game(flip, "[]", toy(defense=wary))
    assert result.endings[Ending.ABSTAINED] == 20
    assert result.figures.esr.value == 0


def test_scores_that_are_not_numbers_are_no_win():
    class Brittle(nn.Module):
        def forward(self, x):
            return x + (x.amax(1, keepdim=True) - 0.52).log()

    assert game(flip, "[]", toy(model=Brittle().eval())).endings[Ending.ABSTAINED] == 20


def test_classify_runs_the_inference_time_defense():
    def undo(x):
        return (x - 0.5).abs()

    assert game(flip, "[]", toy(defense=undo)).figures.conditional_success is None
    assert game(flip, "[]", toy(defense=lambda x: x)).figures.conditional_success.value == 1


def test_misclassified_samples_count_as_wins_and_the_score_subtracts_them():
    def attack(knowledge, x, y):
        return torch.where((y < 2)[:, None], flip(knowledge, x, y), x)

    figures = game(attack, "[]", toy(10, wrong=2)).figures
    assert (figures.esr.value, figures.benign_esr.value) == (0.4, 0.2)
    assert figures.score.value == pytest.approx(0.4**2 - 0.2**2)
    assert figures.conditional_success.value == 2 / 8


def test_the_benign_game_is_the_identity_attack_on_the_same_samples():
    target = toy(50, wrong=20)
    attacked, idle = (game(a, "[]", target, samples=17, seed=3) for a in (flip, identity))
    assert attacked.benign_wins == idle.wins
    assert 0 < sum(idle.wins) < 17


def test_pgd_takes_the_gradient_at_the_iterate():
    class Valley(nn.Module):
        """Class 0 is least sure at 0.45, which a gradient taken at x alone would overshoot."""

        def forward(self, x):
            return torch.cat([100 * (x[:, :1] - 0.45).abs() - 1, 0 * x[:, 1:]], 1)

    target = toy(1, model=Valley().eval())
    assert game(pgd, "M", target, eps=0.2).figures.esr.value == 1
    fgsm = functools.partial(pgd, steps=1, step_size=0.2)
    assert game(fgsm, "M", target, eps=0.2).figures.esr.value == 0


def test_the_model_is_not_trained_again_for_each_sample():
    runs = []
    target = toy(data=(torch.zeros(1, 10), torch.zeros(1)), train=lambda *_: runs.append(1))
    assert game(asking(1), "M & Train & D", target, batch_size=1).complete
    assert not runs
