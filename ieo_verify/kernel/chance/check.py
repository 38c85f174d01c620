"""The way in for the gate: each kind of evidence about random answers, with its check."""

from __future__ import annotations

from ...core.evidence import ChanceProof, ChanceRefutation
from ...core.evidence.chance import Divergence, Simulation, Wager
from ...core.shapes import Shape
from ...core.spec import Spec
from ...core.terms import Term
from .divergences import check_divergence
from .simulators import Pending, check_simulator
from .wagers import check_wager


def pending(low: Shape, high: Shape, proof: ChanceProof) -> Pending:
    """Raises Rejected."""
    assert isinstance(proof, Simulation)
    return check_simulator(low, high, proof)


def residue(spec: Spec, low: Shape, high: Shape, found: ChanceRefutation) -> tuple[Term, ...]:
    """Raises Rejected, or returns closed formulas: the evidence stands if they are valid."""
    if isinstance(found, Divergence):
        return check_divergence(spec, low, high, found)
    assert isinstance(found, Wager)
    return check_wager(spec, low, high, found)
