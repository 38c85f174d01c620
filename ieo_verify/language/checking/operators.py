"""Applying operators and functions, and saying in words which argument does not fit."""

from __future__ import annotations

from collections.abc import Sequence

from ...core.operations import OPERATIONS, Op, Operand
from ...core.sorts import INT, REAL, Sort, Vector, axes_of, matrix, widens
from ...core.terms import Term, build, fill, is_vector, make, subterms
from ...core.typecheck import Clash, misfit
from .. import limits
from ..builtins import BUILT_INS, BuiltIn

_ALONG_ONE_AXIS = (Op.RANK, Op.ARGSORT, Op.SOFTMAX)  # PyTorch would ask for a `dim`


class WrongArgument(Exception):
    """The one at `position` is wrong; with None, their number is."""

    def __init__(self, position: int | None, wanted: str, hint: str) -> None:
        self.position, self.wanted, self.hint = position, wanted, hint


def operate(op: Op, args: Sequence[Term]) -> Term:
    if op is Op.MATVEC:
        return _product(*args)
    axes = axes_of(args[0].sort)
    if op is Op.INDEX and (axes or is_vector(args[1])):
        op = Op.ROW if axes else Op.GATHER
    _check("-" if op is Op.NEG else op, OPERATIONS[op].takes, args)
    return build(op, *args, like=axes[1] if axes else None)


def _product(left: Term, right: Term) -> Term:
    _check("@", (Operand.SCORES, Operand.SCORES), (left, right), "W @ v")
    assert isinstance(left.sort, Vector) and isinstance(right.sort, Vector)
    if right.sort.lengths != left.sort.lengths[-1:]:
        wanted = f"`@` after {a(left.sort)} takes a vector of length {left.sort.lengths[-1]}"
        raise WrongArgument(
            1, wanted, "`W @ x` takes a `Real[m, n]` and a `Real[n]`, in this order"
        )
    if left.sort.axes:
        return build(Op.MATVEC, left, right, like=left.sort.axes[0])
    return call(built_in("dot", 2), (left, right))


def built_in(name: str, count: int) -> BuiltIn:
    """The one of this name that takes so many arguments."""
    named = [each for each in BUILT_INS if each.name == name]
    for each in named:
        if each.accepts(count):
            return each
    usages = " or ".join(f"`{each.usage}`" for each in named)
    counts = _arguments(*(each.arity for each in named))
    wanted = f"at least {_arguments(named[0].arity)}" if "..." in usages else counts
    raise WrongArgument(None, wanted, f"write {usages}")


def call(callee: BuiltIn, args: Sequence[Term], constants: Sequence[Term | Vector] = ()) -> Term:
    if callee.name == "vector" and args[0].op is Op.VECTOR:
        return _stacked(args)
    _check(callee.name, callee.takes, args, callee.usage)
    _check_axes(args)
    term = callee.expand(*args, *constants)
    for inner in subterms(term, enter=lambda each: each not in args):
        if inner.op in _ALONG_ONE_AXIS and inner not in args and axes_of(inner.args[0].sort):
            hint = "apply it to a row, `W[i]`, or to a product, `W @ x`"
            raise WrongArgument(0, f"`{callee.name}` takes a vector", hint)
    return term


def _stacked(rows: Sequence[Term]) -> Term:
    """The matrix `vector(vector(...), ...)`."""
    for position, row in enumerate(rows):
        if row.op is not Op.VECTOR or axes_of(row.sort):
            raise WrongArgument(position, "a row is written out", "write `vector(a, b, ...)`")
    _check("vector", (Operand.ANY,), rows, "vector(a, ...)")
    if len(rows) * len(rows[0].args) > limits.VECTOR_LENGTH:
        raise WrongArgument(0, f"a matrix has at most {limits.VECTOR_LENGTH:,} entries", "")
    flat = build(Op.VECTOR, *(entry for row in rows for entry in row.args))
    assert isinstance(flat.sort, Vector) and isinstance(rows[0].sort, Vector)
    return make(Op.VECTOR, flat.args, matrix(flat.sort.item, Vector(INT, len(rows)), rows[0].sort))


