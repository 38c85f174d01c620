"""The formats in which an order is written: as a picture, or as a table."""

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
from .tables import Listing
from .tikz import tikz

_PREVIEW_LINES = 1000

_PICTURES: dict[str, Callable[[Picture], str | bytes]] = {
    ".svg": partial(rendered, kind="svg"),
    ".png": partial(rendered, kind="png"),
    ".pdf": partial(rendered, kind="pdf"),
    ".dot": dot,
    ".mmd": mermaid,
    ".tex": tikz,
}
_TABLES: dict[str, Callable[[Listing], str | bytes]] = {
    ".md": Listing.markdown,
    ".csv": Listing.csv,
}


def format_of(path: str | os.PathLike[str]) -> str:
    """Raises InputError for a file that no order can go to: call it before a long run."""
    target = Path(path)
    if target.suffix.lower() not in _PICTURES | _TABLES:
        hint = f"end the name with one of {', '.join(_PICTURES | _TABLES)}"
        raise InputError(Diagnostic(f"{path}: not a format for pictures or tables", hint=hint))
    if not os.path.isdir(target.parent):
        raise InputError(f"{path}: cannot write: there is no folder {target.parent}")
    return target.suffix.lower()


def is_table(path: str | os.PathLike[str]) -> bool:
    return format_of(path) in _TABLES


def save(shown: Picture | Listing, path: str | os.PathLike[str]) -> None:
    """Write the format that the file's suffix names."""
    kind = format_of(path)
    write_whole(
        path, _TABLES[kind](shown) if isinstance(shown, Listing) else _PICTURES[kind](shown)
    )


def preview(picture: Picture) -> str | None:
    """The SVG for a notebook, unless it is so large that showing a value would mean a wait."""
    lines = len(picture.edges) + len(picture.undecided)
    return inline_svg(picture) if lines <= _PREVIEW_LINES else None
