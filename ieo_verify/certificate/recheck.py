"""Validating a certificate, with no z3 and no search for evidence.

The spec is loaded again from its stored text. What each claim demands, each obligation and each
status is worked out from that spec; the file supplies only evidence and lemmas, for the gate.
"""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from ..core.demands import Demand, demands, overall, status_of
from ..core.errors import InputError
from ..core.evidence import Bridge, Evidence, Lemma, Proofs, Proved, Refuted, Unknown
from ..core.evidence.history import StandIn
from ..core.formulas import conjoin, negate
from ..core.spec import Assumption, Claim, Condition, Diagram, Reading, Side
from ..core.terms import FALSE, TRUE
from ..deadline import tick, until_deadline
from ..kernel.errors import Rejected, Undecided, require
from ..kernel.history.stand_ins import spans
from ..logic.certify import Gate, Unshown
from ..logic.flatten import TooLarge
from ..logic.knowledge import assumed
from ..logic.lemmas import premises_of
from ..logic.obligations import Obligation, of_condition
from .chance import ChanceReader
from .envelope import opened, stored_spec
from .fields import Field, Malformed
from .findings import ClaimFindings, Finding, Recheck, RunFindings
from .history import HistoryReader
from .read_bounds import BoundReader
from .read_evidence import EvidenceReader, read_structure, read_world
from .read_terms import Vocabulary
from .run import WORLD_SUBJECT, condition_subject, verdict_subject
from .solver import Cvc5, cvc5_version

_FLAWS = (Malformed, Rejected, Undecided, RecursionError)


def recheck(path: str | os.PathLike[str], timeout: float = 10.0) -> Recheck:
    """Raises InputError if the file is no certificate. `timeout` limits one call to cvc5."""
    (version, runs), installed = opened(path), cvc5_version()
    solver = Cvc5(timeout)
    found = (_run(run, version, solver, usable=bool(installed)) for run in runs)
    return Recheck(tuple(found), installed)


@dataclass(frozen=True)
class _Statement:
    """What a certificate says of one pair."""

    demand: Demand
    verdict: str
    evidence: Evidence | None = None
    assumptions: tuple[Assumption, ...] = ()
    every_size: tuple[str, ...] = ()


class _Judge:
    """The gate for one run, with cvc5 as its solver. Stored proofs are tried first."""

    def __init__(
        self, words: Vocabulary, stored: Sequence[Lemma], solver: Cvc5, usable: bool
    ) -> None:
        self.words, self._solver, self._usable = words, solver, usable
        self._stored = [(proof, set(premises_of(proof))) for proof in stored]
        self.gate = Gate(words.spec, self._proofs, solver.is_unsat)

    def _proofs(self, obligation: Obligation) -> Iterator[Lemma]:
        if self._usable:
            stated = {*obligation.premises, negate(obligation.goal)}
            yield from (proof for proof, premises in self._stored if premises <= stated)
            yield from self._solver.proofs(obligation)

    def finding(self, subject: str, work: Callable[[], Proofs]) -> Finding:
        with until_deadline():
            tick()
            return self._finding(subject, work)
        return Finding(subject, unchecked=("the evidence, as the deadline passed",))

    def _finding(self, subject: str, work: Callable[[], Proofs]) -> Finding:
        try:
            return Finding(subject, tuple(label for label, _ in work()))
        except Unshown as error:
            for obligation in error.left:
                if obligation in self._solver.denied:
                    flaw = f"cvc5 finds that this does not follow: {obligation.label}"
                    return Finding(subject, flaw=flaw)
            shown = tuple(label for label, _ in error.shown)
            return Finding(subject, shown, tuple(each.label for each in error.left))
        except _FLAWS as error:
            return Finding(subject, flaw=_cause(error))

    def stored_proofs(self) -> Finding | None:
        """A false lemma is a flaw, even if the verdicts could do without it."""
        for number, (proof, _) in enumerate(self._stored if self._usable else ()):
            doubts = self._solver.doubts
            try:
                with until_deadline():
                    ends = self.gate.checker.conclusion(proof)
                    require(ends is FALSE, "it ends in no contradiction")
            except (*_FLAWS, TooLarge) as error:
                if self._solver.doubts == doubts:
                    return Finding(f"proofs[{number}]", flaw=_cause(error))
        return None

    def condition(self, condition: Condition) -> Finding:
        wanted = [of_condition(self.words.spec, condition)]
        return self.finding(condition_subject(condition), lambda: self.gate.discharge(wanted))

    def consistency(self, field: Field) -> Finding | None:
        """Assumptions that admit no world prove everything. None: it is not known if they do."""

        def stored() -> Proofs:
            shared, values = field.record("structure", "values")
            structure = read_structure(self.words, shared)
            return self.gate.admit(structure, read_world(self.words, values, structure))

        if field.value is not None:
            return self.finding(WORLD_SUBJECT, stored)
        denial = negate(conjoin(assumed(self.words.spec.assumptions)))
        with until_deadline(), contextlib.suppress(Unshown):
            self.gate.discharge([Obligation("the assumptions contradict each other", (), denial)])
            return Finding(WORLD_SUBJECT, flaw="cvc5 finds that they contradict each other")
        return None

    def statement(self, stated: _Statement, evidence: Evidence, reading: Reading) -> Finding:
        low, high, doubts = stated.demand.low.shape, stated.demand.high.shape, self._solver.doubts

        def certified() -> Proofs:
            verdict = self.gate.certify(low, high, evidence, reading, stated.assumptions)
            require(verdict.verdict == stated.verdict, "the evidence contradicts the verdict")
            for name in stated.every_size:
                if name not in verdict.scope.every_size:
                    wanted = Obligation(f"it holds for every size of {name[:60]}", (), TRUE)
                    # The more general proof may be one that cvc5 gave up on.
                    require(self._solver.doubts > doubts, f"nothing shows that {wanted.label}")
                    raise Unshown(verdict.proofs, [wanted])
            return verdict.proofs

        found = self.finding(verdict_subject(stated.demand, stated.verdict), certified)
        return found if found.flaw else replace(found, every_size=stated.every_size)


