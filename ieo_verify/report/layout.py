"""Laying out plain text."""

from __future__ import annotations

import textwrap
import unicodedata
from collections.abc import Iterable, Sequence

WIDTH = 100


def indent(lines: Iterable[str], depth: int = 1) -> list[str]:
    return ["  " * depth + line if line else line for line in lines]


def columns(rows: Sequence[Sequence[str]]) -> list[str]:
    """Rows with their cells aligned. A row's last cell widens no column, so headings fit in."""
    widths: dict[int, int] = {}
    for row in rows:
        for position, cell in enumerate(row[:-1]):
            widths[position] = max(widths.get(position, 0), _width(cell))
    return [
        "".join(
            [
                *(cell + " " * (widths[i] - _width(cell) + 3) for i, cell in enumerate(row[:-1])),
                *row[-1:],
            ]
        ).rstrip()
        for row in rows
    ]


def wrap(text: str) -> list[str]:
    """A paragraph, short enough to be indented, whose later lines hang."""
    return textwrap.wrap(
        text, WIDTH - 6, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
    )


def shorten(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1].rstrip() + "…"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count} {noun if count == 1 else plural or noun + 's'}"


def _width(text: str) -> int:
    wide = sum(unicodedata.east_asian_width(c) in "WF" for c in text)
    return len(text) + wide - sum(bool(unicodedata.combining(c)) for c in text)