def pass_to(name: str, parameters: Sequence[Sort], args: Sequence[Term]) -> list[Term]:
    """The arguments of a function or `def`, with scalars filled out to vectors."""
    hint = f"the parameters are `{name}({', '.join(sort.name for sort in parameters)})`"
    if len(args) != len(parameters):
        raise WrongArgument(None, _arguments(len(parameters)), hint)
    passed = []
    for position, (sort, arg) in enumerate(zip(parameters, args, strict=True)):
        if isinstance(sort, Vector) and widens(arg.sort, sort.item):
            arg = fill(arg, sort)
        if not widens(arg.sort, sort) or not have_one_shape(arg.sort, sort):
            raise WrongArgument(position, f"argument {position + 1} of `{name}` is {a(sort)}", hint)
        passed.append(arg)
    return passed


def a(sort: Sort) -> str:
    """For messages: "an Int", "a Real[3]"."""
    return f"{'an' if sort.name[0] in 'AEIOaeio' else 'a'} {sort.name}"


def have_one_shape(one: Sort, two: Sort) -> bool:
    """Unless both are vectors or matrices, they do."""
    return not isinstance(one, Vector) or not isinstance(two, Vector) or one.lengths == two.lengths


def _check_axes(args: Sequence[Term]) -> None:
    """Terms ask only that vectors have as many entries."""
    first = next(filter(is_vector, args), args[0]).sort
    for position, arg in enumerate(args):
        if isinstance(first, Vector) and not have_one_shape(first, arg.sort):
            wanted = f"the vector before it has length {first.length}"
            wanted = f"the matrix before it is {a(first)}" if first.axes else wanted
            hint = "vectors are combined entry by entry; only a scalar is repeated"
            raise WrongArgument(position, wanted, hint)


def _arguments(*counts: int) -> str:
    return f"{' or '.join(map(str, counts))} argument{'s' * (counts[-1] != 1)}"


def _check(name: str, takes: Sequence[Operand], args: Sequence[Term], usage: str = "") -> None:
    found = misfit(takes, [arg.sort for arg in args])
    if found is None or found.fault is Clash.LENGTH:
        return _check_axes(args) if takes[0].broadcasts else None
    own, other = args[found.position].sort, args[found.other].sort
    counting = "to count a Bool, write `if b then 1 else 0`" * Operand.TRUTHS.admits(own)
    match found.fault:
        case Operand.TRUTHS:
            wanted = "the condition of `if` is a Bool" if name == "if" else f"`{name}` takes a Bool"
            hint = "make it a comparison, as in `a != 0`"
        case Operand.NUMBERS:
            wanted = f"`{name}` takes numbers"
            hint = counting or "only `==` and `!=` work on every sort"
        case Operand.SCORES:
            wanted = f"`{name}` takes a vector of numbers"
            hint = counting or f"write `{usage}`, for a v such as a Real[3]"
        case Operand.POSITION | Operand.POSITIONS:
            wanted = f"{'a rank' if name == 'rank' else 'an index'} is an Int"
            hint = (
                "`floor` makes an Int of a Real"
                if name != Op.ROW or own == REAL
                else "write `W[i]`"
            )
        case Operand.VECTOR:
            wanted = "`[ ]` picks an entry of a vector"
            hint = "if the brackets are a set of their own, put `,` or `&` before them"
        case Clash.ITEMS:
            wanted = f"`{name}` {'takes' if usage else 'compares'} values of one sort"
            wanted = "the branches of `if` have one sort" if name == "if" else wanted
            hint = f"the other is {a(other)}"
        case Clash.LANES:
            wanted = f"a choice between two {other.name} takes one Bool"
            hint = "to say that every entry is true, write `(...) == true`"
        case _:
            wanted = f"`{name}` takes a Bool, Int or Real"
            hint = f"write `{usage}`"
    raise WrongArgument(found.position, wanted, hint)
