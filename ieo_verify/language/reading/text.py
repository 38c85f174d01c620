"""A file's characters, however they were saved, and places among them."""

from __future__ import annotations

import json
import re
from bisect import bisect_right
from itertools import accumulate

from ...core.errors import Diagnostic, InputError, Span

_LINE_END = re.compile("\r{0,2}\n|[\r\x85\u2028\u2029]")
_INDENT = re.compile(r"\s*")


class Text:
    """The content has plain line ends, and no byte-order mark or end-of-file mark."""

    def __init__(self, content: str, file: str) -> None:
        self.file = file
        self.content = _LINE_END.sub("\n", content.lstrip("\ufeff").rstrip("\x1a"))
        self.lines = self.content.split("\n")
        self._starts = [0, *accumulate(len(line) + 1 for line in self.lines[:-1])]

    def line_of(self, offset: int) -> int:
        return bisect_right(self._starts, offset)

    def span(self, start: int, end: int) -> Span:
        line = self.line_of(start)
        source, before = self.lines[line - 1], start - self._starts[line - 1]
        width = max(1, min(end - start, len(source) - before))
        return Span(self.file, line, before + 1, source, width)

    def comment_above(self, offset: int) -> str:
        """The `#` lines just above this place, as one line. A rule like `# ----` ends them."""
        own = self.line_of(offset) - 1
        if not _INDENT.fullmatch(self.content, self._starts[own], offset):
            return ""
        found: list[str] = []
        for number in range(own - 1, -1, -1):
            line = self.lines[number].strip()
            if not line.startswith("#") or "---" in line:
                break
            found.append(line.lstrip("#"))
        return " ".join(" ".join(reversed(found)).split())


def decode(data: bytes, file: str) -> str:
    """Read UTF-8, UTF-16 or UTF-32. No 8-bit encoding is guessed: they cannot be told apart."""
    encoding = json.detect_encoding(data)
    try:
        content = data.decode(encoding)
    except UnicodeDecodeError as error:
        offset = len(Text(error.object[: error.start].decode(encoding), file).content)
        span = Text(data.decode(encoding, "replace"), file).span(offset, offset + 1)
        name = encoding[:6].upper().rstrip("-")
        message = f"this is not {name} text: byte 0x{error.object[error.start]:02X}"
        raise InputError(Diagnostic(message, span, "save the file as UTF-8")) from None
    if "\0" in content:
        text = Text(content, file)
        span = text.span(text.content.index("\0"), 0)
        hint = "remove it; a spec is plain text, saved as UTF-8"
        raise InputError(Diagnostic("a NUL byte: this is a binary or damaged file", span, hint))
    return content
