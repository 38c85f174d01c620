"""The statements of a bundled library, kept between runs: most of its load is Lark's work."""

from __future__ import annotations

import pickle
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from .sources import LIBRARIES
from .store import fetch, grammar_file, keep, places_for
from .syntax import Statement, Unparsed
from .text import Text

Statements = tuple[Statement | Unparsed, ...]


@lru_cache(len(LIBRARIES) + 1)  # and the text that imports them all
def library_statements(content: str, name: str) -> Statements:
    stem = name.partition(".")[0].strip("<>")
    return stored_statements(content, name, places_for(f".{stem}"))


def stored_statements(content: str, name: str, places: Sequence[Path]) -> Statements:
    here = Path(__file__).parent
    sources = [grammar_file(), here.parent / "limits.py", *sorted(here.glob("*.py"))]
    stamp = b"".join(source.read_bytes() for source in sources)
    if stored := fetch(places, stamp):
        # A certificate brings its own text of a library, so a checksum would not do for that.
        key, statements = pickle.loads(stored)
        if key == (content, name):
            return tuple(statements)
    from .parsing import parse_statements

    statements = tuple(parse_statements(Text(content, name)))
    keep(places, stamp, pickle.dumps(((content, name), statements)))
    return tuple(statements)
