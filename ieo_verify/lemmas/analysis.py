"""Choosing what to tell a solver about `exp`, `log` and `floor` in a flat formula."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial, reduce

from ..core.formulas import disjoin, equal
from ..core.sorts import INT
from ..core.terms import Op, Term, build, is_vector, literal, subterms
from ..core.traversal import is_ground, with_args
from ..kernel.errors import Undecided
from ..logic.flatten import ZERO, is_normaliser, less, normaliser
from .facts import Fact, cited, solved, together
from .identities import normalised, sum_of_exps
from .normal import Normaliser
from .polynomials import Monomial, scale

_MOST_COMPARED = 64
_MOST_ORDERED = 6
_MOST_CASES = 4  # nested choices that a floor is split by
_LARGEST_POWER = 200  # past this, the bounds on exp have too many digits to be of use


def analysed(flat: Fact, *, increasing: bool, quantified: bool) -> Fact:
    """Without `increasing`, the many facts that compare exp at two arguments are left out."""
    if not any(term.op in (Op.FLOOR, Op.EXP, Op.LOG) for term in scalars_in(flat.formula)):
        return flat
    flat = normalised(flat, Normaliser(flat=True))
    flat = _finest_floors(flat.rewritten(lambda t: _by_cases(t, _MOST_CASES), lambda *_: ()))
    return together([flat, *_growth(flat.formula, increasing, quantified)])


def scalars_in(*formulas: Term, quantified: bool = True) -> Iterator[Term]:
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
        inside = scalars_in(*formulas, quantified=quantified)
        return [term for term in inside if term.op in (Op.EXP, Op.LOG) and is_ground(term)]

    found = calls(formula)
    if not found:
        return []
    facts = [fact for term in found if term.op is Op.LOG for fact in _of_log(term.args[0])]
    for term in scalars_in(formula, quantified=False):
        if term.op is Op.SUM and term.args[0].op is Op.EXP:
            [logits] = term.args[0].args
            facts.append(sum_of_exps(term.args[0], logits, normaliser(logits)))
    found = calls(*found, *(fact.formula for fact in facts))
    facts += (fact for term in found for fact in bounds_on(term))
    powers = [term.args[0] for term in found if term.op is Op.EXP]
    facts += (cited("exp is positive", power) for power in powers)
    if increasing:
        facts += (cited("exp of 0"), *(cited("exp is convex", power) for power in powers))
        pairs = itertools.permutations([ZERO, *powers[:_MOST_COMPARED]], 2)
        facts += (cited("exp increases", s, t) for s, t in pairs)
    return facts


def bounds_on(call: Term) -> Iterator[Fact]:
    """The interval that an `exp` or `log` lies in, if it is that of a number."""
    [constant] = call.args
    if constant.op is Op.VALUE and (call.op is Op.LOG or abs(constant.ref) < _LARGEST_POWER):
        with suppress(Undecided):
            yield cited("interval", call)


def orderings(formula: Term) -> list[Fact]:
    """That floors and powers keep the order of their arguments. Solvers do not look for this."""
    bases: dict[int, dict[Term, Term]] = {}  # by the power; 0 for floors
    for term in filter(is_ground, scalars_in(formula)):
        if term.op is Op.FLOOR:
            bases.setdefault(0, {})[term.args[0]] = term
        elif term.op is Op.MUL and (power := _degree(term, base := term.args[1])) > 1:
            bases.setdefault(power, {})[base] = reduce(partial(build, Op.MUL), [base] * power)
    facts = []
    for power, values in bases.items():
        pairs = itertools.combinations(values, 2) if len(values) <= _MOST_ORDERED else ()
        for s, t in pairs:
            alike = [equal(s, t), *[equal(s, build(Op.NEG, t))] * (power % 2 == 0)]
            same = disjoin(alike) if power else equal(values[s], values[t])
            facts.append(solved(disjoin([same, *_either_way(values[s], values[t])]), []))
    return facts


def _either_way(s: Term, t: Term) -> tuple[Term, Term]:
    return less(s, t), less(t, s)


def _degree(product: Term, base: Term) -> int:
    """How often a product in normal form ends in the base."""
    count = 0
    while product.op is Op.MUL and product.args[1] is base:
        product, count = product.args[0], count + 1
    return count + (product is base)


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
    for term in (term for term in scalars_in(flat.formula) if term.op is Op.FLOOR):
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
