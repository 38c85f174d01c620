"""Small structures, with worlds that differ in single rows of the secrets' functions."""

from __future__ import annotations

import itertools
import math
import random
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ...core.evidence.history import Values
from ...core.formulas import connected
from ...core.runs import from_runs
from ...core.sorts import BOOL, INT, Enumeration, Sort, Uninterpreted, Vector
from ...core.terms import HIDDEN, Function, Op, Role, Symbol, Term, subterms
from ...core.traversal import functions_of, symbols_of
from ...core.worlds import Structure, Table, Value, World, value_in
from ...kernel.errors import Undecided
from ...kernel.evaluate import Valuation
from ...kernel.history.machines import Machine
from ...kernel.replay import everywhere
from ...logic.knowledge import assumed, twin
from ...smt.effort import Effort
from ...smt.models import LADDER, Pins
from ..counterexamples.base_world import split
from .sides import Sides, numbers_in

_MOST_ROWS = 64  # of one function
_MOST_NUMBERS = 6  # of the spec, in a palette

Row = tuple[Value, ...]


class Coordinate(NamedTuple):
    """A secret's value or, with a function, its value at one row, which has None for secrets."""

    secret: Symbol
    function: Function | None = None
    row: Row = ()


Point = Mapping[Coordinate, Value]


class Sample(NamedTuple):
    """`shared` has the public functions and values. Each point becomes a world."""

    shared: Structure
    points: tuple[Point, ...]


