"""Functions to stand in for those that a spec leaves open. Needs only torch."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from ..tensors.sets import fingerprint


def nearest_label(x: Tensor, examples: Tensor, labels: Tensor) -> Tensor:
    """The label of the nearest example: a ground truth that depends on the input alone."""
    rows, known = x.flatten(1).double(), examples.flatten(1).double()
    return labels[torch.cdist(rows, known, compute_mode="donot_use_mm_for_euclid_dist").argmin(1)]


def superclass(label: Tensor) -> Tensor:
    return label // 2


def nudge(x: Tensor, bounds: tuple[float, float]) -> Tensor:
    """A small step up in every entry that has room for one."""
    return (x + 1 / 64).clamp(*bounds).to(x.dtype)


def flip(x: Tensor) -> Tensor:
    return x.flip(-1)


def rolled(*arguments: Any, position: int, steps: int) -> Tensor:
    """One of the arguments, which is a batch of inputs, with its entries moved round."""
    x: Tensor = arguments[position]
    return x.flatten(1).roll(steps, 1).reshape(x.shape)


def waves(*arguments: Any, name: str, length: int) -> Tensor:
    """Numbers in [-1, 1] that vary with every argument, and smoothly with the tensors."""
    objects = [argument for argument in arguments if not isinstance(argument, Tensor)]
    seed = int.from_bytes(fingerprint([name, objects])[:4])
    generator = torch.Generator().manual_seed(seed)
    phase = 6 * torch.rand(1, length, generator=generator, dtype=torch.float64)
    for argument in arguments:
        if isinstance(argument, Tensor):
            rows = argument.reshape(len(argument), 1, -1).double().cpu()
            weights = torch.randn(length, rows.shape[2], generator=generator, dtype=torch.float64)
            phase = phase + 4 * (rows * weights).sum(2) / rows.shape[2] ** 0.5
    return phase.sin()


def some_numbers(*arguments: Any, name: str, length: int | None, count: int | None) -> Tensor:
    """A scalar or a vector of this length: of reals, or of whole numbers under `count`."""
    values = waves(*arguments, name=name, length=length or 1)
    if count is not None:
        values = ((values + 1) / 2 * count).floor().clamp_max(count - 1).long()
    values = values if length else values[:, 0]
    return values if any(isinstance(a, Tensor) for a in arguments) else values[0]


def one_of(*arguments: Any, name: str, choices: Sequence[Any]) -> Any:
    chosen = some_numbers(*arguments, name=name, length=None, count=len(choices))
    if not chosen.dim():
        return choices[int(chosen)]
    picked = [choices[i] for i in chosen.tolist()]
    return torch.stack(picked) if isinstance(choices[0], Tensor) else picked


def digest(*arguments: Any, name: str) -> str:
    """A name that is different for different arguments."""
    return f"{name} {fingerprint(arguments).hex()[:12]}"
