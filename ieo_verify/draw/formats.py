"""The formats in which a picture is written."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from ..core.errors import Diagnostic, InputError
from ..core.files import write_whole
from .graphviz import dot, inline_svg, rendered
from .mermaid import mermaid
from .picture import Picture
from .tikz import tikz

_PREVIEW_LINES = 1000

_WRITERS: dict[str, Callable[[Picture], str | bytes]] = {
    ".svg": partial(rendered, kind="svg"),
    ".png": partial(rendered, kind="png"),
    ".pdf": partial(rendered, kind="pdf"),
    ".dot": dot,
    ".mmd": mermaid,
    ".tex": tikz,
}


def writer_for(path: str | os.PathLike[str]) -> Callable[[Picture], str | bytes]:
    """Raises InputError for a file that no picture can go to: call it before a long run."""
    target = Path(path)
    if target.suffix.lower() not in _WRITERS:
        hint = f"end the name with one of {', '.join(_WRITERS)}"
        raise InputError(Diagnostic(f"{path}: not a format for pictures", hint=hint))
    if not os.path.isdir(target.parent):
        raise InputError(f"{path}: cannot write: there is no folder {target.parent}")
    return _WRITERS[target.suffix.lower()]


def save(picture: Picture, path: str | os.PathLike[str]) -> None:
    """Write the format that the file's suffix names."""
    write_whole(path, writer_for(path)(picture))


def preview(picture: Picture) -> str | None:
    """The SVG for a notebook, unless it is so large that showing a value would mean a wait."""
    lines = len(picture.edges) + len(picture.undecided)
    return inline_svg(picture) if lines <= _PREVIEW_LINES else None
