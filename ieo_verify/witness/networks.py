"""What the functions of a model mean for an `nn.Module`. Needs only torch."""

from __future__ import annotations

import copy
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor, nn


def fitted(network: nn.Module, x: Tensor) -> Tensor:
    """The inputs in the network's own precision."""
    weight = next(network.parameters(), None)
    wanted = weight is not None and weight.is_floating_point() and x.is_floating_point()
    return x.to(weight) if weight is not None and wanted else x


def forward(network: nn.Module, x: Tensor) -> Any:
    # A layer that works in place must not change the query, which other terms read too.
    output = network(fitted(network, x).clone())
    return getattr(output, "logits", output)


def jacobian(network: nn.Module, x: Tensor) -> Tensor:
    """The gradient of each score with respect to the input: (rows, classes, *input shape)."""
    with torch.enable_grad():
        x = fitted(network, x).detach().requires_grad_()
        scores = forward(network, x)
        if not scores.requires_grad:
            return x.new_zeros(*scores.shape, *x.shape[1:])
        gradients = [
            torch.autograd.grad(score, x, retain_graph=True, materialize_grads=True)[0]
            for score in scores.sum(0)
        ]
    return torch.stack(gradients, 1)


@dataclass(frozen=True)
class Architecture:
    """A network without its weights."""

    layers: str
    shapes: tuple[tuple[int, ...], ...]
    blank: nn.Module = field(compare=False)

    def build(self, seed: int = 0) -> nn.Module:
        """A freshly initialised network of this architecture."""
        network = copy.deepcopy(self.blank)
        with torch.random.fork_rng(devices=[]), torch.no_grad():
            torch.manual_seed(seed)
            for parameter in network.parameters():
                parameter.normal_(0, 0.02)
            for layer in network.modules():
                for name in ("reset_parameters", "_reset_parameters"):
                    getattr(layer, name, lambda: None)()
        return network

    def __repr__(self) -> str:
        weights = sum(parameter.numel() for parameter in self.blank.parameters())
        return f"<architecture with {weights:,} weights>"


def arch(network: nn.Module) -> Architecture:
    blank = copy.deepcopy(network)
    for parameter in blank.parameters():
        parameter.grad = None
        parameter.detach().zero_()
    for layer in blank.modules():
        getattr(layer, "reset_running_stats", lambda: None)()
    shapes = tuple(tuple(parameter.shape) for parameter in blank.parameters())
    return Architecture(repr(network), shapes, blank)


def last_layer(network: nn.Module, probe: Tensor) -> str | None:
    """The name of the linear layer whose output is the network's, if one is."""
    calls: list[tuple[str, Tensor, Tensor]] = []

    def recorder(name: str) -> Callable[..., None]:
        return lambda _, __, output: calls.append((name, output, output.clone()))

    layers = [(name, m) for name, m in network.named_modules() if type(m) is nn.Linear]
    hooks = [layer.register_forward_hook(recorder(name)) for name, layer in layers]
    try:
        with torch.no_grad():
            scores = forward(network, probe)
    finally:
        for hook in hooks:
            hook.remove()
    if not calls:
        return None
    name, output, before = calls[-1]
    once = sum(name == other for other, _, _ in calls) == 1
    return name if once and output is scores and torch.equal(before, scores) else None


def backbone(network: nn.Module, probe: Tensor) -> nn.Module:
    """All but the last linear layer; the whole network if it does not end in one."""
    name = last_layer(network, probe)
    if name == "":
        return nn.Identity()
    rest = copy.deepcopy(network)
    if name is not None:
        parent, _, child = name.rpartition(".")
        setattr(rest.get_submodule(parent), child, nn.Identity())
    return rest


def head(network: nn.Module, probe: Tensor) -> nn.Module:
    name = last_layer(network, probe)
    return nn.Identity() if name is None else copy.deepcopy(network.get_submodule(name))


class Scores(nn.Module):
    """A network whose output is a plain tensor, so that more layers can follow it."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, x: Tensor) -> Any:
        return forward(self.network, x)
