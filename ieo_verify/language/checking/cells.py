"""Typing `state` and `next`."""

from __future__ import annotations

from collections.abc import Iterator

from ...core.errors import Diagnostic, InputError, Span
from ...core.sorts import Vector, widens
from ...core.spec import Cell
from ...core.terms import Role, Symbol, Term, fill, var
from ...core.traversal import symbols_of
from ..reading.syntax import Node, quoted
from .operators import a, have_one_shape
from .scope import kind_of
from .terms import Typer

_KINDS = {Role.QUERY: "query", Role.CELL: "cell", Role.DRAW: "draw"}


class Cells:
    """The cells of a load. Each gets one `next`, in the file that declares it."""

    def __init__(self) -> None:
        self.found: dict[Symbol, Cell] = {}
        self._declared: dict[Symbol, Span] = {}
        self._updated: dict[Symbol, Span] = {}

    def declare(self, typer: Typer, node: Node) -> Symbol:
        name, *_, written, start = node.children
        symbol, keys = Symbol(name.word, typer.sort(written), Role.CELL), node.child("keys")
        initial = _value(typer, start, symbol)
        for other in symbols_of([initial], *_KINDS):
            message = f"a cell starts before any call, so not from the {_KINDS[other.role]} "
            hint = f"start from a fixed value, and use {quoted(other.name)} in its `next`"
            raise typer.error(start, message + quoted(other.name), hint)
        self.found[symbol] = Cell(symbol, typer.keys(keys) if keys else (), initial, var(symbol))
        self._declared[symbol] = typer.statement.span(name)
        return symbol

    def update(self, typer: Typer, node: Node) -> None:
        name, value = node.children
        symbol, here = typer.meaning(name), typer.statement.span(name)
        if not isinstance(symbol, Symbol) or symbol not in self.found:
            kind = f"a `{symbol.role}`" if isinstance(symbol, Symbol) else kind_of(symbol)
            hint = f"declare a cell as in `state {name.word}_so_far: Int = 0`"
            raise typer.error(name, f"{quoted(name.word)} is {kind}, not a cell", hint)
        if first := self._updated.get(symbol):
            place = (
                f"line {first.line}" if first.file == here.file else f"{first.file}:{first.line}"
            )
            hint = f"the first is at {place}: join them with `if`, or declare another cell"
            raise typer.error(name, f"the cell {quoted(name.word)} has two `next`s", hint)
        self._updated[symbol] = here
        self.found[symbol] = self.found[symbol]._replace(next=_value(typer, value, symbol))

    def unfinished(self, file: str) -> Iterator[Diagnostic]:
        """An error for each cell of the file that has no `next`."""
        for symbol, span in self._declared.items():
            if span.file == file and symbol not in self._updated:
                hint = f"say what it holds after a call: `next {symbol.name} = ...`"
                yield Diagnostic(f"the cell {quoted(symbol.name)} has no `next`", span, hint)


def _value(typer: Typer, node: Node, cell: Symbol) -> Term:
    term = typer.term(node)
    if isinstance(cell.sort, Vector) and widens(term.sort, cell.sort.item):
        term = fill(term, cell.sort)
    if not (widens(term.sort, cell.sort) and have_one_shape(term.sort, cell.sort)):
        message = f"{quoted(cell.name)} holds {a(cell.sort)}, but {typer.quote(node)} is "
        hint = "give it a value of its sort, or declare it with another"
        raise InputError(Diagnostic(message + a(term.sort), typer.statement.span(node), hint))
    typer.formulas.append(term)
    return term