def _cause(error: Exception) -> str:
    """Never empty: a finding with no flaw is valid."""
    if isinstance(error, RecursionError):
        return "it is nested too deeply"
    return str(error) or "it is too large"


def _run(field: Field, version: int, solver: Cvc5, *, usable: bool) -> RunFindings:
    name = field.path
    try:
        keys = ("file", "sources", "set", "reading", "world", "checks", "symbols", "terms")
        later = ("lemmas", "proofs") * (version > 1)
        file, sources, settings, default, world, checks, *tables = field.record(*keys, *later)
        name, reading = file.text(), default.member_of(Reading)
        spec, notes = stored_spec(file, sources, settings)
        words, stored = Vocabulary(spec, *tables[:2]), list[Lemma]()
        if later:
            lemmas = words.lemmas(tables[2])
            stored += tables[3].each(lambda each: each.entry_of(lemmas, "lemma"))
        if len(checks.items()) != len(spec.claims):
            checks.refuse(f"{len(checks.items())} checks for {len(spec.claims)} claims")
        judge = _Judge(words, stored, solver, usable)
    except InputError as error:
        return RunFindings(name, (Finding("the spec", flaw=f"it does not load:\n{error}"),))
    except _FLAWS as error:
        return RunFindings(name, (Finding("the certificate's form", flaw=_cause(error)),))

    groundwork = [
        judge.stored_proofs(),
        *map(judge.condition, spec.conditions),
        judge.consistency(world),
    ]
    return RunFindings(
        name,
        tuple(filter(None, groundwork)),
        tuple(
            _claim(judge, claim, claim.reading or reading, entry, version)
            for claim, entry in zip(spec.claims, checks.items(), strict=True)
        ),
        tuple((name, str(value)) for name, value in spec.constants.items()),
        tuple(assumption.text for assumption in spec.assumptions),
        judge.gate.consistent or (world.value is None and not spec.assumptions),
        notes,
    )


