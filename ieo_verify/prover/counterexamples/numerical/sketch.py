"""Two worlds with every element chosen and every number left open.

Each secret, and each value of a function, that is a number becomes an unknown: a *cell*. Elements
are as distinct as they can be, except in the sorts that queries range over, which are small.
"""

from __future__ import annotations

import enum
import itertools
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from ....core.formulas import conjoin, conjuncts, disjoin, equal, implies, negate
from ....core.operations import Op
from ....core.sorts import BOOL, Sort, Uninterpreted, alike, is_numeric, widens
from ....core.terms import FALSE, HIDDEN, Function, Role, Symbol, Term, literal, make, subterms, var
from ....core.traversal import functions_of, is_ground, substitute, symbols_of, with_args
from ....core.worlds import Structure, Table, Value, parameters_of
from ....kernel.errors import Undecided
from ....kernel.evaluate import Valuation, constant
from ....lemmas.instances import expand, finite_values
from ....logic.knowledge import twin
from ....smt.models import Pins
from .queries import midpoints, telling_queries

_MOST_CELLS = 40
_ROUNDS = 3  # of bringing in what is assumed together with the cells


class Functions(enum.Enum):
    """What the functions of a sketch do."""

    FREE = enum.auto()  # each value is a new cell or element
    PASSING = enum.auto()  # they return an argument, where one has the right sort
    CONSTANT = enum.auto()


@dataclass(frozen=True)
class Outline:
    """The choices that make a sketch."""

    asked: frozenset[Sort]  # the sorts that queries range over
    inputs: int  # how many elements those have
    moving: frozenset[Symbol]  # the secrets that are another element in the second world
    held: frozenset[Term]  # terms that are the same in both, since High gives them outright
    functions: Functions


