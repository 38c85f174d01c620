"""Real functions that follow the tables of an abstract refutation. Needs only torch."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from ..tensors.columns import same


def cell(x: Tensor, edges: Sequence[float]) -> Tensor:
    """Which slab of the input space each input is in: its first entry decides."""
    first = x.flatten(1)[:, 0].double().contiguous()
    return torch.bucketize(first, torch.tensor(edges, dtype=torch.float64, device=x.device))


class Cells(nn.Module):
    """A layer of threshold units, of which the one for the input's slab fires."""

    def __init__(self, edges: Sequence[float]) -> None:
        super().__init__()
        self.edges = tuple(edges)

    def forward(self, x: Tensor) -> Tensor:
        return nn.functional.one_hot(cell(x, self.edges), len(self.edges) + 1).double()


def position(value: Any, among: Sequence[Any]) -> int:
    """An object's number. One that the refutation does not know counts as the first."""
    return next((i for i, each in enumerate(among) if same(value, each)), 0)


@dataclass(frozen=True)
class Lookup:
    """A function by its rows. A key turns an argument into a number; without one it is its own."""

    keys: tuple[Callable[[Any], Any] | None, ...]
    rows: dict[tuple[Any, ...], Any]
    otherwise: Any
    formula: Callable[..., Sequence[Tensor]] | None = None  # gives `otherwise` from the arguments

    def __call__(self, *arguments: Any) -> Any:
        coded = [key(a) if key else a for key, a in zip(self.keys, arguments, strict=True)]
        batches = [each for each in coded if isinstance(each, Tensor)]
        if not batches:
            return self.rows.get(tuple(coded), self.otherwise)
        size = len(batches[0])
        columns = [c.tolist() if isinstance(c, Tensor) else [c] * size for c in coded]
        usual = [self.otherwise] if self.formula is None else list(self.formula(*arguments)[0])
        found = [
            self.rows.get(row, usual[i % len(usual)]) if self.rows else usual[i % len(usual)]
            for i, row in enumerate(zip(*columns, strict=True))
        ]
        return torch.stack(found).to(batches[0].device) if isinstance(found[0], Tensor) else found


def checkpoint(network: nn.Module, data: Any, seed: Any) -> nn.Module:
    """A training function that loads a finished network."""
    return copy.deepcopy(network)


def input_last(function: Callable[..., Tensor], x: Tensor, *others: Any) -> Tensor:
    return function(*others, x)


def next_seed(run: Callable[[Any, int], nn.Module], data: Any, seed: int) -> nn.Module:
    return run(data, seed + 1)
