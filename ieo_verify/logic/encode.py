"""From an obligation to SMT-LIB scripts. It holds if any one of them is unsatisfiable."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from ..core.sorts import Uninterpreted, Vector
from ..core.terms import (
    FALSE,
    TRUE,
    Function,
    Op,
    Role,
    Symbol,
    Term,
    conjoin,
    conjuncts,
    forall,
    fresh,
    functions_of,
    negate,
    substitute,
    subterms,
    transform,
    var,
)
from .analysis import growth_facts, refine_floors
from .flatten import Flattening, TooLarge
from .instances import expand, finite_instances, skolemise, with_instances
from .normal import Normaliser
from .obligations import Obligation
from .smtlib import Script


@dataclass(frozen=True)
class Encoding:
    """`sized`: it depends on a vector length or a `const`. `last`: no stronger one follows."""

    formulas: tuple[Term, ...]
    sized: bool
    last: bool
    exact: bool = False

    @property
    def is_absurd(self) -> bool:
        """Whether the normal form alone shows the obligation."""
        return self.formulas == (FALSE,)

    @property
    def script(self) -> str:
        return Script(self.formulas).text


def scripts(obligation: Obligation) -> Iterator[str]:
    return (encoding.script for encoding in encodings(obligation))


def encodings(obligation: Obligation) -> Iterator[Encoding]:
    """Cheapest first: for every length, then with every entry, then with the quantifiers too."""
    normal = Normaliser()
    denial = _closed(negate(obligation.goal))
    if normal(denial) is FALSE:
        yield Encoding((FALSE,), normal.sized, last=True)
        return
    premises = [_closed(premise) for premise in obligation.premises if premise is not TRUE]
    related = connected(premises, [denial])
    ground = _prepared([*related, denial], normal)
    if _is_absurd(ground):
        yield Encoding((FALSE,), normal.sized, last=True)
        return
    terms = list(subterms(*ground))
    vectors = any(isinstance(term.sort, Vector) for term in terms)
    quantifiers = any(term.op is Op.FORALL for term in terms)
    # A premise about all elements of a sort may bear on the goal through the sort's size alone.
    sorts = {term.sort for term in terms if isinstance(term.sort, Uninterpreted)}
    sizing = [
        p for p in premises if any(t.op is Op.FORALL and t.ref.sort in sorts for t in subterms(p))
    ]
    related = connected(premises, [denial, *sizing])
    quantifiers |= bool(sizing)
    stages = [(False, False), *[(True, False)] * vectors, *[(True, True)] * quantifiers]
    for exact, quantified in stages:
        with suppress(TooLarge):
            formulas = _prepared([*related, denial], normal) if quantified else ground
            flattening = Flattening(exact=exact, quantified=quantified)
            flat = flatten(formulas, flattening)
            sized = normal.sized or (flattening.sized and vectors)
            yield Encoding(flat, sized, last=(exact, quantified) == stages[-1], exact=exact)


def flatten(formulas: Iterable[Term], flattening: Flattening) -> tuple[Term, ...]:
    """Formulas in normal form, over scalars and with every fact that they need."""
    flat = [flattening(formula) for formula in formulas]
    flat += flattening.facts()
    whole = conjoin(flat)
    if any(term.op in (Op.FLOOR, Op.EXP, Op.LOG) for term in subterms(whole)):
        whole = refine_floors(Normaliser()(whole))
        whole = conjoin([whole, *growth_facts([whole])])
    return conjuncts(whole)


def _prepared(formulas: Sequence[Term], normal: Normaliser) -> list[Term]:
    expanded = skolemise(expand(formula, finite_instances) for formula in formulas)
    found = skolemise(with_instances(expanded))
    return list(conjuncts(conjoin(map(normal, found))))


def _is_absurd(formulas: Sequence[Term]) -> bool:
    stated = set(formulas)
    denied = (conjuncts(f.args[0]) for f in formulas if f.op is Op.NOT)
    return FALSE in stated or any(stated.issuperset(parts) for parts in denied)


def _closed(formula: Term) -> Term:
    """The formula with the role BOUND on its quantified variables and on no others."""

    def rebind(term: Term) -> Term:
        if term.op is not Op.FORALL or term.ref.role is Role.BOUND:
            return term
        bound = fresh(replace(term.ref, role=Role.BOUND), term.free)
        return forall([bound], substitute(term.args[0], {term.ref: var(bound)}))

    formula = transform(formula, rebind)
    loose = (symbol for symbol in formula.free if symbol.role is Role.BOUND)
    renamed = {s: var(replace(s, name=f"free {s.name}", role=Role.ARBITRARY)) for s in loose}
    return substitute(formula, renamed)


def connected(formulas: Sequence[Term], seeds: Iterable[Term]) -> list[Term]:
    """The formulas that share a symbol or function with the seeds, directly or through others."""
    mentions: dict[Symbol | Function, list[Term]] = {}
    names = {formula: _names(formula) for formula in formulas}
    for formula, things in names.items():
        for thing in things:
            mentions.setdefault(thing, []).append(formula)
    waiting = [thing for seed in seeds for thing in _names(seed)]
    reached = {formula for formula, things in names.items() if not things}
    while waiting:
        for formula in mentions.pop(waiting.pop(), ()):
            if formula not in reached:
                reached.add(formula)
                waiting += names[formula]
    return [formula for formula in formulas if formula in reached]


def _names(term: Term) -> list[Symbol | Function]:
    return [*term.free, *functions_of([term])]
