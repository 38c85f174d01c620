"""Oracles, proofs and refutations, run on real networks. This package needs PyTorch."""

from . import availability as availability  # first, to say how to install what the rest need
from .binding import Binding, bind
from .checking import check_reduction
from .ledger import Ledger, Refused
from .networks import Architecture
from .oracles import LiveOracle, live
from .reductions import reduce
from .separation import Abstract, Separation, separate
from .sets import Described, Members
from .target import Target, load_target
from .training import Defense, Trainer

__all__ = [
    "Abstract",
    "Architecture",
    "Binding",
    "Defense",
    "Described",
    "Ledger",
    "LiveOracle",
    "Members",
    "Refused",
    "Separation",
    "Target",
    "Trainer",
    "bind",
    "check_reduction",
    "live",
    "load_target",
    "reduce",
    "separate",
]
