"""Results against knowledge, on one data set. Attacks meet on shared targets only."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from itertools import permutations

from .matches import Match, matches
from .records import Attack, Survey, Testbed
from .summaries import Summary, summaries

Below = Callable[[str, str], bool | None]
"""Whether one threat model, by its text, is dominated by another; None if that is undecided."""


@dataclass(frozen=True)
class Unbeaten:
    """`rivals` know no more than the attack and share a target with it. There may be none."""

    summary: Summary
    rivals: tuple[Attack, ...]


@dataclass(frozen=True)
class Ranking:
    """In each match, the first attack did better than the second.

    It knew strictly less in `upsets`, and the same in `among_equals`. In `undecided` the prover
    could not tell whether it knew less, the same or something else.
    """

    setting: Testbed
    unbeaten: tuple[Unbeaten, ...]
    upsets: tuple[Match, ...]
    among_equals: tuple[Match, ...]
    undecided: tuple[Match, ...]


def standings(survey: Survey, dataset: str, below: Below) -> tuple[Ranking, ...]:
    rows = [row for row in summaries(survey) if row.setting.dataset == dataset]
    settings = sorted({row.setting for row in rows}, key=lambda s: (s.targeted, s.defended))
    return tuple(
        _standing(survey, setting, [row for row in rows if row.setting == setting], below)
        for setting in settings
    )


def _standing(survey: Survey, setting: Testbed, rows: list[Summary], below: Below) -> Ranking:
    rivals: dict[str, list[Attack]] = {row.attack.name: [] for row in rows}
    beaten: set[str] = set()
    upsets, among_equals, undecided = [], [], []
    for first, second in permutations([row.attack for row in rows], 2):
        match = next((m for m in matches(survey, first, second) if m.setting == setting), None)
        low, high = first.threat_model.text, second.threat_model.text
        if match is None or (forward := below(low, high)) is False:
            continue
        if forward:
            rivals[second.name].append(first)
        if not match.first_did_better:
            continue
        # An attack that may be beaten is not called unbeaten.
        beaten.add(second.name)
        backward = below(high, low)
        if forward is None or backward is None:
            undecided.append(match)
        elif backward:
            among_equals.append(match)
        else:
            upsets.append(match)
    unbeaten = tuple(
        Unbeaten(row, tuple(rivals[row.attack.name]))
        for row in rows
        if row.attack.name not in beaten
    )
    return Ranking(setting, unbeaten, tuple(upsets), tuple(among_equals), tuple(undecided))
