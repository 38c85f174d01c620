"""Tokens and syntax trees."""

from __future__ import annotations

import unicodedata
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...core.errors import Diagnostic, InputError, Span
from .text import Text

STARTERS = (
    *("import", "const", "sort", "enum", "secret", "public", "query", "decoy", "decoys"),
    *("fn", "hard", "def", "assume", "oracle", "claim", "diagram"),
)
UNRESERVED_STARTERS = ("random", "state", "next")
KEYWORDS = frozenset(
    {*STARTERS, "under", "by", "limit", "like", "forall", "if", "then", "else"}
    | {"implies", "or", "and", "not"}
)
CLOSER = {"(": ")", "[": "]", "{": "}"}
# Only forms that no author uses to tell two names apart. NFKC would also read x² as x2.
_IN_NAMES = str.maketrans(
    dict.fromkeys("′’‘´ʹʼ", "'")
    | {" ": "", "″": "''", "‴": "'''"}
    | {letter: unicodedata.normalize("NFKC", letter) for letter in "ﬀﬁﬂﬃﬄﬅﬆµ"}
)


class Token(NamedTuple):
    type: str  # the terminal's name in the grammar, or STRAY for a character that fits none
    value: str  # in its plain spelling: `<=` for `≤`
    start: int
    end: int


def plain_name(name: str) -> str:
    return name if name.isascii() else unicodedata.normalize("NFC", name).translate(_IN_NAMES)


def ends_operand(token: Token) -> bool:
    return token.type in ("NAME", "NUMBER") or token.value in CLOSER.values()


def starts_statement(token: Token) -> bool:
    return token.value in STARTERS or (token.value in UNRESERVED_STARTERS and token.type != "NAME")


class Node(NamedTuple):
    """One rule of the grammar. Parentheses leave no node."""

    kind: str
    children: tuple[Node, ...]
    tokens: tuple[Token, ...]  # its own, without those of its children
    start: int
    end: int
    depth: int

    @property
    def word(self) -> str:
        """The name, number or keyword that it starts with."""
        return self.tokens[0].value

    def child(self, kind: str) -> Node | None:
        return next((child for child in self.children if child.kind == kind), None)


@dataclass(frozen=True)
class Statement:
    node: Node
    tokens: Sequence[Token]
    text: Text

    def span(self, at: Node | Token) -> Span:
        return self.text.span(at.start, at.end)

    def error(self, at: Node | Token, message: str, hint: str) -> InputError:
        return InputError(Diagnostic(message, self.span(at), hint))

    def spell(self, node: Node) -> str:
        """The node's text on one line, in plain spelling and with regular spacing."""
        first = bisect_left(self.tokens, node.start, key=lambda token: token.start)
        last = bisect_left(self.tokens, node.end, key=lambda token: token.start)
        pieces: list[str] = []
        after_operand, joined = False, True
        for token in self.tokens[first:last]:
            word = token.value
            tight = word in (")", "]", "}", ",", ":", ".") or (word in "([" and after_operand)
            pieces.append(word if joined or tight else " " + word)
            joined = word in CLOSER or (word == "-" and not after_operand)
            after_operand = ends_operand(token)
        return "".join(pieces)

    def quote(self, node: Node) -> str:
        """The node's text for a message."""
        return quoted(self.spell(node))

    @property
    def declared(self) -> tuple[Node, ...]:
        """The names that it declares."""
        node = self.node
        if node.kind == "symbols":
            return tuple(
                name for typed in node.children[0].children for name in typed.children[:-1]
            )
        if node.kind in ("sorts", "enum"):
            return node.children
        named = ("const", "function", "definition", "oracle", "draw", "cell")
        return node.children[:1] if node.kind in named else ()


@dataclass(frozen=True)
class Unparsed:
    """A statement with a syntax error, and the names that it may have meant to declare."""

    diagnostic: Diagnostic
    names: frozenset[str] | None  # None: any at all


def quoted(text: str) -> str:
    shown = text if len(text) <= 60 else text[:59] + "…"
    return "`" + "".join(c if c.isprintable() else "\ufffd" for c in shown) + "`"
