"""The language's built-ins on columns, where torch's own differ. Needs only torch.

A scalar is a tensor of shape (rows,), and a vector one of shape (rows, length).
"""

from __future__ import annotations

import torch
from torch import Tensor


def convert(value: Tensor, dtype: torch.dtype, device: torch.device | None = None) -> Tensor:
    return value.to(device=device, dtype=dtype)


def broadcast(scalar: Tensor) -> Tensor:
    """A scalar that stands for each entry of a vector."""
    return scalar.unsqueeze(1)


def fill(scalar: Tensor, length: int) -> Tensor:
    return scalar.unsqueeze(1).expand(-1, length)


def vector(*entries: Tensor) -> Tensor:
    rows = next((len(entry) for entry in entries if len(entry) != 1), 1)
    return torch.stack([entry.expand(rows) for entry in entries], 1)


def implies(premise: Tensor, conclusion: Tensor) -> Tensor:
    return ~premise | conclusion


def divide(a: Tensor, b: Tensor) -> Tensor:
    return torch.where(b == 0, 0, a / b)


def floor(value: Tensor) -> Tensor:
    return value.floor().long()


def log(value: Tensor) -> Tensor:
    return torch.where(value > 0, value, 1).log()


def positive(value: Tensor) -> Tensor:
    """Undo an underflow to 0, which `log` and `/` would read as a true zero."""
    return value.clamp_min(torch.finfo(value.dtype).tiny)


def exp(value: Tensor) -> Tensor:
    return positive(value.exp())


def softmax(values: Tensor) -> Tensor:
    return positive(values.softmax(1))


def log_softmax(values: Tensor) -> Tensor:
    return values.log_softmax(1)


def largest(values: Tensor) -> Tensor:
    return values.amax(1)


def smallest(values: Tensor) -> Tensor:
    return values.amin(1)


def total(values: Tensor) -> Tensor:
    return values.sum(1)


def argmax(values: Tensor) -> Tensor:
    """Ties go to the lower index."""
    return values.argmax(1)


def argsort(values: Tensor) -> Tensor:
    """The indices from the largest entry down. Ties go to the lower index."""
    return values.argsort(dim=1, descending=True, stable=True)


def index(values: Tensor, position: Tensor) -> Tensor:
    rows = len(position) if len(values) == 1 else len(values)
    within = position.clamp(0, values.shape[1] - 1).expand(rows).unsqueeze(1)
    return values.expand(rows, -1).gather(1, within).squeeze(1)


def rank(values: Tensor, k: Tensor) -> Tensor:
    return index(argsort(values), k - 1)
