"""Queries to test on: the target's inputs, the corners of the domain, near ties and noise."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from ...core.sorts import (
    REAL,
    Sort,
    Uninterpreted,
    Vector,
    alike,
    count_of,
    is_finite,
    item_of,
)
from ...core.terms import Role, Symbol
from ..loading.bounds import Bounds
from ..tensors.columns import Column
from .binding import Binding

_ENTRIES = 2**21  # in one batch of inputs
_HALVINGS = 24  # the bits of a float32


def queries(
    binding: Binding, variables: Sequence[Symbol], count: int, boundaries: bool = True
) -> Iterator[tuple[int, dict[Symbol, Column]]]:
    """`count` queries in batches, each with its size. They are the same in every run."""
    generator = torch.Generator().manual_seed(count)
    x = binding.target.x
    size = max(1, min(128, _ENTRIES // x[0].numel()))
    special = [_corners(binding), x[: count // 2]]
    if boundaries and binding.roles.inputs_among(variables):
        special.append(_near_ties(binding, min(size, 16)))
    waiting = torch.cat(special)
    for start in range(0, count, size):
        rows = min(size, count - start)
        query: dict[Symbol, Column] = {}
        for variable in variables:
            if not alike(variable.sort, binding.roles.inputs):
                query[variable] = _values(binding, variable, rows, generator)
                continue
            given, waiting = waiting[:rows], waiting[rows:]
            inputs = torch.cat([given, _noise(binding, rows - len(given), generator)])
            is_numeric = isinstance(variable.sort, Vector)
            query[variable] = inputs.to(binding.dtype) if is_numeric else inputs
        yield rows, query


def box(binding: Binding) -> Bounds:
    """The domain's bounds; where it has none, those of the target's inputs."""
    x, (low, high) = binding.target.x, binding.target.domain
    least, most = float(x.min()), float(x.max())
    if isinstance(low, Tensor):
        return low.nan_to_num(neginf=least), high.nan_to_num(posinf=most)
    return low if low > -torch.inf else least, high if high < torch.inf else most


def _corners(binding: Binding) -> Tensor:
    x, (low, high) = binding.target.x, box(binding)
    levels = (torch.as_tensor(v, dtype=x.dtype) for v in (low, high, (low + high) / 2))
    return torch.stack([x[0], *(level.to(x.device).expand_as(x[0]) for level in levels)])


def _noise(binding: Binding, rows: int, generator: torch.Generator) -> Tensor:
    """From the target's inputs with a little noise, all the way to pure noise."""
    x, (low, high) = binding.target.x, box(binding)
    chosen = x[torch.randint(len(x), (rows,), generator=generator)]
    noise = (low + (high - low) * torch.rand(chosen.shape, generator=generator).to(x.device)).to(x)
    share = torch.rand(rows, *[1] * (x.dim() - 1), generator=generator).to(x.device)
    if x.is_floating_point():
        return torch.lerp(chosen, noise, share.to(x)).clamp(low, high)
    return torch.where(
        torch.rand(chosen.shape, generator=generator).to(x.device) < share, noise, chosen
    )


def _near_ties(binding: Binding, pairs: int) -> Tensor:
    """Inputs on either side of a decision boundary, as close as the floats allow."""
    x = binding.target.x[: 2 * pairs]
    if not binding.roles.has_network or not x.is_floating_point():
        return x[:0]
    labels = binding.scores(x).argmax(1)
    apart = (labels != labels.roll(1)).nonzero()[:pairs, 0]
    near, far = x[apart], x.roll(1, 0)[apart]
    for _ in range(_HALVINGS if len(apart) else 0):
        middle = (near + far) / 2
        kept = (binding.scores(middle).argmax(1) == labels[apart]).reshape(-1, *[1] * (x.dim() - 1))
        near, far = torch.where(kept, middle, near), torch.where(kept, far, middle)
    return torch.cat([near, far])


def _values(binding: Binding, variable: Symbol, rows: int, generator: torch.Generator) -> Column:
    sort, item = variable.sort, item_of(variable.sort)
    if isinstance(sort, Uninterpreted):
        known = [column[0] for column in elements(binding, sort)]
        return [known[i] for i in torch.randint(len(known), (rows,), generator=generator).tolist()]
    shape = (rows, sort.length) if isinstance(sort, Vector) else (rows,)
    if is_finite(item):
        drawn = torch.randint(count_of(item), shape, generator=generator)
    else:
        # Half of the rows are small whole numbers, at which conditions such as `u == 0` are met.
        drawn = torch.randint(-3, 12 if item != REAL else 4, shape, generator=generator).double()
        if item == REAL:
            drawn[1::2] = 3 * torch.randn(shape, generator=generator)[1::2]
        drawn[0] = 0
    return drawn.to(binding.target.device, binding.interpretation.dtype_of(sort))


def elements(binding: Binding, sort: Sort, count: int = 4) -> list[Column]:
    """Some values of a sort, one to a column: those of its secrets, then `count` samples."""
    symbols = [symbol for symbol in binding.spec.symbols.values() if alike(symbol.sort, sort)]
    secrets = [binding.column(symbol) for symbol in symbols if symbol.role is Role.SECRET]
    return secrets + [
        binding.interpretation.column(binding.sample(sort, i), sort) for i in range(count)
    ]
