"""The search for evidence. It only proposes: the kernel and the obligations decide.

`prover` is the entry. Witnesses come from `plans`, `steps`, `inquiry` and `abstraction`;
refutations from `refuting`, `sampling`, `modelling` and `families`. Only `worker` imports z3.
"""

from .prover import Prover

__all__ = ["Prover"]
