"""Tokens to syntax trees, a statement at a time, so that one error hides no other."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Any

from lark import UnexpectedToken

from ..core.errors import Diagnostic, InputError
from . import limits
from .lexing import tokenize
from .mistakes import explain
from .syntax import CLOSER, STARTERS, Node, Statement, Token, Unparsed
from .tables import parser
from .text import Text

_TOO_DEEP = f"this is nested deeper than the limit of {limits.NESTING} levels"
_FLATTEN = "name its parts with `def` or `oracle`"


class _Stuck(Exception):
    def __init__(self, position: int, expected: frozenset[str]) -> None:
        self.position, self.expected = position, expected


def parse_statements(text: Text) -> Iterator[Statement | Unparsed]:
    tokens = tokenize(text)
    position = 0
    while position < len(tokens):
        end = _next_statement(tokens, position)
        own = tokens[position:end]
        try:
            yield _statement(text, own, "start")
        except _Stuck as stuck:
            at = position + stuck.position
            whole = _whole_before(text, own, stuck.position)
            if whole:
                yield whole
                position = at
                continue
            # A keyword in the middle of a line is part of the mistake.
            while end < len(tokens) and not _starts_line(text, tokens, end):
                end = _next_statement(tokens, end)
            own = tokens[position:end]
            diagnostic = explain(text, own, stuck.position, stuck.expected)
            yield Unparsed(diagnostic, _names_in(own))
        except InputError as error:
            yield Unparsed(error.diagnostics[0], _names_in(own))
        position = end


def parse_expression(text: Text) -> Statement:
    tokens = tokenize(text)
    if not tokens:
        hint = "name an oracle, as in `S` or `S limit 10 & A`"
        raise InputError(Diagnostic("the oracle expression is empty", text.span(0, 0), hint))
    try:
        return _statement(text, tokens, "expression")
    except _Stuck as stuck:
        raise InputError(explain(text, tokens, stuck.position, stuck.expected)) from None


def _statement(text: Text, tokens: Sequence[Token], rule: str) -> Statement:
    state: Any = parser().parse_interactive("", rule).parser_state
    end = Token("$END", "", tokens[-1].end, tokens[-1].end)
    brackets = 0
    for position, token in enumerate([*tokens, end]):
        brackets += (token.value in CLOSER) - (token.value in CLOSER.values())
        if brackets > limits.NESTING:
            raise InputError(Diagnostic(_TOO_DEEP, text.span(token.start, token.end), _FLATTEN))
        try:
            tree = state.feed_token(token, token is end)
        except UnexpectedToken as error:
            raise _Stuck(position, frozenset(error.expected)) from None
    node: Node = tree.node.children[0] if tree.node.kind in ("start", "group") else tree.node
    statement = Statement(node, tokens, text)
    if node.depth > limits.NESTING + 3:  # the statement and its innermost operands are no nesting
        raise statement.error(node, _TOO_DEEP, _FLATTEN)
    return statement


def _next_statement(tokens: Sequence[Token], start: int) -> int:
    """The keywords that start statements stand nowhere else."""
    for position in range(start + 1, len(tokens)):
        word = tokens[position].value
        if word in STARTERS and (word != "fn" or tokens[position - 1].value != "hard"):
            return position
    return len(tokens)


def _starts_line(text: Text, tokens: Sequence[Token], position: int) -> bool:
    return text.line_of(tokens[position - 1].start) < text.line_of(tokens[position].start)


def _whole_before(text: Text, tokens: Sequence[Token], position: int) -> Statement | None:
    """The statement that ended on the line before, if the mistake is a misspelt keyword."""
    if 0 < position < len(tokens) and _starts_line(text, tokens, position):
        try:
            return _statement(text, tokens[:position], "start")
        except (_Stuck, InputError):
            pass
    return None


def _names_in(tokens: Sequence[Token]) -> frozenset[str] | None:
    if tokens[0].value not in STARTERS[1:] or any(t.value in STARTERS for t in tokens[2:]):
        unreadable = any(token.type == "STRING" or token.value == "import" for token in tokens)
        if unreadable or len(tokens) == 2:  # perhaps an import
            return None
        return frozenset(token.value for token in tokens if token.type == "NAME")
    if tokens[0].value in ("assume", "claim", "diagram"):
        return frozenset()
    head = list(takewhile(lambda token: token.value != "=", tokens))
    # A stray character ends its line, and so may hide names in a list.
    if head[-1].type == "STRAY" and tokens[0].value not in ("const", "def", "oracle", "fn", "hard"):
        return None
    return frozenset(token.value for token in head if token.type == "NAME")
