"""From z3's model of flat formulas back to values and tables."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ..core.formulas import equal
from ..core.runs import Entries, entrywise, from_runs, ranking
from ..core.sorts import INT, REAL, Basic, Sort, Vector
from ..core.terms import Function, Op, Role, Symbol, Term, build, literal, make, subterms, var
from ..core.traversal import is_ground, symbols_of
from ..core.worlds import Table, Value, parameters_of
from ..kernel import reals
from ..lemmas.attempts import softmaxed
from ..lemmas.layouts import Layout
from ..lemmas.normal import Normaliser
from ..logic.flatten import Flattening
from ..logic.smtlib import Script
from .sexpr import Expression, definitions_of, parse, term_of, value_of


@dataclass(frozen=True)
class Model:
    sizes: Mapping[str, int]
    tables: Mapping[Function, Table]
    values: Mapping[Symbol, Value]


class Extraction:
    """What to ask z3 about formulas in normal form, and how to read its reply.

    `exact` gives the irrational number for each rational that stood in for one.
    """

    def __init__(
        self,
        formulas: Sequence[Term],
        layout: Layout,
        flattening: Flattening,
        exact: Mapping[Value, Value],
    ) -> None:
        self._exact, self._layout = exact, layout
        self._normal = Normaliser()
        self._symbols = symbols_of(formulas)
        calls = [term for term in subterms(*formulas) if term.op is Op.APPLY]
        self._general = dict.fromkeys(call.ref for call in calls if not is_ground(call))
        self._calls = [call for call in calls if call.ref not in self._general]

        # z3's logits need not have the probabilities that it gave them, so ask for those too.
        self._logits: dict[Term, tuple[Value, Term]] = {}
        self.probes: list[Term] = []
        for vector, shares in softmaxed(formulas).items():
            if is_ground(vector):
                self._probe(vector, shares)

        wanted = [
            *map(var, self._symbols),
            *(t for call in self._calls for t in (call, *call.args)),
        ]
        wanted += (probe for _, probe in self._logits.values())
        self._entries = {term: flattening.entries(layout(term)) for term in wanted}
        self.terms = list(dict.fromkeys(t for each in self._entries.values() for t, _ in each))

    def _probe(self, vector: Term, shares: Term) -> None:
        match list(self._normal.polynomial(self._normal(vector)).items()):
            case [((leaf,), slope)] if (
                leaf.op in (Op.SYMBOL, Op.APPLY) and leaf not in self._logits
            ):
                assert isinstance(leaf.sort, Vector)
                sort = leaf.sort.of(REAL)
                probe = var(Symbol(f"probe {len(self.probes)}", sort, Role.ARBITRARY))
                self._logits[leaf] = slope, probe
                self.probes.append(equal(probe, shares))

    def questions(self, script: Script) -> str:
        values = f"(get-value (true {' '.join(map(script.show, self.terms))}))"
        return values + "(get-model)" * bool(self._general)

    def models(self, script: Script, reply: str) -> Iterator[Model]:
        """z3's model; then, if it has a softmax, ones with logits that give its probabilities."""
        answers, *model = parse(reply)
        read = zip(self.terms, (value_of(value) for _, value in answers[1:]), strict=True)
        flat = {term: self._exact.get(v, v) if term.sort == REAL else v for term, v in read}
        values: dict[Term, Value] = {
            term: from_runs((flat[entry], count) for entry, count in entries)
            if isinstance(term.sort, Vector)
            else flat[entries[0][0]]
            for term, entries in self._entries.items()
        }
        general = {f: Table({}, self._definition(f, script, model[0])) for f in self._general}
        yield self._model(values, general)
        for keep_top in (True, False) if self._logits else ():
            realised = dict(values)
            for leaf, (slope, probe) in self._logits.items():
                if leaf in values:
                    realised[leaf] = _logits(values[probe], slope, values[leaf], keep_top)
            yield self._model(realised, general)

    def _model(self, values: Mapping[Term, Value], general: Mapping[Function, Table]) -> Model:
        rows: dict[Function, dict[tuple[Value, ...], Value]] = {}
        for call in self._calls:
            rows.setdefault(call.ref, {})[tuple(values[arg] for arg in call.args)] = values[call]
        tables = {function: Table(table) for function, table in rows.items()}
        return Model({}, {**tables, **general}, {s: values[var(s)] for s in self._symbols})

    def _definition(self, function: Function, script: Script, model: Expression) -> Term | None:
        """z3's definition of a function that occurs under a quantifier."""
        definitions = definitions_of(model)
        name = script.functions.get(function)
        if name not in definitions:
            return None
        parameters, body = definitions[name]
        args = [entry for symbol in parameters_of(function) for entry in self._numbers(var(symbol))]

        def at(*index: Term) -> Term:
            return term_of(body, dict(zip(parameters, [*args, *index], strict=True)), definitions)

        sort: Sort = function.result
        if isinstance(sort, Vector):
            entries = [at(literal(i)) for i in self._layout.places(sort)]
            return self._normal(self._layout.spread(entries, sort))
        return self._normal(at() if isinstance(sort, Basic) else make(Op.CAST, (at(),), sort))

    def _numbers(self, term: Term) -> list[Term]:
        """The term as the arguments that z3 sees."""
        if isinstance(term.sort, Vector):
            return [build(Op.INDEX, term, literal(i)) for i in self._layout.places(term.sort)]
        return [term if isinstance(term.sort, Basic) else make(Op.CAST, (term,), INT)]


def _logits(shares: Entries, slope: Value, proposed: Entries, keep_top: bool) -> Value:
    """A vector with these shares: its top entry is that of `proposed`, or else its own log."""
    first = ranking(shares)[0]
    shift = proposed[first] if keep_top else reals.divide(reals.log(shares[first]), slope)

    def logit(share: Value) -> Value:
        gap = reals.log(reals.divide(share, shares[first]))
        return reals.bounded(reals.divide(gap, slope) + shift)

    return entrywise(logit, [shares])
