"""One round of a loop, with its index or pivot left open: what holds in it, and what High says."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from ...core.evidence import Answer, ForEach, Loop
from ...core.formulas import equal
from ...core.shapes import Element, Part, queries_of, terms_of
from ...core.sorts import INT, Sort, Vector
from ...core.terms import Op, Role, Symbol, Term, literal, subterms, var
from ...core.traversal import is_ground, substitute, symbols_of, transform, with_args
from ...lemmas.cases import with_shares_moved
from ...lemmas.normal import Normaliser
from ...logic.axioms import at
from ...logic.knowledge import assumed
from ...logic.obligations import Obligation, in_range
from ...smt.effort import Effort
from ..problem import Problem

Probe = Mapping[Symbol, Term]
"""A query to try."""


def named(name: str, sort: Sort, copy: int = 0) -> Symbol:
    return Symbol(name, sort, Role.ANSWER, copy)


INDEX = var(named("i", INT))


@dataclass(frozen=True)
class Finding:
    """A loop, the calls that it needs first, and terms of the spec with how to work each out."""

    loop: Loop
    known: Mapping[Term, Term]
    answers: tuple[Answer, ...] = ()


@dataclass(frozen=True)
class Source:
    """The elements of one part of High that a loop can ask for."""

    part: int
    members: tuple[Element, ...]

    @staticmethod
    def of(position: int, part: Part) -> Source:
        asked = (m for m in part.members if isinstance(m, Element) and queries_of(m))
        return Source(position, tuple(asked))

    @property
    def variables(self) -> tuple[Symbol, ...]:
        return queries_of(*self.members)

    @property
    def terms(self) -> tuple[Term, ...]:
        return terms_of(*self.members)

    def asked(self, probe: Probe, name: str = "reply", copy: int = 0) -> tuple[Answer, ...]:
        return tuple(
            Answer(
                named(f"{name}{number}" if self.members[1:] else name, member.sort, copy),
                self.part,
                member,
                tuple((variable, probe[variable]) for variable in queries_of(member)),
            )
            for number, member in enumerate(self.members, 1)
        )


def actual(answer: Answer) -> Term:
    """The answer as a term of the spec."""
    return substitute(answer.member.terms[0], dict(answer.query))


def read_by(terms: Sequence[Term], answers: Sequence[Answer]) -> tuple[Answer, ...]:
    return tuple(answer for answer in answers if any(answer.symbol in t.free for t in terms))


@dataclass(frozen=True)
class Round:
    """`given` holds in it, besides the assumptions. It is for an index of `over`, if any."""

    problem: Problem
    effort: Effort
    normal: Normaliser
    given: tuple[Term, ...] = ()
    over: Vector | None = None

    def of(self, loop: ForEach) -> Round:
        return replace(self, over=loop.over).assuming(*in_range(loop))

    def entries(self, term: Term) -> list[Term]:
        """A scalar itself; of a vector, the first entry and any at the index."""
        if not isinstance(term.sort, Vector):
            return [term]
        own = self.over is not None and self.over.length == term.sort.length
        return [at(term, place) for place in [*[INDEX] * own, literal(0)]]

    def assuming(self, *formulas: Term) -> Round:
        return replace(self, given=(*self.given, *formulas))

    def holds(self, goal: Term) -> bool:
        premises = (*assumed(self.problem.spec.assumptions), *self.given)
        return self.shows([Obligation("a round", premises, goal)])

    def shows(self, obligations: Sequence[Obligation]) -> bool:
        return all(map(self.problem.validity.holds_at_any_length, obligations))

    def settled(self, term: Term) -> tuple[Term, tuple[Term, ...]]:
        """The term's normal form, once each choice in it that always goes one way is made.

        It comes with the facts that say how they go. `lemmas.cases` finds the same form from those.
        """
        form, made, seen = self.normal(term), dict[Term, Term](), set[Term]()
        while choice := next((t for t in subterms(form) if t not in seen and _is_choice(t)), None):
            seen.add(choice)
            for way in _ways(choice):
                if self.holds(equal(choice, way)):
                    made[choice] = way
                    break
            while (simpler := self.normal(transform(form, lambda t: made.get(t, t)))) is not form:
                form = simpler
        moved = self.normal(with_shares_moved(form, self.normal))
        return moved, tuple(equal(choice, way) for choice, way in made.items())


def _is_choice(term: Term) -> bool:
    return is_ground(term) and any(_ways(term))


def _ways(term: Term) -> Iterator[Term]:
    """What a term that varies from round to round may always come to."""
    varying = symbols_of([term], Role.ANSWER)
    match term.op, term.args:
        case Op.RANK, _ if varying == (INDEX.ref,):
            yield from (INDEX, literal(0))
        case Op.INDEX | Op.ONEHOT, [*vector, place] if varying and not place.secret:
            if place.args:
                yield with_args(term, (*vector, INDEX))
            elif vector and vector[0].op is Op.ONEHOT:
                yield literal(0)
        case Op.IF, [condition, *branches] if varying and not condition.secret:
            yield from branches
