"""Reading lower bounds. Whether they show anything is for the kernel."""

from __future__ import annotations

from dataclasses import dataclass

from ..core.evidence.bounds import (
    Adversary,
    Argument,
    Code,
    Counting,
    Dimension,
    Exhaustion,
    Interpretation,
    LowerBound,
    Pattern,
    Question,
)
from ..core.sorts import Uninterpreted
from ..core.terms import Role, Symbol, Term
from .fields import Field
from .read_evidence import read_structure, read_world
from .read_terms import Vocabulary


@dataclass(frozen=True)
class BoundReader:
    words: Vocabulary

    def bound(self, field: Field) -> LowerBound:
        keys = ("structure", "sorts", "functions", "base", "questions", "argument")
        shared, sorts, functions, base, questions, argument = field.record(*keys)
        structure = read_structure(self.words, shared)
        return LowerBound(
            structure,
            self._interpretation(sorts, functions),
            read_world(self.words, base, structure),
            questions.each(self._question),
            self._argument(argument),
        )

    def _interpretation(self, sorts: Field, functions: Field) -> Interpretation:
        words, spec = self.words, self.words.spec
        open_sorts = {n: sort for n, sort in spec.sorts.items() if isinstance(sort, Uninterpreted)}
        return Interpretation(
            {
                Field(name, entry.path).named_in(open_sorts, "open sort"): words.sort(entry)
                for name, entry in sorts.entries().items()
            },
            {
                Field(name, entry.path).named_in(spec.functions, "function"): words.term(entry)
                for name, entry in functions.entries().items()
            },
        )

    def _question(self, field: Field) -> Question:
        part, query = field.record("part", "query")
        return Question(part.natural(), self._pattern(query, Role.QUERY))

    def _argument(self, field: Field) -> Argument:
        kind = field.entries().get("kind", field)
        if kind.value == Counting.kind:
            _, counts, world, codes = field.record("kind", "counts", "world", "codes")
            return Counting(
                dict(counts.each(self._count)), self._world(world), codes.each(self._code)
            )
        if kind.value == Exhaustion.kind:
            _, worlds, splits = field.record("kind", "worlds", "splits")
            listed = splits.each(lambda part: part.each(lambda split: split.each(Field.natural)))
            return Exhaustion(worlds.each(self._world), listed)
        if kind.value not in (Adversary.kind, Dimension.kind):
            kind.refuse("expected a kind: counting, adversary, dimension or exhaustion")
        keys = ["kind", "parameters", "reply", "worlds", "revealed"]
        keys += ["places"] * (kind.value == Adversary.kind)
        _, parameters, reply, worlds, revealed, *places = field.record(*keys)
        one, two = map(self._world, worlds.items(2))
        shared = (
            parameters.each(self.words.symbol),
            self._world(reply),
            (one, two),
            revealed.each(lambda part: part.each(self.words.term)),
        )
        return Adversary(*shared, places[0].natural()) if places else Dimension(*shared)

    def _count(self, field: Field) -> tuple[Symbol, Term]:
        index, count = field.record("index", "count")
        return self.words.symbol(index), self.words.term(count)

    def _code(self, field: Field) -> Code:
        term, answers = field.record("term", "answers")
        return Code(self.words.term(term), answers.natural())

    def _world(self, field: Field) -> Pattern:
        return self._pattern(field, Role.SECRET, Role.DECOY)

    def _pattern(self, field: Field, *roles: Role) -> Pattern:
        entries = field.entries().items()
        return {self.words.own(name, at, *roles): self.words.term(at) for name, at in entries}
