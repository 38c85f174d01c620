"""The hint for a misspelt word."""

from __future__ import annotations

import unicodedata
from bisect import bisect
from collections.abc import Iterable

_NEARBY = 300  # words tried on each side in the alphabet: comparing is slow, and a spec may be long


def suggest(word: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """A hint that names the closest known word, or "" if none is close."""
    from difflib import get_close_matches  # only bad input pays for the import

    spellings: dict[str, list[str]] = {}
    for name in known:
        if name != word and abs(len(name) - len(word)) <= 8 and len(name) <= 100:
            spellings.setdefault(unicodedata.normalize("NFKC", name).casefold(), []).append(name)
    plain, ordered = unicodedata.normalize("NFKC", word).casefold(), sorted(spellings)
    middle = bisect(ordered, plain)
    nearby = ordered[max(0, middle - _NEARBY) : middle + _NEARBY]
    close = get_close_matches(plain, nearby, n=1, cutoff=cutoff)
    if not close:
        return ""
    # Case counts only between names that differ in nothing else, like `train` and `Train`.
    [name] = get_close_matches(word, spellings[close[0]], n=1, cutoff=0)
    return f"did you mean `{name}`?"
