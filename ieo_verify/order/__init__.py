"""The order of many oracles: its discovery, its Hasse diagram, and the place of a new oracle."""

from .cautions import Caution, Kind
from .hasse import Order, order_of
from .placing import Placement, Placing, place

__all__ = [
    "Caution",
    "Kind",
    "Order",
    "Placement",
    "Placing",
    "order_of",
    "place",
]
