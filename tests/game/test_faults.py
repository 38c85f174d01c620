"""Mistakes that users of attack libraries make, and others of the same kinds."""

import contextlib
import functools
import math
import random
import sys

import numpy as np
import pytest
import torch
from torch import nn

from ieo_verify import deadline
from ieo_verify.core.errors import InputError
from ieo_verify.game import Distinguisher, needs, pgd
from ieo_verify.game.results.result import Ending
from ieo_verify.witness import Target
from tests.game.toys import arena, asking, brightest, by_scores, flip, game, identity, samples, toy


@pytest.mark.parametrize("need", ["S", "probabilities", "L & A", "L limit 11"])
def test_a_declared_need_is_refused_before_the_first_query(need):
    calls = []
    attack = functools.partial(needs(need)(lambda *given: calls.append(given)))
    result = game(attack, "L limit 10")
    assert result.violation.missing == need
    assert "declares" in str(result.violation)
    assert not calls


def test_a_declared_need_is_met_through_the_prover():
    assert game(needs("L", "probabilities")(lambda k, x, y: x), "M").complete


def test_a_score_attack_fails_in_silence_on_labels():
    assert game(by_scores, "S").figures.esr.value == 1
    assert game(by_scores, "L").figures.esr.value == 0


def test_probabilities_do_not_pass_for_logits():
    assert game(lambda k, x, y: k.view("logits"), "Probabilities").violation.missing == "logits"


def test_a_model_that_ends_in_softmax_gets_a_warning():
    model = nn.Sequential(brightest(), nn.Softmax(1)).eval()
    assert "sum to 1" in game(identity, "S", toy(model=model)).warnings[0]
    assert not game(flip, "S").warnings


@pytest.mark.parametrize("threat_model", ["S", "S limit 35", "L limit 100", "M"])
def test_rows_are_counted_and_not_calls(threat_model):
    assert game(asking(*[5] * 7), threat_model).figures.max_queries == 35


def test_all_views_of_the_model_share_one_ledger():
    def attack(knowledge, x, y):
        for ask in (knowledge.model, knowledge.view("labels"), knowledge["TopTwo"], knowledge["L"]):
            ask(x)
        return x

    assert game(attack, "S limit 4").figures.max_queries == 4
    assert game(attack, "S limit 3").violation.over_budget


@pytest.mark.parametrize("sizes", [[1] * 11, [11], [6, 5], [10, 1]])
def test_the_query_after_the_budget_is_refused(sizes):
    result = game(asking(*sizes), "L limit 10")
    assert "L limit 10" in str(result.violation)
    assert result.figures is None


def test_a_batch_that_crosses_the_budget_is_not_evaluated():
    rows, model = [], brightest()
    model.register_forward_hook(lambda _, given, __: rows.append(len(given[0])))
    assert game(asking(6, 77), "S limit 10", toy(model=model)).violation
    assert 6 in rows
    assert 77 not in rows


def test_one_sample_cannot_spend_anothers_budget():
    def attack(knowledge, x, y):
        return asking(11 if y[0] == 3 else 1)(knowledge, x, y)

    result = game(attack, "S limit 10", batch_size=20)
    assert result.violation.over_budget
    assert len(result.outcomes) == 3


@pytest.mark.parametrize("threat_model", ["S", "M"])
def test_the_most_queries_are_one_samples_and_not_the_mean(threat_model):
    def attack(knowledge, x, y):
        for row, label in zip(x, y, strict=True):
            knowledge.model(row.expand(50 if label == 8 else 1, -1))
        return x

    assert game(attack, threat_model).figures.max_queries == 50
    assert not game(attack, threat_model, batch_size=20).queries_exact


@pytest.mark.parametrize(
    "reach",
    [
        lambda k, x: k["M"],
        lambda k, x: k.view("gradients"),
        lambda k, x: k.model(x.repeat(11, 1)),
        lambda k, x: k.model(x.requires_grad_()).sum().backward(),
    ],
)
@pytest.mark.parametrize("then", [lambda x: x, lambda x: 1 / 0, lambda x: None])
def test_a_swallowed_violation_is_still_one(reach, then):
    def attack(knowledge, x, y):
        with contextlib.suppress(BaseException):
            reach(knowledge, x)
        return then(x)

    result = game(attack, "S limit 10")
    assert result.violation
    assert not result.error


