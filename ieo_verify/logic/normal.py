"""A normal form for terms, by identities that hold for every value and every vector length.

Arithmetic becomes a polynomial over the terms that are not arithmetic. The identities trusted
beyond those of a ring, where c is a scalar, a > 0 and k is a positive integer:

- softmax(v + c) = exp(v - log(sum(exp(v)))), and its entries add up to 1;
- log(exp(t)) = t, exp(s) * exp(t) = exp(s + t), exp(0) = 1 and log(1) = 0;
- s / t = s * (1 / t); and for positive s and t, t * (1 / t) = 1 and log(s * t) = log(s) + log(t);
- a * v + c and exp(v) rank their entries as v does;
- max(v) = v[rank(v, 1)], min(v) = v[rank(-v, 1)] and argsort(v)[i] = rank(v, i + 1);
- an index passes through every operation that works entry by entry;
- `sum` is linear, and adds up the entries of a vector that is written out;
- floor(t + m) = floor(t) + m and floor((floor(t) + m) / k) = floor((t + m) / k) for integers m.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import reduce
from typing import TypeAlias

from ..core.sorts import BOOL, INT, Sort, Vector, is_numeric, item_of
from ..core.terms import (
    ENTRYWISE,
    FALSE,
    ORDERINGS,
    TRUE,
    Op,
    Term,
    build,
    conjoin,
    conjuncts,
    disjoin,
    fill,
    forall,
    implies,
    literal,
    negate,
    subterms,
    with_args,
)

Monomial: TypeAlias = tuple[Term, ...]
Polynomial: TypeAlias = dict[Monomial, int | Fraction]

# Past these, a sum or product stays as it is written, so that normalising never explodes.
_MOST_MONOMIALS = 64
_MOST_FACTORS = 8
_MOST_BITS = 512


class Normaliser:
    """Terms that one normaliser gives the same form are equal.

    That is, wherever the `given` formulas hold, from which it learns what is positive. `sized`
    turns true once a result may depend on a vector length or on a `const`.
    """

    def __init__(self, given: Iterable[Term] = ()) -> None:
        self._positive = {term for formula in given for term in _said_to_be_positive(formula)}
        self.sized = False
        self._forms: dict[Term, Term] = {}
        self._polynomials: dict[Term, Polynomial] = {}
        self._order: dict[Term, int] = {}

    def __call__(self, root: Term) -> Term:
        forms = self._forms
        if root not in forms:
            for term in subterms(root, enter=lambda term: term not in forms):
                if term not in forms:
                    args = tuple([forms[arg] for arg in term.args])
                    forms[term] = _widened(self._rewrite(term, args), term.sort)
        return forms[root]

    def polynomial(self, form: Term) -> Polynomial:
        """Of a numeric term in normal form. A scalar monomial stands for each entry of a vector."""
        if form.op is Op.FILL:
            form = form.args[0]
        if form.op is Op.VALUE:
            return {(): form.ref} if form.ref else {}
        return self._polynomials.get(form) or {(form,): 1}

    def term(self, polynomial: Polynomial) -> Term:
        ordered = sorted(polynomial.items(), key=lambda item: [*map(self._place, item[0])])
        products = [
            reduce(lambda a, b: build(Op.MUL, a, b), m if m and c == 1 else (_number(c), *m))
            for m, c in ordered
        ]
        if not products:
            return literal(0)
        form = build(Op.ADD, *products) if len(products) > 1 else products[0]
        self._polynomials[form] = dict(ordered)
        return form

    def _place(self, atom: Term) -> int:
        return self._order.setdefault(atom, len(self._order))

    def _rewrite(self, term: Term, args: tuple[Term, ...]) -> Term:
        """The form of a term, given those of its arguments. It may be a scalar for a vector."""
        op = term.op
        if op in ENTRYWISE:
            return self._entrywise(op, tuple(a.args[0] if a.op is Op.FILL else a for a in args))
        match op, args:
            case Op.VALUE, _ if is_numeric(term.sort):
                return _number(term.ref)
            case Op.NAMED, [value]:
                self.sized = True
                return value
            case Op.FILL, [item]:
                return item
            case Op.EQ, [left, right]:
                return self._equal(left, right)
            case Op.NE, [left, right]:
                return negate(self._equal(left, right))
            case Op.FORALL, [body]:
                return forall([term.ref], body)
            case Op.MAX, [vector]:
                return self._index(vector, self._rank(vector, literal(1)))
            case Op.MIN, [vector]:
                opposite = _widened(self._entrywise(Op.NEG, args), vector.sort)
                return self._index(vector, self._rank(opposite, literal(1)))
            case Op.RANK, [vector, k]:
                return self._rank(vector, k)
            case Op.ARGSORT, [vector]:
                return build(Op.ARGSORT, self._ranked(vector))
            case Op.INDEX, [vector, index]:
                return self._index(vector, index)
            case Op.SUM, [vector]:
                return self._sum(vector)
            case Op.SOFTMAX, [vector]:
                return self._softmax(vector)
            case Op.VECTOR, _:
                self.sized = True
        return with_args(term, args)

    def _entrywise(self, op: Op, args: tuple[Term, ...]) -> Term:
        scalar = not any(isinstance(arg.sort, Vector) for arg in args)
        match op, args:
            case Op.IF, [condition, then, otherwise]:
                if condition.op is Op.VALUE or then is otherwise:
                    return otherwise if condition is FALSE else then
            case Op.NOT, [formula]:
                return negate(formula)
            case Op.AND, _:
                return conjoin(args)
            case Op.OR, _:
                return disjoin(args)
            case Op.IMPLIES, [premise, conclusion] if scalar:
                return implies(premise, conclusion)
            case Op.GT | Op.GE, [left, right]:
                return self._entrywise(Op.LT if op is Op.GT else Op.LE, (right, left))
            case Op.LT | Op.LE, [left, right]:
                gap = self._gap(left, right)
                if gap is not None:
                    return literal(gap < 0 if op is Op.LT else gap <= 0)
            case _ if op is not Op.IMPLIES:
                result = self._arithmetic(op, [self.polynomial(arg) for arg in args])
                if result is not None and _is_small(result):
                    return self.term(result)
        return build(op, *args)

    def _arithmetic(self, op: Op, operands: list[Polynomial]) -> Polynomial | None:
        first, last = operands[0], operands[-1]
        constant = constant_of(last)
        match op:
            case Op.ADD:
                return add(operands)
            case Op.SUB:
                return add([first, scale(last, -1)])
            case Op.NEG:
                return scale(first, -1)
            case Op.MUL:
                return self._times(first, last)
            case Op.DIV if constant is not None:
                return scale(first, 1 / Fraction(constant) if constant else 0)
            case Op.DIV:
                return self._times(first, self._inverse(last))
            case Op.ABS if constant is not None:
                return {(): -constant} if constant < 0 else last
            case Op.FLOOR:
                return self._floor(last)
            case Op.EXP:
                return self._exp(last)
            case Op.LOG if constant is not None and (constant == 1 or constant <= 0):
                return {}
            case Op.LOG if len(last) == 1:
                [(factors, c)] = last.items()
                if c > 0 and factors and all(map(self._is_positive, factors)):
                    scalar = self._entrywise(Op.LOG, (_number(c),))
                    return add([self.polynomial(scalar), *map(self._log, factors)])
        return None

    def _is_positive(self, factor: Term) -> bool:
        while factor.op is Op.INDEX or _is_inverse(factor):
            factor = factor.args[factor.op is Op.DIV]
        return factor.op is Op.EXP or factor in self._positive

    def _log(self, factor: Term) -> Polynomial:
        if factor.op is Op.EXP:
            return self.polynomial(factor.args[0])
        if _is_inverse(factor):
            return scale(self._log(factor.args[1]), -1)
        return {(build(Op.LOG, factor),): 1}

    def _inverse(self, divisor: Polynomial) -> Polynomial:
        if len(divisor) > 1:
            return {(build(Op.DIV, literal(1), self.term(divisor)),): 1}
        [(factors, c)] = divisor.items()
        inverses: list[Term] = []
        for factor in factors:
            if factor.op is Op.EXP:
                inverses += next(iter(self._exp(scale(self.polynomial(factor.args[0]), -1))))
            else:
                inverses.append(build(Op.DIV, literal(1), factor))
        return {self._monomial(tuple(inverses)): 1 / Fraction(c)}

    def _times(self, left: Polynomial, right: Polynomial) -> Polynomial | None:
        if len(left) * len(right) > _MOST_MONOMIALS:
            return None
        products = (
            (self._monomial(m + n), a * b) for m, a in left.items() for n, b in right.items()
        )
        return add({monomial: coefficient} for monomial, coefficient in products)

    def _monomial(self, factors: Monomial) -> Monomial:
        powers = [self.polynomial(factor.args[0]) for factor in factors if factor.op is Op.EXP]
        if len(powers) > 1:
            [merged] = self._exp(add(powers))
            factors = (*(factor for factor in factors if factor.op is not Op.EXP), *merged)
        kept = list(factors)
        for inverse in filter(_is_inverse, factors):
            if self._is_positive(inverse) and inverse in kept and inverse.args[1] in kept:
                kept.remove(inverse)
                kept.remove(inverse.args[1])
        return tuple(sorted(kept, key=self._place))

    def _exp(self, power: Polynomial) -> Polynomial:
        return {(build(Op.EXP, self.term(power)),) if power else (): 1}

    def _floor(self, operand: Polynomial) -> Polynomial:
        offset = operand.get((), 0)
        rest = {monomial: c for monomial, c in operand.items() if monomial}
        whole: Polynomial = {(): math.floor(offset)}
        if all(c.denominator == 1 and _is_whole(monomial) for monomial, c in rest.items()):
            return add([rest, whole])
        match list(rest.items()):
            case [((atom,), c)] if atom.op is Op.FLOOR and c.numerator == 1:
                # floor(t) + m and floor(t) + floor(m) lie between the same multiples of k.
                inner = add([self.polynomial(atom.args[0]), {(): math.floor(offset / Fraction(c))}])
                return self._floor(scale(inner, c))
        atom = build(Op.FLOOR, self.term(add([operand, scale(whole, -1)])))
        return add([{(atom,): 1}, whole])

    def _gap(self, left: Term, right: Term) -> int | Fraction | None:
        return constant_of(add([self.polynomial(left), scale(self.polynomial(right), -1)]))

    def _equal(self, left: Term, right: Term) -> Term:
        if left is right:
            return TRUE
        if is_numeric(left.sort):
            gap = self._gap(left, right)
            if gap is not None:
                return literal(gap == 0)
        elif left.op is right.op is Op.VALUE:
            return FALSE
        elif left.sort == right.sort == BOOL and Op.VALUE in (left.op, right.op):
            value, formula = (left, right) if left.op is Op.VALUE else (right, left)
            return formula if value.ref else negate(formula)
        return build(Op.EQ, *sorted((left, right), key=self._place))

    def _varying(self, vector: Term) -> Polynomial:
        """The vector without the monomials that are the same in each entry."""
        return {m: c for m, c in self.polynomial(vector).items() if any(map(_is_vector, m))}

    def _ranked(self, vector: Term) -> Term:
        """A simplest vector that ranks its entries in the same way."""
        varying = self._varying(vector)
        while (power := _exponential(varying)) and power[0] > 0:
            varying = self._varying(power[1])
        for factor in next(iter(varying), ()):
            if (
                not _is_vector(factor)
                and self._is_positive(factor)
                and all(factor in m for m in varying)
            ):
                varying = {_without(monomial, factor): c for monomial, c in varying.items()}
        size = abs(Fraction(next(iter(varying.values()), 1)))
        return _widened(self.term(scale(varying, 1 / size)), vector.sort)

    def _rank(self, vector: Term, k: Term) -> Term:
        ranked = self._ranked(vector)
        return literal(0) if ranked.op is Op.FILL and k is literal(1) else build(Op.RANK, ranked, k)

    def _index(self, vector: Term, index: Term) -> Term:
        entries: dict[Term, Term] = {}
        for term in subterms(vector, enter=lambda t: _is_vector(t) and t.op in ENTRYWISE):
            if not _is_vector(term):
                entries[term] = term
            elif term.op in ENTRYWISE:
                entries[term] = self._entrywise(term.op, tuple(entries[arg] for arg in term.args))
            elif term.op is Op.FILL:
                entries[term] = term.args[0]
            elif term.op is Op.VECTOR and index.op is Op.VALUE:
                entries[term] = term.args[max(0, min(index.ref, len(term.args) - 1))]
            elif term.op is Op.ARGSORT:
                entries[term] = self._rank(
                    term.args[0], self._entrywise(Op.ADD, (index, literal(1)))
                )
            else:
                entries[term] = build(Op.INDEX, term, index)
        return entries[vector]

    def _sum(self, vector: Term) -> Term:
        assert isinstance(vector.sort, Vector)
        totals: list[Polynomial] = []
        for monomial, coefficient in self.polynomial(vector).items():
            scalars = tuple(factor for factor in monomial if not _is_vector(factor))
            vectors = tuple(factor for factor in monomial if _is_vector(factor))
            if not vectors:
                self.sized = True
                coefficient *= vector.sort.length
            elif any(factor.op is Op.VECTOR for factor in vectors):
                written = self.term({vectors: 1})
                entries = (self._index(written, literal(i)) for i in range(vector.sort.length))
                total = add(map(self.polynomial, entries))
                totals += (
                    {self._monomial((*scalars, *m)): coefficient * c} for m, c in total.items()
                )
                continue
            elif not self._is_softmax(vectors):
                scalars += (build(Op.SUM, self.term({vectors: 1})),)
            totals.append({self._monomial(scalars): coefficient})
        return self.term(add(totals))

    def _is_softmax(self, factors: Monomial) -> bool:
        power = factors[0].args[0] if factors[0].op is Op.EXP else None
        return power is not None and factors == (self._softmax(power),)

    def _softmax(self, vector: Term) -> Term:
        assert isinstance(vector.sort, Vector)
        varying = self._varying(vector)
        if not varying:
            self.sized = True
            return _number(Fraction(1, vector.sort.length))
        normaliser = build(Op.LOG, build(Op.SUM, build(Op.EXP, self.term(varying))))
        return self.term(self._exp(add([varying, {(normaliser,): -1}])))


def add(polynomials: Iterable[Polynomial]) -> Polynomial:
    total: Polynomial = {}
    for polynomial in polynomials:
        for monomial, coefficient in polynomial.items():
            total[monomial] = total[monomial] + coefficient if monomial in total else coefficient
    return {monomial: coefficient for monomial, coefficient in total.items() if coefficient}


def scale(polynomial: Polynomial, factor: int | Fraction) -> Polynomial:
    return {monomial: c * factor for monomial, c in polynomial.items()} if factor else {}


def constant_of(polynomial: Polynomial) -> int | Fraction | None:
    return None if any(polynomial) else polynomial.get((), 0)


def _exponential(polynomial: Polynomial) -> tuple[int | Fraction, Term] | None:
    """a and t, if the polynomial is a * exp(t)."""
    match list(polynomial.items()):
        case [((atom,), coefficient)] if atom.op is Op.EXP:
            return coefficient, atom.args[0]
    return None


def _said_to_be_positive(formula: Term) -> Iterator[Term]:
    """The symbols and applications t of conjuncts like `t > 0`, `1 <= t` and `min(t) > 0`."""
    for part in conjuncts(formula):
        if part.op is Op.EQ and part.args[1] is TRUE:  # of each entry
            part = part.args[0]
        if part.op in ORDERINGS:
            small, large = part.args if part.op in (Op.LT, Op.LE) else part.args[::-1]
            large = large.args[0] if large.op is Op.MIN else large
            bound = small.ref if small.op is Op.VALUE else -1
            strict = part.op in (Op.LT, Op.GT)
            if large.op in (Op.SYMBOL, Op.APPLY) and (bound > 0 or (bound == 0 and strict)):
                yield large


def _is_inverse(factor: Term) -> bool:
    return factor.op is Op.DIV and factor.args[0] is literal(1)


def _without(monomial: Monomial, factor: Term) -> Monomial:
    position = monomial.index(factor)
    return monomial[:position] + monomial[position + 1 :]


def _is_small(polynomial: Polynomial) -> bool:
    return len(polynomial) <= _MOST_MONOMIALS and all(
        len(m) <= _MOST_FACTORS and (c.numerator * c.denominator).bit_length() <= _MOST_BITS
        for m, c in polynomial.items()
    )


def _is_whole(monomial: Monomial) -> bool:
    return all(item_of(factor.sort) == INT for factor in monomial)


def _is_vector(term: Term) -> bool:
    return isinstance(term.sort, Vector)


def _number(value: int | Fraction) -> Term:
    return literal(int(value) if value.denominator == 1 else value)


def _widened(form: Term, sort: Sort) -> Term:
    return fill(form, sort.length) if isinstance(sort, Vector) and not _is_vector(form) else form
