"""The search for evidence. It only proposes: the kernel and the obligations decide."""

from ..smt.effort import Level
from .prover import Prover

__all__ = ["Level", "Prover"]
