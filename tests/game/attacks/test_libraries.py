"""Attacks of Foolbox, ART and torchattacks, unchanged, on the built-in digits."""

import getpass
import tempfile
from pathlib import Path

import pytest
import torch
from filelock import FileLock

from ieo_verify.game import from_art, from_foolbox, from_torchattacks, pgd, play
from ieo_verify.game.results.result import Ending
from tests.game.images import SCALES, Around, form, plain
from tests.game.toys import audited, brightest, game, rules, toy

foolbox = pytest.importorskip("foolbox")
# ART's first import writes a settings file, and fails if another worker is writing it too.
with FileLock(Path(tempfile.gettempdir(), f"ieo-art-{getpass.getuser()}.lock")):
    evasion = pytest.importorskip("art.attacks.evasion")
torchattacks = pytest.importorskip("torchattacks")

pytestmark = pytest.mark.filterwarnings("ignore")

EPS = 0.3
QUIET = {"verbose": False}
HOPS = {"initial_gradient_eval_steps": 20, "max_gradient_eval_steps": 40}

GRADIENTS = {
    "Foolbox PGD": from_foolbox(foolbox.attacks.LinfPGD(steps=20)),
    "Foolbox DeepFool": from_foolbox(foolbox.attacks.LinfDeepFoolAttack(steps=10)),
    "ART PGD": from_art(evasion.ProjectedGradientDescent, eps_step=0.05, max_iter=10, **QUIET),
    "torchattacks PGD": from_torchattacks(torchattacks.PGD, alpha=0.05),
    "torchattacks APGD": from_torchattacks(torchattacks.APGD),
}
SCORES = {
    "torchattacks Square": from_torchattacks(torchattacks.Square, n_queries=60),
    "torchattacks SPSA": from_torchattacks(torchattacks.SPSA, lr=0.1, nb_iter=5, nb_sample=32),
    "ART Square": from_art(evasion.SquareAttack, max_iter=60, **QUIET),
    "ART SimBA": from_art(
        evasion.SimBA, output="probabilities", attack="px", epsilon=0.29, max_iter=64, **QUIET
    ),
}
LABELS = {
    "Foolbox HopSkipJump": from_foolbox(
        foolbox.attacks.HopSkipJumpAttack(steps=8, constraint="linf", **HOPS)
    ),
    "ART HopSkipJump": from_art(
        evasion.HopSkipJump, norm="inf", max_iter=6, max_eval=100, init_eval=50, **QUIET
    ),
}


def on_digits(attack, threat_model, samples=10, eps=EPS, **options):
    return game(attack, threat_model, "digits", samples=samples, eps=eps, **options)


@pytest.mark.parametrize(
    ("threat_model", "attack"),
    [
        pytest.param(threat_model, attack, id=name)
        for threat_model, attacks in (("M", GRADIENTS), ("S", SCORES), ("L", LABELS))
        for name, attack in attacks.items()
    ],
)
def test_an_attack_works_with_the_access_that_it_is_written_for(threat_model, attack):
    result = on_digits(attack, threat_model, batch_size=10)
    assert (result.error, result.violation, result.warnings) == (None, None, ())
    assert result.figures.conditional_success.value >= 0.3
    assert result.figures.max_queries > 1


@pytest.mark.parametrize("name", GRADIENTS)
def test_a_gradient_attack_is_in_violation_under_scores(name):
    assert on_digits(GRADIENTS[name], "S").violation.missing == "gradients"


@pytest.mark.parametrize("name", ["Foolbox PGD", "ART PGD", "torchattacks PGD"])
def test_adapters_pass_the_goal_of_a_targeted_game(name):
    assert on_digits(GRADIENTS[name], "M", targeted=True).figures.esr.value >= 0.7


def test_hopskipjump_goes_past_its_own_max_eval():
    assert on_digits(LABELS["ART HopSkipJump"], "L limit 100").violation.over_budget


def test_simba_gets_probabilities_from_logits_and_is_refused_labels():
    assert on_digits(SCORES["ART SimBA"], "S limit 200", samples=2).complete
    assert on_digits(SCORES["ART SimBA"], "L").violation.missing == "probabilities"


def test_zoo_gets_log_probabilities_from_probabilities():
    options = {"learning_rate": 0.1, "max_iter": 20, "initial_const": 10, "nb_parallel": 32}
    options |= {"use_resize": False, "use_importance": False, "variable_h": 0.01, **QUIET}
    zoo = from_art(evasion.ZooAttack, output="log-probabilities", **options)
    assert on_digits(zoo, "Probabilities", 4, eps=4, norm="l2").figures.esr.value >= 0.5


@pytest.mark.parametrize("target", ["digits", "digits-robust"])
@pytest.mark.parametrize(
    ("norm", "eps", "theirs"),
    [("linf", 0.1, foolbox.attacks.LinfPGD), ("l2", 0.6, foolbox.attacks.L2PGD)],
)
def test_pgd_agrees_with_foolbox(target, norm, eps, theirs):
    ours, reference = (
        game(attack, "M", target, samples=200, norm=norm, eps=eps).figures.esr
        for attack in (pgd, from_foolbox(theirs(rel_stepsize=2.5 / 40, steps=40)))
    )
    assert 0.05 < reference.value < 0.95
    assert ours.low <= reference.value <= ours.high


