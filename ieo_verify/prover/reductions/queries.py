"""Choosing the queries to put to High, and keeping what it answers."""

from __future__ import annotations

import enum
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import partial

from ...core.evidence import Answer, Query
from ...core.matching import match
from ...core.shapes import Element, Like, Listed, Member, queries_of, terms_of, truths_of
from ...core.sorts import INT, REAL, Sort, Vector, alike, is_numeric, join
from ...core.terms import Op, Role, Symbol, Term, apply, build, fill, literal, subterms, var
from ...core.traversal import functions_of, is_ground, symbols_of
from ...lemmas.instances import finite_values
from ...logic.flatten import count_entries
from ...logic.knowledge import asked_at
from ...logic.obligations import Truth
from .algebra.aiming import aimed
from .algebra.rewriting import Derivation, any_value, is_open

_MOST_QUERIES = 64  # of one member, in one round
_CALLS = frozenset({Op.APPLY, Op.FLOOR, Op.RANK, Op.SOFTMAX, Op.MAX, Op.MIN, Op.ABS, Op.LOG})


class Asking(enum.Enum):
    ANYWHERE = enum.auto()
    ONCE = enum.auto()  # at queries that do not depend on Low's
    IN_PLACE = enum.auto()  # at Low's own query, as rule 1c does


