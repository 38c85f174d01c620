"""Steps that need no solving: a term of the answers, or a set made of them."""

from __future__ import annotations

import itertools
from collections.abc import Container, Iterator, Sequence

from ...core.evidence import Step
from ...core.formulas import conjoin, conjuncts, equal, implies
from ...core.shapes import (
    Element,
    Like,
    Listed,
    Member,
    truths_of,
)
from ...core.sorts import join
from ...core.terms import Op, Term, build, subterms, var
from ...core.traversal import substitute
from ...logic.obligations import Obligation
from ...smt.effort import Effort, Level
from .algebra.guesses import guesses, undone
from .algebra.rewriting import as_sort
from .judge import Judge
from .queries import Inquiry
from .reduction import Reduction
from .solve_step import Abstraction

MOST_GUESSES = 4  # that are put to the solver


def plain_step(
    judge: Judge, inquiry: Inquiry, effort: Effort, tried: set[Step]
) -> Reduction | None:
    """Guesses go first by their normal form alone. The other steps nearly always are right."""
    guessed, doubtful = itertools.tee(guessed_steps(judge, inquiry, tried))
    attempts = itertools.chain(
        ((step, effort) for step in known_steps(inquiry)),
        ((step, Effort(Level.PLAIN)) for step in guessed),
        ((step, effort) for step in _renormalised(inquiry)),
        ((step, effort) for step in _from_sets(judge, inquiry)),
    )
    for step, allowed in attempts:
        if step not in tried and (found := judge.checked(inquiry, step, allowed)):
            return found
        tried.add(step)
    for step in itertools.islice(doubtful, MOST_GUESSES):
        _show_inverses(judge, inquiry, step, effort)
        for found in judge.well_formed(inquiry, step):
            if judge.validity.holds(found.obligations, effort, written=False):
                return found
    return None


def known_steps(inquiry: Inquiry) -> Iterator[Step]:
    low, term = inquiry.low, inquiry.derivation.term
    yield from _of_values(low, [term(truth) for truth in truths_of(low)])
    if isinstance(low, Like) and (test := term(low.condition)):
        yield Step(low, test=(low.variable, test))


def guessed_steps(judge: Judge, inquiry: Inquiry, tried: Container[Step]) -> Iterator[Step]:
    truths, seen = truths_of(inquiry.low), set[Step]()
    for values in guesses(inquiry.derivation, truths):
        for step in _of_values(inquiry.low, values):
            new = step not in seen and step not in tried
            seen.add(step)
            right = conjoin(map(equal, map(inquiry.truth.of, step.values), truths))
            if new and not judge.doubts(right):
                yield step


def _show_inverses(judge: Judge, inquiry: Inquiry, step: Step, effort: Effort) -> None:
    """Prove first that the step undoes each answer. That leaves little of its own proof."""
    used = set(subterms(*step.values))
    for actual, known, _ in inquiry.derivation.heard:
        for inner, value in reversed(undone(inquiry.derivation, actual, known).items()):
            if value in used and value is not known and value not in step.values:
                same = equal(inquiry.truth.of(value), inner)
                lemma = Obligation("an answer is undone", tuple(inquiry.assumptions), same)
                if not judge.doubts(same) and judge.validity.holds([lemma], effort):
                    break


def _renormalised(inquiry: Inquiry) -> Iterator[Step]:
    derivation = inquiry.derivation
    forms = map(derivation.normal, truths_of(inquiry.low))
    yield from _of_values(inquiry.low, [derivation.term(form) for form in forms])


def _from_sets(judge: Judge, inquiry: Inquiry) -> Iterator[Step]:
    """Widen, intersect, or take the members."""
    low = inquiry.low
    if isinstance(low, Like):
        tests = [
            build(Op.HAS, var(symbol), var(low.variable))
            for symbol, member in (*inquiry.sets(Like), *inquiry.sets(Listed))
            if join(member.sort, low.sort) and truths_of(member) == (low.subject,)
        ]
        own = filter(None, map(inquiry.derivation.term, conjuncts(low.condition)))
        if tests:
            yield Step(low, test=(low.variable, conjoin([*tests, *own])))
    if any(inquiry.sets(Listed)):
        steps = Abstraction(inquiry, members_only=True).steps(with_assumptions=False)
        yield from (step for step in steps if not _depends_on_the_members(judge, inquiry, step))


def _depends_on_the_members(judge: Judge, inquiry: Inquiry, step: Step) -> bool:
    """Whether a step seems to go wrong for some choice among the members of sets."""
    if not isinstance(step.member, Element):
        return False
    right = inquiry.truth.of(implies(step.fits, equal(step.values[0], step.member.term)))
    members = {symbol: truths_of(member) for symbol, member in inquiry.sets(Listed)}
    choices = itertools.product(*(members[u.among] for u in step.unknowns if u.among))
    symbols = [unknown.symbol for unknown in step.unknowns]
    return any(
        judge.doubts(substitute(right, dict(zip(symbols, choice, strict=False))))
        for choice in itertools.islice(choices, MOST_GUESSES)
    )


def _of_values(low: Member, values: Sequence[Term | None]) -> Iterator[Step]:
    fitted = [
        value and as_sort(value, t.sort) for value, t in zip(values, truths_of(low), strict=True)
    ]
    if None not in fitted:
        yield Step(low, tuple(filter(None, fitted)))
