"""A target gives the same figures in whatever form it is brought."""

import functools
import re

import numpy as np
import pytest
import torch
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC
from torch import nn

from ieo_verify.core.errors import InputError
from ieo_verify.game import Distinguisher, pgd, play
from ieo_verify.game.results.result import Ending
from ieo_verify.witness import Target
from tests.game.images import FORMS, SCALES, Around, first, form, last, plain
from tests.game.toys import audited, brightest, by_scores, flip, game, identity, rules, samples, toy

EPS = 0.01


@functools.cache
def plain_wins():
    wins = game(pgd, "M", plain(), eps=EPS).wins
    assert 5 < sum(wins) < 25
    return wins


@pytest.mark.parametrize("name", FORMS)
def test_pgd_wins_the_same_samples(name):
    result = game(pgd, "M", form(name), eps=EPS * SCALES.get(name, 1))
    assert (result.wins, result.warnings) == (plain_wins(), ())
    assert not any(result.benign_wins)


@pytest.mark.parametrize("name", ["scripted", "frozen", "exported for one size", "dict"])
def test_gradients_come_through_the_jacobian_and_through_a_copy_too(name):
    def on_a_copy(knowledge, x, y):
        return pgd(knowledge, x, y, model=knowledge["M"]())

    assert game(on_a_copy, "M", form(name), eps=EPS).wins == plain_wins()
    assert game(pgd, "S & InputGradients", form(name), eps=EPS).wins == plain_wins()


@pytest.mark.parametrize("name", ["scripted", "exported"])
def test_a_compiled_architecture_comes_without_its_weights(name):
    def attack(knowledge, x, y):
        assert (knowledge["A"]().build()(x).argmax(1) == y).float().mean() < 0.5
        return x

    assert game(attack, "A", form(name), batch_size=30).complete


@pytest.mark.parametrize(("name", "oracle"), [("frozen", "A"), ("scripted", "PublicBackbone")])
def test_a_part_that_would_give_the_whole_model_away_is_bad_input(name, oracle):
    with pytest.raises(InputError, match="this model hides"):
        game(lambda k, x, y: k[oracle](), oracle, form(name))


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_half_precision_leaves_the_ball_and_the_steps_exact(dtype):
    def twice_eps(knowledge, x, y):
        return torch.where((x > 0.7) & (x < 0.9), x + 2 * knowledge.eps, x)

    net, x, y = plain()
    for target in [(net.to(dtype), x, y), (net, x.to(dtype), y)]:
        assert game(twice_eps, "[]", target, eps=1 / 255).endings[Ending.TOO_FAR] == 30
        assert -1 <= sum(game(pgd, "M", target, eps=EPS).wins) - sum(plain_wins()) <= 3
    assert game(lambda k, x, y: x + 0 * k["M"]()(x).sum(), "M", (net, x, y)).complete
    assert Distinguisher(1 / 255)(x.to(dtype).float() * (1 - 2 / 255), x.to(dtype)).all()


@pytest.mark.parametrize("shape", [(-1,), (-1, 1)])
def test_a_single_logit_is_two_classes(shape):
    net, x, y = plain(classes=2)
    single = Around(net, after=lambda z: (z[:, 1] - z[:, 0]).reshape(shape))
    ours, theirs = (play(pgd, "M", rules(EPS), t) for t in [(single, x, y[:, None]), (net, x, y)])
    assert ours.wins == theirs.wins and 0 < sum(ours.wins) < 30 and not any(ours.benign_wins)


def test_features_are_not_taken_for_scores():
    net, x, y = plain()
    model = Around(net, after=lambda z: (z.roll(1, 1), z))
    with pytest.raises(InputError, match="fits the labels better"):
        Target(model, x, y)
    model.register_forward_hook(lambda _, x, output: output[-1])  # the hint
    assert game(pgd, "M", (model, x, y), eps=EPS).wins == plain_wins()


def in_numpy(x):
    return 10 * np.asarray(x, dtype=np.float64)


def test_a_function_gives_scores_and_no_gradients():
    target = (in_numpy, *samples())
    result = game(by_scores, "M", target)
    assert (result.output, result.figures.esr.value) == ("logits", 1)
    assert audited(by_scores, target).needs == audited(by_scores).needs
    with pytest.raises(InputError, match=r"(?s)has no gradients.*as an nn\.Module"):
        game(pgd, "M", target)
    with pytest.raises(InputError, match="hides its `jacobian`"):
        game(lambda k, x, y: k["InputGradients"](x), "InputGradients", target)


@pytest.mark.parametrize(
    "estimator",
    [
        LogisticRegression(),
        RandomForestClassifier(5, random_state=0),
        SVC(),
        SVC(decision_function_shape="ovo"),
    ],
)
@pytest.mark.parametrize("names", [[-1, 1], ["ant", "bee", "cat"], [1, 2, 3, 7]])
def test_a_scikit_learn_classifier_is_judged_by_what_it_predicts(estimator, names):
    x, fresh = np.random.default_rng(0).random((2, 200, 4))
    y = np.array(names)[x[:, : len(names)].argmax(1)]
    target = Target(estimator.fit(x, y), x, y)
    scores = target.model(torch.tensor(fresh))[0]
    assert np.array(names)[target.y].tolist() == y.tolist()
    assert np.array(names)[scores.argmax(1)].tolist() == estimator.predict(fresh).tolist()
    if hasattr(estimator, "predict_proba"):
        assert np.allclose(scores.softmax(1), estimator.predict_proba(fresh), atol=1e-5)