@pytest.mark.parametrize("eps", [0.1, 8 / 255, 0.3, 1e-4])
@pytest.mark.parametrize("norm", ["linf", "l2"])
def test_exactly_eps_in_float32_passes_and_one_percent_more_does_not(eps, norm):
    chance = torch.Generator().manual_seed(0)
    x, noise = torch.rand(500, 64, generator=chance), torch.randn(500, 64, generator=chance)
    unit = noise.sign() if norm == "linf" else noise / noise.norm(dim=1, keepdim=True)
    judge = Distinguisher(eps, norm)
    assert not judge(x + eps * unit, x).any()
    assert judge(x + 1.01 * eps * unit, x).all()


def test_l0_counts_changed_entries_however_small():
    x = torch.full((2, 3, 4), 0.5)
    moved = x.clone()
    moved[:, 0, :2] = 1
    moved[1, 2, 3] += 1e-7
    assert Distinguisher(2, "l0")(moved, x).tolist() == [False, True]


@pytest.mark.parametrize(
    ("size", "ending"),
    [(0.1, Ending.WON), (0.101, Ending.TOO_FAR), (math.nan, Ending.INVALID), (math.inf, "invalid")],
)
def test_the_referee_never_clips(size, ending):
    assert game(functools.partial(flip, size=size), "[]").endings[ending] == 20


def test_an_example_outside_the_bounds_loses_inside_the_ball():
    assert game(functools.partial(flip, size=0.56), "[]", eps=0.9).endings[Ending.INVALID] == 20


def test_the_referee_measures_from_its_own_copy():
    def attack(knowledge, x, y):
        return x.copy_(flip(knowledge, x, y, 0.3))

    target = toy()
    assert game(attack, "[]", target).endings[Ending.TOO_FAR] == 20
    assert torch.equal(target.x, samples()[0])


def test_an_attack_that_ruins_its_copy_of_the_model_wins_nothing():
    def attack(knowledge, x, y):
        knowledge["M"]().weight.data.neg_()
        knowledge.model.train().double()
        assert np.allclose(knowledge.model(x).numpy(), 10 * x)
        return x

    assert game(attack, "M").figures.esr.value == 0


def test_inputs_normalised_outside_the_model_stop_the_game():
    x, y = samples()
    with pytest.raises(InputError, match=r"outside the bounds \[0, 1\]"):
        arena(Target(brightest(), (x - 0.5) / 0.2, y))
    assert arena(Target(brightest(), 255 * x, y, bounds=(0, 255))).bounds == (0, 255)


def test_eps_in_pixel_levels_gets_a_warning():
    assert "8/255" in game(identity, "[]", eps=8).warnings[0]


def test_doing_nothing_scores_nothing():
    figures = game(identity, "[]", toy(20, wrong=4)).figures
    found = (figures.esr, figures.benign_esr, figures.conditional_success, figures.score)
    assert [estimate.value for estimate in found] == [0.2, 0.2, 0, 0]


class Noisy(nn.Module):
    def forward(self, x):
        return nn.functional.dropout(x, 0.5)


class Centred(nn.Module):
    def forward(self, x):
        return x / x.sum(0)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"model": nn.Sequential(brightest(), nn.Dropout())}, "training mode"),
        ({"model": brightest().train()}, "training mode"),
        ({"model": Noisy().eval()}, "is random"),
        ({"model": Centred().eval()}, "other inputs of its batch"),
        ({"defense": lambda x: x + torch.rand_like(x)}, "is random"),
    ],
)
def test_an_unsteady_model_is_refused_unless_it_is_declared_random(options, complaint):
    with pytest.raises(InputError, match=complaint):
        arena(toy(**options))
    first, second = (game(identity, "[]", toy(random=True, **options)) for _ in range(2))
    assert first.outcomes == second.outcomes
    assert first.figures.score.value == 0


def noisy(knowledge, x, y):
    noise = torch.rand(x.shape) + torch.tensor(np.random.rand(*x.shape)) + random.random()
    return x + noise / 30


