"""Bad input, as values with a place and a cause."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Span:
    """A place in a user's text. Lines and columns count from 1; `source` is the whole line."""

    file: str
    line: int
    column: int
    source: str = ""
    width: int = 1


@dataclass(frozen=True, slots=True)
class Diagnostic:
    message: str
    span: Span | None = None
    hint: str = ""

    def __str__(self) -> str:
        span = self.span
        place = f"{span.file}:{span.line}:{span.column}: " if span else ""
        lines = [place + self.message]
        if span and span.source:
            start = max(0, span.column - 61) if len(span.source) > 120 else 0
            shown = span.source[start : start + 120]
            shown = "".join(c if c.isprintable() else " " for c in shown)
            before = span.column - 1 - start
            width = max(1, min(span.width, len(shown) - before))
            lines += ["  " + shown, "  " + " " * before + "^" * width]
        if self.hint:
            lines.append("hint: " + self.hint)
        return "\n".join(lines)


class InputError(Exception):
    """The input cannot be used. `str()` gives every diagnostic, ready to show."""

    def __init__(self, *diagnostics: Diagnostic | str) -> None:
        self.diagnostics = tuple(Diagnostic(d) if isinstance(d, str) else d for d in diagnostics)
        super().__init__("\n".join(map(str, self.diagnostics)))
