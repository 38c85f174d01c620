"""Witnesses: the calls that a reduction makes, its loops, and its steps."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from fractions import Fraction

from ..shapes import Member
from ..sorts import INT, Vector
from ..terms import TRUE, Role, Symbol, Term

Query = tuple[tuple[Symbol, Term], ...]
"""A term for each query variable, ordered by the variables' names."""


@dataclass(frozen=True)
class Answer:
    """`symbol` names what High answers for one member, of `parts(high)[part]`, at one query.

    The query covers exactly the member's query variables, and may use earlier answers. For an
    unordered set, terms see the answer through HAS and COVERS alone. With `exposed`, the answer
    is instead that entry of `Like.exposed`.
    """

    symbol: Symbol
    part: int
    member: Member
    query: Query
    exposed: int | None = None


@dataclass(frozen=True)
class Unsolved:
    """A value that a step solves for. `meaning` is the true value, as a term of the spec.

    The reduction never evaluates `meaning`: it shows that a solution exists. With `among`, which
    names an answer that is a listed set, the value is found by trying that set's members.
    """

    symbol: Symbol
    meaning: Term
    among: Symbol | None = None


@dataclass(frozen=True)
class Step:
    """How one member of Low is worked out.

    Its terms mention answers, Low's query variables, public and ARBITRARY values and the step's
    unknowns, and no secret or `hard` function. First find values of the unknowns that make
    `fits` true. Then:

    - an element is `values[0]`, and a listed set without decoys is the set of `values`;
    - with `middle`, an approximate element is, in each entry, halfway between the least and the
      greatest that `values[0]` is over all solutions;
    - a set of candidates is the set of `values`, collected over all solutions; or, if there is a
      `test`, the set of all v that pass it. Either is a subset of the real set, and holds the
      truth. `exposed` has a term for each entry of `Like.exposed`, or None where none was found.
    """

    member: Member
    values: tuple[Term, ...] = ()
    test: tuple[Symbol, Term] | None = None
    unknowns: tuple[Unsolved, ...] = ()
    fits: Term = TRUE
    exposed: tuple[Term | None, ...] = ()
    middle: bool = False

    @property
    def terms(self) -> tuple[Term, ...]:
        """Every term that the reduction evaluates."""
        test = (self.test[1],) if self.test else ()
        return (*self.values, *test, self.fits, *(e for e in self.exposed if e is not None))

    def with_terms(self, change: Callable[[Term], Term]) -> Step:
        """With each of those changed."""
        return replace(
            self,
            values=tuple(map(change, self.values)),
            test=self.test and (self.test[0], change(self.test[1])),
            fits=change(self.fits),
            exposed=tuple(term and change(term) for term in self.exposed),
        )

    @property
    def solves(self) -> bool:
        """Whether this is a solve step: it does more than take the members of a listed set."""
        return any(unknown.among is None for unknown in self.unknowns)


@dataclass(frozen=True)
class Call:
    """A query to one part of High. `once`: it is the same for all of Low's queries.

    One that stands in a loop is made several `times`.
    """

    part: int
    query: Query
    answers: tuple[Answer, ...]
    once: bool
    times: int = 1


@dataclass(frozen=True)
class Halving:
    """A binary search for `meaning`, a number of the spec from `least` to `most`.

    Each round gets the `answers` with `pivot` at the middle of the interval, and keeps the lower
    half if `below` is true, and else the upper. Among integers the middle is rounded down, and
    belongs to the lower half. `symbol` names the middle of the last interval.
    """

    symbol: Symbol
    meaning: Term
    least: int | Fraction
    most: int | Fraction
    rounds: int
    pivot: Symbol
    answers: tuple[Answer, ...]
    below: Term

    @property
    def error(self) -> Fraction:
        """How far `symbol` may be from `meaning`. Integers are narrowed down to one."""
        width = 0 if self.symbol.sort == INT else self.most - self.least
        return Fraction(width, 2 ** (self.rounds + 1))

    @property
    def results(self) -> tuple[Halving]:
        return (self,)

    @property
    def terms(self) -> tuple[Term, ...]:
        return (*_asked(self.answers), self.below)

    @property
    def calls(self) -> tuple[Call, ...]:
        return _repeated(calls_for(self.answers), self.rounds)


@dataclass(frozen=True)
class Collected:
    """`symbol` names a vector with `value` at each index, or a matrix with it in each column.

    That is within `error` of `meaning`, a term of the spec. An index that is skipped gets 0.
    """

    symbol: Symbol
    value: Term
    meaning: Term
    error: Fraction = Fraction(0)


