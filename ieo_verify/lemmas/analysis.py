"""Choosing what to tell a solver about `exp`, `log` and `floor` in a flat formula."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

from ..core.sorts import INT
from ..core.terms import Op, Term, build, is_vector, literal, subterms
from ..core.traversal import is_ground, with_args
from ..kernel.errors import Undecided
from ..logic.flatten import ZERO, is_normaliser, less, normaliser
from .facts import Fact, cited, together
from .identities import normalised, sum_of_exps
from .normal import Normaliser
from .polynomials import Monomial, scale

_MOST_COMPARED = 64
_MOST_CASES = 4  # nested choices that a floor is split by
_LARGEST_POWER = 200  # past this, the bounds on exp have too many digits to be of use


def analysed(flat: Fact, *, increasing: bool, quantified: bool) -> Fact:
    """Without `increasing`, the many facts that compare exp at two arguments are left out."""
    if not any(term.op in (Op.FLOOR, Op.EXP, Op.LOG) for term in _scalars(flat.formula)):
        return flat
    flat = normalised(flat, Normaliser(flat=True))
    flat = _finest_floors(flat.rewritten(lambda t: _by_cases(t, _MOST_CASES), lambda *_: ()))
    return together([flat, *_growth(flat.formula, increasing, quantified)])


def _scalars(*formulas: Term, quantified: bool = True) -> Iterator[Term]:
    """The scalars that a solver sees. The log of a sum of exps is a mere name to it."""

    def enter(term: Term) -> bool:
        if is_vector(term):
            return term.op in (Op.APPLY, Op.VECTOR, Op.RUNS)
        return not is_normaliser(term) and (quantified or term.op is not Op.FORALL)

    return (
        t for t in subterms(*formulas, enter=enter) if not is_vector(t) and not is_normaliser(t)
    )


def _growth(formula: Term, increasing: bool, quantified: bool) -> list[Fact]:
    def calls(*formulas: Term) -> list[Term]:
        inside = _scalars(*formulas, quantified=quantified)
        return [term for term in inside if term.op in (Op.EXP, Op.LOG) and is_ground(term)]

    found = calls(formula)
    if not found:
        return []
    facts = [fact for term in found if term.op is Op.LOG for fact in _of_log(term.args[0])]
    for term in _scalars(formula, quantified=False):
        if term.op is Op.SUM and term.args[0].op is Op.EXP:
            [logits] = term.args[0].args
            facts.append(sum_of_exps(term.args[0], logits, normaliser(logits)))
    found = calls(*found, *(fact.formula for fact in facts))
    for term in found:
        [constant] = term.args
        if constant.op is Op.VALUE and (term.op is Op.LOG or abs(constant.ref) < _LARGEST_POWER):
            with suppress(Undecided):
                facts.append(cited("interval", term))
    powers = [term.args[0] for term in found if term.op is Op.EXP]
    facts += (cited("exp is positive", power) for power in powers)
    if increasing:
        facts += (cited("exp of 0"), *(cited("exp is convex", power) for power in powers))
        pairs = itertools.permutations([ZERO, *powers[:_MOST_COMPARED]], 2)
        facts += (cited("exp increases", s, t) for s, t in pairs)
    return facts


def _of_log(inner: Term) -> Iterator[Fact]:
    yield cited("exp of log", inner)
    if inner.op in (Op.MUL, Op.DIV):
        yield cited("log of a product" if inner.op is Op.MUL else "log of a quotient", *inner.args)
        for arg in inner.args:  # the normal form of a / b is a * (1 / b)
            yield from _of_log(arg) if arg.op is Op.DIV else [cited("exp of log", arg)]


def _finest_floors(flat: Fact) -> Fact:
    """Write floors of multiples of one number as integer quotients of a single, finest floor.

    Solvers time out on floor(100u) = floor(100v) ⇒ floor(10u) = floor(10v) as it stands.
    """
    normal = Normaliser(flat=True)
    lines: dict[
        tuple[tuple[Monomial, int | Fraction], ...], list[tuple[Term, Fraction, Fraction]]
    ] = {}
    refined: dict[Term, tuple[int, Term, int]] = {}  # floor(s) = (floor(t) + m) div k, as (k, t, m)
    for term in (term for term in _scalars(flat.formula) if term.op is Op.FLOOR):
        polynomial = dict(normal.polynomial(normal(term.args[0])))
        if all(factor.sort == INT for monomial in polynomial for factor in monomial):
            common = math.lcm(*(c.denominator for c in polynomial.values()))
            refined[term] = common, normal.term(scale(polynomial, common)), 0
            continue
        offset = Fraction(polynomial.pop((), 0))
        slope = abs(Fraction(next(iter(polynomial.values()), 1)))
        direction = tuple(scale(polynomial, 1 / slope).items())
        lines.setdefault(direction, []).append((term, slope, offset))
    for direction, floors in lines.items():
        if len(floors) > 1:
            # fine / slope, and the offset times that, are whole for every floor on this line.
            fine = math.lcm(*(slope.numerator * offset.denominator for _, slope, offset in floors))
            finest = normal.term(scale(dict(direction), fine))
            for term, slope, offset in floors:
                refined[term] = int(fine / slope), finest, int(offset * fine / slope)

    def quotient(term: Term) -> Term:
        if term not in refined:
            return term
        k, t, m = refined[term]
        whole = t if t.sort == INT else build(Op.ADD, build(Op.FLOOR, t), literal(m))
        return build(Op.FLOOR, build(Op.DIV, whole, literal(k)))

    def why(old: Term, _: Term) -> list[Fact]:
        k, t, m = refined[old]
        return [cited("floor", old.args[0], literal(k), t, literal(m))]

    return flat.rewritten(quotient, why) if refined else flat


def _by_cases(floor: Term, splits: int) -> Term:
    """floor(2 * (if p then s else t)) as if p then floor(2 * s) else floor(2 * t)."""
    if floor.op is not Op.FLOOR or is_vector(floor) or not splits:
        return floor
    inside = list(subterms(floor.args[0], enter=lambda term: term.op in (Op.ADD, Op.MUL, Op.NEG)))
    choices = [term for term in inside if term.op in (Op.IF, Op.ABS) and term.sort != INT]
    if len(choices) != 1:
        return floor
    [choice] = choices
    condition, *branches = choice.args
    if choice.op is Op.ABS:
        condition, branches = less(condition, ZERO), [build(Op.NEG, condition), condition]

    def case(branch: Term) -> Term:
        done = {choice: branch}
        for term in inside:
            if term.op in (Op.ADD, Op.MUL, Op.NEG):
                done[term] = with_args(term, tuple(done.get(arg, arg) for arg in term.args))
        return _by_cases(build(Op.FLOOR, done[floor.args[0]]), splits - 1)

    return build(Op.IF, condition, *map(case, branches))
