"""Guessing a reduction: take secrets that would give High's answers, and work Low out on them."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import partial, reduce

from ....core.operations import ENTRYWISE
from ....core.sorts import is_numeric, join
from ....core.terms import Op, Role, Symbol, Term, build, is_vector, subterms, var
from ....core.traversal import transform
from ....lemmas.normal import Normaliser
from ....lemmas.polynomials import Polynomial, add, scale, written
from ....logic.flatten import ZERO
from .elimination import fitting_world, secret_atoms
from .inversion import preimages, replaced
from .rewriting import Derivation, as_sort

Supposed = Mapping[Term, Term]
"""For some secret terms in normal form, a term of the answers that stands in for each."""

_DEEPEST = 8


def guesses(derivation: Derivation, targets: Sequence[Term]) -> Iterator[list[Term]]:
    """Terms for the targets, the plainest first."""
    for supposed in _piece_by_piece(derivation):
        yield from _worked_out(derivation, targets, supposed)
    normal = derivation.normal
    forms = list(map(normal, targets))
    if world := fitting_world(
        tuple((each.actual, each.known) for each in derivation.heard), normal
    ):
        if any(map(is_vector, world)):
            yield from _worked_out(derivation, targets, {a: tidied(v) for a, v in world.items()})
        elif not world.keys().isdisjoint(atoms := secret_atoms(*forms)):
            free = [a for a in atoms if is_numeric(a.sort) and not derivation.term(a)]
            world = dict.fromkeys((atom for atom in free if not is_vector(atom)), ZERO) | world
            for values in _worked_out(derivation, forms, world):
                yield list(map(tidied, values))


def tidied(term: Term) -> Term:
    """As a person would write it, who takes exp to undo log."""
    return transform(term, _tidy)


def _tidy(node: Term) -> Term:
    if not is_numeric(node.sort) or is_vector(node) > bool(node.free):
        return node
    found = node if node.free else Normaliser()(node)
    if _is_ring(found):
        found = written(_expanded(found))
    elif found.op is Op.EXP:
        power = _expanded(found.args[0])
        logs = {m: c for m, c in power.items() if abs(c) == 1 and [f.op for f in m] == [Op.LOG]}
        rest = add([power, scale(logs, -1)])
        factors = [build(Op.EXP, written(rest))] if rest else []
        factors += (log.args[0] for (log,), c in logs.items() if c > 0)
        divisors = (log.args[0] for (log,), c in logs.items() if c < 0)
        found = reduce(partial(build, Op.DIV), divisors, written({tuple(factors): 1}))
    return as_sort(found, node.sort, loosely=True) or node


def _expanded(term: Term) -> Polynomial:
    """Over its parts as they are written."""
    normal = Normaliser()
    parts = (t for t in subterms(term, enter=_is_ring) if not _is_ring(t) and t.op is not Op.VALUE)
    names = {var(Symbol("part", t.sort, Role.BOUND, i)): t for i, t in enumerate(parts)}
    form = normal.polynomial(normal(replaced(term, {part: name for name, part in names.items()})))
    return {tuple(replaced(f, names) for f in monomial): c for monomial, c in form.items()}


def _is_ring(term: Term) -> bool:
    by_a_number = term.op is Op.DIV and term.args[1].op is Op.VALUE
    return by_a_number or term.op in (Op.ADD, Op.SUB, Op.NEG, Op.MUL)


def undone(derivation: Derivation, actual: Term, known: Term) -> dict[Term, Term]:
    """The `preimages` of one answer. What the other answers give counts as fixed."""
    inside = set(subterms(*actual.args))
    others = {each.actual: each.known for each in derivation.heard if each.actual in inside}
    found = preimages(actual, known, lambda t: t.secret and replaced(t, others).secret)
    return {inner: replaced(value, others) for inner, value in found.items()}


def _worked_out(
    derivation: Derivation, targets: Sequence[Term], supposed: Supposed
) -> Iterator[list[Term]]:
    values = [derivation.supposing(supposed, target) for target in targets]
    if None not in values:
        yield list(filter(None, values))


def _piece_by_piece(derivation: Derivation) -> Iterator[Supposed]:
    """An answer in the place of each piece that it is made from; then the answer undone.

    Answers from one source, at several queries, are treated alike.
    """
    found: dict[Hashable, dict[Term, Term]] = {}
    for actual, known, source in derivation.heard:
        ways = {position: {piece: known} for position, piece in enumerate(_pieces(actual))}
        for way, values in (*ways.items(), (None, undone(derivation, actual, known))):
            forms = {derivation.normal(piece): value for piece, value in values.items()}
            found.setdefault((source, way), {}).update(forms)
    return filter(None, found.values())


def _pieces(actual: Term) -> list[Term]:
    def enter(term: Term) -> bool:
        return (term.op in ENTRYWISE or term.op is Op.SOFTMAX) and is_numeric(term.sort)

    inside = subterms(actual, enter=enter)
    alike = [term for term in inside if term.secret and join(term.sort, actual.sort)]
    return alike[-2::-1][:_DEEPEST]
