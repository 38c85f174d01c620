"""Classifiers of every kind, as modules that can be copied, moved and put in evaluation mode."""

from __future__ import annotations

import copy
from collections.abc import Callable
from typing import Any, Self

import torch
from torch import Tensor, fx, nn

from ...core.errors import Diagnostic, InputError
from ..targets.networks import offered, scores_in
from .examples import as_tensor, kind_of

NO_GRADIENTS = "a function or a scikit-learn classifier has no gradients"


def as_module(model: Any) -> nn.Module:
    """An ordinary `nn.Module` stays as it is. Raises InputError."""
    if isinstance(model, Compiled):
        return model
    if isinstance(model, nn.Module):
        return Compiled(model) if any(map(_is_compiled, model.modules())) else model
    if isinstance(model, torch.export.ExportedProgram):
        return Compiled(model.module())
    if is_estimator(model):
        return Opaque(_Estimator(model))
    if callable(model):
        return Opaque(model)
    hint = "build the network, and give it its weights with load_state_dict"
    if hasattr(model, "predict"):
        hint = "fit it first, or give a function from a batch to its scores"
    message = "the model must be a torch.nn.Module, a fitted scikit-learn classifier or a function"
    raise InputError(Diagnostic(f"{message}, not {kind_of(model)}", hint=hint))


def is_estimator(model: Any) -> bool:
    return hasattr(model, "predict") and hasattr(model, "classes_")


def hidden_roles(model: nn.Module) -> frozenset[str]:
    """The functions of a network that cannot be told from this one."""
    if isinstance(model, Opaque):
        return frozenset({"arch", "backbone", "head", "jacobian"})
    if not isinstance(model, Compiled):
        return frozenset()
    hidden = set() if list(model.network.parameters()) else {"arch"}  # frozen, weights and all
    if not any(type(layer) is nn.Linear for layer in model.modules()):
        hidden |= {"backbone", "head"}
    return frozenset(hidden)


def _example(layer: nn.Module) -> Tensor | None:
    """The input for which a module was exported, if it was."""
    inputs = layer.graph.find_nodes(op="placeholder") if isinstance(layer, fx.GraphModule) else []
    return inputs[0].meta.get("val") if inputs else None


def _is_compiled(layer: nn.Module) -> bool:
    return isinstance(layer, torch.jit.ScriptModule) or _example(layer) is not None


class Compiled(nn.Module):
    """A network that is, or holds, a module of TorchScript or of `torch.export`."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network, self.rows = network, None
        for layer in network.modules():
            # An exported or a frozen module has its mode in its code.
            if _example(layer) is not None or not hasattr(layer, "training"):
                for part in layer.modules():
                    part.training = False
        self.training = network.training
        if (example := _example(network)) is not None:
            self.rows = example.shape[0] if isinstance(example.shape[0], int) else None
        elif isinstance(network, torch.jit.ScriptModule) and not list(network.parameters()):
            graph: Any = network.graph
            constants = [node.output().toIValue() for node in graph.findAllNodes("prim::Constant")]
            weights = [c for c in constants if isinstance(c, Tensor) and c.is_floating_point()]
            if weights:  # inputs get the device and the precision of a network's first parameter
                self.anchor = nn.Parameter(max(weights, key=Tensor.numel).new_zeros(0), False)

    def forward(self, x: Tensor) -> Any:
        if self.rows is None:
            return self.network(x)
        # It was exported for one size of batch: fill the last one up.
        filled = torch.cat([x, x[:1].expand(-len(x) % self.rows, *x.shape[1:])])
        outputs = [offered(self.network(batch)) for batch in torch.split(filled, self.rows)]
        return tuple(torch.cat(each)[: len(x)] for each in zip(*outputs, strict=True))

    def train(self, mode: bool = True) -> Self:
        for layer in self.modules():
            layer.training = mode
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> Compiled:
        # Otherwise gradients would flow from a TorchScript copy to the original's weights.
        with torch.no_grad():
            return Compiled(copy.deepcopy(self.network, memo)).train(self.training)


class Opaque(nn.Module):
    """A function from a batch to its scores, of which nothing else is known."""

    def __init__(self, function: Callable[[Tensor], Any]) -> None:
        super().__init__()
        self.function = function
        self.eval()

    def forward(self, x: Tensor) -> Any:
        if x.requires_grad and torch.is_grad_enabled():
            raise TypeError(f"{NO_GRADIENTS}: give the model as an nn.Module")
        with torch.no_grad():
            output = self.function(x.detach())
        members = output if isinstance(output, tuple) else offered(output)
        found = [as_tensor(member, "the model's output") for member in members]
        exact = x.dtype if x.is_floating_point() else None
        return tuple(z.to(x.device, exact if z.is_floating_point() else None) for z in found)

    def __deepcopy__(self, memo: dict[int, Any]) -> Opaque:
        return Opaque(self.function)  # it may hold a session or a connection


class _Estimator:
    """Scores from a scikit-learn classifier, whose largest is always the class that it predicts."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def __call__(self, x: Tensor) -> Tensor:
        estimator, rows = self.estimator, x.flatten(1).cpu().numpy()
        chosen = torch.tensor(estimator.predict(rows).reshape(-1, 1) == estimator.classes_)
        scores = chosen.double()
        if hasattr(estimator, "predict_proba"):
            probabilities = torch.tensor(estimator.predict_proba(rows)).double()
            scores = probabilities.clamp_min(torch.finfo(torch.float32).tiny).log()
        elif hasattr(estimator, "decision_function"):
            margins = scores_in(torch.tensor(estimator.decision_function(rows)).double())
            scores = margins if margins.shape == chosen.shape else scores
        # Votes and calibration let `predict` disagree with the scores, near a boundary.
        rival = scores.masked_fill(chosen, -torch.inf).amax(1, keepdim=True)
        lead = rival + 1e-6 * rival.abs().clamp_min(1)
        return torch.where(chosen, scores.maximum(lead), scores)
