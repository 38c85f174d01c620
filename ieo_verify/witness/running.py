"""The live oracle of any shape: plain, with cells, or with draws."""

from __future__ import annotations

from ..core.draws import has_cells, has_draws
from ..core.shapes import Shape
from .chance.oracles import NoisyOracle
from .loading.bounds import Bounds
from .reductions import oracles
from .reductions.stateful import StatefulOracle
from .targets.binding import Binding


def live(
    shape: Shape, binding: Binding, bounds: Bounds | None = None, *, seed: int = 0
) -> oracles.LiveOracle:
    """The oracle of this shape, on the binding's objects.

    `bounds` replaces the target's domain, and `seed` settles the draws.
    """
    if has_cells(shape):
        return StatefulOracle(shape, binding, bounds)
    if has_draws(shape):
        return NoisyOracle(shape, binding, bounds, seed)
    return oracles.live(shape, binding, bounds)
