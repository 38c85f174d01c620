"""Real separations: that they are found, that they are true, and that their files stand alone."""

import subprocess
import sys

import pytest
import torch

from ieo_verify.core.evidence import Refuted
from ieo_verify.witness import Abstract, Separation, bind, separate
from ieo_verify.witness.export import spelling
from ieo_verify.witness.export.saving import source_of
from ieo_verify.witness.separations.separation import separations
from tests.witness.benches import Bench, Branching, Residual, Written, cnn, inputs, mlp, target

FRESH = inputs(500, seed=9)


def networks(found):
    return [world.value("theta") for world in (found.first, found.second)]


@pytest.mark.parametrize(
    ("low", "high", "method"),
    [
        ("S", "L & A", "rescaled logits"),
        ("S", "Probabilities", "shifted logits"),
        ("M", "S & A", "permuted hidden units"),
        ("A", "S", "idle unit"),
        ("A", "S & SPA", "idle unit"),
        ("L", "InputGradients & PublicBackbone", "biased classes"),
        ("L", "ConfidenceOnly", "renumbered classes"),
        ("PublicBackbone", "EmbeddingAndHead", "permuted hidden units"),
    ],
)
def test_a_symmetry_of_the_users_own_network_is_preferred(bundled, low, high, method):
    found = bundled.separation(low, high, bind(bundled.spec, target(Written())))
    first, second = networks(found)
    assert found.method == method and type(first) is type(second) is Written
    assert torch.equal(first.out.weight.float(), Written().out.weight)


def test_the_worlds_do_what_is_claimed_when_run_without_this_library(bundled):
    binding = bind(bundled.spec, target(cnn()))
    first, second = (n(FRESH.double()) for n in networks(bundled.separation("S", "L", binding)))
    assert torch.equal(first.argmax(1), second.argmax(1)) and not torch.allclose(first, second)
    found = bundled.separation("L", "RoundedProbs", binding)
    first, second = (network(FRESH.double()) for network in networks(found))
    assert torch.equal(*((z.softmax(1) * 100 + 0.5).floor() for z in (first, second)))
    [x] = found.query.values()
    assert len({network(x.double()).argmax().item() for network in networks(found)}) == 2


def test_agreement_on_samples_is_not_enough():
    # Doubling the logits changes High only where they exceed 1000, which no sample shows.
    bench = Bench.of("import paper  oracle Alarm = [max(forward(theta, x)) > 1000, x]")
    found = bench.separation("S", "L & Alarm")
    assert found.method == "the refutation's worlds"


def test_no_symmetry_is_used_unless_the_prover_confirms_it(bundled):
    refutation = bundled.verdict("S", "L", Refuted)
    shapes = bundled.shape("S"), bundled.shape("L")
    found = separate(refutation, *shapes, bundled.binding, valid=lambda formula: None)
    assert found.method == "the refutation's worlds"


def test_a_network_whose_code_branches_gets_layers_that_are_safe_to_change(bundled):
    found = bundled.separation("S", "L & A", bind(bundled.spec, target(Branching())))
    first, second = (network(torch.ones(1, 1, 4, 4).double()) for network in networks(found))
    assert torch.equal(2 * first, second)


def test_worlds_that_agree_only_on_a_finite_input_space_are_not_called_real():
    bench = Bench.of("""
        import paper  secret key: Input  secret a: Real
        oracle Elsewhere = [if x == key then 0 else a, x]""")
    assert isinstance(bench.separation("[a]", "Elsewhere"), Abstract)


GRADIENT = "import paper  fn gradient(Params, Input) -> Real[2]  oracle G = [gradient(theta, x), x]"


@pytest.mark.parametrize(("low", "high"), [("G", "S"), ("S", "G")])
def test_a_function_with_no_real_meaning_leaves_the_refutation_abstract(low, high):
    found = Bench.of(GRADIENT).separation(low, high)
    assert isinstance(found, Abstract) and "`gradient`" in found.reason


def test_a_function_that_the_target_gives_can_separate():
    bench = Bench.of(GRADIENT)
    names = {"gradient": lambda network, x: network(x)[:, :2]}
    found = bench.separation("G", "L", bind(bench.spec, target(names=names)))
    assert found.method == "rescaled logits"


