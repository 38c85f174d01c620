"""Pairs of vectors that tend to tell outputs of a classifier apart, simplest first.

Some have rational entries. Others are logarithms of rationals: two rational vectors can share a
probability only by having the same entries, so these are needed to move probability mass about.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache

from ...core.worlds import Value
from ...kernel import reals

Values = tuple[Value, ...]

_HEAD = 5  # the entries that vary; the others repeat one small value
_TINY = Fraction(1, 1000)
_LOGITS = ((1, 0, 0, 0, 0, 0), (3, 2, 1, 0, -1, -2), (1, 3, 2, 0, -1, -2))
_WEIGHTS = (
    (16, 8, 4, 2, 1),
    (4, 16, 8, 2, 1),
    (35, 30, 27, 5, 2),
    (26, 25, 24, 22, 2),
    (2, 13, 4, 3, 1),
)
# Weights with the same sum, and with the same entropy or the same sum of squares.
_AS_SPREAD = (((9, 8, 1), (12, 3, 3)), ((4, 4, 1), (5, 2, 2)))


def pairs(length: int, temperature: Fraction) -> Iterator[tuple[Values, Values]]:
    """For a vector that is divided by the temperature before its softmax is taken."""
    if temperature == 1:
        return _pairs(length)
    return ((_times(u, temperature), _times(v, temperature)) for u, v in _pairs(length))


def _pairs(length: int) -> Iterator[tuple[Values, Values]]:
    head = min(length, _HEAD)
    logits = [(*base[:head], *[base[-1]] * (length - head)) for base in _LOGITS]
    logits += (
        _times(base, factor)
        for factor in (_TINY, 5, Fraction(1, 4), Fraction(1, 2), 2)
        for base in logits[1:3]
    )
    small = Fraction(1, 2 * max(1, length - head))
    weights = [(*base[:head], *[small] * (length - head)) for base in _WEIGHTS]
    streams = [
        *(_moves(base, head) for base in logits),
        *(((_logs(base), _logs(moved)) for base, moved in _transfers(w, head)) for w in weights),
        ((_shares(base), _shares(moved)) for base, moved in _transfers(weights[0], head)),
        _late_swaps(length),
        _as_spread(length, small),
    ]
    # The first two bases go ahead, since they give the most readable counterexamples.
    early = itertools.chain(itertools.islice(streams[0], 3), itertools.islice(streams[1], 6))
    # Other functions default to class 0, so move that one while it ranks low.
    early = itertools.chain(
        early, [(_logs(weights[-1]), _logs(_swapped(weights[-1], 0, head - 1)))]
    )
    mixed = (pair for row in itertools.zip_longest(*streams) for pair in row if pair)
    return (pair for pair in itertools.chain(early, mixed) if pair[0] != pair[1])


def _moves(base: Values, head: int) -> Iterator[tuple[Values, Values]]:
    yield base, _times(base, 2)
    yield from ((base, _swapped(base, 0, 1)) for _ in range(head > 1))
    yield base, tuple(entry + 1 for entry in base)
    for kept in range(2, head):
        yield base, (*base[:kept], *[min(base[:kept])] * (len(base) - kept))
        yield base, (*base[:kept], *[min(base) - 5] * (len(base) - kept))
    places = sorted(itertools.combinations(range(head), 2), key=lambda p: (p[1] - p[0], p))
    yield from ((base, _swapped(base, i, j)) for i, j in places[1:])
    for amount, i in itertools.product((Fraction(-1, 2), _TINY, 3, -3), range(head)):
        yield base, (*base[:i], base[i] + amount, *base[i + 1 :])


def _transfers(base: Values, head: int) -> Iterator[tuple[Values, Values]]:
    places = sorted(
        itertools.permutations(range(head), 2), key=lambda p: (abs(p[1] - p[0]), max(p))
    )
    for share, (i, j) in itertools.product((Fraction(1, 4), Fraction(7, 8), _TINY), places):
        moved = list(base)
        moved[i], moved[j] = base[i] * (1 - share), base[j] + base[i] * share
        yield base, tuple(moved)
    yield from ((base, _swapped(base, i, j)) for i, j in places if i < j)
    if head > 2:  # the same gap between the first two, at another ratio
        gain = Fraction(base[2]) / 4
        yield base, (base[0] + gain, base[1] + gain, base[2] - 2 * gain, *base[3:])


def _as_spread(length: int, small: Fraction) -> Iterator[tuple[Values, Values]]:
    for pair, form in itertools.product(_AS_SPREAD if length > 2 else (), (_logs, _shares)):
        base, moved = (form((*weights, *[small] * (length - 3))) for weights in pair)
        yield base, moved


def _late_swaps(length: int) -> Iterator[tuple[Values, Values]]:
    base = tuple(max(0, 4 * _HEAD - i) for i in range(length))
    for i in range(_HEAD - 1, min(length, 4 * _HEAD) - 1):
        yield base, _swapped(base, i, i + 1)


def _swapped(base: Sequence[Value], i: int, j: int) -> Values:
    moved = list(base)
    moved[i], moved[j] = base[j], base[i]
    return tuple(moved)


def _times(base: Values, factor: int | Fraction) -> Values:
    return tuple(reals.bounded(entry * factor) for entry in base)


def _shares(weights: Values) -> Values:
    return _times(weights, 1 / Fraction(sum(weights)))


def _logs(weights: Values) -> Values:
    return tuple(map(_log, weights))


_log = cache(reals.log)
