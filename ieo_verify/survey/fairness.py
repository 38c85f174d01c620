"""Whether one attack is a fair baseline for another."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from ..core.spec import Side
from .matches import Flag, Match, flags, matches
from .records import Attack, Grant, Survey

Below = Callable[[Side, Side], bool | None]
"""Whether the first is dominated by the second; None if that is undecided."""


@dataclass(frozen=True)
class Extra:
    """What an attack knows and the other's whole threat model does not give, or may not."""

    certain: tuple[Grant, ...]
    undecided: tuple[Grant, ...]


@dataclass(frozen=True)
class Fairness:
    first: Attack
    second: Attack
    below: tuple[bool | None, bool | None]  # each threat model against the other
    extra: tuple[Extra, Extra]
    matches: tuple[Match, ...]
    flags: tuple[Flag, ...]


def fairness(survey: Survey, first: Attack, second: Attack, below: Below) -> Fairness:
    ours, theirs = first.threat_model, second.threat_model
    shared = matches(survey, first, second)
    conflicts = [
        Flag("conflict", f"The paper disagrees with itself on {conflict.attack}. {conflict.text}")
        for conflict in survey.conflicts
        if conflict.attack in (first.name, second.name)
    ]
    return Fairness(
        first,
        second,
        (below(ours, theirs), below(theirs, ours)),
        (_extra(first, theirs, below), _extra(second, ours, below)),
        shared,
        (*flags(first, second, [pair for match in shared for pair in match.pairs]), *conflicts),
    )


def _extra(attack: Attack, other: Side, below: Below) -> Extra:
    return Extra(
        tuple(grant for grant in attack.grants if below(grant.side, other) is False),
        tuple(grant for grant in attack.grants if below(grant.side, other) is None),
    )
