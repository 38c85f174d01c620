"""Changes to a network's weights whose effect on its scores is known for every input."""

from __future__ import annotations

import copy
import warnings
from collections import Counter
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, fx, nn
from torch.nn import functional

from .networks import Scores

_ON_EACH_UNIT = {
    *(nn.ReLU, nn.ReLU6, nn.LeakyReLU, nn.ELU, nn.GELU, nn.SiLU, nn.Softplus, nn.Tanh, nn.Sigmoid),
    *(nn.Identity, nn.Dropout, nn.Dropout2d),
    *(functional.relu, functional.leaky_relu, functional.elu, functional.gelu, functional.silu),
    *(torch.relu, torch.tanh, torch.sigmoid, "relu", "tanh", "sigmoid"),
}
_ON_EACH_CHANNEL = {
    *(nn.MaxPool2d, nn.AvgPool2d, nn.AdaptiveAvgPool2d, nn.AdaptiveMaxPool2d),
    *(functional.max_pool2d, functional.avg_pool2d, functional.adaptive_avg_pool2d),
}


@dataclass(frozen=True)
class Anatomy:
    """What a network's code shows to be so at every input.

    `last` names the linear layer that gives the scores. Each pair of `hidden` names a layer, and
    the only layer that reads its units; those next to the output come first.
    """

    network: nn.Module
    last: str | None
    hidden: tuple[tuple[str, str], ...]


def traced(network: nn.Module) -> fx.GraphModule | None:
    """The network as a graph; None if its code branches on the input, or it has hooks."""
    if any(layer._forward_hooks or layer._forward_pre_hooks for layer in network.modules()):
        return None
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return fx.symbolic_trace(copy.deepcopy(network))
    except Exception:  # tracing runs the user's code on stand-in values, and can raise anything
        return None


def anatomy(network: nn.Module) -> Anatomy:
    graph = traced(network)
    if graph is None:
        return Anatomy(network, None, ())
    nodes = list(graph.graph.nodes)
    uses = Counter(str(n.target).rpartition(".")[0] for n in nodes if n.op == "get_attr")
    uses.update(str(node.target) for node in nodes if node.op == "call_module")
    weights = Counter(id(p) for _, p in network.named_parameters(remove_duplicate=False))

    def layer(node: Any) -> nn.Module | None:
        """The node's linear or convolutional layer, if nothing else uses its weights."""
        if getattr(node, "op", None) != "call_module" or uses[node.target] != 1:
            return None
        found = network.get_submodule(node.target)
        plain = type(found) is nn.Linear or (type(found) is nn.Conv2d and found.groups == 1)
        return found if plain and all(weights[id(p)] == 1 for p in found.parameters()) else None

    def reader(node: fx.Node) -> fx.Node | None:
        channels = isinstance(layer(node), nn.Conv2d)
        while len(node.users) == 1:
            node = next(iter(node.users))
            module = graph.get_submodule(str(node.target)) if node.op == "call_module" else None
            kind = node.target if module is None else type(module)
            if layer(node) is not None:
                return node if isinstance(module, nn.Conv2d) == channels else None
            if channels and _flattens(node, module):
                channels = False
            elif kind not in _ON_EACH_UNIT and not (channels and kind in _ON_EACH_CHANNEL):
                return None
        return None

    pairs = [(node, reader(node)) for node in reversed(nodes) if layer(node) is not None]
    output = nodes[-1].args[0]
    last = layer(output)  # a single logit is not yet a row of scores
    ends = isinstance(last, nn.Linear) and last.out_features > 1 and len(output.users) == 1
    hidden = tuple((str(a.target), str(b.target)) for a, b in pairs if b is not None)
    return Anatomy(network, output.target if ends else None, hidden)


def _flattens(node: fx.Node, module: nn.Module | None) -> bool:
    if type(module) is nn.Flatten:
        return (module.start_dim, module.end_dim) == (1, -1)
    return node.target in (torch.flatten, "flatten") and node.args[1:] == (1,) and not node.kwargs


def extended(network: nn.Module, like: Tensor) -> Anatomy:
    """The network followed by two linear layers that change nothing. `like` is an output of it."""
    identity = torch.eye(like.shape[1]).to(like)
    longer = nn.Sequential(Scores(network), linear(identity), linear(identity))
    return Anatomy(longer.eval(), "2", (("1", "2"),))


def linear(weight: Tensor, bias: Tensor | None = None) -> nn.Linear:
    layer = nn.Linear(weight.shape[1], len(weight), device="meta")
    _load(layer, weight, weight.new_zeros(len(weight)) if bias is None else bias)
    return layer.eval()


def _load(layer: Any, weight: Tensor, bias: Tensor | None) -> None:
    layer.weight = nn.Parameter(weight.detach().clone())
    layer.bias = None if bias is None else nn.Parameter(bias.detach().clone())
    sizes = "features" if isinstance(layer, nn.Linear) else "channels"
    setattr(layer, f"out_{sizes}", weight.shape[0])
    setattr(layer, f"in_{sizes}", weight.shape[1])


def _copy(network: nn.Module) -> Any:
    """A copy that shares the parts that no surgery reaches, which may be large."""
    shared = {id(layer): layer for layer in network.children() if isinstance(layer, Scores)}
    return copy.deepcopy(network, shared)


def followed(body: Anatomy, matrix: Tensor, offset: Tensor) -> nn.Module:
    """The network whose scores are `matrix @ scores + offset`."""
    network = _copy(body.network)
    last = network.get_submodule(body.last)
    matrix, offset = matrix.to(last.weight), offset.to(last.weight)
    bias = offset if last.bias is None else matrix @ last.bias + offset
    _load(last, matrix @ last.weight, None if last.bias is None and not bias.any() else bias)
    return network  # type: ignore[no-any-return]


def rewired(body: Anatomy, pair: tuple[str, str], idle: bool) -> nn.Module:
    """The same function, with one layer's units in reverse order, or with an idle unit more."""
    network = _copy(body.network)
    first, second = map(network.get_submodule, pair)
    units = len(first.weight)
    order = [*range(units), 0] if idle else list(reversed(range(units)))
    # After flattening, each channel is a block of the next layer's inputs.
    blocks = second.weight.detach().unflatten(1, (units, -1))[:, order]
    if idle:
        blocks[:, -1] = 0
    _load(first, first.weight[order], None if first.bias is None else first.bias[order])
    _load(second, blocks.flatten(1, 2), second.bias)
    return network  # type: ignore[no-any-return]
