"""A target's inputs and labels, from the forms in which they are kept."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from ...core.errors import Diagnostic, InputError
from .user_code import users_code

_MOST_ROWS, _MOST_ENTRIES = 10**6, 2**28  # that are read from a data set, which may have no end
_LABELS = ("label", "labels", "target", "y")
_MOST_CHANNELS = 4


def kind_of(value: Any) -> str:
    if isinstance(value, Tensor):
        return f"a tensor of shape {tuple(value.shape)}"
    return "None" if value is None else f"a {type(value).__name__}"


def as_tensor(value: Any, name: str) -> Tensor:
    try:
        if hasattr(value, "__array__") and not isinstance(value, Tensor):
            value = value.__array__().copy()  # torch takes no reversed or read-only view
        return torch.as_tensor(value).detach()
    except (TypeError, ValueError, RuntimeError):
        message = f"{name} must be a tensor or an array of numbers, not {kind_of(value)}"
        raise InputError(message) from None


def is_data_set(value: Any) -> bool:
    return isinstance(value, Dataset | DataLoader)


def read_data_set(source: Any) -> tuple[Tensor, Tensor]:
    """All of a `Dataset` or a `DataLoader`, as inputs and labels."""
    pairs, rows, entries = [], 0, 0
    with users_code("reading the data set", "its items must be tensors, as ToTensor makes them"):
        loader = source if isinstance(source, DataLoader) else DataLoader(source, 64)
        for x, y in map(_pair, loader):
            pairs.append((x, y))
            rows, entries = rows + len(x), entries + x.numel()
            if rows > _MOST_ROWS or entries > _MOST_ENTRIES:
                message = (
                    f"the data set has over {_MOST_ROWS:,} inputs or {_MOST_ENTRIES:,} entries"
                )
                hint = "give a random part of it, with torch.utils.data.Subset"
                raise InputError(Diagnostic(message, hint=hint))
        if not pairs:
            raise InputError("the data set is empty")
        return torch.cat([x for x, _ in pairs]), torch.cat([y for _, y in pairs])


def _pair(batch: Any) -> tuple[Tensor, Tensor]:
    if isinstance(batch, Mapping) and len(batch) == 2 and not batch.keys().isdisjoint(_LABELS):
        batch = [batch[key] for key in sorted(batch, key=lambda key: key in _LABELS)]
    if not isinstance(batch, tuple | list) or len(batch) < 2:
        message = f"the data set must give inputs with their labels, not {kind_of(batch)}"
        raise InputError(Diagnostic(message, hint="make each item a pair (input, label)"))
    return as_tensor(batch[0], "the data set's inputs"), as_tensor(batch[1], "its labels")


def inputs_of(given: Any) -> Tensor:
    x = as_tensor(given, "x")
    if x.dim() < 2 or not x.numel():
        raise InputError(f"x must be a batch of one or more inputs, not {kind_of(x)}")
    if not x.isfinite().all():
        raise InputError("x has an entry that is NaN or infinite")
    return x


def seems_channels_last(x: Tensor) -> bool:
    return x.dim() >= 4 and x.shape[-1] <= _MOST_CHANNELS < x.shape[1]


def numbered(given: Any, classes: Any) -> Any:
    """Labels among a scikit-learn classifier's `classes_`, as their positions there."""
    import numpy as np

    labels, known = np.asarray(given), classes.tolist()
    if labels.ndim > 1 and labels.shape[1] > 1:
        return labels
    if strays := [label for label in labels.ravel().tolist() if label not in known]:
        raise InputError(f"y has the class {strays[0]!r}, and the classifier's are {known}")
    return [known.index(label) for label in labels.ravel().tolist()]


def labels_of(given: Any, rows: int, classes: int) -> Tensor:
    """Class numbers, from those, a column of them, or one-hot rows."""
    y = as_tensor(given, "y")
    if y.shape == (rows, classes):
        y = y.float()
        if ((y.sum(1) - 1).abs() > 0.01).any() or ((y > 0.5).sum(1) != 1).any():
            message = "y has a row that marks no class, or several"
            raise InputError(Diagnostic(message, hint="give each input one class: y.argmax(1)"))
        y = y.argmax(1)
    if y.shape not in ((rows,), (rows, 1)):
        raise InputError(
            f"y must have a class for each of the {rows} inputs, as a number or a one-hot row of "
            f"{classes}, not be {kind_of(y)}"
        )
    if (y != y.long()).any():
        raise InputError("y must hold class numbers, and has an entry that is not a whole number")
    y = y.long().flatten()
    if y.min() < 0 or y.max() >= classes:
        raise InputError(
            f"y has the class {int(y.min() if y.min() < 0 else y.max())}, but the model's output "
            f"has shape (batch, {classes}): its classes are 0 to {classes - 1}"
        )
    return y
