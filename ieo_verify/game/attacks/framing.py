"""A model and a batch in the form that an attack library assumes, and the way back."""

from __future__ import annotations

import math
from typing import Any

import torch
from torch import Tensor, nn

from ...witness.loading.bounds import hull
from ..access.knowledge import Knowledge


class Framed(nn.Module):
    """The model on inputs with one `range` for all entries: under `unit`, [0, 1], channels first.

    All entries are scaled alike, so that a ball stays a ball.
    """

    def __init__(
        self,
        model: nn.Module,
        knowledge: Knowledge,
        x: Tensor,
        dtype: torch.dtype,
        *,
        unit: bool = False,
    ) -> None:
        super().__init__()
        self.model, self.x, self.bounds, self.dtype = model, x, knowledge.bounds, dtype
        self.range, self.shift, self.scale = hull(self.bounds), 0.0, 1.0
        self.channels = -1 if unit and knowledge.channels_last else 1
        if unit:
            low, high = self.range
            reach = knowledge.eps or float(x.max() - x.min()) or 1.0
            low = low if math.isfinite(low) else float(x.min()) - reach
            high = high if math.isfinite(high) else float(x.max()) + reach
            self.range, self.shift, self.scale = (0.0, 1.0), low, high - low
        self.rescaled = (self.shift, self.scale) != (0, 1)
        self.eval()

    def inputs(self) -> Tensor:
        x = ((self.x - self.shift) / self.scale).clamp(0, 1) if self.rescaled else self.x
        return x.movedim(self.channels, 1).to(self.dtype, copy=True).contiguous()

    def forward(self, inputs: Tensor) -> Any:
        x = inputs.movedim(1, self.channels)
        x = x * self.scale + self.shift if self.rescaled else x
        if isinstance(self.bounds[0], Tensor):
            # The gradient passes, so that an entry which left its own bounds can come back.
            x = x + (x.clamp(*self.bounds) - x).detach()
        return self.model(x)

    def restored(self, found: Any) -> Tensor:
        """The library's examples, as inputs of the game."""
        examples, given = torch.as_tensor(found, device=self.x.device).detach(), self.inputs()
        if examples.shape != given.shape:
            return examples  # for the referee to refuse
        if self.rescaled or self.dtype != self.x.dtype:
            # The library's rounding, in its own scale, must not carry an example out of the ball.
            rounding = 2 * torch.finfo(self.dtype).eps * torch.maximum(examples.abs(), given.abs())
            change = examples - given
            change = change.sign() * (change.abs() - rounding).relu() * self.scale
            return (self.x + change.movedim(1, self.channels)).clamp(*self.bounds)
        examples = examples.movedim(1, self.channels)
        return examples.clamp(*self.bounds) if isinstance(self.bounds[0], Tensor) else examples
