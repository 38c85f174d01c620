"""Lark's parser for the grammar, with its tables kept between runs."""

from __future__ import annotations

import io
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import lark

from .store import fetch, grammar_file, keep, places_for
from .syntax import Node, Token


@cache
def parser() -> lark.Lark:
    """Building the tables takes longer than the rest of a small check, so they are stored.

    Lark's own cache would use the shared temporary folder, and is not written in one step.
    """
    return stored_parser(places_for(".lalr"))


def stored_parser(places: Sequence[Path]) -> lark.Lark:
    """From the first place with a sound copy; or built, and kept in the first that takes it."""
    grammar = grammar_file().read_bytes()
    # This file is part of the stamp because it holds the options and the class of the trees.
    stamp = grammar + lark.__version__.encode() + Path(__file__).read_bytes()
    if stored := fetch(places, stamp):
        return lark.Lark.load(io.BytesIO(stored))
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
    keep(places, stamp, pickled.getvalue())
    return built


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
