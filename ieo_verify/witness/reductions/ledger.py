"""The state of a live oracle: how many queries each part has answered, for each sample."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, TypeAlias

from torch import Tensor

from ...core.errors import InputError

Samples: TypeAlias = int | Sequence[int] | Tensor | None
"""Whom a batch is charged to: no sample, one sample, or a sample for each row."""

Payers: TypeAlias = Sequence[int | None]


class Refused(Exception):
    """The oracle's answer is `[]`: the query is outside the `domain`, or past the `budget`."""

    def __init__(self, reason: Literal["budget", "domain"], message: str) -> None:
        super().__init__(reason, message)
        self.reason = reason

    def __str__(self) -> str:
        return str(self.args[1])


def payers(samples: Samples, rows: int) -> Payers:
    """The sample of each row."""
    given = samples.tolist() if isinstance(samples, Tensor) else samples
    if given is None or isinstance(given, int):
        return [given] * rows
    if len(given) != rows:
        raise InputError(f"`samples` has {len(given)} entries for a batch of {rows} rows")
    return list(given)


class Ledger:
    """Counts rows, not calls. Each sample has the whole budget of each part."""

    def __init__(self, budgets: Iterable[int | None]) -> None:
        self._budgets = tuple(budgets)
        self._used: list[Counter[int | None]] = [Counter() for _ in self._budgets]

    def used(self, sample: int | None = None, part: int | None = None) -> int:
        """The rows answered for a sample: by one of `parts(shape)`, or by all together."""
        return sum(used[sample] for used in (self._used if part is None else [self._used[part]]))

    def most(self) -> int:
        """The most rows that any one sample has had answered."""
        return max((self.used(sample) for used in self._used for sample in used), default=0)

    def left(self, sample: int | None = None) -> tuple[int, ...]:
        """The queries that each limited part will still answer."""
        pairs = zip(self._budgets, self._used, strict=True)
        return tuple(budget - used[sample] for budget, used in pairs if budget is not None)

    def reset(self) -> None:
        for used in self._used:
            used.clear()

    def refusal(self, part: int, bill: Mapping[int | None, int]) -> Refused | None:
        """None if the part can answer this many rows for each sample."""
        budget, used = self._budgets[part], self._used[part]
        for sample, rows in bill.items():
            if budget is not None and used[sample] + rows > budget:
                whose = "" if sample is None else f" for sample {sample}"
                spent = f"{used[sample]} used{whose}, and {rows} more asked"
                return Refused("budget", f"the budget is {budget} queries: {spent}")
        return None

    def charge(self, part: int, bill: Mapping[int | None, int]) -> None:
        self._used[part].update(bill)