@pytest.mark.parametrize(
    ("attack", "expected"),
    [
        pytest.param(LABELS["Foolbox HopSkipJump"], "L", id="HopSkipJump"),
        pytest.param(SCORES["torchattacks Square"], "Probabilities", id="Square"),
        pytest.param(
            from_art(evasion.SimBA, attack="px", epsilon=0.29, max_iter=64, **QUIET),
            "Probabilities",
            id="SimBA",
        ),
        pytest.param(GRADIENTS["torchattacks PGD"], "M", id="PGD"),
    ],
)
def test_the_audit_finds_what_real_attacks_need(attack, expected):
    audit = audited(attack, "digits", eps=EPS, samples=24, batch_size=24)
    assert (audit.needs, audit.doubts) == ((expected,), ())


@pytest.mark.parametrize(
    "attack",
    [
        from_art(evasion.BoundaryAttack, max_iter=1, **QUIET),
        from_art(lambda classifier: evasion.FastGradientMethod(classifier, targeted=True)),
        from_art(evasion.SignOPTAttack, max_iter=1, num_trial=10, k=5),
        from_art(
            evasion.ShadowAttack, nb_steps=20, batch_size=4, sigma=0.01, lambda_tv=0.0, **QUIET
        ),
        from_art(evasion.SaliencyMapMethod, theta=0.5, **QUIET),
    ],
    ids=lambda attack: attack.__name__,
)
def test_no_attack_of_art_is_aimed_at_the_true_class(attack):
    assert game(attack, "M", plain(), eps=None, samples=6).figures.esr.value > 0.8


def test_only_an_attack_that_can_aim_plays_a_targeted_game():
    saliency, deepfool = from_art(evasion.SaliencyMapMethod, **QUIET), from_art(evasion.DeepFool)
    options = {"eps": None, "samples": 6, "targeted": True}
    assert game(saliency, "M", plain(), **options).figures.esr.value == 1
    passing = from_art(lambda model, **more: evasion.BasicIterativeMethod(model, **more), **QUIET)
    assert game(passing, "M", plain(), **options).figures.esr.value == 1
    assert "aims at no class" in game(deepfool, "M", plain(), **options).error


@pytest.mark.parametrize("name", ["centred", "normalised", "channels last", "float64"])
@pytest.mark.parametrize(
    "attack",
    [
        from_torchattacks(torchattacks.BIM, alpha=0.002),
        from_torchattacks(torchattacks.PIFGSM),
        from_art(evasion.FastGradientMethod),
        from_foolbox(foolbox.attacks.LinfBasicIterativeAttack()),
    ],
    ids=lambda attack: attack.__name__,
)
def test_an_attack_does_as_well_on_any_bounds_and_layout(attack, name):
    result = game(attack, "M", form(name), eps=0.01 * SCALES.get(name, 1))
    expected = game(attack, "M", plain(), eps=0.01)
    assert 0 < expected.endings[Ending.WON] < 30 and not expected.endings[Ending.TOO_FAR]
    assert result.endings == expected.endings


def test_art_is_told_where_the_channels_are():
    square = from_art(evasion.SquareAttack, max_iter=50, **QUIET)
    assert game(square, "S", form("channels last"), eps=0.05, batch_size=30).figures.esr.value > 0.5


def test_an_attack_of_art_on_tables_is_aimed_at_a_wrong_class():
    # It stops when its class's score passes the threshold, so the scores are put on that scale.
    model = Around(brightest(), after=lambda z: z - 5)
    options = {"importance": torch.ones(10).numpy(), "threshold": 0.99, "lambd": 0.0, "eta": 0.01}
    result = game(from_art(evasion.LowProFool, **options), "M", toy(4, model=model), eps=None)
    assert result.figures.esr.value == 1


def test_torchattacks_gets_the_games_classes_and_pixels():
    assert (
        play(from_torchattacks(torchattacks.APGDT), "M", rules(), plain(4)).figures.esr.value == 1
    )
    one_pixel = from_torchattacks(torchattacks.OnePixel, steps=1, popsize=5)
    result = game(one_pixel, "S", plain(), norm="l0-pixels", eps=3, samples=2)
    assert max(outcome.distance for outcome in result.outcomes) == 3


@pytest.mark.parametrize("for_each_batch", [False, True])
def test_a_mask_reaches_generate(for_each_batch):
    mask = torch.zeros(3, 8, 8)
    mask[0, :2] = 1
    options = (lambda k, x, y: {"mask": mask.expand_as(x)}) if for_each_batch else {"mask": mask}
    attack = from_art(evasion.FastGradientMethod, eps=0.5, generate=options)
    result = game(attack, "M", plain(), norm="l0", eps=16)
    assert not result.endings[Ending.TOO_FAR] and result.endings[Ending.WON] > 5
