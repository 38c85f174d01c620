"""The search for evidence. It only proposes: the kernel and the obligations decide."""

from .prover import Prover

__all__ = ["Prover"]
