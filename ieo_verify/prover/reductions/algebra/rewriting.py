"""Expressing a term of the spec through terms that are known. The results are proposals."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from ....core.formulas import conjuncts, negate
from ....core.matching import match
from ....core.operations import OPERATIONS, Length
from ....core.sorts import BOOL, INT, Sort, Uninterpreted, Vector, is_numeric, item_of, join
from ....core.terms import Op, Symbol, Term, build, fill, literal, subterms
from ....core.traversal import substitute, with_args
from ....core.typecheck import misfit
from ....core.worlds import arbitrary
from ....lemmas.instances import universal
from ....lemmas.normal import Normaliser
from ....lemmas.polynomials import Monomial, Polynomial, add, scale, written

_MOST_REWRITES = 3
_MOST_ROWS = 200

Equation = tuple[tuple[Symbol, ...], Term, Term]
_Done = dict[Term, Term | None]


def is_open(term: Term) -> bool:
    """Whether anyone can evaluate the term."""
    return not term.secret and not term.hard


def equations_of(formulas: Sequence[Term]) -> list[Equation]:
    """Each assumed equation, in both directions, with its variables."""
    found: list[Equation] = []
    for formula in formulas:
        for part in conjuncts(formula):
            variables, body = universal(part)
            for equation in conjuncts(body):
                if equation.op is Op.EQ and equation.args[0].sort != BOOL:
                    left, right = equation.args
                    found += ((variables, left, right), (variables, right, left))
    return found


class Heard(NamedTuple):
    """`known` has the value of `actual`, a number or a vector of them."""

    actual: Term
    known: Term
    source: Hashable  # the same for the answers of one member, at any queries


class Derivation:
    def __init__(self, normal: Normaliser, equations: Sequence[Equation]) -> None:
        self.normal = normal
        self._equations = equations
        self._known: dict[Term, Term] = {}  # by normal form
        # Each row says that a polynomial in secrets equals one in known terms.
        self._rows: list[tuple[Monomial, Polynomial, Polynomial]] = []
        self.heard: list[Heard] = []
        self._restated: dict[tuple[Term, int], Term | None] = {}  # from what is known so far

    def learn(self, actual: Term, known: Term, source: Hashable = None) -> None:
        """`known` has the value of `actual`. With a `source` it is an answer, and is `heard`."""
        form = self.normal(actual)
        if is_open(form) or form in self._known:
            return
        self._known[form] = known
        self._restated.clear()
        if form.op is Op.NOT:
            self.learn(form.args[0], negate(known))
        elif form.op is Op.ONEHOT:
            self.learn(form.args[0], build(Op.RANK, known, literal(1)))
        elif form.op is Op.VECTOR:
            for place, entry in enumerate(form.args[:_MOST_ROWS]):
                self.learn(entry, build(Op.INDEX, known, literal(place)), (source, place))
        if not is_numeric(form.sort):
            return
        if source is not None:
            self.heard.append(Heard(actual, known, source))
        hidden, rest = self._reduced(self.normal.polynomial(form))
        rest = add([{(known,): 1}, scale(rest, -1)])
        if hidden and len(self._rows) < _MOST_ROWS:
            pivot = max(hidden, key=lambda m: any(isinstance(f.sort, Vector) for f in m))
            factor = 1 / Fraction(hidden[pivot])
            self._rows.append((pivot, scale(hidden, factor), scale(rest, factor)))
            if len(hidden) == len(pivot) == 1 and pivot[0].op in (Op.EXP, Op.LOG):
                inverse = Op.LOG if pivot[0].op is Op.EXP else Op.EXP
                self.learn(pivot[0].args[0], build(inverse, written(scale(rest, factor))))

    def term(self, target: Term) -> Term | None:
        """A term with the target's value, by the steps that are plainly right."""
        return self._express(target, {}, _MOST_REWRITES)

    def supposing(self, guess: Mapping[Term, Term], target: Term) -> Term | None:
        """The same, if some terms in normal form had these values."""
        return self._express(target, guess, 0)

    def _express(
        self, root: Term, guess: Mapping[Term, Term], rewrites: int, done: _Done | None = None
    ) -> Term | None:
        done = {} if done is None else done
        factors: _Done = {}

        def needs_work(term: Term) -> bool:
            if term in done:
                return False
            found = term if is_open(term) else self._at_hand(term)
            if value := found or guess.get(self.normal(term)):
                done[term] = as_sort(value, term.sort, loosely=found is None)
            return value is None

        for term in subterms(root, enter=needs_work):
            if term not in done:
                args = [done[arg] for arg in term.args]
                found = _rebuilt(term, args) or self._linear(term, guess, rewrites, factors)
                found = found or self._by_entries(term)
                done[term] = found or (self._rewritten(term, rewrites - 1) if rewrites else None)
        return done[root]

    def _at_hand(self, term: Term) -> Term | None:
        form = self.normal(term)
        if form in self._known or is_open(form):
            return self._known.get(form, form)
        if form.op is Op.RANK and (order := self._known.get(build(Op.ARGSORT, form.args[0]))):
            place = self.term(self.normal(build(Op.SUB, form.args[1], literal(1))))
            return place and build(Op.INDEX, order, place)
        if form.op is Op.INDEX and form is not term and form.args[1].op is Op.VALUE:
            vector = self._known.get(form.args[0])
            return vector and build(Op.INDEX, vector, form.args[1])
        return None

    def _reduced(self, polynomial: Polynomial) -> tuple[Polynomial, Polynomial]:
        """The polynomial as one in secrets that no row explains, plus one in known terms."""
        known = {m: c for m, c in polynomial.items() if all(map(is_open, m))}
        hidden = {m: c for m, c in polynomial.items() if m not in known}
        for pivot, row, value in self._rows:
            if factor := hidden.get(pivot):
                hidden, known = (
                    add([hidden, scale(row, -factor)]),
                    add([known, scale(value, factor)]),
                )
        return hidden, known

    def _linear(
        self, term: Term, guess: Mapping[Term, Term], rewrites: int, done: _Done
    ) -> Term | None:
        if not is_numeric(term.sort) or not self._rows:
            return None
        polynomial = self.normal.polynomial(self.normal(term))
        hidden, known = self._reduced(polynomial)
        if hidden and (
            not rewrites or (hidden.keys() <= polynomial.keys() and len(polynomial) == 1)
        ):
            return None
        for monomial, coefficient in hidden.items():
            factors = [self._express(factor, guess, 0, done) for factor in monomial]
            if None in factors:
                return None
            known = add([known, {tuple(filter(None, factors)): coefficient}])
        return as_sort(written(known), term.sort)

    def _by_entries(self, term: Term) -> Term | None:
        if not isinstance(term.sort, Vector) or term.sort.length > len(self._known):
            return None
        entries: list[Term] = []
        for i in range(term.sort.length):
            entry = build(Op.INDEX, term, literal(i))
            if (found := self._at_hand(entry) or self._linear(entry, {}, 0, {})) is None:
                return None
            entries.append(found)
        return as_sort(build(Op.VECTOR, *entries), term.sort)

    def _rewritten(self, term: Term, rewrites: int) -> Term | None:
        if term.op not in (Op.SYMBOL, Op.APPLY):
            return None
        if (term, rewrites) not in self._restated:
            found = (self._express(other, {}, rewrites) for other in self.restatements(term))
            value = next(filter(None, found), None)
            self._restated[term, rewrites] = value and as_sort(value, term.sort)
        return self._restated[term, rewrites]

    def restatements(self, term: Term) -> Iterator[Term]:
        """What the assumed equations say that the term equals."""
        for variables, left, right in self._equations:
            found = match(left, term, variables)
            if found is not None and right.free.intersection(variables) <= found.keys():
                yield substitute(right, found)


