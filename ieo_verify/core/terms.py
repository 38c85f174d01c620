"""Terms. Equal terms are one object, so `is` compares them and shared subterms cost nothing.

Every operation is total, so that both branches of an `if` have a value: `x / 0` and the `log` of
a number that is not positive are 0, and an index or rank out of range moves to the nearest end.
Loading a spec shows that no answer depends on these choices.
"""

from __future__ import annotations

import enum
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any
from weakref import WeakValueDictionary

from .sorts import BOOL, INT, REAL, Basic, Sort, Vector, count_of, is_finite, is_numeric, item_of

MOST_EVALUATIONS = 2**20
"""A reduction evaluates no term at more points than this, to work one answer out."""


class Role(enum.StrEnum):
    __hash__ = str.__hash__  # several times faster than an enum's own

    SECRET = "secret"
    PUBLIC = "public"
    QUERY = "query"
    DECOY = "decoy"
    DECOYS = "decoys"  # a finite set of values of the symbol's sort; a term sees it through HAS
    BOUND = "bound"  # by `forall`, `like`, a `def` or a function's table
    ANSWER = "answer"  # in a witness: something that High answered
    UNKNOWN = "unknown"  # in a witness: something to solve for
    ARBITRARY = "arbitrary"  # in a witness: any one value of the sort will do
    CHOSEN = "chosen"  # in a lemma: a value that makes `denies` false, if any does
    LENGTH = "length"  # in a lemma: the length of the vectors whose size has this name


HIDDEN = frozenset({Role.SECRET, Role.DECOY, Role.DECOYS})
"""The roles of the symbols that a world gives values to."""


@dataclass(frozen=True, slots=True)
class Symbol:
    """A variable. `copy` tells apart its twins in other worlds, and renamed bound variables."""

    name: str
    sort: Sort
    role: Role
    copy: int = 0
    denies: Term | None = field(default=None, repr=False)  # a `forall`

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


class Op(enum.StrEnum):
    __hash__ = str.__hash__

    VALUE = "value"  # ref: a bool, int or Fraction; an element of any other sort is its number
    SYMBOL = "symbol"  # ref: the Symbol
    APPLY = "apply"  # ref: the Function
    NAMED = "named"  # ref: the name of a `const`; its one argument is the value
    FORALL = "forall"  # ref: the bound Symbol; its one argument is the body

    # These compare any two values whole. A scalar beside a vector stands for each entry.
    EQ = "=="
    NE = "!="

    # These work entry by entry, and broadcast scalars.
    NOT = "not"
    AND = "and"  # any number of arguments
    OR = "or"  # any number of arguments
    IMPLIES = "implies"
    IF = "if"
    LT = "<"
    LE = "<="
    GT = ">"
    GE = ">="
    ADD = "+"  # two or more arguments
    SUB = "-"
    MUL = "*"
    DIV = "/"
    NEG = "neg"
    ABS = "abs"
    FLOOR = "floor"
    LOG = "log"
    EXP = "exp"  # not in the language

    # These take a whole vector.
    MAX = "max"
    MIN = "min"
    SUM = "sum"
    RANK = "rank"  # (v, k): the index of the k-th largest, from k = 1; argmax is k = 1
    ARGSORT = "argsort"  # the vector of rank(v, 1), rank(v, 2), ...
    SOFTMAX = "softmax"
    INDEX = "index"  # (v, i), from i = 0

    # These are not in the language.
    FILL = "fill"  # the vector with its one argument in each entry
    VECTOR = "vector"  # the vector of its arguments
    CAST = "cast"  # an element as its number, or a number as an element: the sort says which
    HAS = "has"  # (set, v), where `set` is a DECOYS symbol or an ANSWER that is a set
    COVERS = "covers"  # (set, v1, ..., vn): each member of an ANSWER set is one of the v


CONNECTIVES = frozenset({Op.NOT, Op.AND, Op.OR, Op.IMPLIES})
ORDERINGS = frozenset({Op.LT, Op.LE, Op.GT, Op.GE})
ARITHMETIC = frozenset({Op.ADD, Op.SUB, Op.MUL, Op.DIV, Op.NEG, Op.ABS, Op.FLOOR, Op.LOG, Op.EXP})
ENTRYWISE = CONNECTIVES | ORDERINGS | ARITHMETIC | {Op.IF}
_TESTS = frozenset({Op.EQ, Op.NE, Op.HAS, Op.COVERS})
_TO_ENTRIES = frozenset({Op.MAX, Op.MIN, Op.SUM, Op.INDEX})
_TO_REALS = frozenset({Op.DIV, Op.LOG, Op.EXP, Op.SOFTMAX})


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
    secret: bool = field(kw_only=True)  # whether its value can differ between worlds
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


def make(op: Op, args: tuple[Term, ...], sort: Sort, ref: Any = None) -> Term:
    """The one term with these parts. Nothing is checked or simplified."""
    key = (op, args, sort, ref)
    term = _TERMS.get(key)
    if term is None:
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
            free, secret = frozenset({ref}), ref.role in HIDDEN
        elif op is Op.FORALL:
            free = free - {ref}
            secret = any(symbol.role in HIDDEN for symbol in free)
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


def fill(item: Term, like: Vector) -> Term:
    """The vector of that size with the item in each entry."""
    return make(Op.FILL, (item,), like.of(item.sort))


def build(op: Op, *args: Term) -> Term:
    """A built-in operation on well-typed arguments, with its sort worked out."""
    return make(op, args, _sort_of(op, args))


def _sort_of(op: Op, args: tuple[Term, ...]) -> Sort:
    if op in _TESTS:
        return BOOL
    if op is Op.RANK:
        return INT
    if op in _TO_ENTRIES:
        return item_of(args[0].sort)
    sorts = [arg.sort for arg in args]
    vectors = [sort for sort in sorts if type(sort) is Vector]
    items = [item_of(sort) for sort in sorts] if vectors else sorts
    item: Sort
    if op in CONNECTIVES or op in ORDERINGS:
        item = BOOL
    elif op in (Op.FLOOR, Op.ARGSORT):
        item = INT
    elif op in _TO_REALS or REAL in items:
        item = REAL
    else:
        item = items[-1] if op is Op.IF else items[0]
    if op is Op.VECTOR:
        assert isinstance(item, Basic)
        return Vector(item, len(args))
    return vectors[0].of(item) if vectors else item


def subterms(*roots: Term, enter: Callable[[Term], bool] | None = None) -> Iterator[Term]:
    """Each distinct subterm once, arguments first, at any depth and without recursion.

    The arguments of a term for which `enter` is false are not visited on its account.
    """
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
