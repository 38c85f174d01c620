"""Finding a solve step that is right, and making it as plain and as cheap as it can be."""

from __future__ import annotations

import itertools
from dataclasses import replace

from ...core.evidence import Call, Step, calls_for
from ...core.formulas import conjuncts, connected
from ...core.shapes import (
    queries_of,
    terms_of,
)
from ...core.terms import Op, subterms
from ...logic.flatten import count_entries
from ...smt.effort import Effort
from .judge import Judge
from .plain_steps import MOST_GUESSES, guessed_steps
from .queries import Inquiry
from .reduction import Reduction
from .solve_step import Abstraction, narrowed

MOST_INDICES = 150  # combinations of them, at which a solve step may ask
_MOST_DROPPED = 40
_MOST_SOFTMAXES = 4  # a problem with more is slow even to write down, and z3 does not solve it
_CHEAP_LENGTH = 5  # over longer vectors, calls are dropped only until two have proved to be needed


def solved_in_rounds(judge: Judge, inquiry: Inquiry, effort: Effort) -> Reduction | None:
    """From as few rounds of queries as will do."""
    near = connected(inquiry.assumptions, terms_of(inquiry.low, *inquiry.high))
    tried: set[Step] = set()
    for number, _ in enumerate(inquiry.rounds(wide=True, most=MOST_INDICES)):
        unasked = not number and not inquiry.answers and any(map(queries_of, inquiry.high))
        if unasked or judge.falls_short(inquiry, inquiry.answers.values()):
            continue
        found = solved_step(judge, inquiry, effort, tried, assuming=False)
        # The assumptions may also save calls.
        if near and (found is None or (effort.thrifty and found.step.solves and found.calls > 1)):
            other = solved_step(judge, inquiry, effort, tried, assuming=True)
            found = min(filter(None, (found, other)), key=lambda each: each.calls, default=None)
        if found is not None:
            return found
    return None


def solved_step(
    judge: Judge, inquiry: Inquiry, effort: Effort, tried: set[Step], *, assuming: bool
) -> Reduction | None:
    for step in Abstraction(inquiry, members_only=False).steps(with_assumptions=assuming):
        feasible = sum(term.op is Op.SOFTMAX for term in subterms(step.fits)) <= _MOST_SOFTMAXES
        if feasible and step not in tried and (found := judge.checked(inquiry, step, effort)):
            tried.add(step)
            with judge.validity.solver.rationed(Effort()):
                readable = _readable(judge, inquiry, found)
                return readable or (_thrifty(judge, inquiry, found) if effort.thrifty else found)
        tried.add(step)
    return None


def _readable(judge: Judge, inquiry: Inquiry, solved: Reduction) -> Reduction | None:
    for step in itertools.islice(guessed_steps(judge, inquiry, ()), MOST_GUESSES):
        for found in judge.well_formed(inquiry, step):
            if judge.validity.holds_as_easily(found.obligations, solved.obligations):
                return found
    return None


def _thrifty(judge: Judge, inquiry: Inquiry, found: Reduction) -> Reduction:
    """The same solve step without each call that it can do without."""
    calls = calls_for(found.answers)
    costly = any(count_entries(t) > _CHEAP_LENGTH for t in subterms(*terms_of(*inquiry.high)))
    patience = 1 if costly else len(calls)
    for call in reversed(calls) if 1 < len(calls) <= _MOST_DROPPED else ():
        fewer = _without(judge, call, inquiry, found)
        found, patience = fewer or found, patience - (not fewer)
        if patience < 0:
            break
    return found


def _without(judge: Judge, call: Call, inquiry: Inquiry, found: Reduction) -> Reduction | None:
    dropped = {answer.symbol for answer in call.answers}
    kept = (replace(u, among=None) if u.among in dropped else u for u in found.step.unknowns)
    facts = [fact for fact in conjuncts(found.step.fits) if dropped.isdisjoint(fact.free)]
    step = narrowed(replace(found.step, unknowns=tuple(kept)), facts)
    for fewer in judge.well_formed(inquiry, step) if step != found.step else ():
        if judge.falls_short(inquiry, fewer.answers):
            return None
        if judge.validity.holds_as_easily(fewer.obligations, found.obligations):
            return fewer
    return None
