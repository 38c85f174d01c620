"""The value of a term in a structure, in exact arithmetic. This is what terms mean."""

from __future__ import annotations

import itertools
import math
import operator
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache

from ..core.runs import (
    Entries,
    Run,
    Runs,
    counted,
    entrywise,
    extremes,
    from_entries,
    from_runs,
    has_entries,
    ranking,
    repeated,
    runs_of,
    total,
)
from ..core.sorts import BOOL, INT, REAL, Enumeration, Sort, Uninterpreted, Vector
from ..core.terms import Function, Op, Role, Symbol, Term, fill, in_runs, literal, make, subterms
from ..core.worlds import Structure, Table, Value, default, parameters_of, value_in
from ..deadline import tick
from . import reals, roots
from .errors import Undecided

MOST_CASES = 1024
"""The most combinations of bound variables that are enumerated."""

_ON_ENTRIES: Mapping[Op, Callable[..., Value]] = {
    Op.NOT: operator.not_,
    Op.AND: lambda *truths: all(truths),
    Op.OR: lambda *truths: any(truths),
    Op.IMPLIES: lambda premise, conclusion: conclusion or not premise,
    Op.IF: lambda condition, then, otherwise: then if condition else otherwise,
    Op.LT: operator.lt,
    Op.LE: operator.le,
    Op.GT: operator.gt,
    Op.GE: operator.ge,
    Op.ADD: lambda *numbers: reals.bounded(sum(numbers)),
    Op.SUB: lambda left, right: reals.bounded(left - right),
    Op.MUL: lambda left, right: reals.bounded(left * right),
    Op.DIV: reals.divide,
    Op.NEG: operator.neg,
    Op.ABS: abs,
    Op.FLOOR: math.floor,
    Op.LOG: reals.log,
    Op.EXP: reals.exp,
}


def evaluate(term: Term, structure: Structure, values: Mapping[Symbol, Value]) -> Value:
    """Raises Undecided where the cases cannot be enumerated or the numbers cannot be compared."""
    return Valuation(structure, values).of(term)


def _anywhere(term: Term, values: Mapping[Symbol, Value]) -> Value:
    """A root is the same number in every structure."""
    return evaluate(term, Structure(), values)


class Valuation:
    """Evaluates terms under fixed values of their symbols, each shared subterm once."""

    def __init__(
        self, structure: Structure, values: Mapping[Symbol, Value], cases: int = 1
    ) -> None:
        self.structure = structure
        self.values = values
        self.cases = cases  # how many valuations the enclosing quantifiers go through
        self._known: dict[Term, Value] = {}

    def of(self, root: Term) -> Value:
        known = self._known
        if root not in known:
            tick()
            for term in _schedule(root):
                if term not in known:
                    known[term] = self._value(term)
        return known[root]

    def _value(self, term: Term) -> Value:
        op = term.op
        if op is Op.SYMBOL:
            public = term.ref.role is Role.PUBLIC
            return value_in(self.structure.publics if public else self.values, term.ref)
        if op is Op.VALUE:
            return clamp(term.ref, size_of(term.sort, self.structure))
        if op is Op.ROOT:
            return roots.value_of(term.ref, _anywhere)
        if op is Op.FORALL:
            return self.every(term.ref, term.args[0])
        args = [self._known[arg] for arg in term.args]
        if op is Op.APPLY:
            return self.call(term.ref, tuple(args))
        return self.operate(term, args)

    def operate(self, term: Term, args: list[Value]) -> Value:
        """The built-in at the head of `term`, on the values of its arguments."""
        if term.op in _ON_ENTRIES:
            return entrywise(_ON_ENTRIES[term.op], args)
        match term.op, args:
            case Op.EQ | Op.NE, _:
                return _same(*args) == (term.op is Op.EQ)
            case Op.MAX, [vector]:
                return max(extremes(vector))
            case Op.MIN, [vector]:
                return min(extremes(vector))
            case Op.SUM, [vector]:
                return reals.bounded(total(vector))
            case Op.RANK, [vector, k]:
                return ranking(vector)[clamp(k - 1, len(vector))]
            case Op.ARGSORT, [vector]:
                return ranking(vector)
            case Op.SOFTMAX, [vector]:
                return _softmax(vector)
            case Op.INDEX, [vector, index]:
                return vector[clamp(index, len(vector))]
            case Op.FILL, [item] if isinstance(term.sort, Vector):
                return repeated(item, term.sort.length)
            case Op.VECTOR, _:
                return from_entries(args)
            case Op.RUNS, _:
                return from_runs((first, *run) for first, run in zip(args, term.ref, strict=True))
            case Op.ONEHOT, [index] if isinstance(term.sort, Vector):
                before = clamp(index, term.sort.length)
                return from_runs([(0, before), (1, 1), (0, term.sort.length - before - 1)])
            case Op.GATHER, [vector, indices]:
                return from_runs(
                    run for each in runs_of(indices) for run in _gathered(vector, each)
                )
            case Op.ROW, [matrix, index] if isinstance(term.sort, Vector):
                return _row(matrix, index, term.sort.length)
            case Op.MATVEC, [matrix, vector] if isinstance(term.sort, Vector):
                return from_runs(_products(matrix, vector))
            case Op.NAMED, [value]:
                return value
            case Op.CAST, [value]:
                return clamp(value, size_of(term.sort, self.structure))
            case Op.HAS, [members, value]:
                return any(member == value for member in members)
            case Op.COVERS, [members, *values]:
                return all(member in values for member in members)
        raise Undecided(f"{term.op} has no value here")

    def call(self, function: Function, args: tuple[Value, ...]) -> Value:
        table = self.structure.tables.get(function, Table())
        for row, value in table.rows.items():  # by ==, which is exact, as hashing need not be
            if row == args:
                return value
        if table.otherwise is None:
            return default(function.result)
        given = dict(zip(parameters_of(function), args, strict=True))
        return self.under(given, 1).of(table.otherwise)

    def under(self, values: Mapping[Symbol, Value], cases: int) -> Valuation:
        return Valuation(self.structure, values, cases)

    def every(self, bound: Symbol, body: Term) -> bool:
        values = domain(bound.sort, self.structure)
        if values is None or self.cases * len(values) > MOST_CASES:
            raise Undecided(f"every {bound.sort.name} is too many to enumerate")
        cases = self.cases * len(values)
        return all(self.under({**self.values, bound: value}, cases).of(body) for value in values)


