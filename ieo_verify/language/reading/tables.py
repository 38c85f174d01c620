"""Lark's parser for the grammar, with its tables kept between runs."""

from __future__ import annotations

import contextlib
import importlib.util
import io
import os
import zlib
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

import lark

from ...core.errors import InputError
from ...core.files import write_whole
from .syntax import Node, Token

_PACKAGE = Path(__file__).parents[2]


def grammar_file() -> Path:
    """In a wheel the grammar lies inside the package; in a checkout, beside it."""
    inside = _PACKAGE / "grammar" / "ieo.lark"
    return inside if inside.is_file() else _PACKAGE.parent / "grammar" / "ieo.lark"


@cache
def parser() -> lark.Lark:
    """Building the tables takes longer than the rest of a small check, so they are stored.

    They are a pickle, so they lie only in the user's cache folder or with this module's bytecode.
    Lark's own cache would use the shared temporary folder, and is not written in one step.
    """
    bytecode = Path(importlib.util.cache_from_source(__file__)).with_suffix(".lalr")
    own = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))
    places = [bytecode, own / "ieo_verify" / bytecode.name]
    if grammar_file().is_relative_to(_PACKAGE):
        places.reverse()  # pip would leave a file behind that it did not install
    return stored_parser([place for place in places if place.is_absolute()])


def stored_parser(places: Sequence[Path]) -> lark.Lark:
    """From the first place with a sound copy; or built, and kept in the first that takes it."""
    grammar = grammar_file().read_bytes()
    # This file is part of the stamp because it holds the options and the class of the trees.
    stamp = zlib.crc32(grammar + lark.__version__.encode() + Path(__file__).read_bytes())
    for place in places:
        with contextlib.suppress(OSError):
            if _is_trusted(place):
                stored = place.read_bytes()
                if stored[:4] == _checksum(stored[4:], stamp):
                    return lark.Lark.load(io.BytesIO(stored[4:]))
    built = lark.Lark(
        grammar.decode(),
        parser="lalr",
        lexer="basic",
        keep_all_tokens=True,
        maybe_placeholders=False,
        tree_class=_Tree,
    )
    pickled = io.BytesIO()
    built.save(pickled)
    _store(_checksum(pickled.getvalue(), stamp) + pickled.getvalue(), places)
    return built


def _store(data: bytes, places: Iterable[Path]) -> None:
    for place in places:
        with contextlib.suppress(OSError, InputError):
            place.parent.mkdir(parents=True, exist_ok=True)
            if not place.is_symlink():
                write_whole(place, data)
                return


def _is_trusted(place: Path) -> bool:
    """Whether it is a file of this user's, or of whoever installed this code."""
    owners = (os.stat(__file__).st_uid, os.getuid() if hasattr(os, "getuid") else 0)
    return place.is_file() and place.stat().st_uid in owners


def _checksum(data: bytes, stamp: int) -> bytes:
    return zlib.crc32(data, stamp).to_bytes(4)


class _Tree:
    """What Lark builds for a rule. It needs `children` to splice in rules like `_items`."""

    __slots__ = ("children", "node")

    def __init__(self, rule: str, children: list[_Tree | Token]) -> None:
        self.children = children
        if not rule.startswith("_"):
            self.node = _node(str(rule), children)


def _node(kind: str, parts: Sequence[_Tree | Token]) -> Node:
    found = [part.node if isinstance(part, _Tree) else part for part in parts]
    nodes = [part for part in found if isinstance(part, Node)]
    children = tuple([node.children[0] if node.kind == "group" else node for node in nodes])
    tokens = tuple([part for part in found if isinstance(part, Token)])
    depth = 1 + max([child.depth for child in children], default=0)
    if kind == "if" and children[2].kind == "if":  # `else if` continues a run
        depth = max(1 + children[0].depth, 1 + children[1].depth, children[2].depth)
    return Node(kind, children, tokens, found[0].start, found[-1].end, depth)
