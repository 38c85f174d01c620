"""The typing rules of terms. The kernel takes well-sorted terms for granted."""

from __future__ import annotations

import enum
from collections.abc import Sequence
from typing import NamedTuple

from .operations import OPERATIONS, Length, Op, Operand, sort_of
from .roots import Root
from .sorts import BOOL, INT, REAL, Basic, Sort, Vector, item_of, join, widens
from .terms import Role, Term


class Clash(enum.Enum):
    ITEMS = enum.auto()  # the entries are of another sort than those before
    LENGTH = enum.auto()  # the vector is of another length than the one before
    LANES = enum.auto()  # a vector of truths chooses between values that no vector can hold


class Misfit(NamedTuple):
    """The argument at `position` is not such an operand, or clashes with the one at `other`."""

    position: int
    fault: Operand | Clash
    other: int = 0


def misfit(takes: Sequence[Operand], sorts: Sequence[Sort]) -> Misfit | None:
    """What is wrong with enough arguments of these sorts. The last operand is repeated."""
    takes = [*takes, *[takes[-1]] * (len(sorts) - len(takes))]
    first: dict[Clash, int] = {}
    for position, (operand, sort) in enumerate(zip(takes, sorts, strict=True)):
        if not operand.admits(sort):
            return Misfit(position, operand)
        if operand in (Operand.ANY, Operand.SCALAR):
            other = first.setdefault(Clash.ITEMS, position)
            if join(item_of(sorts[other]), item_of(sort)) is None:
                return Misfit(position, Clash.ITEMS, other)
            in_lanes = takes[0] is Operand.TRUTHS and isinstance(sorts[0], Vector)
            if in_lanes and not isinstance(item_of(sort), Basic):
                return Misfit(0, Clash.LANES, position)
        if operand.broadcasts and isinstance(sort, Vector):
            before = sorts[other := first.setdefault(Clash.LENGTH, position)]
            if isinstance(before, Vector) and before.length != sort.length:
                return Misfit(position, Clash.LENGTH, other)
    return None


def is_well_sorted(op: Op, args: tuple[Term, ...], sort: Sort, ref: object) -> bool:
    """Whether `make` may be called on these, given well-sorted arguments and a `ref` to suit."""
    values = args[1:] if op in (Op.HAS, Op.COVERS) else args
    if any(arg.op is Op.SYMBOL and arg.ref.role is Role.DECOYS for arg in values):
        return False
    sorts = [arg.sort for arg in args]
    match op, sorts:
        case _ if op in OPERATIONS:
            return _fits_its_row(op, sorts, sort)
        case Op.VALUE, []:
            return not isinstance(sort, Vector)
        case Op.ROOT, []:
            return sort == REAL and isinstance(ref, Root)
        case Op.SYMBOL, []:
            return sort == getattr(ref, "sort", None)
        case Op.APPLY, _:
            parameters = getattr(ref, "parameters", ())
            fit = len(sorts) == len(parameters) and all(map(widens, sorts, parameters))
            return fit and sort == getattr(ref, "result", None)
        case Op.NAMED, [value]:
            return args[0].op is Op.VALUE and widens(value, sort)
        case Op.FORALL, [body]:
            return sort == body == BOOL and getattr(ref, "role", None) is Role.BOUND
        case Op.RUNS, _:
            return isinstance(sort, Vector) and _fills(ref, sorts, sort)
        case Op.CAST, [value]:
            other = sort if value == INT else value
            return INT in (sort, value) and not isinstance(other, Basic | Vector)
        case (Op.HAS, [member, _]) | (Op.COVERS, [member, *_]):
            roles = (Role.ANSWER, Role.DECOYS) if op is Op.HAS else (Role.ANSWER,)
            is_set = args[0].op is Op.SYMBOL and args[0].ref.role in roles
            return is_set and sort == BOOL and all(join(member, each) for each in sorts)
    return False


def _fills(runs: object, firsts: Sequence[Sort], sort: Vector) -> bool:
    """Whether runs that start with entries of these sorts make up a vector of that sort."""
    if not isinstance(runs, tuple) or len(runs) != len(firsts):
        return False
    return sum(length for length, _ in runs) == sort.length and all(
        type(length) is type(step) is int
        and length > 0
        and widens(first, sort.item)
        and (first == INT or not step)
        for first, (length, step) in zip(firsts, runs, strict=True)
    )


def _fits_its_row(op: Op, sorts: Sequence[Sort], sort: Sort) -> bool:
    row = OPERATIONS[op]
    extra = len(sorts) - len(row.takes)
    if extra < 0 or (extra and not row.variadic) or misfit(row.takes, sorts):
        return False
    stated = sort if isinstance(sort, Vector) else None
    if row.length is Length.STATED and not (stated and _can_give(op, sorts, stated.length)):
        return False
    # Putting an Int for a Real variable leaves the sorts of the terms around it as they were.
    return widens(sort_of(op, sorts, stated), sort) and (row.gives != INT or item_of(sort) == INT)


def _can_give(op: Op, sorts: Sequence[Sort], length: int) -> bool:
    """Whether the matrix, if the operation takes one, has rows to suit a result of this length."""
    match op, sorts:
        case Op.ROW, [Vector(length=entries), _]:
            return entries % length == 0
        case Op.MATVEC, [Vector(length=entries), Vector(length=columns)]:
            return entries == length * columns
    return True
