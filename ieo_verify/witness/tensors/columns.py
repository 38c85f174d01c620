"""Columns: the value of one term at each query of a batch. Needs only torch.

A column is a tensor whose first dimension is the batch, or a list of objects (networks, data
sets). A column with one row stands for that value in every row.
"""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import torch
from torch import Tensor, nn

Column: TypeAlias = Tensor | list[Any]


def height(*columns: Column) -> int:
    """The number of rows that these columns have together."""
    return next((len(column) for column in columns if len(column) != 1), 1)


def spread(column: Column, rows: int) -> Column:
    if len(column) == rows:
        return column
    return column * rows if isinstance(column, list) else column.expand(rows, *column.shape[1:])


def take(column: Column, rows: Sequence[int]) -> Column:
    if len(column) == 1:
        return column
    return [column[row] for row in rows] if isinstance(column, list) else column[list(rows)]


def stack(values: Sequence[Any], like: Column) -> Column:
    return list(values) if isinstance(like, list) else torch.stack(list(values))


def same(a: Any, b: Any, slack: float = 0.0) -> bool:
    """Whether two objects have the same content, with floats allowed to be `slack` apart."""
    if a is b:
        return True
    if isinstance(a, Tensor) and isinstance(b, Tensor):
        return a.shape == b.shape and bool(close(a, b.to(a.device), slack).all())
    if isinstance(a, nn.Module) and isinstance(b, nn.Module):
        states = [list(network.state_dict().values()) for network in (a, b)]
        return repr(a) == repr(b) and same(states[0], states[1], slack)
    if isinstance(a, tuple | list) and isinstance(b, tuple | list):
        return len(a) == len(b) and all(same(p, q, slack) for p, q in zip(a, b, strict=True))
    if type(a) is not type(b):
        return isinstance(a, int | float) and isinstance(b, int | float) and a == b
    if isinstance(a, dict):
        return a.keys() == b.keys() and all(same(a[key], b[key], slack) for key in a)
    if dataclasses.is_dataclass(a):
        names = [field.name for field in dataclasses.fields(a) if field.compare]
        return all(same(getattr(a, name), getattr(b, name), slack) for name in names)
    if isinstance(a, functools.partial):
        return same((a.func, a.args, a.keywords), (b.func, b.args, b.keywords), slack)
    if hasattr(a, "__array__"):
        return same(torch.as_tensor(a), torch.as_tensor(b), slack)
    return bool(a == b)


def close(a: Tensor, b: Tensor, slack: float) -> Tensor:
    if not slack or not (a.is_floating_point() or b.is_floating_point()):
        return a == b
    return (a == b) | ((a - b).abs() <= slack * torch.maximum(a.abs(), b.abs()).clamp_min(1))


def equal(a: Column, b: Column, slack: float = 0.0, device: torch.device | None = None) -> Tensor:
    """Row by row, whether two columns hold the same value."""
    rows = height(a, b)
    if isinstance(a, Tensor) and isinstance(b, Tensor):
        if a.dim() != b.dim() or (a.shape[1:] != b.shape[1:] and (1,) not in _tails(a, b)):
            return torch.zeros(rows, dtype=torch.bool, device=a.device)
        entries = close(a, b, slack)
        return entries.flatten(1).all(1) if entries.dim() > 1 else entries
    pairs = zip(spread(a, rows), spread(b, rows), strict=True)
    return torch.tensor([same(p, q, slack) for p, q in pairs], dtype=torch.bool, device=device)


def _tails(*tensors: Tensor) -> list[tuple[int, ...]]:
    return [tuple(tensor.shape[1:]) for tensor in tensors]


def either(truths: Sequence[Tensor]) -> Tensor:
    """Row by row, whether any of one or more columns is true."""
    return functools.reduce(torch.logical_or, truths)


def choose(condition: Tensor, a: Column, b: Column) -> Column:
    """`if condition then a else b`, row by row or entry by entry."""
    if isinstance(a, Tensor) and isinstance(b, Tensor):
        missing = max(a.dim(), b.dim()) - condition.dim()
        return torch.where(condition.reshape(*condition.shape, *[1] * missing), a, b)
    rows = height(condition, a, b)
    entries = zip(spread(condition, rows), spread(a, rows), spread(b, rows), strict=True)
    return [p if chosen else q for chosen, p, q in entries]


def apply(function: Callable[..., Any], lift: Callable[[Any], Column], *columns: Column) -> Column:
    """Call a bound function: tensors go in as batches, and objects one at a time.

    A function that takes no tensor returns one value, which `lift` turns into a column.
    """
    rows = height(*columns)
    varying = [column for column in columns if isinstance(column, list) and len(column) != 1]
    if not varying:
        arguments = [c[0] if isinstance(c, list) else spread(c, rows) for c in columns]
        result = function(*arguments)
        if not any(isinstance(column, Tensor) for column in columns):
            return lift(result)
        return result if isinstance(result, Tensor) else list(result)
    groups: dict[tuple[int, ...], list[int]] = {}
    for row in range(rows):
        groups.setdefault(tuple(id(column[row]) for column in varying), []).append(row)
    values: list[Any] = [None] * rows
    part: Column = []
    for group in groups.values():
        chosen = [take(c, group[:1] if isinstance(c, list) else group) for c in columns]
        part = apply(function, lift, *chosen)
        for row, value in zip(group, spread(part, len(group)), strict=True):
            values[row] = value
    return stack(values, part)


def one_object(value: Any) -> Column:
    return [value]


def one_tensor(value: Any) -> Column:
    exact = torch.float64 if isinstance(value, float) else None
    return torch.as_tensor(value, dtype=exact).unsqueeze(0)