def _rebuilt(term: Term, args: list[Term | None]) -> Term | None:
    if term.op is Op.SYMBOL or None in args:
        return None
    known = tuple(filter(None, args))
    # A guess may be Real where an Int stood.
    loose = any(
        join(new.sort, old.sort) != old.sort for new, old in zip(known, term.args, strict=True)
    )
    row = OPERATIONS.get(term.op)
    if loose and (
        not row or row.length is Length.STATED or misfit(row.takes, [t.sort for t in known])
    ):
        return None
    rebuilt = build(term.op, *known) if loose else with_args(term, known)
    return None if rebuilt.hard else rebuilt


def as_sort(term: Term, sort: Sort, loosely: bool = False) -> Term | None:
    """The term, fit to stand where the sort is wanted, given that its value is of that sort."""
    if isinstance(sort, Vector) and not isinstance(term.sort, Vector):
        term = fill(term, sort)
    if join(term.sort, sort) is None:
        return None
    whole = item_of(sort) == INT != item_of(term.sort)
    return build(Op.FLOOR, term) if whole and not loosely else term


def any_value(sort: Sort) -> Term:
    """A value that a reduction can pick by itself."""
    if isinstance(sort, Vector):
        return fill(any_value(sort.item), sort)
    if isinstance(sort, Uninterpreted):
        return arbitrary(sort)
    return literal(0, sort)
