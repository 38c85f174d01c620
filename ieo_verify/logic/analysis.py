"""What a solver is told about `exp`, `log` and `floor` in flat formulas.

To the solver exp and log are uninterpreted. The facts trusted, stated at the arguments that occur:

- exp is positive and strictly increasing, exp(0) = 1 and exp(t) >= 1 + t;
- exp(log(t)) = t for t > 0, and log(a * b) = log(a) + log(b) for positive a and b;
- exp and log of a rational constant lie in the interval that the kernel gives;
- floor(t / k) is floor(t) div k for a positive integer k;
- the floor of an `if` or an `abs` goes by cases.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction

from ..core.sorts import INT
from ..core.terms import (
    Op,
    Role,
    Term,
    build,
    conjoin,
    equal,
    implies,
    literal,
    subterms,
    transform,
)
from ..kernel import reals
from ..kernel.errors import Undecided
from .normal import Monomial, Normaliser, scale

_MOST_COMPARED = 64
_MOST_CASES = 4  # nested choices that a floor is split by
_ZERO = literal(0)


def is_ground(term: Term) -> bool:
    return all(symbol.role is not Role.BOUND for symbol in term.free)


def growth_facts(formulas: Sequence[Term], *, increasing: bool = True) -> list[Term]:
    """Without `increasing`, the many facts that compare exp at two arguments are left out."""
    found = [t for t in subterms(*formulas) if t.op in (Op.EXP, Op.LOG) and is_ground(t)]
    if not found:
        return []
    facts = [fact for term in found if term.op is Op.LOG for fact in _log_facts(term)]
    found = [t for t in subterms(*found, *facts) if t.op in (Op.EXP, Op.LOG)]
    facts += (fact for term in found if term.args[0].op is Op.VALUE for fact in _bounds(term))
    points = [(term.args[0], term) for term in found if term.op is Op.EXP]
    facts += (_less(_ZERO, value) for _, value in points)
    if not increasing:
        return facts
    facts += (build(Op.LE, build(Op.ADD, power, literal(1)), value) for power, value in points)
    points = [(_ZERO, literal(1)), *points[:_MOST_COMPARED]]
    for (s, a), (t, b) in itertools.combinations(points, 2):
        facts += (equal(_less(s, t), _less(a, b)), equal(_less(t, s), _less(b, a)))
    return facts


def _log_facts(term: Term) -> Iterator[Term]:
    [inner] = term.args
    logs = [term]
    if inner.op in (Op.MUL, Op.DIV):
        logs += (build(Op.LOG, arg) for arg in inner.args)
        combined = build(Op.ADD if inner.op is Op.MUL else Op.SUB, *logs[1:])
        yield implies(conjoin(_less(_ZERO, arg) for arg in inner.args), equal(term, combined))
    for log in logs[1:]:
        if log.args[0].op is Op.DIV:  # the normal form of a / b is a * (1 / b)
            yield from _log_facts(log)
    for log in logs:
        yield implies(_less(_ZERO, log.args[0]), equal(build(Op.EXP, log), log.args[0]))


def _bounds(term: Term) -> Iterator[Term]:
    with suppress(Undecided):
        value = (reals.exp if term.op is Op.EXP else reals.log)(term.args[0].ref)
        interval = reals.bounds_of(value, 12)
        if abs(interval.low.adjusted()) < 100:
            yield build(Op.LE, literal(Fraction(interval.low)), term)
            yield build(Op.LE, term, literal(Fraction(interval.high)))


def _less(left: Term, right: Term) -> Term:
    return build(Op.LT, left, right)


def refine_floors(formula: Term) -> Term:
    """Write floors of multiples of one number as integer quotients of a single, finest floor.

    Solvers time out on floor(100u) = floor(100v) ⇒ floor(10u) = floor(10v) as it stands.
    """
    formula = transform(formula, lambda t: _by_cases(t, _MOST_CASES) if t.op is Op.FLOOR else t)
    normal = Normaliser()
    lines: dict[
        tuple[tuple[Monomial, int | Fraction], ...], list[tuple[Term, Fraction, Fraction]]
    ] = {}
    refined: dict[Term, Term] = {}
    for term in (term for term in subterms(formula) if term.op is Op.FLOOR):
        polynomial = dict(normal.polynomial(normal(term.args[0])))
        if all(factor.sort == INT for monomial in polynomial for factor in monomial):
            common = math.lcm(*(c.denominator for c in polynomial.values()))
            refined[term] = _quotient(normal.term(scale(polynomial, common)), common)
            continue
        offset = Fraction(polynomial.pop((), 0))
        slope = abs(Fraction(next(iter(polynomial.values()), 1)))
        direction = tuple(scale(polynomial, 1 / slope).items())
        lines.setdefault(direction, []).append((term, slope, offset))
    for direction, floors in lines.items():
        if len(floors) > 1:
            # fine / slope, and the offset times that, are whole for every floor on this line.
            fine = math.lcm(*(slope.numerator * offset.denominator for _, slope, offset in floors))
            finest = build(Op.FLOOR, normal.term(scale(dict(direction), fine)))
            for term, slope, offset in floors:
                k = fine / slope
                shifted = build(Op.ADD, finest, literal(int(offset * k)))
                refined[term] = _quotient(shifted, int(k))
    return transform(formula, lambda term: refined.get(term, term)) if refined else formula


def _by_cases(floor: Term, splits: int) -> Term:
    """floor(2 * (if p then s else t)) as if p then floor(2 * s) else floor(2 * t)."""
    inside = subterms(floor.args[0], enter=lambda term: term.op in (Op.ADD, Op.MUL, Op.NEG))
    choices = [term for term in inside if term.op in (Op.IF, Op.ABS) and term.sort != INT]
    if len(choices) != 1 or not splits:
        return floor
    [choice] = choices
    condition, *branches = choice.args
    if choice.op is Op.ABS:
        condition, branches = _less(condition, _ZERO), [build(Op.NEG, condition), condition]

    def case(branch: Term) -> Term:
        return _by_cases(transform(floor, lambda t: branch if t is choice else t), splits - 1)

    return build(Op.IF, condition, *map(case, branches))


def _quotient(whole: Term, divisor: int) -> Term:
    return build(Op.FLOOR, build(Op.DIV, whole, literal(divisor)))
