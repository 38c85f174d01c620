"""Words for sources, draws, transcripts and chances."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

from ...core.draws import law_of
from ...core.shapes import Both, Limit, subshapes
from ...core.sorts import REAL, Sort
from ...core.spec import Side, Spec
from ...core.terms import Symbol
from ...kernel.chance.channels import Tally
from ...kernel.chance.laws import Chance
from ...kernel.chance.sources import sources
from ...language import show, show_shape
from ..verdicts.values import value_text

ROWS = 12  # of one table
_DIGITS = 14  # a longer fraction gives way to its decimals


def source_text(spec: Spec, side: Side, position: int) -> str:
    """The name of the oracle that it is, or else its shape."""
    written, whole = sources(side.shape)[position].written, side.shape
    if len(sources(whole)) == 1 and not any(isinstance(s, Limit | Both) for s in subshapes(whole)):
        return side.text
    names = (name for name, oracle in spec.oracles.items() if oracle.shape is written)
    return next(names, None) or show_shape(written, spec)


def law_text(spec: Spec, draw: Symbol) -> str:
    law = law_of(draw)
    parameters = ", ".join(show(term, spec) for term in law.parameters) or "0, 1"
    keys = ", ".join(show(term, spec) for term in law.keys or ())
    kept = "" if law.keys is None else f", once for each {keys}" if keys else ", once"
    return f"{draw.name} from {law.name}({parameters}){kept}"


def chance_text(chance: Chance, beside: Chance | None = None) -> str:
    """Exact if that is short, or if rounding would hide that it differs from `beside`."""
    exact = value_text(chance, REAL, beside=beside)
    if not isinstance(chance, Fraction) or len(exact) <= _DIGITS:
        return exact
    for digits in (4, 8, 16):
        rounded = f"{float(chance):.{digits}g}"
        if beside is None or beside == chance or rounded != f"{float(beside):.{digits}g}":
            return f"≈{rounded}"
    return exact


def answer_text(answer: Sequence[Chance], sorts: Sequence[Sort]) -> str:
    values = ", ".join(map(value_text, answer, sorts))
    return f"({values})" if len(sorts) > 1 else values


def transcript_text(transcript: Sequence[Tally], sorts: Sequence[Sequence[Sort]]) -> str:
    """`0 ×2, 1; true`: the answers of each batch, in any order."""
    batches = (
        ", ".join(answer_text(answer, own) + f" ×{n}" * (n > 1) for answer, n in tally)
        for tally, own in zip(transcript, sorts, strict=True)
        if own
    )
    return "; ".join(batches) or "nothing"


def elided(rows: Sequence[Sequence[str]], whole: bool) -> list[Sequence[str]]:
    more = len(rows) - ROWS
    return [*rows] if whole or more <= 1 else [*rows[:ROWS], [f"… and {more} more"]]
