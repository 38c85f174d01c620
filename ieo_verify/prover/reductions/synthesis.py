"""The method that finds one query, of numbers, whose answer settles a member of Low.

The candidates fill a template with the numbers at which Low or High changes. Two worlds that Low
tells apart rule out every candidate at which High does not, until one is left that has a proof.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial, reduce

from ...core.evidence import Counterexample, Witness
from ...core.shapes import Member, queries_of, terms_of
from ...core.sorts import BOOL, INT, REAL, Sort, Vector, is_numeric, item_of, widens
from ...core.terms import FALSE, TRUE, Op, Symbol, Term, build, fill, onehot, subterms
from ...core.traversal import is_ground
from ...kernel.errors import Undecided
from ...kernel.replay import effect
from ...lemmas.normal import Normaliser
from ...logic.flatten import ONE, ZERO
from ...logic.knowledge import asked_at
from ...smt.effort import Effort, Level
from ..problem import Problem
from .algebra.aiming import COMPARISONS
from .algebra.elimination import fitting_world
from .assembly import member_by_member
from .queries import Asking
from .reduction import Reduction

Query = dict[Symbol, Term]

_MOST_CANDIDATES = 800
_MOST_PLACES = 3
_MOST_ROUNDS = 24
_AT_ONCE = 6


def search(problem: Problem, effort: Effort) -> Iterator[Witness]:
    if effort.level is Level.STEADY:
        yield from member_by_member(problem.low, problem.high, partial(one_call, problem), effort)


def one_call(
    problem: Problem, low: Member, high: tuple[Member, ...], asking: Asking, effort: Effort
) -> Reduction | None:
    known = problem.steps.plain(low, high, asking, effort)
    chosen = [s for s in queries_of(*high) if is_numeric(s.sort) or item_of(s.sort) == BOOL]
    if not chosen or (known and known.calls <= 1):
        return known

    def told_apart(queries: Sequence[Query], level: Level) -> Counterexample | None:
        heard = dict.fromkeys(asked_at(member, query) for query in queries for member in high)
        return problem.refuter.refute(low, tuple(heard), Effort(level))

    pairs: list[Counterexample] = []
    left = (
        query
        for query in itertools.islice(_candidates(chosen, low, high), _MOST_CANDIDATES)
        if all(_separates(pair, query, high) for pair in reversed(pairs))
    )
    waiting: list[Query] = []
    for _ in range(_MOST_ROUNDS):
        waiting += itertools.islice(left, _AT_ONCE - len(waiting))
        if not waiting:
            break
        # Worlds that several candidates miss lie close together, and so rule many others out.
        pair = told_apart(waiting, Level.QUICK) or told_apart(waiting[:1], Level.QUICK)
        if not pair and (found := problem.steps.at(waiting[:1], low, high, asking, effort)):
            return found
        if pair := pair or told_apart(waiting[:1], Level.STEADY):
            pairs.append(pair)
        waiting = [query for query in waiting[1:] if not pair or _separates(pair, query, high)]
    return known


def _separates(pair: Counterexample, query: Query, high: Sequence[Member]) -> bool:
    with suppress(Undecided):
        return not all(effect(pair, asked_at(member, query))[0] for member in high)
    return True


def _candidates(symbols: Sequence[Symbol], low: Member, high: Sequence[Member]) -> Iterator[Query]:
    """The plainest first: by the sum of the positions of their values in the lists of values."""
    terms = [term for term in subterms(*terms_of(low, *high)) if is_ground(term)]
    numbers = _numbers(terms)
    indices = (t.args[-1] for t in terms if t.op in (Op.INDEX, Op.ONEHOT))
    places = [index for index in dict.fromkeys(indices) if not index.free][:_MOST_PLACES]
    values = [
        list(itertools.islice(_values(s.sort, numbers, places), _MOST_CANDIDATES)) for s in symbols
    ]
    for each in _diagonally(values):
        yield dict(zip(symbols, each, strict=True))


def _numbers(terms: Sequence[Term]) -> list[Term]:
    """0, the places at which comparisons flip, 1 and the numbers that are written; with signs."""
    normal = Normaliser()
    found = [ZERO]
    for term in terms:
        if term.op in COMPARISONS and is_numeric(term.args[0].sort):
            flips = fitting_world(((build(Op.SUB, *term.args), ZERO),), normal)
            found += (value for value in flips.values() if not value.free)
    found += (ONE, *(term for term in terms if term.op is Op.VALUE and is_numeric(term.sort)))
    signed = (normal(each) for number in found for each in (number, build(Op.NEG, number)))
    return [number for number in dict.fromkeys(signed) if number.sort in (INT, REAL)]


def _values(sort: Sort, numbers: Sequence[Term], places: Sequence[Term]) -> Iterator[Term]:
    """For a vector: the constant ones, and sums of multiples of unit vectors at the places."""
    if not isinstance(sort, Vector):
        yield from (TRUE, FALSE) if sort == BOOL else (n for n in numbers if widens(n.sort, sort))
        return
    items = [ZERO, ONE] if sort.item == BOOL else list(_values(sort.item, numbers, ()))
    constants = (fill(item, sort) for item in items)
    units = [onehot(place, sort) for place in places or [ZERO]]
    sums = (_combination(factors, units) for factors in _diagonally([items] * len(units)))
    for vector in itertools.chain(constants, filter(None, sums)):
        yield build(Op.GT, vector, ZERO) if sort.item == BOOL else vector


def _combination(factors: Sequence[Term], units: Sequence[Term]) -> Term | None:
    pairs = (pair for pair in zip(factors, units, strict=True) if pair[0] is not ZERO)
    parts = [unit if factor is ONE else build(Op.MUL, factor, unit) for factor, unit in pairs]
    return reduce(partial(build, Op.ADD), parts) if parts else None


def _diagonally(lists: Sequence[Sequence[Term]]) -> Iterator[tuple[Term, ...]]:
    """Their product, in an order that gets far into each list before it ends any."""

    def at_total(total: int, rest: Sequence[Sequence[Term]]) -> Iterator[tuple[Term, ...]]:
        if len(rest) == 1:
            yield from ((item,) for item in rest[0][total : total + 1])
            return
        for position, item in enumerate(rest[0][: total + 1]):
            yield from ((item, *more) for more in at_total(total - position, rest[1:]))

    for total in range(sum(map(len, lists))):
        yield from at_total(total, lists)
