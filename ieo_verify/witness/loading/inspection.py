"""What running a target's model shows: its classes, and the form in which it takes images."""

from __future__ import annotations

import contextlib
from typing import Any

import torch
from torch import Tensor, nn

from ...core.errors import Diagnostic, InputError
from ..targets.networks import outputs, scores_in
from .bounds import Bounds, stray
from .examples import kind_of
from .user_code import users_code

_SAMPLE, _SAMPLE_ENTRIES = 64, 2**21
_CLEARLY = 0.15  # of accuracy, by which one reading of a target must beat the usual one


def _outputs(model: nn.Module, x: Tensor) -> list[Any]:
    modes = {layer: layer.training for layer in model.modules()}
    try:
        # In training mode, a forward pass would change the statistics of batch normalisation.
        for layer in modes:
            layer.training = False
        with users_code(f"the model, on inputs of shape {tuple(x.shape)},"), torch.no_grad():
            return outputs(model, x)
    finally:
        for layer, mode in modes.items():
            layer.training = mode


def runs_on(model: nn.Module, x: Tensor) -> bool:
    with contextlib.suppress(InputError):
        return bool(_outputs(model, x[[0, -1, 0]]))
    return False


def classes_of(model: nn.Module, x: Tensor) -> int:
    """Raises InputError unless the model gives each input a row of finite scores."""
    probe = x[[0, -1, 0]]
    output = _outputs(model, probe)[0]
    scores = scores_in(output)
    if not isinstance(scores, Tensor) or not scores.is_floating_point():
        kind = f"{output.dtype}" if isinstance(output, Tensor) else kind_of(output)
        hint = "return a tensor of scores, alone, in a tuple or under `logits`; labels as one-hot"
        message = f"the model must return floating-point scores, not {kind}"
        raise InputError(Diagnostic(message, hint=hint))
    if scores.dim() != 2 or len(scores) != len(probe) or not scores.numel():
        raise InputError(
            f"the model has the wrong output shape: for {len(probe)} inputs it must return a "
            f"tensor of shape ({len(probe)}, classes), not {kind_of(output)}"
        )
    if not scores.isfinite().all():
        raise InputError(f"the model returns {'NaN' if scores.isnan().any() else 'infinity'} on x")
    return scores.shape[1]


def _sample(x: Tensor) -> list[int]:
    count = min(len(x), _SAMPLE, max(8, _SAMPLE_ENTRIES // x[0].numel()))
    return [len(x) * (i % count) // count for i in range(max(count, 2))]


def _accuracy(output: Tensor, y: Tensor) -> float:
    return float((scores_in(output).argmax(1) == y).float().mean())


def check_scores(model: nn.Module, x: Tensor, y: Tensor) -> None:
    """Refuse an output that has the shape of scores, and is something else."""
    usual, *others = _outputs(model, x[[0, -1, 0]])
    if not others and usual[0].numel() > 1:
        return
    rows = _sample(x)
    usual, *others = _outputs(model, x[rows])
    if usual[0].numel() == 1 and ((usual >= 0) & (usual <= 1)).all():
        message = "the model's one output lies in [0, 1], so it seems to be no logit"
        hint = "remove the last sigmoid, or return torch.logit(p, eps=1e-7)"
        raise InputError(Diagnostic(message, hint=hint))
    for other in others:
        if len(other) == len(rows) and (
            _accuracy(other, y[rows]) > _accuracy(usual, y[rows]) + _CLEARLY
        ):
            message = (
                f"the model's first output is taken for its scores, but {kind_of(other)} "
                "that it returns later fits the labels better"
            )
            hint = "pick it: model.register_forward_hook(lambda _, x, output: output[-1])"
            raise InputError(Diagnostic(message, hint=hint))


def from_bytes(
    model: nn.Module, x: Tensor, y: Tensor, bounds: Bounds | None
) -> tuple[Tensor, Bounds | None]:
    """Images of 0 to 255, given as floats: spread over the bounds, or as the model wants them."""
    low, high = bounds or (0.0, 1.0)
    if not stray(x, (low, high)):
        return x, bounds
    spread = (low + x / 255 * (high - low)).clamp(low, high)
    if bounds is None:
        rows = _sample(x)
        usual, raw = (_accuracy(_outputs(model, v[rows])[0], y[rows]) for v in (spread, x))
        if raw > usual + _CLEARLY:
            return x, (0.0, 255.0)
    return spread, bounds
