"""What leaves the command line: text, JSON and exit codes."""

from __future__ import annotations

import codecs
import contextlib
import enum
import io
import itertools
import json
import os
import re
import sys
from collections.abc import Mapping
from typing import Any

from ..core.errors import InputError


class Exit(enum.IntEnum):
    """The first three have the names of the `Status` that they report."""

    HOLDS = 0
    FAILS = 1
    UNKNOWN = 3
    BAD_INPUT = 2
    INTERNAL_ERROR = 70  # EX_SOFTWARE
    INTERRUPTED = 130  # as if killed by SIGINT
    BROKEN_PIPE = 141  # as if killed by SIGPIPE


_MOST_PIECES = 20_000  # of JSON at a time: long vectors would otherwise take hundreds of megabytes
_ASCII = {"⊑": "<=", "⋢": "!<=", "…": "...", "≠": "!=", "≈": "~", "→": "->", "×": "x", "∞": "inf"}
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_VERDICT = re.compile(r"(?m)(?:^|(?<=: ))(holds|fails|unknown|proved|refuted)(?=$|  | \()")
_COLOURS = {"holds": "green", "proved": "green", "fails": "red", "refuted": "red"}


def prepare_streams() -> None:
    """Let a terminal that lacks a character show a stand-in, and let a closed stream be silent."""
    codecs.register_error("ieo", _stand_in)
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:
            setattr(sys, name, io.StringIO())
        elif isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="ieo")


def _stand_in(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    missing = error.object[error.start : error.end]
    return "".join(_ASCII.get(c) or ascii(c)[1:-1] for c in missing), error.end


def say(text: str = "") -> None:
    """Print plain text. It is never read as markup, and its control characters are spelt out."""
    text = _inert(text)
    if sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb":
        from typer import style

        text = _VERDICT.sub(lambda m: style(m[0], _COLOURS.get(m[0], "yellow"), bold=True), text)
    _write(text)


def export(text: str) -> None:
    """Print what is meant for a file: in UTF-8, whatever the code page, and with no colour."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="ieo")
    _write(_inert(text))


def emit(data: Mapping[str, Any]) -> None:
    """Print the one JSON object of `--json`. It is ASCII, so any terminal passes it unchanged."""
    pieces = json.JSONEncoder(indent=2, allow_nan=False).iterencode(data)
    while batch := "".join(itertools.islice(pieces, _MOST_PIECES)):
        _write(batch, end="")
    _write("")


def complain(text: str) -> None:
    """Print to stderr, if anyone is there."""
    with contextlib.suppress(OSError):
        print(_inert(text), file=sys.stderr, flush=True)


def drop_output() -> None:
    """Stop Python from failing again when it flushes stdout on the way out."""
    with contextlib.suppress(OSError, ValueError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _inert(text: str) -> str:
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def _write(text: str, end: str = "\n") -> None:
    try:
        print(text, end=end, flush=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        drop_output()
        raise InputError(f"cannot write the output: {error.strerror}") from error
