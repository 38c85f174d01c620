"""The model as an attack sees it: an `nn.Module` that gives one output and holds no weights."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd import forward_ad
from torch.nn import functional

from ...core.errors import Diagnostic
from ...core.terms import Op
from ...witness.loading.classifiers import NO_GRADIENTS
from ...witness.targets.networks import forward
from ..arena import Unbound
from .forms import converted
from .grants import shape_of, source_text, sources
from .meter import Meter

Evaluate = Callable[[Tensor], Tensor]


class View(nn.Module):
    """Maps a batch to a row for each input, on the device that the batch came from."""

    def __init__(self, evaluate: Evaluate, output: str | None, like: Tensor) -> None:
        super().__init__()
        self._evaluate = evaluate
        self._output = output
        # Attack libraries find a model's device and precision from its first parameter.
        self.anchor = nn.Parameter(like.new_zeros(0), requires_grad=False)
        self.eval()

    def forward(self, x: Tensor) -> Tensor:
        x = x if isinstance(x, Tensor) else torch.as_tensor(x)
        return self._evaluate(x).to(x.device)

    def extra_repr(self) -> str:
        return self._output or "no output"


def view(meter: Meter, output: str | None) -> View:
    """A view of a granted output. Under None, each query is a violation."""
    like = meter.arena.target.x
    if output is None:
        return View(lambda _: refuse_output(meter, "labels", "queried the model for"), None, like)
    way = meter.grants.output(output)
    assert way is not None
    source, route = way
    classes = meter.arena.target.classes

    def answer(x: Tensor) -> Tensor:
        value: Tensor = meter.ask(route, x.detach(), output)[0]
        if route.form:
            given = converted(value, route.form, output, classes)
            return given.to(like.dtype) if output == "labels" else given
        if output == "labels":
            return functional.one_hot(value, classes).to(like.dtype)
        if output == "log-probabilities" and source[0].op is not Op.LOG:
            return value.clamp_min(torch.finfo(value.dtype).tiny).log()
        return value

    def explained(x: Tensor) -> Tensor:
        logits, jacobian = meter.ask(route, x.detach(), output)
        step = _watched(meter, x - x.detach()).to(jacobian).flatten(1)
        explanation: Tensor = logits + torch.einsum("ncd,nd->nc", jacobian.flatten(2), step)
        return explanation

    if output != "gradients":
        return View(lambda x: sealed(meter, x, answer(x)), output, like)
    if len(source) > 1:
        return View(explained, output, like)
    return View(_white_box(meter, meter.ask(route, None, output)[0]), output, like)


def _white_box(meter: Meter, network: nn.Module) -> Evaluate:
    # No graph for the weights' sake: it costs time, and a score attack expects plain numbers.
    network.requires_grad_(False)
    like = meter.arena.target.x

    def evaluate(x: Tensor) -> Tensor:
        meter.check()
        meter.count([x])
        scores: Tensor = forward(network, _watched(meter, x.to(like).view_as(x)))
        return scores

    return evaluate


def _watched(meter: Meter, query: Tensor) -> Tensor:
    """Note each gradient that reaches the query, which must be the referee's own tensor."""
    usage = meter.usage

    def note(gradient: Tensor | None) -> None:
        usage.gradients = True
        usage.gradient_rows += rows
        with contextlib.suppress(RuntimeError):  # inside torch.func, a tensor has no value to read
            moving = 0 if gradient is None else int((gradient.abs().flatten(1).amax(1) > 0).sum())
            usage.flat_rows += rows - moving

    rows = len(query)
    if query.requires_grad:
        query.register_hook(note)  # type: ignore[no-untyped-call]
    return query


def refuse_output(meter: Meter, output: str, act: str = "asked for") -> Any:
    if output == "gradients" and not meter.arena.has_gradients:
        hint = "give the model as an nn.Module, or play an attack on its scores or labels"
        raise Unbound(Diagnostic(f"the attack {act} gradients, but {NO_GRADIENTS}", hint=hint))
    spec = meter.arena.prover.spec
    named = f"{act} {output} (as from `{source_text(spec, output)}`)"
    meter.refuse(named, output, shape_of(sources(spec)[output][0]))


def sealed(meter: Meter, query: Any, answer: Any) -> Any:
    """The answer, such that differentiating it by the query is a violation that says so.

    A merely detached answer would fail with a cryptic error, or give no gradient in silence.
    """
    if _tracked(query) and isinstance(answer, Tensor) and answer.is_floating_point():
        return _Seal.apply(query, answer, meter)  # type: ignore[no-untyped-call]
    return answer


def _tracked(query: Any) -> bool:
    if not isinstance(query, Tensor):
        return False
    tangent = forward_ad.unpack_dual(query).tangent  # type: ignore[no-untyped-call]
    return tangent is not None or (query.requires_grad and torch.is_grad_enabled())


class _Seal(torch.autograd.Function):
    @staticmethod
    def forward(query: Tensor, answer: Tensor, meter: Meter) -> Tensor:
        return answer.clone()

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        ctx.meter = inputs[2]

    @staticmethod
    def backward(ctx: Any, *gradients: Any) -> Any:
        meter: Meter = ctx.meter
        if meter.grants.output("gradients"):
            raise RuntimeError('this answer has no gradients: use knowledge.view("gradients")')
        refuse_output(meter, "gradients", "needs")

    @staticmethod
    def jvp(ctx: Any, *tangents: Any) -> Any:
        return _Seal.backward(ctx)
