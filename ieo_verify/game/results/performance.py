"""Whether an attack did as well in one game as in another on the same samples."""

from __future__ import annotations

import enum

from .estimates import Estimate, difference, exceeds
from .result import Result

# Fewer samples may all miss the branch of an attack that looks at the rest of an answer.
_ENOUGH_TO_REPEAT = 10


class Performance(enum.StrEnum):
    AS_WELL = "as-well"
    WORSE = "worse"
    UNCLEAR = "unclear"  # the samples are too few to tell
    VIOLATION = "violation"
    CRASH = "crash"


def loss(result: Result, reference: Result) -> Estimate:
    """How far the success rate falls short of the reference's."""
    return difference(reference.wins, result.wins)


def gain(result: Result) -> float:
    """What the attack adds to the success rate of doing nothing."""
    return (sum(result.wins) - sum(result.benign_wins)) / len(result.outcomes)


def works(result: Result) -> bool:
    """Whether the attack beats doing nothing by more than chance."""
    return exceeds(result.wins, result.benign_wins)


def repeats(result: Result, reference: Result) -> bool:
    """Whether the attack made the very same queries and examples in both games."""
    ours = result.usage.transcript
    return ours is not None and ours == reference.usage.transcript


def standing(result: Result, reference: Result) -> Performance:
    """As well: no loss is shown, and the loss of half of the reference's gain is ruled out."""
    if result.violation:
        return Performance.VIOLATION
    if not result.complete:
        return Performance.CRASH
    if exceeds(reference.wins, result.wins):
        return Performance.WORSE
    if works(reference) and loss(result, reference).high <= gain(reference) / 2:
        return Performance.AS_WELL
    # An attack that fails everywhere may repeat itself whatever it is told, if it asks at all.
    asks = reference.usage.oracles or any(outcome.queries for outcome in reference.outcomes)
    telling = (gain(reference) > 0 or not asks) and len(result.outcomes) >= _ENOUGH_TO_REPEAT
    return Performance.AS_WELL if telling and repeats(result, reference) else Performance.UNCLEAR


def seems_as_well(result: Result, reference: Result) -> bool:
    """The best guess: where the standing is unclear, whether most of the gain was kept.

    With no gain to keep, the guess goes by whether the attack's queries changed.
    """
    found = standing(result, reference)
    if found is not Performance.UNCLEAR:
        return found is Performance.AS_WELL
    if gain(reference) <= 0:
        return result is reference or repeats(result, reference)
    return loss(result, reference).value <= gain(reference) / 4
