"""Terms. Equal terms are one object, so `is` compares them and shared subterms cost nothing.

Every operation is total, so that both branches of an `if` have a value: `x / 0` and the `log` of
a number that is not positive are 0, and an index or rank out of range moves to the nearest end.
Loading a spec shows that no answer depends on these choices.
"""

from __future__ import annotations

import enum
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from ..deadline import tick
from .operations import Op as Op
from .operations import sort_of
from .sorts import BOOL, INT, REAL, Sort, Vector, count_of, is_finite, is_numeric

MOST_EVALUATIONS = 2**20
"""A reduction evaluates no term at more points than this, to work one answer out."""


class Role(enum.StrEnum):
    __hash__ = str.__hash__  # several times faster than an enum's own

    SECRET = "secret"
    PUBLIC = "public"
    QUERY = "query"
    DECOY = "decoy"
    DECOYS = "decoys"  # a finite set of values of the symbol's sort; a term sees it through HAS
    DRAW = "random"  # by its `law`, on each call or once for each key
    CELL = "state"  # what an oracle keeps from call to call
    BOUND = "bound"  # by `forall`, `like`, a `def` or a function's table
    ANSWER = "answer"  # in a witness: something that High answered
    UNKNOWN = "unknown"  # in a witness: something to solve for
    ARBITRARY = "arbitrary"  # in a witness: any one value of the sort will do
    CHOSEN = "chosen"  # in a lemma: a value that makes `denies` false, if any does
    LENGTH = "length"  # in a lemma: the length of the vectors whose size has this name


HIDDEN = frozenset({Role.SECRET, Role.DECOY, Role.DECOYS})
"""The roles of the symbols that a world gives values to."""

_UNFORESEEN = HIDDEN | {Role.DRAW, Role.CELL}


class Law(NamedTuple):
    """How a value is drawn. The entries of a vector are independent."""

    name: str
    parameters: tuple[Term, ...]
    keys: tuple[Term, ...] | None  # one draw for each value of these; None: one for each call


@dataclass(frozen=True, slots=True)
class Symbol:
    """A variable. `copy` tells apart its twins in other worlds, and renamed bound variables."""

    name: str
    sort: Sort
    role: Role
    copy: int = 0
    denies: Term | None = field(default=None, repr=False)  # a `forall`
    law: Law | None = field(default=None, repr=False)  # of a draw

    def __hash__(self) -> int:
        return hash(self.name) + self.copy


@dataclass(frozen=True, slots=True)
class Function:
    """An uninterpreted function. No witness may evaluate a `hard` one."""

    name: str
    parameters: tuple[Sort, ...]
    result: Sort
    hard: bool = False

    def __hash__(self) -> int:
        return hash(self.name)


@dataclass(frozen=True, eq=False, slots=True, weakref_slot=True, repr=False)
class Term:
    """Made by `make` and the functions below it, never directly.

    An Int argument may stand wherever a Real one may: widening has no operation of its own.
    """

    op: Op
    args: tuple[Term, ...]
    sort: Sort
    ref: Any
    free: frozenset[Symbol] = field(kw_only=True)
    secret: bool = field(
        kw_only=True
    )  # whether its value can differ between worlds, or between calls
    hard: bool = field(kw_only=True)  # whether it has a `hard` function or too long a search
    cases: int = field(kw_only=True)  # the most that nested quantifiers over finite sorts list
    depth: int = field(kw_only=True)

    def __repr__(self) -> str:
        if self.op is Op.VALUE:
            return str(self.ref)
        if self.op is Op.SYMBOL:
            return str(self.ref.name + "'" * self.ref.copy)
        head = self.ref.name if self.op is Op.APPLY else self.op
        return f"{head}({'...' if self.depth > 8 else ', '.join(map(repr, self.args))})"


_TERMS: WeakValueDictionary[Hashable, Term] = WeakValueDictionary()
_CLOSED: frozenset[Symbol] = frozenset()
RECENT = 2**15
"""Searches build the same terms again and again, so this many recent ones are kept at hand."""


