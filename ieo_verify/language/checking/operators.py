"""Which sorts each operator and built-in function takes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce

from ...core.sorts import BOOL, INT, Sort, Vector, is_numeric, item_of, join, widens
from ...core.terms import CONNECTIVES, Op, Term, build, fill, literal

BUILT_INS = ("argmax", "rank", "argsort", "max", "min", "sum", "softmax", "abs", "floor", "log")


class Misfit(Exception):
    """The operand at `position` is wrong; with None, their number is."""

    def __init__(self, position: int | None, wanted: str, hint: str) -> None:
        self.position, self.wanted, self.hint = position, wanted, hint


def operate(op: Op, args: Sequence[Term]) -> Term:
    """An operator that works entry by entry, a comparison, or an index."""
    if op is Op.INDEX:
        _need(args, 0, _is_vector, "`[ ]` picks an entry of a vector", _NO_COMMA)
        _need(args, 1, lambda sort: sort == INT, "an index is an Int", _ROUND)
        return build(op, *args)
    if op is Op.IF:
        _need(args, 0, _is_truth, "the condition of `if` is a Bool", _COMPARE)
        _alike(args, 1, "the branches of `if` have one sort")
        if _is_vector(args[0].sort) and not (_is_truth(args[1].sort) or is_numeric(args[1].sort)):
            raise Misfit(
                0, f"a choice between two {args[1].sort.name} takes one Bool", _ALL_ENTRIES
            )
    elif op in (Op.EQ, Op.NE):
        _alike(args, 0, f"`{op}` compares values of one sort")
    else:
        for position, arg in enumerate(args):
            if op in CONNECTIVES:
                _need(args, position, _is_truth, f"`{op}` takes a Bool", _COMPARE)
            elif not is_numeric(arg.sort):
                hint = _COUNT if _is_truth(arg.sort) else "only `==` and `!=` work on every sort"
                raise Misfit(position, f"`{'-' if op is Op.NEG else op}` takes numbers", hint)
    _one_length(args)
    return build(op, *args)


def call_built_in(name: str, args: Sequence[Term]) -> Term:
    if name in ("max", "min") and len(args) > 1:
        for position in range(len(args)):
            _need(args, position, is_numeric, f"`{name}` takes numbers", _COUNT)
        _one_length(args)
        wins = Op.GE if name == "max" else Op.LE
        return reduce(lambda a, b: build(Op.IF, build(wins, a, b), a, b), args)
    usage = "write `rank(v, k)`, with k from 1" if name == "rank" else f"write `{name}(v)`"
    if len(args) != (2 if name == "rank" else 1):
        raise Misfit(None, "2 arguments" if name == "rank" else "1 argument", usage)
    if name in ("abs", "floor", "log"):
        return operate(Op(name), args)
    hint = _COUNT if _is_truth(args[0].sort) else f"{usage}, for a v such as a Real[3]"
    _need(args, 0, _is_scores, f"`{name}` takes a vector of numbers", hint)
    if name == "rank":
        _need(args, 1, lambda sort: sort == INT, "a rank is an Int", _ROUND)
    return build(Op.RANK, args[0], literal(1)) if name == "argmax" else build(Op(name), *args)


def pass_to(name: str, parameters: Sequence[Sort], args: Sequence[Term]) -> list[Term]:
    """The arguments of a function or `def`, with scalars filled out to vectors."""
    hint = f"the parameters are `{name}({', '.join(sort.name for sort in parameters)})`"
    if len(args) != len(parameters):
        raise Misfit(None, f"{len(parameters)} argument{'s' * (len(parameters) != 1)}", hint)
    passed = []
    for position, (sort, arg) in enumerate(zip(parameters, args, strict=True)):
        if isinstance(sort, Vector) and widens(arg.sort, sort.item):
            arg = fill(arg, sort)
        if not widens(arg.sort, sort):
            raise Misfit(position, f"argument {position + 1} of `{name}` is {a(sort)}", hint)
        passed.append(arg)
    return passed


def a(sort: Sort) -> str:
    """For messages: "an Int", "a Real[3]"."""
    return f"{'an' if sort.name[0] in 'AEIOaeio' else 'a'} {sort.name}"


_ALL_ENTRIES = "to say that every entry is true, write `(...) == true`"
_COMPARE = "make it a comparison, as in `a != 0`"
_COUNT = "to count a Bool, write `if b then 1 else 0`"
_ROUND = "`floor` makes an Int of a Real"
_NO_COMMA = "if the brackets are a set of their own, put `,` or `&` before them"


def _need(
    args: Sequence[Term], position: int, test: Callable[[Sort], bool], wanted: str, hint: str
) -> None:
    if not test(args[position].sort):
        raise Misfit(position, wanted, hint)


def _alike(args: Sequence[Term], first: int, wanted: str) -> None:
    left, right = args[first].sort, args[first + 1].sort
    if join(item_of(left), item_of(right)) is None:
        raise Misfit(first + 1, wanted, f"the other is {a(left)}")


def _one_length(args: Sequence[Term]) -> None:
    length = None
    for position, arg in enumerate(args):
        if isinstance(arg.sort, Vector):
            length = length or arg.sort.length
            if arg.sort.length != length:
                hint = "vectors are combined entry by entry; only a scalar is repeated"
                raise Misfit(position, f"the vector before it has length {length}", hint)


def _is_truth(sort: Sort) -> bool:
    return item_of(sort) == BOOL


def _is_vector(sort: Sort) -> bool:
    return isinstance(sort, Vector)


def _is_scores(sort: Sort) -> bool:
    return isinstance(sort, Vector) and is_numeric(sort)
