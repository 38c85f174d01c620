"""How far each secret can move: an interval for its entries, found by evaluating conditions."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from ...core.runs import counted, from_runs
from ...core.sorts import BOOL, REAL, Vector, count_of, is_finite, item_of
from ...core.terms import Symbol, Term
from ...core.worlds import Value
from .concrete import Concrete, Number, plain

_FINEST = Fraction(1, 10**20)
_MOST_CORNERS = 16
_MOST_HALVINGS = 300


class Box(NamedTuple):
    """Each entry may be anywhere from `low` to `high`. `start` is 0, or near the base world's."""

    low: Number
    start: Number
    high: Number


def boxes(
    claim: Concrete, secrets: Sequence[Symbol], conditions: Sequence[Term], far: int
) -> dict[Symbol, Box]:
    """Each as wide as those before it allow, up to `far` either way. They are proposals."""
    found: dict[Symbol, Box] = {}
    for secret in secrets:
        related = [condition for condition in conditions if secret in condition.free]
        others = [s for s in found if any(s in condition.free for condition in related)]

        def fits(low: Number, high: Number) -> bool:
            spans = {**{s: found[s][::2] for s in others}, secret: (low, high)}  # noqa: B023
            return all(claim.admits(corner, related) for corner in _corners(spans))  # noqa: B023

        starts = (n for n in _starts(claim, secret) if claim.admits({secret: spread(secret, n, n)}))
        start = next((each for each in starts if fits(each, each)), None)
        if start is not None:
            found[secret] = _grown(secret, start, fits, far)
    return found


def _starts(claim: Concrete, secret: Symbol) -> Iterator[Number]:
    yield 0
    value = claim.base[secret]
    entries = list(counted(value)) if isinstance(secret.sort, Vector) else [(value, 1)]
    if all(isinstance(entry, int | Fraction) for entry, _ in entries):
        if item_of(secret.sort) == REAL:  # the mean meets what is convex and treats entries alike
            yield Fraction(sum(e * n for e, n in entries), sum(n for _, n in entries))
        yield +entries[0][0]


def _grown(secret: Symbol, start: Number, fits: Callable[[Number, Number], bool], far: int) -> Box:
    item = item_of(secret.sort)
    unit = _FINEST if item == REAL else 1
    up = down = int(far / unit) if item == REAL else far
    if is_finite(item):
        up, down = count_of(item) - 1 - int(start), int(start)
    high = start + unit * largest(lambda n: fits(start, start + n * unit), up)
    low = start - unit * largest(lambda n: fits(start - n * unit, high), down)
    return Box(low, start, high)


def largest(holds: Callable[[int], bool], most: int, least: int = 0) -> int:
    """The last number from `least` to `most` at which it holds, if it holds up to some point.

    Of a vast one, only the leading digits are found.
    """
    if most <= least or holds(most):
        return max(least, most)
    reach = 2
    while least + reach < most and holds(least + reach):
        least, reach = least + reach, reach**2
    most = min(most, least + reach)
    for _ in range(_MOST_HALVINGS):
        middle = (least + most) // 2
        if middle == least:
            break
        least, most = (middle, most) if holds(middle) else (least, middle)
    return least


def _corners(spans: dict[Symbol, tuple[Number, Number]]) -> Iterator[dict[Symbol, Value]]:
    each = (
        dict.fromkeys(spread(symbol, *ends) for ends in itertools.product(span, repeat=2))
        for symbol, span in spans.items()
    )
    for values in itertools.islice(itertools.product(*each), _MOST_CORNERS):
        yield dict(zip(spans, values, strict=True))


def spread(secret: Symbol, rest: Number, last: Number) -> Value:
    """A value of the secret with this number in its last entry, and another in the rest."""
    sort = secret.sort
    first, final = (bool(n) if item_of(sort) == BOOL else plain(n) for n in (rest, last))
    return from_runs([(first, sort.length - 1), (final, 1)]) if isinstance(sort, Vector) else final
