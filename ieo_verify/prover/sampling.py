"""Concrete worlds that differ in one vector, tried before the solver.

They settle most claims about a classifier's outputs at any number of classes, and they are how a
refutation gets the true softmax. The rest of each world is left for `modelling` to fill in.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction

from ..core.shapes import Member, terms_of
from ..core.sorts import BOOL, REAL, Uninterpreted, Vector, is_numeric
from ..core.spec import Spec
from ..core.terms import (
    HIDDEN,
    Function,
    Op,
    Role,
    Symbol,
    Term,
    functions_of,
    literal,
    subterms,
    symbols_of,
    var,
)
from ..core.worlds import Structure, Table, Value, World, parameters_of, value_in
from ..kernel import reals
from ..kernel.errors import Undecided
from ..kernel.evaluate import constant, evaluate
from ..logic.knowledge import assumed, compatible, for_every_query, identical, in_world, twin
from .approximate import Approximation, floats
from .modelling import Pins
from .proposals import Values, pairs

_QUICK = 150
_MOST_BISECTED = 12
_HALVINGS = 14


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
        vectors = floats(base), floats(moved)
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
        endless = [
            s for s in symbols_of([agrees], Role.QUERY) if not isinstance(s.sort, Uninterpreted)
        ]
        for point in itertools.islice(
            itertools.product(*(valuation.points(s.sort) for s in endless)), 32
        ):
            query = dict(zip(endless, map(_exact, point), strict=True))
            with suppress(Undecided):
                there = valuation.under({**valuation.values, **query}, 1) if query else valuation
                if not there.of(agrees):
                    return self.stage.query | query
        return None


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
        self._stages: dict[tuple[Term, int, bool], _Stage | None] = {}
        self._assumptions = [(f, set(functions_of([f]))) for f in assumed(spec.assumptions, 2)]
        self._formulas: dict[Member, tuple[Term, Term]] = {}

    def pins(self, low: Member, high: Sequence[Member], *, quick: bool) -> Iterator[Pins]:
        """Pins under which High's members with vectors agree, and Low differs if it has any."""
        sampled = [member for member in (low, *high) if vector_leaves(member.terms)]
        terms = terms_of(*sampled)
        functions, symbols = set(functions_of(terms)), set(symbols_of(terms))
        symbols |= set(map(twin, symbols))
        needs = [self._of(member)[0] for member in high if member in sampled]
        needs += (
            f
            for f, used in self._assumptions
            if used <= functions and f.free <= symbols and (used or f.free)
        )
        agrees = self._of(low)[1] if low in sampled else None
        leaves = vector_leaves(low.terms if agrees else terms)[-3:]
        lives = (False, True) if len(functions) > 1 else (False,)
        for inputs, lively, leaf in itertools.product((1, 2), lives, leaves):
            # With one input everywhere and one function, a second input would add nothing.
            if agrees and inputs > 1 and len(functions) == 1 == len(vector_leaves(terms)):
                continue
            stage = self._stage(leaf, inputs, lively)
            if stage is not None and (agrees or inputs > 1):
                found = _passing(stage, needs, agrees, quick)
                for trial, query in itertools.islice(found, 2):
                    tables, values = stage.filled(trial.base, trial.moved)
                    kept = {
                        s: value_in(values, s)
                        for s in sorted(symbols, key=repr)
                        if s.role is not Role.QUERY
                    }
                    kept = {
                        s: v
                        for s, v in kept.items()
                        if s.role is not Role.DECOYS and (s.role in HIDDEN or not s.copy)
                    }
                    pinned = {f: tables.get(f, Table()) for f in functions_of(terms)}
                    yield Pins(stage.sizes, pinned, {**kept, **query})

    def _of(self, member: Member) -> tuple[Term, Term]:
        if member not in self._formulas:
            self._formulas[member] = for_every_query(identical(member)), compatible(member)
        return self._formulas[member]

    def _stage(self, leaf: Term, inputs: int, lively: bool) -> _Stage | None:
        key = leaf, inputs, lively
        if key not in self._stages:
            assert isinstance(leaf.sort, Vector)
            asked = [s for s in self._spec.symbols.values() if s.role is Role.QUERY]
            asked = [s for s in asked if isinstance(s.sort, Uninterpreted)]
            tables = {f: _lively(f) for f in self._spec.functions.values()} if lively else {}
            values = {
                **self._numbers,
                **{twin(s): v for s, v in self._numbers.items() if s.role in HIDDEN},
            }
            sizes = {symbol.sort.name: inputs for symbol in asked}
            stage = _Stage(leaf, sizes, tables, values, dict.fromkeys(asked, inputs - 1))
            stage.more = pairs(leaf.sort.length)
            self._stages[key] = None
            with suppress(Undecided):
                self._stages[key] = stage if leaf.op is Op.SYMBOL or _mark(stage, leaf) else None
        return self._stages[key]


def _lively(function: Function) -> Table:
    """True, or the identity: a function under which a difference can show."""
    if function.result == BOOL:
        return Table({}, literal(True))
    same = [s for s in parameters_of(function) if s.sort == function.result and is_numeric(s.sort)]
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
