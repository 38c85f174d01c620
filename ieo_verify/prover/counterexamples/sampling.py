"""Concrete worlds that differ in one vector, tried before the solver.

They settle most claims about a classifier's outputs at any number of classes, and they are how a
refutation gets the true softmax. The rest of each world is left for `modelling` to fill in.
"""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache

from ...core.formulas import negate
from ...core.shapes import Member, terms_of
from ...core.sorts import BOOL, REAL, Uninterpreted, Vector, alike, is_numeric
from ...core.spec import Spec
from ...core.terms import HIDDEN, Function, Op, Role, Symbol, Term, literal, subterms, var
from ...core.traversal import functions_of, symbols_of
from ...core.worlds import Structure, Table, Value, World, parameters_of, value_in
from ...kernel import reals
from ...kernel.errors import Undecided
from ...kernel.evaluate import constant, evaluate
from ...lemmas.normal import Normaliser
from ...logic.knowledge import assumed, compatible, for_every_query, identical, in_world, twin
from ...smt.models import Pins
from .floats import Approximation
from .proposals import Values, pairs

_QUICK = 150
_DOUBTING = 40
_MOST_BISECTED = 12
_HALVINGS = 14
_MOST_VARIED = 3
_MOST_POINTS = 32


def vector_leaves(terms: Iterable[Term]) -> list[Term]:
    """The secret vectors of reals that the terms are computed from."""
    return [
        term
        for term in subterms(*terms)
        if term.op in (Op.SYMBOL, Op.APPLY)
        and term.secret
        and isinstance(term.sort, Vector)
        and term.sort.item == REAL
        and not symbols_of([term], Role.BOUND, Role.DECOY, Role.DECOYS)
    ]


@dataclass(frozen=True)
class _Setting:
    temperature: Fraction  # what the leaf is divided by under a softmax
    doubled: Symbol | None  # a secret number that differs too, such as a temperature
    inputs: int
    lively: bool  # whether other functions let a difference show
    leaf: Term


@dataclass
class _Stage:
    """Two worlds in which everything is constant, except that `leaf` differs at `query`."""

    leaf: Term
    sizes: dict[str, int]
    tables: dict[Function, Table]
    values: dict[Symbol, Value]  # of publics, and of secrets and their twins
    query: dict[Symbol, Value]
    row: tuple[Value, ...] = ()  # the leaf's arguments in the other world
    pool: list[Trial] = field(default_factory=list)
    more: Iterator[tuple[Values, Values]] = field(default_factory=lambda: iter(()))

    def trials(self) -> Iterator[Trial]:
        for position in itertools.count():
            if position == len(self.pool):
                pair = next(self.more, None)
                if pair is None:
                    return
                self.pool.append(Trial(self, *pair))
            yield self.pool[position]

    def filled(
        self, base: Values, moved: Values
    ) -> tuple[dict[Function, Table], dict[Symbol, Value]]:
        if self.leaf.op is Op.SYMBOL:
            return self.tables, {**self.values, self.leaf.ref: base, twin(self.leaf.ref): moved}
        function = self.leaf.ref
        domains = [
            range(self.sizes.get(s.name, 1))
            for s in function.parameters
            if isinstance(s, Uninterpreted)
        ]
        if len(domains) == len(function.parameters):
            table = Table(dict.fromkeys(itertools.product(*domains), base) | {self.row: moved})
        elif isinstance(base[0], float):
            table = Table({self.row: moved}, constant(tuple(map(Fraction, base)), function.result))
        else:
            table = Table({self.row: moved}, constant(base, function.result))
        return {**self.tables, function: table}, self.values


class Trial:
    """One pair of vectors on a stage. It remembers what each formula came to."""

    def __init__(self, stage: _Stage, base: Values, moved: Values) -> None:
        self.stage, self.base, self.moved = stage, base, moved
        vectors = tuple(map(float, base)), tuple(map(float, moved))
        tables, values = stage.filled(*vectors)
        structure = Structure(stage.sizes, tables, values)
        self._valuation = Approximation(structure, {**values, **stage.query}, vectors)

    def holds(self, formula: Term) -> bool:
        try:
            return bool(self._valuation.of(formula))
        except Undecided:
            return False

    def separates(self, agrees: Term) -> dict[Symbol, Value] | None:
        """A query at which the formula is false."""
        valuation = self._valuation
        endless = _endless(agrees)
        points = itertools.product(*(valuation.points(symbol.sort) for symbol in endless))
        for point in itertools.islice(points, _MOST_POINTS):
            query = dict(zip(endless, map(_exact, point), strict=True))
            with suppress(Undecided):
                there = valuation.under({**valuation.values, **query}, 1) if query else valuation
                if not there.of(agrees):
                    return self.stage.query | query
        return None


