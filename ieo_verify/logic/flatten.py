"""Terms over vectors as terms over scalars, by the definitions of the operations and no more.

An index passes through what works entry by entry. What is left with a vector in it, such as `z[i]`,
`sum(z)` or `z == y`, is opaque to the solver, which knows of it only what `axioms` says.
"""

from __future__ import annotations

import itertools
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import lru_cache

from ..core.formulas import conjoin, disjoin, equal, forall, negate
from ..core.operations import ENTRYWISE
from ..core.runs import SHORT, from_runs
from ..core.sorts import INT, Vector
from ..core.terms import (
    Op,
    Role,
    Symbol,
    Term,
    build,
    count_positions,
    in_runs,
    is_vector,
    literal,
    subterms,
    var,
)
from ..core.traversal import fresh, is_ground, substitute, with_args

LONGEST_SORTED = 64
_MOST_ENTRIES = 200_000
ZERO, ONE = literal(0), literal(1)


class TooLarge(Exception):
    """The encoding would be too large for a solver to be of use."""


class Flattening:
    """`written` spells out every entry, or every run, of vectors that have at most `longest`.

    Only with `quantified` is a `forall` looked into.
    """

    def __init__(
        self, *, written: bool = False, quantified: bool = False, longest: int = _MOST_ENTRIES
    ) -> None:
        self._longest = longest
        self.written = written
        self.quantified = quantified
        self._flat: dict[Term, Term] = {}
        self._entries: dict[tuple[Term, Term], Term] = {}

    def __call__(self, root: Term) -> Term:
        """A scalar term with the same value."""
        flat = self._flat
        if root not in flat:
            for term in subterms(root, enter=self._is_new):
                if term not in flat and not is_vector(term):
                    flat[term] = self._scalar(term)
        return flat[root]

    def _is_new(self, term: Term) -> bool:
        return term not in self._flat and term.op is not Op.FORALL and not is_normaliser(term)

    def entries(self, term: Term) -> list[tuple[Term, int]]:
        """Each flat entry, with the number of times that it repeats. A scalar has one."""
        return [(self.entry(term, literal(s.start)), len(s)) for s in self._stretches(term)]

    def _stretches(self, *terms: Term) -> list[range]:
        starts = changes(*terms)
        if len(starts) > self._longest:
            raise TooLarge
        ends = itertools.pairwise([*starts, max(map(count_entries, terms))])
        return list(itertools.starmap(range, ends))

    def _scalar(self, term: Term) -> Term:
        match term.op, term.args:
            case op, args if op in ENTRYWISE and op is not Op.LOG:
                return with_args(term, tuple([self._flat[arg] for arg in args]))
            case Op.FORALL, _:
                return self._quantifier(term) if self.quantified else term
            case Op.NAMED, [value]:
                return value
            case Op.NE, [left, right]:
                return negate(self(build(Op.EQ, left, right)))
            case Op.EQ, [left, right] if self.written and any(map(is_vector, term.args)):
                return self._same_entries(left, right)
            case Op.INDEX, [vector, index]:
                return self.entry(vector, self._inside(self(index), vector))
            case Op.MAX | Op.MIN, [vector]:
                ranked = vector if term.op is Op.MAX else build(Op.NEG, vector)
                return self.entry(vector, self._rank(ranked, ONE))
            case Op.RANK, [vector, k]:
                return self._rank(vector, self(k))
            case Op.SUM, [vector] if self.written:
                return total(_times(count, entry) for entry, count in self.entries(vector))
            case Op.SUM, [vector]:
                return build(Op.SUM, vector)
            case Op.LOG, _ if is_normaliser(term) and is_ground(term):
                return term  # the axioms about softmax say more of it than its entries would
        return self._over_flat_args(term)

    def _same_entries(self, left: Term, right: Term) -> Term:
        if left.op is right.op is Op.ARGSORT and has_repeats(*left.args, *right.args):
            # Each stretch stays in one piece, so only their order can differ.
            places = [literal(each.start) for each in self._stretches(*left.args, *right.args)]
            return conjoin(
                equal(*(less(self.entry(v, i), self.entry(v, j)) for v in left.args + right.args))
                for i, j in itertools.combinations(places, 2)
            )
        places = [literal(each.start) for each in self._stretches(left, right)]
        return conjoin(equal(self.entry(left, i), self.entry(right, i)) for i in places)

    def _over_flat_args(self, term: Term) -> Term:
        def flat(arg: Term) -> Term:
            if not is_vector(arg):
                return self(arg)
            if not self.written or (arg.op is Op.SYMBOL and arg.ref.role is Role.DECOYS):
                return arg
            assert isinstance(arg.sort, Vector)
            firsts, lengths = zip(*self.entries(arg), strict=True)
            if arg.sort.length <= SHORT or not has_repeats(arg):
                return build(Op.VECTOR, *from_runs(zip(firsts, lengths, strict=True)))
            return in_runs(firsts, [(length, 0) for length in lengths], arg.sort)

        return with_args(term, tuple(map(flat, term.args)))

    def entry(self, vector: Term, index: Term) -> Term:
        """The entry at a flat index. A scalar stands for each entry."""
        known = self._entries
        if len(known) > _MOST_ENTRIES:
            raise TooLarge

        def enter(term: Term) -> bool:
            return is_vector(term) and term.op in ENTRYWISE and (term, index) not in known

        for term in () if (vector, index) in known else subterms(vector, enter=enter):
            if (term, index) not in known:
                known[term, index] = self._entry(term, index)
        return known[vector, index]

    def _entry(self, term: Term, index: Term) -> Term:
        match term.op, term.args:
            case _ if not is_vector(term):
                return self(term)
            case Op.FILL, [item]:
                return self(item)
            case Op.VECTOR, items if index.op is Op.VALUE:
                return self(items[max(0, min(index.ref, len(items) - 1))])
            case Op.VECTOR, items:
                result = self(items[-1])
                for i in reversed(range(len(items) - 1)):
                    if items[i] is not items[i + 1]:
                        result = build(Op.IF, at_most(index, literal(i)), self(items[i]), result)
                return result
            case Op.RUNS, _:
                return self._entry_of_runs(term, index)
            case Op.ARGSORT, [vector]:
                return self._rank(vector, plus(index, 1))
            case Op.SOFTMAX, [vector]:
                return self.entry(build(Op.EXP, log_shares(vector)), index)
            case Op.ONEHOT, [place]:
                size = literal(count_entries(term)) if self.written else length(term)
                here = equal(clamped(index, size), clamped(self(place), size))
                return build(Op.IF, here, ONE, ZERO)
            case Op.GATHER, [vector, indices]:
                return self.entry(vector, self._inside(self.entry(indices, index), vector))
            case Op.ROW, [matrix, _]:
                return self.entry(matrix, self._place_in_matrix(term, index))
            case Op.MATVEC, _:
                return self(build(Op.SUM, products_in(term, index)))
            case Op.SYMBOL | Op.APPLY, _:
                return build(Op.INDEX, self._over_flat_args(term), index)
        return build(term.op, *(self._entries[arg, index] for arg in term.args))

    def _entry_of_runs(self, vector: Term, index: Term) -> Term:
        starts, place = run_starts(vector), clamped(index, literal(count_entries(vector)))

        def entry(run: int) -> Term:
            first, step = self(vector.args[run]), vector.ref[run][1]
            return total([first, _times(step, plus(place, -starts[run]))]) if step else first

        if place.op is Op.VALUE:
            return entry(bisect_right(starts, place.ref) - 1)
        result = entry(0)
        for run in range(1, len(starts)):
            result = build(Op.IF, less(index, literal(starts[run])), result, entry(run))
        return result

    def _place_in_matrix(self, row: Term, index: Term) -> Term:
        columns = literal(count_entries(row))
        i = clamped(self(row.args[1]), literal(count_positions(row)))
        j = clamped(index, columns)
        if i.op is j.op is Op.VALUE:
            return literal(i.ref * columns.ref + j.ref)
        return build(Op.ADD, build(Op.MUL, columns, i), j)

    # Under a quantifier no axiom is at hand, so the next two say everything in place.

    def _inside(self, index: Term, vector: Term) -> Term:
        in_place = self.written and not is_ground(index)
        return clamped(index, literal(count_entries(vector))) if in_place else index

    def _rank(self, vector: Term, k: Term) -> Term:
        if not self.written or (is_ground(vector) and is_ground(k) and not has_repeats(vector)):
            return build(Op.RANK, vector, k)
        if len(starts := changes(vector)) > LONGEST_SORTED:
            raise TooLarge
        entries, lengths = zip(*self.entries(vector), strict=True)
        place = clamped(plus(k, -1), literal(count_entries(vector)))

        def within(j: int) -> tuple[Term, Term]:
            """Whether the place falls to this stretch, and the index that it then has."""
            own, start = entries[j], literal(starts[j])
            ahead = {
                i: (at_most if i < j else less)(own, e) for i, e in enumerate(entries) if i != j
            }
            count = total(build(Op.IF, ahead[i], literal(lengths[i]), ZERO) for i in ahead)
            if k is ONE:
                return negate(disjoin(ahead.values())), start
            if lengths[j] == 1:
                return equal(count, place), start
            offset = build(Op.SUB, place, count)
            inside = conjoin([at_most(ZERO, offset), less(offset, literal(lengths[j]))])
            return inside, build(Op.ADD, start, offset)

        *others, (_, result) = map(within, range(len(starts)))
        for here, index in others:
            result = build(Op.IF, here, index, result)
        return result

    def _quantifier(self, body: Term) -> Term:
        variables: list[Symbol] = []
        while body.op is Op.FORALL:
            bound, sort, body = body.ref, body.ref.sort, body.args[0]
            parts = [bound]
            if isinstance(sort, Vector) and self.written:
                names = (f"{bound.name} {each.start}" for each in self._stretches(var(bound)))
                parts = [fresh(Symbol(name, sort.item, Role.BOUND), body.free) for name in names]
                body = substitute(body, {bound: build(Op.VECTOR, *map(var, parts))})
            variables += parts
        return forall(variables, self(body))


