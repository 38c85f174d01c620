"""Unordered sets as answers, with one set for each row of a batch. Needs only torch."""

from __future__ import annotations

import array
import dataclasses
import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from .columns import (
    Column,
    content,
    either,
    equal,
    every,
    height,
    one_object,
    one_tensor,
    same,
    spread,
    stack,
    take,
)


@dataclass(frozen=True, eq=False)
class Members:
    """A listed set. Use `in`, `len` and `for`; if it depends on the query, on each of `rows()`.

    `slots` holds the distinct members in a fixed order, then the first of them again as padding,
    so that neither order nor repetition tells the true members from the decoys.
    """

    slots: tuple[Column, ...]

    def rows(self) -> list[Members]:
        """The set for each query of the batch."""
        return [self.at([row]) for row in range(height(*self.slots))]

    def at(self, rows: Sequence[int]) -> Members:
        return Members(tuple(take(slot, rows) for slot in self.slots))

    def test(self, values: Column, slack: float = 0.0) -> Tensor:
        """Row by row, whether the value is in the set."""
        found = [equal(slot, values, slack) for slot in self.slots]
        return either(found or [torch.zeros(len(values), dtype=torch.bool)])

    def __iter__(self) -> Iterator[Any]:
        if height(*self.slots) != 1:
            raise TypeError("this answer has a set for each query: iterate over .rows()")
        return iter(distinct([slot[0] for slot in self.slots]))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __contains__(self, value: Any) -> bool:
        return any(
            same(member, one_tensor(value)[0] if isinstance(member, Tensor) else value)
            for member in self
        )

    def __repr__(self) -> str:
        if height(*self.slots) != 1:
            return repr(self.rows())
        shown = (repr(m.tolist() if isinstance(m, Tensor) else m) for m in self)
        return "{" + ", ".join(shown) + "}"


@dataclass(frozen=True, eq=False)
class Described:
    """A `like` set: use `in`, or `test` if it depends on the query. It has no members to list.

    `exposed` has the value e of each conjunct `g(v) == e`, or None where a reduction found none.
    """

    condition: Callable[..., Sequence[Any]] = dataclasses.field(repr=False)
    known: tuple[Any, ...] = dataclasses.field(repr=False)
    lift: Callable[[Any], Column] = dataclasses.field(repr=False, default=one_object)
    revealed: tuple[Column | None, ...] = ()

    @property
    def exposed(self) -> tuple[Any, ...]:
        return tuple(e if e is None or len(e) != 1 else e[0] for e in self.revealed)

    def at(self, rows: Sequence[int]) -> Described:
        known = tuple(select(each, rows) for each in self.known)
        revealed = tuple(e if e is None else take(e, rows) for e in self.revealed)
        return Described(self.condition, known, self.lift, revealed)

    def test(self, values: Column, slack: float = 0.0) -> Tensor:
        """Row by row, whether the value is in the set."""
        with torch.no_grad():
            found: Tensor = self.condition(values, *self.known, slack=slack)[0]
        return found

    def __contains__(self, value: Any) -> bool:
        found = self.test(self.lift(value))
        if len(found) != 1:
            raise TypeError("this answer has a set for each query: use .test(values)")
        return bool(found)


def select(answer: Any, rows: Sequence[int]) -> Any:
    """Some rows of a column or of a set."""
    return answer.at(rows) if isinstance(answer, Members | Described) else take(answer, rows)


def listing(*items: Column | Members) -> Members:
    """The set of these values, and of the members of these sets."""
    slots = [s for item in items for s in (item.slots if isinstance(item, Members) else [item])]
    rows = height(*slots)
    slots = [spread(slot, rows) for slot in slots]
    scalars = [slot for slot in slots if isinstance(slot, Tensor) and slot.dim() == 1]
    if not slots or not rows:
        return Members(tuple(slots))
    if len(scalars) == len(slots):
        table = torch.stack(scalars, 1).sort(1).values
        repeated = torch.zeros_like(table, dtype=torch.bool)
        repeated[:, 1:] = table[:, 1:] == table[:, :-1]
        order = repeated.argsort(dim=1, stable=True)
        table = torch.where(repeated, table[:, :1], table).gather(1, order)
        return Members(table[:, : int((~repeated).sum(1).max())].unbind(1))
    # Objects whose content cannot be read go by address, which at least ignores their position.
    found = [
        sorted(distinct(row), key=lambda value: (fingerprint(value), id(value)))
        for row in zip(*slots, strict=True)
    ]
    like = next((slot for slot in slots if isinstance(slot, list)), slots[0])
    width = max(map(len, found))
    return Members(
        tuple(stack([row[i if i < len(row) else 0] for row in found], like) for i in range(width))
    )


def describe(
    condition: Callable[..., Sequence[Any]], lift: Callable[[Any], Column], shown: int, *known: Any
) -> Described:
    """The values that meet the condition. The first `shown` of `known` are handed over with it."""
    return Described(condition, known[shown:], lift, known[:shown])


def has(answer: Members | Described, value: Column, slack: float) -> Tensor:
    return answer.test(value, slack)


def covers(answer: Members, others: Members, slack: float) -> Tensor:
    """Row by row, whether each member of the first set is in the second."""
    return every(others.test(slot, slack) for slot in answer.slots)


def alike(a: Any, b: Any, slack: float = 0.0, probes: Sequence[Column] = ()) -> Tensor:
    """Row by row, whether two answers are the same. `like` sets are compared on the probes."""
    if isinstance(a, Members):
        return covers(a, b, slack) & covers(b, a, slack)
    if not isinstance(a, Described):
        return equal(a, b, slack).cpu()
    pairs = zip(a.revealed, b.revealed, strict=True)
    shown = [equal(p, q, slack) for p, q in pairs if p is not None and q is not None]
    return every([*shown, *(a.test(probe, slack) == b.test(probe, slack) for probe in probes)])


def distinct(values: Sequence[Any]) -> list[Any]:
    kept: list[Any] = []
    for value in values:
        if not any(same(value, other) for other in kept):
            kept.append(value)
    return kept


def fingerprint(value: Any) -> bytes:
    """A digest of an object's content, the same in every run."""
    if isinstance(value, Tensor):
        # Adding 0 turns -0.0 into the 0.0 that it equals.
        entries = (value.detach().double() + 0).flatten().tolist()
        parts = [repr(value.shape).encode(), array.array("d", entries).tobytes()]
    elif (inside := content(value)) is not None:
        parts = [*map(fingerprint, inside)]
    elif isinstance(value, str | int | float | None):
        parts = [repr(value).encode()]
    else:
        parts = [getattr(value, "__qualname__", type(value).__qualname__).encode()]
    return hashlib.sha256(b"\0".join(parts)).digest()