@lru_cache(maxsize=2048)
def _schedule(root: Term) -> tuple[Term, ...]:
    return tuple(subterms(root, enter=lambda term: term.op is not Op.FORALL))


def _same(left: Value, right: Value) -> bool:
    """A scalar beside a vector stands for each entry."""
    for vector, other in ((left, right), (right, left)):
        if has_entries(vector) and not has_entries(other):
            return all(entry == other for entry in extremes(vector))
    try:
        return bool(left == right)
    except Undecided:  # another entry may still differ plainly
        if has_entries(left) and any(extremes(entrywise(reals.are_apart, [left, right]))):
            return False
        raise


def _row(matrix: Entries, index: int, columns: int) -> Value:
    start = clamp(index, len(matrix) // columns) * columns
    return matrix[start : start + columns]


def _gathered(vector: Entries, indices: Run) -> Iterable[Run]:
    first, length, step = indices
    if step == 1 and 0 <= first <= len(vector) - length:
        return runs_of(vector[first : first + length])
    places = counted(from_runs([indices])) if step else [(first, length)]
    return (Run(vector[clamp(place, len(vector))], count) for place, count in places)


def _products(matrix: Entries, vector: Entries) -> Iterator[Run]:
    """Rows that lie within one run of the matrix are worked out once."""
    start, columns = 0, len(vector)
    while start < len(matrix):
        run = matrix.tail(start) if isinstance(matrix, Runs) else Run(matrix[start], 1)
        rows = 1 if run.step else max(1, run.length // columns)
        products = entrywise(_ON_ENTRIES[Op.MUL], [matrix[start : start + columns], vector])
        yield Run(reals.bounded(total(products)), rows)
        start += rows * columns


@lru_cache(maxsize=1024)
def _softmax(vector: Entries) -> Entries:
    top, counts = max(extremes(vector)), Counter[Value]()
    for entry, count in counted(vector):
        counts[entry] += count
    weights = {entry: reals.exp(entry - top) for entry in counts}
    whole = sum(weights[entry] * count for entry, count in counts.items())
    shares = {entry: reals.divide(weight, whole) for entry, weight in weights.items()}
    return from_runs((shares[entry], count) for entry, count in counted(vector))


def clamp(value: Value, size: int | None) -> Value:
    """The nearest of 0, ..., size - 1; with no size, the value itself."""
    return value if size is None else max(0, min(value, size - 1))


def size_of(sort: Sort, structure: Structure) -> int | None:
    """How many numbered elements the sort has; None if it has no such bound."""
    if isinstance(sort, Enumeration):
        return len(sort.members)
    return structure.sizes.get(sort.name, 1) if isinstance(sort, Uninterpreted) else None


def domain(sort: Sort, structure: Structure) -> Sequence[Value] | None:
    """Every value of the sort, or None if there are too many."""
    if sort == BOOL:
        return (False, True)
    if isinstance(sort, Vector):
        small = sort.item == BOOL and sort.length < MOST_CASES.bit_length()
        return list(itertools.product((False, True), repeat=sort.length)) if small else None
    size = size_of(sort, structure)
    return None if size is None or size > MOST_CASES else range(size)


def inhabits(value: Value, sort: Sort, structure: Structure) -> bool:
    if isinstance(sort, Vector):
        whole = has_entries(value) and len(value) == sort.length
        return whole and all(inhabits(entry, sort.item, structure) for entry in extremes(value))
    if sort == BOOL:
        return type(value) is bool
    if sort == REAL:
        return type(value) in (int, Fraction, reals.Irrational)
    return type(value) is int and value == clamp(value, size_of(sort, structure))


def constant(value: Value, sort: Sort) -> Term:
    """A closed term of this sort with this value."""
    if isinstance(sort, Vector):
        runs = runs_of(value)
        firsts = tuple(constant(run.value, INT if run.step else sort.item) for run in runs)
        if len(set(firsts)) == 1 and not any(run.step for run in runs):
            return fill(firsts[0], sort)
        if len(runs) == sort.length:
            return make(Op.VECTOR, firsts, sort)
        return in_runs(firsts, (run[1:] for run in runs), sort)
    if isinstance(value, reals.Irrational):
        assert sort != INT
        return reals.as_term(value)
    return literal(value, sort)