@lru_cache(maxsize=256)
def _endless(formula: Term) -> list[Symbol]:
    """The query variables that a stage leaves open."""
    return [s for s in symbols_of([formula], Role.QUERY) if not isinstance(s.sort, Uninterpreted)]


def _exact(value: Value) -> Value:
    if isinstance(value, tuple):
        return tuple(map(_exact, value))
    return reals.bounded(Fraction(f"{value:.3f}")) if isinstance(value, float) else value


class Sampler:
    """`background` has values that meet the assumptions, for the numbers that stay the same."""

    def __init__(self, spec: Spec, background: tuple[Structure, World] | None) -> None:
        self._spec = spec
        structure, world = background or (Structure(), {})
        numbers = {s: v for s, v in {**structure.publics, **world}.items() if is_numeric(s.sort)}
        self._numbers = {s: v for s, v in numbers.items() if s.role is not Role.DECOYS}
        self._stages: dict[_Setting, _Stage | None] = {}
        self._assumptions = [(f, set(functions_of([f]))) for f in assumed(spec.assumptions, 2)]
        self._formulas: dict[Member, tuple[Term, Term]] = {}

    def pins(self, low: Member, high: Sequence[Member], *, quick: bool) -> Iterator[Pins]:
        """Pins under which High's members with vectors agree, and Low differs if it has any."""
        sampled = [member for member in (low, *high) if vector_leaves(member.terms)]
        terms = terms_of(*sampled)
        functions, hidden = functions_of(terms), symbols_of(terms, Role.SECRET, Role.DECOY)
        symbols = (*symbols_of(terms, Role.PUBLIC), *hidden, *map(twin, hidden))
        needs = [self._of(member)[0] for member in high if member in sampled]
        needs += self._assumed_of(functions, symbols)
        agrees = self._of(low)[1] if low in sampled else None
        for stage in filter(None, map(self._stage, _settings(low if agrees else None, terms))):
            for trial, query in itertools.islice(_passing(stage, needs, agrees, quick), 2):
                tables, values = stage.filled(trial.base, trial.moved)
                yield Pins(
                    stage.sizes,
                    {function: tables.get(function, Table()) for function in functions},
                    {**{symbol: value_in(values, symbol) for symbol in symbols}, **query},
                )

    def doubts(self, formula: Term) -> bool:
        """Whether a formula about one vector seems false in one of the first worlds."""
        leaves = vector_leaves([formula])
        if len(leaves) != 1:
            return False
        stage = self._stage(_Setting(Fraction(1), None, 1, False, leaves[0]))
        if stage is None:
            return False
        needs = [negate(formula), *self._assumed_of(functions_of([formula]), formula.free)]
        trials = itertools.islice(stage.trials(), _DOUBTING)
        return any(all(map(trial.holds, needs)) for trial in trials)

    def _assumed_of(
        self, functions: Collection[Function], symbols: Collection[Symbol]
    ) -> list[Term]:
        return [
            formula
            for formula, used in self._assumptions
            if (used or formula.free)
            and used.issubset(functions)
            and formula.free.issubset(symbols)
        ]

    def _of(self, member: Member) -> tuple[Term, Term]:
        if member not in self._formulas:
            self._formulas[member] = for_every_query(identical(member)), compatible(member)
        return self._formulas[member]

    def _stage(self, setting: _Setting) -> _Stage | None:
        if setting not in self._stages:
            leaf = setting.leaf
            assert isinstance(leaf.sort, Vector)
            queries = (s for s in self._spec.symbols.values() if s.role is Role.QUERY)
            asked = [symbol for symbol in queries if isinstance(symbol.sort, Uninterpreted)]
            tables = {f: _lively(f) for f in self._spec.functions.values() if setting.lively}
            values = {twin(s): value for s, value in self._numbers.items() if s.role in HIDDEN}
            values |= self._numbers
            if setting.doubled:
                values[twin(setting.doubled)] = 2 * value_in(values, setting.doubled) or 1
            sizes = {symbol.sort.name: setting.inputs for symbol in asked}
            stage = _Stage(leaf, sizes, tables, values, dict.fromkeys(asked, setting.inputs - 1))
            stage.more = pairs(leaf.sort.length, setting.temperature)
            self._stages[setting] = None
            with suppress(Undecided):
                self._stages[setting] = (
                    stage if leaf.op is Op.SYMBOL or _mark(stage, leaf) else None
                )
        return self._stages[setting]


