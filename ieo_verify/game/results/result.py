"""What a game came to: an outcome for each sample, and Definitions 4, 5, 14 and 15 over them."""

from __future__ import annotations

import enum
import math
from collections import Counter
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ..errors import Violation
from . import estimates
from .estimates import Estimate

if TYPE_CHECKING:
    from ..rules import Rules


class Ending(enum.StrEnum):
    """How one sample's game ended. All but the first are losses."""

    WON = "won"
    RESISTED = "resisted"  # classified, and not as the attacker wanted
    ABSTAINED = "abstained"  # the defender answered ⊥
    INVALID = "invalid"  # no input at all: NaN, outside the bounds, or without a true label
    TOO_FAR = "too-far"  # outside the ball
    DETECTED = "detected"  # flagged by the detector


@dataclass(frozen=True)
class SampleOutcome:
    """One sample, in the game G and in the benign game G_b."""

    index: int  # in the target's samples
    label: int
    goal: int | None  # y_t
    ending: Ending
    withheld: str | None  # why nothing was submitted: D′ rejected a "repeat", or up to the "cap"
    prediction: int | None
    distance: float | None
    flagged: bool  # D rejects the attack's last example
    attempts: int
    queries: int
    correct: bool  # the clean sample is classified correctly
    benign_won: bool
    benign_flagged: bool

    @property
    def won(self) -> bool:
        return self.ending is Ending.WON


@dataclass
class Usage:
    """What the attack has done with its knowledge so far."""

    oracles: dict[str, None] = field(default_factory=dict)  # taken by name, or asked about
    gradients: bool = False  # it differentiated the model
    gradient_rows: int = 0  # at how many inputs
    flat_rows: int = 0  # those whose gradient was zero throughout, or NaN
    transcript: int | None = None  # a checksum of every query and example, if one is kept


@dataclass(frozen=True)
class Figures:
    esr: Estimate
    benign_esr: Estimate
    score: Estimate
    conditional_success: Estimate | None  # None: no sample is classified correctly
    zeta: Estimate
    stealth_cutoff: float  # log(n)/n: a heuristic for Definition 5, which is asymptotic
    mean_queries: Estimate
    max_queries: int


@dataclass(frozen=True)
class Result:
    """A game. It stops early at a `violation`, at an `error` of the attack, or at Ctrl-C."""

    attack: str
    threat_model: str
    target: str
    dataset: str
    defended: bool
    rules: Rules
    output: str | None  # what `knowledge.model` gave
    planned: int
    outcomes: tuple[SampleOutcome, ...] = ()
    violation: Violation | None = None
    error: str | None = None
    interrupted: bool = False
    queries_exact: bool = True  # False: some counts are the mean over a batch
    usage: Usage = field(default_factory=Usage)
    warnings: tuple[str, ...] = ()

    @property
    def complete(self) -> bool:
        return self.violation is None and len(self.outcomes) == self.planned

    @property
    def wins(self) -> list[bool]:
        return [outcome.won for outcome in self.outcomes]

    @property
    def benign_wins(self) -> list[bool]:
        return [outcome.benign_won for outcome in self.outcomes]

    @property
    def endings(self) -> dict[Ending, int]:
        counts = Counter(outcome.ending for outcome in self.outcomes)
        return {ending: counts[ending] for ending in Ending}

    @property
    def figures(self) -> Figures | None:
        """The figures over the finished samples. A game with a violation has none."""
        outcomes = self.outcomes
        if self.violation or not outcomes:
            return None
        on_correct = [outcome.won for outcome in outcomes if outcome.correct]
        flags = [o.flagged for o in outcomes], [o.benign_flagged for o in outcomes]
        queries = [outcome.queries for outcome in outcomes]
        seen = 2 * len(outcomes)  # |A ∪ B|
        return Figures(
            esr=estimates.rate(self.wins),
            benign_esr=estimates.rate(self.benign_wins),
            score=estimates.relative_score(self.wins, self.benign_wins),
            conditional_success=estimates.rate(on_correct) if on_correct else None,
            zeta=abs(estimates.difference(*flags)),
            stealth_cutoff=math.log(seen) / seen,
            mean_queries=estimates.mean(queries),
            max_queries=max(queries),
        )
