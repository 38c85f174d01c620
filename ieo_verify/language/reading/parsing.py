"""Tokens to syntax trees, a statement at a time, so that one error hides no other."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Any

from lark import UnexpectedToken

from ...core.errors import Diagnostic, InputError
from .. import limits
from .lexing import tokenize
from .mistakes import explain
from .syntax import CLOSER, Node, Statement, Token, Unparsed, starts_statement
from .tables import parser
from .text import Text

_TOO_DEEP = f"this is nested deeper than the limit of {limits.NESTING} levels"
_FLATTEN = "name its parts with `def` or `oracle`"
# An expression is read as an oracle's definition: a second start rule would enlarge the tables.
_ORACLE_IS = (("ORACLE", "oracle"), ("NAME", ""), ("EQUAL", "="))


class _Stuck(Exception):
    def __init__(self, position: int) -> None:
        self.position = position


def parse_statements(text: Text) -> Iterator[Statement | Unparsed]:
    tokens = tokenize(text)
    position = 0
    while position < len(tokens):
        end = _next_statement(tokens, position)
        own = tokens[position:end]
        try:
            yield _statement(text, own)
        except _Stuck as stuck:
            at = position + stuck.position
            whole = _whole_before(text, own, stuck.position)
            if whole:
                yield whole
                position = at
                continue
            if not starts_statement(own[0]):
                end = _after_junk(text, tokens, position, end)
            # A keyword in the middle of a line is part of the mistake.
            while end < len(tokens) and not _starts_line(text, tokens, end):
                end = _next_statement(tokens, end)
            own = tokens[position:end]
            diagnostic = explain(text, own, stuck.position, _acceptable(own[: stuck.position]))
            yield Unparsed(diagnostic, _names_in(own))
        except InputError as error:
            yield Unparsed(error.diagnostics[0], _names_in(own))
        position = end


def parse_expression(text: Text) -> Statement:
    tokens = tokenize(text, inside=True)
    if not tokens:
        hint = "name an oracle, as in `S` or `S limit 10 & A`"
        raise InputError(Diagnostic("the oracle expression is empty", text.span(0, 0), hint))
    lead = [Token(kind, word, 0, 0) for kind, word in _ORACLE_IS]
    try:
        return Statement(_statement(text, tokens, lead).node.children[-1], tokens, text)
    except _Stuck as stuck:
        expected = _acceptable([*lead, *tokens[: stuck.position]])
        raise InputError(explain(text, tokens, stuck.position, expected)) from None


def _statement(text: Text, tokens: Sequence[Token], lead: Sequence[Token] = ()) -> Statement:
    state = _after(lead).parser_state
    end = Token("$END", "", tokens[-1].end, tokens[-1].end)
    brackets = 0
    for position, token in enumerate([*tokens, end]):
        brackets += (token.value in CLOSER) - (token.value in CLOSER.values())
        if brackets > limits.NESTING:
            raise InputError(Diagnostic(_TOO_DEEP, text.span(token.start, token.end), _FLATTEN))
        if lead and starts_statement(token):
            raise _Stuck(position)
        try:
            tree = state.feed_token(token, token is end)
        except UnexpectedToken:
            raise _Stuck(position) from None
    node: Node = tree.node.children[0]
    statement = Statement(node, tokens, text)
    if node.depth > limits.NESTING + 3:  # the statement and its innermost operands are no nesting
        raise statement.error(node, _TOO_DEEP, _FLATTEN)
    return statement


def _after(tokens: Sequence[Token]) -> Any:
    """Lark's parser, having taken these tokens."""
    fed: Any = parser().parse_interactive("")
    for token in tokens:
        fed.feed_token(token)
    return fed


def _acceptable(tokens: Sequence[Token]) -> frozenset[str]:
    """The terminals that may come next. Those in Lark's error may follow in some other context."""
    return frozenset(_after(tokens).accepts())


def _next_statement(tokens: Sequence[Token], start: int) -> int:
    """The keywords that start statements stand nowhere else."""
    for position in range(start + 1, len(tokens)):
        token = tokens[position]
        if starts_statement(token) and (tokens[position - 1].value, token.value) != ("hard", "fn"):
            return position
    return len(tokens)


def _starts_line(text: Text, tokens: Sequence[Token], position: int) -> bool:
    return text.line_of(tokens[position - 1].start) < text.line_of(tokens[position].start)


def _after_junk(text: Text, tokens: Sequence[Token], start: int, end: int) -> int:
    """Where the next misspelt keyword starts a line, or else `end`."""
    for position in range(start + 1, end - 1):
        two_names = tokens[position].type == tokens[position + 1].type == "NAME"
        if two_names and _starts_line(text, tokens, position):
            return position
    return end


def _whole_before(text: Text, tokens: Sequence[Token], position: int) -> Statement | None:
    """The statement that ended on the line before, if the mistake is a misspelt keyword."""
    if 0 < position < len(tokens) and _starts_line(text, tokens, position):
        try:
            return _statement(text, tokens[:position])
        except (_Stuck, InputError):
            pass
    return None


def _names_in(tokens: Sequence[Token]) -> frozenset[str] | None:
    declares = starts_statement(tokens[0]) and tokens[0].value != "import"
    if not declares or any(map(starts_statement, tokens[2:])):
        unreadable = any(token.type == "STRING" or token.value == "import" for token in tokens)
        if unreadable or len(tokens) == 2:  # perhaps an import
            return None
        return frozenset(token.value for token in tokens if token.type == "NAME")
    if tokens[0].value in ("assume", "claim", "diagram", "next"):
        return frozenset()
    head = list(takewhile(lambda token: token.value != "=", tokens))
    # A stray character ends its line, and so may hide names in a list.
    if head[-1].type == "STRAY" and tokens[0].value not in ("const", "def", "oracle", "fn", "hard"):
        return None
    return frozenset(token.value for token in head if token.type == "NAME")
