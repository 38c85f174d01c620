"""Lower bounds by counting: the worlds are a grid, as fine as Low can tell its points apart."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from ...core.evidence.bounds import Code, Counting, LowerBound
from ...core.formulas import conjoin, implies
from ...core.runs import from_runs
from ...core.shapes import Like, Member, terms_of
from ...core.sorts import INT, REAL, Vector, item_of
from ...core.terms import Role, Symbol, Term, literal, var
from ...core.traversal import symbols_of
from ...kernel.answers import identical
from ...kernel.bounds.counting import MOST_BITS
from ...kernel.evaluate import constant
from ...kernel.replay import at
from ...logic.obligations import of_residual
from ...smt.effort import Effort
from ..problem import Problem
from .boxes import Box, boxes, largest, spread
from .codes import code_of
from .concrete import Concrete, Number, along, concrete, constants, from_number

_MOST_POINTS = 2**4096
"""Along one axis."""
_PAIRS_TRIED = 12
_MOST_PLACES = 1300


@dataclass(frozen=True)
class _Axis:
    """Each entry of the secret takes `count` values in its box, but for a `pinned` first."""

    secret: Symbol
    box: Box
    count: int
    pinned: bool = False

    @property
    def entries(self) -> int:
        sort = self.secret.sort
        return sort.length - self.pinned if isinstance(sort, Vector) else 1


def search(problem: Problem, effort: Effort) -> Iterator[LowerBound]:
    if (claim := concrete(problem)) is None:
        return
    seen = set(symbols_of(terms_of(*(m for part in claim.low for m in part.members))))
    secrets = [secret for secret in claim.secrets if secret in seen]
    codes = _codes(problem, claim, secrets, effort)
    if not secrets or codes is None:
        return
    bits = sum(k * math.log2(code.answers) for k, code in zip(claim.budgets, codes, strict=True))
    if bits > MOST_BITS:
        return
    needed = _MOST_POINTS
    if bits < _MOST_POINTS.bit_length():
        needed = 1 + math.prod(c.answers**k for k, c in zip(claim.budgets, codes, strict=True))
    # What High tells for free must be as in the base world.
    worlds = claim.setting({}), claim.setting({secret: var(secret) for secret in secrets})
    free = [at(identical(member, *worlds), {}) for member in claim.high[0].members]
    found = boxes(claim, secrets, [*claim.conditions, *free], 10**6 * needed)
    axes = [axis for s, box in found.items() if (axis := _finest(claim, s, box, bits, needed))]
    for chosen in dict.fromkeys([*((axis,) for axis in axes), tuple(axes)]):
        if grid := _just_enough(chosen, bits, needed):
            yield _evidence(claim, grid, codes)


def _codes(
    problem: Problem, claim: Concrete, secrets: Sequence[Symbol], effort: Effort
) -> list[Code] | None:
    """Over these secrets, with the others as in the base world."""
    own = {secret: var(secret) for secret in secrets}
    given = conjoin(claim.written_in(condition, own) for condition in claim.conditions)

    def always(formula: Term) -> bool:
        return problem.validity.holds([of_residual(implies(given, formula))], effort.aside())

    codes = []
    for part in claim.high[1:]:
        terms = [claim.written_in(term, own) for m in part.members for term in _shown(m)]
        if (code := code_of(terms, lambda term: term.secret, always)) is None:
            return None
        codes.append(code)
    return codes


def _shown(member: Member) -> list[Term]:
    """The terms that fix the member's answer, given the sets of decoys."""
    if isinstance(member, Like):
        return [member.condition]
    return [term for term in member.terms if not symbols_of([term], Role.DECOYS)]


def _finest(claim: Concrete, secret: Symbol, box: Box, bits: float, most: int) -> _Axis | None:
    def separates(count: int) -> bool:
        step = _step(secret, box.high - box.low, count)
        return _separates(claim, secret, box.low, step, count)

    if isinstance(secret.sort, Vector) and secret.sort.length > 2:  # the entries share the work
        most = min(most, 2 ** math.ceil(bits / (secret.sort.length - 1)) + 1)
    count = largest(separates, most, 1)
    if count == 1:
        return None
    pinned = False
    if isinstance(secret.sort, Vector):  # Low may not see a shift of all the entries
        pinned = not _apart(claim, secret, (box.low, box.low), (box.high, box.high))
    axis = _Axis(secret, box, count, pinned)
    return axis if axis.entries else None


def _step(secret: Symbol, width: Number, count: int) -> Number:
    return Fraction(width, count - 1) if item_of(secret.sort) == REAL else width // (count - 1)


def _separates(claim: Concrete, secret: Symbol, first: Number, step: Number, count: int) -> bool:
    """Whether Low tells some neighbours apart, at both ends and in the middle."""
    tried = {*range(min(count - 1, _PAIRS_TRIED)), (count - 2) // 2, count - 2}
    points = ((first + i * step, first + (i + 1) * step) for i in sorted(tried))
    return step > 0 and all(_apart(claim, secret, (first, a), (first, b)) for a, b in points)


def _apart(claim: Concrete, secret: Symbol, *worlds: tuple[Number, Number]) -> bool:
    one, two = (constants({secret: spread(secret, *numbers)}) for numbers in worlds)
    return claim.tells_apart(one, two, claim.questions([one[secret], two[secret]]))


def _just_enough(axes: Sequence[_Axis], bits: float, needed: int) -> list[_Axis]:
    """The same axes with as few points as exceed the answers; none if they cannot."""

    def too_few(cap: int) -> bool:
        counts = [(min(axis.count, cap), axis.entries) for axis in axes]
        spare = sum(entries * math.log2(count) for count, entries in counts) - bits
        if abs(spare) > 1 or needed == _MOST_POINTS:
            return spare <= 0
        return math.prod(count**entries for count, entries in counts) < needed

    if too_few(needed):
        return []
    cap = 1 + largest(too_few, needed - 1, 1)
    return [replace(axis, count=min(axis.count, cap)) for axis in axes]


def _evidence(claim: Concrete, axes: Sequence[_Axis], codes: Sequence[Code]) -> LowerBound:
    counts: dict[Symbol, Term] = {}
    world: dict[Symbol, Term] = {}
    for axis in axes:
        sort = axis.secret.sort
        whole = sort.of(INT) if isinstance(sort, Vector) else INT
        index = claim.parameter("i", axis.secret, whole, alone=len(axes) == 1)
        count = literal(axis.count)
        if isinstance(sort, Vector):
            count = constant(from_runs([(1, +axis.pinned), (axis.count, axis.entries)]), index.sort)
        counts[index] = count
        world[axis.secret] = from_number(along(*_layout(claim, axis), var(index)), sort)
    numbered = tuple(Code(claim.written_in(term, world), answers) for term, answers in codes)
    argument = Counting(counts, claim.pattern(world), numbered)
    return claim.bound(argument, claim.questions(list(world.values())))


def _layout(claim: Concrete, axis: _Axis) -> tuple[Number, Number]:
    """The first point and the step, with as few digits as keep the points apart."""
    (low, start, high), count = axis.box, axis.count
    real = item_of(axis.secret.sort) == REAL
    for places in range(_MOST_PLACES if real else 1):
        unit = Fraction(1, 10**places) if real else 1
        for first in (-(-start // unit) * unit, -(-low // unit) * unit):
            widest = Fraction(high - first, count - 1) // unit * unit
            for step in (1, widest) if widest >= 1 else (widest,):
                if _separates(claim, axis.secret, first, step, count):
                    return first, step
    return low, _step(axis.secret, high - low, count)
