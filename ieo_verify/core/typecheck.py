"""The typing rules of terms. The kernel takes well-sorted terms for granted."""

from __future__ import annotations

from collections.abc import Sequence

from .sorts import BOOL, INT, REAL, Basic, Sort, Vector, is_numeric, item_of, join, widens
from .terms import ARITHMETIC, CONNECTIVES, ORDERINGS, Op, Role, Term, build

_ARITY = {
    **dict.fromkeys(Op, (1, 1)),
    **dict.fromkeys((Op.VALUE, Op.SYMBOL), (0, 0)),
    **dict.fromkeys((Op.EQ, Op.NE, Op.IMPLIES, Op.SUB, Op.MUL, Op.DIV, *ORDERINGS), (2, 2)),
    **dict.fromkeys((Op.RANK, Op.INDEX, Op.HAS), (2, 2)),
    **dict.fromkeys((Op.AND, Op.OR, Op.VECTOR, Op.COVERS), (1, None)),
    Op.APPLY: (0, None),
    Op.ADD: (2, None),
    Op.IF: (3, 3),
}
_ALWAYS_INTEGRAL = (Op.FLOOR, Op.RANK, Op.ARGSORT)


def is_well_sorted(op: Op, args: tuple[Term, ...], sort: Sort, ref: object) -> bool:
    """Whether `make` may be called on these, given well-sorted arguments and a `ref` to suit."""
    fewest, most = _ARITY[op]
    if len(args) < fewest or (most is not None and len(args) > most):
        return False
    values = args[1:] if op in (Op.HAS, Op.COVERS) else args
    if any(arg.op is Op.SYMBOL and arg.ref.role is Role.DECOYS for arg in values):
        return False
    sorts = [arg.sort for arg in args]
    match op:
        case Op.VALUE:
            return not isinstance(sort, Vector)
        case Op.SYMBOL:
            return sort == getattr(ref, "sort", None)
        case Op.APPLY:
            parameters = getattr(ref, "parameters", ())
            fit = len(sorts) == len(parameters) and all(map(widens, sorts, parameters))
            return fit and sort == getattr(ref, "result", None)
        case Op.NAMED:
            return args[0].op is Op.VALUE and widens(sorts[0], sort)
        case Op.FORALL:
            return sort == sorts[0] == BOOL and getattr(ref, "role", None) is Role.BOUND
        case Op.FILL:
            return isinstance(sort, Vector) and widens(sorts[0], sort.item)
        case Op.CAST:
            other = sort if sorts[0] == INT else sorts[0]
            return INT in (sort, sorts[0]) and not isinstance(other, Basic | Vector)
    if not _accepts(op, args):
        return False
    # Putting an Int for a Real variable leaves the sorts of the terms around it as they were.
    least = build(op, *args).sort
    return widens(least, sort) and (op not in _ALWAYS_INTEGRAL or item_of(sort) == INT)


def _accepts(op: Op, args: tuple[Term, ...]) -> bool:
    first, *rest = sorts = [arg.sort for arg in args]
    if op in (Op.HAS, Op.COVERS):
        roles = (Role.ANSWER, Role.DECOYS) if op is Op.HAS else (Role.ANSWER,)
        is_set = args[0].op is Op.SYMBOL and args[0].ref.role in roles
        return is_set and all(join(first, each) for each in rest)
    if op in (Op.EQ, Op.NE):
        return _broadcast(sorts) and _alike(sorts)
    if op is Op.IF:
        lanes = not isinstance(first, Vector) or isinstance(item_of(rest[0]), Basic)
        return item_of(first) == BOOL and lanes and _broadcast(sorts) and _alike(rest)
    if op in CONNECTIVES:
        return _broadcast(sorts) and all(item_of(each) == BOOL for each in sorts)
    if op in ORDERINGS or op in ARITHMETIC:
        return _broadcast(sorts) and all(map(is_numeric, sorts))
    if op is Op.VECTOR:
        return all(isinstance(each, Basic) for each in sorts) and _alike(sorts)
    fits = isinstance(first, Vector) and (op is Op.INDEX or is_numeric(first))
    return fits and all(each == INT for each in rest)


def _broadcast(sorts: Sequence[Sort]) -> bool:
    return len({sort.length for sort in sorts if isinstance(sort, Vector)}) <= 1


def _alike(sorts: Sequence[Sort]) -> bool:
    items = set(map(item_of, sorts))
    return len(items) == 1 or items == {INT, REAL}
