"""Lark's parser for the grammar, with its tables kept between runs."""

from __future__ import annotations

import contextlib
import importlib.util
import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from lark import Lark

from .syntax import Node, Token

_PACKAGE = Path(__file__).parent.parent


def grammar_file() -> Path:
    """In a wheel the grammar lies inside the package; in a checkout, beside it."""
    inside = _PACKAGE / "grammar" / "ieo.lark"
    return inside if inside.is_file() else _PACKAGE.parent / "grammar" / "ieo.lark"


@cache
def parser() -> Lark:
    """Building the tables takes longer than the rest of a small check, so they are cached.

    The cache is a pickle. It lies with this module's bytecode, which is trusted as much, and
    never in the shared temporary folder that Lark would pick. Lark builds it again if it is
    damaged, or if the grammar or a version changed, and does without if it cannot write.
    """
    stored = Path(importlib.util.cache_from_source(__file__)).with_suffix(".lalr")
    with contextlib.suppress(OSError):
        os.makedirs(stored.parent, exist_ok=True)
    return build_parser(stored)


def build_parser(stored: Path) -> Lark:
    return Lark(
        grammar_file().read_text(encoding="utf-8"),
        parser="lalr",
        lexer="basic",
        start=["start", "expression"],
        keep_all_tokens=True,
        maybe_placeholders=False,
        tree_class=_Tree,
        cache=str(stored),
    )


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
    return Node(kind, children, tokens, found[0].start, found[-1].end, depth)
