"""A side of a claim as machines, each with cells of its own (Definition 6 of the paper)."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from ...core.draws import behind, cells_behind, draws_in, is_plain, law_of
from ...core.shapes import (
    Both,
    Erring,
    Limit,
    Member,
    Shape,
    is_public,
    members,
    operands_of,
    queries_of,
    subshapes,
    terms_of,
)
from ...core.sorts import BOOL, INT
from ...core.spec import Cell
from ...core.terms import FALSE, TRUE, Op, Role, Symbol, Term, build, literal, var
from ...core.traversal import symbols_of

MOST_MACHINES = 8
CALLS = Symbol("calls made", INT, Role.CELL)  # no spec has this name
_COUNTER = Cell(CALLS, (), literal(0), build(Op.ADD, var(CALLS), literal(1)))


@dataclass(frozen=True)
class Machine:
    """A call answers for all `members` from the old cells, and then runs every `next` at once.

    A budget is a cell too, CALLS. `tag` differs among the machines of a claim.
    """

    shape: Shape
    members: tuple[Member, ...]
    cells: tuple[Cell, ...]
    budget: int | None
    tag: int

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        """All that a call evaluates."""
        kept = (term for cell in self.cells for term in cell.terms)
        return behind((*(term for member in self.members for term in member.terms), *kept))

    @cached_property
    def queries(self) -> tuple[Symbol, ...]:
        return symbols_of(self.terms, Role.QUERY)

    @cached_property
    def draws(self) -> tuple[Symbol, ...]:
        return draws_in(self.terms)

    @property
    def is_open(self) -> Term:
        """Whether it may be called."""
        return TRUE if self.budget is None else build(Op.LT, var(CALLS), literal(self.budget))

    def own(self, cell: Cell) -> Symbol:
        """The name of this machine's copy of the cell."""
        return replace(cell.symbol, copy=self.tag)


def has_drawn(draw: Symbol) -> Cell:
    """For a fixed draw, a cell that says whether a call has made it."""
    return Cell(Symbol(f"{draw.name} drawn", BOOL, Role.CELL), law_of(draw).keys or (), FALSE, TRUE)


def machines(cells: Mapping[Symbol, Cell], side: Shape, *, low: bool) -> tuple[Machine, ...]:
    """Evidence refers to them by position. There are none if the side has no such reading.

    The first, which may be empty, has the members that are free and have no memory. Each later
    one is an operand of `&`. Public members are left out.
    """
    side = side.shape if isinstance(side, Erring) else side
    free: dict[Member, None] = {}
    found: list[Machine] = []
    for operand, count in operands_of(side).items():
        budget = operand.queries if isinstance(operand, Limit) else None
        plain = is_plain(operand)
        if not plain and any(isinstance(each, Both) for each in subshapes(operand)):
            return ()
        told = [member for member in members(operand) if not is_public(member)]
        costly = [m for m in told if queries_of(m) or not is_plain(m)]
        asked = () if plain and budget is None else tuple(costly)
        free.update((member, None) for member in told if member not in asked)
        if asked and budget != 0:
            kept = cells_behind(cells, (term for member in asked for term in member.terms))
            terms = [*terms_of(*asked), *(cell.next for cell in kept)]
            kept += tuple(has_drawn(d) for d in draws_in(terms) if law_of(d).keys is not None)
            machine = Machine(operand, asked, kept + (_COUNTER,) * bool(budget), budget, 0)
            found += [machine] * min(count, MOST_MACHINES + 1)
    if len(found) > MOST_MACHINES:
        return ()
    every = Machine(side, tuple(free), (), None, 0), *found
    return tuple(replace(each, tag=2 * i + 2 - low) for i, each in enumerate(every))
