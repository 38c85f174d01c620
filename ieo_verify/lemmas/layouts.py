"""Long vectors as a few stretches of equal entries, so that a solver can look for a model.

The vectors keep their lengths, so a model is one of the formulas as they were. That there is none
proves nothing.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ..core.formulas import conjoin, disjoin, equal, forall
from ..core.operations import ENTRYWISE
from ..core.runs import SHORT
from ..core.sorts import Sort, Vector
from ..core.terms import Op, Role, Symbol, Term, build, in_runs, literal, subterms, var
from ..core.traversal import fresh, is_ground, substitute, transform, with_args
from ..logic.axioms import at
from ..logic.flatten import LONGEST_SORTED, Flattening, count_entries, is_normaliser, run_starts

_FREE = 4  # entries at the start, unless later ranks are asked for
_MOST_FREE = 32
_KEEP_STRETCHES = ENTRYWISE | {Op.SOFTMAX, Op.FILL, Op.RUNS, Op.ARGSORT}


@dataclass(frozen=True)
class Layout:
    """`starts` has, for some lengths, the indices at which a vector's entry may change."""

    starts: Mapping[int, Sequence[int]]

    def __call__(self, root: Term) -> Term:
        """The term for vectors that change nowhere else."""
        return transform(root, self._confined) if self.starts else root

    def restricted(self, formula: Term) -> Term:
        """A one-hot vector keeps to the layout only where a stretch has one entry."""
        conditions = []
        for term in subterms(formula):
            if term.op is Op.ONEHOT and is_ground(term) and self._covers(term.sort):
                places = [*self.starts[count_entries(term)], count_entries(term)]
                alone = (start for start, end in itertools.pairwise(places) if end == start + 1)
                conditions.append(disjoin(equal(term.args[0], literal(i)) for i in alone))
        return self(conjoin([formula, *conditions]))

    def flattening(self, *, quantified: bool = False) -> Flattening:
        longest = max([LONGEST_SORTED, *map(len, self.starts.values())])
        return Flattening(written=True, quantified=quantified, longest=longest)

    def places(self, sort: Vector) -> Sequence[int]:
        """The first index of each stretch."""
        return self.starts.get(sort.length) or range(sort.length)

    def spread(self, entries: Sequence[Term], sort: Vector) -> Term:
        """The vector with these entries at the `places`."""
        if len(entries) == sort.length:
            return build(Op.VECTOR, *entries)
        ends = itertools.pairwise([*self.places(sort), sort.length])
        return in_runs(entries, [(end - start, 0) for start, end in ends], sort)

    def _confined(self, term: Term) -> Term:
        if term.op is Op.FORALL and self._covers(term.ref.sort):
            return self._quantifier(term.ref, term.args[0])
        if term.op in (Op.APPLY, Op.HAS):  # a solver matches only arguments that are cut alike
            term = with_args(term, tuple(map(self._sampled, term.args)))
        return term if term.op in _KEEP_STRETCHES else self._sampled(term)

    def _covers(self, sort: Sort) -> bool:
        return isinstance(sort, Vector) and sort.length in self.starts

    def _sampled(self, term: Term) -> Term:
        if not self._covers(term.sort) or (term.op is Op.SYMBOL and term.ref.role is Role.DECOYS):
            return term
        assert isinstance(term.sort, Vector)
        return self.spread([at(term, literal(i)) for i in self.places(term.sort)], term.sort)

    def _quantifier(self, bound: Symbol, body: Term) -> Term:
        assert isinstance(bound.sort, Vector)
        names = (f"{bound.name} {i}" for i in self.places(bound.sort))
        parts = [fresh(Symbol(name, bound.sort.item, Role.BOUND), body.free) for name in names]
        whole = self.spread(list(map(var, parts)), bound.sort)
        return forall(parts, substitute(body, {bound: whole}))


def layouts(formulas: Sequence[Term], written: int = 0) -> Iterator[Layout]:
    """Coarsest first. The last leaves all entries free, if no vector has more than `written`."""
    terms = list(subterms(*formulas))
    cuts = {count: {0} for count in map(count_entries, terms) if count > SHORT}
    for term in terms:
        count = count_entries(term.args[0] if term.op in (Op.INDEX, Op.RANK) else term)
        if count in cuts:
            cuts[count].update(_cuts_for(term, count))
    yield _layout(cuts)
    # Stretches of 1, 2, 4, ... entries can add up to any number of them.
    softmax = {term.args[0] for term in terms if is_normaliser(term)}
    if any(t.op is Op.SUM and t not in softmax and count_entries(t.args[0]) in cuts for t in terms):
        yield _layout({n: {*cuts[n], *(2**i for i in range(n.bit_length()))} for n in cuts})
    if cuts and max(cuts) <= written:
        yield Layout({count: range(count) for count in cuts})


def _cuts_for(term: Term, count: int) -> Sequence[int]:
    match term.op, term.args:
        case Op.RUNS, _:
            return run_starts(term)
        case Op.VECTOR, _:
            return range(count)
        case Op.INDEX | Op.ONEHOT, [*_, index] if index.op is Op.VALUE:
            return index.ref, index.ref + 1
        case Op.RANK, [_, k] if k.op is Op.VALUE and k.ref < _MOST_FREE:
            return range(k.ref + 2)
    return () if term.op in _KEEP_STRETCHES else range(_FREE + 1)


def _layout(cuts: Mapping[int, set[int]]) -> Layout:
    return Layout({count: sorted(i for i in cuts[count] if 0 <= i < count) for count in cuts})
