"""A Hasse diagram as something to draw, in any of six formats."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..core.errors import Diagnostic, InputError
from ..core.files import write_whole
from .graphviz import dot, inline_svg, rendered
from .mermaid import mermaid
from .tikz import tikz

_PREVIEW_LINES = 1000


@dataclass(frozen=True)
class Node:
    """A box. Its lines are plain text, in every format."""

    lines: tuple[str, ...]
    highlighted: bool = False


@dataclass(frozen=True)
class Picture:
    """Edges and undecided pairs are positions in `nodes`, the lower one first."""

    nodes: tuple[Node, ...]
    edges: tuple[tuple[int, int], ...]
    undecided: tuple[tuple[int, int], ...] = ()

    @property
    def doubts(self) -> tuple[tuple[int, int, bool], ...]:
        """Each undecided pair once, and whether it is undecided in the other direction too."""
        pairs = set(self.undecided)
        return tuple(
            (low, high, both)
            for low, high in self.undecided
            for both in [low != high and (high, low) in pairs]
            if not both or low < high
        )

    @property
    def legend(self) -> str:
        return "dashed arrow from P to Q: undecided whether P is below Q" if self.undecided else ""

    def svg(self) -> str:
        """A bare `<svg>` element, to stand inside HTML."""
        return inline_svg(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the format that the file's suffix names."""
        write_whole(path, writer_for(path)(self))

    def preview(self) -> str | None:
        """The SVG for a notebook, unless it is so large that showing a value would mean a wait."""
        return self.svg() if len(self.edges) + len(self.undecided) <= _PREVIEW_LINES else None

    _repr_svg_ = preview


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
