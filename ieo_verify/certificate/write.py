"""Writing a certificate. Nothing here is trusted: `recheck` believes none of it."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

from ..core.demands import Check, Decision
from ..core.errors import InputError
from ..core.evidence import (
    Answer,
    Bridge,
    ChanceProof,
    ChanceRefutation,
    Counterexample,
    Evidence,
    Family,
    Halving,
    Lemma,
    Loop,
    Proved,
    RuleTree,
    StatefulSimulator,
    Step,
    Unknown,
    Witness,
)
from ..core.evidence.bounds import Adversary, Argument, Counting, Exhaustion, LowerBound
from ..core.evidence.history import UserStrategy
from ..core.files import write_whole
from ..core.runs import Runs
from ..core.shapes import Member, Shape, members, subshapes
from ..core.sorts import BOOL, REAL, Enumeration, Sort, Vector, as_written
from ..core.spec import Side
from ..core.terms import Op, Role, Symbol, Term, subterms
from ..core.worlds import Structure, Table, Value
from ..kernel.history.stand_ins import spans
from ..kernel.reals import as_term
from ..kernel.rules import bare
from ..logic.lemmas import steps
from .history import simulator_data, strategy_data
from .run import FORMAT, VERSION, Run

Json = dict[str, Any]


def write_certificate(path: str | os.PathLike[str], runs: Sequence[Run]) -> None:
    """Write the specs' texts and the evidence for every verdict. Raises InputError."""
    try:
        content = (_laid_out(certificate(runs), "") + "\n").encode()
    except UnicodeEncodeError:
        raise InputError(f"{path}: cannot write: a spec's file name is not Unicode text") from None
    write_whole(path, content)


def certificate(runs: Sequence[Run]) -> Json:
    return {"format": FORMAT, "version": VERSION, "runs": [_Writer(run).data() for run in runs]}


def _laid_out(data: Any, indent: str) -> str:
    """JSON with short entries on one line, so that a person can read it and diff it."""
    flat = json.dumps(data, ensure_ascii=False)
    if len(flat) + len(indent) <= 100 or not isinstance(data, dict | list) or not data:
        return flat
    inner = indent + " "
    if isinstance(data, list):
        lines = [inner + _laid_out(item, inner) for item in data]
    else:
        lines = [f"{inner}{_laid_out(k, '')}: {_laid_out(v, inner)}" for k, v in data.items()]
    return flat[0] + "\n" + ",\n".join(lines) + "\n" + indent + flat[-1]


def _number(value: int | Fraction) -> int | str:
    return int(value) if value.denominator == 1 else str(value)


def _by_name(entries: Mapping[Any, Any]) -> list[tuple[Any, Any]]:
    return sorted(entries.items(), key=lambda entry: entry[0].name)