def test_a_table_never_replaces_a_function_that_the_target_gives():
    # This gradient is a function of the scores, so no real pair with equal scores separates it.
    bench = Bench.of(GRADIENT)
    names = {"gradient": lambda network, x: network(x)[:, :2]}
    assert isinstance(bench.separation("G", "S", bind(bench.spec, target(names=names))), Abstract)


def test_a_refutation_by_budget_is_abstract(bundled):
    found = bundled.separation("S limit 100", "S limit 10")
    assert isinstance(found, Abstract) and "budget" in found.reason


def test_both_worlds_meet_the_assumptions():
    bench = Bench.of("import paper  assume max(forward(theta, x)) == 5")
    for network in networks(bench.separation("S", "L")):
        assert (network(torch.rand(9, 1, 6, 6).double()).amax(1) == 5).all()


def test_a_network_is_trained_again_when_its_trainer_is_known(bundled):
    found = bundled.separation("S", "Train & D")
    for world in (found.first, found.second):
        trained = world.value("train")(world.value("train_data"), world.value("training_seed"))
        x = world.target.x
        torch.testing.assert_close(world.value("theta").float()(x), trained(x))


SAVED = [
    ("S", "L", mlp),
    ("M", "S & A", Written),
    ("SPA", "S", Residual),
    ("S", "Probabilities", Branching),
    ("Embedding", "S", lambda: cnn(normalised=True)),
    ("L", "TopTwoSet", mlp),
    ("FiniteDifference", "LabelAndLogit", mlp),
    ("L", "CoarseLabel & SuccessBit", mlp),
    ("CoarseLabel", "TopTwoSet", mlp),
    ("D", "DataSubset & E", mlp),
    ("T_loss", "T_optimizer", mlp),
    ("Train", "T_any & M", mlp),
    ("FA", "PA", mlp),
    ("PA", "SPD", mlp),
]


def test_saved_files_pass_with_only_torch_and_fail_when_they_should(bundled, tmp_path):
    for number, (low, high, make) in enumerate(SAVED):
        found = bundled.separation(low, high, bind(bundled.spec, target(make().eval())))
        assert isinstance(found, Separation), (low, high, found)
        source = source_of(found, low, high)
        (tmp_path / f"test_{number}.py").write_text(source)
        (tmp_path / f"test_same_{number}.py").write_text(source + "SECOND = FIRST\n")
    (tmp_path / "test_other.py").write_text((tmp_path / "test_0.py").read_text() + "high = low\n")
    (tmp_path / "conftest.py").write_text(
        "import sys\nsys.modules.update(dict.fromkeys(['ieo_verify', 'tests', 'z3']))"
    )
    command = [sys.executable, "-m", "pytest", "-q", "--tb=no", "-p", "no:cacheprovider"]
    environment = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "COLUMNS": "200"}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    failed = {line.split()[1] for line in done.stdout.splitlines() if line.startswith("FAILED")}
    expected = {f"test_same_{i}.py::test_low_tells_the_worlds_apart" for i in range(len(SAVED))}
    assert failed == {*expected, "test_other.py::test_high_gives_the_same_answers"}, done.stdout
    assert f"{3 * len(SAVED) + 1} passed" in done.stdout


def test_a_users_own_code_gives_way_to_a_separation_that_can_be_saved(bundled):
    binding = bind(bundled.spec, target(defense=lambda x: x.round()))
    shapes = bundled.shape("FA"), bundled.shape("PA")
    refutation = bundled.verdict("FA", "PA", Refuted)
    own, *_, built, _ = separations(refutation, *shapes, binding, bundled.prover.valid)
    with pytest.raises(spelling.Unsavable, match="the target's own code"):
        source_of(own, "FA", "PA")
    assert "def test_low_tells_the_worlds_apart" in source_of(built, "FA", "PA")


def test_a_users_names_stay_text_in_a_saved_file():
    bench = Bench.of("secret θ1, lambda, torch', high: Real  query class: Real")
    low, high = "[θ1 + class]", "[lambda * class, torch', high]"
    source = source_of(bench.separation(low, high), "coding: nonsense", '"""\nraise SystemExit')
    assert "\nraise" not in source and compile(source.encode(), "saved", "exec")


def test_no_two_portable_modules_define_one_name():
    names = [
        name
        for module in spelling.PORTABLE
        for name, value in vars(module).items()
        if getattr(value, "__module__", None) == module.__name__
    ]
    assert len(names) == len(set(names))
    assert not {"high", "low", "truth", "queries"} & set(names)
