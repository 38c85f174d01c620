"""A normal form for terms. Each rewrite notes its reasons, from which `identities` proves it.

Arithmetic becomes a polynomial over the terms that are not arithmetic. Beyond the identities of a
ring it uses these, where c is a scalar, a > 0 and k is a positive integer:

- softmax(v + c) = exp(v - log(sum(exp(v)))), and its entries add up to 1;
- log(exp(t)) = t, exp(s) * exp(t) = exp(s + t), exp(0) = 1 and log(1) = 0;
- exp(c * log(a) + t) = a^c * exp(t) for small integers c, so softmax(log(a)) = a / sum(a);
- a comparison has no monomial on both sides, and its first coefficient is 1;
- s / t = s * (1 / t), 1 / (1 / t) = t and s / (t + u / a) = s * a / (t * a + u);
- for positive s and t, t * (1 / t) = 1 and log(s * t) = log(s) + log(t);
- sum(exp(v + c)) = exp(c + logsumexp(v)), in a divisor, a logarithm or a product with exp;
- a * v + c and exp(v) rank their entries as v does, and so do log(v) and -1 / v for positive v;
- max(v) = v[rank(v, 1)], min(v) = v[rank(-v, 1)] and argsort(v)[i] = rank(v, i + 1);
- an index passes through every operation that works entry by entry;
- so do a vector of indices and the number of a row; and (W @ x)[i] = sum(W[i] * x);
- `@` is linear on each side, and sum(onehot(i) * v) = v[i];
- a vector of runs is its first entry plus runs that start at 0, so that a shift shows;
- `sum` is linear, and adds up the entries of a vector that is written out;
- floor(t + m) = floor(t) + m and floor((floor(t) + m) / k) = floor((t + m) / k) for integers m.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from typing import NamedTuple

from ..core.formulas import conjoin, conjuncts, disjoin, forall, implies, negate
from ..core.operations import ENTRYWISE, ORDERINGS
from ..core.sorts import BOOL, Sort, Vector, is_numeric
from ..core.terms import (
    FALSE,
    TRUE,
    Op,
    Term,
    build,
    fill,
    is_vector,
    literal,
    make,
    subterms,
)
from ..core.traversal import with_args
from ..logic.flatten import (
    ONE,
    ZERO,
    count_entries,
    is_normaliser,
    log_shares,
    normaliser,
    products_in,
)
from .polynomials import (
    MOST_MONOMIALS,
    Monomial,
    Polynomial,
    add,
    constant_of,
    is_small,
    is_whole,
    scale,
    without,
)

_HIGHEST_POWER = 4


class Reason(NamedTuple):
    """An axiom or a law of `identities`, with its terms and the reasons that it has in turn."""

    name: str
    terms: tuple[Term, ...]
    inner: tuple[Reason, ...] = ()


class Rewrite(NamedTuple):
    old: Term  # its arguments are in normal form
    new: Term
    reasons: tuple[Reason, ...]


class Normaliser:
    """Terms that one normaliser gives the same form are equal.

    That is, wherever the `given` formulas hold, from which it learns what is positive. With `flat`
    it leaves alone the operations on vectors, of which axioms may have been stated.
    """

    def __init__(self, given: Iterable[Term] = (), *, flat: bool = False) -> None:
        self.positive = dict(pair for formula in given for pair in _said_to_be_positive(formula))
        self._flat = flat
        self._forms: dict[Term, Rewrite] = {}
        self._rewrites: dict[Term, Rewrite] = {}  # by `old`
        self._reasons: list[Reason] = []  # of the rewrite that is under way
        self._polynomials: dict[Term, Polynomial] = {}
        self._order: dict[Term, int] = {}

    def __call__(self, root: Term) -> Term:
        forms = self._forms
        if root not in forms:
            for term in subterms(root, enter=lambda term: term not in forms):
                if term not in forms:
                    old = with_args(term, tuple([forms[arg].new for arg in term.args]))
                    if old not in self._rewrites:
                        self._reasons = []
                        new = _widened(self._rewrite(old), old.sort)
                        self._rewrites[old] = Rewrite(old, new, tuple(self._reasons))
                    forms[term] = self._rewrites[old]
        return forms[root].new

    def rewrites(self, root: Term) -> list[Rewrite]:
        """Those that gave the root its form."""
        found = {self._forms[term].old: self._forms[term] for term in subterms(root)}
        return [rewrite for rewrite in found.values() if rewrite.new is not rewrite.old]

    def _because(self, name: str, *terms: Term, since: int | None = None) -> None:
        """With `since`, the reasons from that position on become this one's own."""
        own = slice(len(self._reasons) if since is None else since, None)
        self._reasons[own] = [Reason(name, terms, tuple(self._reasons[own]))]

    def polynomial(self, form: Term) -> Polynomial:
        """Of a numeric term in normal form. A scalar monomial stands for each entry of a vector."""
        if form.op is Op.FILL:
            form = form.args[0]
        if form.op is Op.VALUE:
            return {(): form.ref} if form.ref else {}
        return self._polynomials.get(form) or {(form,): 1}

    def term(self, polynomial: Polynomial) -> Term:
        ordered = sorted(polynomial.items(), key=lambda item: [*map(self._place, item[0])])
        products = [self._product_of(monomial, c) for monomial, c in ordered]
        if not products:
            return literal(0)
        form = build(Op.ADD, *products) if len(products) > 1 else products[0]
        self._polynomials[form] = dict(ordered)
        return form

    def _product_of(self, monomial: Monomial, c: int | Fraction) -> Term:
        """Each product on the way is noted as a form: an index that passes through meets them."""
        skipped = int(bool(monomial) and c == 1)
        product = monomial[0] if skipped else _number(c)
        for count in range(skipped, len(monomial)):
            product = build(Op.MUL, product, monomial[count])
            self._polynomials[product] = {monomial[: count + 1]: c}
        return product

    def _place(self, atom: Term) -> int:
        return self._order.setdefault(atom, len(self._order))

    def _rewrite(self, term: Term) -> Term:
        """The form of a term whose arguments have theirs. It may be a scalar for a vector."""
        op, args = term.op, term.args
        if self._flat and any(map(is_vector, (term, *args))):
            return term
        if op in ENTRYWISE:
            return self._entrywise(op, tuple(a.args[0] if a.op is Op.FILL else a for a in args))
        match op, args:
            case Op.VALUE, _ if is_numeric(term.sort):
                return _number(term.ref)
            case Op.NAMED | Op.FILL, [value]:
                return value
            case Op.EQ, [left, right]:
                return self._equal(left, right)
            case Op.NE, [left, right]:
                return negate(self._equal(left, right))
            case Op.FORALL, [body]:
                return forall([term.ref], body)
            case Op.MAX, [vector]:
                return self._index(vector, self._rank(vector, ONE))
            case Op.MIN, [vector]:
                opposite = _widened(self._entrywise(Op.NEG, args), vector.sort)
                return self._index(vector, self._rank(opposite, ONE, build(Op.NEG, vector)))
            case Op.RANK, [vector, k]:
                return self._rank(vector, k)
            case Op.ARGSORT, [vector]:
                return build(Op.ARGSORT, self._ranked(vector, ONE))
            case Op.INDEX, [vector, index]:
                return self._index(vector, index)
            case Op.GATHER, [vector, indices] if indices.op is Op.VECTOR:
                entries = (self._index(vector, index) for index in indices.args)
                return make(Op.VECTOR, tuple(entries), term.sort)
            case Op.GATHER | Op.ROW, [vector, place]:
                return self._inside(vector, lambda leaf: _picking(term, leaf, place))
            case Op.MATVEC, _:
                return self._product(term)
            case Op.RUNS, _ if is_numeric(term.sort) and self.polynomial(args[0]):
                gaps = (self._entrywise(Op.SUB, (first, args[0])) for first in args)
                return self._entrywise(Op.ADD, (args[0], with_args(term, tuple(gaps))))
            case Op.SUM, [vector]:
                return self._sum(vector)
            case Op.SOFTMAX, [vector]:
                return self._softmax(vector)
        return term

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
                return self._compared(op, left, right)
            case _ if op is not Op.IMPLIES:
                result = self._arithmetic(op, [self.polynomial(arg) for arg in args])
                if result is not None and is_small(result):
                    return self.term(result)
        return build(op, *args)

    def _compared(self, op: Op, left: Term, right: Term) -> Term:
        gap = add([self.polynomial(right), scale(self.polynomial(left), -1)])
        if (constant := constant_of(gap)) is not None:
            return literal(constant > 0 if op is Op.LT else constant >= 0)
        if not all(map(is_whole, gap)):
            first = min(filter(None, gap), key=lambda monomial: [*map(self._place, monomial)])
            gap = scale(gap, 1 / abs(Fraction(gap[first])))
        larger = {m: c for m, c in gap.items() if c > 0}
        return build(op, self.term(add([larger, scale(gap, -1)])), self.term(larger))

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
                return self._quotient(first, last)
            case Op.ABS if constant is not None:
                return {(): -constant} if constant < 0 else last
            case Op.FLOOR:
                return self._floor(last)
            case Op.EXP:
                return self._exp_of_logs(last) or self._exp(last)
            case Op.LOG if constant is not None and (constant == 1 or constant <= 0):
                self._log_of_one()
                self._because("log elsewhere", _number(constant))
                return {}
            case Op.LOG if len(last) == 1:
                [(factors, c)] = last.items()
                factors = tuple(map(self._as_power, factors))
                if c > 0 and factors and all(map(self._is_positive, factors)):
                    product, *rest = factors if c == 1 else (_number(c), *factors)
                    for factor in rest:
                        self._because("log of a product", product, factor)
                        product = build(Op.MUL, product, factor)
                    scalar: Polynomial = {} if c == 1 else {(build(Op.LOG, _number(c)),): 1}
                    return add([scalar, *map(self._log, factors)])
        return None

    def _as_power(self, factor: Term) -> Term:
        """A sum of exps as the exp that softmax divides by. Any other factor stays as it is."""
        if self._flat or factor.op is not Op.SUM or factor.args[0].op is not Op.EXP:
            return factor
        [summed] = factor.args
        varying = self._varying(summed.args[0])
        if not varying:
            return factor
        shift = add([self.polynomial(summed.args[0]), scale(varying, -1)])
        power = self.term(add([shift, {(normaliser(self.term(varying)),): 1}]))
        self._because("sum of exps", summed, self.term(varying), power)
        return build(Op.EXP, power)

    def _is_positive(self, factor: Term) -> bool:
        inner, _ = positive_inside(factor)
        if inner.op is Op.ADD and inner in self._polynomials:
            return self._adds_positives(self._polynomials[inner])
        if inner.op is Op.SUM and not self._flat:
            since = len(self._reasons)
            if known := self._adds_positives(self.polynomial(inner.args[0])):
                self._because("positive sum", *inner.args, since=since)
        elif known := inner.op is Op.EXP or inner in self.positive:
            self._because("positive", factor)
        return known

    def _adds_positives(self, polynomial: Polynomial) -> bool:
        signs = (c > 0 and all(map(self._is_positive, m)) for m, c in polynomial.items())
        return bool(polynomial) and all(signs)

    def _log(self, factor: Term) -> Polynomial:
        if factor.op is Op.EXP:
            self._because("log of exp", *factor.args)
            return self.polynomial(factor.args[0])
        if _is_inverse(factor):
            self._log_of_one()
            self._because("log of a quotient", *factor.args)
            return scale(self._log(factor.args[1]), -1)
        return {(build(Op.LOG, factor),): 1}

    def _log_of_one(self) -> None:
        self._because("exp of 0")
        self._because("log of exp", ZERO)

    def _quotient(self, top: Polynomial, bottom: Polynomial) -> Polynomial | None:
        """A positive denominator inside the divisor is multiplied out."""
        inverses = (f for monomial in bottom for f in monomial if _is_inverse(f))
        for inverse in list(dict.fromkeys(inverses))[:1] if len(bottom) > 1 else ():
            if all(m.count(inverse) < 2 for m in (*top, *bottom)) and self._is_positive(inverse):
                above, below = (self._cleared(side, inverse) for side in (top, bottom))
                if above and below:
                    return self._times(above, self._inverse(below))
        return self._times(top, self._inverse(bottom))

    def _cleared(self, polynomial: Polynomial, inverse: Term) -> Polynomial | None:
        """The polynomial over the inverse."""
        whole = {m: c for m, c in polynomial.items() if inverse not in m}
        parts = {without(m, inverse): c for m, c in polynomial.items() if inverse in m}
        raised = self._times(whole, self.polynomial(inverse.args[1]))
        return None if raised is None else add([raised, parts])

    def _inverse(self, divisor: Polynomial) -> Polynomial:
        if len(divisor) > 1:
            return {(build(Op.DIV, literal(1), self.term(divisor)),): 1}
        [(factors, c)] = divisor.items()
        if len(factors) == 1 and _is_inverse(factors[0]):
            return scale(self.polynomial(factors[0].args[1]), 1 / Fraction(c))
        inverses: list[Term] = []
        for factor in map(self._as_power, factors):
            if factor.op is Op.EXP:
                [(inverse,)] = self._exp(scale(self.polynomial(factor.args[0]), -1))
                self._because("exp of a sum", *factor.args, *inverse.args)
                self._because("exp of 0")
                inverses.append(inverse)
            else:
                inverses.append(build(Op.DIV, literal(1), factor))
        return {self._monomial(tuple(inverses)): 1 / Fraction(c)}

    def _times(self, left: Polynomial, right: Polynomial) -> Polynomial | None:
        if len(left) * len(right) > MOST_MONOMIALS:
            return None
        products = (
            (self._monomial(m + n), a * b) for m, a in left.items() for n, b in right.items()
        )
        return add({monomial: coefficient} for monomial, coefficient in products)

    def _monomial(self, factors: Monomial) -> Monomial:
        if any(factor.op is Op.EXP and not is_vector(factor) for factor in factors):
            factors = tuple(map(self._as_power, factors))
        powers = [factor.args[0] for factor in factors if factor.op is Op.EXP]
        if len(powers) > 1:
            for count in range(1, len(powers)):
                before = build(Op.ADD, *powers[:count]) if count > 1 else powers[0]
                self._because("exp of a sum", before, powers[count])
            [merged] = self._exp(add(map(self.polynomial, powers)))
            factors = (*(factor for factor in factors if factor.op is not Op.EXP), *merged)
        kept = list(factors)
        for inverse in filter(_is_inverse, factors):
            if inverse in kept and inverse.args[1] in kept and self._is_positive(inverse):
                kept.remove(inverse)
                kept.remove(inverse.args[1])
        return tuple(sorted(kept, key=self._place))

    def _exp(self, power: Polynomial) -> Polynomial:
        if not power:
            self._because("exp of 0")
        return {(build(Op.EXP, self.term(power)),) if power else (): 1}

    def _exp_of_logs(self, power: Polynomial) -> Polynomial | None:
        """With the logarithms of positive terms as factors. None if there are none."""
        product: Polynomial | None = {(): 1}
        rest = power
        for monomial, c in power.items():
            few = c.denominator == 1 and abs(c.numerator) <= _HIGHEST_POWER
            if few and [f.op for f in monomial] == [Op.LOG] and not is_normaliser(monomial[0]):
                base = self.polynomial(monomial[0].args[0])
                for _ in range(abs(c.numerator) * self._adds_positives(base)):
                    before, rest = rest, add([rest, {monomial: -1 if c > 0 else 1}])
                    self._because("exp of log", *monomial[0].args)
                    self._because("exp of a sum", self.term(rest if c > 0 else before), *monomial)
                    product = product and self._times(
                        product, base if c > 0 else self._inverse(base)
                    )
        return None if rest is power else product and self._times(product, self._exp(rest))

    def _floor(self, operand: Polynomial) -> Polynomial:
        offset, own = operand.get((), 0), self.term(operand)
        rest = {monomial: c for monomial, c in operand.items() if monomial}
        whole: Polynomial = {(): math.floor(offset)}
        if all(c.denominator == 1 and is_whole(monomial) for monomial, c in rest.items()):
            self._because("floor", own, ONE, _number(offset), self.term(rest))
            return add([rest, whole])
        match list(rest.items()):
            case [((atom,), c)] if atom.op is Op.FLOOR and c.numerator == 1:
                # floor(t) + m and floor(t) + floor(m) lie between the same multiples of k.
                k, m = literal(c.denominator), offset / Fraction(c)
                inner = scale(add([self.polynomial(atom.args[0]), {(): math.floor(m)}]), c)
                self._because("floor", own, k, _number(m), atom)
                self._because("floor", self.term(inner), k, *atom.args, literal(math.floor(m)))
                return self._floor(inner)
        atom = build(Op.FLOOR, self.term(add([operand, scale(whole, -1)])))
        self._because("floor", own, ONE, *atom.args, literal(math.floor(offset)))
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
        return {m: c for m, c in self.polynomial(vector).items() if any(map(is_vector, m))}

    def _ranked(self, vector: Term, k: Term, written: Term | None = None) -> Term:
        """A simplest vector that ranks its entries in the same way. `written` equals the vector."""
        varying, since = self._varying(vector), len(self._reasons)
        while inner := self._undone(varying):
            varying = inner
        for factor in next(iter(varying), ()):
            shared = not is_vector(factor) and all(factor in m for m in varying)
            if shared and self._is_positive(factor):
                varying = {without(monomial, factor): c for monomial, c in varying.items()}
        size = abs(Fraction(next(iter(varying.values()), 1)))
        ranked = _widened(self.term(scale(varying, 1 / size)), vector.sort)
        if ranked is not (written or vector):
            self._because("same ranks", written or vector, ranked, k, since=since)
        return ranked

    def _undone(self, varying: Polynomial) -> Polynomial | None:
        """What the vector increases with, if it is a multiple of exp(t), log(t) or 1 / t."""
        match list(varying.items()):
            case [((atom,), c)] if atom.op is Op.EXP:
                self._because("exp increases", *atom.args)
            case [((atom,), c)] if atom.op is Op.LOG or _is_inverse(atom):
                if not self._adds_positives(self.polynomial(atom.args[-1])):
                    return None
                if atom.op is Op.LOG:
                    self._because("exp of log", *atom.args)
                    self._because("exp increases", atom)
            case _:
                return None
        return scale(self._varying(atom.args[-1]), 1 if (c > 0) != _is_inverse(atom) else -1)

    def _rank(self, vector: Term, k: Term, written: Term | None = None) -> Term:
        ranked = self._ranked(vector, k, written)
        if ranked.op is Op.FILL and k is ONE:
            self._because("first of equals", ranked)
            return ZERO
        return build(Op.RANK, ranked, k)

    def _index(self, vector: Term, index: Term) -> Term:
        return self._inside(vector, lambda leaf: self._entry(leaf, index))

    def _inside(self, vector: Term, pick: Callable[[Term], Term]) -> Term:
        """With entries picked from the vectors that it is worked out from, entry by entry."""
        picked: dict[Term, Term] = {}
        for term in subterms(vector, enter=lambda t: is_vector(t) and t.op in ENTRYWISE):
            if not is_vector(term):
                picked[term] = term
            elif term.op in ENTRYWISE:
                picked[term] = self._entrywise(term.op, tuple(picked[arg] for arg in term.args))
            else:
                picked[term] = term.args[0] if term.op is Op.FILL else pick(term)
        return picked[vector]

    def _entry(self, vector: Term, index: Term) -> Term:
        match vector.op, vector.args:
            case Op.VECTOR, items if index.op is Op.VALUE:
                return items[max(0, min(index.ref, len(items) - 1))]
            case Op.ARGSORT, [ranked]:
                return self._rank(ranked, self._entrywise(Op.ADD, (index, ONE)))
            case Op.GATHER, [source, indices]:
                return self._index(source, self._index(indices, index))
            case Op.ONEHOT, [place] if place is index:
                return ONE
            case Op.ONEHOT, [place] if place.op is index.op is Op.VALUE:
                first, last = sorted((place.ref, index.ref))
                if first >= 0 and last < count_entries(vector):
                    self._because("at least", vector, literal(last + 1))
                    return ZERO
            case Op.MATVEC, _:
                written = products_in(vector, index)
                products = self._entrywise(Op.MUL, written.args)
                self._because("linear sum", written, ZERO, ONE, products)
                return self._sum(products)
        return build(Op.INDEX, vector, index)

    def _product(self, product: Term) -> Term:
        """`W @ x` as a sum of such products, with the scalars outside."""
        left, right = map(self.polynomial, product.args)
        if len(left) * len(right) > MOST_MONOMIALS:
            return product
        parts: list[Polynomial] = []
        pairs: list[Term] = []
        for (m, a), (n, b) in itertools.product(left.items(), right.items()):
            scalars = self._monomial(tuple(f for f in (*m, *n) if not is_vector(f)))
            sides = (self.term({tuple(filter(is_vector, each)): 1}) for each in (m, n))
            part = with_args(product, tuple(map(_widened, sides, (t.sort for t in product.args))))
            pairs += (self.term({scalars: a * b}), part)
            parts.append({self._monomial((*scalars, part)): a * b})
        self._because("linear product", product, *pairs)
        return self.term(add(parts))

    def _sum(self, vector: Term) -> Term:
        assert isinstance(vector.sort, Vector)
        totals: list[Polynomial] = []
        offset: Polynomial = {}
        pairs: list[Term] = []
        for monomial, coefficient in self.polynomial(vector).items():
            scalars = tuple(factor for factor in monomial if not is_vector(factor))
            vectors = tuple(factor for factor in monomial if is_vector(factor))
            summed = self.term({vectors: 1})
            total: Polynomial = {(build(Op.SUM, summed),): 1}
            if not vectors:
                self._because("length", vector)
                offset[scalars], total = coefficient, {(): vector.sort.length}
            elif hot := next((factor for factor in vectors if factor.op is Op.ONEHOT), None):
                rest = _widened(self.term({without(vectors, hot): 1}), vector.sort)
                self._because("one-hot sum", hot, rest)
                summed = build(Op.MUL, hot, rest)
                total = self.polynomial(self._index(rest, hot.args[0]))
            elif any(factor.op is Op.VECTOR for factor in vectors):
                self._because("written", build(Op.SUM, summed))
                entries = (self._index(summed, literal(i)) for i in range(vector.sort.length))
                total = add(map(self.polynomial, entries))
            elif logits := self._logits_of(summed):
                self._because("all shares", logits)
                summed, total = build(Op.EXP, log_shares(logits)), {(): 1}
            pairs += (self.term({scalars: coefficient}), summed) if vectors else ()
            totals += ({self._monomial((*scalars, *m)): coefficient * c} for m, c in total.items())
        self._because("linear sum", vector, self.term(offset), *pairs)
        return self.term(add(totals))

    def _logits_of(self, vector: Term) -> Term | None:
        """What the vector is the softmax of, if it is one."""
        if vector.op is not Op.EXP or not (varying := self._varying(vector.args[0])):
            return None
        return self.term(varying) if vector is self._shares(varying) else None

    def _softmax(self, vector: Term) -> Term:
        assert isinstance(vector.sort, Vector)
        varying = self._varying(vector)
        if not varying:
            shares = build(Op.EXP, log_shares(vector))
            self._because("length", vector)
            self._because("all shares", vector)
            self._because("linear sum", shares, build(Op.INDEX, shares, ZERO))
            return _number(Fraction(1, vector.sort.length))
        if self.term(varying) is not vector:
            self._because("same softmax", vector, self.term(varying))
        since = len(self._reasons)
        if weights := self._exp_of_logs(varying):
            self._because("weights", self.term(varying), summed := self.term(weights), since=since)
            total = self._inverse(self.polynomial(self._sum(summed)))
            self._exp_of_logs(varying)  # its reasons are needed at this entry too
            if quotient := self._times(weights, total):
                return self.term(quotient)
        return self._shares(varying)

    def _shares(self, varying: Polynomial) -> Term:
        return self.term(self._exp(add([varying, {(normaliser(self.term(varying)),): -1}])))


