"""What the functions of a model mean for an `nn.Module`. Needs only torch."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor, nn


def fitted(network: nn.Module, x: Tensor) -> Tensor:
    """The inputs in the network's own precision."""
    weight = next(network.parameters(), None)
    wanted = weight is not None and weight.is_floating_point() and x.is_floating_point()
    return x.to(weight) if weight is not None and wanted else x


def widened(values: Tensor) -> Tensor:
    """In float32 at least: a step of eps, or a small probability, is lost in half precision."""
    return values.float() if values.is_floating_point() and values.element_size() < 4 else values


def offered(output: Any) -> list[Any]:
    """What in a network's output may be its scores. The first is taken for them."""
    if isinstance(output, Mapping):
        return [output.get("logits", output)]
    if isinstance(output, tuple | list) and not hasattr(output, "logits"):
        tensors = [each for each in output if isinstance(each, Tensor)]
        rows = [each for each in tensors if each.dim() in (1, 2) and each.is_floating_point()]
        return rows or tensors or [output]
    return [getattr(output, "logits", output)]


def outputs(network: nn.Module, x: Tensor) -> list[Any]:
    # A layer that works in place must not change the query, which other terms read too.
    return offered(network(fitted(network, x).clone()))


def scores_in(output: Any) -> Any:
    """A row for each input. A single logit z gives (0, z), whose softmax is its sigmoid."""
    if not isinstance(output, Tensor):
        return output
    if output.dim() == 1 or output.shape[1:] == (1,):
        output = nn.functional.pad(output.reshape(-1, 1), (1, 0))
    return widened(output)


def forward(network: nn.Module, x: Tensor) -> Any:
    return scores_in(outputs(network, x)[0])


def embed(network: nn.Module, x: Tensor) -> Any:
    return widened(outputs(network, x)[0])


def jacobian(network: nn.Module, x: Tensor) -> Tensor:
    """The gradient of each score with respect to the input: (rows, classes, *input shape)."""
    with torch.enable_grad():
        x = widened(fitted(network, x)).detach().requires_grad_()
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
    for name, buffer in blank.named_buffers():
        if name.endswith(("running_mean", "running_var", "num_batches_tracked")):
            buffer.fill_(name.endswith("running_var"))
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
            scores = outputs(network, probe)[0]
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
