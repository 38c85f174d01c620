"""Worlds on and around a threshold, where random draws seldom fall."""

from __future__ import annotations

from ....core.formulas import conjoin, equal, implies
from ....core.operations import ORDERINGS, Op
from ....core.sorts import Enumeration
from ....core.terms import Term, build, is_vector, literal, subterms
from ....logic.axioms import at, rank
from ....logic.flatten import ZERO, count_entries
from .newton import has_slope
from .sketch import Sketch

_SIDE = Enumeration("side of a threshold", ("under", "on", "over", "any", "any other"))
_MOST_EDGES = 4


def around_thresholds(sketch: Sketch, *formulas: Term) -> Term:
    """That the first world lies on a chosen side of each comparison of reals in the formulas.

    Each choice is a new cell, so it is drawn like any other, and the world is then pulled there.
    """
    gaps = (
        build(Op.SUB, *term.args)
        for term in subterms(*formulas)
        if term.op in ORDERINGS and any(map(has_slope, term.args))
        if sketch.twins.keys().isdisjoint(term.free)
    )
    edges = [edge for gap in dict.fromkeys(gaps) for edge in _entries(gap)][:_MOST_EDGES]
    sides = [sketch.new_cell(_SIDE) for _ in edges]
    return conjoin(
        implies(equal(side, literal(number, _SIDE)), build(op, edge, ZERO))
        for edge, side in zip(edges, sides, strict=True)
        for number, op in enumerate((Op.LT, Op.EQ, Op.GT))
    )


def _entries(term: Term) -> list[Term]:
    """Of a vector, the second from each end and the least: all but one may then share a side."""
    if not is_vector(term):
        return [term]
    ranks = dict.fromkeys([2, count_entries(term) - 1, count_entries(term)])
    return [at(term, rank(term, literal(k))) for k in ranks]
