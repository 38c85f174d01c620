"""By exhaustion: over a few listed worlds, every strategy of the reduction is tried, and loses."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from functools import cache

from ...core.evidence.bounds import Exhaustion, Split
from ...core.formulas import conjoin, disjoin
from ...core.terms import TRUE
from ..errors import Undecided, require
from ..evaluate import evaluate
from .claim import Claim

MOST_MOVES = 1_000_000

Worlds = frozenset[int]
Budgets = tuple[int, ...]


def check_exhaustion(claim: Claim, argument: Exhaustion) -> None:
    worlds = [claim.world(pattern, ()) for pattern in argument.worlds]
    claim.check_questions(())
    for world in worlds:
        claim.admits(world)
        claim.always(TRUE, claim.alike(0, worlds[0], world), "High tells two worlds apart for free")
    require(len(argument.splits) == len(claim.budgets), "a part of High is not accounted for")
    for part, splits in enumerate(argument.splits, 1):
        for split in splits:
            whole = len(split) == len(worlds) and all(0 <= i < len(worlds) for i in split)
            require(whole, "a split is not one of the worlds")
        fitting = (
            conjoin(claim.alike(part, worlds[i], worlds[j]) for i, j in enumerate(split))
            for split in splits
        )
        claim.always(TRUE, disjoin(fitting), "a query divides the worlds in another way")

    def apart(question: int, i: int, j: int) -> bool:
        formula = claim.apart(claim.questions[question], worlds[i], worlds[j])
        return bool(evaluate(formula, claim.structure, {}))

    game = Game([question.part for question in claim.questions], argument.splits, apart)
    asks = [part.budget for part in claim.low]
    require(game.lost(frozenset(range(len(worlds))), asks, claim.budgets), "a strategy succeeds")


class Game:
    """An adversary asks Low's questions one by one, and picks High's answers as it goes.

    The reduction must answer each question before it sees the next. `asked` has the part of Low
    for each; `apart(question, i, j)` says that no answer to it is right in both worlds.
    """

    def __init__(
        self,
        asked: Sequence[int],
        splits: Sequence[Sequence[Split]],
        apart: Callable[[int, int, int], bool],
        most: int = MOST_MOVES,
    ) -> None:
        self._left = most
        self._asked, self._splits, self._apart = asked, splits, cache(apart)
        self._positions: dict[tuple[Worlds, Budgets, Budgets, int], bool] = {}

    def lost(self, worlds: Worlds, asks: Sequence[int | None], calls: Budgets) -> bool:
        """Whether every reduction errs in one of the worlds. `asks` are Low's budgets."""
        return self._asking(worlds, tuple(len(worlds) if n is None else n for n in asks), calls)

    def _asking(self, worlds: Worlds, asks: Budgets, calls: Budgets) -> bool:
        return any(
            self._answering(worlds, _spend(asks, part), calls, question)
            for question, part in enumerate(self._asked)
            if asks[part] > 0 and self._is_open(question, worlds)
        )

    def _answering(self, worlds: Worlds, asks: Budgets, calls: Budgets, question: int) -> bool:
        """A call that is not needed yet can wait, and one that divides nothing is wasted."""
        key = worlds, asks, calls, question
        self._left -= 1
        if self._left < 0:
            raise Undecided("the strategies are too many to try")
        if key not in self._positions:
            if not self._is_open(question, worlds):
                self._positions[key] = self._asking(worlds, asks, calls)
                return self._positions[key]
            self._positions[key] = all(
                any(self._answering(cell, asks, _spend(calls, part), question) for cell in cells)
                for part, splits in enumerate(self._splits)
                if calls[part] > 0
                for split in splits
                if len(cells := _cells(worlds, split)) > 1
            )
        return self._positions[key]

    def _is_open(self, question: int, worlds: Worlds) -> bool:
        return any(self._apart(question, *ij) for ij in itertools.combinations(sorted(worlds), 2))


def _spend(budgets: Budgets, part: int) -> Budgets:
    return (*budgets[:part], budgets[part] - 1, *budgets[part + 1 :])


def _cells(worlds: Worlds, split: Split) -> list[Worlds]:
    """The largest first: it is the adversary's likeliest choice."""
    cells: dict[int, list[int]] = {}
    for world in worlds:
        cells.setdefault(split[world], []).append(world)
    return sorted(map(frozenset, cells.values()), key=len, reverse=True)
