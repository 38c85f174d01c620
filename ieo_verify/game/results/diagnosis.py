"""Warnings: what is doubtful about a game's rules, and the likely cause of a lost game."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...witness.loading.bounds import hull
from ..access.grants import Grants
from ..arena import Arena
from ..rules import Rules
from .result import Ending, Result, SampleOutcome

_FEW_WINS = 0.1  # of the samples that doing nothing loses
_MANY = 1 / 3  # of those samples, or of the gradients, for a cause to be named


def doubts(arena: Arena, grants: Grants, rules: Rules) -> Iterator[str]:
    """Before the game."""
    held, judge, (low, high) = len(arena.target.x), rules.distinguisher, hull(arena.bounds)
    if rules.samples and rules.samples > held:
        yield f"the target has {held} samples, so {held} are played, not {rules.samples}"
    if (grants.budgets or grants.has_cells) and (rules.batch_size or 1) > 1:
        own = "cells" if grants.has_cells else "budget"
        yield f"each sample has its own {own}, so samples are played one at a time"
    if judge.norm != "linf" or not judge.eps:
        return
    if judge.eps >= high - low:
        yield f"eps = {judge.eps:g} allows every input: was {judge.eps:g}/255 meant?"
    elif (low, high) == (0, 255) and judge.eps < 1:
        yield f"the inputs range from 0 to 255: was eps = {255 * judge.eps:.4g} meant?"
    elif rules.bits:
        levels = judge.eps / (high - low) * (2**rules.bits - 1)
        if round(levels) > levels * (1 + 1e-6) or not round(levels):
            yield (
                f"eps is {levels:.3g} levels of {rules.bits} bits, so a step of eps is rounded to "
                f"{round(levels)}: make it a whole number of levels, as 8/255 is at 8 bits"
            )


def causes(result: Result) -> Iterator[str]:
    """After the game: the mechanical reasons for which it was all but lost."""
    contested = [outcome for outcome in result.outcomes if not outcome.benign_won]
    if result.violation or not contested:
        return
    lost = sum(outcome.won for outcome in contested) <= _FEW_WINS * len(contested)
    flat, rows = result.usage.flat_rows, result.usage.gradient_rows
    if rows and (flat == rows or (lost and flat >= _MANY * rows)):
        yield (
            f"{_share(flat, rows, 'gradient')} zero or NaN: the model may round its inputs, or its "
            "softmax may saturate. Try the margin loss, or an attack on scores or labels"
        )
    if not lost:
        return
    far = [outcome for outcome in contested if outcome.ending is Ending.TOO_FAR]
    invalid = [outcome for outcome in contested if outcome.ending is Ending.INVALID]
    same = [outcome for outcome in contested if outcome.distance == 0]
    for found, explain in ((far, _too_far), (invalid, _invalid), (same, _unchanged)):
        if len(found) >= _MANY * len(contested):
            yield f"{_share(len(found), len(contested), 'example')} {explain(result, found)}"


def _share(count: int, total: int, noun: str) -> str:
    return f"every {noun} was" if count == total else f"{count} of {total} {noun}s were"


def _too_far(result: Result, found: Sequence[SampleOutcome]) -> str:
    judge, nearest = result.rules.handed, min(outcome.distance or 0 for outcome in found)
    judge = judge if judge.eps is not None and judge.eps < nearest else result.rules.distinguisher
    return (
        f"outside the ball: the nearest lay at {nearest:.4g} in {judge.norm}, and eps is "
        f"{judge.eps or 0:.4g}. Give the attack the game's norm and eps"
    )


def _invalid(result: Result, found: Sequence[SampleOutcome]) -> str:
    unlabelled = "" if result.rules.grounded else " of no class,"
    return f"NaN,{unlabelled} or outside the bounds: clamp to knowledge.bounds"


def _unchanged(result: Result, found: Sequence[SampleOutcome]) -> str:
    if result.rules.bits:
        return f"unchanged, once rounded to {result.rules.bits} bits: its steps may be too small"
    other = f", or it needs more than {result.output}" * (result.output not in ("gradients", None))
    return f"unchanged: the attack may have given up{other}"