def changes(*terms: Term) -> Sequence[int]:
    """The indices at which an entry of these vectors, of one length, may differ from the last."""

    def passes(term: Term) -> bool:
        return is_vector(term) and (term.op in ENTRYWISE or term.op is Op.SOFTMAX)

    found = {0}
    for term in subterms(*terms, enter=passes):
        if term.op is Op.RUNS and not any(step for _, step in term.ref):
            found.update(run_starts(term))
        elif is_vector(term) and term.op is not Op.FILL and not passes(term):
            return range(count_entries(term))
    return sorted(found)


def has_repeats(*vectors: Term) -> bool:
    return len(changes(*vectors)) < count_entries(vectors[0])


@lru_cache(maxsize=256)
def run_starts(runs: Term) -> tuple[int, ...]:
    return (0, *itertools.accumulate(length for length, _ in runs.ref[:-1]))


def normaliser(vector: Term) -> Term:
    return build(Op.LOG, build(Op.SUM, build(Op.EXP, vector)))


def is_normaliser(term: Term) -> bool:
    """Whether the term is log(sum(exp(v)))."""
    summed = term.op is Op.LOG and term.args[0].op is Op.SUM
    return summed and term.args[0].args[0].op is Op.EXP


def log_shares(vector: Term) -> Term:
    """log(softmax(vector))"""
    return build(Op.SUB, vector, normaliser(vector))