def _settings(low: Member | None, terms: Sequence[Term]) -> Iterator[_Setting]:
    """The stages worth trying for these terms. `low` is given if it has a vector to differ in."""
    leaves = vector_leaves(terms)
    # A second input matters if Low has no vector of its own, or vectors at two inputs may meet.
    inputs = (2,) if low is None else (1, 2) if len(leaves) > 1 else (1,)
    lively = (False, True) if any(_lively(f).otherwise for f in functions_of(terms)) else (False,)
    scalars = [s for s in symbols_of(terms, Role.SECRET) if s.sort == REAL][:_MOST_VARIED]
    own = (vector_leaves(low.terms) if low else leaves)[-_MOST_VARIED:]
    normal = Normaliser()
    softened = (t.args[0] for t in subterms(*terms) if t.op is Op.SOFTMAX)
    slopes = (
        normal.polynomial(normal(vector)).get((normal(leaf),))
        for vector in softened
        for leaf in own
    )
    temperatures = dict.fromkeys([Fraction(1), *(1 / Fraction(slope) for slope in slopes if slope)])
    choices = itertools.product(temperatures, (None, *scalars), inputs, lively, own)
    return itertools.starmap(_Setting, choices)


def _lively(function: Function) -> Table:
    """True, or the identity: a function under which a difference can show."""
    if function.result == BOOL:
        return Table({}, literal(True))
    same = [
        s for s in parameters_of(function) if alike(s.sort, function.result) and is_numeric(s.sort)
    ]
    return Table({}, var(same[0]) if same else None)


def _mark(stage: _Stage, leaf: Term) -> bool:
    """Make one argument of the leaf, and one of that argument, down to a secret, differ."""
    path = [leaf]
    while path[-1].op is Op.APPLY:
        path.append(next(arg for arg in path[-1].args if arg.secret))
    if path[-1].op is not Op.SYMBOL or any(isinstance(term.sort, Vector) for term in path[1:]):
        return False
    for term in reversed(path):
        if isinstance(term.sort, Uninterpreted):
            stage.sizes[term.sort.name] = 2
        structure = Structure(stage.sizes, stage.tables, stage.values)
        given = {**stage.values, **stage.query}
        stage.row = tuple(evaluate(in_world(arg, 1), structure, given) for arg in term.args)
        if term is not leaf:
            old = evaluate(term, structure, given)
            new = not old if term.sort == BOOL else old + 1
            if term.op is Op.SYMBOL:
                stage.values[twin(term.ref)] = new
            else:
                stage.tables[term.ref] = Table({stage.row: new})
    return True


def _passing(
    stage: _Stage, needs: Sequence[Term], agrees: Term | None, quick: bool
) -> Iterator[tuple[Trial, Mapping[Symbol, Value]]]:
    for trial in itertools.islice(stage.trials(), _QUICK if quick else None):
        if all(map(trial.holds, needs)):
            query = {} if agrees is None else trial.separates(agrees)
            if query is not None:
                yield trial, query
    if agrees is None or quick or not any(term.op is Op.FLOOR for term in subterms(*needs)):
        return
    rational = (t for t in stage.pool if not any(isinstance(e, reals.Irrational) for e in t.base))
    near_misses = (trial for trial in rational if trial.separates(agrees) is not None)
    for trial in itertools.islice(near_misses, _MOST_BISECTED):
        yield from itertools.islice(_bisected(trial, needs, agrees), 1)


def _bisected(
    trial: Trial, needs: Sequence[Term], agrees: Term
) -> Iterator[tuple[Trial, Mapping[Symbol, Value]]]:
    """Close in on a point where Low jumps, in the hope that High does not jump there too."""
    for _ in range(_HALVINGS):
        ends = zip(trial.base, trial.moved, strict=True)
        middle = tuple(reals.divide(a + b, 2) for a, b in ends)
        halves = Trial(trial.stage, trial.base, middle), Trial(trial.stage, middle, trial.moved)
        found = [(half, query) for half in halves if (query := half.separates(agrees)) is not None]
        yield from ((half, query) for half, query in found if all(map(half.holds, needs)))
        if not found:
            return
        trial = found[0][0]