@lru_cache(RECENT)
def make(op: Op, args: tuple[Term, ...], sort: Sort, ref: Any = None) -> Term:
    """The one term with these parts. Nothing is checked or simplified."""
    key = (op, args, sort, ref)
    term = _TERMS.get(key)
    if term is None:
        tick()
        free, secret, hard, cases, depth = _CLOSED, False, op is Op.APPLY and ref.hard, 1, 0
        for arg in args:
            if not arg.free <= free:
                free = arg.free if free <= arg.free else free | arg.free
            secret, hard = secret or arg.secret, hard or arg.hard
            if arg.depth > depth:
                depth = arg.depth
            if arg.cases > cases:
                cases = arg.cases
        if op is Op.SYMBOL:
            free, secret = frozenset({ref}), ref.role in _UNFORESEEN
            hard = ref.law is not None and any(each.hard for each in ref.law.parameters)
        elif op is Op.FORALL:
            free = free - {ref}
            secret = any(symbol.role in _UNFORESEEN for symbol in free)
            if is_finite(ref.sort):
                cases = min(cases * count_of(ref.sort), MOST_EVALUATIONS + 1)
            hard = hard or cases > MOST_EVALUATIONS or _endless(ref, args[0])
        term = _TERMS[key] = Term(
            op, args, sort, ref, free=free, secret=secret, hard=hard, cases=cases, depth=depth + 1
        )
    return term


def _endless(bound: Symbol, body: Term) -> bool:
    """Whether a `forall` is neither finite nor plain arithmetic."""
    if is_finite(bound.sort):
        return False
    inside = subterms(body, enter=lambda term: bound in term.free)
    opaque = (term for term in inside if term.op in (Op.APPLY, Op.HAS))
    return not is_numeric(bound.sort) or any(bound in term.free for term in opaque)


def literal(value: bool | int | Fraction, sort: Sort | None = None) -> Term:
    """A scalar constant. Without a sort, a Fraction is Real and an int is Int."""
    if sort is None:
        sort = BOOL if isinstance(value, bool) else INT if isinstance(value, int) else REAL
    plain = bool(value) if sort == BOOL else int(value) if value.denominator == 1 else value
    return make(Op.VALUE, (), sort, plain)


TRUE = literal(True)
FALSE = literal(False)


def var(symbol: Symbol) -> Term:
    return make(Op.SYMBOL, (), symbol.sort, symbol)


def apply(function: Function, *args: Term) -> Term:
    return make(Op.APPLY, args, function.result, function)


@lru_cache(RECENT)
def build(op: Op, *args: Term, like: Vector | None = None) -> Term:
    """An operation on well-typed arguments, with its sort worked out.

    Where they do not tell the result's length, it is `like` this vector.
    """
    is_test = op in (Op.HAS, Op.COVERS)
    return make(op, args, BOOL if is_test else sort_of(op, [arg.sort for arg in args], like))


def fill(item: Term, like: Vector) -> Term:
    """The vector of that size with the item in each entry."""
    return build(Op.FILL, item, like=like)


def in_runs(firsts: Sequence[Term], runs: Iterable[tuple[int, int]], sort: Vector) -> Term:
    """The vector whose runs start with these entries, and have these lengths and steps."""
    return make(Op.RUNS, tuple(firsts), sort, tuple(runs))


def onehot(index: Term, like: Vector) -> Term:
    return build(Op.ONEHOT, index, like=like)


def count_positions(term: Term) -> int:
    """How many values of its last argument, an index or a rank, are in range."""
    among = term.sort if term.op is Op.ONEHOT else term.args[0].sort
    assert isinstance(among, Vector)
    is_row = term.op is Op.ROW
    return among.length // (term.sort.length if is_row and isinstance(term.sort, Vector) else 1)


def subterms(*roots: Term, enter: Callable[[Term], bool] | None = None) -> Iterator[Term]:
    """Each distinct subterm once, arguments first, at any depth and without recursion.

    The arguments of a term for which `enter` is false are not visited on its account.
    """
    tick()
    seen: set[Term] = set()
    # The terms that are being visited, each with the arguments that it has left.
    stack: list[tuple[Term | None, Iterator[Term]]] = [(None, iter(roots))]
    while stack:
        for term in stack[-1][1]:
            if term not in seen:
                seen.add(term)
                if (enter is None or enter(term)) and term.args:
                    stack.append((term, iter(term.args)))
                    break
                yield term
        else:
            finished = stack.pop()[0]
            if finished is not None:
                yield finished


def is_vector(term: Term) -> bool:
    return type(term.sort) is Vector
