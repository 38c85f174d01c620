"""Values of draws, from a seeded generator that nothing else uses."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor

from ...core.draws import law_of
from ...core.errors import Diagnostic, InputError
from ...core.sorts import Vector
from ...core.terms import Symbol
from ..tensors.compiler import Interpretation

_SLACK = 1e-3  # by which rounded weights may miss a sum of 1
_TINY = 2.0**-54  # less than any positive value of `uniform`


class Lawless(InputError):
    """On these objects, the parameters of a draw are those of no law."""


class Dice:
    """Draws on the CPU in float64, so that one seed gives one run on every device."""

    def __init__(self, seed: int, interpretation: Interpretation) -> None:
        self.generator = torch.Generator().manual_seed(seed)
        self._interpretation = interpretation

    def uniform(self, *shape: int) -> Tensor:
        """Strictly between 0 and 1."""
        return torch.rand(shape, generator=self.generator, dtype=torch.float64).clamp_min(_TINY)

    def standard(self, law: str, *shape: int) -> Tensor:
        """A continuous law at mean 0 and scale 1."""
        if law == "normal":
            return torch.randn(shape, generator=self.generator, dtype=torch.float64)
        exponential = -self.uniform(*shape).log()
        return -exponential.log() if law == "gumbel" else exponential + self.uniform(*shape).log()

    def column(self, draw: Symbol, parameters: Sequence[Tensor], rows: int) -> Tensor:
        """Independent values. A continuous draw without parameters is a standard one."""
        law, sort = law_of(draw).name, draw.sort
        shape = rows, sort.length if isinstance(sort, Vector) else 1
        given = [each.cpu() if each.dim() > 1 else each.cpu()[:, None] for each in parameters]
        if law == "bernoulli":
            [rate] = given
            _require((rate >= 0) & (rate <= 1), draw, "a rate outside [0, 1]")
            values = self.uniform(*shape) < rate
        elif law == "uniform":
            least, most = given
            _require(least <= most, draw, "an empty range")
            values = least + (self.uniform(*shape) * (most - least + 1)).long()
        elif law == "categorical":
            weights = given[0].double()
            is_law = (weights >= 0).all(1) & ((weights.sum(1) - 1).abs() <= _SLACK)
            _require(is_law, draw, "weights that are negative or do not add up to 1")
            values = weights.expand(rows, -1).multinomial(shape[1], True, generator=self.generator)
        else:
            values = self.standard(law, *shape)
            if given:
                mean, scale = given
                _require(scale >= 0, draw, "a negative scale")
                values = mean + scale * values
        values = values if isinstance(sort, Vector) else values[:, 0]
        return values.to(self._interpretation.device, self._interpretation.dtype_of(sort))


def _require(holds: Tensor, draw: Symbol, fault: str) -> None:
    if not holds.all():
        hint = "give a target whose functions and values meet the spec's assumptions"
        raise Lawless(Diagnostic(f"the draw `{draw.name}` has {fault}", hint=hint))
