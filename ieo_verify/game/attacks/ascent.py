"""Projected gradient ascent within a ball, for the attack and for adversarial training."""

from __future__ import annotations

from collections.abc import Callable

import torch
from torch import Tensor

from ...witness.loading.bounds import Bounds


def ascend(
    objective: Callable[[Tensor], Tensor],
    x: Tensor,
    eps: float,
    steps: int,
    step_size: float | None = None,
    norm: str = "linf",
    bounds: Bounds = (0.0, 1.0),
) -> Tensor:
    """Climb the objective from x, within the ball around x and within the bounds."""
    size = 2.5 * eps / max(steps, 1) if step_size is None else step_size
    floor, ceiling = (x - eps).clamp(*bounds), (x + eps).clamp(*bounds)
    iterate = x.detach()
    for _ in range(steps):
        with torch.enable_grad():
            point = iterate.detach().requires_grad_()
            (gradient,) = torch.autograd.grad(objective(point), point)
        if norm == "linf":
            iterate = iterate.add(gradient.sign(), alpha=size)
        else:
            gradient = gradient.nan_to_num()
            # Scaled first, since the squares of a saturated loss's gradient underflow.
            direction = _divided(gradient, _norms(gradient, torch.inf))
            change = iterate + size * _divided(direction, _norms(direction, 2)) - x
            iterate = x + change * _divided(eps, _norms(change, 2)).clamp_max(1)
        iterate = iterate.clamp_(floor, ceiling)
    return iterate


def _norms(batch: Tensor, order: float) -> Tensor:
    axes = tuple(range(1, batch.dim()))
    sizes: Tensor = torch.linalg.vector_norm(batch, order, dim=axes, keepdim=True)
    return sizes


def _divided(value: Tensor | float, sizes: Tensor) -> Tensor:
    return value / sizes.clamp_min(torch.finfo(sizes.dtype).tiny)
