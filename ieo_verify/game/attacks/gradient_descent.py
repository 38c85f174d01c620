"""Figure 7: projected gradient descent, with the gradient taken at the iterate."""

from __future__ import annotations

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...witness.targets.networks import fitted, offered, scores_in
from ..access.knowledge import Knowledge
from .ascent import ascend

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