class Inquiry:
    """The answers of `high` that may help with `low`, gathered in rounds.

    `names` gives each answer one symbol across inquiries, so that their steps can be merged.
    """

    def __init__(
        self,
        low: Member,
        high: tuple[Member, ...],
        asking: Asking,
        derivation: Derivation,
        assumptions: Sequence[Term],
        names: dict[tuple[Member, Query, int | None], Symbol],
    ) -> None:
        self.low = low
        self.derivation = derivation
        self.assumptions = assumptions
        self.answers: dict[Symbol, Answer] = {}
        self.truth = Truth()
        self.high = high
        self.asking = asking
        self._names = names
        self._own = queries_of(low)
        self._asked: set[tuple[Member, tuple[Term, ...]]] = set()

    def rounds(self, wide: bool, most: int = _MOST_QUERIES) -> Iterator[None]:
        """Pauses after each round that brought something new, and after the first.

        Integers are tried as indices if that takes no more than `most` queries.
        """
        for member in self.high:
            if not queries_of(member):
                self._ask(member, {})
        yield
        rounds = [self._ask_where_low_does]
        if wide and self.asking is not Asking.IN_PLACE:
            rounds += (self._ask_simply, partial(self._ask_at_indices, most), self._ask_widely)
        for ask in rounds:
            before = len(self.answers)
            for member in self.high:
                if queries_of(member):
                    ask(member)
            if len(self.answers) > before:
                yield

    def follow(self, queries: Sequence[Mapping[Symbol, Term]]) -> None:
        """Ask at these queries, in terms of the spec, and nowhere else."""
        next(self.rounds(wide=False))
        for query in queries:
            known = {s: term for s, value in query.items() if (term := self.derivation.term(value))}
            for member in filter(queries_of, self.high):
                self._ask(member, known)

    def constant_queries(self) -> list[dict[Symbol, Term]]:
        """Every query to High over finite sorts and likely integers; none if they are too many."""
        roots = (*self.low.terms, *terms_of(*self.high), *self.assumptions)
        whole = [literal(int(n)) for n in sorted({*_numbers(roots)}) if n.denominator == 1]
        symbols = queries_of(*self.high)
        values = [finite_values(s.sort) or (whole if s.sort == INT else []) for s in symbols]
        if math.prod(map(len, values)) > _MOST_QUERIES:
            return []
        return [dict(zip(symbols, each, strict=True)) for each in itertools.product(*values)]

    def _ask(self, member: Member, query: Mapping[Symbol, Term]) -> None:
        """Ask at a query of computable terms. What it leaves out is Low's own, or any value."""
        in_place = self.asking is Asking.IN_PLACE
        own = self._own if self.asking is Asking.ANYWHERE else ()
        asked = tuple(
            (s, query.get(s) or (var(s) if in_place or s in own else any_value(s.sort)))
            for s in queries_of(member)
        )
        if self.asking is Asking.ONCE and symbols_of((term for _, term in asked), Role.QUERY):
            return
        # Two queries are one if they have the same answer, as an index out of range may.
        there = asked_at(member, {symbol: self.truth.of(term) for symbol, term in asked})
        key = member, tuple(map(self.derivation.normal, there.terms))
        if key in self._asked:
            return
        self._asked.add(key)
        exposed = member.exposed if isinstance(member, Like) else ()
        for index, sort in ((None, member.sort), *enumerate(term.sort for term in exposed)):
            name = Symbol("answer", sort, Role.ANSWER, len(self._names))
            symbol = self._names.setdefault((member, asked, index), name)
            answer = self.answers[symbol] = Answer(symbol, 0, member, asked, index)
            self.truth.add(answer)
            if index is not None or isinstance(member, Element):
                self.derivation.learn(self.truth.of(var(symbol)), var(symbol), (member, index))

    def _ask_where_low_does(self, member: Member) -> None:
        if self.asking is not Asking.IN_PLACE:
            terms = self.low.terms
            leaves = (t for t in subterms(*terms) if t.op in (Op.APPLY, Op.SYMBOL) and t.secret)
            restated = [other for leaf in leaves for other in self.derivation.restatements(leaf)]
            self._ask_to_match(member, (*terms, *restated))
        self._ask(member, {})

    def _ask_to_match(self, member: Member, targets: Sequence[Term]) -> None:
        variables = queries_of(member)
        outputs = (*truths_of(member), *(member.exposed if isinstance(member, Like) else ()))
        numeric = {symbol for symbol in variables if is_numeric(symbol.sort)}
        pieces = [t for t in subterms(*member.terms) if t.op in _CALLS or t.free & numeric]
        patterns = [p for p in (*outputs, *pieces) if not is_open(p) and p.free & set(variables)]
        normal = self.derivation.normal
        forms = map(normal, targets) if numeric else ()
        # Inner terms come first, so that a query may use the answer to an earlier one.
        wanted = [t for t in subterms(*targets, *forms) if not is_open(t) and is_ground(t)]
        for pattern, term in itertools.product(dict.fromkeys(patterns), wanted):
            found = match(pattern, term, variables) or aimed(pattern, term, variables, normal)
            query = {s: self.derivation.term(value) for s, value in (found or {}).items()}
            if query and None not in query.values() and len(self._asked) < _MOST_QUERIES:
                self._ask(member, {s: value for s, value in query.items() if value})

    def _ask_simply(self, member: Member) -> None:
        self._ask_at(member, [self._simple_values(symbol) for symbol in queries_of(member)])

    def _ask_at_indices(self, most: int, member: Member) -> None:
        symbols = [symbol for symbol in queries_of(member) if symbol.sort == INT]
        count = max(count_entries(term) for term in subterms(*member.terms))
        if symbols and count ** len(symbols) <= most:
            for indices in itertools.product(map(literal, range(count)), repeat=len(symbols)):
                self._ask(member, dict(zip(symbols, indices, strict=True)))

    def _ask_widely(self, member: Member) -> None:
        values = [self._simple_values(s) + self.likely_values(s.sort) for s in queries_of(member)]
        self._ask_at(member, values)

    def _ask_at(self, member: Member, values: list[list[Term]]) -> None:
        for combination in itertools.islice(itertools.product(*values), _MOST_QUERIES):
            self._ask(member, dict(zip(queries_of(member), combination, strict=True)))

    def _simple_values(self, symbol: Symbol) -> list[Term]:
        sort = symbol.sort
        own = [var(s) for s in self._own if join(s.sort, sort) == sort]
        own = own if self.asking is Asking.ANYWHERE else []
        values = finite_values(sort) or [any_value(sort)]
        if sort in (INT, REAL):
            values = [literal(0), literal(1)]
        elif isinstance(sort, Vector) and is_numeric(sort) and sort.length < _MOST_QUERIES:
            places = range(sort.length)
            units = (build(Op.VECTOR, *(literal(int(i == j)) for j in places)) for i in places)
            values = [*values, *units, fill(literal(1), sort)]
        return [*own, *values]

    def likely_values(self, sort: Sort) -> list[Term]:
        """Computable terms of the sort that the spec's own terms suggest."""
        roots = (*self.low.terms, *terms_of(*self.high), *self.assumptions)
        terms = [
            t for t in subterms(*roots) if not symbols_of([t], Role.BOUND) and t.op is not Op.VALUE
        ]
        found = [self.derivation.term(t) for t in terms if join(t.sort, sort) == sort]
        found = [t for t in found if t and set(symbols_of([t], Role.QUERY)) <= set(self._own)]
        for function in functions_of(roots):
            if len(function.parameters) == 1 and alike(function.result, sort) and not function.hard:
                found += (
                    apply(function, var(s))
                    for s in self._own
                    if alike(s.sort, *function.parameters)
                )
        if sort in (INT, REAL):
            found += (literal(n) for n in _numbers(roots) if sort == REAL or n.denominator == 1)
        return list(dict.fromkeys(filter(None, found)))[:_MOST_QUERIES]

    def sets(self, kind: type[Listed | Like]) -> Iterator[tuple[Symbol, Member]]:
        """The answers that are sets of this kind, each with the member as it was asked."""
        for symbol, answer in self.answers.items():
            if isinstance(answer.member, kind) and answer.exposed is None:
                yield symbol, asked_at(answer.member, self.truth.queries[symbol])


def _numbers(roots: Sequence[Term]) -> list[int | Fraction]:
    """The spec's numbers, their opposites, and the integers around and between them."""
    written = [t.ref for t in subterms(*roots) if t.op is Op.VALUE and is_numeric(t.sort)]
    low, high = math.floor(min([0, *written])), math.ceil(max([1, *written]))
    between = range(low - 1, high + 2) if high - low < _MOST_QUERIES - 8 else (2, -1)
    return [*written, *between, *(-number for number in written)]
