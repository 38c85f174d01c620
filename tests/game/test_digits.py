"""The built-in targets, their cache, and the five adversaries of Table 2."""

import pytest
import torch

from ieo_verify.core.errors import InputError
from ieo_verify.game import digits, pgd
from ieo_verify.game.access.grants import side_of
from ieo_verify.game.arena import set_up
from ieo_verify.game.attacks.adversaries import ADVERSARIES, play_table
from ieo_verify.game.referee import referee
from tests.game.toys import arena, by_labels, game, prover, rules


@pytest.mark.parametrize("robust", [False, True])
def test_the_models_are_accurate_on_digits_that_they_never_saw(robust):
    target = digits.digits(robust)
    assert (target.model(target.x).argmax(1) == target.y).float().mean() > 0.95
    assert torch.cdist(target.x.flatten(1), target.data[0].flatten(1)).min() > 0.1


def test_the_training_function_and_seed_give_the_model():
    target = digits.digits()
    again = target.train(target.data, target.names["training_seed"])
    assert torch.allclose(again(target.x), target.model(target.x), atol=1e-3)


@pytest.fixture
def made(tmp_path, monkeypatch):
    """Fetches one tensor from an empty cache, and says how often it has been made."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    runs = []

    def make():
        runs.append(1)
        return {"w": torch.arange(500.0)}

    def fetch():
        assert torch.equal(digits._cached("w", make)["w"], torch.arange(500.0))
        return len(runs)

    return fetch


def test_a_target_is_made_once(made, tmp_path):
    assert (made(), made()) == (1, 1)
    assert len(list((tmp_path / "ieo_verify").iterdir())) == 1


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:900], lambda b: b[:1500] + b"\xff" + b[1501:]]
)
def test_a_damaged_file_is_made_again(made, tmp_path, damage):
    made()
    (path,) = (tmp_path / "ieo_verify").iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert (made(), made()) == (2, 2)


def test_a_cache_that_cannot_be_written_is_done_without(made, tmp_path):
    (tmp_path / "ieo_verify").write_text("a file in the way")
    assert (made(), made()) == (1, 2)


def test_the_five_adversaries_keep_to_their_rows():
    results = list(play_table([arena("digits"), arena("digits-robust")], rules(samples=200)))
    assert [r.threat_model for r in results] == 2 * [row for row, _ in ADVERSARIES]
    assert all(result.complete for result in results)
    plain, robust = ([r.figures.esr.value for r in half] for half in (results[:5], results[5:]))
    assert all(a > b for a, b in zip(plain, robust, strict=True))
    for rates in (plain, robust):
        assert min(rates[:2]) > max(rates[2:])
    assert all(r.figures.score.value > 0 for r in results)
    assert [r.figures.max_queries for r in results] == 2 * [40, 40, 0, 0, 0]


@pytest.mark.parametrize(
    ("row", "threat_model", "missing"),
    [(0, "M", "T_loss"), (2, "S & A & D & Train", "FA"), (4, "SPA & Train & FA", "D")],
)
def test_an_adversary_cannot_do_without_its_row(row, threat_model, missing):
    assert game(ADVERSARIES[row][1], threat_model, "digits").violation.missing == missing


@pytest.mark.parametrize("device", ["cuda:99", "abacus", "meta"])
def test_a_device_that_is_not_there_is_bad_input(device):
    with pytest.raises(InputError, match=f"the device `{device}` cannot be used"):
        set_up(device=device)


def test_every_tensor_follows_the_targets_device_and_not_the_default():
    def attack(knowledge, x, y):
        assert knowledge.model(x).device == knowledge.y_target.device == x.device == y.device
        return pgd(knowledge, x, y, steps=2)

    ready, side = arena("digits", device="cpu"), side_of(prover(), "M")
    chosen = rules(samples=3, targeted=True, detector=lambda x: x.mean((1, 2, 3)) > 1)
    with torch.device("meta"):
        result = referee(ready, attack, side, chosen)
    assert (result.error, result.complete) == (None, True)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize(("threat_model", "attack"), [("M", pgd), ("L limit 3", by_labels)])
def test_a_game_on_the_gpu_agrees_with_the_cpu(threat_model, attack):
    side = side_of(prover(), threat_model)
    cpu, gpu = (referee(arena(device=d), attack, side, rules()) for d in ("cpu", "cuda"))
    assert gpu.wins == cpu.wins == [True] * 20
