"""The worlds that rule a simulator out, and the chances that differ between them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from ...core.draws import behind
from ...core.evidence import ChanceRefutation
from ...core.evidence.chance import Divergence, Measure, Probe, Wager
from ...core.spec import Side, Spec
from ...core.terms import Op, Role, Term, subterms
from ...core.traversal import is_ground, symbols_of
from ...core.worlds import Structure, World, value_in
from ...kernel.chance.divergences import Worlds, distances
from ...kernel.chance.probes import every_query, listed_terms
from ...kernel.chance.simulators import allowed_error
from ...kernel.chance.sources import sources
from ...kernel.chance.wagers import scores, transcripts
from ...kernel.errors import Undecided
from ...kernel.evaluate import evaluate
from ...language import show
from ..layout import columns, counted, indent, wrap
from ..numbers import number_json, number_text
from ..verdicts.refutations import table_lines
from ..verdicts.values import value_json, value_text
from .words import ROWS, answer_text, chance_text, elided, source_text, transcript_text

_MEASURES = {
    Measure.RATIO: "the log of the largest ratio of chances",
    Measure.SQUARES: "the Rényi divergence of order 2",
    Measure.ENTROPY: "the Kullback-Leibler divergence",
}
_QUERIES = 4  # at which worlds are shown


def refutation_lines(spec: Spec, low: Side, high: Side, found: ChanceRefutation) -> list[str]:
    view = _View(spec, low, high)
    if isinstance(found, Divergence):
        return list(view.divergence(found))
    assert isinstance(found, Wager)
    return list(view.wager(found))


def refutation_json(spec: Spec, low: Side, high: Side, found: ChanceRefutation) -> dict[str, Any]:
    """All but the structure."""
    assert isinstance(found, Divergence | Wager)
    worlds = found.worlds if isinstance(found, Wager) else (found.actual, found.other)
    data: dict[str, Any] = {
        "kind": "wager" if isinstance(found, Wager) else "divergence",
        "worlds": list(map(_named, worlds)),
        "probes": [
            {"oracle": source_text(spec, low, p.source), "query": _named(p.query), "calls": p.times}
            for p in found.probes
        ],
        "explanation": refutation_lines(spec, low, high, found),
    }
    if isinstance(found, Wager):
        figures = scores(low.shape, high.shape, found)
        data["weights"] = list(map(number_json, found.weights))
        paid = zip(_View(spec, low, high).transcripts(found), found.gains, strict=True)
        data["gains"] = {name: list(map(number_json, gains)) for name, gains in paid}
    else:
        figures = distances(low.shape, high.shape, found)[:2]
        data["measure"] = str(found.measure)
    far, near = ("infinite" if each is None else number_json(each) for each in figures)
    return data | {"low": far, "high": near}


def _named(values: World) -> dict[str, Any]:
    single = ((s, value) for s, value in values.items() if s.role is not Role.DECOYS)
    return {symbol.name: value_json(value, symbol.sort) for symbol, value in single}


def _at(query: World) -> str:
    values = ", ".join(f"{s.name} = {value_text(value, s.sort)}" for s, value in query.items())
    return f" at {values}" if values else ""


class _View:
    def __init__(self, spec: Spec, low: Side, high: Side) -> None:
        self._spec, self._low, self._high = spec, low, high
        self._lows, self._highs = sources(low.shape), sources(high.shape)

    def _calls(self, probes: Sequence[Probe]) -> str:
        shown = [
            ("enough calls" if p.times is None else counted(p.times, "call"))
            + f" to {source_text(self._spec, self._low, p.source)}{_at(p.query)}"
            for p in probes[:_QUERIES]
        ]
        more = len(probes) - len(shown)
        return " and ".join(shown + [f"{more} more like them"] * bool(more))

    def _facts(self, structure: Structure, worlds: Sequence[World]) -> list[list[str]]:
        """A row for each secret, and for each secret application at some queries."""
        rows: dict[str, list[str]] = {}
        for source in (*self._lows, *self._highs):
            try:
                queries = every_query(source, structure)[:_QUERIES]
            except Undecided:
                queries = [{s: value_in({}, s) for s in source.queries}]
            for term in filter(_is_fact, subterms(*behind(source.terms))):
                for query in queries:
                    own = {s: query[s] for s in symbols_of([term], Role.QUERY)}
                    values = [evaluate(term, structure, {**world, **own}) for world in worlds]
                    others = [*values[1:], values[0]]
                    cells = [
                        value_text(v, term.sort, beside=o)
                        for v, o in zip(values, others, strict=True)
                    ]
                    rows[show(term, self._spec) + _at(own) * (len(queries) > 1)] = cells
        return [[name, *cells] for name, cells in rows.items()]

    def _shared(self, structure: Structure) -> Iterator[str]:
        """What the rows of facts do not show."""
        terms = behind(term for source in (*self._lows, *self._highs) for term in source.terms)
        unshown = (t for t in subterms(*terms) if t.op is Op.APPLY and not _is_fact(t))
        lines = [
            f"{s.name} = {value_text(value_in(structure.publics, s), s.sort)}"
            for s in symbols_of(terms, Role.PUBLIC)
        ]
        for function in dict.fromkeys(term.ref for term in unshown):
            lines += table_lines(function, structure)
        yield from ["In all these worlds:", *indent(lines)] if lines else ()

    def divergence(self, found: Divergence) -> Iterator[str]:
        worlds, high = Worlds(found.structure, found.actual, found.other), self._high.text
        rows = [["  " + name, *cells] for name, *cells in self._facts(found.structure, worlds[1:])]
        table = [["Two worlds:", "world 1", "world 2"], *elided(rows, False)]
        probe = found.probes[0]
        if not found.event and (terms := listed_terms(self._lows[probe.source])):
            sorts, name = [t.sort for t in terms], source_text(self._spec, self._low, probe.source)
            laws = [each for each in worlds.laws(terms, probe.query) if each[1] != each[2]]
            rows = [
                ["  " + answer_text(a, sorts), chance_text(p, q), chance_text(q, p)]
                for a, p, q in laws
            ]
            table += [
                [f"The chance that {name} answers{_at(probe.query)}:"],
                *elided(rows, False),
            ] * bool(rows)
        yield from columns(table)
        calls = self._calls(found.probes)
        if found.event:
            test, name = (
                show(found.event.test, self._spec),
                source_text(self._spec, self._low, probe.source),
            )
            yield from wrap(
                f"For {name}{_at(probe.query)}, `{test}` is more likely in world 1: all draws that "
                "give it in world 2 give it there too, and so does a box of others."
            )
        if found.measure is Measure.LAW:
            yield from wrap(
                f"{high} has one law in both worlds, at every query. That of {calls} differs."
            )
        elif found.measure is Measure.SUPPORT:
            yield from wrap(
                f"Whatever {high} can answer in world 1, it can in world 2. "
                f"But {calls} can rule world 2 out."
            )
            yield from wrap(
                "This excludes only exact simulation: more calls may come ever closer. "
                "To ask how close, use `with error` or --error."
            )
        else:
            far, near, _ = distances(self._low.shape, self._high.shape, found)
            reach = "infinite" if far is None else chance_text(far, near)
            yield from wrap(
                f"Between the worlds, {_MEASURES[found.measure]} is {reach} after {calls}. "
                f"It is at most {chance_text(near, far)} after all calls to {high}, "
                "and no simulator increases it."
            )
        yield from self._shared(found.structure)

    def transcripts(self, found: Wager) -> list[str]:
        said = transcripts(self._lows, found.probes, found.structure, found.worlds).transcripts
        sorts = [[term.sort for term in listed_terms(self._lows[p.source])] for p in found.probes]
        return [transcript_text(each, sorts) for each in said]

    def wager(self, found: Wager) -> Iterator[str]:
        drawn = [w for w, weight in enumerate(found.weights) if weight]
        facts = self._facts(found.structure, [found.worlds[w] for w in drawn])
        names = self.transcripts(found)
        yield from wrap(
            f"A bet: one of {counted(len(drawn), 'world')} is drawn, and a transcript of "
            f"{self._calls(found.probes)} is paid for."
        )
        for number, w in enumerate(drawn[: ROWS // 2]):
            paid = [(name, g[w]) for name, g in zip(names, found.gains, strict=True) if g[w]]
            shown = [f"{chance_text(gain)} for [{name}]" for name, gain in paid[:_QUERIES]]
            more = ", …" * (len(paid) > len(shown))
            lines = [f"{name} is {cells[number]}" for name, *cells in facts[:ROWS]]
            lines += wrap(f"it pays {', '.join(shown) or 'nothing'}{more}")
            yield from indent([f"With chance {chance_text(found.weights[w])}:", *indent(lines)])
        yield from indent([f"… and {len(drawn) - ROWS // 2} more"] * (len(drawn) > ROWS // 2))
        earned, best = scores(self._low.shape, self._high.shape, found)
        error = allowed_error(self._low.shape)
        gap = f" The gap, {chance_text(earned - best, error)}, is over {number_text(error)}."
        yield from wrap(
            f"The true transcript earns {chance_text(earned, best)} on average. The best use of "
            f"{self._high.text} earns at most {chance_text(best, earned)}.{gap * bool(error)}"
        )
        yield from self._shared(found.structure)


def _is_fact(term: Term) -> bool:
    certain = is_ground(term) and all(s.role not in (Role.DRAW, Role.DECOYS) for s in term.free)
    return term.op in (Op.SYMBOL, Op.APPLY) and term.secret and certain
