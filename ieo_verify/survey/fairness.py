"""Whether one attack is a fair baseline for another."""

from __future__ import annotations

from dataclasses import dataclass

from ..core.demands import Comparison
from ..core.evidence import Refuted, Unknown
from ..core.spec import Reading
from ..prover import Prover
from .matches import Flag, Match, flags, matches
from .records import Attack, Grant, Survey


@dataclass(frozen=True)
class Extra:
    """What an attack knows and the other's whole threat model does not give, or may not."""

    certain: tuple[Grant, ...]
    undecided: tuple[Grant, ...]


@dataclass(frozen=True)
class Fairness:
    first: Attack
    second: Attack
    comparison: Comparison  # of the threat models, with the first as the lower side
    extra: tuple[Extra, Extra]
    matches: tuple[Match, ...]
    flags: tuple[Flag, ...]


def fairness(prover: Prover, survey: Survey, first: Attack, second: Attack) -> Fairness:
    shared = matches(survey, first, second)
    conflicts = [
        Flag("conflict", f"The paper disagrees with itself on {conflict.attack}. {conflict.text}")
        for conflict in survey.conflicts
        if conflict.attack in (first.name, second.name)
    ]
    return Fairness(
        first,
        second,
        prover.compare(first.threat_model, second.threat_model, Reading.KNOWLEDGE),
        (_extra(prover, first, second), _extra(prover, second, first)),
        shared,
        (*flags(first, second, [pair for match in shared for pair in match.pairs]), *conflicts),
    )


def _extra(prover: Prover, attack: Attack, other: Attack) -> Extra:
    high = other.threat_model.shape
    verdicts = [(grant, prover.decide(grant.side.shape, high)) for grant in attack.grants]
    return Extra(
        tuple(grant for grant, verdict in verdicts if isinstance(verdict, Refuted)),
        tuple(grant for grant, verdict in verdicts if isinstance(verdict, Unknown)),
    )