class _Writer:
    """Numbers each symbol and term of a run when it is first used."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.symbols: dict[Symbol, int] = {}
        self.terms: dict[Term, int] = {}
        self.rows: list[list[Any]] = []
        self.lemmas: dict[Lemma, int] = {}

    def data(self) -> Json:
        run, world = self.run, None
        if run.world is not None:
            world = {"structure": self.structure(run.world[0]), "values": self.values(run.world[1])}
        checks = [self.check(check) for check in run.checks]
        roots = dict.fromkeys(proof for *_, proofs in run.proofs() for _, proof in proofs)
        for lemma in (lemma for root in roots for lemma in steps(root)):
            self.lemmas.setdefault(lemma, len(self.lemmas))
        lemmas = [self.lemma(lemma) for lemma in self.lemmas]
        return {
            "file": os.path.basename(run.file),
            "sources": run.sources.texts,
            "set": {name: _number(value) for name, value in run.overrides.items()},
            "reading": str(run.reading),
            "world": world,
            "checks": checks,
            "proofs": [self.lemmas[root] for root in roots],
            "lemmas": lemmas,
            "symbols": [self.declaration(symbol) for symbol in self.symbols],
            "terms": self.rows,
        }

    def lemma(self, lemma: Lemma) -> list[Any]:
        given = [self.lemmas[each] for each in lemma.given]
        return [lemma.rule, given, list(map(self.term, lemma.terms))]

    def declaration(self, symbol: Symbol) -> str | Json:
        if self.run.spec.symbols.get(symbol.name) == symbol:
            return symbol.name
        sort, role = as_written(symbol.sort), str(symbol.role)
        data = {"name": symbol.name, "sort": sort, "role": role, "copy": symbol.copy}
        return data | ({"denies": self.terms[symbol.denies]} if symbol.denies else {})

    def check(self, check: Check) -> Json:
        return {
            "name": check.claim.title,
            "reading": str(check.reading),
            "status": str(check.status),
            "decisions": [self.decision(decision) for decision in check.decisions],
        }

    def decision(self, decision: Decision) -> Json:
        low, high, verdict = decision.demand.low, decision.demand.high, decision.verdict
        data: Json = {"low": low.text, "high": high.text, "verdict": verdict.verdict}
        if isinstance(verdict, Unknown):
            return data
        if isinstance(verdict, Proved):
            used, stated = set(verdict.scope.assumptions), self.run.spec.assumptions
            data["assumptions"] = [i for i, each in enumerate(stated) if each in used]
            data["every_size"] = list(verdict.scope.every_size)
        evidence: Evidence = (
            verdict.witness if isinstance(verdict, Proved) else verdict.counterexample
        )
        if isinstance(evidence, Bridge):
            spec = self.run.spec
            linked, rest = spans(
                spec.cells, low.shape, high.shape, evidence.kind, evidence.lower, evidence.above
            )
            link = simulator_data(self, spec, evidence.link, *linked)
            data["bridge"] = {"stand_in": str(evidence.kind), "lower": evidence.lower, "link": link}
            low, high, evidence = Side(low.text, rest[0]), Side(high.text, rest[1]), evidence.rest
        match evidence:
            case Witness() as witness:
                data["witness"] = self.witness(witness, low.shape, high.shape)
            case Counterexample() as counterexample:
                data["counterexample"] = self.counterexample(counterexample, low.shape, high.shape)
            case Family() as family:
                data["family"] = self.family(family)
            case LowerBound() as bound:
                data["bound"] = self.bound(bound)
            case StatefulSimulator() as found:
                spec = self.run.spec
                data["stateful"] = simulator_data(self, spec, found, low.shape, high.shape)
            case UserStrategy() as strategy:
                data["game"] = strategy_data(self, strategy)
            case ChanceProof() | ChanceRefutation() as drawn:
                from .chance import written

                data |= written(self, low.shape, high.shape, drawn)
            case RuleTree() as tree:
                data["rules"] = self.rules(tree, low.shape, high.shape)
        return data

    def symbol(self, symbol: Symbol) -> int:
        return self.symbols.setdefault(symbol, len(self.symbols))

    def term(self, root: Term) -> int:
        for term in subterms(root, enter=lambda term: term not in self.terms):
            if term not in self.terms:
                if term.op is Op.SYMBOL and term.ref.denies:
                    self.term(term.ref.denies)
                for equation in term.ref.equations if term.op is Op.ROOT else ():
                    self.term(equation)
                self.terms[term] = len(self.rows)
                arguments = [self.terms[arg] for arg in term.args]
                self.rows.append(
                    [str(term.op), as_written(term.sort), arguments, self.detail(term)]
                )
        return self.terms[root]

    def detail(self, term: Term) -> Any:
        match term.op:
            case Op.VALUE:
                return self.value(term.ref, term.sort)
            case Op.SYMBOL | Op.FORALL:
                return self.symbol(term.ref)
            case Op.APPLY:
                return term.ref.name
            case Op.ROOT:
                return {
                    "equations": list(map(self.term, term.ref.equations)),
                    "near": [self.value(number, REAL) for number in term.ref.near],
                    "radius": self.value(term.ref.radius, REAL),
                    "coordinate": term.ref.coordinate,
                }
        return term.ref

    def value(self, value: Value, sort: Sort) -> Any:
        if isinstance(sort, Vector) and isinstance(value, Runs):
            return {"runs": [[self.value(v, sort.item), n, step] for v, n, step in value.runs]}
        if isinstance(sort, Vector):
            return [self.value(entry, sort.item) for entry in value]
        if isinstance(sort, Enumeration):
            return sort.members[value]
        if sort == BOOL:
            return bool(value)
        if isinstance(value, int | Fraction):
            return _number(value)
        return {"term": self.term(as_term(value))}

    def values(self, values: Mapping[Symbol, Value]) -> Json:
        return {
            symbol.name: [self.value(each, symbol.sort) for each in value]
            if symbol.role is Role.DECOYS
            else self.value(value, symbol.sort)
            for symbol, value in _by_name(values)
        }

    def patterns(self, terms: Mapping[Symbol, Term]) -> Json:
        return {symbol.name: self.term(term) for symbol, term in _by_name(terms)}

    def structure(self, structure: Structure) -> Json:
        return {
            "sizes": dict(sorted(structure.sizes.items())),
            "functions": {
                function.name: self.table(table, (*function.parameters, function.result))
                for function, table in _by_name(structure.tables)
            },
            "publics": self.values(structure.publics),
        }

    def table(self, table: Table, sorts: Sequence[Sort]) -> Json:
        return {
            "rows": [list(map(self.value, (*row, out), sorts)) for row, out in table.rows.items()],
            "otherwise": table.otherwise and self.term(table.otherwise),
        }

    def counterexample(self, found: Counterexample, low: Shape, high: Shape) -> Json:
        outsider, leaf = found.outsider, bare(high)
        if outsider is not None and isinstance(leaf, Member):
            outsider = self.value(outsider, leaf.sort)
        return {
            "structure": self.structure(found.structure),
            "actual": self.values(found.actual),
            "other": self.values(found.other),
            "query": self.values(found.query),
            "member": members(low).index(found.member),
            "outsider": outsider,
        }

    def family(self, family: Family) -> Json:
        return {
            "structure": self.structure(family.structure),
            "base": self.values(family.base),
            "count": family.count,
            "variant": self.patterns(family.variant),
            "query": self.patterns(family.query),
            "key": [symbol.name for symbol in family.key],
            "touched": list(family.touched),
            "asking": list(family.asking),
        }

    def bound(self, bound: LowerBound) -> Json:
        meaning = bound.interpretation
        return {
            "structure": self.structure(bound.structure),
            "sorts": {old.name: as_written(new) for old, new in _by_name(meaning.sorts)},
            "functions": {f.name: self.term(body) for f, body in _by_name(meaning.functions)},
            "base": self.values(bound.base),
            "questions": [{"part": part, "query": self.patterns(q)} for part, q in bound.questions],
            "argument": self.argument(bound.argument),
        }

    def argument(self, argument: Argument) -> Json:
        if isinstance(argument, Counting):
            counts = argument.counts.items()
            return {
                "kind": argument.kind,
                "counts": [{"index": self.symbol(i), "count": self.term(n)} for i, n in counts],
                "world": self.patterns(argument.world),
                "codes": [{"term": self.term(t), "answers": n} for t, n in argument.codes],
            }
        data = {"kind": argument.kind, "worlds": list(map(self.patterns, argument.worlds))}
        if isinstance(argument, Exhaustion):
            return data | {"splits": [list(map(list, part)) for part in argument.splits]}
        return data | {
            "parameters": list(map(self.symbol, argument.parameters)),
            "reply": self.patterns(argument.reply),
            "revealed": [list(map(self.term, part)) for part in argument.revealed],
            **({"places": argument.places} if isinstance(argument, Adversary) else {}),
        }

    def witness(self, witness: Witness, low: Shape, high: Shape) -> list[Json]:
        lows, highs = ({m: i for i, m in enumerate(members(side))} for side in (low, high))
        return [
            {
                "part": plan.part,
                "share": plan.share,
                "answers": [self.answer(answer, highs) for answer in plan.answers],
                **(
                    {"loops": [self.loop(each, highs) for each in plan.loops]} if plan.loops else {}
                ),
                "steps": [self.step(step, lows) for step in plan.steps],
            }
            for plan in witness.plans
        ]

    def loop(self, loop: Loop, numbers: Mapping[Member, int]) -> Json:
        answers = [self.answer(answer, numbers) for answer in loop.answers]
        if isinstance(loop, Halving):
            return {
                "symbol": self.symbol(loop.symbol),
                "meaning": self.term(loop.meaning),
                "least": _number(loop.least),
                "most": _number(loop.most),
                "rounds": loop.rounds,
                "pivot": self.symbol(loop.pivot),
                "answers": answers,
                "below": self.term(loop.below),
            }
        return {
            "index": self.symbol(loop.index),
            "over": as_written(loop.over),
            "skips_first": loop.skips_first,
            "answers": answers,
            "halvings": [self.loop(halving, numbers) for halving in loop.halvings],
            "results": [
                {
                    "symbol": self.symbol(result.symbol),
                    "value": self.term(result.value),
                    "meaning": self.term(result.meaning),
                    "error": _number(result.error),
                }
                for result in loop.results
            ],
            "facts": list(map(self.term, loop.facts)),
        }

    def answer(self, answer: Answer, numbers: Mapping[Member, int]) -> Json:
        return {
            "symbol": self.symbol(answer.symbol),
            "part": answer.part,
            "member": numbers[answer.member],
            "query": self.patterns(dict(answer.query)),
            "exposed": answer.exposed,
        }

    def step(self, step: Step, numbers: Mapping[Member, int]) -> Json:
        test = step.test
        return {
            "member": numbers[step.member],
            "values": list(map(self.term, step.values)),
            "test": test and {"variable": self.symbol(test[0]), "formula": self.term(test[1])},
            "unknowns": [
                {
                    "symbol": self.symbol(unknown.symbol),
                    "meaning": self.term(unknown.meaning),
                    "among": unknown.among and self.symbol(unknown.among),
                }
                for unknown in step.unknowns
            ],
            "fits": self.term(step.fits),
            "exposed": [term and self.term(term) for term in step.exposed],
            **({"middle": True} if step.middle else {}),
        }

    def rules(self, root: RuleTree, low: Shape, high: Shape) -> list[Json]:
        lows, highs = ({s: i for i, s in enumerate(subshapes(side))} for side in (low, high))
        nodes: list[Json] = []
        numbers: dict[int, int] = {}  # by identity: comparing shared trees would unfold them
        stack = [root]
        while stack:
            tree = stack[-1]
            waiting = [child for child in reversed(tree.children) if id(child) not in numbers]
            stack += waiting
            if waiting or id(stack.pop()) in numbers:
                continue
            numbers[id(tree)] = len(nodes)
            witness, found = tree.witness, tree.counterexample
            nodes.append(
                {
                    "rule": tree.rule,
                    "low": lows[tree.low],
                    "high": highs[tree.high],
                    "holds": tree.holds,
                    "children": [numbers[id(child)] for child in tree.children],
                    "witness": witness and self.witness(witness, tree.low, tree.high),
                    "counterexample": found and self.counterexample(found, tree.low, tree.high),
                }
            )
        return nodes
