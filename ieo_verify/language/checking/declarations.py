"""Typing the statements that give names their meanings."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from fractions import Fraction

from ...core.sorts import Enumeration, Uninterpreted
from ...core.spec import Definition, Oracle
from ...core.terms import Function, Role, Symbol
from .cells import Cells
from .constants import Number
from .draws import draw
from .scope import Meaning, members_of, named
from .shapes import shape
from .terms import Typer


def declarations(
    typer: Typer, overrides: Mapping[str, Number], cells: Cells
) -> Iterator[tuple[str, Meaning]]:
    """Each name, with its meaning."""
    statement, node = typer.statement, typer.statement.node
    name, last = statement.declared[0].word, node.children[-1]
    match node.kind:
        case "const":
            value = typer.constant(last, "the value of a `const`")
            if name in overrides:
                # A decimal stays Real, and a whole number stays Int unless it is set to a decimal.
                given = Fraction(overrides[name])
                value = int(given) if isinstance(value, int) and given.denominator == 1 else given
            yield name, named(name, value)
        case "sorts":
            for each in node.children:
                yield each.word, Uninterpreted(each.word)
        case "enum":
            enumeration = Enumeration(name, tuple(each.word for each in node.children[1:]))
            yield name, enumeration
            yield from members_of(enumeration).items()
        case "symbols":
            for typed in last.children:
                sort = typer.sort(typed.children[-1])
                for each in typed.children[:-1]:
                    yield each.word, Symbol(each.word, sort, Role(node.word))
        case "draw":
            yield name, draw(typer, node)
        case "cell":
            yield name, cells.declare(typer, node)
        case "function":
            *parameters, result = map(typer.sort, node.children[1:])
            function = Function(name, tuple(parameters), result, hard=node.word == "hard")
            yield name, function
        case "definition":
            variables = node.child("variables")
            symbols = typer.variables(variables) if variables else ()
            if last.kind in ("ordered", "listed", "like", "limit"):
                hint = f"to name a shape, write `oracle {name} = ...`"
                raise typer.error(last, "a `def` names a term, but this is a shape", hint)
            with typer.binding(symbols):
                body = typer.term(last)
            yield name, Definition(name, symbols, body)
        case _:
            span, comment = statement.span(node), statement.text.comment_above(node.start)
            oracle = Oracle(name, shape(typer, last), statement.spell(last), span, comment)
            yield name, oracle
