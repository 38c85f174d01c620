"""Choosing the axioms about vectors, ranks and softmax that a formula may need.

They are stated at the indices that the formula mentions. Unless the entries are written out or the
lengths are stated, a contradiction among them holds for every length.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable
from functools import partial

from ..core.formulas import equal
from ..core.runs import SHORT
from ..core.sorts import Enumeration
from ..core.terms import Op, Role, Term, build, is_vector, literal, subterms
from ..core.traversal import is_ground
from ..logic.axioms import at, difference, ends, first, inverted, rank
from ..logic.flatten import (
    LONGEST_SORTED,
    ONE,
    ZERO,
    Flattening,
    TooLarge,
    clamped,
    count_entries,
    is_normaliser,
    length,
    less,
    log_shares,
    plus,
)
from .facts import Fact, cited

_MOST_INDICES = 48  # unless the entries are written out
_MOST_CROSSED = 6  # softmaxes that are compared in pairs: each pair adds indices for all
_MOST_CHAINED = 8  # likewise: later ranks are not tied to the first


def vector_facts(
    formula: Term, flattening: Flattening, *, sized: bool = False, bounded: bool = True
) -> list[Fact]:
    """With `sized`, the solver is told the lengths even if the entries are not written out.

    Otherwise, with `bounded`, it is told that they reach as far as the numerals that index them.
    """
    return _Instances(flattening, sized or flattening.written, bounded).facts(formula)


def entry_facts(formula: Term) -> list[Fact]:
    """Only what the equations of vectors mean, at the places where one of them would fail."""
    scalars = subterms(formula, enter=lambda term: term.op is not Op.FORALL and not is_vector(term))
    equations = [t for t in scalars if t.op is Op.EQ and any(map(is_vector, t.args))]
    if len(equations) > _MOST_CHAINED:
        raise TooLarge
    places = [difference(*equation.args) for equation in equations]
    facts = [cited("entry", equation, index) for equation in equations for index in places]
    return [*facts, *(cited("entries", equation) for equation in equations)]


class _Instances:
    def __init__(self, flattening: Flattening, sized: bool, bounded: bool) -> None:
        self._flat = flattening
        self._written = flattening.written
        self._sized, self._bounded = sized, bounded
        self._facts: dict[Term, Fact] = {}
        self._seen: set[Term] = set()
        self._indices: dict[int, dict[Term, None]] = {}  # in range, by the length of the vectors
        self._at_every_index: list[tuple[int, bool, Callable[[Term], None]]] = []
        self._least: dict[Term, tuple[int, Term]] = {}  # for a length: a bound, and such a vector
        self._rankings: dict[Term, list[Term]] = {}  # each with the ranks that are asked for
        self._sums: list[Term] = []
        self._softmaxed: list[Term] = []
        self._calls: list[Term] = []  # of functions that take vectors

    def facts(self, formula: Term) -> list[Fact]:
        for term in filter(is_ground, subterms(formula)):
            if term.op is Op.ONEHOT:
                self._see(at(term, term.args[0]))
                self._index(term, self._flat(term.args[0]))
            elif term.op in (Op.ROW, Op.MATVEC):  # their entries are placed by the present lengths
                self._sized = True
        self._see(formula)
        for u, v in self._pairs(self._sums):
            self._state("linear sum", u, ZERO, ONE, v)
        for s, t in _few_pairs(self._calls):
            if s.ref == t.ref and (s.op is Op.APPLY or s.args[0] is t.args[0]):
                self._state("congruence", s, t)
        self._softmax_facts()
        summed = [v for v in self._sums if v.op in (Op.SYMBOL, Op.APPLY)]
        for vector in summed:
            self._own_index(first(less(vector, ZERO)))
        # A long vector is not written out, so its sum is bounded by its least and greatest entries.
        counting = self._sized and not self._written
        bounded = [v for v in self._sums if count_entries(v) > SHORT and counting]
        for index in (index for vector in bounded for index in ends(vector)):
            self._own_index(index)
        for u, v in self._pairs([vector for vector in list(self._rankings) if self._chain(vector)]):
            self._inversion(u, v)
        for count, at_numerals, state in self._at_every_index:
            indices = dict(self._indices.get(count, {}))
            if self._written and at_numerals:
                indices |= dict.fromkeys(map(literal, range(count)))
            elif not self._written and len(indices) > _MOST_INDICES:
                raise TooLarge
            for index in indices:
                state(index)
        for name, vectors in (("partial sum", summed), ("sum between", bounded)):
            for vector, count in itertools.product(vectors, (1, 2)):
                among = list(self._indices[count_entries(vector)])
                for chosen in itertools.combinations(among, count):
                    self._state(name, vector, *chosen)
        for least, vector in list(self._least.values()):
            self._state(
                *(("length", vector) if self._sized else ("at least", vector, literal(least)))
            )
        return list(self._facts.values())

    def _state(self, name: str, *terms: Term) -> None:
        fact = cited(name, *terms)
        if fact.formula not in self._facts:
            self._facts[fact.formula] = fact
            self._see(fact.formula)

    def _see(self, formula: Term) -> None:
        seen = self._seen

        def enter(term: Term) -> bool:
            if term in seen or is_normaliser(term):
                return False
            if term.op is Op.FORALL:
                return self._flat.quantified
            return term.op in (Op.APPLY, Op.VECTOR, Op.RUNS) or not is_vector(term)

        # An equation that is written out still says nothing at an index that is no numeral.
        whole = subterms(formula, enter=enter) if self._written else ()
        equations = [t for t in whole if t.op is Op.EQ and any(map(is_vector, t.args))]
        for term in [*subterms(self._flat(formula), enter=enter), *equations]:
            if term not in seen:
                seen.add(term)
                self._note(term)

    def _note(self, term: Term) -> None:
        named = term.op is Op.APPLY or (
            term.op is Op.SYMBOL and term.ref.role not in (Role.BOUND, Role.DECOYS)
        )
        if named and isinstance(term.sort, Enumeration):
            self._state("member", term)
        if not is_ground(term):
            return
        vectors = [arg for arg in term.args if is_vector(arg)]
        match term.op, term.args:
            case Op.LOG, [total] if is_normaliser(term):
                self._softmaxed.append(self._opened(total.args[0].args[0]))
            case Op.EQ, _ if vectors:
                self._equation(term)
                if not self._written:
                    self._own_index(difference(*term.args))
                    self._state("entries", term)
            case Op.INDEX, [vector, index]:
                self._index(vector, index)
            case Op.RANK, [vector, k]:
                self._state("rank", vector, k)
                self._rankings.setdefault(vector, []).append(k)
                self._opened(vector)
                self._index(build(Op.ARGSORT, vector), plus(k, -1))
            case Op.SUM, [vector]:
                self._sums.append(self._opened(vector))
            case Op.APPLY | Op.HAS, _ if vectors and not self._written:
                self._calls.append(term)
                for vector in vectors[term.op is Op.HAS :]:
                    self._opened(vector)

    def _opened(self, vector: Term) -> Term:
        """The vector, once the scalars inside it have been noted."""
        self._see(at(vector, ZERO))
        self._index(vector, ZERO)
        return vector

    def _index(self, vector: Term, index: Term) -> None:
        count, least = count_entries(vector), 1
        indices = self._indices.setdefault(count, {})
        if index.op is Op.VALUE and 0 <= index.ref < count:
            least += index.ref * self._bounded
        elif index not in indices and not (
            index.op is Op.RANK and count_entries(index.args[0]) == count
        ):
            moved = clamped(index, length(vector))
            indices[moved] = None
            self._seen.add(self._flat(at(vector, moved)))
            if vector.op is Op.ARGSORT:
                self._own_rank(rank(vector.args[0], plus(index, 1)))
                self._state("rank", vector.args[0], plus(moved, 1))
            self._state("clamp", vector, index)
            index = moved
        indices[index] = None
        if (size := length(vector)).op is Op.SYMBOL and least > self._least.get(size, (0,))[0]:
            self._least[size] = least, vector

    def _own_rank(self, ranked: Term) -> None:
        """Of a rank that an axiom brings in, only the range is of use."""
        if ranked not in self._seen:
            self._seen.add(ranked)
            self._state("rank", *ranked.args)

    def _own_index(self, ranked: Term) -> None:
        self._own_rank(ranked)
        self._index(ranked.args[0], ranked)

    def _equation(self, equation: Term) -> None:
        def state(index: Term) -> None:
            if not self._written or index.op is not Op.VALUE:
                self._state("entry", equation, index)

        self._seen.add(equation)
        self._at_every_index.append((max(map(count_entries, equation.args)), False, state))

    def _at_each(self, name: str, vector: Term, *terms: Term) -> None:
        self._at_every_index.append(
            (count_entries(vector), True, partial(self._state, name, vector, *terms))
        )

    def _chain(self, vector: Term) -> bool:
        """State the order of the first ranks. Returns whether late ranks are asked for."""
        count, asked = count_entries(vector), self._rankings[vector]
        numerals = [k.ref for k in asked if k.op is Op.VALUE and 1 <= k.ref <= count]
        last = max(numerals) if len(numerals) == len(asked) else count
        deep = last > 4 or len(numerals) < len(asked)
        if not self._written:
            last = max((k for k in numerals if k <= _MOST_CHAINED), default=1)
        elif last > LONGEST_SORTED:
            raise TooLarge
        places = [literal(k + 1) for k in range(last)]
        ranks = [rank(vector, k) for k in places]
        for each in ranks:
            self._see(each)
            self._index(vector, each)
        for j, k in itertools.pairwise(places):
            self._state("in order", vector, j, k)
        for j, k in itertools.combinations(places, 2):
            self._state("ranks differ", vector, j, k)
        self._at_each("not skipped", vector, places[-1])
        late = [literal(k) for k in sorted(set(numerals)) if k > last]
        for j, k in itertools.pairwise([places[-1], *late]):
            self._state("in order", vector, j, k)
        if late and late[-1].ref == count:
            self._at_each("last rank", vector, late[-1])
        if vector in self._softmaxed:
            self._state("some shares", vector, *ranks)
            self._at_each("some shares", vector, *ranks)
        return deep

    def _inversion(self, u: Term, v: Term) -> None:
        rankings = build(Op.ARGSORT, u), build(Op.ARGSORT, v)
        self._own_rank(difference(*rankings))
        for index in inverted(u, v):
            self._own_index(index)
        self._equation(equal(*rankings))
        self._state("inversion", u, v)

    def _softmax_facts(self) -> None:
        for vector in self._softmaxed:
            if self._written:
                self._state("all shares", vector)
            else:
                self._at_each("one share", vector)
                if self._sized:
                    self._at_each("some shares", vector)
                    self._state("largest share", vector)
        few = not self._written and len(self._softmaxed) <= _MOST_CROSSED
        for pair in self._pairs(self._softmaxed) if few else ():
            for u, v in (pair, pair[::-1]):
                self._own_index(first(less(log_shares(u), log_shares(v))))
                self._equation(equal(log_shares(u), log_shares(v)))
                self._state("crossing", u, v)

    def _pairs(self, vectors: Iterable[Term]) -> list[tuple[Term, Term]]:
        """Those that can be compared. Two sizes can only if the lengths are stated."""
        kind = count_entries if self._sized else length
        return [(u, v) for u, v in _few_pairs(vectors) if kind(u) == kind(v)]


def _few_pairs(terms: Iterable[Term]) -> list[tuple[Term, Term]]:
    terms = list(terms)
    if len(terms) > _MOST_INDICES:
        raise TooLarge
    return list(itertools.combinations(terms, 2))
