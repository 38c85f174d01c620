"""Lower bounds by dimension, where High sees real secrets only through a few affine functions."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction

from ...core.evidence.bounds import Dimension, LowerBound, Pattern
from ...core.shapes import terms_of
from ...core.sorts import REAL, Vector, item_of
from ...core.terms import (
    Op,
    Role,
    Symbol,
    Term,
    build,
    literal,
    onehot,
    subterms,
    var,
)
from ...core.tolerance import error_of
from ...core.traversal import symbols_of
from ...kernel.bounds.adversary import entries, given_away, is_affine
from ...kernel.evaluate import evaluate
from ...smt.effort import Effort
from ..problem import Problem
from .boxes import Box, boxes, spread
from .concrete import Concrete, Number, along, concrete, constants

_FAR = 10**9
_MOST_ROWS = 64


def search(problem: Problem, effort: Effort) -> Iterator[LowerBound]:
    if (claim := concrete(problem)) is None:
        return
    real = [secret for secret in claim.secrets if item_of(secret.sort) == REAL]
    seen = symbols_of(terms_of(*(member for part in claim.low for member in part.members)))
    subsets = [real, [s for s in real if s in seen], *([s] for s in real if s in seen)]
    for secrets in filter(None, dict.fromkeys(map(tuple, subsets))):
        # Low may not see a shift along an axis, as a softmax does not. Its first index then stays.
        axes = dict.fromkeys(filter(None, map(_first_axis, secrets)))
        for axis in (None, *axes):
            if bound := _bound(claim, secrets, axis):
                yield bound


def _bound(claim: Concrete, secrets: Sequence[Symbol], pinned: Vector | None) -> LowerBound | None:
    directions = {s: var(claim.parameter("t", s, s.sort, alone=len(secrets) == 1)) for s in secrets}
    equations = [c for c in claim.conditions if _is_equation(c, secrets)]
    bounds = [condition for condition in claim.conditions if condition not in equations]
    found = boxes(claim, secrets, bounds, _FAR)
    if len(found) < len(secrets):
        return None
    error = max((error_of(member) for part in claim.low for member in part.members), default=0)
    balls = {s: _ball(found[s], error, centred=bool(equations)) for s in secrets}
    centre = constants({s: spread(s, c, c) for s, (c, _) in balls.items()})
    ahead, behind = (
        {s: along(c, sign * r, directions[s]) for s, (c, r) in balls.items()} for sign in (1, -1)
    )

    parameters = tuple(direction.ref for direction in directions.values())

    def forms(terms: Iterable[Term]) -> list[Term]:
        shown = _forms([claim.written_in(term, ahead) for term in terms], parameters)
        return [each for form in shown for each in _unpinned(form, pinned)]

    fixed = [_first(t) for s, t in directions.items() if pinned and _first_axis(s) == pinned]
    fixed += forms([*terms_of(*claim.high[0].members), *(a for e in equations for a in e.args)])
    if symbols_of(fixed, Role.QUERY):
        return None
    given = (tuple(fixed), *(tuple(forms(terms_of(*part.members))) for part in claim.high[1:]))
    if given_away(claim.budgets, given) >= entries(list(directions.values())):
        return None
    # Two opposite worlds lie twice as far apart as one and the centre.
    worlds = (behind if error else centre), ahead
    questions = claim.questions(list(_hints(directions.values())))
    if not all(
        claim.plausible(centre, worlds, questions, t) for t in _samples(claim, parameters, given)
    ):
        return None
    argument = Dimension(
        parameters,
        claim.pattern(centre),
        (claim.pattern(worlds[0]), claim.pattern(worlds[1])),
        given,
    )
    return claim.bound(argument, questions)


def _is_equation(condition: Term, secrets: Sequence[Symbol]) -> bool:
    return condition.op is Op.EQ and all(is_affine(side, secrets) for side in condition.args)


def _ball(box: Box, error: Number, centred: bool) -> tuple[Number, Number]:
    """A centre and a radius inside the box. `centred` keeps to its start, to meet equations."""
    low, centre, high = map(Fraction, box)
    wanted = Fraction(1 + math.ceil(1000 * error))
    if not centred and min(centre - low, high - centre) < wanted:
        reach = min(wanted, Fraction(high - low, 2))
        centre = min(max(centre, low + reach), high - reach)
    radius = min(wanted, centre - low, high - centre)
    # The box is found on a fine grid, whose points are hard to read.
    short = [Fraction(number).limit_denominator(10**6) for number in (centre, radius)]
    inside = low <= short[0] - short[1] and short[0] + short[1] <= high
    return (short[0], short[1]) if inside else (short[0], short[1] / 2)


def _forms(terms: Sequence[Term], parameters: Sequence[Symbol]) -> list[Term]:
    """Affine terms, with as few entries as can be, that fix these."""

    def moves(term: Term) -> bool:
        return not term.free.isdisjoint(parameters)

    found: dict[Term, list[Term]] = {}
    for term in subterms(*terms, enter=moves):
        inside = list(dict.fromkeys(form for arg in term.args if moves(arg) for form in found[arg]))
        whole = moves(term) and is_affine(term, parameters) and _is_closed(term, parameters)
        found[term] = [term] if whole and not 0 < entries(inside) <= entries([term]) else inside
    return list(dict.fromkeys(form for term in terms for form in found[term]))


def _is_closed(term: Term, parameters: Sequence[Symbol]) -> bool:
    return set(symbols_of([term], Role.BOUND)) <= set(parameters)


def _first_axis(symbol: Symbol) -> Vector | None:
    sort = symbol.sort
    return (sort.axes or [sort])[0].of(REAL) if isinstance(sort, Vector) else None


def _first(term: Term) -> Term:
    """The first entry of a vector, or row of a matrix."""
    assert isinstance(term.sort, Vector)
    if term.sort.axes:
        return build(Op.ROW, term, literal(0), like=term.sort.axes[1])
    return build(Op.INDEX, term, literal(0))


def _unpinned(form: Term, pinned: Vector | None) -> list[Term]:
    """Without the entry that comes from the first index, which does not move."""
    if pinned is None or form.sort != pinned or pinned.length > _MOST_ROWS:
        return [form]
    return [build(Op.INDEX, form, literal(i)) for i in range(1, pinned.length)]


def _hints(directions: Iterable[Term]) -> Iterator[Term]:
    """Queries that may show a direction: its largest entry's position, and that unit vector."""
    for direction in directions:
        if not isinstance(sort := direction.sort, Vector):
            yield literal(1)
            continue
        place = build(Op.RANK, build(Op.ABS, direction), literal(1))
        if sort.axes:
            sort = sort.axes[1]
            row = build(Op.FLOOR, build(Op.DIV, place, literal(sort.length)))
            yield row
            place = build(Op.SUB, place, build(Op.MUL, literal(sort.length), row))
        yield from (place, onehot(place, sort))


def _samples(
    claim: Concrete, parameters: Sequence[Symbol], revealed: Sequence[Sequence[Term]]
) -> Iterator[Pattern]:
    """Some directions that a query of zeros does not see: in a last entry, or in all entries."""
    still = {symbol: spread(symbol, 0, 0) for symbol in parameters}
    forms = list(itertools.chain(*revealed))
    usual = [evaluate(form, claim.structure, still) for form in forms]
    for symbol, rest in itertools.product(parameters, (0, 1)):
        direction = {**still, symbol: spread(symbol, rest, 1)}
        if usual == [evaluate(form, claim.structure, direction) for form in forms]:
            yield constants(direction)
