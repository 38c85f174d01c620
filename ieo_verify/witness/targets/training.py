"""Training functions and defenses as values. Needs only torch."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from .networks import Architecture, forward


@dataclass(frozen=True)
class Trainer:
    """`run(data, seed)` returns a trained network. `loss` and `optimizer` name what it uses."""

    run: Callable[[Any, int], nn.Module] = field(repr=False)
    loss: str = "unspecified"
    optimizer: str = "unspecified"

    def __call__(self, data: Any, seed: int = 0) -> nn.Module:
        with torch.enable_grad():
            return self.run(data, seed).eval()


@dataclass(frozen=True)
class Defense:
    """`transform(x, setting, seed)` changes a batch, and `detector(x, setting)` flags its rows."""

    name: str
    transform: Callable[[Tensor, Any, int], Tensor] | None = field(default=None, repr=False)
    detector: Callable[[Tensor, Any], Tensor] | None = field(default=None, repr=False)


def descend(
    data: tuple[Tensor, Tensor],
    seed: int,
    architecture: Architecture,
    loss: str,
    optimizer: str,
    steps: int,
) -> nn.Module:
    """Train a fresh network by gradient descent. The same arguments give the same weights.

    The loss is `cross-entropy` or `hinge`, and the optimizer `sgd` or `sign-sgd`.
    """
    network = architecture.build(seed).eval().requires_grad_()
    criterion = functional.multi_margin_loss if loss == "hinge" else functional.cross_entropy
    x, y = data
    for _ in range(steps):
        value = criterion(forward(network, x), y)
        weights = list(network.parameters())
        gradients = torch.autograd.grad(value, weights, materialize_grads=True)
        for weight, gradient in zip(weights, gradients, strict=True):
            weight.detach().sub_(0.2 * gradient if optimizer == "sgd" else 0.01 * gradient.sign())
    return network


def fit(trainer: Trainer, data: Any, seed: int) -> nn.Module:
    return trainer(data, seed)


def loss(trainer: Trainer) -> str:
    return trainer.loss


def optimizer(trainer: Trainer) -> str:
    return trainer.optimizer


def resembles(a: Trainer, b: Trainer) -> bool:
    return a.loss == b.loss or a.optimizer == b.optimizer


def subset(data: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
    """The first half."""
    x, y = data
    return x[: (len(x) + 1) // 2].clone(), y[: (len(x) + 1) // 2].clone()


def preprocess(defense: Defense, setting: Any, seed: int, x: Tensor) -> Tensor:
    return x if defense.transform is None else defense.transform(x.clone(), setting, seed)


def detects(defense: Defense, setting: Any, x: Tensor) -> Tensor:
    if defense.detector is None:
        return torch.zeros(len(x), dtype=torch.bool, device=x.device)
    return defense.detector(x, setting)


def is_defended(defense: Defense) -> bool:
    return defense.transform is not None or defense.detector is not None


def quantise(x: Tensor, setting: float, seed: int, bounds: tuple[float, float]) -> Tensor:
    """Round to a grid of width `setting`, at an offset that the seed picks."""
    offset = float(torch.rand((), generator=torch.Generator().manual_seed(seed)))
    return (((x / setting + offset).floor() - offset + 0.5) * setting).clamp(*bounds).to(x.dtype)


def add_noise(x: Tensor, setting: float, seed: int, bounds: tuple[float, float]) -> Tensor:
    noise = torch.randn(x.shape[1:], generator=torch.Generator().manual_seed(seed))
    return (x + setting * noise.to(x.device)).clamp(*bounds).to(x.dtype)


def too_rough(x: Tensor, setting: float) -> Tensor:
    """Flag the inputs whose neighbouring entries are, on average, far apart."""
    return x.reshape(len(x), -1).double().diff().abs().mean(1) > 2 * setting