class Sampler:
    """Each sort that is not a secret's own has `size` elements."""

    def __init__(self, sides: Sides, size: int) -> None:
        self.size, self._random = size, random.Random(size)
        self._problem = sides.problem
        stated = [assumption.formula for assumption in sides.problem.spec.assumptions]
        self._near, self._sampled = connected(stated, sides.terms), _names(sides.terms)
        self._assumed = [everywhere(f) for f in self._near if _names([f]) <= self._sampled]
        self._structure, self._world = sides.problem.world or (Structure(), {})
        self._numbers = numbers_in((*sides.terms, *self._assumed))[:_MOST_NUMBERS]
        self._asked = {symbol.sort for machine in sides.machines for symbol in machine.queries}
        self._owners: dict[Function, dict[Symbol, None]] = {}
        for term in subterms(*sides.terms):
            secrets = (arg.ref for arg in term.args if arg.op is Op.SYMBOL and self._owns(arg.ref))
            if term.op is Op.APPLY and (owner := next(secrets, None)):
                self._owners.setdefault(term.ref, {})[owner] = None
        self._public = [f for f in functions_of(sides.terms) if f not in self._owners]
        self._publics = symbols_of(sides.terms, Role.PUBLIC)
        self._own_sorts = {secret.sort for owners in self._owners.values() for secret in owners}
        self._coordinates = [
            Coordinate(secret, function, row)
            for function, owners in self._owners.items()
            for secret in owners
            for row in self._rows(function, self._own_sorts)
        ]
        tabled = {each.secret for each in self._coordinates}
        hidden = symbols_of(sides.terms, Role.SECRET, Role.DECOY)
        self._coordinates += (Coordinate(each) for each in hidden if each not in tabled)
        sorts = (term.sort for term in subterms(*sides.terms))
        self._sizes = {s.name: len(self.values(s)) for s in sorts if isinstance(s, Uninterpreted)}

    def _owns(self, symbol: Symbol) -> bool:
        own_sort = isinstance(symbol.sort, Uninterpreted) and symbol.sort not in self._asked
        return symbol.role is Role.SECRET and own_sort

    def values(self, sort: Sort) -> Sequence[Value]:
        """A palette, with the plainest first."""
        if sort == BOOL:
            return (False, True)
        if isinstance(sort, Enumeration):
            return range(len(sort.members))
        if isinstance(sort, Uninterpreted):
            return range(self.size if sort in self._asked else max(self.size, 2))
        if isinstance(sort, Vector):
            zero, one = (False, True) if sort.item == BOOL else (0, 1)
            peaks = [(i, one) for i in range(min(sort.length, 3))] + [(0, zero)]
            peaks += [(0, 2)] * (sort.item != BOOL)
            return [from_runs([(zero, i), (v, 1), (zero, sort.length - i - 1)]) for i, v in peaks]
        near = (number + step for number in self._numbers for step in (0, 1, -1))
        kept = (math.floor(number) if sort == INT else number for number in near)
        return list(dict.fromkeys((*range(self.size + 1), *kept)))

    def _arguments(self, sort: Sort) -> Sequence[Value]:
        every = sort == BOOL or isinstance(sort, Enumeration | Uninterpreted)
        return self.values(sort) if every else self.values(sort)[: self.size + 1]

    def queries(self, machine: Machine, *, wide: bool = False) -> list[Values]:
        choices = ((self.values if wide else self._arguments)(s.sort) for s in machine.queries)
        listed = itertools.islice(itertools.product(*choices), _MOST_ROWS)
        return [dict(zip(machine.queries, each, strict=True)) for each in listed]

    def _rows(self, function: Function, open_sorts: set[Sort]) -> list[Row]:
        choices = ([None] if s in open_sorts else self._arguments(s) for s in function.parameters)
        return list(itertools.islice(itertools.product(*choices), _MOST_ROWS))

    def _palette(self, coordinate: Coordinate) -> Sequence[Value]:
        function = coordinate.function
        return self.values(function.result if function else coordinate.secret.sort)

    def anywhere(self, count: int) -> Iterator[Sample]:
        """Each has a few points, with any values."""
        for number in range(count):
            styles = {each: (number + i) % 5 for i, each in enumerate(self._public)}
            points = (
                {each: self._random.choice(self._palette(each)) for each in self._coordinates}
                for _ in range(4)
            )
            yield Sample(self._shared(styles, number), tuple(points))

    def neighbourhoods(self, most_points: int) -> Iterator[Sample]:
        """Each has all points over two values a row if those are few, or else a base point and
        those that differ from it in one place.
        """
        counts = [2 + 2 * (f.result != BOOL) for f in self._owners] + [5] * len(self._public)
        every = itertools.product(*map(range, counts), range(3 if self._publics else 1))
        seen: list[object] = []
        for styles in sorted(
            itertools.islice(every, 4096), key=lambda each: (max(each), sum(each))
        ):
            style = dict(zip((*self._owners, *self._public), styles, strict=False))
            ranges = {each: self._range(each, style) for each in self._coordinates}
            if math.prod(map(len, ranges.values())) <= most_points:
                points = [
                    dict(zip(ranges, p, strict=True)) for p in itertools.product(*ranges.values())
                ]
                key: object = [set(each) for each in ranges.values()]
            else:
                base = {each: values[0] for each, values in ranges.items()}
                points = [base, *({**base, c: v} for c, vs in ranges.items() for v in vs[1:])]
                key = ranges
            shared = self._shared(style, styles[-1])
            if (shared, key) not in seen:
                seen.append((shared, key))
                yield Sample(shared, tuple(points[: 2 * most_points]))

    def _range(self, coordinate: Coordinate, style: Mapping[Function, int]) -> Sequence[Value]:
        palette = self._palette(coordinate)
        if coordinate.function is None or len(palette) < 2:
            return palette
        first, second, last = palette[0], palette[1], palette[-1]
        pairs = (first, second), (second, first), (first, last), (max(palette, key=_height), first)
        return pairs[style[coordinate.function]]

    def _shared(self, styles: Mapping[Function, int], choice: int) -> Structure:
        """A public function is constant in styles 0 and 1, spread out in 2, and random later."""
        tables = dict(self._structure.tables)
        for function in self._public:
            palette, style = self.values(function.result), styles[function]
            if style == 1 and isinstance(function.result, Uninterpreted):
                style = 2
            rows = self._rows(function, set())
            places = [
                (0, 1, i)[style] if style < 3 else self._random.randrange(len(palette))
                for i in range(len(rows))
            ]
            chosen = (palette[place % len(palette)] for place in places)
            tables[function] = Table(dict(zip(rows, chosen, strict=True)))
        publics = dict(self._structure.publics)
        for symbol in self._publics if choice else ():
            publics[symbol] = self._random.choice(self.values(symbol.sort))
        return Structure({**self._structure.sizes, **self._sizes}, tables, publics)

    def realised(self, sample: Sample) -> tuple[Structure, tuple[World, ...]]:
        """Each secret with functions is an element of its own for each table that it has."""
        elements: dict[Sort, dict[tuple[tuple[Coordinate, Value], ...], int]] = {}
        worlds = []
        for point in sample.points:
            world = {**self._world, **{c.secret: v for c, v in point.items() if not c.function}}
            for secret in dict.fromkeys(each.secret for each in point if each.function):
                own = tuple(entry for entry in point.items() if entry[0].secret == secret)
                numbers = elements.setdefault(secret.sort, {})
                world[secret] = numbers.setdefault(own, len(numbers))
            worlds.append(world)
        sizes = dict(sample.shared.sizes)
        sizes |= {s.name: max(len(own), sizes.get(s.name) or 1) for s, own in elements.items()}
        rows: dict[Function, dict[Row, Value]] = {function: {} for function in self._owners}
        for sort, numbers in elements.items():
            for (_, function, row), value, number in (
                (*entry, number) for own, number in numbers.items() for entry in own
            ):
                assert function is not None
                choices = [
                    range(sizes.get(s.name) or 1) if v is None else [v]
                    for v, s in zip(row, function.parameters, strict=True)
                ]
                choices[function.parameters.index(sort)] = [number]
                rows[function].update(dict.fromkeys(itertools.product(*choices), value))
        tables = {**sample.shared.tables, **{f: Table(own) for f, own in rows.items()}}
        return Structure(sizes, tables, sample.shared.publics), tuple(worlds)

    def admitted(self, sample: Sample) -> Sample:
        """Without the points that the kernel sees to break an assumption on the sides alone."""
        if not self._assumed:
            return sample
        structure, worlds = self.realised(sample)
        pairs = zip(sample.points, worlds, strict=True)
        return sample._replace(points=tuple(p for p, w in pairs if self._admits(structure, w)))

    def completions(
        self, structure: Structure, worlds: Sequence[World], effort: Effort
    ) -> Iterator[tuple[Structure, tuple[World, ...]]]:
        """As they are; then with z3's values for all else that the assumptions tie to them."""
        yield structure, tuple(worlds)
        if len(self._near) > len(self._assumed):
            near = (each for each in self._problem.spec.assumptions if each.formula in self._near)
            values = {
                twin(s, i): v
                for i, world in enumerate(worlds)
                for s, v in world.items()
                if s in self._sampled
            }
            values |= {s: value_in(structure.publics, s) for s in self._publics}
            pins = Pins(
                {name: structure.sizes[name] or 1 for name in self._sizes},
                {f: table for f, table in structure.tables.items() if f in self._sampled},
                values,
            )
            found = self._problem.refuter.models(
                assumed(near, len(worlds)), pins, LADDER[2:], effort
            )
            for model in itertools.islice(found, 2):
                parts = [split(model, (structure, world), i) for i, world in enumerate(worlds)]
                yield parts[0][0], tuple(world for _, world in parts)

    def _admits(self, structure: Structure, world: World) -> bool:
        try:
            return all(map(Valuation(structure, world).of, self._assumed))
        except Undecided:
            return True


def _names(terms: Sequence[Term]) -> set[Function | Symbol]:
    return {*functions_of(terms), *symbols_of(terms, Role.PUBLIC, *HIDDEN)}


def _height(value: Value) -> Value:
    return value[0] if isinstance(value, Sequence) else value
