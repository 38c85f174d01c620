"""Solving several equations together, one unknown at a time. The results are proposals."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from ....core.operations import ENTRYWISE
from ....core.sorts import REAL, Vector, is_numeric
from ....core.terms import Op, Role, Symbol, Term, fill, is_vector, subterms, var
from ....core.traversal import symbols_of
from ....lemmas.normal import Normaliser
from ....logic.flatten import ONE, ZERO, is_normaliser
from .inversion import replaced, solution

Equation = tuple[Term, Term]

_MOST_EQUATIONS = 8


def secret_atoms(*forms: Term) -> list[Term]:
    """The secrets and variables that terms in normal form are worked out from, entry by entry."""

    def enter(term: Term) -> bool:
        return (term.op in ENTRYWISE or term.op is Op.FILL) and not is_normaliser(term)

    found = (term for term in subterms(*forms, enter=enter) if not enter(term))
    return [term for term in found if term.secret or _is_variable(term)]


@lru_cache(maxsize=1024)
def fitting_world(equations: tuple[Equation, ...], normal: Normaliser) -> dict[Term, Term]:
    """Values for some `secret_atoms`, at which the left sides equal the right ones.

    What the equations leave open gets the plainest value. Whatever they determine is the same in
    this world as in the true one.
    """
    values: dict[Term, Term] = {}
    for left, right in sorted(equations, key=lambda each: not is_vector(each[0]))[:_MOST_EQUATIONS]:
        form = normal(replaced(normal(left), values))
        atoms = [atom for atom in secret_atoms(form) if is_numeric(atom.sort)]
        new = {a: _variable(a, len(values) + i) for i, a in enumerate(atoms) if not _is_variable(a)}
        function = replaced(form, new)
        unknowns = [] if function.secret else [new.get(atom, atom) for atom in atoms]
        for unknown in (each for each in unknowns if is_vector(each) == is_vector(form)):
            if value := solution(unknown, function, right):
                # What is worked out from a vector that is solved for is worked out again.
                vectors = {atom for atom in new if is_vector(atom)}
                values |= {a: s for a, s in new.items() if vectors.isdisjoint(subterms(*a.args))}
                values = _with_value(values, unknown, value)
                break
    for unknown in filter(_is_variable, list(subterms(*values.values()))):
        values = _with_value(values, unknown, _plainest(unknown, values.values(), normal))
    return values


def solved_together(
    unknowns: Sequence[Symbol], gaps: Sequence[Term], normal: Normaliser
) -> dict[Symbol, Term]:
    """Values of some of the unknowns, in terms of the rest, at which the gaps are 0."""
    values: dict[Term, Term] = {}
    for gap in sorted(gaps, key=lambda gap: len(gap.free.intersection(unknowns))):
        form = normal(replaced(gap, values))
        for unknown in (var(each) for each in symbols_of([form]) if each in unknowns):
            if is_vector(unknown) == is_vector(form) and (value := solution(unknown, form, ZERO)):
                values = _with_value({**values, unknown: unknown}, unknown, value)
                break
    return {unknown.ref: normal(value) for unknown, value in values.items()}


def _with_value(values: dict[Term, Term], unknown: Term, value: Term) -> dict[Term, Term]:
    if isinstance(unknown.sort, Vector) and not is_vector(value):
        value = fill(value, unknown.sort)
    return {atom: replaced(term, {unknown: value}) for atom, term in values.items()}


def _plainest(unknown: Term, terms: Iterable[Term], normal: Normaliser) -> Term:
    """1 for a factor or a divisor, and otherwise 0."""

    def operands() -> Iterator[Term]:
        for term in subterms(*map(normal, terms)):
            if term.op in (Op.DIV, Op.LOG) or (term.op is Op.MUL and term.args[0].free):
                yield from term.args

    return ONE if unknown in operands() else ZERO


def _variable(atom: Term, number: int) -> Term:
    sort = atom.sort.of(REAL) if isinstance(atom.sort, Vector) else REAL
    return var(Symbol(f"open {atom.depth}", sort, Role.UNKNOWN, number))


def _is_variable(term: Term) -> bool:
    return term.op is Op.SYMBOL and term.ref.role is Role.UNKNOWN
