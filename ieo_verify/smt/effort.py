"""How hard one search may try. It is counted in work, so a busy machine changes no verdict."""

from __future__ import annotations

import enum
from dataclasses import dataclass

_MOST_EXHAUSTED = 2


class Level(enum.IntEnum):
    """Every method runs at one level before any runs at the next."""

    PLAIN = 0  # what shows without a solver
    QUICK = 1
    STEADY = 2
    FULL = 3  # all that `--timeout` allows


@dataclass
class Effort:
    """The allowance of one run of one method. It is passed down to each call of the solver."""

    level: Level = Level.FULL
    exhausted: int = 0  # calls that used up their work
    thrifty: bool = True  # whether fewer calls, and a proof for every size, are worth more work

    @property
    def is_spent(self) -> bool:
        """After a few calls have run out, the next is unlikely to do better."""
        return self.exhausted >= _MOST_EXHAUSTED

    def aside(self, most: Level = Level.FULL) -> Effort:
        """An allowance for a long shot, whose running out is not held against this one."""
        return Effort(min(self.level, most), thrifty=self.thrifty)