@dataclass(frozen=True)
class ForEach:
    """Gets the `answers` and runs the `halvings` with `index` at each index of a vector `over`.

    `facts` are formulas of the spec about the index. They are shown first, to help with the rest.
    """

    index: Symbol
    over: Vector
    skips_first: bool
    answers: tuple[Answer, ...]
    halvings: tuple[Halving, ...]
    results: tuple[Collected, ...]
    facts: tuple[Term, ...] = ()

    @property
    def indices(self) -> range:
        return range(self.skips_first, self.over.length)

    @property
    def terms(self) -> tuple[Term, ...]:
        inner = (term for halving in self.halvings for term in halving.terms)
        return (*_asked(self.answers), *inner, *(result.value for result in self.results))

    @property
    def calls(self) -> tuple[Call, ...]:
        inner = (call for halving in self.halvings for call in halving.calls)
        return _repeated((*calls_for(self.answers), *inner), len(self.indices))


Loop = Halving | ForEach


@dataclass(frozen=True)
class Plan:
    """Answers `share` queries (None: any number) to `parts(low)[part]`: a step for each member.

    It gets the `answers` and runs the `loops` first. Only their results outlast them.
    """

    part: int
    share: int | None
    answers: tuple[Answer, ...]
    steps: tuple[Step, ...]
    loops: tuple[Loop, ...] = ()

    @property
    def calls(self) -> tuple[Call, ...]:
        once = self.fixed_loops
        looped = (replace(call, once=loop in once) for loop in self.loops for call in loop.calls)
        return (*calls_for(self.answers), *looped)

    @property
    def inquiry(self) -> tuple[tuple[Answer, ...], tuple[Loop, ...]]:
        """Plans with the same one share the calls that are made once."""
        return self.answers, self.loops

    @property
    def fixed_loops(self) -> tuple[Loop, ...]:
        """Those that go the same way for all of Low's queries, and so are run once."""
        varying = {a.symbol for c in calls_for(self.answers) if not c.once for a in c.answers}
        fixed: list[Loop] = []
        for loop in self.loops:
            if _varies(loop.terms, varying):
                varying.update(result.symbol for result in loop.results)
            else:
                fixed.append(loop)
        return tuple(fixed)

    @property
    def every_answer(self) -> tuple[Answer, ...]:
        """With those inside loops."""
        looped = (a for loop in self.loops for call in loop.calls for a in call.answers)
        return (*self.answers, *looped)

    @property
    def terms(self) -> tuple[Term, ...]:
        """Every term that the reduction evaluates."""
        later = (term for each in (*self.loops, *self.steps) for term in each.terms)
        return (*_asked(self.answers), *later)


def _asked(answers: Iterable[Answer]) -> tuple[Term, ...]:
    return tuple(term for answer in answers for _, term in answer.query)


def _varies(terms: Iterable[Term], varying: set[Symbol]) -> bool:
    """Whether the terms depend on Low's query, given the answers that do."""
    return any(s.role is Role.QUERY or s in varying for term in terms for s in term.free)


def _repeated(calls: Iterable[Call], times: int) -> tuple[Call, ...]:
    return tuple(replace(call, times=call.times * times) for call in calls)


def calls_for(answers: Iterable[Answer]) -> tuple[Call, ...]:
    """The queries that get these answers, in order. Answers with no query need none."""
    calls: list[Call] = []
    made_by: dict[Symbol, int] = {}
    varying: set[Symbol] = set()
    for answer in answers:
        used = {symbol for _, term in answer.query for symbol in term.free}
        once = not _varies(_asked([answer]), varying)
        if not once:
            varying.add(answer.symbol)
        if not answer.query:
            continue
        # An answer can share a call that comes after the calls which its query depends on.
        first = max((made_by.get(symbol, -1) for symbol in used), default=-1) + 1
        for position in range(first, len(calls)):
            call = calls[position]
            query = dict(call.query)
            if (call.part, call.once) == (answer.part, once) and all(
                query.setdefault(symbol, term) is term for symbol, term in answer.query
            ):
                merged = tuple(sorted(query.items(), key=lambda entry: entry[0].name))
                calls[position] = Call(call.part, merged, (*call.answers, answer), once)
                break
        else:
            position = len(calls)
            calls.append(Call(answer.part, answer.query, (answer,), once))
        made_by[answer.symbol] = position
    return tuple(calls)


@dataclass(frozen=True)
class Witness:
    """A reduction from High to Low. The shares of a part's plans add up to its budget."""

    plans: tuple[Plan, ...]

    @property
    def calls(self) -> int:
        """Calls to High for one answer of Low. Reading what needs no query counts as one."""
        most: dict[int, int] = {}
        for position, plan in enumerate(self.plans):
            shared = any(p.inquiry == plan.inquiry for p in self.plans[:position])
            own = sum(call.times for call in plan.calls if not (shared and call.once))
            most[plan.part] = max(most.get(plan.part, 0), own)
        return sum(most.values()) or int(any(plan.answers for plan in self.plans))
