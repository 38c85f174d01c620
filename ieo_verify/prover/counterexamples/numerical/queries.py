"""A few numbers to stand for all that a query may be."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from random import Random

from ....core.operations import ORDERINGS, Op
from ....core.runs import from_runs
from ....core.sorts import BOOL, INT, REAL, Vector, alike, is_numeric, item_of
from ....core.terms import HIDDEN, Role, Symbol, Term, build, fill, literal, subterms
from ....core.traversal import is_ground
from ....kernel.evaluate import constant
from ....logic.knowledge import in_world

_MOST_MIDPOINTS = 2
_MOST_INDICES = 13
_MOST_OF_SEVERAL = 6
_MOST_COMBINED = 64
_SCATTERED = 6


def midpoints(bound: Symbol, body: Term) -> list[Term]:
    """Queries halfway between what the two worlds compare the query with, or add it to."""
    sort, item = bound.sort, item_of(bound.sort)
    beside = dict.fromkeys(
        arg
        for term in subterms(body)
        for arg in (term.args if bound in term.free else ())
        if bound not in arg.free and is_numeric(arg.sort) and arg.secret
        if not any(symbol.copy for symbol in arg.free if symbol.role in HIDDEN)
    )
    found: list[Term] = []
    for term in list(beside)[:_MOST_MIDPOINTS] if item != BOOL else ():
        middle = build(Op.DIV, build(Op.ADD, term, in_world(term, 1)), literal(2))
        if isinstance(term.sort, Vector) and not isinstance(sort, Vector):
            middle = build(Op.MAX, middle)
        middle = build(Op.FLOOR, middle) if item == INT else middle
        if alike(middle.sort, sort):
            found += middle, build(Op.NEG, middle)
    return found


def telling_queries(bound: Symbol, body: Term) -> list[Term]:
    """The midpoints, and plain values."""
    sort, item = bound.sort, item_of(bound.sort)
    plain: list[bool | int | Fraction] = [False, True] if item == BOOL else [0, 1]
    if sort == INT:
        lengths = (t.sort.length for t in subterms(body) if isinstance(t.sort, Vector))
        longest = max(lengths, default=2)
        plain += longest, longest - 1, *range(2, min(longest, _MOST_INDICES)), -1
    elif sort == REAL:
        plain += Fraction(2, 5), Fraction(5, 2), -1
    values = [literal(value, item) for value in dict.fromkeys(plain)]
    if isinstance(sort, Vector):
        values = [fill(value, sort) for value in values] + _scattered(sort) * (item != BOOL)
    count = sum(s.role is Role.BOUND and is_numeric(s.sort) for s in body.free)
    if count > 1 and sort == INT:  # they are likely to be indices, and each pair of those counts
        return values[: max(_MOST_OF_SEVERAL, int(_MOST_COMBINED ** (1 / count)))]
    return [*midpoints(bound, body), *values][: _MOST_OF_SEVERAL if count > 1 else None]


def thresholds(formulas: Sequence[Term]) -> list[Term]:
    """Secret reals of the first world that are compared with every real: High may tell them."""
    compared = (term.args for term in subterms(*formulas) if term.op in ORDERINGS)
    found = (
        secret
        for args in compared
        for secret, query in (args, args[::-1])
        if query.sort == REAL and not is_ground(query) and not query.secret
        if secret.secret and not any(s.copy > 0 or _is_number(s) for s in secret.free)
    )
    return list(dict.fromkeys(found))


def _is_number(symbol: Symbol) -> bool:
    return symbol.role is Role.BOUND and is_numeric(symbol.sort)


def _scattered(sort: Vector) -> list[Term]:
    """Vectors in no particular direction, the same on every run."""
    random, free = Random(0), min(sort.length, _SCATTERED) - 1
    counts = [1] * free + [sort.length - free]
    drawn = ([(random.randint(-9, 9), count) for count in counts] for _ in range(_SCATTERED))
    return [constant(from_runs(runs), sort) for runs in drawn]
