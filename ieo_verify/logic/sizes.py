"""Which vector lengths a proof depends on. It holds for every value of the others.

That is, for every value at which the spec loads. A length is known by how it was written, so two
that happen to be equal are kept apart.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence

from ..core.evidence import ForEach, Lemma, Plan
from ..core.shapes import Like
from ..core.sorts import INT, Size, Sort, Vector, is_finite
from ..core.terms import Op, Role, Term, subterms
from ..core.traversal import symbols_of
from ..kernel.form import searched
from .axioms import AT_THESE_SIZES
from .lemmas import SUBSTITUTE, steps


def sizes_in(terms: Iterable[Term]) -> set[Size]:
    return _sizes(term.sort for term in subterms(*terms))


def fixed_sizes(
    stated: Sequence[Term],
    plans: Sequence[Plan],
    proofs: Iterable[Lemma],
    formulas: Mapping[Lemma, Term],
) -> set[Size]:
    """`stated` are the terms of both sides and of the assumptions used."""
    lemmas = [lemma for proof in proofs for lemma in steps(proof)]
    evaluated = [term for plan in plans for term in plan.terms]
    fixed, least = set[Size](), _least(stated)
    for sorts in _ties([*stated, *evaluated, *map(formulas.__getitem__, lemmas)], plans, lemmas):
        if len({sort.size for sort in sorts if isinstance(sort, Vector)}) > 1:
            fixed |= _sizes(sorts)
    for lemma in lemmas:
        if lemma.rule in AT_THESE_SIZES:
            fixed |= sizes_in(lemma.terms)
        elif lemma.rule == "at least":
            vector, bound = lemma.terms
            fixed |= {size for size in _sizes([vector.sort]) if bound.ref > least.get(size, 1)}
    # The calls of a loop grow with its length, and pass any budget.
    each = (loop for plan in plans for loop in plan.loops if isinstance(loop, ForEach))
    fixed |= _sizes(loop.over for loop in each if any(call.part for call in loop.calls))
    # The work of trying every value grows with the length, and passes any bound. Members that
    # anyone can work out have no step, so they count too.
    listed = subterms(*evaluated, *(term for term in stated if not term.secret))
    fixed |= _sizes(t.ref.sort for t in listed if t.op is Op.FORALL and is_finite(t.ref.sort))
    for term in subterms(*(root for plan in plans for s in plan.steps for root in searched(s))):
        if term.op in (Op.APPLY, Op.HAS):
            fixed |= _sizes(t.sort for t in subterms(*term.args) if symbols_of([t], Role.UNKNOWN))
    return fixed


def tied_sizes(stated: Sequence[Term], simulated: Sequence[Term]) -> set[Size]:
    """A simulator with memory is for all sizes only if there is one, and it tries no cases."""
    terms = list(subterms(*stated, *simulated))
    sizes = {term.sort.size for term in terms if isinstance(term.sort, Vector)}
    searches = any(term.op is Op.FORALL for term in subterms(*simulated))
    return sizes_in(terms) if len(sizes) > 1 or searches else set()


def _ties(
    terms: Iterable[Term], plans: Iterable[Plan], lemmas: Iterable[Lemma]
) -> Iterator[tuple[Sort, ...]]:
    """Sorts that go together only while their lengths are equal."""
    for term in subterms(*terms):
        sorts = [arg.sort for arg in term.args]
        if term.op is Op.APPLY:
            yield from zip(sorts, term.ref.parameters, strict=True)
        elif term.op in (Op.VECTOR, Op.RUNS) and isinstance(term.sort, Vector):
            yield term.sort, Vector(term.sort.item, term.sort.length)
        elif term.op is Op.GATHER:
            yield term.sort, sorts[1]
        elif term.op in (Op.ROW, Op.MATVEC):  # entries are placed by the present lengths
            yield term.sort, *sorts, Vector(INT, 1)
        else:
            yield term.sort, *sorts
    for plan in plans:
        for loop in plan.loops:
            if isinstance(loop, ForEach):
                yield from ((loop.over, r.symbol.sort, r.meaning.sort) for r in loop.results)
        for answer in plan.every_answer:
            member, index = answer.member, answer.exposed
            told = (
                member.exposed[index] if isinstance(member, Like) and index is not None else member
            )
            yield answer.symbol.sort, told.sort
            yield from ((variable.sort, term.sort) for variable, term in answer.query)
        for step in plan.steps:
            yield step.member.sort, *(term.sort for term in step.values)
            yield from [(step.member.sort, step.test[0].sort)] if step.test else ()
            for unknown in step.unknowns:
                yield (
                    unknown.symbol.sort,
                    unknown.meaning.sort,
                    (unknown.among or unknown.symbol).sort,
                )
    for lemma in lemmas:
        sorts = [term.sort for term in lemma.terms]
        if lemma.rule == SUBSTITUTE:
            yield from zip(sorts[::2], sorts[1::2], strict=True)
        elif lemma.rule == "instance":
            yield lemma.terms[0].ref.sort, sorts[1]


def _least(terms: Iterable[Term]) -> dict[Size, int]:
    """Lengths below which the spec does not load: a numeral with no guard would be out of range."""
    least: dict[Size, int] = {}
    seen, stack = set[Term](), list(terms)
    while stack:
        if (term := stack.pop()) not in seen:
            seen.add(term)
            stack += term.args[:1] if term.op in (Op.IF, Op.AND, Op.OR, Op.IMPLIES) else term.args
            if term.op in (Op.INDEX, Op.RANK, Op.ONEHOT) and term.args[-1].op is Op.VALUE:
                needed = term.args[-1].ref + (term.op is not Op.RANK)
                for size in _sizes([term.sort if term.op is Op.ONEHOT else term.args[0].sort]):
                    least[size] = max(least.get(size, 1), needed)
    return least


def _sizes(sorts: Iterable[Sort]) -> set[Size]:
    return {sort.size for sort in sorts if isinstance(sort, Vector) and sort.size}
