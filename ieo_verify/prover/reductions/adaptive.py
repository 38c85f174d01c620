"""Queries that depend on earlier answers, as in a binary search. They are proposals.

A strategy is a tree of queries. It is fitted to the pairs of worlds that it has to tell apart, and
z3 adds a pair that it misses until there is none.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from ...core.formulas import conjoin, equal, negate
from ...core.shapes import Element, Member, queries_of, terms_of
from ...core.sorts import BOOL, INT, Vector, is_finite
from ...core.terms import Op, Role, Symbol, Term, build, var
from ...core.traversal import substitute, symbols_of
from ...core.worlds import Structure, Value
from ...kernel.errors import Undecided
from ...kernel.evaluate import Valuation, constant
from ...logic.knowledge import compatible, identical
from ...smt.effort import Effort
from ...smt.models import LADDER, Pins
from ..counterexamples.search import Refuter

Asked = Mapping[Symbol, Term]
Seen = tuple[Value, ...]

_MOST_CALLS = 6
_MOST_PAIRS = 200
_MOST_STATES = 20_000


@dataclass(frozen=True, eq=False)
class _Pair:
    """Two worlds that Low tells apart."""

    start: Seen  # what is known before any query
    replies: tuple[Seen | None, ...]  # to each candidate query; None if it tells them apart


@dataclass(frozen=True)
class _Tree:
    query: int
    branches: Mapping[Seen, _Tree]  # a reply with no branch needs no further query


def strategy(
    refuter: Refuter,
    effort: Effort,
    low: Sequence[Member],
    free: Sequence[Member],
    high: Sequence[Member],
    candidates: Sequence[Asked],
    *,
    calls: int,
    once: bool,
) -> list[Asked] | None:
    """As few queries to `high` as settle `low`, given `free`, in terms of the spec.

    With `once` they do not depend on Low's own query.
    """
    own = () if once else queries_of(*low)
    publics = symbols_of(terms_of(*low, *high), Role.PUBLIC)
    start = _discrete([*map(var, (*own, *publics)), *_elements(free)])
    replies = _discrete(_elements(high))
    unsettled = [negate(conjoin(map(compatible, low))), *map(identical, free)]

    def agrees(query: Asked) -> Term:
        # The query is the one that is computed in the actual world, so it goes in last.
        return substitute(conjoin(map(identical, high)), query)

    def observed(valuation: Valuation, query: Asked) -> Seen | None:
        if not valuation.of(agrees(query)):
            return None
        return tuple(valuation.of(substitute(term, query)) for term in replies)

    pairs: list[_Pair] = []
    depth = 1
    while len(pairs) < _MOST_PAIRS and depth <= min(calls, _MOST_CALLS):
        trees = _Fitting(len(candidates)).branches(((p.start, p) for p in pairs), depth)
        if trees is None:
            depth += 1
            continue
        queries = list(_as_terms(trees, start, replies, candidates))
        found = refuter.models([*unsettled, *map(agrees, queries)], Pins(), LADDER[2:3], effort)
        if (model := next(found, None)) is None:
            return queries
        valuation = Valuation(Structure(model.sizes, model.tables, model.values), model.values)
        try:
            known = tuple(map(valuation.of, start))
            pairs.append(_Pair(known, tuple(observed(valuation, q) for q in candidates)))
        except Undecided:
            break
    return None


def _elements(members: Iterable[Member]) -> Iterator[Term]:
    return (member.term for member in members if isinstance(member, Element))


def _discrete(terms: Iterable[Term]) -> list[Term]:
    scalars = (term for term in terms if not isinstance(term.sort, Vector))
    return [term for term in scalars if is_finite(term.sort) or term.sort == INT]


class _Fitting:
    """Trees that tell pairs apart, by exhaustive search."""

    def __init__(self, queries: int) -> None:
        self._queries = range(queries)
        self._trees: dict[tuple[tuple[_Pair, ...], int], _Tree | None] = {}

    def branches(
        self, pairs: Iterable[tuple[Seen | None, _Pair]], depth: int
    ) -> dict[Seen, _Tree] | None:
        trees = {}
        for seen, group in _grouped(pairs).items():
            if (tree := self._tree(tuple(group), depth)) is None:
                return None
            trees[seen] = tree
        return trees

    def _tree(self, pairs: tuple[_Pair, ...], depth: int) -> _Tree | None:
        if (pairs, depth) not in self._trees and depth and len(self._trees) < _MOST_STATES:
            self._trees[pairs, depth] = next(self._rooted(pairs, depth), None)
        return self._trees.get((pairs, depth))

    def _rooted(self, pairs: tuple[_Pair, ...], depth: int) -> Iterator[_Tree]:
        def replies(query: int) -> list[tuple[Seen | None, _Pair]]:
            return [(pair.replies[query], pair) for pair in pairs]

        left = {q: max(map(len, _grouped(replies(q)).values()), default=0) for q in self._queries}
        for query in sorted(self._queries, key=left.__getitem__):
            useful = left[query] < len(pairs)
            if useful and (branches := self.branches(replies(query), depth - 1)) is not None:
                yield _Tree(query, branches)


def _grouped(pairs: Iterable[tuple[Seen | None, _Pair]]) -> dict[Seen, list[_Pair]]:
    groups: dict[Seen, list[_Pair]] = {}
    for seen, pair in pairs:
        if seen is not None:
            groups.setdefault(seen, []).append(pair)
    return groups


def _as_terms(
    trees: Mapping[Seen, _Tree],
    start: Sequence[Term],
    replies: Sequence[Term],
    candidates: Sequence[Asked],
) -> Iterator[Asked]:
    """The query at each level of the trees, by cases on what was seen before."""
    heard = [start]

    def chosen(among: Mapping[Seen, _Tree], symbol: Symbol, level: int) -> Term | None:
        result = None
        for seen, tree in among.items():
            last = level == len(heard) - 1
            value = (
                candidates[tree.query][symbol] if last else chosen(tree.branches, symbol, level + 1)
            )
            facts = (_has_value(t, v) for t, v in zip(heard[level], seen, strict=True))
            if value is not None and value is not result:
                result = build(Op.IF, conjoin(facts), value, result) if result else value
        return result

    while True:
        query = {s: term for s in candidates[0] if (term := chosen(trees, s, 0))}
        if not query:
            return
        yield query
        heard.append([substitute(term, query) for term in replies])


def _has_value(term: Term, value: Value) -> Term:
    if term.sort == BOOL:
        return term if value else negate(term)
    return equal(term, constant(value, term.sort))
