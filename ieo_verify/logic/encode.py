"""From an obligation to SMT-LIB scripts. It holds if any one of them is unsatisfiable."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache

from ..core.sorts import Sort, Uninterpreted, Vector
from ..core.terms import (
    FALSE,
    TRUE,
    Function,
    Op,
    Role,
    Symbol,
    Term,
    build,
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
    with_args,
)
from .analysis import growth_facts, refine_floors
from .flatten import Flattening, TooLarge, is_normaliser
from .instances import expand, finite_instances, skolemise, with_instances
from .normal import Normaliser
from .obligations import Obligation
from .smtlib import Script

_MOST_REMEMBERED = 2**15  # each obligation of a spec has all its assumptions as premises


@dataclass(frozen=True)
class Encoding:
    formulas: tuple[Term, ...]
    sized: bool  # it depends on a vector length or a `const`
    quantified: bool = False  # a solver may search it without end
    rough: bool = False  # it is quick or of no use

    @property
    def is_absurd(self) -> bool:
        """Whether the normal form alone shows the obligation."""
        return self.formulas == (FALSE,)

    @property
    def script(self) -> str:
        return Script(self.formulas).text


@dataclass(frozen=True)
class _Stage:
    exact: bool = False
    sized: bool = False
    by_shares: bool = False
    quantified: bool = False


def scripts(obligation: Obligation) -> Iterator[str]:
    return (encoding.script for encoding in encodings(obligation))


def evident(obligation: Obligation) -> Encoding | None:
    """The first encoding, if the normal form alone shows the obligation."""
    *_, ground, sized = _denied(obligation)
    return Encoding((FALSE,), sized) if _is_absurd(ground) else None


def _denied(obligation: Obligation) -> tuple[list[Term], Term, list[Term], bool]:
    """The premises, the goal's denial, and what `_prepared` makes of those that are related."""
    normal = Normaliser()
    denial = _closed(negate(obligation.goal))
    if normal(denial) is FALSE:
        return [], denial, [FALSE], normal.sized
    premises = [_closed(premise) for premise in obligation.premises if premise is not TRUE]
    return premises, denial, *_prepared([*connected(premises, [denial]), denial])


def encodings(obligation: Obligation) -> Iterator[Encoding]:
    """Cheapest first: for every length, then with every entry, then with the quantifiers too."""
    premises, denial, ground, sized = _denied(obligation)
    if _is_absurd(ground):
        yield Encoding((FALSE,), sized)
        return
    terms = list(subterms(*ground))
    vectors = any(isinstance(term.sort, Vector) for term in terms)
    quantifiers = any(term.op is Op.FORALL for term in terms)
    # A premise about all elements of a sort may bear on the goal through the sort's size alone.
    sorts = {term.sort for term in terms if isinstance(term.sort, Uninterpreted)}
    sizing = about_all_of(sorts, premises)
    related = connected(premises, [denial, *sizing])
    quantifiers |= bool(sizing)
    softmax = bool(softmaxed(ground))
    stages = [
        _Stage(),
        *[_Stage(sized=True), _Stage(exact=True, by_shares=True)] * softmax,
        *[_Stage(exact=True)] * vectors,
        *[_Stage(exact=True, quantified=True)] * quantifiers,
    ]
    for stage in stages:
        with suppress(TooLarge):
            formulas, sized = _prepared([*related, denial]) if stage.quantified else (ground, sized)
            flattening = Flattening(
                exact=stage.exact, quantified=stage.quantified, sized=stage.sized
            )
            flat = flatten(formulas, flattening, by_shares=stage.by_shares)
            sized |= flattening.sized and vectors
            rough = vectors and (not stage.exact or stage.by_shares)
            yield Encoding(flat, sized, quantified=stage.quantified, rough=rough)


def softmaxed(formulas: Iterable[Term]) -> dict[Term, Term]:
    """The vectors that formulas in normal form take the softmax of, each with that softmax."""
    return {
        term.args[0].args[0].args[0]: build(
            Op.EXP, build(Op.SUB, term.args[0].args[0].args[0], term)
        )
        for term in subterms(*formulas)
        if is_normaliser(term)
    }


def flatten(
    formulas: Sequence[Term], flattening: Flattening, *, by_shares: bool = False
) -> tuple[Term, ...]:
    """Formulas in normal form, over scalars and with every fact that they need.

    `by_shares` ranks the softmax of a vector in place of the vector, and then says little of exp.
    That is far easier to solve, and enough where only probabilities and ranks matter.
    """
    if by_shares:
        shares = softmaxed(formulas)

        def rank_shares(term: Term) -> Term:
            if term.op in (Op.RANK, Op.ARGSORT) and term.args[0] in shares:
                return with_args(term, (shares[term.args[0]], *term.args[1:]))
            return term

        formulas = [transform(formula, rank_shares) for formula in formulas]
    flat = [flattening(formula) for formula in formulas]
    flat += flattening.facts()
    whole = conjoin(flat)
    if any(term.op in (Op.FLOOR, Op.EXP, Op.LOG) for term in subterms(whole)):
        whole = refine_floors(Normaliser()(whole))
        whole = conjoin([whole, *growth_facts([whole], increasing=not by_shares)])
    return conjuncts(whole)


def _prepared(formulas: Sequence[Term]) -> tuple[list[Term], bool]:
    """The formulas and their instances in normal form, and whether that depends on a size."""
    expanded = skolemise(expand(formula, finite_instances) for formula in formulas)
    found = skolemise(with_instances(expanded))
    normal = Normaliser(found)
    return list(conjuncts(conjoin(map(normal, _with_equals_replaced(found))))), normal.sized


def _with_equals_replaced(formulas: Sequence[Term]) -> list[Term]:
    """Where one formula equates two applications, the others use the simpler of them."""
    simpler: dict[Term, Term] = {}
    equations: set[Term] = set()
    for formula in formulas:
        if formula.op is Op.EQ and all(side.op in (Op.APPLY, Op.SYMBOL) for side in formula.args):
            short, long = sorted(formula.args, key=lambda side: side.depth)
            if short.sort == long.sort and short.depth < long.depth:
                simpler[long] = short
                equations.add(formula)
    return [
        f if f in equations or not simpler else transform(f, lambda term: simpler.get(term, term))
        for f in formulas
    ]


def _is_absurd(formulas: Sequence[Term]) -> bool:
    stated = set(formulas)
    denied = (conjuncts(f.args[0]) for f in formulas if f.op is Op.NOT)
    return FALSE in stated or any(stated.issuperset(parts) for parts in denied)


@lru_cache(maxsize=_MOST_REMEMBERED)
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


def about_all_of(sorts: Container[Sort], formulas: Iterable[Term]) -> list[Term]:
    """The formulas that quantify over one of the sorts."""
    return [
        f for f in formulas if any(t.op is Op.FORALL and t.ref.sort in sorts for t in subterms(f))
    ]


@lru_cache(maxsize=_MOST_REMEMBERED)
def _names(term: Term) -> tuple[Symbol | Function, ...]:
    return (*term.free, *functions_of([term]))
