"""The least and the greatest that the assumptions let a number be."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable
from fractions import Fraction

from ...core.formulas import connected
from ...core.sorts import INT, is_numeric
from ...core.terms import Op, Term, build, literal, subterms
from ...logic.flatten import at_most
from .rounds import Round

Number = int | Fraction

_MOST_NUMERALS = 12
_HUGE = 2**64


def interval(within: Round, term: Term) -> tuple[Number, Number] | None:
    most = greatest(within, term)
    opposite = None if most is None else greatest(within, build(Op.NEG, term))
    return None if most is None or opposite is None else (-opposite, most)


def greatest(within: Round, term: Term) -> Number | None:
    """The least bound among the integers and the numbers that the spec suggests; None if none."""

    def bounds(number: Number) -> bool:
        return within.holds(at_most(term, literal(number)))

    likely = _likely(within, term)
    if not bounds(likely[-1]):
        return None
    position = first(lambda n: bounds(likely[n]), 0, len(likely) - 1)
    found, under = likely[position], math.ceil(likely[position]) - 1
    lowest = math.floor(likely[position - 1]) + 1 if position else under + 1
    if lowest <= under and bounds(under):
        return first(bounds, lowest, under)
    return math.floor(found) if term.sort == INT else found


def _likely(within: Round, term: Term) -> list[Number]:
    related = connected([a.formula for a in within.problem.spec.assumptions], [term])
    written = (t.ref for t in subterms(*related, term) if t.op is Op.VALUE and is_numeric(t.sort))
    numerals = [0, *itertools.islice(written, _MOST_NUMERALS)]
    pairs = itertools.product(numerals, repeat=2)
    sizes = {number for a, b in pairs for number in (a + b, a - b, a * b)}
    sizes.add(_HUGE * math.ceil(max(1, *sizes)))
    return sorted({*sizes, *(-size for size in sizes)})


def first(holds: Callable[[int], bool], low: int, high: int, guess: int | None = None) -> int:
    """The first of the integers from low to high that passes. All later ones do, high included."""
    guesses = [] if guess is None else [guess - 1, guess]
    while low < high:
        tried = guesses.pop() if guesses else (low + high) // 2
        if low <= tried < high:
            low, high = (low, tried) if holds(tried) else (tried + 1, high)
    return high
