"""Members over a few finite secrets, decided by listing every world.

Here High gives a member exactly when worlds with the same answers from High agree on it. The
witness is a solve step that asks High at every query, so no solver is needed to know the verdict.
"""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial

from ..core.bitsets import bitset, ones, union
from ..core.operations import TRANSCENDENTAL
from ..core.shapes import Member, has_candidates, terms_of
from ..core.sorts import count_of, is_finite
from ..core.spec import Spec
from ..core.terms import Op, Role, Symbol, Term, subterms
from ..core.traversal import symbols_of
from ..core.worlds import Structure, Value
from ..kernel.answers import answer
from ..kernel.errors import Undecided
from ..kernel.evaluate import domain, evaluate

_MOST_WORLDS = 4096
_MOST_QUERIES = 64
_STRUCTURE = Structure()  # without functions and public values, there is only one
_UNTABULATED = TRANSCENDENTAL | {Op.APPLY}

Row = tuple[Value, ...]


class Tabulation:
    """Each world as one integer. Bit p of the number of member i's answer is bit p * width + i."""

    def __init__(self, members: Sequence[Member], columns: Sequence[Sequence[int]]) -> None:
        self._members = members
        self._positions = {member: position for position, member in enumerate(members)}
        planes = range(max(1, max(map(max, columns)).bit_length()))
        self._shifts = [plane * len(members) for plane in planes]
        digits = ["".join(["01"[n >> plane & 1] for n in c]) for plane in planes for c in columns]
        self._worlds = list({int("".join(row), 2) for row in zip(*reversed(digits), strict=True)})

    def given_by(self, high: Iterable[Member]) -> list[Member]:
        seen = bitset(self._positions[member] for member in high)
        mask = union(seen << shift for shift in self._shifts)
        views = [world & mask for world in self._worlds]
        typical = dict(zip(views, self._worlds, strict=True))
        varying = union(map(operator.xor, self._worlds, map(typical.__getitem__, views)))
        fixed = (1 << len(self._members)) - 1 & ~union(varying >> shift for shift in self._shifts)
        return [self._members[position] for position in ones(fixed)]


def tabulate(spec: Spec, chosen: set[Symbol], members: Sequence[Member]) -> Tabulation | None:
    """None unless the worlds are few, and nothing else bears on the members or the secrets."""
    assumptions = [a.formula for a in spec.assumptions if not chosen.isdisjoint(a.formula.free)]
    terms = [*assumptions, *terms_of(*members)]
    secrets, queries = symbols_of(terms, Role.SECRET), symbols_of(terms, Role.QUERY)
    if (
        any(map(has_candidates, members))
        or not set(symbols_of(terms)) <= chosen.intersection(secrets).union(queries)
        or _count(secrets) > _MOST_WORLDS
        or _count(queries) > _MOST_QUERIES
        or not all(map(_is_plain, subterms(*terms)))
    ):
        return None
    try:
        worlds, columns = list(_rows(secrets)), []
        for formula in assumptions:
            holds = _by_world([formula], secrets, partial(evaluate, formula, _STRUCTURE))
            worlds = [world for world in worlds if all(holds(world))]
        for member in members:
            answers = _by_world(member.terms, secrets, partial(answer, member, _STRUCTURE, {}))
            numbers: dict[Row, int] = {}
            columns.append(
                [numbers.setdefault(each, len(numbers)) for each in map(answers, worlds)]
            )
    except Undecided:
        return None
    return Tabulation(members, columns) if members else None


def _is_plain(term: Term) -> bool:
    return is_finite(term.ref.sort) if term.op is Op.FORALL else term.op not in _UNTABULATED


def _count(symbols: Iterable[Symbol]) -> float:
    listed = (s.sort if is_finite(s.sort) and domain(s.sort, _STRUCTURE) else None for s in symbols)
    return math.prod(float(count_of(sort)) if sort else math.inf for sort in listed)


def _rows(symbols: Iterable[Symbol]) -> Iterator[Row]:
    return itertools.product(*(domain(symbol.sort, _STRUCTURE) or () for symbol in symbols))


def _by_world(
    terms: Sequence[Term], secrets: Sequence[Symbol], value: Callable[[dict[Symbol, Value]], Value]
) -> Callable[[Row], Row]:
    """From a world to the values at all queries, worked out once for the secrets that matter."""
    used, queries = symbols_of(terms, Role.SECRET), symbols_of(terms, Role.QUERY)
    positions = [secrets.index(secret) for secret in used]

    @cache
    def at(row: Row) -> Row:
        return tuple(value(dict(zip(used + queries, row + q, strict=True))) for q in _rows(queries))

    return lambda world: at(tuple([world[position] for position in positions]))