def products_in(product: Term, index: Term) -> Term:
    """W[index] * x, whose sum is that entry of W @ x."""
    matrix, vector = product.args
    assert isinstance(vector.sort, Vector)
    return build(Op.MUL, build(Op.ROW, matrix, index, like=vector.sort), vector)


def length(vector: Term) -> Term:
    """A length that is written with a `const` is a variable, so that a proof covers every value."""
    sort = vector.sort
    assert isinstance(sort, Vector)
    named = sort.size and var(Symbol(sort.size.text, INT, Role.LENGTH, sort.length))
    return named or literal(sort.length)


def clamped(index: Term, length: Term) -> Term:
    if index.op is length.op is Op.VALUE:
        return literal(max(0, min(index.ref, length.ref - 1)))
    capped = build(Op.IF, less(index, length), index, plus(length, -1))
    return build(Op.IF, less(index, ZERO), ZERO, capped)


def plus(term: Term, n: int) -> Term:
    return literal(term.ref + n) if term.op is Op.VALUE else build(Op.ADD, term, literal(n))


def total(terms: Iterable[Term]) -> Term:
    terms = tuple(terms)
    return build(Op.ADD, ZERO, *terms) if terms else ZERO


def _times(n: int, term: Term) -> Term:
    return term if n == 1 else build(Op.MUL, literal(n), term)


def less(left: Term, right: Term) -> Term:
    return build(Op.LT, left, right)


def at_most(left: Term, right: Term) -> Term:
    return build(Op.LE, left, right)


def count_entries(term: Term) -> int:
    return term.sort.length if isinstance(term.sort, Vector) else 1
