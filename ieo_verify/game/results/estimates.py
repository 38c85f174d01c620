"""Rates and their differences, with 95% confidence intervals."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean, stdev

CONFIDENCE = 0.95
_Z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)


@dataclass(frozen=True)
class Estimate:
    """A measured value, and the ends of its 95% confidence interval."""

    value: float
    low: float
    high: float

    def __abs__(self) -> Estimate:
        nearest = max(self.low, -self.high, 0.0)
        return Estimate(abs(self.value), nearest, max(abs(self.low), abs(self.high)))


def rate(trials: Sequence[bool]) -> Estimate:
    """The share of successes, with Wilson's interval, which stays honest at 0 and at 1."""
    n, hits = len(trials), sum(trials)
    centre = (hits + _Z**2 / 2) / (n + _Z**2)
    half = _Z * math.sqrt(hits * (n - hits) / n + _Z**2 / 4) / (n + _Z**2)
    return Estimate(hits / n, centre - half if hits else 0.0, centre + half if hits < n else 1.0)


def difference(
    first: Sequence[bool], second: Sequence[bool], scale: Callable[[float], float] = float
) -> Estimate:
    """scale(rate of first) − scale(rate of second), for trials on the same samples.

    `scale` must be increasing. The interval is Newcombe's for paired rates (Statistics in
    Medicine 17, 1998, method 10), which combines the two Wilson intervals.
    """
    a, b, phi = rate(first), rate(second), _correlation(first, second)
    p, q = scale(a.value), scale(b.value)

    def reach(u: float, v: float) -> float:
        return math.sqrt(max(u * u - 2 * phi * u * v + v * v, 0.0))

    return Estimate(
        p - q,
        p - q - reach(p - scale(a.low), scale(b.high) - q),
        p - q + reach(scale(a.high) - p, q - scale(b.low)),
    )


def _correlation(first: Sequence[bool], second: Sequence[bool]) -> float:
    n, a, b = len(first), sum(first), sum(second)
    both = sum(u and v for u, v in zip(first, second, strict=True))
    excess, spread = n * both - a * b, math.sqrt(a * (n - a) * b * (n - b))
    if not spread:
        return 0.0
    return (max(excess - n / 2, 0.0) if excess > 0 else excess) / spread


def relative_score(wins: Sequence[bool], benign_wins: Sequence[bool]) -> Estimate:
    """Definition 15: ESR² − (benign ESR)²."""
    return difference(wins, benign_wins, lambda p: p * p)


def mean(counts: Sequence[float]) -> Estimate:
    """The mean of counts, with the normal interval."""
    centre = fmean(counts)
    half = _Z * stdev(counts) / math.sqrt(len(counts)) if len(counts) > 1 else 0.0
    return Estimate(centre, max(centre - half, 0.0), centre + half)


def exceeds(first: Sequence[bool], second: Sequence[bool]) -> bool:
    """Whether `first` succeeds more often than chance explains: McNemar's exact test, at 2.5%."""
    pairs = list(zip(first, second, strict=True))
    ahead = sum(u and not v for u, v in pairs)
    behind = sum(v and not u for u, v in pairs)
    if ahead <= behind:
        return False
    split = ahead + behind
    tail: float = sum(math.comb(split, k) for k in range(behind + 1)) / 2**split
    return tail <= (1 - CONFIDENCE) / 2
