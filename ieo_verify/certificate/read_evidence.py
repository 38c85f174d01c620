"""Reading worlds, witnesses and trees of rules. Whether they show anything is for the kernel."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, partial

from ..core.evidence import (
    Answer,
    Collected,
    Counterexample,
    Family,
    ForEach,
    Halving,
    Loop,
    Plan,
    RuleTree,
    Step,
    Unsolved,
    Witness,
)
from ..core.shapes import Like, Member, Shape, members, subshapes
from ..core.sorts import BOOL, Uninterpreted, Vector, join
from ..core.terms import HIDDEN, Function, Role, Symbol, Term
from ..core.worlds import Structure, Table, Value, World
from ..kernel.rules import bare
from .fields import Field
from .read_terms import Sizes, Vocabulary

_HIDDEN = sorted(HIDDEN)


def read_structure(words: Vocabulary, field: Field) -> Structure:
    sorts, functions, publics = field.record("sizes", "functions", "publics")
    sizes = {}
    for name, size in sorts.entries().items():
        if not isinstance(words.spec.sorts.get(name), Uninterpreted):
            size.refuse("the spec has no uninterpreted sort of this name")
        sizes[name] = size.optional(Field.natural)
        if sizes[name] == 0:
            size.refuse("no sort is empty")
    tables = {}
    for name, table in functions.entries().items():
        function = Field(name, table.path).named_in(words.spec.functions, "function")
        tables[function] = _table(words, table, function, sizes)
    return Structure(sizes, tables, read_values(words, publics, sizes, Role.PUBLIC))


def read_world(words: Vocabulary, field: Field, structure: Structure) -> World:
    return read_values(words, field, structure.sizes, *_HIDDEN)


def read_values(words: Vocabulary, field: Field, sizes: Sizes, *roles: Role) -> dict[Symbol, Value]:
    found = {}
    for name, entry in field.entries().items():
        symbol = words.own(name, entry, *roles)
        read = partial(words.value, sort=symbol.sort, sizes=sizes)
        found[symbol] = entry.each(read) if symbol.role is Role.DECOYS else read(entry)
    return found


def _table(words: Vocabulary, field: Field, function: Function, sizes: Sizes) -> Table:
    listed, otherwise = field.record("rows", "otherwise")
    sorts = (*function.parameters, function.result)
    rows = {}
    for row in listed.items():
        cells = zip(row.items(len(sorts)), sorts, strict=True)
        *arguments, result = (words.value(cell, sort, sizes) for cell, sort in cells)
        if tuple(arguments) in rows:
            row.refuse("an earlier row has the same arguments")
        rows[tuple(arguments)] = result
    return Table(rows, otherwise.optional(lambda each: words.term(each, function.result)))


@dataclass(frozen=True)
class EvidenceReader:
    """Reads the evidence on low ⊑ high, which refers to their members by position."""

    words: Vocabulary
    low: Shape
    high: Shape

    @cached_property
    def _members(self) -> tuple[tuple[Member, ...], tuple[Member, ...]]:
        return members(self.low), members(self.high)

    def _low_member(self, field: Field) -> Member:
        return field.entry_of(self._members[0], "member of the lower side")

    def counterexample(self, field: Field) -> Counterexample:
        keys = ("structure", "actual", "other", "query", "member", "outsider")
        shared, actual, other, query, number, outsider = field.record(*keys)
        words, structure = self.words, read_structure(self.words, shared)
        member = self._low_member(number)

        def of_high(field: Field) -> Value:
            high = bare(self.high)
            if not isinstance(high, Member):
                field.refuse("only rules 1a and 1b have an outsider")
            return words.value(field, high.sort, structure.sizes)

        return Counterexample(
            structure,
            read_world(words, actual, structure),
            read_world(words, other, structure),
            read_values(words, query, structure.sizes, Role.QUERY),
            member,
            outsider.optional(of_high),
        )

    def family(self, field: Field) -> Family:
        keys = ("structure", "base", "count", "variant", "query", "key", "touched", "asking")
        shared, base, count, variant, query, key, touched, asking = field.record(*keys)
        words, structure = self.words, read_structure(self.words, shared)

        def patterns(field: Field, *roles: Role) -> dict[Symbol, Term]:
            return {
                symbol: words.term(entry, symbol.sort)
                for name, entry in field.entries().items()
                for symbol in [words.own(name, entry, *roles)]
            }

        return Family(
            structure,
            read_world(words, base, structure),
            count.natural(),
            patterns(variant, Role.SECRET, Role.DECOY),
            patterns(query, Role.QUERY),
            key.each(lambda each: words.own(each.text(), each, Role.QUERY)),
            touched.each(Field.natural),
            asking.each(Field.natural),
        )

    def witness(self, field: Field) -> Witness:
        return Witness(field.each(self._plan))

    def _plan(self, field: Field) -> Plan:
        keys = ("part", "share", "answers", "steps")
        part, share, answers, steps, loops = field.record_with(*keys, loops=[])
        return Plan(
            part.natural(),
            share.optional(Field.natural),
            answers.each(self._answer),
            steps.each(self._step),
            loops.each(self._loop),
        )

    def _loop(self, field: Field) -> Loop:
        if "index" not in field.entries():
            return self._halving(field)
        keys = ("index", "over", "skips_first", "answers", "halvings", "results", "facts")
        index, over, skips_first, answers, halvings, results, facts = field.record(*keys)
        sort = self.words.sort(over)
        if not isinstance(sort, Vector):
            over.refuse("expected a sort of vectors")
        return ForEach(
            self.words.symbol(index, Role.ANSWER),
            sort,
            skips_first.flag(),
            answers.each(self._answer),
            halvings.each(self._halving),
            results.each(self._collected),
            facts.each(self.words.term),
        )

    def _collected(self, field: Field) -> Collected:
        symbol, value, meaning, error = field.record("symbol", "value", "meaning", "error")
        name, term = self.words.symbol(symbol, Role.ANSWER), self.words.term
        return Collected(name, term(value), term(meaning), Fraction(error.number()))

    def _halving(self, field: Field) -> Halving:
        keys = ("symbol", "meaning", "least", "most", "rounds", "pivot", "answers", "below")
        symbol, meaning, least, most, rounds, pivot, answers, below = field.record(*keys)
        return Halving(
            self.words.symbol(symbol, Role.ANSWER),
            self.words.term(meaning),
            least.number(),
            most.number(),
            rounds.natural(),
            self.words.symbol(pivot, Role.ANSWER),
            answers.each(self._answer),
            self.words.term(below),
        )

    def _answer(self, field: Field) -> Answer:
        keys = ("symbol", "part", "member", "query", "exposed")
        symbol, part, member, query, exposed = field.record(*keys)
        asked = tuple(
            (variable, self.words.term(entry, variable.sort))
            for name, entry in sorted(query.entries().items())
            for variable in [self.words.own(name, entry, Role.QUERY)]
        )
        return Answer(
            self.words.symbol(symbol, Role.ANSWER),
            part.natural(),
            member.entry_of(self._members[1], "member of the higher side"),
            asked,
            exposed.optional(Field.natural),
        )

    def _step(self, field: Field) -> Step:
        keys = ("member", "values", "test", "unknowns", "fits", "exposed")
        number, values, test, unknowns, fits, exposed, middle = field.record_with(
            *keys, middle=False
        )
        words, member = self.words, self._low_member(number)

        def membership(field: Field) -> tuple[Symbol, Term]:
            variable, formula = field.record("variable", "formula")
            return words.symbol(variable, Role.BOUND), words.term(formula, BOOL)

        def handed_over(field: Field, like: Term) -> Term | None:
            term = field.optional(words.term)
            if term is not None and join(term.sort, like.sort) is None:
                field.refuse(f"expected a term of sort {like.sort.name}")
            return term

        wanted = member.exposed if isinstance(member, Like) and exposed.items() else ()
        return Step(
            member,
            values.each(words.term),
            test.optional(membership),
            unknowns.each(self._unsolved),
            words.term(fits, BOOL),
            tuple(map(handed_over, exposed.items(len(wanted)), wanted)),
            middle.flag(),
        )

    def _unsolved(self, field: Field) -> Unsolved:
        number, meaning, among = field.record("symbol", "meaning", "among")
        symbol = self.words.symbol(number, Role.UNKNOWN)
        return Unsolved(
            symbol,
            self.words.term(meaning, symbol.sort),
            among.optional(lambda each: self.words.symbol(each, Role.ANSWER)),
        )

    def rules(self, field: Field) -> RuleTree:
        """A tree is stored as its distinct nodes, children first."""
        lows, highs = tuple(subshapes(self.low)), tuple(subshapes(self.high))
        nodes: list[RuleTree] = []
        for entry in field.items():
            keys = ("rule", "low", "high", "holds", "children", "witness", "counterexample")
            rule, low, high, holds, children, witness, counterexample = entry.record(*keys)
            leaf = EvidenceReader(
                self.words, low.entry_of(lows, "shape"), high.entry_of(highs, "shape")
            )
            nodes.append(
                RuleTree(
                    rule.text(),
                    leaf.low,
                    leaf.high,
                    holds.flag(),
                    children.each(lambda each: each.entry_of(nodes, "earlier rule")),
                    witness.optional(leaf.witness),
                    counterexample.optional(leaf.counterexample),
                )
            )
        if not nodes:
            field.refuse("expected at least one rule")
        return nodes[-1]
