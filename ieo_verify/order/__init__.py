"""The order of many oracles: its discovery, its Hasse diagram, and the place of a new oracle."""

from .cautions import Caution, Kind
from .hasse import Order, order_of
from .picture import Node, Picture
from .placing import Placement, Placing, place

__all__ = [
    "Caution",
    "Kind",
    "Node",
    "Order",
    "Picture",
    "Placement",
    "Placing",
    "order_of",
    "place",
]
