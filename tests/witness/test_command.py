"""`ieo witness`."""

import pytest

from ieo_verify import deadline
from tests.witness.benches import CASES

PRELUDE = "import math\nfrom tests.witness.benches import *\n"


@pytest.fixture
def network(tmp_path):
    """The `--target` option for a model, given as source."""

    def option(model, x="inputs()"):
        file = tmp_path / "net.py"
        file.write_text(f"{PRELUDE}def f():\n    print('hi')\n    return {model}, {x}, [0] * 12")
        return "--target", f"{file}:f"

    return option


def test_a_deadline_after_the_verdict_still_shows_it(ieo, monkeypatch):
    monkeypatch.setattr(
        "ieo_verify.witness.bind", lambda *_: deadline._END.set(0) and deadline.tick()
    )
    run = ieo("witness", "L", "S", "--deadline", 1000)
    assert run.code == 3
    assert run.out.startswith("L ⊑ S: proved")
    assert "On real networks: unknown (timeout)" in run.out


def test_a_proof_is_run_on_a_thousand_inputs(ieo):
    run = ieo("witness", "L", "S", "--json")
    assert (run.code, run.json["kind"], run.json["mismatches"]) == (0, "reduction", 0)
    assert run.json["checked"] == 1000 + run.json["ties"] == run.json["calls_made"] > 1000


@pytest.mark.parametrize("x", ["inputs()", "5 * inputs().double().numpy() - 9"])
def test_a_target_sets_the_classes_and_may_print(ieo, network, x):
    option = network("cnn(classes=5, normalised=True).train()", x)
    run = ieo("witness", "TopThree", "FullRanking", *option, "--json")
    assert (run.code, run.json["mismatches"], run.err) == (0, 0, "hi\n")
    run = ieo("witness", "L", "S", *option, "--set", "classes=4")
    assert run.code == 2 and "wrong output shape" in run.err


@pytest.mark.parametrize("pair", [("S", "EmbeddingAndHead"), ("TopTwo", "L"), ("M", "S & A")])
def test_a_model_may_take_tokens(ieo, network, tmp_path, pair):
    model = "nn.Sequential(nn.Embedding(9, 4), mlp())"
    option = network(model, "(9 * inputs()[:, 0, 0]).long()")
    assert ieo("witness", *pair, *option, "--save", tmp_path / "test_it.py").code == 0


def test_rounding_is_shown_with_its_input_and_is_no_failure(ieo, network):
    option = network("Constant(0.0, 1e-8, -1.0)")
    run = ieo("witness", "L", "Probabilities", *option)
    assert run.code == 0 and "float32 departs from exact reals" in run.out
    assert "of shape 1 × 4 × 4" in run.out and "9.99999994e-09" in run.out


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("Constant(math.nan, 0.0)", "NaN"),
        ("nn.Sequential(mlp(), nn.Flatten(0))", "wrong output shape"),
        (
            "type('Noisy', (nn.Module,), {'forward': lambda _, x: torch.rand(len(x), 3)})()",
            "same input",
        ),
    ],
)
def test_a_bad_model_is_bad_input(ieo, network, model, message):
    run = ieo("witness", "L", "S", *network(model))
    assert run.code == 2 and message in run.err and "Traceback" not in run.err


def test_a_separation_is_saved(ieo, tmp_path):
    run = ieo("witness", "S", "L", "--save", tmp_path / "test_it.py", "--json")
    assert (run.code, run.json["kind"], run.json["realised"]) == (0, "separation", True)
    first, second = run.json["answers"]
    assert second == [2 * score for score in first] and len(run.json["query"]["x"][0]) == 6
    assert "import ieo_verify" not in (tmp_path / "test_it.py").read_text()
    assert ieo("witness", "S", "L", "--save", tmp_path / "no" / "such.py").code == 2


def test_an_abstract_refutation_says_so_and_saves_nothing(ieo, tmp_path):
    run = ieo("witness", "S limit 9", "S limit 3", "--save", tmp_path / "test_it.py")
    assert run.code == 3 and "abstract only" in run.out and "was not written" in run.err
    assert not list(tmp_path.iterdir())


def test_an_unknown_verdict_has_no_witness(ieo):
    run = ieo(
        "witness",
        "[nearest_adversarial(theta, x)]",
        "[theta]",
        "--spec",
        CASES / "undecided.ieo",
        "--json",
    )
    assert (run.code, run.json["kind"]) == (3, "unknown")


def test_the_default_network_suits_a_spec_about_probabilities(ieo, tmp_path):
    (tmp_path / "p.ieo").write_text("""
        sort X, Net  query x: X  secret net: Net  fn p(Net, X) -> Real[3]
        assume sum(p(net, x)) == 1 and min(p(net, x)) >= 0
        oracle Two = [p(net, x)[0], p(net, x)[1], x]  oracle Last = [p(net, x)[2], x]""")
    run = ieo("witness", "Last", "Two", "--spec", tmp_path / "p.ieo", "--json")
    assert (run.code, run.json["mismatches"], run.json["broken_assumptions"]) == (0, 0, [])


def test_one_length_may_be_written_in_two_ways(ieo, tmp_path):
    spec = tmp_path / "s.ieo"
    spec.write_text(
        "const d = 4  sort P  secret theta: P  query x: Real[d]  fn forward(P, Real[4]) -> Real[3]"
        "  oracle S = [forward(theta, x), x]  oracle L = [argmax(forward(theta, x)), x]"
    )
    assert ieo("witness", "L", "S", "--spec", spec, "--json").json["mismatches"] == 0
    saved = tmp_path / "test_apart.py"
    assert ieo("witness", "S", "L", "--spec", spec, "--save", saved).code == 0 and saved.exists()
