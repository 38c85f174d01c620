"""Oracles, proofs and refutations, run on real networks. This package needs PyTorch."""

from . import availability as availability  # first, to say how to install what the rest need
from .loading.target import Target, load_target
from .reductions.checking import check_reduction
from .reductions.ledger import Ledger, Refused
from .reductions.oracles import LiveOracle
from .reductions.run import reduce
from .reductions.served import served
from .running import live
from .separations.separation import Abstract, Separation, separate
from .targets.binding import Binding, bind
from .targets.networks import Architecture
from .targets.training import Defense, Trainer
from .tensors.sets import Described, Members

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
    "served",
]
