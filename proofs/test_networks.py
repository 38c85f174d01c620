"""The paper's results on real objects: the prover's own evidence, run in PyTorch.

A proof becomes a reduction that is compared with the true oracle. A refutation becomes two real
worlds that the higher oracle cannot tell apart, and the lower one can.
"""

from importlib.resources import files

import pytest

from ieo_verify.core.evidence import Proved, Refuted
from ieo_verify.language import parse, parse_side
from ieo_verify.prover import Prover

torch = pytest.importorskip("torch", reason="real networks need PyTorch: install the `torch` extra")

from ieo_verify.witness import Separation, bind, check_reduction, live, reduce, separate  # noqa: E402

SPEC = parse((files("ieo_verify.library") / "figures.ieo").read_text(encoding="utf-8"))
EDGES = [
    pytest.param(low.shape, high.shape, id=f"{figure.name}: {low.text} < {high.text}")
    for figure in SPEC.claims
    for edge in figure.edges
    for low, high in [[figure.nodes[end] for end in edge]]
]


@pytest.fixture(scope="module")
def prover():
    return Prover(SPEC)


@pytest.fixture(scope="module")
def binding():
    """A small trained convolutional network, with its data, training function and defense."""
    return bind(SPEC)


def reduction(low, high, prover, binding):
    """A live `low` that can do nothing but ask a live `high`."""
    low, high = (parse_side(SPEC, text)[0].shape for text in (low, high))
    return reduce(prover.decide(low, high).witness, low, live(high, binding))


def test_scores_give_labels(prover, binding):
    network, x = binding.target.model, binding.target.x
    labels, _ = reduction("L", "S", prover, binding)(x)
    assert torch.equal(labels, network(x).argmax(1))
    assert len(labels.unique()) == 3


def test_parameters_give_scores_and_architecture(prover, binding):
    network, x = binding.target.model, binding.target.x
    (scores, _), (architecture, _) = reduction("S & A", "M", prover, binding)(x)
    assert torch.equal(scores, network(x))
    assert str(architecture.build()) == str(network)


@pytest.mark.parametrize(("low", "high"), EDGES)
def test_the_higher_oracle_gives_the_lower(low, high, prover, binding):
    proof = prover.decide(low, high)
    assert isinstance(proof, Proved)
    trial = check_reduction(proof, low, high, binding)
    assert trial.checked >= 1000
    assert (trial.mismatches, trial.roundings) == (0, 0)
    assert trial.calls_made == trial.calls_promised


@pytest.mark.parametrize(("low", "high"), EDGES)
def test_the_lower_oracle_does_not_give_the_higher(low, high, prover, binding):
    refutation = prover.decide(high, low)
    assert isinstance(refutation, Refuted)
    found = separate(refutation, high, low, binding, prover.valid)
    assert isinstance(found, Separation), found.reason
