"""The sentence that sums up both directions between two oracles."""

from __future__ import annotations

from ...core.tolerance import Tolerance, within_text

# By the verdicts on low ⊑ high and on high ⊑ low: what is known, and what is not.
_HEADLINES = {
    ("proved", "proved"): ("{} and {} are equivalent", ""),
    ("proved", "refuted"): ("{} is strictly below {}", ""),
    ("refuted", "proved"): ("{} is strictly above {}", ""),
    ("refuted", "refuted"): ("{} and {} are incomparable", ""),
    ("proved", "unknown"): ("{} is below {}", "; whether strictly is unknown"),
    ("unknown", "proved"): ("{} is above {}", "; whether strictly is unknown"),
    ("refuted", "unknown"): ("{} is not below {}", "; whether it is above is unknown"),
    ("unknown", "refuted"): ("{} is not above {}", "; whether it is below is unknown"),
    ("unknown", "unknown"): ("The order of {} and {} is unknown", ""),
}


def headline(
    low: str,
    high: str,
    forward: str,
    backward: str,
    sizes: str = "",
    within: Tolerance | None = None,
) -> str:
    """`forward` and `backward` are `proved`, `refuted` or `unknown`. `sizes` is `classes = 3`."""
    known, unknown = _HEADLINES[forward, backward]
    at = f" at {sizes}" if sizes else ""
    return known.format(low, high) + within_text(within) + at + unknown