class Sketch:
    """Raises Undecided if the formulas need too many cells."""

    def __init__(self, outline: Outline, formulas: Sequence[Term]) -> None:
        self._outline = outline
        self._sizes = Counter[Sort]()
        self._symbols: dict[Symbol, Term] = {}
        self._rows: dict[Function, dict[tuple[Term, ...], Term]] = {}
        self._done: dict[Term, Term] = {}
        self._firsts: dict[Term, Term] = {}  # each term as it is in the first world
        self._ignored = _ignored(formulas, outline.functions is Functions.CONSTANT)
        self.is_whole = True  # false once a few queries stand for endless ones
        self.cells: list[Symbol] = []
        self.twins: dict[Symbol, Symbol] = {}  # of the second world, each with that of the first
        self.origins: dict[Symbol, Symbol] = {}  # the spec's symbols that cells stand for
        self.formulas = [self._ground(expand(each, self._at_queries)) for each in formulas]
        self.aims: dict[Symbol, list[Term]] = {}  # for the cell of each of Low's numeric queries
        for formula in formulas[1:]:
            for query in (s for s in symbols_of([formula], Role.QUERY) if is_numeric(s.sort)):
                aims = filter(is_ground, midpoints(query, formula))
                self.aims[self._ground(var(query)).ref] = list(map(self._ground, aims))

    def assumed(self, assumptions: Iterable[Term]) -> Term:
        """What these say of the cells, and that a function has one value at equal arguments.

        Those about further numbers bring them in. The rest are left to the solver.
        """
        parts = [part for each in assumptions for part in conjuncts(each)]
        found = []
        for _ in range(_ROUNDS):
            for part in [part for part in parts if self._covers(part)]:
                parts.remove(part)
                found.append(self._ground(expand(part, self._at_arguments)))
        for rows in self._rows.values():
            for (one, first), (two, second) in itertools.combinations(rows.items(), 2):
                same = conjoin(map(_equal, one, two))
                found.append(implies(same, _equal(first, second)))
        return conjoin(found)

    def size(self, sort: Sort) -> int:
        return self._outline.inputs if sort in self._outline.asked else max(2, self._sizes[sort])

    def pins(self, cells: Mapping[Symbol, Value], background: Structure) -> Pins:
        """The worlds in which the cells have these values."""
        sorts = (term.sort for term in self._done if isinstance(term.sort, Uninterpreted))
        sizes = {sort.name: self.size(sort) for sort in sorts}
        value = Valuation(Structure(sizes), cells).of
        tables = {}
        for function, rows in self._rows.items():
            known = {tuple(map(value, row)): value(result) for row, result in rows.items()}
            if passed := self._passed_on(function):
                tables[function] = Table({}, var(parameters_of(function)[passed[0]]))
            elif ignored := self._ignored.get(function):
                tables[function] = Table({}, _by_cases(function, ignored, known))
            else:
                tables[function] = Table(known, background.tables.get(function, Table()).otherwise)
        return Pins(sizes, tables, {symbol: value(term) for symbol, term in self._symbols.items()})

    def _covers(self, formula: Term) -> bool:
        functions, new = set(functions_of([formula])), formula.free - self._symbols.keys()
        if not functions <= self._rows.keys() or (not functions and new == formula.free):
            return False
        few = not new or len(self.cells) + len(new) <= _MOST_CELLS // 2
        return few and not any(
            isinstance(s.sort, Uninterpreted) or s.role is Role.DECOYS for s in new
        )

    def _ground(self, root: Term) -> Term:
        done, firsts = self._done, self._firsts
        for term in subterms(root, enter=lambda term: term not in done):
            if term in done:
                continue
            is_secret = term.op is Op.SYMBOL and term.ref.role in HIDDEN
            first = var(twin(term.ref, 0)) if is_secret else term
            first = firsts[term] = with_args(first, tuple(firsts[arg] for arg in term.args))
            is_twin = first is not term and term.op in (Op.SYMBOL, Op.APPLY)
            before = self._ground(first) if is_twin else None
            if before and first in self._outline.held:
                done[term] = self._same_as(term, before)
                continue
            cells = len(self.cells)
            done[term] = self._rebuilt(term, tuple(done[arg] for arg in term.args))
            if before and before.op is Op.SYMBOL and len(self.cells) > cells:
                self.twins[self.cells[-1]] = before.ref
        return done[root]

    def _same_as(self, term: Term, value: Term) -> Term:
        if term.op is Op.SYMBOL:
            return self._symbols.setdefault(term.ref, value)
        row = self._row(term.ref, tuple(self._done[arg] for arg in term.args))
        return self._rows.setdefault(term.ref, {}).setdefault(row, value)

    def _rebuilt(self, term: Term, args: tuple[Term, ...]) -> Term:
        match term.op:
            case Op.SYMBOL:
                return term if term.ref in self.cells else self._symbol(term.ref)
            case Op.APPLY:
                return self._applied(term.ref, args)
            case Op.FORALL | Op.HAS:
                raise Undecided("too many cases")
            case Op.EQ:
                return _equal(*args)
            case Op.AND | Op.OR | Op.NOT if term.sort == BOOL:
                joined = disjoin(args) if term.op is Op.OR else conjoin(args)
                return negate(joined) if term.op is Op.NOT else joined
        return with_args(term, args)

    def _symbol(self, symbol: Symbol) -> Term:
        sort, first = symbol.sort, twin(symbol, 0)
        if not isinstance(sort, Uninterpreted):
            value = self.new_cell(sort)
            self.origins[value.ref] = first
        elif symbol != first and first not in self._outline.moving:
            value = self._ground(var(first))
        elif sort in self._outline.asked:
            value = literal((symbol != first) % self._outline.inputs, sort)
        else:
            value = self._element(sort)
        self._symbols[symbol] = value
        return value

    def _applied(self, function: Function, args: tuple[Term, ...]) -> Term:
        rows, sort = self._rows.setdefault(function, {}), function.result
        if passed := self._passed_on(function):
            return args[passed[0]]
        row = self._row(function, args)
        if row not in rows:
            if not isinstance(sort, Uninterpreted) or any(arg.op is not Op.VALUE for arg in row):
                rows[row] = self.new_cell(sort)
            elif sort in self._outline.asked:  # another input, and yet another if an argument is
                turns = 1 + sum(int(arg.ref) for arg in row)
                rows[row] = literal(turns % self._outline.inputs, sort)
            else:
                rows[row] = self._element(sort)
        return rows[row]

    def _row(self, function: Function, args: tuple[Term, ...]) -> tuple[Term, ...]:
        ignored = self._ignored.get(function, ())
        return tuple(arg for place, arg in enumerate(args) if place not in ignored)

    def _passed_on(self, function: Function) -> list[int]:
        if self._outline.functions is not Functions.PASSING:
            return []
        return [i for i, sort in enumerate(function.parameters) if alike(sort, function.result)]

    def new_cell(self, sort: Sort) -> Term:
        if len(self.cells) == _MOST_CELLS:
            raise Undecided("too many unknowns")
        self.cells.append(Symbol(f"cell {len(self.cells)}", sort, Role.ARBITRARY))
        return var(self.cells[-1])

    def _element(self, sort: Sort) -> Term:
        self._sizes[sort] += 1
        return literal(self._sizes[sort] - 1, sort)

    def _listed(self, sort: Sort) -> Sequence[Term] | None:
        if isinstance(sort, Uninterpreted):
            return [literal(number, sort) for number in range(self.size(sort))]
        return finite_values(sort)

    def _at_queries(self, bound: Symbol, body: Term) -> Iterable[Term]:
        self.is_whole &= bool(values := self._listed(bound.sort))
        values = values or telling_queries(bound, body)
        return (substitute(body, {bound: value}) for value in values)

    def _at_arguments(self, bound: Symbol, body: Term) -> Iterable[Term]:
        """An assumption about all numbers matters at those that the functions are applied to."""
        used = (arg for rows in self._rows.values() for row in rows for arg in row)
        fitting = list(dict.fromkeys(arg for arg in used if widens(arg.sort, bound.sort)))
        values = self._listed(bound.sort) or fitting or telling_queries(bound, body)[:1]
        return (substitute(body, {bound: value}) for value in values)


def _equal(left: Term, right: Term) -> Term:
    differ = left.op is right.op is Op.VALUE and left.ref != right.ref
    return FALSE if differ else equal(left, right)


def _ignored(formulas: Sequence[Term], constant: bool) -> dict[Function, set[int]]:
    """The arguments that functions ignore: at least those with endless values, as queries have."""
    found: dict[Function, set[int]] = {}
    for term in subterms(*formulas):
        for place, arg in enumerate(term.args) if term.op is Op.APPLY else ():
            bound = (s for s in arg.free if s.role is Role.BOUND)
            if constant or (arg.sort != BOOL and any(is_numeric(each.sort) for each in bound)):
                found.setdefault(term.ref, set()).add(place)
    return found


def _by_cases(
    function: Function, ignored: Collection[int], rows: Mapping[tuple[Value, ...], Value]
) -> Term:
    read = [s for place, s in enumerate(parameters_of(function)) if place not in ignored]
    sort = function.result
    *others, (_, last) = rows.items()
    result = constant(last, sort)
    for row, value in others:
        tests = (equal(var(s), constant(v, s.sort)) for s, v in zip(read, row, strict=True))
        result = make(Op.IF, (conjoin(tests), constant(value, sort), result), sort)
    return result
