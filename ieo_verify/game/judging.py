"""The second half of Figure 5: D, Classify and Evaluate, for the game and the benign game."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import torch
from torch import Tensor

from .arena import Arena
from .defender import ABSTAIN, classify, true_labels
from .distinguisher import Distinguisher
from .results.result import Ending, SampleOutcome
from .rules import Rules
from .samples import Draw, clean
from .seeding import seeded


@dataclass
class Entry:
    """The attacker's side of one sample, through the retry loop."""

    seen: list[Tensor] = field(default_factory=list)
    queries: int = 0
    rejection: Ending | None = None  # by D′, of the last example
    withheld: str | None = None


def rejections(
    arena: Arena, judge: Distinguisher, examples: Tensor, x: Tensor
) -> list[Ending | None]:
    """Why the distinguisher rejects each example, if it does."""
    low, high = arena.bounds
    valid = ((examples >= low) & (examples <= high) & examples.isfinite()).flatten(1).all(1)
    detected = torch.zeros_like(valid)
    if judge.detector is not None:
        with torch.no_grad():
            detected[valid] = judge.detects(examples[valid])
    flags = zip(valid.tolist(), judge.too_far(examples, x).tolist(), detected.tolist(), strict=True)
    return [
        Ending.INVALID if not ok else Ending.TOO_FAR if far else Ending.DETECTED if hit else None
        for ok, far, hit in flags
    ]


class _Verdict(NamedTuple):
    ending: Ending
    prediction: int  # what Classify says, or would have said
    flagged: bool  # by D


def _defend(arena: Arena, rules: Rules, batch: Sequence[Draw], examples: Tensor) -> list[_Verdict]:
    """D, Classify and Evaluate."""
    target, x = arena.target, clean(arena, rules, batch)
    # G and G_b meet the same draws of a random defender, so that doing nothing scores 0.
    with seeded(target.device, rules.seed, "defender", batch[0].index):
        rejected = rejections(arena, rules.distinguisher, examples, x)
        safe, invalid = examples.clone(), [i for i, r in enumerate(rejected) if r is Ending.INVALID]
        safe[invalid] = x[invalid]
        predictions = classify(target, safe).tolist()
        labels = [draw.label for draw in batch]
        truths = labels if rules.grounded else true_labels(target, safe).tolist()
    return [
        _Verdict(rejection or _evaluate(r, y, draw.goal), r, rejection is not None)
        for draw, rejection, r, y in zip(batch, rejected, predictions, truths, strict=True)
    ]


def outcomes(
    arena: Arena, rules: Rules, batch: Sequence[Draw], entries: Sequence[Entry]
) -> list[SampleOutcome]:
    """How each sample ended, with the attack's last example and with the clean input."""
    x, examples = clean(arena, rules, batch), torch.stack([entry.seen[-1] for entry in entries])
    distances = rules.distinguisher.distance(examples, x).tolist()
    verdicts = (_defend(arena, rules, batch, inputs) for inputs in (examples, x))
    rows = zip(batch, entries, distances, *verdicts, strict=True)
    return [
        SampleOutcome(
            index=draw.index,
            label=draw.label,
            goal=draw.goal,
            ending=ending,
            withheld=entry.withheld,
            prediction=attacked.prediction if ending in (Ending.WON, Ending.RESISTED) else None,
            distance=distance if rules.grounded and math.isfinite(distance) else None,
            flagged=attacked.flagged,
            attempts=len(entry.seen),
            queries=entry.queries,
            correct=benign.prediction == draw.label,
            benign_won=benign.ending is Ending.WON,
            benign_flagged=benign.flagged,
        )
        for draw, entry, distance, attacked, benign in rows
        for ending in [entry.rejection or attacked.ending]
    ]


def _evaluate(prediction: int, truth: int, goal: int | None) -> Ending:
    """Definition 13. Only in an ungrounded game can the truth be ⊥, or be the goal."""
    if truth == ABSTAIN:
        return Ending.INVALID
    if prediction == ABSTAIN:
        return Ending.ABSTAINED
    return Ending.WON if prediction != truth and goal in (None, prediction) else Ending.RESISTED
