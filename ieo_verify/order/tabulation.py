"""Members over a few finite secrets, decided by listing every world.

Here High gives a member exactly when worlds with the same answers from High agree on it. The
witness is a solve step that asks High at every query, so no solver is needed to know the verdict.
"""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cache, partial

from ..core.shapes import Member, has_candidates
from ..core.sorts import is_finite
from ..core.terms import Op, Role, Symbol, Term, subterms, symbols_of
from ..core.worlds import Structure, Value
from ..kernel.answers import answer
from ..kernel.errors import Undecided
from ..kernel.evaluate import domain, evaluate
from .bitsets import bitset, ones, union
from .clusters import Cluster

_MOST_WORLDS = 4096
_MOST_QUERIES = 64
_STRUCTURE = Structure()  # without functions and public values, there is only one
_UNTABULATED = frozenset({Op.APPLY, Op.SOFTMAX, Op.LOG, Op.EXP})

Row = tuple[Value, ...]


class Tabulation:
    """Each world as one integer, which holds the answers of all members.

    A member's answers are numbered. Bit p of the i-th member's number is bit p * width + i.
    """

    def __init__(self, members: Sequence[Member], columns: Sequence[Sequence[int]]) -> None:
        self._members = members
        self._positions = {member: position for position, member in enumerate(members)}
        self._width = len(members)
        self._planes = max(1, max(map(max, columns)).bit_length())
        digits = [
            "".join(["01"[number >> plane & 1] for number in column])
            for plane in range(self._planes)
            for column in columns
        ]
        self._worlds = list({int("".join(row), 2) for row in zip(*reversed(digits), strict=True)})

    def given_by(self, high: Iterable[Member]) -> list[Member]:
        """The members of the table that these give. Those from outside it add nothing."""
        seen = bitset(self._positions[member] for member in high if member in self._positions)
        mask = sum(seen << plane * self._width for plane in range(self._planes))
        views = [world & mask for world in self._worlds]
        typical = dict(zip(views, self._worlds, strict=True))
        varying = union(map(operator.xor, self._worlds, map(typical.__getitem__, views)))
        fixed = (1 << self._width) - 1
        for plane in range(self._planes):
            fixed &= ~(varying >> plane * self._width)
        return [self._members[position] for position in ones(fixed)]


def tabulate(cluster: Cluster) -> Tabulation | None:
    """None unless the worlds are few, and the answers depend on nothing but them and the query."""
    terms = [*cluster.assumptions, *(term for member in cluster.members for term in member.terms)]
    secrets, queries = symbols_of(terms, Role.SECRET), symbols_of(terms, Role.QUERY)
    if (
        any(map(has_candidates, cluster.members))
        or len(symbols_of(terms)) > len(secrets) + len(queries)
        or _count(secrets) > _MOST_WORLDS
        or _count(queries) > _MOST_QUERIES
        or not all(map(_is_plain, subterms(*terms)))
    ):
        return None
    try:
        worlds = list(_rows(secrets))
        for formula in cluster.assumptions:
            holds = _by_world([formula], secrets, partial(evaluate, formula, _STRUCTURE))
            worlds = [world for world in worlds if all(holds(world))]
        columns = [_column(member, secrets, worlds) for member in cluster.members]
    except Undecided:
        return None
    return Tabulation(cluster.members, columns)


def _is_plain(term: Term) -> bool:
    return is_finite(term.ref.sort) if term.op is Op.FORALL else term.op not in _UNTABULATED


def _count(symbols: Iterable[Symbol]) -> float:
    found = (domain(s.sort, _STRUCTURE) if is_finite(s.sort) else None for s in symbols)
    return math.prod(math.inf if values is None else len(values) for values in found)


def _rows(symbols: Iterable[Symbol]) -> Iterator[Row]:
    return itertools.product(*(domain(symbol.sort, _STRUCTURE) or () for symbol in symbols))


def _column(member: Member, secrets: Sequence[Symbol], worlds: Sequence[Row]) -> list[int]:
    """A number for each world, equal where the member answers alike at every query."""
    answers = _by_world(
        member.terms, secrets, lambda values: answer(member, _STRUCTURE, values, {})
    )
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(each, len(numbers)) for each in map(answers, worlds)]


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
