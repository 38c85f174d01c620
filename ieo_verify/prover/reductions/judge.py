"""Trying a step: its form, a quick look at some numbers, and the solver."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from ...core.evidence import Answer, Step
from ...core.shapes import (
    Like,
    terms_of,
)
from ...core.terms import TRUE, Role, Term, var
from ...core.traversal import symbols_of
from ...lemmas.normal import Normaliser
from ...logic.knowledge import asked_at
from ...smt.effort import Effort, Level
from ...smt.validity import Validity
from ..counterexamples.search import Refuter
from .queries import Asking, Inquiry
from .reduction import Reduction, well_formed
from .stages import has_choices


class Judge:
    """What it accepts still has to pass the gate."""

    def __init__(self, validity: Validity, refuter: Refuter, normal: Normaliser) -> None:
        self.validity = validity
        self.refuter = refuter
        self._normal = normal

    def doubts(self, formula: Term) -> bool:
        return self._normal(formula) is not TRUE and self.refuter.doubts(formula)

    def checked(self, inquiry: Inquiry, step: Step, effort: Effort) -> Reduction | None:
        candidates = self.well_formed(inquiry, step)
        return next((c for c in candidates if self.validity.holds(c.obligations, effort)), None)

    def well_formed(self, inquiry: Inquiry, step: Step) -> Iterator[Reduction]:
        """The step, with the values that Low hands over and without."""
        spec, member, heard = self.validity.spec, step.member, inquiry.answers.values()
        steps = [step]
        if isinstance(member, Like) and member.exposed:
            handed_over = tuple(map(inquiry.derivation.term, member.exposed))
            steps.insert(0, replace(step, exposed=handed_over))
        found = (
            well_formed(spec, s, heard, inquiry.high, inquiry.asking) for s in dict.fromkeys(steps)
        )
        return filter(None, found)

    def falls_short(self, inquiry: Inquiry, answers: Iterable[Answer]) -> bool:
        """Whether two worlds agree in these answers, and differ in Low."""
        if not has_choices(inquiry.high) and inquiry.asking is not Asking.ONCE:
            return False
        queries = inquiry.truth.queries
        heard = [asked_at(answer.member, queries[answer.symbol]) for answer in answers]
        picked = symbols_of(terms_of(*heard), Role.ARBITRARY)
        heard = [asked_at(m, {s: var(replace(s, role=Role.QUERY)) for s in picked}) for m in heard]
        return bool(
            self.refuter.refute(inquiry.low, tuple(dict.fromkeys(heard)), Effort(Level.QUICK))
        )
