"""A simulator in words."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ...core.evidence import ChanceProof
from ...core.evidence.chance import Ask, Coupling, Matrix, Simulation, Strategy
from ...core.spec import Side, Spec
from ...kernel.chance.additive import additive
from ...kernel.chance.matrices import check_matrix, retries, situations_of
from ...kernel.chance.sources import sources
from ...language import show
from ..layout import columns, indent, wrap
from ..numbers import number_json, number_text
from ..verdicts.derivations import plan_lines
from .words import ROWS, chance_text, elided, law_text, source_text, transcript_text


def simulation_lines(
    spec: Spec, low: Side, high: Side, proof: ChanceProof, *, whole: bool = False
) -> list[str]:
    assert isinstance(proof, Simulation)
    if not proof.strategies:
        return [f"{low.text} reveals nothing secret, so a simulator needs no call."]
    view = _View(spec, low, high, whole)
    return [line for strategy in proof.strategies for line in view.lines(strategy)]


def simulation_json(spec: Spec, low: Side, high: Side, proof: ChanceProof) -> dict[str, Any]:
    assert isinstance(proof, Simulation)
    matrices = [each for each in proof.strategies if isinstance(each, Matrix)]
    lows, highs = sources(low.shape), sources(high.shape)
    errors = (check_matrix(lows, highs, each)[0].error * (each.runs or 0) for each in matrices)
    return {
        "kind": "simulation",
        "calls": sum(map(_calls, proof.strategies)),
        "retries": any(map(retries, matrices)),
        "error": number_json(sum(errors)),
        "derivation": simulation_lines(spec, low, high, proof, whole=True),
    }


def _calls(strategy: Strategy) -> int:
    """On one round."""
    asked = sum(ask.times for ask in strategy.asks)
    return max(asked, strategy.witness.calls) if isinstance(strategy, Coupling) else asked


class _View:
    def __init__(self, spec: Spec, low: Side, high: Side, whole: bool) -> None:
        self._spec, self._low, self._high, self._whole = spec, low, high, whole
        self._lows, self._highs = sources(low.shape), sources(high.shape)

    def lines(self, strategy: Strategy) -> list[str]:
        served = " and ".join(
            f"{'an answer' if times == 1 else f'{times} answers'} of "
            + source_text(self._spec, self._low, source)
            for source, times in strategy.serves
        )
        often = f", up to {strategy.runs} times" if (strategy.runs or 1) > 1 else ""
        body = self._matrix(strategy) if isinstance(strategy, Matrix) else self._coupling(strategy)
        lines = [*wrap(f"To simulate {served}{often}:"), *indent(body)]
        low = self._lows[strategy.serves[0].source]
        if low.is_keyed and low.budget != 1 and (low.draws or isinstance(strategy, Matrix)):
            lines += indent(["A query that comes again gets the answer that it got before."])
        return lines

    def _asking(self, source: int, times: int) -> str:
        name = source_text(self._spec, self._high, source)
        return f"{name} {'once' if times == 1 else f'{times} times'}"

    def _matrix(self, matrix: Matrix) -> Iterator[str]:
        known = situations_of(matrix.signals, matrix.situations)
        heard = known.heard(self._highs, matrix.asks).transcripts
        said = known.said(self._lows, matrix.serves).transcripts
        theirs = [[m.sort for m in known.listable(self._highs[a.source])] for a in matrix.asks]
        theirs.append([signal.sort for signal in known.evident])
        mine = [[m.sort for m in self._lows[batch.source].members] for batch in matrix.serves]
        asks = [f"ask {self._asking(*ask)}" for ask in matrix.asks]
        asks += (f"work out {show(signal, self._spec)}" for signal in known.evident)
        there = " at the same query" * any(self._highs[a.source].queries for a in matrix.asks)
        yield from wrap(f"{', '.join(asks) or 'ask nothing'}{there}, and answer by this table:")
        names = [transcript_text(each, mine) for each in said]
        rows = [["heard", "answer (chance)"]]
        for transcript, row in zip(heard, matrix.rows, strict=True):
            choices = [*zip(names, row, strict=True), ("ask again", 1 - sum(row))]
            shown = [name + f" ({self._chance(p)})" * (p != 1) for name, p in choices if p != 0]
            if len(shown) > ROWS // 2 and not self._whole:
                shown[ROWS // 2 - 1 :] = ["…"]
            rows.append([transcript_text(transcript, theirs), " or ".join(shown)])
        yield from indent(columns(elided(rows, self._whole)))
        (error, success), _ = check_matrix(self._lows, self._highs, matrix)
        if retries(matrix):
            yield f"Each round ends in an answer with chance {chance_text(success)} or more."
        if error:
            yield f"In the worst world its law is off by {chance_text(error)}."
        else:
            yield "In every world the answer has exactly the right law."

    def _chance(self, chance: Any) -> str:
        return number_text(chance) if self._whole else chance_text(chance)

    def _coupling(self, coupling: Coupling) -> Iterator[str]:
        spec, low = self._spec, self._lows[coupling.source]
        matched = {match.low for match in coupling.matches}
        for position, draw in enumerate(low.draws):
            if position not in matched:
                yield from wrap(f"draw {law_text(spec, draw)}")
        for position, ask in enumerate(coupling.asks):
            theirs = self._highs[ask.source].draws
            if theirs:
                yield from self._ask(ask)
            for mine, _, own in (match for match in coupling.matches if match.ask == position):
                name = theirs[own].name + f"@{position + 1}" * bool(position)
                yield f"  its draw {name} serves as {low.draws[mine].name}: they have one law"
        for plan in coupling.witness.plans:
            yield from plan_lines(spec, plan, whole=self._whole)

    def _ask(self, ask: Ask) -> Iterator[str]:
        where = ", ".join(f"{s.name} = {show(term, self._spec)}" for s, term in ask.query)
        yield from wrap(f"ask {self._asking(ask.source, ask.times)}" + f" at {where}" * bool(where))
        for position, scale in ask.scales:
            form = additive(self._highs[ask.source].members[position].terms[0])
            assert form is not None
            averaged = ask.times if form.law == "normal" else 1
            left, name = scale**2 - form.spread / averaged, show(form.signal, self._spec)
            steps = [f"average the {averaged} readings of {name}"] * (averaged > 1)
            if left and form.law == "normal":
                steps.append(f"add normal noise of variance {number_text(left)}")
            elif left:
                chance, size = number_text(left / scale**2), number_text(abs(scale))
                steps.append(f"to each entry add laplace(0, {size}) with chance {chance}")
            if steps:
                sentence = (
                    f"{' and '.join(steps)}: the noise now has scale {number_text(abs(scale))}"
                )
                yield from indent(wrap(sentence))
