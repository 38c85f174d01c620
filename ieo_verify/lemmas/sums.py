"""Sums that can be worked out without writing a long vector out."""

from __future__ import annotations

from collections.abc import Iterator

from ..core.operations import ENTRYWISE
from ..core.runs import SHORT
from ..core.sorts import Vector
from ..core.terms import Op, Term, build, fill, is_vector, literal, onehot, subterms
from ..core.traversal import is_ground, with_args
from ..logic.axioms import at
from ..logic.flatten import ONE, ZERO, count_entries, is_normaliser
from .facts import Fact, cited, solved, together


def with_hot_entries_first(fact: Fact) -> Fact:
    """A sum over one `onehot(i)` and scalars is the same for each i, so it is taken at 0."""

    def moved(term: Term) -> Term:
        if term.op is not Op.SUM or not is_ground(term) or not (hot := _only_hot(term.args[0])):
            return term
        assert isinstance(hot.sort, Vector)
        return with_args(term, (_put(term.args[0], onehot(ZERO, hot.sort)),))

    def why(*sums: Term) -> Iterator[Fact]:
        for [vector] in (each.args for each in sums):
            hot = _only_hot(vector)
            assert hot and isinstance(hot.sort, Vector)
            zeros, ones = fill(ZERO, hot.sort), fill(ONE, hot.sort)
            usual, odd = (at(_put(vector, entries), ZERO) for entries in (zeros, ones))
            gain, unit = build(Op.SUB, odd, usual), build(Op.MUL, hot, ones)
            linear = cited("linear sum", vector, usual, gain, unit)
            same = linear.formula.args[0]
            yield from (linear, solved(same, [cited("entries", same)]))
            yield cited("one-hot sum", hot, ones)

    return fact.rewritten(moved, why)


def _is_entrywise(term: Term) -> bool:
    return is_vector(term) and term.op in ENTRYWISE


def _only_hot(vector: Term) -> Term | None:
    inside = subterms(vector, enter=_is_entrywise)
    first, *others = (term for term in inside if is_vector(term) and not _is_entrywise(term))
    return first if first.op is Op.ONEHOT and not others else None


def _put(vector: Term, leaf: Term) -> Term:
    """With this in place of the one vector that it is worked out from."""
    done: dict[Term, Term] = {}
    for term in subterms(vector, enter=_is_entrywise):
        if _is_entrywise(term):
            done[term] = with_args(term, tuple(done[arg] for arg in term.args))
        else:
            done[term] = leaf if is_vector(term) else term
    return done[vector]


def with_shares_listed(fact: Fact) -> Fact:
    """With the entries of each short softmax added up, where they come from long products."""
    softmaxed = (t.args[0].args[0].args[0] for t in subterms(fact.formula) if is_normaliser(t))
    listed = (
        cited("some shares", vector, *map(literal, range(count_entries(vector))))
        for vector in softmaxed
        if is_ground(vector) and count_entries(vector) <= SHORT
    )
    return together([fact, *listed])
