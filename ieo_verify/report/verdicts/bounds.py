"""Lower bounds on the number of queries, as the few sentences of their arguments and as JSON."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any

from ...core.evidence.bounds import Adversary, Counting, Dimension, Exhaustion, LowerBound, Pattern
from ...core.runs import counted as counted_entries
from ...core.shapes import parts, terms_of
from ...core.sorts import Uninterpreted, as_written
from ...core.spec import Side, Spec
from ...core.terms import Op, Role, Symbol, Term, is_vector, var
from ...core.tolerance import tolerance_of
from ...core.traversal import functions_of, substitute, symbols_of, transform
from ...core.worlds import Value, value_in
from ...kernel.bounds.adversary import entries, given_away
from ...kernel.bounds.interpretation import Interpreter
from ...kernel.evaluate import evaluate
from ...language import show
from ..layout import columns, counted, indent, shorten, wrap
from ..numbers import number_text
from .refutations import table_lines
from .values import value_text

Json = dict[str, Any]
Powers = Sequence[tuple[int, int]]

_LONGEST = 200  # characters of one formula
_ROWS = 12


def bound_lines(spec: Spec, low: Side, high: Side, bound: LowerBound) -> list[str]:
    view = _View(spec, low, high, bound)
    match bound.argument:
        case Counting() as argument:
            lines = view.counting(argument)
        case Exhaustion() as argument:
            lines = view.exhaustion(argument)
        case argument:
            lines = view.adversary(argument)
    shared = view.shared()
    return lines + (["In all worlds:", *indent(shared)] if shared else [])


def bound_json(spec: Spec, low: Side, high: Side, bound: LowerBound) -> Json:
    def written(pattern: Pattern) -> Json:
        return {symbol.name: show(term, spec) for symbol, term in pattern.items()}

    argument, view = bound.argument, _View(spec, low, high, bound)
    data: Json = {"kind": argument.kind, "queries": sum(view.budgets)}
    if isinstance(argument, Counting):
        count = _powers(_factors(argument, bound))
        data["count"] = _product(count) or _formula(count)
        data["indices"] = written(argument.counts)
        data["world"] = written(argument.world)
        data["answers"] = [code.answers for code in argument.codes]
    else:
        data["worlds"] = list(map(written, argument.worlds))
    if isinstance(argument, Adversary | Dimension):
        data["parameters"] = {symbol.name: symbol.sort.name for symbol in argument.parameters}
        data["reply"] = written(argument.reply)
        data["revealed"] = [[show(term, spec) for term in each] for each in argument.revealed]
        data["places" if isinstance(argument, Adversary) else "dimension"] = _room(argument)
    return data | {
        "questions": [written(question.query) for question in bound.questions],
        "argument": bound_lines(spec, low, high, bound),
    }


class _View:
    def __init__(self, spec: Spec, low: Side, high: Side, bound: LowerBound) -> None:
        self._spec, self._low, self._bound = spec, low, bound
        self._terms = terms_of(low.shape, high.shape)
        self.budgets = [part.budget or 0 for part in parts(high.shape)[1:]]
        self._queries = counted(sum(self.budgets), "query", "queries")

    def counting(self, argument: Counting) -> list[str]:
        answers = [code.answers for code in argument.codes]
        outcomes = _total(_powers(zip(answers, self.budgets, strict=True)))
        worlds = _total(_powers(_factors(argument, self._bound)))
        ranges = _listed([self._range(index, count) for index, count in argument.counts.items()])
        each = "A query has" if len(answers) == 1 else "A query to each part has, in turn,"
        return _paragraphs(
            f"By counting: {worlds} worlds are too many for {self._queries}.",
            f"The worlds have {self._pattern(argument.world)}, for {ranges}.",
            f"{self._low.text} tells any two of them apart{self._gap()}.",
            f"{each} at most {_listed(list(map(str, answers)))} answers in them, so "
            f"{self._queries} can single out at most {outcomes}.",
        )

    def _range(self, index: Symbol, count: Term) -> str:
        value = evaluate(count, self._bound.structure, {})
        if not is_vector(count):
            return f"{index.name} from 0 to {_number(value - 1)}"
        if len({entry for entry, _ in counted_entries(value)}) == 1:
            return f"each entry of {index.name} from 0 to {_number(value[0] - 1)}"
        return f"each entry of {index.name} from 0 to below {value_text(value, count.sort)}"

    def adversary(self, argument: Adversary | Dimension) -> list[str]:
        names = _listed([symbol.name for symbol in argument.parameters])
        free, *asked = ([self._text(term) for term in each] for each in argument.revealed)
        given, room = given_away(self.budgets, argument.revealed), _room(argument)
        told = " or ".join(dict.fromkeys(_listed(each) or "nothing" for each in asked))
        if isinstance(argument, Adversary):
            heading = f"By an adversary, who answers as if {self._pattern(argument.reply)}:"
            aside = f" So is {_listed(free)}, for free." * bool(free)
            sentences = [
                f"Of {room} places, numbered from 0, a query looks only at {told}.{aside}",
                f"That makes at most {given} for {self._queries}, so some {names} "
                f"{'is' if len(argument.parameters) == 1 else 'are'} left.",
            ]
        else:
            heading = f"By dimension, from the world with {self._pattern(argument.reply)}:"
            aside = f" Keep {_listed(free)} fixed too." * bool(free)
            sentences = [
                f"Move it along {names}. An answer changes only if {told} does.{aside}",
                f"For {self._queries} that makes {counted(given, 'linear equation')} in {room} "
                "unknowns. Take a solution whose largest entry is 1 or -1.",
            ]
        sentences.append(
            f"Both of these worlds then fit every answer, and {self._low.text} tells them "
            f"apart{self._gap()}{self._where()}:"
        )
        return _paragraphs(heading, *sentences) + indent(self._worlds(argument.worlds), 2)

    def exhaustion(self, argument: Exhaustion) -> list[str]:
        return _paragraphs(
            f"By trying every strategy with {self._queries}, on {len(argument.worlds)} worlds:",
            f"Whatever is asked, the answers can leave two of them that {self._low.text} tells "
            f"apart{self._gap()}{self._where()}.",
        ) + indent(self._worlds(argument.worlds), 2)

    def _worlds(self, worlds: Sequence[Pattern]) -> list[str]:
        rows = [[f"world {n}", self._pattern(world)] for n, world in enumerate(worlds[:_ROWS], 1)]
        return columns(rows + [[f"… and {len(worlds) - _ROWS} more"]] * (len(worlds) > _ROWS))

    def _gap(self) -> str:
        within = tolerance_of(self._low.shape)
        return f", by more than {number_text(2 * within.error)}" if within else ""

    def _where(self) -> str:
        queries = dict.fromkeys(self._pattern(query) for _, query in self._bound.questions)
        return (
            " at " + " or ".join(q or "a query of zeros" for q in queries) if any(queries) else ""
        )

    def _pattern(self, pattern: Pattern) -> str:
        return ", ".join(f"{symbol.name} = {self._text(term)}" for symbol, term in pattern.items())

    def _text(self, term: Term) -> str:
        if term.free or term.op is Op.VALUE:
            return shorten(show(transform(term, _scientific), self._spec), _LONGEST)
        return value_text(evaluate(term, self._bound.structure, {}), term.sort)

    def shared(self) -> list[str]:
        """The structure, and the secrets that do not move, as far as the two sides mention them."""
        bound, interpreter = self._bound, Interpreter(self._bound.interpretation)
        sorts, bodies = bound.interpretation.sorts, bound.interpretation.functions
        lines = [f"{old.name} stands for {as_written(new)}" for old, new in sorts.items()]
        for function in functions_of(self._terms):
            if function not in bodies:
                lines += table_lines(function, bound.structure)
                continue
            given = interpreter.parameters(function)
            named = {p: var(Symbol(f"_{n}", p.sort, p.role)) for n, p in enumerate(given, 1)}
            body = self._text(substitute(bodies[function], named))
            lines += wrap(f"{function.name}({', '.join(map(show, named.values()))}) = {body}")
        for symbol in symbols_of(self._terms, Role.PUBLIC, Role.SECRET, Role.DECOY, Role.DECOYS):
            if symbol not in bound.moved and not isinstance(symbol.sort, Uninterpreted):
                lines.append(f"{symbol.name} = {value_text(self._value(symbol), symbol.sort)}")
        return lines

    def _value(self, symbol: Symbol) -> Value:
        value = value_in({**self._bound.structure.publics, **self._bound.base}, symbol)
        return frozenset(value) if symbol.role is Role.DECOYS else value


def _room(argument: Adversary | Dimension) -> int:
    if isinstance(argument, Adversary):
        return argument.places
    return entries(list(map(var, argument.parameters)))


def _factors(argument: Counting, bound: LowerBound) -> Iterable[tuple[int, int]]:
    for count in argument.counts.values():
        value = evaluate(count, bound.structure, {})
        yield from counted_entries(value) if is_vector(count) else [(value, 1)]


def _powers(factors: Iterable[tuple[int, int]]) -> Powers:
    exponents: Counter[int] = Counter()
    for base, exponent in factors:
        exponents[base] += exponent
    return [(base, exponent) for base, exponent in exponents.items() if base > 1]


def _product(powers: Powers) -> int | None:
    """None where a double could not hold it exactly."""
    bits = sum(exponent * math.log2(base) for base, exponent in powers)
    return math.prod(base**exponent for base, exponent in powers) if bits < 53 else None


def _formula(powers: Powers) -> str:
    if len(powers) == 1 and powers[0][1] == 1:
        return _number(powers[0][0])
    return " * ".join(str(base) + f"^{power}" * (power > 1) for base, power in powers) or "1"


def _total(powers: Powers) -> str:
    formula, product = _formula(powers), _product(powers)
    return formula if product is None or formula == str(product) else f"{formula} = {product}"


def _number(number: int) -> str:
    """A long one by the nearest power of 2, where that is shorter."""
    exponent = round(math.log2(number)) if number > 2**53 else 0
    rest = number - 2**exponent
    if not exponent or abs(rest) > 1:
        return str(number)
    return f"2^{exponent}" + {1: " + 1", 0: "", -1: " - 1"}[rest]


def _scientific(term: Term) -> Term:
    """`7e-301`, for a decimal that starts with many zeros."""
    if term.op is not Op.VALUE or not isinstance(term.ref, Fraction) or abs(term.ref) > 1e-12:
        return term
    decimal = Decimal(term.ref.numerator) / term.ref.denominator
    return var(Symbol(f"{decimal:e}", term.sort, Role.BOUND)) if decimal == term.ref else term


def _listed(items: Sequence[str]) -> str:
    shown = [*items[:3], f"{len(items) - 3} more"] if len(items) > 4 else items
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def _paragraphs(heading: str, *sentences: str) -> list[str]:
    return wrap(heading) + indent(line for sentence in sentences for line in wrap(sentence))
