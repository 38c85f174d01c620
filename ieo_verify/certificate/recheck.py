"""Validating a certificate, with no search and no z3.

The spec is loaded again from its stored text. What each claim demands, each obligation and each
status is worked out from that spec; the file supplies only verdicts and their evidence.
"""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Iterable

from ..core.demands import Decision, Demand, demands, overall
from ..core.errors import InputError
from ..core.evidence import Proved, Reason, Refuted, RuleTree, Scope, Unknown, Verdict
from ..core.spec import Claim, Condition, Diagram, Reading, Spec
from ..kernel.errors import Rejected, Undecided
from ..logic.obligations import Obligation, of_condition
from .envelope import opened, stored_spec
from .fields import Field, Malformed
from .findings import ClaimFindings, Finding, Recheck, RunFindings, Standing
from .obligations import condition_subject, contradiction, of_verdict, of_world, verdict_subject
from .read_evidence import Evidence, read_structure, read_world
from .read_terms import Vocabulary
from .solver import Cvc5, cvc5_version

_FLAWS = (Malformed, Rejected, Undecided, RecursionError)


def recheck(path: str | os.PathLike[str], timeout: float = 10.0) -> Recheck:
    """Raises InputError if the file is no certificate. `timeout` limits one call to cvc5."""
    runs, version = opened(path), cvc5_version()
    with contextlib.closing(Cvc5(timeout)) as solver:
        judge = _Judge(solver if version else None)
        return Recheck(tuple(_run(judge, run) for run in runs), version)


class _Judge:
    def __init__(self, solver: Cvc5 | None) -> None:
        self._solver = solver
        self._known: dict[object, bool | None] = {}

    def shows(self, obligation: Obligation) -> bool | None:
        key = (obligation.premises, obligation.goal)
        if key not in self._known and self._solver is not None:
            self._known[key] = self._solver.shows(obligation)
        return self._known.get(key)

    def finding(self, subject: str, work: Callable[[], Iterable[Obligation]]) -> Finding:
        shown: list[str] = []
        unchecked: list[str] = []
        try:
            for obligation in work():
                answer = self.shows(obligation)
                if answer is False:
                    raise Rejected(f"cvc5 finds that this does not follow: {obligation.label}")
                (shown if answer else unchecked).append(obligation.label)
        except _FLAWS as error:
            return Finding(subject, flaw=_cause(error))
        return Finding(subject, tuple(shown), tuple(unchecked))


def _cause(error: Exception) -> str:
    return "it is nested too deeply" if isinstance(error, RecursionError) else str(error)


def _run(judge: _Judge, field: Field) -> RunFindings:
    name = field.path
    try:
        keys = ("file", "sources", "set", "reading", "world", "checks", "symbols", "terms")
        file, sources, settings, default, world, checks, symbols, terms = field.record(*keys)
        name, reading = file.text(), default.member_of(Reading)
        spec, notes = stored_spec(file, sources, settings)
        words = Vocabulary(spec, symbols, terms)
        if len(checks.items()) != len(spec.claims):
            checks.refuse(f"{len(checks.items())} checks for {len(spec.claims)} claims")
    except InputError as error:
        return RunFindings(name, (Finding("the spec", flaw=f"it does not load:\n{error}"),))
    except _FLAWS as error:
        return RunFindings(name, (Finding("the certificate's form", flaw=_cause(error)),))

    groundwork = [_condition(judge, spec, condition) for condition in spec.conditions]
    consistency = _consistency(judge, words, world)
    return RunFindings(
        name,
        (*groundwork, *([consistency] if consistency else [])),
        tuple(
            _claim(judge, words, claim, claim.reading or reading, entry)
            for claim, entry in zip(spec.claims, checks.items(), strict=True)
        ),
        tuple((name, str(value)) for name, value in spec.constants.items()),
        tuple(assumption.text for assumption in spec.assumptions),
        consistency.standing is Standing.VALID if consistency else not spec.assumptions,
        notes,
    )


def _condition(judge: _Judge, spec: Spec, condition: Condition) -> Finding:
    return judge.finding(condition_subject(condition), lambda: [of_condition(spec, condition)])


def _consistency(judge: _Judge, words: Vocabulary, field: Field) -> Finding | None:
    """Assumptions that admit no world prove everything. None: it is not known whether they do."""
    spec, subject = words.spec, "the assumptions admit a world"

    def stored() -> Iterable[Obligation]:
        shared, values = field.record("structure", "values")
        structure = read_structure(words, shared)
        return of_world(spec, structure, read_world(words, values, structure))

    if field.value is not None:
        return judge.finding(subject, stored)
    if spec.assumptions and judge.shows(contradiction(spec)):
        return Finding(subject, flaw="cvc5 finds that they contradict each other")
    return None


def _claim(
    judge: _Judge, words: Vocabulary, claim: Claim | Diagram, reading: Reading, field: Field
) -> ClaimFindings:
    findings: list[Finding] = []
    status = "unknown"
    try:
        name, stated_reading, stated_status, entries = field.record(
            "name", "reading", "status", "decisions"
        )
        name.confirm(claim.title)
        stated_reading.confirm(reading)
        wanted = demands(claim)
        decisions = [
            Decision(demand, _verdict(words, demand, reading, entry))
            for demand, entry in zip(wanted, entries.items(len(wanted)), strict=True)
        ]
        status = overall(decision.status for decision in decisions)
        stated_status.confirm(status, "the evidence")
        findings += filter(None, (_decision(judge, words.spec, each) for each in decisions))
    except _FLAWS as error:
        findings.append(Finding("the certificate's form", flaw=_cause(error)))
    return ClaimFindings(claim.title, claim.span.line, reading, status, tuple(findings))


def _decision(judge: _Judge, spec: Spec, decision: Decision) -> Finding | None:
    demand, verdict = decision.demand, decision.verdict
    if isinstance(verdict, Unknown):
        return None
    return judge.finding(verdict_subject(decision), lambda: of_verdict(spec, demand, verdict))


def _verdict(words: Vocabulary, demand: Demand, reading: Reading, field: Field) -> Verdict:
    """The verdict and the reading say which kind of evidence there must be."""
    entries, evidence = field.entries(), Evidence(words, demand.low.shape, demand.high.shape)

    def parts(*keys: str) -> tuple[Field, ...]:
        low, high, _, *rest = field.record("low", "high", "verdict", *keys)
        low.confirm(demand.low.text)
        high.confirm(demand.high.text)
        return tuple(rest)

    def tree(field: Field, holds: bool) -> RuleTree:
        root = evidence.rules(field)
        if root.holds is not holds:
            field.refuse("the last rule contradicts the verdict")
        return root

    literal = reading is Reading.LITERAL
    match entries["verdict"].value if "verdict" in entries else None:
        case Proved.verdict:
            used, proof = parts("assumptions", "rules" if literal else "witness")
            assumed = used.each(lambda each: each.entry_of(words.spec.assumptions, "assumption"))
            scope = Scope(reading, assumptions=assumed)
            return Proved(tree(proof, True) if literal else evidence.witness(proof), scope)
        case Refuted.verdict if literal:
            return Refuted(tree(parts("rules")[0], False), Scope(reading))
        case Refuted.verdict if "family" in entries:
            return Refuted(evidence.family(*parts("family")), Scope(reading))
        case Refuted.verdict:
            return Refuted(evidence.counterexample(*parts("counterexample")), Scope(reading))
        case Unknown.verdict:
            parts()
            return Unknown(Reason.INCOMPLETE, "", Scope(reading))
    field.refuse("expected a verdict: proved, refuted or unknown")
