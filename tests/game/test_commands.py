"""`ieo play` and `ieo audit`, as a user runs them."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from ieo_verify.cli import games
from ieo_verify.game.results.saved import read_saved

USER = """
import os
import torch
from torch import nn

print("loading")

def target():
    model = nn.Linear(3, 3, bias=False)
    model.weight.data = 10 * torch.eye(3)
    y = torch.arange(30) % 3
    x = 0.4 + 0.15 * torch.eye(3)[y]
    y[:6] = (y[:6] + 1) % 3
    return model.eval(), x, y

def attack(knowledge, x, y):
    print("attacking")
    steps = 0.01 * torch.eye(3)
    lead = lambda s: 2 * s.gather(1, y[:, None])[:, 0] - s.sum(1)
    base = lead(knowledge.model(x))
    slopes = torch.stack([lead(knowledge.model(x + step)) - base for step in steps], 1)
    return x - 0.1 * slopes.sign()

calls = []

def crashes(knowledge, x, y):
    calls.append(1)
    return x if len(calls) < 5 else [][0]

def dies(knowledge, x, y):
    calls.append(1)
    return x if len(calls) < 5 else os._exit(9)

def detector(x):
    return x.amax(1) < 0.52
"""
TOY = ("--target", "user.py:target", "--attack", "user.py:attack")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "user.py").write_text(USER)
    monkeypatch.chdir(tmp_path)


def test_play_gives_fractions_and_keeps_the_users_prints_off_stdout(ieo):
    run = ieo("play", "--threat-model", "S limit 4", *TOY, "--json", "--save", "game.json")
    assert run.code == 0
    keys = ("esr", "benign_esr", "score", "conditional_success", "max_queries", "samples")
    assert [run.json[key] for key in keys] == pytest.approx([1, 0.2, 0.96, 1, 4, 30])
    assert run.json["intervals"]["esr"] == pytest.approx([0.886, 1], abs=1e-3)
    assert "violation" not in run.json
    assert "attacking" in run.err
    assert json.loads(Path("game.json").read_text()) == run.json
    assert read_saved("game.json")[0].threat_model == "S limit 4"
    stored = json.loads((Path(__file__).parent / "fixtures" / "game-v1.json").read_text())
    assert stored.keys() <= run.json.keys()
    assert stored["outcomes"][0].keys() <= run.json["outcomes"][0].keys()


def test_a_violation_exits_1_and_has_no_figures(ieo):
    run = ieo("play", "--threat-model", "S limit 3", *TOY, "--json")
    assert run.code == 1
    assert "budget of `S limit 3`" in run.json["violation"]
    assert "esr" not in run.json
    assert "violation: the attack" in ieo("play", "--threat-model", "A", *TOY).out


def test_a_crash_exits_1_with_the_finished_samples(ieo):
    arguments = ("play", "--threat-model", "S limit 1", *TOY, "--attack", "user.py:crashes")
    run = ieo(*arguments, "--json")
    assert (run.code, run.json["samples"], run.json["complete"]) == (1, 4, False)
    assert "IndexError" in run.json["error"]
    assert "stopped after 4 of 30 samples" in ieo(*arguments).out


def test_the_death_of_the_process_leaves_the_finished_samples_saved():
    arguments = ["--threat-model", "S limit 1", *TOY, "--attack", "user.py:dies"]
    command = [sys.executable, "-m", "ieo_verify", "play", *arguments, "--save", "game.json"]
    assert subprocess.run(command, capture_output=True).returncode == 9
    assert json.loads(Path("game.json").read_text())["samples"] in range(1, 5)


def test_a_detector_that_the_attacker_does_not_know(ieo):
    options = ("--detector", "user.py:detector", "--known-detector", "none")
    run = ieo("play", "--threat-model", "S", *TOY, *options)
    assert "24 detected" in run.out
    assert "known to the attacker as linf eps 0.1," in run.out
    assert "heuristic" in run.out


def test_a_long_run_shows_progress(ieo, monkeypatch):
    monkeypatch.setattr(games, "_QUIET", 0)
    assert "12/30 samples" in ieo("play", "--threat-model", "S limit 4", *TOY).err


def test_a_spec_may_add_oracles(ieo):
    Path("api.ieo").write_text("import catalog\noracle Api = [logits * 3, x] limit 4\n")
    run = ieo("play", "--spec", "api.ieo", "--threat-model", "Api", *TOY, "--json")
    assert (run.json["output"], run.json["esr"]) == ("logits", 1)


def test_the_default_target_with_the_built_in_attack(ieo):
    run = ieo("play", "--threat-model", "M", "--attack", "pgd", "--eps", "51/255", "--json")
    assert (run.json["samples"], run.json["max_queries"], run.json["eps"]) == (100, 40, 0.2)
    assert run.json["esr"] > 0.9 > 0.1 > run.json["benign_esr"]


@pytest.mark.parametrize(("name", "start"), [("f.png", b"\x89PNG"), ("f.pdf", b"%PDF")])
def test_figure_6_alone(ieo, name, start):
    assert ieo("play", "--plot", name).code == 0
    assert Path(name).read_bytes().startswith(start)


def test_figure_6_marks_the_game_and_takes_its_name_as_text(ieo):
    Path("$a_{$.py").write_text(USER)
    run = ieo("play", "--threat-model", "S", *TOY, "--attack", "$a_{$.py:attack", "--plot", "f.svg")
    assert run.code == 0
    assert "user.py:target: 0.960" in Path("f.svg").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--threat-model", "Scors"], "Scors"),
        (["--attack", "absent.py:f"], "no such file"),
        (["--attack", "user.py:atack"], "did you mean `attack`"),
        (["--attack", "user.py:detector"], "takes 1 positional argument"),
        (["--target", "mnist"], "digits-robust"),
        (["--eps", "-1"], "radius"),
        (["--eps", "nan"], "radius"),
        (["--eps", "1/0"], "radius"),
        (["--norm", "l3"], "no norm `l3`"),
        (["--norm", "2"], "--norm l2 needs --eps"),
        (["--norm", "l0", "--eps", "0.5"], "changed entries"),
        (["--samples", "0"], "at least 1"),
        (["--attempts", "0"], "at least 1"),
        (["--model-output", "hunches"], "no output"),
        (["--set", "classes=7"], "the target has 3 classes"),
        (["--save", "absent/game.json"], "no such folder"),
        (["--plot", "f.gif"], ".svg"),
        (["--pgd-table"], "leave out"),
    ],
)
def test_bad_input_exits_2_before_the_attack_runs(ieo, options, message):
    run = ieo("play", "--threat-model", "S", *TOY, *options)
    assert run.code == 2
    assert message in run.err
    assert "attacking" not in run.err


def test_audit_reports_needs_queries_and_a_row(ieo):
    run = ieo("audit", *TOY, "--json")
    assert (run.code, run.json["needs"], run.json["max_queries"]) == (0, ["Probabilities"], 4)
    assert run.json["row"] == {"model": "Probabilities", "data": "", "train": "", "defense": ""}


@pytest.mark.parametrize(
    ("options", "code", "words"),
    [
        (["--claims", "S"], 0, "claim S: holds"),
        (["--claims", "L"], 1, "needs more"),
        (["--samples", "2"], 3, "too few to tell"),
    ],
)
def test_audit_exit_codes(ieo, options, code, words):
    run = ieo("audit", *TOY, *options)
    assert run.code == code
    assert words in run.out


@pytest.mark.parametrize("command", ["play", "audit"])
def test_without_torch_the_commands_say_how_to_install_it(command):
    script = f"""if True:
        import sys
        sys.modules["torch"] = sys.modules["numpy"] = None
        import ieo_verify.game.results.saved
        from ieo_verify.cli import main
        assert main([{command!r}, "--help"]) == 0
        sys.exit(main([{command!r}, "--attack", "pgd"]))
    """
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert run.returncode == 2
    assert "pip install 'ieo_verify[torch]'" in run.stderr
