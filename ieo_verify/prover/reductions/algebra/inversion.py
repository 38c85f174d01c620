"""Undoing arithmetic: a value of an argument at which a term has a given value.

Where several arguments give that value, any one of them will do. The results are proposals.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import lru_cache, reduce

from ....core.operations import ENTRYWISE
from ....core.sorts import is_numeric
from ....core.terms import Op, Role, Symbol, Term, build, is_vector, literal, subterms, var
from ....core.traversal import fresh, with_args
from ....lemmas.normal import Normaliser
from ....lemmas.polynomials import Monomial, Polynomial, add, constant_of, scale, written
from ....logic.flatten import ONE, ZERO

_DEEPEST = 4  # nested splits into cases, or changes of variable
_LONGEST = 24  # functions, one inside the other
_LARGEST = 80  # subterms of a function that is undone as a whole
_HIGHEST_POWER = 8
_UNDONE_BY = {Op.ADD: Op.SUB, Op.SUB: Op.ADD, Op.MUL: Op.DIV, Op.DIV: Op.MUL}

Varies = Callable[[Term], bool]


def argument(term: Term, varies: Varies) -> Term | None:
    """The largest number or vector that the term is an entrywise function of, or the softmax of."""
    if term.op not in ENTRYWISE and term.op is not Op.SOFTMAX:
        return None

    def leaves(stop: Term | None) -> list[Term]:
        def enter(each: Term) -> bool:
            return each is not stop and each.op in ENTRYWISE and varies(each)

        return [t for t in subterms(*term.args, enter=enter) if varies(t) and not enter(t)]

    args = list(dict.fromkeys(filter(varies, term.args)))
    if len(args) == 1 and is_numeric(args[0].sort):
        return args[0]
    inside = [t for t in subterms(*args, enter=lambda t: t.op in ENTRYWISE) if varies(t)]
    candidates = reversed(inside) if len(inside) <= _LARGEST else ()
    return next((t for t in candidates if is_numeric(t.sort) and leaves(t) == [t]), None)


def preimages(term: Term, value: Term, varies: Varies, depth: int = 0) -> dict[Term, Term]:
    """The term's argument, that one's, and so on, each with a value that gives the term its own."""
    found: dict[Term, Term] = {}
    while len(found) < _LONGEST and (inner := argument(term, varies)):
        symbol = var(fresh(Symbol("argument", inner.sort, Role.BOUND), term.free | value.free))
        undone = _inverse(replaced(term, {inner: symbol}), symbol, value, depth)
        if undone is None or is_vector(undone) > is_vector(inner):
            break
        term, value = inner, found.setdefault(inner, undone)
    return found


def solution(symbol: Term, term: Term, value: Term, depth: int = 0) -> Term | None:
    """A value of the variable at which the term has this value."""
    if term is symbol:
        return value
    return preimages(term, value, lambda each: symbol.ref in each.free, depth).get(symbol)


def replaced(root: Term, values: Mapping[Term, Term]) -> Term:
    """With others in place of the outermost of these subterms. Sorts widen or narrow to suit."""
    done = dict(values)
    for term in subterms(root, enter=lambda term: term not in values):
        if term not in done:
            args = tuple(done[arg] for arg in term.args)
            resorted = term.op in ENTRYWISE and args != term.args
            done[term] = build(term.op, *args) if resorted else with_args(term, args)
    return done[root]


@lru_cache(maxsize=4096)
def _inverse(function: Term, x: Term, y: Term, depth: int) -> Term | None:
    """The function has no argument but x."""
    others = [arg for arg in function.args if arg is not x]
    if len(others) == len(function.args) - 1 and all(x.ref not in arg.free for arg in others):
        return _one_step(function, x, y, others)
    if depth == _DEEPEST:
        return None
    inside = reversed(list(subterms(function)))
    if choice := next((t for t in inside if t.op in (Op.IF, Op.ABS) and x.ref in t.free), None):
        return _by_cases(function, choice, x, y, depth + 1)
    found = _by_algebra(function, x, y)
    return found and solution(x, *found, depth + 1)


def _one_step(function: Term, x: Term, y: Term, others: list[Term]) -> Term | None:
    match function.op:
        case Op.ABS | Op.IF:
            return y
        case Op.FLOOR:  # the middle of the step, from which no error of rounding leads off it
            return build(Op.ADD, y, literal(Fraction(1, 2)))
        case Op.NEG:
            return _opposite(y)
        case Op.EXP | Op.SOFTMAX:
            return build(Op.LOG, y)
        case Op.LOG:
            return build(Op.EXP, y)
        case Op.SUB | Op.DIV if x is function.args[1]:
            return build(function.op, *others, y)
        case Op.ADD if y is ZERO and len(others) == 1:
            return _opposite(*others)
        case op if op in _UNDONE_BY:
            return reduce(lambda a, b: build(_UNDONE_BY[op], a, b), others, y)
    return None


def _opposite(term: Term) -> Term:
    return term.args[0] if term.op is Op.NEG else build(Op.NEG, term)


def _by_cases(function: Term, choice: Term, x: Term, y: Term, depth: int) -> Term | None:
    """The inverse of the first piece where that lands in the piece, and else of the second."""
    condition, *branches = choice.args
    if choice.op is Op.ABS:
        condition, branches = build(Op.GE, condition, ZERO), [condition, _opposite(condition)]
    first, second = (solution(x, replaced(function, {choice: b}), y, depth) for b in branches)
    if first is None or second is None or first is second:
        return first or second
    return build(Op.IF, replaced(condition, {x: first}), first, second)


def _by_algebra(function: Term, x: Term, y: Term) -> tuple[Term, Term] | None:
    """A simpler equation for x, if this one has two terms once it is free of fractions."""
    normal = Normaliser()
    top, bottom = _fraction(function, x)
    groups: dict[Monomial, Polynomial] = {}  # the factors with x in them, and their coefficient
    gap = build(Op.SUB, top, build(Op.MUL, y, bottom))
    for monomial, c in normal.polynomial(normal(gap)).items():
        factors = [part for factor in monomial for part in _separated(factor, x, normal)]
        own = tuple(factor for factor in factors if x.ref in factor.free)
        rest = tuple(factor for factor in factors if x.ref not in factor.free)
        groups[own] = add([groups.get(own, {}), {rest: c}])
    if len(groups) != 2:
        return _without_logs(groups)
    (one, a), (two, b) = sorted(groups.items(), key=lambda group: -len(group[0]))
    a, b = (a, scale(b, -1)) if max(a.values()) > 0 else (scale(a, -1), b)
    ratio = written(b) if a == {(): 1} else build(Op.DIV, written(b), written(a))
    powers = Counter(one)
    powers.subtract(two)
    kept = {factor: power for factor, power in powers.items() if power}
    if all(factor.op is Op.EXP for factor in kept):
        exponent = add(scale(normal.polynomial(f.args[0]), power) for f, power in kept.items())
        return normal.term(exponent), build(Op.LOG, ratio)
    (factor, power), *more = kept.items()
    root = build(Op.EXP, build(Op.DIV, build(Op.LOG, ratio), literal(power)))
    return None if more else (factor, ratio if power == 1 else root)


def _fraction(root: Term, x: Term) -> tuple[Term, Term]:
    """The term as a quotient of two with no division by x in their arithmetic."""

    def enter(term: Term) -> bool:
        return x.ref in term.free and (term.op in _UNDONE_BY or term.op is Op.NEG)

    def combined(op: Op, left: tuple[Term, Term], right: tuple[Term, Term]) -> tuple[Term, Term]:
        (a, b), (c, d) = left, right[::-1] if op is Op.DIV else right
        if op in (Op.MUL, Op.DIV):
            return _times(a, c), _times(b, d)
        if b is d:
            return build(op, a, c), b
        return build(op, _times(a, d), _times(c, b)), _times(b, d)

    done: dict[Term, tuple[Term, Term]] = {}
    for term in subterms(root, enter=enter):
        done[term], *rest = map(done.__getitem__, term.args) if enter(term) else [(term, ONE)]
        if enter(term) and term.op is Op.NEG:
            done[term] = _opposite(done[term][0]), done[term][1]
        for part in rest:
            done[term] = combined(term.op, done[term], part)
    return done[root]


def _times(left: Term, right: Term) -> Term:
    return right if left is ONE else left if right is ONE else build(Op.MUL, left, right)


def _separated(factor: Term, x: Term, normal: Normaliser) -> list[Term]:
    """exp(s + t) as exp(s) and exp(t), where only s has x in it."""
    if factor.op is not Op.EXP:
        return [factor]
    power = normal.polynomial(factor.args[0])
    own = {m: c for m, c in power.items() if any(x.ref in each.free for each in m)}
    parts = own, add([power, scale(own, -1)])
    return [build(Op.EXP, normal.term(part)) for part in parts if part]


def _without_logs(groups: Mapping[Monomial, Polynomial]) -> tuple[Term, Term] | None:
    """A sum of whole multiples of logarithms, as a product."""
    sides, constant = {True: ONE, False: ONE}, scale(groups.get((), {}), -1)
    for factors in filter(None, groups):
        c = constant_of(groups[factors])
        power = c.numerator if c and c.denominator == 1 else 0
        if not 0 < abs(power) <= _HIGHEST_POWER or [factor.op for factor in factors] != [Op.LOG]:
            return None
        sides[power > 0] = reduce(_times, factors[0].args * abs(power), sides[power > 0])
    return build(Op.DIV, sides[True], sides[False]), build(Op.EXP, written(constant))