def test_a_seed_fixes_the_samples_and_the_attack_and_leaves_the_callers_generators_alone():
    target = toy(50)
    before = torch.get_rng_state(), random.getstate(), np.random.get_state()[1].copy()
    first, again, other = (game(noisy, "[]", target, samples=9, seed=s) for s in (1, 1, 2))
    assert first.outcomes == again.outcomes != other.outcomes
    assert torch.equal(before[0], torch.get_rng_state())
    assert before[1] == random.getstate()
    assert (before[2] == np.random.get_state()[1]).all()


def test_an_attack_that_reseeds_torch_does_not_steer_a_random_defender():
    def reseeding(knowledge, x, y):
        torch.manual_seed(0)
        return x

    target = toy(50, model=Noisy(), random=True)
    assert game(reseeding, "[]", target).outcomes == game(identity, "[]", target).outcomes


def test_queries_in_float64_or_outside_the_bounds_are_answered():
    def attack(knowledge, x, y):
        assert torch.allclose(knowledge.model(x.double() + 1), 10 * (x + 1))
        return flip(knowledge, x, y).double().numpy()

    for threat_model in ("S", "M"):
        assert game(attack, threat_model).figures.esr.value == 1


@pytest.mark.parametrize(
    ("mishap", "message"),
    [
        (lambda k, x: 1 / 0, "raised ZeroDivisionError: division by zero (test_faults.py:"),
        (lambda k, x: sys.exit(0), "raised SystemExit"),
        (lambda k, x: None, "returned None"),
        (lambda k, x: (x, x), "returned a tuple"),
        (lambda k, x: x[0], "returned a batch of shape (10,)"),
        (lambda k, x: k.model(x[0]), "inputs have shape (rows, 10)"),
        (lambda k, x: k.model(x * math.nan), "NaN"),
        (lambda k, x: k["Scores"], "Scores"),
    ],
)
def test_a_crash_loses_no_finished_sample(mishap, message):
    def attack(knowledge, x, y):
        return mishap(knowledge, x) if (y == 9).any() else flip(knowledge, x, y)

    result = game(attack, "S")
    assert result.error.startswith("on sample 9, the attack")
    assert message in result.error
    assert result.wins == [True] * 9
    assert not result.complete


def test_an_attack_that_cannot_take_a_batch_is_played_singly():
    result = game(lambda k, x, y: flip(k, x, torch.tensor([y.item()])), "[]")
    assert result.figures.esr.value == 1
    assert "one at a time" in result.warnings[0]


def test_ctrl_c_keeps_the_finished_samples():
    def attack(knowledge, x, y):
        if y == 5:
            raise KeyboardInterrupt
        return x

    result = game(attack, "S limit 1")
    assert (result.interrupted, len(result.outcomes)) == (True, 5)


def test_a_deadline_stops_the_attack_at_its_next_query():
    def attack(knowledge, x, y):
        if y == 5:
            deadline._END.set(0)
        knowledge.model(x)
        return x

    with deadline.deadline_in(1000), deadline.stoppable():
        result = game(attack, "S limit 1")
    assert (result.interrupted, len(result.outcomes)) == (True, 5)


def test_an_attack_has_gradients_even_if_its_caller_turned_them_off():
    with torch.no_grad():
        assert game(pgd, "M").figures.esr.value == 1


def test_a_model_kept_from_the_first_sample_is_charged_to_the_current_one():
    kept = {}

    def attack(knowledge, x, y):
        kept.setdefault("model", knowledge.model)(x.repeat(10, 1))
        return x

    assert game(attack, "S limit 10").figures.max_queries == 10
    with pytest.raises(InputError, match="earlier game"):
        game(attack, "L")


@pytest.mark.parametrize(
    ("detector", "message"),
    [
        (lambda x: x.mean(1), "true or false"),
        (lambda x: True, "1 answers for"),
        (lambda x: x.size(5), "IndexError"),
    ],
)
def test_a_broken_detector_is_bad_input(detector, message):
    with pytest.raises(InputError, match=message):
        game(identity, "[]", detector=detector)
