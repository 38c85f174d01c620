"""Formulas with the way to prove them. Most attempts fail, so a proof is built only on demand."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property

from ..core.evidence import Lemma
from ..core.formulas import conjoin, equal
from ..core.terms import Symbol, Term, var
from ..core.traversal import substitute, transform
from ..logic.axioms import axiom
from ..logic.lemmas import CONTRADICTION, PREMISE, REWRITE, SOLVE, SOLVE_INSIDE, SUBSTITUTE, closed


class Fact:
    def __init__(self, formula: Term, prove: Callable[[], Lemma]) -> None:
        self.formula = formula
        self._prove = prove

    @cached_property
    def lemma(self) -> Lemma:
        return self._prove()

    def part(self, formula: Term) -> Fact:
        """Some of the conjuncts."""
        return self if formula is self.formula else solved(formula, [self])

    def becomes(self, formula: Term, equations: Callable[[], Iterable[Fact]]) -> Fact:
        """What the equations, applied from the leaves up, make of it."""
        if formula is self.formula:
            return self
        return Fact(formula, lambda: Lemma(REWRITE, _lemmas([self, *equations()]), ()))

    def by_equation(self, equation: Fact) -> Fact:
        """With its right side in place of its left."""
        left, right = equation.formula.args
        return self.becomes(
            transform(self.formula, lambda t: right if t is left else t), lambda: [equation]
        )

    def rewritten(
        self, rule: Callable[[Term], Term], why: Callable[[Term, Term], Iterable[Fact]]
    ) -> Fact:
        """With the rule applied from the leaves up. `why` gives what each change follows from."""
        changes: dict[Term, Term] = {}

        def noted(term: Term) -> Term:
            if term not in changes:
                changes[term] = rule(term)
            return changes[term]

        def equations() -> Iterable[Fact]:
            changed = ((old, new) for old, new in changes.items() if new is not old)
            return (solved(equal(old, new), list(why(old, new))) for old, new in changed)

        return self.becomes(transform(self.formula, noted), equations)

    def at(self, values: Mapping[Symbol, Term]) -> Fact:
        """With values for its free BOUND variables."""
        if not values:
            return self
        terms = tuple(term for symbol, value in values.items() for term in (var(symbol), value))
        return Fact(
            substitute(self.formula, values), lambda: Lemma(SUBSTITUTE, (self.lemma,), terms)
        )


def premise(formula: Term) -> Fact:
    return Fact(closed(formula), lambda: Lemma(PREMISE, (), (formula,)))


def established(formula: Term, refutation: Callable[[], Lemma]) -> Fact:
    """A formula whose denial leads to `false`."""
    return Fact(closed(formula), lambda: Lemma(CONTRADICTION, (refutation(),), (formula,)))


def cited(name: str, *terms: Term) -> Fact:
    """An instance of an axiom."""
    return Fact(axiom(name, *terms), lambda: Lemma(name, (), terms))


def solved(formula: Term, given: Sequence[Fact], *, quantified: bool = False) -> Fact:
    rule = SOLVE_INSIDE if quantified else SOLVE
    return Fact(formula, lambda: Lemma(rule, _lemmas(given), (formula,)))


def together(facts: Sequence[Fact]) -> Fact:
    return facts[0] if len(facts) == 1 else solved(conjoin(f.formula for f in facts), facts)


def _lemmas(facts: Iterable[Fact]) -> tuple[Lemma, ...]:
    return tuple(fact.lemma for fact in facts)
