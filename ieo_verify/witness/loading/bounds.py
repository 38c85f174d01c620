"""The range of a target's inputs: two numbers, or two tensors in the shape of one input."""

from __future__ import annotations

from typing import Any, TypeAlias

import torch
from torch import Tensor

from ...core.errors import Diagnostic, InputError

Bounds: TypeAlias = tuple[Any, Any]


def bounds_of(given: Any, x: Tensor, channels_last: bool) -> Bounds | None:
    """From a lower and an upper bound, each for all entries, for each channel or for each one."""
    if given is None:
        return None
    try:
        low, high = (torch.as_tensor(end, dtype=torch.float64, device="cpu") for end in given)
        if low.numel() == high.numel() == 1 and low < high:
            return float(low), float(high)
        low, high = (_for_each_entry(end, x, channels_last) for end in (low, high))
        if (low <= high).all() and (low < high).any():
            return _widened(low, x.amin(0), -1), _widened(high, x.amax(0), 1)
    except (TypeError, ValueError, RuntimeError):
        pass
    message = f"bounds must be (low, high), the lower one first, not {given!r:.80}"
    hint = f"each is a number, or has one for each channel or entry of {tuple(x.shape[1:])}"
    raise InputError(Diagnostic(message, hint=hint))


def _for_each_entry(end: Tensor, x: Tensor, channels_last: bool) -> Tensor:
    if end.shape == x.shape[1:2] and not channels_last:
        end = end.reshape(-1, *[1] * (x.dim() - 2))
    return end.expand_as(x[:1])[0].to(x.device, torch.promote_types(x.dtype, torch.float32))


def _widened(end: Tensor, extreme: Tensor, sign: int) -> Tensor:
    """Bounds and inputs that were normalised apart may differ in their last bits."""
    near = (sign * (extreme - end) > 0) & torch.isclose(end, extreme.to(end), 1e-6, 1e-7)
    return torch.where(near, extreme, end)


def hull(bounds: Bounds) -> tuple[float, float]:
    """The one range that holds those of all entries."""
    low, high = bounds
    return (float(low.min()), float(high.max())) if isinstance(low, Tensor) else (low, high)


def stray(x: Tensor, bounds: Bounds) -> str:
    """An entry that lies outside its bounds, in words; empty if there is none."""
    # Compared in the inputs' own precision, where a bound such as 0.1 is a little off.
    outside = (x < bounds[0]) | (x > bounds[1])
    if not outside.any():
        return ""
    place = tuple(outside.nonzero()[0].tolist())
    low, high = (end[place[1:]] if isinstance(end, Tensor) else end for end in bounds)
    return f"the entry {float(x[place]):g}, outside the bounds [{float(low):g}, {float(high):g}]"
