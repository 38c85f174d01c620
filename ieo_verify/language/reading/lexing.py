"""Characters to tokens, each in its plain spelling."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import lark

from ...core.errors import Diagnostic, InputError
from .. import limits
from .syntax import KEYWORDS, UNRESERVED_STARTERS, Token, ends_operand, plain_name
from .tables import parser
from .text import Text

PLAIN = {
    "LE": "<=",
    "GE": ">=",
    "NE": "!=",
    "MINUS": "-",
    "TIMES": "*",
    "OVER": "/",
    "ARROW": "->",
    "BELOW": "<=",
    "ABOVE": ">=",
    "NOT_BELOW": "!<=",
    "INCOMPARABLE": "||",
}
_UNRESERVED = frozenset({*UNRESERVED_STARTERS, "within", "with", "error"})
_IN_NUMBERS = str.maketrans(dict.fromkeys("−–‐‑", "-"))


def tokenize(text: Text, inside: bool = False) -> list[Token]:
    """`inside`: the text is an expression, and so starts no statement."""
    tokens: list[Token] = []
    for token in _tokens(text.content):
        if len(tokens) == limits.TOKENS:
            message = f"the file is longer than the limit of {limits.TOKENS:,} words and signs"
            span = text.span(token.start, token.end)
            raise InputError(Diagnostic(message, span, "split it, and import the parts"))
        if token.value in _UNRESERVED:
            opens = not inside and token.value in UNRESERVED_STARTERS
            is_word = _is_keyword(token.value, tokens[-1]) if tokens else opens
            token = token._replace(type=token.value.upper() if is_word else "NAME")
        tokens.append(token)
    return tokens


def _is_keyword(word: str, before: Token) -> bool:
    """An unreserved word is a keyword only where no name can stand."""
    if word == "error":
        return before.type == "WITH"
    if word in UNRESERVED_STARTERS:
        return before.type in ("STRING", "STRAY") or ends_operand(before)
    return ends_operand(before)


def _tokens(content: str) -> Iterator[Token]:
    lexer: Any = parser().parse_interactive(content).lexer_thread
    while True:
        try:
            yield from map(_plain, lexer.lex(None))
            return
        except lark.UnexpectedCharacters as error:
            start = error.pos_in_stream or 0
            yield Token("STRAY", content[start], start, start + 1)
            # The rest of the line could only add noise to this error.
            end = content.find("\n", start)
            if end < 0:
                return
            lexer.state.line_ctr.feed(content[start:end])


def _plain(token: lark.Token) -> Token:
    kind, value, start = token.type, token.value, token.start_pos or 0
    if kind == "NAME":
        value = plain_name(value)
        kind = value.upper() if value in KEYWORDS else kind
    elif kind == "NUMBER":
        value = value.translate(_IN_NUMBERS)
    return Token(kind, PLAIN.get(kind, value), start, start + len(token))
