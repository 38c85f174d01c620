"""What each operation means on columns. The functions need only torch.

A scalar is a tensor of shape (rows,), and a vector one of shape (rows, length).
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import torch
from torch import Tensor

from ...core.terms import Op
from .columns import Column, choose, equal, height
from .sets import covers, has


def convert(value: Tensor, dtype: torch.dtype, device: torch.device | None = None) -> Tensor:
    return value.to(device=device, dtype=dtype)


def fill(scalar: Tensor, length: int) -> Tensor:
    return scalar.unsqueeze(1).expand(-1, length)


def vector(*entries: Tensor) -> Tensor:
    return torch.stack([entry.expand(height(*entries)) for entry in entries], 1)


def unequal(a: Column, b: Column, slack: float) -> Tensor:
    return ~equal(a, b, slack)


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
    """Unlike torch's own, it tells how far a probability that rounds to 1 is from 1."""
    top = values.argmax(1, keepdim=True)
    gaps = values - values.gather(1, top)
    return gaps - gaps.exp().scatter(1, top, 0).sum(1, keepdim=True).log1p()


def argsort(values: Tensor) -> Tensor:
    """The indices from the largest entry down. Ties go to the lower index."""
    return values.argsort(dim=1, descending=True, stable=True)


def index(values: Tensor, position: Tensor) -> Tensor:
    return gather(values, position.unsqueeze(1)).squeeze(1)


def gather(values: Tensor, positions: Tensor) -> Tensor:
    rows = height(values, positions)
    within = positions.clamp(0, values.shape[1] - 1)
    return values.expand(rows, -1).gather(1, within.expand(rows, -1))


def onehot(position: Tensor, length: int) -> Tensor:
    return torch.nn.functional.one_hot(position.clamp(0, length - 1), length)


def row(matrix: Tensor, position: Tensor, length: int) -> Tensor:
    start = position.clamp(0, matrix.shape[1] // length - 1) * length
    return gather(matrix, start.unsqueeze(1) + torch.arange(length, device=start.device))


def matvec(matrix: Tensor, values: Tensor, length: int) -> Tensor:
    return torch.einsum("bij,bj->bi", matrix.reshape(len(matrix), length, values.shape[1]), values)


def rank(values: Tensor, k: Tensor) -> Tensor:
    return index(argsort(values), k - 1)


MEANINGS: Mapping[Op, Callable[..., Any]] = {
    # These take a last argument: how far apart rounding may put numbers that are equal.
    Op.EQ: equal,
    Op.NE: unequal,
    Op.HAS: has,
    Op.COVERS: covers,
    # These take a part of the result's sort: its length, or its type of tensor.
    Op.FILL: fill,
    Op.ONEHOT: onehot,
    Op.ROW: row,
    Op.MATVEC: matvec,
    Op.CAST: convert,
    Op.NOT: torch.logical_not,
    Op.AND: torch.logical_and,
    Op.OR: torch.logical_or,
    Op.IMPLIES: implies,
    Op.IF: choose,
    Op.LT: torch.lt,
    Op.LE: torch.le,
    Op.GT: torch.gt,
    Op.GE: torch.ge,
    Op.ADD: torch.add,
    Op.SUB: torch.sub,
    Op.MUL: torch.mul,
    Op.DIV: divide,
    Op.NEG: torch.neg,
    Op.ABS: torch.abs,
    Op.FLOOR: floor,
    Op.LOG: log,
    Op.EXP: exp,
    Op.MAX: partial(torch.amax, dim=1),
    Op.MIN: partial(torch.amin, dim=1),
    Op.SUM: partial(torch.sum, dim=1),
    Op.RANK: rank,
    Op.ARGSORT: argsort,
    Op.SOFTMAX: softmax,
    Op.INDEX: index,
    Op.GATHER: gather,
    Op.VECTOR: vector,
}
"""A saved file spells each out, so each is a named function or a `partial` of one: no lambda."""
