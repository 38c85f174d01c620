"""The check of a lower bound, by the argument that it makes."""

from __future__ import annotations

from ...core.evidence.bounds import Adversary, Counting, Dimension, Exhaustion, LowerBound
from ...core.shapes import Shape
from ...core.spec import Spec
from ...core.terms import Term
from .adversary import check_adversary, check_dimension
from .claim import Claim
from .counting import check_counting
from .exhaustion import check_exhaustion


def check_bound(spec: Spec, low: Shape, high: Shape, bound: LowerBound) -> tuple[Term, ...]:
    """Raises Rejected, or returns closed formulas: the bound stands if they are all valid."""
    claim = Claim(spec, low, high, bound)
    match bound.argument:
        case Counting() as argument:
            check_counting(claim, argument)
        case Adversary() as argument:
            check_adversary(claim, argument)
        case Dimension() as argument:
            check_dimension(claim, argument)
        case Exhaustion() as argument:
            check_exhaustion(claim, argument)
    return tuple(dict.fromkeys(claim.left))
