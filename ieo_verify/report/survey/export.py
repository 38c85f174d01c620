"""Tables as LaTeX, Markdown and CSV."""

from __future__ import annotations

import enum
import re
from collections.abc import Sequence

from ...draw.latex import latex
from ...draw.tables import csv_table, markdown_table, no_formula
from ...survey.records import CREDIT
from .tables import NO_KNOWLEDGE, Table


class Format(enum.StrEnum):
    LATEX = "latex"
    MARKDOWN = "markdown"
    CSV = "csv"


SUFFIXES = {".tex": Format.LATEX, ".md": Format.MARKDOWN, ".csv": Format.CSV}


def exported(table: Table, form: Format) -> str:
    match form:
        case Format.LATEX:
            return _latex(table)
        case Format.MARKDOWN:
            return _markdown(table)
        case Format.CSV:
            return _csv(table)


def _latex(table: Table) -> str:
    def line(cells: Sequence[str]) -> str:
        # The braces keep a leading [ or * from being read as an argument of the \\ before it.
        text = " & ".join(map(_latex_cell, cells))
        return "      " + "{}" * text.startswith(("[", "*")) + text + r" \\"

    alignment = "l" * (len(table.header) - table.numbers) + "r" * table.numbers
    caption = f"{table.caption}, in the framework of Fenaux and Kerschbaum. {table.note}".strip()
    lines = [
        r"% Needs \usepackage{booktabs,graphicx}.",
        f"% Please cite {CREDIT}.",
        r"\begin{table}",
        r"  \centering",
        rf"  \caption{{{latex(caption)}}}",
        r"  \resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"    \begin{{tabular}}{{{alignment}}}",
        r"      \toprule",
        line(table.header),
        r"      \midrule",
        *map(line, table.rows),
        r"      \bottomrule",
        r"    \end{tabular}%",
        "  }",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _latex_cell(text: str) -> str:
    if text == NO_KNOWLEDGE:
        return r"$\emptyset$"
    if norm := re.fullmatch(r"l(∞|[0-9]+)", text):
        return r"$\ell_{" + norm[1].replace("∞", r"\infty") + "}$"
    return latex(text)


def _markdown(table: Table) -> str:
    caption = f"{table.caption}, in the framework of {CREDIT}. {table.note}"
    return markdown_table(table.header, table.rows, caption, table.numbers)


def _csv(table: Table) -> str:
    words = len(table.header) - table.numbers
    # A mark would turn a number into text, so a column of its own has the marks.
    marks = bool(table.note)
    rows = [[*map(no_formula, table.header), *["Borrowed benign rate"] * marks]]
    for row in table.rows:
        numbers = [cell.rstrip("*") for cell in row[words:]]
        borrowed = "no" if numbers == list(row[words:]) else "yes"
        rows.append([*map(no_formula, row[:words]), *numbers, *[borrowed] * marks])
    return csv_table(rows)
