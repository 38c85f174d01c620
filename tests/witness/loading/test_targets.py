"""Loading a user's target, and what is said about one that cannot be used."""

import itertools
import math
import sys

import pytest
import torch
from torch import nn
from torch.utils.data import IterableDataset, TensorDataset

from ieo_verify.core.errors import InputError
from ieo_verify.witness import Target, bind, load_target
from ieo_verify.witness.loading import examples
from ieo_verify.witness.targets.roles import sized_for
from tests.witness.benches import Constant, cnn, inputs, mlp, target

X, Y = inputs(), torch.arange(12) % 2
PRELUDE = "from tests.witness.benches import *\n"


class Then(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.body, self.function = mlp(), function

    def forward(self, x):
        return self.function(self.body(x), x)


class Endless(IterableDataset):
    def __iter__(self):
        return itertools.repeat((X[0], 0))


@pytest.mark.parametrize(
    ("model", "x", "y", "message"),
    [
        (mlp().state_dict(), X, Y, "(?s)must be a torch.nn.Module.*load_state_dict"),
        (Then(lambda z, x: z[:, 0].sigmoid()), X, Y, "remove the last sigmoid"),
        (Then(lambda z, x: z[..., None]), X, Y, "wrong output shape"),
        (Then(lambda z, x: z[:1]), X, Y, "wrong output shape"),
        (Then(lambda z, x: {"out": z}), X, Y, "(?s)not a dict.*under `logits`"),
        (lambda x: x.sum((1, 2, 3)).long(), X, Y, "labels as one-hot"),
        (Then(lambda z, x: z.long()), X, Y, "floating-point"),
        (Constant(0.0, math.nan), X, Y, "returns NaN"),
        (Constant(0.0, math.inf), X, Y, "returns infinity"),
        (mlp(), X[..., :2], Y, "the model, on inputs of shape .* raised RuntimeError"),
        (mlp(), X[:0], Y[:0], "one or more inputs"),
        (mlp(), X * math.nan, Y, "x has an entry that is NaN"),
        (mlp(), "images", Y, "x must be a tensor"),
        (mlp(), X, Y[:5], "each of the 12 inputs"),
        (mlp(), X, Y + 2, "y has the class 3"),
        (mlp(), X, torch.ones(12, 3), "marks no class, or several"),
        (mlp(), TensorDataset(X), None, "must give inputs with their labels"),
        (mlp(), Endless(), None, "(?s)has over .*Subset"),
        (mlp(), X, Y / 2, "not a whole number"),
    ],
)
def test_a_target_that_cannot_be_used_says_why(monkeypatch, model, x, y, message):
    monkeypatch.setattr(examples, "_MOST_ROWS", 1000)
    with pytest.raises(InputError, match=message):
        Target(model, x, y)


def test_nan_is_caught_at_any_query(bundled):
    model = Then(lambda z, x: z / x.flatten(1).sum(1, keepdim=True).sign() * 0)
    oracle = bundled.live("L", bind(bundled.spec, target(model)))
    with pytest.raises(InputError, match="`forward` returns NaN"):
        oracle(X * 0)


def test_the_classes_come_from_the_model(bundled):
    wide = target(mlp(classes=5))
    assert sized_for(bundled.spec, wide) == {"classes": 5}
    assert sized_for(bundled.spec, target()) == {}
    with pytest.raises(InputError, match="gives 5 scores for each input"):
        bind(bundled.spec, wide)


def test_training_mode_is_refused_and_left_alone(bundled):
    model = cnn(normalised=True).train()
    with pytest.raises(InputError, match="training mode"):
        bind(bundled.spec, target(model))
    assert model.training and model[1].num_batches_tracked == 0
    assert bind(bundled.spec, target(model, random=True)).target.random


def test_the_domain_is_declared_or_read_off_the_inputs():
    assert target().domain == (0, 1)
    assert target(bounds=(-1, 2)).domain == (-1, 2)
    assert Target(mlp(), X - 0.5, Y).domain == (-math.inf, math.inf)


@pytest.mark.parametrize(
    ("names", "oracle", "message"),
    [
        ({"nudge": 3}, "S", "`nudge` is a function"),
        ({"other_archs": 3}, "S", "must give a list"),
        ({"ground_thruth": len}, "S", "did you mean `ground_truth`"),
        ({"ground_truth": lambda x: x}, "SuccessBit", "`ground_truth` has the wrong output shape"),
        ({"nudge": lambda x: x[:1]}, "FiniteDifference", "a list of 12 rows"),
        ({"nudge": lambda x: 1 / 0}, "FiniteDifference", "`nudge` raised ZeroDivisionError"),
    ],
)
def test_a_bad_name_says_why(bundled, names, oracle, message):
    with pytest.raises(InputError, match=message):
        bundled.live(oracle, bind(bundled.spec, target(names=names))).ask(X)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The current folder. What is imported from it is forgotten afterwards."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [entry for entry in sys.path if entry])
    yield tmp_path
    for name in [name for name in sys.modules if name.split(".")[0] in ("lab", "src")]:
        del sys.modules[name]


@pytest.mark.parametrize(
    ("package", "regular", "imported", "reference"),
    [
        ("lab", True, "..nets", "lab/runs/t.py:f"),
        ("lab", True, "lab.nets", "lab/runs/t.py:f"),
        ("lab", True, "..nets", "lab.runs.t:f"),
        ("lab", False, "..nets", "lab/runs/t.py:f"),
        ("lab", False, "lab.nets", "lab/runs/t.py:f"),
        ("src/lab", True, "lab.nets", "src/lab/runs/t.py:f"),
        ("json", True, "..nets", "json/runs/t.py:f"),
        ("my-lab", False, "..nets", "my-lab/runs/t.py:f"),
    ],
)
def test_a_target_inside_a_package(folder, package, regular, imported, reference):
    (folder / package / "runs").mkdir(parents=True)
    for inner in ("", "runs") * regular:
        (folder / package / inner / "__init__.py").touch()
    (folder / package / "nets.py").write_text(f"{PRELUDE}net = mlp(classes=7)")
    source = f"{PRELUDE}from {imported} import net\ndef f(): return net, inputs(2), [0, 1]"
    (folder / package / "runs/t.py").write_text(source)
    assert load_target(reference).classes == 7


def test_a_fourth_value_gives_options_and_other_names(tmp_path):
    file = tmp_path / "random.py"
    extras = "{'bounds': (0, 2), 'defense': torch.round, 'setting': 4}"
    file.write_text(f"{PRELUDE}def f(): return mlp(), inputs(2), [0, 1], {extras}")
    loaded = load_target(f"{file}:f")
    assert (loaded.bounds, loaded.defense.name, loaded.names) == ((0, 2), "round", {"setting": 4})


@pytest.mark.parametrize(
    ("source", "name", "message"),
    [
        (None, "t.py:f", "t.py: no such file"),
        (None, "absent.module:f", "absent.module: no such file or module"),
        ("import absent", "t:f", "t.py:1:1: loading t raised ModuleNotFoundError"),
        ("", "t.py", "expected FILE.py:function"),
        ("def model(): pass", "t.py:modle", "did you mean `model`"),
        ("x = 1\ndef f(:", "t.py:f", "t.py:2:7: .*SyntaxError"),
        ("import sys\nsys.exit(4)", "t.py:f", "t.py:2:1: .*SystemExit"),
        ("def f():\n    return {}[0]", "t.py:f", "t.py:2:1: t.py:f raised KeyError"),
        ("def f(): return 1, 2", "t.py:f", r"must return \(model, x, y\), not 2 values"),
        ("def f(): return 1, 2, 3", "t.py:f", "t.py:f: the model must be"),
    ],
)
def test_a_file_that_cannot_be_loaded_says_why(folder, source, name, message):
    if source is not None:
        (folder / "t.py").write_text(source)
    with pytest.raises(InputError, match=message):
        load_target(name)