def positive_inside(factor: Term) -> tuple[Term, Term | None]:
    """The factor is positive if this term is: at this index, or at each."""
    index = None
    while factor.op is Op.INDEX or _is_inverse(factor):
        index = factor.args[1] if factor.op is Op.INDEX else index
        factor = factor.args[factor.op is Op.DIV]
    return factor, index


def _said_to_be_positive(formula: Term) -> Iterator[tuple[Term, Term]]:
    """The symbols and applications t of conjuncts like `t > 0` and `min(t) > 0`, each with that."""
    for source in conjuncts(formula):
        of_each_entry = source.op is Op.EQ and source.args[1] is TRUE
        part = source.args[0] if of_each_entry else source
        if part.op in ORDERINGS:
            small, large = part.args if part.op in (Op.LT, Op.LE) else part.args[::-1]
            large = large.args[0] if large.op is Op.MIN else large
            bound = small.ref if small.op is Op.VALUE else -1
            strict = part.op in (Op.LT, Op.GT)
            if large.op in (Op.SYMBOL, Op.APPLY) and (bound > 0 or (bound == 0 and strict)):
                yield large, source


def _picking(term: Term, vector: Term, place: Term) -> Term:
    """The same row or entries of another vector."""
    assert isinstance(term.sort, Vector)
    return build(term.op, vector, place, like=term.sort)


def _is_inverse(factor: Term) -> bool:
    return factor.op is Op.DIV and factor.args[0] is literal(1)


def _number(value: int | Fraction) -> Term:
    return literal(int(value) if value.denominator == 1 else value)


def _widened(form: Term, sort: Sort) -> Term:
    return fill(form, sort) if isinstance(sort, Vector) and not is_vector(form) else form