def _claim(
    judge: _Judge, claim: Claim | Diagram, reading: Reading, field: Field, version: int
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
        statements = [
            _statement(judge.words, demand, reading, entry, version)
            for demand, entry in zip(wanted, entries.items(len(wanted)), strict=True)
        ]
        status = overall(status_of(each.demand, each.verdict) for each in statements)
        stated_status.confirm(status, "the evidence")
        findings += (judge.statement(s, s.evidence, reading) for s in statements if s.evidence)
    except _FLAWS as error:
        findings.append(Finding("the certificate's form", flaw=_cause(error)))
    return ClaimFindings(claim.title, claim.span.line, reading, status, tuple(findings))


def _bridged(
    words: Vocabulary, demand: Demand, reading: Reading, field: Field, version: int
) -> _Statement:
    """The other entries are about the pair with the stand-in."""
    entries = field.entries()
    named, side, link = entries.pop("bridge").record("stand_in", "lower", "link")
    kind, lower = named.member_of(StandIn), side.flag()
    above = lower == (entries["verdict"].value == Proved.verdict)
    linked, (low, high) = spans(
        words.spec.cells, demand.low.shape, demand.high.shape, kind, lower, above
    )
    inner = replace(demand, low=Side(demand.low.text, low), high=Side(demand.high.text, high))
    others = Field({key: entry.value for key, entry in entries.items()}, field.path)
    rest = _statement(words, inner, reading, others, version)
    assert rest.evidence is not None
    bridge = Bridge(
        lower, above, kind, HistoryReader(words, *linked).simulator(link), rest.evidence
    )
    return replace(rest, demand=demand, evidence=bridge)


def _statement(
    words: Vocabulary, demand: Demand, reading: Reading, field: Field, version: int
) -> _Statement:
    """The verdict and the reading say which kind of evidence there must be."""
    entries, read = field.entries(), EvidenceReader(words, demand.low.shape, demand.high.shape)

    def parts(*keys: str) -> tuple[Field, ...]:
        low, high, _, *rest = field.record("low", "high", "verdict", *keys)
        low.confirm(demand.low.text)
        high.confirm(demand.high.text)
        return tuple(rest)

    literal, chance = reading is Reading.LITERAL, ChanceReader(words, read.low, read.high)
    match entries["verdict"].value if "verdict" in entries else None:
        case Proved.verdict | Refuted.verdict if "bridge" in entries:
            return _bridged(words, demand, reading, field, version)
        case Proved.verdict if "stateful" in entries or "simulation" in entries:
            kind = "stateful" if "stateful" in entries else "simulation"
            used, proof, names = parts("assumptions", kind, "every_size")
            history = HistoryReader(words, read.low, read.high)
            return _Statement(
                demand,
                Proved.verdict,
                history.simulator(proof) if kind == "stateful" else chance.simulation(proof),
                used.each(lambda each: each.entry_of(words.spec.assumptions, "assumption")),
                names.each(Field.text),
            )
        case Refuted.verdict if "divergence" in entries:
            return _Statement(demand, Refuted.verdict, chance.divergence(*parts("divergence")))
        case Refuted.verdict if "wager" in entries:
            return _Statement(demand, Refuted.verdict, chance.wager(*parts("wager")))
        case Refuted.verdict if "game" in entries:
            strategy = HistoryReader(words, read.low, read.high).strategy(*parts("game"))
            return _Statement(demand, Refuted.verdict, strategy)
        case Proved.verdict:
            later = ["every_size"] * (version > 1)
            used, proof, *sizes = parts("assumptions", "rules" if literal else "witness", *later)
            return _Statement(
                demand,
                Proved.verdict,
                read.rules(proof) if literal else read.witness(proof),
                used.each(lambda each: each.entry_of(words.spec.assumptions, "assumption")),
                tuple(name.text() for names in sizes for name in names.items()),
            )
        case Refuted.verdict if literal:
            return _Statement(demand, Refuted.verdict, read.rules(*parts("rules")))
        case Refuted.verdict if "family" in entries:
            return _Statement(demand, Refuted.verdict, read.family(*parts("family")))
        case Refuted.verdict if "bound" in entries:
            return _Statement(demand, Refuted.verdict, BoundReader(words).bound(*parts("bound")))
        case Refuted.verdict:
            return _Statement(
                demand, Refuted.verdict, read.counterexample(*parts("counterexample"))
            )
        case Unknown.verdict:
            parts()
            return _Statement(demand, Unknown.verdict)
    field.refuse("expected a verdict: proved, refuted or unknown")
