"""Finding the draws and cells that answers depend on."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import lru_cache

from ..formulas import conjoin
from ..shapes import Erring, Shape, terms_of
from ..sorts import Vector
from ..spec import Cell
from ..terms import TRUE, Law, Op, Role, Symbol, Term, build, is_vector, literal, var
from ..traversal import symbols_of


def law_of(draw: Symbol) -> Law:
    assert draw.law is not None
    return draw.law


def draws_in(terms: Iterable[Term]) -> tuple[Symbol, ...]:
    """With the draws that their laws mention, each of which comes before its user."""
    found: dict[Symbol, None] = {}
    stack = list(reversed(symbols_of(terms, Role.DRAW)))
    while stack:
        earlier = symbols_of(law_of(stack[-1]).parameters, Role.DRAW)
        if waiting := [draw for draw in earlier if draw not in found]:
            stack += waiting
        else:
            found[stack.pop()] = None
    return tuple(found)


def behind(terms: Iterable[Term]) -> tuple[Term, ...]:
    """The terms, and the parameters and keys of the draws that they depend on."""
    terms = tuple(terms)
    laws = map(law_of, draws_in(terms))
    return (*terms, *(term for law in laws for term in (*law.parameters, *(law.keys or ()))))


def cells_behind(cells: Mapping[Symbol, Cell], terms: Iterable[Term]) -> tuple[Cell, ...]:
    """Those that the terms read, directly or through a law or another's `next`."""
    found, waiting = set[Symbol](), list(terms)
    while new := set(symbols_of(behind(waiting), Role.CELL)) - found:
        found |= new
        waiting = [cells[symbol].next for symbol in new]
    return tuple(cell for symbol, cell in cells.items() if symbol in found)


@lru_cache(maxsize=4096)
def _roles(shape: Shape) -> frozenset[Role]:
    return frozenset(symbol.role for term in behind(terms_of(shape)) for symbol in term.free)


def has_draws(*shapes: Shape) -> bool:
    return any(Role.DRAW in _roles(shape) for shape in shapes)


def has_cells(*shapes: Shape) -> bool:
    return any(Role.CELL in _roles(shape) for shape in shapes)


def is_plain(*shapes: Shape) -> bool:
    """Whether a world and a query settle each answer, and no wrong answer is allowed."""
    erring = any(isinstance(shape, Erring) for shape in shapes)
    return not (erring or has_draws(*shapes) or has_cells(*shapes))


def in_range(draw: Symbol) -> Term:
    """What is certain of a draw's value."""
    law = law_of(draw)
    if law.name == "uniform":
        least, most = law.parameters
    elif law.name == "categorical":
        weights = law.parameters[0].sort
        assert isinstance(weights, Vector)
        least, most = literal(0), literal(weights.length - 1)
    else:
        return TRUE
    bounds = build(Op.LE, least, var(draw)), build(Op.LE, var(draw), most)
    return conjoin(build(Op.EQ, each, TRUE) if is_vector(each) else each for each in bounds)