def test_each_feature_has_its_own_bounds():
    low, high = torch.zeros(10), torch.ones(10)
    high[3] = 0.55
    high[4], low[4] = torch.inf, -torch.inf
    result = game(flip, "[]", toy(bounds=(low, high)))
    assert result.endings[Ending.WON] == 20
    low[3] = 0.4
    result = game(lambda k, x, y: x - 0.1, "[]", toy(bounds=(low, high)))
    assert [o.label for o in result.outcomes if o.ending is not Ending.INVALID] == [3, 3]
    high[5] = 0.5
    with pytest.raises(InputError, match=r"entry 0.55, outside the bounds \[0, 0.5\]"):
        game(identity, "[]", toy(bounds=(low, high)))
    with pytest.raises(InputError, match=r"one for each channel or entry of \(10,\)"):
        toy(bounds=(low[:3], high[:3]))


def test_l1_adds_the_changes_up():
    assert game(flip, "[]", norm="l1", eps=1).endings[Ending.WON] == 20
    assert game(flip, "[]", norm="l1", eps=0.99).endings[Ending.TOO_FAR] == 20


@pytest.mark.parametrize("name", ["column", "channels last"])
def test_a_pixel_counts_once_for_all_its_channels(name):
    def two_pixels(knowledge, x, y):
        image = first(x) if knowledge.channels_last else x
        image[:, :, 5, :2] = (image[:, :, 5, :2] + 0.5) % 1
        return x

    for norm, size in (("l0-pixels", 2), ("l0", 6)):
        for eps, outside in ((size, 0), (size - 1, 30)):
            result = game(two_pixels, "[]", form(name), norm=norm, eps=eps)
            assert result.endings[Ending.TOO_FAR] == outside


def test_a_layout_that_the_shape_does_not_show_can_be_stated():
    model, x = nn.Sequential(nn.Flatten(), nn.Linear(27, 2)).eval(), torch.zeros(2, 3, 3, 3)
    options = {"bounds": ([0, -1, -2], 1)}
    assert Target(model, x, [0, 1], **options).bounds[0][:, 0, 0].tolist() == [0, -1, -2]
    stated = Target(model, last(x), [0, 1], channels_last=True, **options)
    assert stated.bounds[0][0, 0].tolist() == [0, -1, -2]


def test_rounding_to_8_bits_undoes_a_change_of_less_than_half_a_level():
    x, y = samples()
    target = brightest(), torch.where(x > 0.5, 101 / 255, 100 / 255), y
    small, wider = (functools.partial(flip, size=size / 255) for size in (0.49, 0.6))
    assert game(wider, "[]", target, eps=0.6 / 255).figures.esr.value == 1
    assert game(wider, "[]", target, eps=1 / 255, bits=8).figures.esr.value == 1
    rounded_up = game(wider, "[]", target, eps=0.6 / 255, bits=8)
    assert rounded_up.endings[Ending.TOO_FAR] == 20
    assert "whole number of levels" in rounded_up.warnings[0]
    assert game(small, "[]", target, bits=8).warnings[-1].startswith("every example was unchanged")


@pytest.mark.parametrize("name", ["centred", "bytes for the model", "normalised"])
def test_levels_span_the_bounds(name):
    result = game(pgd, "M", form(name), eps=SCALES[name] * 3 / 255, bits=8)
    assert result.wins == game(pgd, "M", plain(), eps=3 / 255, bits=8).wins
    assert not result.endings[Ending.TOO_FAR] + result.endings[Ending.INVALID]


@pytest.mark.parametrize(
    ("attack", "model", "cause"),
    [
        (functools.partial(flip, size=0.2), None, "every example was outside the ball: .* 0.2 in"),
        (lambda k, x, y: x + 1, None, "every example was NaN, or outside the bounds"),
        (identity, None, "every example was unchanged"),
        (pgd, Around(brightest(), lambda x: (255 * x).round() / 255), "every gradient was zero"),
        (pgd, Around(brightest(), after=lambda z: 1e4 * z), "every gradient was zero"),
    ],
)
def test_a_game_that_is_lost_for_a_mechanical_reason_says_so(attack, model, cause):
    assert re.match(cause, game(attack, "M", toy(model=model)).warnings[0])


def test_a_game_that_is_lost_fairly_has_no_warning():
    result = game(pgd, "M", eps=0.05)
    assert (result.figures.esr.value, result.warnings) == (0, ())


@pytest.mark.parametrize("command", [["play", "--threat-model", "S"], ["audit"]])
def test_warnings_go_to_stderr_and_into_the_json(ieo, command):
    names = "--attack", "tests.game.toys:identity", "--target", "tests.game.toys:toy"
    as_text, as_json = ieo(*command, *names), ieo(*command, *names, "--json")
    [warning] = as_json.json["warnings"]
    assert as_text.err == as_json.err == f"warning: {warning}\n"
    assert "warning" not in as_text.out


@pytest.mark.parametrize(
    "name", ["frozen", "exported for one size", "tuple", "normalised", "single logit", "function"]
)
def test_witness_takes_the_same_forms_and_saves_without_torchscript(
    ieo, tmp_path, monkeypatch, name
):
    net, x, y = plain(classes=2)
    own = {
        "single logit": lambda: (nn.Sequential(net, nn.Linear(2, 1)).eval(), x, y),
        "function": lambda: (lambda v: net(v).numpy(), x, y),
    }
    target = own[name]() if name in own else form(name)
    monkeypatch.setitem(globals(), "brought", lambda: target)
    for function in ("trace", "script", "save", "load"):
        monkeypatch.delattr(torch.jit, function)
    options = "--target", f"{__name__}:brought", "--json"
    assert ieo("witness", "L", "S", *options).json["mismatches"] == 0
    saved = ieo("witness", "S", "L", *options, "--save", tmp_path / "test_saved.py").json
    assert (saved["method"] == "rescaled logits") == (name != "function")
    assert "torch.jit" not in (tmp_path / "test_saved.py").read_text()
