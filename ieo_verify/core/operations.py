"""The primitive operations, with a row for each: what it takes and gives, and its traits.

Their meanings are in the layers that use them. `tests/core/test_operations.py` holds each to the
kernel's.
"""

from __future__ import annotations

import enum
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .sorts import BOOL, INT, REAL, Basic, Sort, Vector, is_numeric, item_of


class Op(enum.StrEnum):
    __hash__ = str.__hash__  # several times faster than an enum's own

    # These have no row: their sorts depend on more than those of their arguments.
    VALUE = "value"  # ref: a bool, int or Fraction; an element of any other sort is its number
    SYMBOL = "symbol"  # ref: the Symbol
    APPLY = "apply"  # ref: the Function
    NAMED = "named"  # ref: the name of a `const`; its one argument is the value
    FORALL = "forall"  # ref: the bound Symbol; its one argument is the body
    RUNS = "runs"  # a vector; ref: a length and a step for the run that starts with each argument
    CAST = "cast"  # an element as its number, or a number as an element: the sort says which
    ROOT = "root"  # ref: the Root; it stands only for a number in a structure or a world
    HAS = "has"  # (set, v), where `set` is a DECOYS symbol or an ANSWER that is a set
    COVERS = "covers"  # (set, v1, ..., vn): each member of an ANSWER set is one of the v

    EQ = "=="  # of two whole values
    NE = "!="
    NOT = "not"
    AND = "and"
    OR = "or"
    IMPLIES = "implies"
    IF = "if"
    LT = "<"
    LE = "<="
    GT = ">"
    GE = ">="
    ADD = "+"
    SUB = "-"
    MUL = "*"
    DIV = "/"
    NEG = "neg"
    ABS = "abs"
    FLOOR = "floor"
    LOG = "log"
    EXP = "exp"
    MAX = "max"
    MIN = "min"
    SUM = "sum"
    RANK = "rank"  # (v, k): the index of the k-th largest, from k = 1; argmax is k = 1
    ARGSORT = "argsort"  # the vector of rank(v, 1), rank(v, 2), ...
    SOFTMAX = "softmax"
    INDEX = "index"  # (v, i), from i = 0
    FILL = "fill"  # the vector with its one argument in each entry
    VECTOR = "vector"  # the vector of its arguments
    ONEHOT = "onehot"  # (i): 1 at that index, and 0 elsewhere
    GATHER = "gather"  # (v, indices): the vector of v[i] for each of them
    ROW = "row"  # (W, i): the i-th stretch of W that is as long as the result
    MATVEC = "@"  # (W, x): the vector of sum(row(W, i) * x)


class Operand(enum.Enum):
    """What an argument may be. In the first three, a scalar beside a vector is each entry."""

    ANY = enum.auto()
    TRUTHS = enum.auto()
    NUMBERS = enum.auto()
    SCALAR = enum.auto()  # a Bool, Int or Real
    POSITION = enum.auto()  # an Int
    POSITIONS = enum.auto()  # a vector of Ints
    VECTOR = enum.auto()
    SCORES = enum.auto()  # a vector of numbers

    @property
    def broadcasts(self) -> bool:
        return self in (Operand.ANY, Operand.TRUTHS, Operand.NUMBERS)

    def admits(self, sort: Sort) -> bool:
        match self:
            case Operand.TRUTHS:
                return item_of(sort) == BOOL
            case Operand.NUMBERS:
                return is_numeric(sort)
            case Operand.SCALAR:
                return isinstance(sort, Basic)
            case Operand.POSITION:
                return sort == INT
            case Operand.POSITIONS:
                return isinstance(sort, Vector) and sort.item == INT
            case Operand.VECTOR | Operand.SCORES:
                return isinstance(sort, Vector) and (self is Operand.VECTOR or is_numeric(sort))
        return True


class Length(enum.Enum):
    """How many entries the result has."""

    SCALAR = enum.auto()
    ENTRYWISE = enum.auto()  # as its vectors, if any; an entry depends on the same entry of each
    LAST = enum.auto()  # as the last argument
    COUNT = enum.auto()  # one for each argument
    STATED = enum.auto()  # only the term's own sort says


class Domain(enum.Enum):
    """What a spec must show of each entry of the last argument."""

    NONZERO = enum.auto()
    POSITIVE = enum.auto()
    INDEX = enum.auto()  # in range, counting from 0
    RANK = enum.auto()  # in range, counting from 1


class Range(enum.Enum):
    """What each entry of the result is, whatever the arguments."""

    POSITIVE = enum.auto()
    PROBABILITY = enum.auto()  # above 0, and at most 1
    INDEX = enum.auto()  # of the first argument
    ENTRY = enum.auto()  # of the first argument


class Operation(NamedTuple):
    takes: tuple[Operand, ...]
    length: Length
    gives: Basic | None = None  # the sort of the entries; None: that of the arguments' entries
    domain: Domain | None = None
    range: Range | None = None
    variadic: bool = False  # the last argument may be repeated
    transcendental: bool = False


_ANY, _TRUTHS, _NUMBERS = Operand.ANY, Operand.TRUTHS, Operand.NUMBERS
_VECTOR, _SCORES, _POSITION = Operand.VECTOR, Operand.SCORES, Operand.POSITION
_EACH = Length.ENTRYWISE

