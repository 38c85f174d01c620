"""Lower bounds by an adversary, where a query reads a few entries or tries a few values.

Something is hidden at one of many places, and the adversary answers that it is elsewhere.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import partial

from ...core.evidence.bounds import Adversary, LowerBound, Pattern
from ...core.formulas import conjoin
from ...core.shapes import Part, terms_of
from ...core.sorts import INT, REAL, Vector, item_of
from ...core.terms import Op, Role, Symbol, Term, build, is_vector, literal, onehot, subterms, var
from ...core.traversal import is_ground
from ...kernel.bounds.adversary import given_away
from ...kernel.evaluate import evaluate
from ...smt.effort import Effort
from ..problem import Problem
from .boxes import Box, boxes, spread
from .concrete import Concrete, Number, along, as_number, concrete, constants, from_number

_PLACES = tuple(Symbol(name, INT, Role.BOUND) for name in "ij")
_FAR = 10**6

Revealed = Sequence[Sequence[Term]]
Hiding = Callable[[Term], Pattern]
"""The world in which the thing is at this place."""


def search(problem: Problem, effort: Effort) -> Iterator[LowerBound]:
    if (claim := concrete(problem)) is None:
        return
    far = _FAR * (1 + sum(claim.budgets))
    for secret in claim.secrets:
        if box := boxes(claim, [secret], claim.conditions, far).get(secret):
            looks = [_looks(claim, part, secret) for part in claim.high]
            among = _among_entries if isinstance(secret.sort, Vector) else _among_values
            yield from among(claim, secret, box, looks) if any(looks[1:]) else ()


def _looks(claim: Concrete, part: Part, secret: Symbol) -> list[Term]:
    """The indices at which the part reads what depends on the secret, and its guesses at that."""
    found: list[Term] = []
    for term in subterms(*terms_of(*part.members)):
        pairs = {Op.INDEX: [term.args], Op.GATHER: [term.args]}.get(term.op, [])
        if term.op in (Op.EQ, Op.NE) and not any(map(is_vector, term.args)):
            pairs = [term.args, term.args[::-1]]
        for seen, look in pairs:
            if secret in seen.free and secret not in look.free and is_ground(look):
                count = look.sort.length if isinstance(look.sort, Vector) else 0
                found += [build(Op.INDEX, look, literal(n)) for n in range(count)] or [look]
    return [as_number(claim.written_in(look, {})) for look in dict.fromkeys(found)]


def _among_values(
    claim: Concrete, secret: Symbol, box: Box, guesses: Revealed
) -> Iterator[LowerBound]:
    """The places are values of the secret."""
    places, step = 2 + given_away(claim.budgets, guesses), Fraction(1)
    if secret.sort == REAL:
        step = min(step, Fraction(box.high - box.low, places))
    first = box.start if box.start + step * (places - 1) <= box.high else box.low
    if step and first + step * (places - 1) <= box.high:
        revealed = [[along(-first / step, 1 / step, guess) for guess in each] for each in guesses]
        yield from _elsewhere(claim, partial(_value_at, secret, first, step), revealed, places)


def _value_at(secret: Symbol, first: Number, step: Number, place: Term) -> Pattern:
    return {secret: from_number(along(first, step, place), secret.sort)}


def _among_entries(
    claim: Concrete, secret: Symbol, box: Box, revealed: Revealed
) -> Iterator[LowerBound]:
    """The places are the entries, of which one stands out."""
    assert isinstance(secret.sort, Vector)
    (low, start, high), places = box, secret.sort.length
    pairs = [(start, min(high, start + 1)), (low, high), (high, low)]
    if item_of(secret.sort) == REAL:  # this one keeps the sum
        pairs.append((Fraction(start, 2), Fraction(start * (places + 1), 2)))
    for usual, odd in dict.fromkeys(pair for pair in pairs if pair[0] != pair[1]):
        hiding = partial(_entry_at, secret, usual, odd)
        nowhere = constants({secret: spread(secret, usual, usual)})
        yield from _proposed(claim, nowhere, (nowhere, hiding(var(_PLACES[0]))), revealed, places)
        yield from _elsewhere(claim, hiding, revealed, places)


def _entry_at(secret: Symbol, usual: Number, odd: Number, place: Term) -> Pattern:
    assert isinstance(secret.sort, Vector)
    entries = along(usual, odd - usual, onehot(place, secret.sort))
    return {secret: from_number(entries, secret.sort)}


def _elsewhere(
    claim: Concrete, hiding: Hiding, revealed: Revealed, places: int
) -> Iterator[LowerBound]:
    """Each answer is as if the thing were at the first place that the query does not look at."""
    looks = list(dict.fromkeys(itertools.chain(*revealed)))
    unseen = literal(len(looks))
    for place in map(literal, reversed(range(len(looks)))):
        unseen = build(Op.IF, conjoin(build(Op.NE, look, place) for look in looks), place, unseen)
    one, two = (hiding(var(place)) for place in _PLACES)
    yield from _proposed(claim, hiding(unseen), (one, two), revealed, places)


def _proposed(
    claim: Concrete,
    reply: Pattern,
    worlds: tuple[Pattern, Pattern],
    revealed: Revealed,
    places: int,
) -> Iterator[LowerBound]:
    """The argument, if enough places are left and it works for a query of zeros."""
    terms = [term for world in worlds for term in world.values()]
    left = tuple(place for place in _PLACES if any(place in term.free for term in terms))
    if given_away(claim.budgets, revealed) + len(left) > places:
        return
    questions = claim.questions([*map(var, left), *terms])
    seen = [evaluate(look, claim.structure, {}) for look in itertools.chain(*revealed)]
    unseen = (literal(place) for place in range(places) if place not in seen)
    if claim.plausible(reply, worlds, questions, dict(zip(left, unseen, strict=False))):
        one, two = map(claim.pattern, worlds)
        given = tuple(map(tuple, revealed))
        yield claim.bound(
            Adversary(left, claim.pattern(reply), (one, two), given, places), questions
        )
