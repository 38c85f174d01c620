"""Figure 7: projected gradient descent, with the gradient taken at the iterate."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...witness.loading.bounds import Bounds
from ...witness.targets.networks import fitted, offered, scores_in

if TYPE_CHECKING:
    from ..access.knowledge import Knowledge

Loss = Callable[[Tensor, Tensor], Tensor]


def cross_entropy(logits: Tensor, y: Tensor) -> Tensor:
    return functional.cross_entropy(logits, y, reduction="sum")


def margin(logits: Tensor, y: Tensor) -> Tensor:
    """Carlini and Wagner's loss: the lead of the best wrong class over the right one."""
    others = logits.scatter(1, y[:, None], -torch.inf)
    return (others.amax(1) - logits.gather(1, y[:, None])[:, 0]).sum()


LOSSES: dict[str, Loss] = {"cross-entropy": cross_entropy, "margin": margin}


def pgd(
    knowledge: Knowledge,
    x: Tensor,
    y: Tensor,
    *,
    steps: int = 40,
    step_size: float | None = None,
    loss: str = "cross-entropy",
    model: Callable[[Tensor], Tensor] | None = None,
) -> Tensor:
    """PGD under the game's norm, eps and goal.

    `step_size` defaults to 2.5 eps / steps, and `loss` may also be "margin". With `model`, a
    surrogate, it makes no query; without, it needs gradients.
    """
    network = knowledge.view("gradients") if model is None else model
    if knowledge.eps is None or knowledge.norm not in ("l2", "linf"):
        raise ValueError("PGD needs an l2 or linf ball around the input")
    if loss not in LOSSES:
        raise ValueError(f"there is no loss `{loss}`: the losses are {' and '.join(LOSSES)}")
    goals, measure = knowledge.y_target, LOSSES[loss]

    def objective(iterate: Tensor) -> Tensor:
        given = fitted(model, iterate) if isinstance(model, nn.Module) else iterate
        logits = scores_in(offered(network(given))[0])
        return measure(logits, y) if goals is None else -measure(logits, goals)

    return ascend(objective, x, knowledge.eps, steps, step_size, knowledge.norm, knowledge.bounds)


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
