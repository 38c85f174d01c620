"""Columns: the value of one term at each query of a batch. Needs only torch.

A column is a tensor whose first dimension is the batch, or a list of objects (networks, data
sets). A column with one row stands for that value in every row.
"""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Iterable, Sequence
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


def side_by_side(columns: Sequence[Tensor]) -> Tensor:
    """Columns of one shape, along a new last axis."""
    rows = height(*columns)
    return torch.stack([column.expand(rows, *column.shape[1:]) for column in columns], -1)


def grouped(keys: Iterable[Any]) -> dict[Any, list[int]]:
    """The rows that have each key."""
    groups: dict[Any, list[int]] = {}
    for row, key in enumerate(keys):
        groups.setdefault(key, []).append(row)
    return groups


def ungrouped(pieces: Sequence[Column], groups: Iterable[Sequence[int]]) -> Column:
    """One column, from a column for each group of its rows."""
    values: dict[int, Any] = {}
    for piece, rows in zip(pieces, groups, strict=True):
        values.update(zip(rows, spread(piece, len(rows)), strict=True))
    return stack([values[row] for row in sorted(values)], pieces[0] if pieces else [])


def content(value: Any) -> Sequence[Any] | None:
    """The parts that make an object what it is; None if it has none to read."""
    if isinstance(value, nn.Module):
        return [repr(value), *value.state_dict().values()]
    if isinstance(value, dict):
        return sorted(value.items(), key=lambda item: repr(item[0]))
    if isinstance(value, functools.partial):
        return value.func, value.args, value.keywords
    if dataclasses.is_dataclass(value):
        return [getattr(value, field.name) for field in dataclasses.fields(value) if field.compare]
    return value if isinstance(value, tuple | list) else None


def same(a: Any, b: Any, slack: float = 0.0) -> bool:
    """Whether two objects have the same content, with floats allowed to be `slack` apart."""
    if a is b:
        return True
    if isinstance(a, Tensor) and isinstance(b, Tensor):
        return a.shape == b.shape and bool(close(a, b.to(a.device), slack).all())
    kinds = (nn.Module, tuple | list, int | float)
    if type(a) is not type(b) and not any(isinstance(a, k) and isinstance(b, k) for k in kinds):
        return False
    if (ours := content(a)) is not None and (theirs := content(b)) is not None:
        return len(ours) == len(theirs) and all(map(same, ours, theirs, [slack] * len(ours)))
    if hasattr(a, "__array__"):
        return same(torch.as_tensor(a), torch.as_tensor(b), slack)
    return bool(a == b)


def close(a: Tensor, b: Tensor, slack: float) -> Tensor:
    if not slack or not (a.is_floating_point() or b.is_floating_point()):
        return a == b
    return (a == b) | ((a - b).abs() <= slack * torch.maximum(a.abs(), b.abs()).clamp_min(1))


def equal(a: Column, b: Column, slack: float = 0.0) -> Tensor:
    """Row by row, whether two columns hold the same value."""
    rows = height(a, b)
    if isinstance(a, Tensor) and isinstance(b, Tensor):
        tails = {a.shape[1:], b.shape[1:]}
        if a.dim() != b.dim() or (len(tails) > 1 and (1,) not in tails):
            return torch.zeros(rows, dtype=torch.bool, device=a.device)
        entries = close(a, b, slack)
        return entries.flatten(1).all(1) if entries.dim() > 1 else entries
    pairs = zip(spread(a, rows), spread(b, rows), strict=True)
    return torch.tensor([same(p, q, slack) for p, q in pairs], dtype=torch.bool)


def either(truths: Sequence[Tensor]) -> Tensor:
    """Row by row, whether any of one or more columns is true."""
    return functools.reduce(torch.logical_or, truths)


def every(truths: Iterable[Tensor]) -> Tensor:
    """Row by row, whether all of the columns are true. The result is on the CPU."""
    return functools.reduce(torch.logical_and, map(Tensor.cpu, truths), torch.tensor([True]))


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
    groups = grouped(tuple(map(id, row)) for row in zip(*varying, strict=True)).values()
    batches = ([take(c, g[:1] if isinstance(c, list) else g) for c in columns] for g in groups)
    return ungrouped([apply(function, lift, *batch) for batch in batches], groups)


def one_object(value: Any) -> Column:
    return [value]


def one_tensor(value: Any) -> Column:
    exact = torch.float64 if isinstance(value, float) else None
    return torch.as_tensor(value, dtype=exact).unsqueeze(0)
