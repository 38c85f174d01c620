"""Applying operators and functions, and saying in words which argument does not fit."""

from __future__ import annotations

from collections.abc import Sequence

from ...core.operations import OPERATIONS, Op, Operand
from ...core.sorts import Sort, Vector, widens
from ...core.terms import Term, build, fill
from ...core.typecheck import Clash, misfit
from ..builtins import BUILT_INS, BuiltIn


class WrongArgument(Exception):
    """The one at `position` is wrong; with None, their number is."""

    def __init__(self, position: int | None, wanted: str, hint: str) -> None:
        self.position, self.wanted, self.hint = position, wanted, hint


def operate(op: Op, args: Sequence[Term]) -> Term:
    _check("-" if op is Op.NEG else op, OPERATIONS[op].takes, args)
    return build(op, *args)


def built_in(name: str, count: int) -> BuiltIn:
    """The one of this name that takes so many arguments."""
    named = [each for each in BUILT_INS if each.name == name]
    for each in named:
        if each.accepts(count):
            return each
    usages = " or ".join(f"`{each.usage}`" for each in named)
    raise WrongArgument(None, _arguments(*(len(each.takes) for each in named)), f"write {usages}")


def call(callee: BuiltIn, args: Sequence[Term]) -> Term:
    _check(callee.name, callee.takes, args, callee.usage)
    return callee.expand(*args)


def pass_to(name: str, parameters: Sequence[Sort], args: Sequence[Term]) -> list[Term]:
    """The arguments of a function or `def`, with scalars filled out to vectors."""
    hint = f"the parameters are `{name}({', '.join(sort.name for sort in parameters)})`"
    if len(args) != len(parameters):
        raise WrongArgument(None, _arguments(len(parameters)), hint)
    passed = []
    for position, (sort, arg) in enumerate(zip(parameters, args, strict=True)):
        if isinstance(sort, Vector) and widens(arg.sort, sort.item):
            arg = fill(arg, sort)
        if not widens(arg.sort, sort):
            raise WrongArgument(position, f"argument {position + 1} of `{name}` is {a(sort)}", hint)
        passed.append(arg)
    return passed


def a(sort: Sort) -> str:
    """For messages: "an Int", "a Real[3]"."""
    return f"{'an' if sort.name[0] in 'AEIOaeio' else 'a'} {sort.name}"


def _arguments(*counts: int) -> str:
    return f"{' or '.join(map(str, counts))} argument{'s' * (counts[-1] != 1)}"


def _check(name: str, takes: Sequence[Operand], args: Sequence[Term], usage: str = "") -> None:
    found = misfit(takes, [arg.sort for arg in args])
    if found is None:
        return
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
        case Operand.POSITION:
            wanted = f"{'a rank' if name == 'rank' else 'an index'} is an Int"
            hint = "`floor` makes an Int of a Real"
        case Operand.VECTOR:
            wanted = "`[ ]` picks an entry of a vector"
            hint = "if the brackets are a set of their own, put `,` or `&` before them"
        case Clash.ITEMS:
            wanted = f"`{name}` compares values of one sort"
            wanted = "the branches of `if` have one sort" if name == "if" else wanted
            hint = f"the other is {a(other)}"
        case Clash.LANES:
            wanted = f"a choice between two {other.name} takes one Bool"
            hint = "to say that every entry is true, write `(...) == true`"
        case _:
            assert isinstance(other, Vector)
            wanted = f"the vector before it has length {other.length}"
            hint = "vectors are combined entry by entry; only a scalar is repeated"
    raise WrongArgument(found.position, wanted, hint)