OPERATIONS: Mapping[Op, Operation] = {
    Op.EQ: Operation((_ANY, _ANY), Length.SCALAR, BOOL),
    Op.NE: Operation((_ANY, _ANY), Length.SCALAR, BOOL),
    Op.NOT: Operation((_TRUTHS,), _EACH, BOOL),
    Op.AND: Operation((_TRUTHS,), _EACH, BOOL, variadic=True),
    Op.OR: Operation((_TRUTHS,), _EACH, BOOL, variadic=True),
    Op.IMPLIES: Operation((_TRUTHS, _TRUTHS), _EACH, BOOL),
    Op.IF: Operation((_TRUTHS, _ANY, _ANY), _EACH),
    Op.LT: Operation((_NUMBERS, _NUMBERS), _EACH, BOOL),
    Op.LE: Operation((_NUMBERS, _NUMBERS), _EACH, BOOL),
    Op.GT: Operation((_NUMBERS, _NUMBERS), _EACH, BOOL),
    Op.GE: Operation((_NUMBERS, _NUMBERS), _EACH, BOOL),
    Op.ADD: Operation((_NUMBERS, _NUMBERS), _EACH, variadic=True),
    Op.SUB: Operation((_NUMBERS, _NUMBERS), _EACH),
    Op.MUL: Operation((_NUMBERS, _NUMBERS), _EACH),
    Op.DIV: Operation((_NUMBERS, _NUMBERS), _EACH, REAL, Domain.NONZERO),
    Op.NEG: Operation((_NUMBERS,), _EACH),
    Op.ABS: Operation((_NUMBERS,), _EACH),
    Op.FLOOR: Operation((_NUMBERS,), _EACH, INT),
    Op.LOG: Operation((_NUMBERS,), _EACH, REAL, Domain.POSITIVE, transcendental=True),
    Op.EXP: Operation((_NUMBERS,), _EACH, REAL, range=Range.POSITIVE, transcendental=True),
    Op.MAX: Operation((_SCORES,), Length.SCALAR, range=Range.ENTRY),
    Op.MIN: Operation((_SCORES,), Length.SCALAR, range=Range.ENTRY),
    Op.SUM: Operation((_SCORES,), Length.SCALAR),
    Op.RANK: Operation((_SCORES, _POSITION), Length.SCALAR, INT, Domain.RANK, Range.INDEX),
    Op.ARGSORT: Operation((_SCORES,), Length.LAST, INT, range=Range.INDEX),
    Op.SOFTMAX: Operation(
        (_SCORES,), Length.LAST, REAL, None, Range.PROBABILITY, transcendental=True
    ),
    Op.INDEX: Operation((_VECTOR, _POSITION), Length.SCALAR, None, Domain.INDEX, Range.ENTRY),
    Op.FILL: Operation((Operand.SCALAR,), Length.STATED, range=Range.ENTRY),
    Op.VECTOR: Operation((Operand.SCALAR,), Length.COUNT, variadic=True),
    Op.ONEHOT: Operation((_POSITION,), Length.STATED, INT, Domain.INDEX),
    Op.GATHER: Operation(
        (_VECTOR, Operand.POSITIONS), Length.LAST, None, Domain.INDEX, Range.ENTRY
    ),
    Op.ROW: Operation((_VECTOR, _POSITION), Length.STATED, None, Domain.INDEX, Range.ENTRY),
    Op.MATVEC: Operation((_SCORES, _SCORES), Length.STATED),
}

ENTRYWISE = frozenset(op for op, row in OPERATIONS.items() if row.length is _EACH)
CONNECTIVES = frozenset(op for op in ENTRYWISE if OPERATIONS[op].takes[-1] is _TRUTHS)
ORDERINGS = frozenset(op for op in ENTRYWISE - CONNECTIVES if OPERATIONS[op].gives is BOOL)
ARITHMETIC = frozenset(op for op in ENTRYWISE - ORDERINGS if OPERATIONS[op].takes[0] is _NUMBERS)
TRANSCENDENTAL = frozenset(op for op, row in OPERATIONS.items() if row.transcendental)
DOMAINS: Mapping[Op, Domain] = {op: row.domain for op, row in OPERATIONS.items() if row.domain}
RANGES: Mapping[Op, Range] = {op: row.range for op, row in OPERATIONS.items() if row.range}


def sort_of(op: Op, sorts: Sequence[Sort], stated: Vector | None = None) -> Sort:
    """The narrowest sort of the result, for arguments that fit. `stated` gives a STATED length."""
    row = OPERATIONS[op]
    item: Sort | None = row.gives
    if item is None:
        items = list(map(item_of, sorts))
        item = REAL if REAL in items else items[-1 if op is Op.IF else 0]
    like: Sort | None = None
    if row.length is _EACH:
        like = next((sort for sort in sorts if type(sort) is Vector), None)
    elif row.length is Length.LAST:
        like = sorts[-1]
    elif row.length is Length.COUNT:
        like = Vector(INT, len(sorts))
    elif row.length is Length.STATED:
        assert stated, f"the length of `{op}` must be stated"
        like = stated
    return like.of(item) if type(like) is Vector else item
