"""Checks a proof of an obligation: lemmas that lead from its premises and its denial to `false`.

A lemma holds for all values of its free BOUND variables. Whoever found it is not trusted.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

from ..core.evidence import Lemma
from ..core.formulas import conjuncts, forall, negate
from ..core.sorts import BOOL, widens
from ..core.terms import FALSE, TRUE, Op, Role, Symbol, Term, make, subterms, var
from ..core.traversal import fresh, substitute, symbols_of, transform
from ..kernel.errors import Undecided, require
from ..kernel.vocabulary import Place, check_operation
from .axioms import axiom
from .flatten import Flattening
from .obligations import Obligation
from .smtlib import Script

PREMISE = "premise"  # the one term
REWRITE = "rewrite"  # the first given lemma, with the others' equations applied from the leaves up
SUBSTITUTE = "substitute"  # the given lemma, with every second term for the variable before it
SOLVE = "solve"  # the one term, which a solver derives from the given lemmas
SOLVE_INSIDE = "solve inside"  # the same, and the solver looks inside quantifiers
CONTRADICTION = "contradiction"  # the one term, whose denial leads the given lemma to `false`

PLAIN = Script([FALSE]).text
"""The script of a step that needs no reasoning."""


class Checker:
    """`is_unsat` is the solver. Each lemma is checked once."""

    def __init__(self, is_unsat: Callable[[str], bool]) -> None:
        self._is_unsat = is_unsat
        self.formulas: dict[Lemma, Term] = {}
        self._allowed: set[Term] = set()

    def check(self, obligation: Obligation, proof: Lemma) -> None:
        """Raises Rejected, Undecided if the solver does not confirm a step, or TooLarge."""
        stated = {*obligation.premises, negate(obligation.goal)}
        require(stated.issuperset(premises_of(proof)), "a lemma has a premise of its own")
        require(self.conclusion(proof) is FALSE, "the lemmas end in no contradiction")

    def conclusion(self, proof: Lemma) -> Term:
        """What follows from the proof's premises, whatever they are."""
        for lemma in steps(proof):
            if lemma not in self.formulas:
                restated = lemma.rule in (PREMISE, CONTRADICTION)  # its binders change first
                self._allow(*() if restated else lemma.terms)
                formula = self._step(lemma, [self.formulas[each] for each in lemma.given])
                self._allow(formula)
                self.formulas[lemma] = formula
        return self.formulas[proof]

    def _allow(self, *roots: Term) -> None:
        for term in subterms(*roots, enter=lambda term: term not in self._allowed):
            if term not in self._allowed:
                check_operation(term, Place.LEMMA)
                self._allowed.add(term)

    def _step(self, lemma: Lemma, given: list[Term]) -> Term:
        rule, terms = lemma.rule, lemma.terms
        if rule == PREMISE:
            return closed(terms[0])
        if rule == CONTRADICTION:
            require(given == [FALSE] and len(terms) == 1, "a denial leads to no contradiction")
            return closed(terms[0])
        if rule == REWRITE:
            require(given, "there is nothing to rewrite")
            equations = dict(_sides(part) for each in given[1:] for part in _parts(each))
            return transform(given[0], lambda term: equations.get(term, term))
        if rule == SUBSTITUTE:
            require(len(given) == 1 and not len(terms) % 2, "a substitution is incomplete")
            values = dict(zip(terms[::2], terms[1::2], strict=True))
            for old, new in values.items():
                free = old.op is Op.SYMBOL and old.ref.role is Role.BOUND
                require(free and widens(new.sort, old.sort), "it is not a variable's value")
            return substitute(given[0], {old.ref: new for old, new in values.items()})
        if rule in (SOLVE, SOLVE_INSIDE):
            require([term.sort for term in terms] == [BOOL], "a lemma states one formula")
            if not self._is_unsat(script_of(given, terms[0], rule == SOLVE_INSIDE)):
                raise Undecided("the solver does not confirm a lemma")
            return terms[0]
        return axiom(rule, *terms)


def steps(proof: Lemma) -> Iterator[Lemma]:
    """Each lemma once, after those that it is given."""
    seen, stack = set[Lemma](), [(proof, False)]
    while stack:
        lemma, ready = stack.pop()
        if ready:
            yield lemma
        elif lemma not in seen:
            seen.add(lemma)
            stack += [(lemma, True), *((each, False) for each in reversed(lemma.given))]


def premises_of(proof: Lemma) -> list[Term]:
    """Those that it rests on. A denial is none outside the proof that refutes it."""
    found: dict[Lemma, dict[Term, None]] = {}
    for lemma in steps(proof):
        own = found[lemma] = {term: None for each in lemma.given for term in found[each]}
        if lemma.rule in (PREMISE, CONTRADICTION):
            require([term.sort for term in lemma.terms] == [BOOL], "a premise is one formula")
            if lemma.rule == PREMISE:
                own[lemma.terms[0]] = None
            else:
                own.pop(negate(lemma.terms[0]), None)
    return list(found[proof])


def script_of(given: Sequence[Term], formula: Term, quantified: bool = False) -> str:
    """SMT-LIB that is unsatisfiable only if the formula follows."""
    stated = [_parts(each) for each in given]
    if any(FALSE in parts for parts in stated) or all(
        any(part in parts for parts in stated) for part in _parts(formula)
    ):
        return PLAIN
    if quantified:
        given = [for_all_values(part) for parts in stated for part in parts]
        formula = for_all_values(formula)
    flat = list(map(Flattening(quantified=quantified), [*given, negate(formula)]))
    return Script([part for each in flat for part in _parts(each)], quantified=quantified).text


def for_all_values(formula: Term) -> Term:
    return forall(symbols_of([formula], Role.BOUND), formula)


@lru_cache(maxsize=1024)
def _parts(formula: Term) -> dict[Term, None]:
    return {part: None for part in conjuncts(formula) if part is not TRUE}


def _sides(equation: Term) -> tuple[Term, Term]:
    require(equation.op is Op.EQ, "only an equation rewrites")
    left, right = equation.args
    require(widens(right.sort, left.sort), "rewriting would change a sort")
    return left, right


@lru_cache(maxsize=2**15)  # each obligation of a spec has all its assumptions as premises
def closed(formula: Term) -> Term:
    """The formula with constants for its free BOUND variables, and with canonical binders.

    A binder is named for the depth of the quantifiers inside it, so none hides another, and no
    rewriting can take one for another.
    """
    loose = (symbol for symbol in formula.free if symbol.role is Role.BOUND)
    formula = substitute(
        formula, {s: var(Symbol(s.name, s.sort, Role.CHOSEN, s.copy)) for s in loose}
    )

    def rebind(term: Term) -> Term:
        if term.op is not Op.FORALL:
            return term
        inner = subterms(term.args[0], enter=lambda each: each.op is not Op.FORALL)
        depth = 1 + max((each.ref.copy for each in inner if each.op is Op.FORALL), default=0)
        bound = fresh(Symbol("for all", term.ref.sort, Role.BOUND, depth), term.free)
        return make(Op.FORALL, (substitute(term.args[0], {term.ref: var(bound)}),), BOOL, bound)

    return transform(formula, rebind)
