"""Tables as Markdown and CSV, in which a user's text stays text."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass


class Code(str):
    """A cell that Markdown sets in a fixed-width font."""


@dataclass(frozen=True)
class Listing:
    """An order as a table. `scope` says what all of its rows rest on."""

    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    scope: str

    def markdown(self) -> str:
        return markdown_table(self.header, self.rows, f"Neighbours are {self.scope}.")

    def csv(self) -> bytes:
        rows = [(*self.header, "Scope"), *((*row, self.scope) for row in self.rows)]
        # Without a byte-order mark, Excel garbles every letter outside ASCII.
        return csv_table(map(no_formula, row) for row in rows).encode("utf-8-sig")


def markdown_table(
    header: Sequence[str], rows: Iterable[Sequence[str]], caption: str, numbers: int = 0
) -> str:
    """The last `numbers` columns are aligned to the right."""
    rule = ["---"] * (len(header) - numbers) + ["---:"] * numbers
    cells = [map(_markdown, header), rule, *(map(_markdown, row) for row in rows)]
    lines = ["| " + " | ".join(row) + " |" for row in cells]
    return "\n".join([*lines, "", _markdown(caption)]) + "\n"


def _markdown(cell: str) -> str:
    text = " ".join(cell.split())
    if isinstance(cell, Code) and re.fullmatch(r"[^`\\]+", text):
        return "`" + text.replace("|", "\\|") + "`"
    return re.sub(r"[\\`*_\[\]<>|~$#]|&(?=\S)", r"\\\g<0>", text)


def csv_table(rows: Iterable[Iterable[str]]) -> str:
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows(rows)
    return out.getvalue()


def no_formula(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return "'" + text if text.startswith(("=", "+", "-", "@")) else text
