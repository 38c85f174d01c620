"""From an outline to a routine: when High is called, how often, and what is remembered."""

from __future__ import annotations

import enum
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ...core.evidence.history import Memory, Request, Routine, reply
from ...core.formulas import conjoin, disjoin, equal, negate
from ...core.sorts import BOOL
from ...core.terms import FALSE, TRUE, Op, Role, Symbol, Term, build, subterms, var
from ...core.traversal import substitute, symbols_of
from ..reductions.algebra.rewriting import any_value
from .outlines import Offer, Outline, twins
from .sides import Sides, mentions

_Call = tuple[int, tuple[tuple[Symbol, Term], ...]]  # a machine, and a query
_REMEMBERED = -2  # the copy of those memories, which the routines share


class When(enum.Enum):
    ANSWERING = enum.auto()  # where an answer of Low needs the call
    NEEDED = enum.auto()  # or a copy of a cell does
    ALWAYS = enum.auto()


class Keep(enum.Enum):
    """Which answer counts, of a call that is repeated."""

    FIRST = enum.auto()
    LAST = enum.auto()
    UNREFUSED = enum.auto()  # the call is repeated only while it is refused


class Schedule(NamedTuple):
    times: int
    keep: Keep
    remembers: bool
    when: When


class Draft(NamedTuple):
    """A routine, with its updates still by memory."""

    routine: Routine
    updates: Mapping[Memory, Term]


def drafts(
    sides: Sides, index: int, outlines: Sequence[Outline], repeats: Iterable[int]
) -> Iterator[Draft]:
    """Those with the fewest calls first."""
    for times in repeats:
        seen: list[Draft] = []
        keeps = list(Keep) if times > 1 else [Keep.FIRST]
        for remembers, outline, keep, when in itertools.product(
            (False, True), outlines, keeps, When
        ):
            draft = _Scheduler(
                sides, index, outline, Schedule(times, keep, remembers, when)
            ).draft()
            if draft and draft not in seen:
                seen.append(draft)
                yield draft


class _Scheduler:
    def __init__(self, sides: Sides, index: int, outline: Outline, schedule: Schedule) -> None:
        self._sides, self._index, self._outline, self._schedule = sides, index, outline, schedule
        self._requests: list[Request] = []
        self._updates: dict[Memory, Term] = {}
        self._told: dict[Symbol, Term] = {}

    def draft(self) -> Draft | None:
        outline, calls = self._outline, dict[_Call, dict[Symbol, Offer]]()
        for name, (offer, query) in outline.sources.items():
            calls.setdefault((offer.machine, query), {})[name] = offer
        asked = [term for _, query in calls for _, term in query]
        chained = any(mentions(term, Role.ANSWER) for term in asked)
        copies = outline.copies.values() if self._schedule.when is When.NEEDED else ()
        for call in calls if chained else sorted(calls, key=lambda each: each[0]):
            guard = TRUE
            if call[0] and self._schedule.when is not When.ALWAYS:
                users = (*outline.values, *copies, *asked)
                guard = disjoin(self._needed(term, set(calls[call])) for term in users)
            if guard is FALSE or not self._make(call, calls[call], substitute(guard, self._told)):
                return None
        self._updates |= {copy: substitute(new, self._told) for copy, new in outline.copies.items()}
        values = tuple(substitute(value, self._told) for value in outline.values)
        routine = Routine(self._index, outline.draws, tuple(self._requests), values, ())
        return Draft(routine, self._updates)

    def _needed(self, root: Term, names: set[Symbol]) -> Term:
        """When the term depends on these answers, as far as the earlier ones tell."""

        def known(term: Term) -> bool:
            told = self._told.keys() >= set(symbols_of([term], Role.ANSWER))
            return term.sort == BOOL and told and not mentions(term, Role.BOUND)

        needs: dict[Term, Term] = {}
        for term in subterms(root, enter=lambda term: not names.isdisjoint(term.free)):
            if names.isdisjoint(term.free) or term.op is Op.SYMBOL:
                needs[term] = FALSE if names.isdisjoint(term.free) else TRUE
            elif term.op is Op.IF and known(test := term.args[0]):
                then, otherwise = (needs[arg] for arg in term.args[1:])
                cases = (conjoin([test, then]), conjoin([negate(test), otherwise]))
                kept = [case for case in cases if case is not FALSE]
                needs[term] = then if then is otherwise else disjoin(kept)
            else:
                tests = filter(known, term.args) if term.op in (Op.AND, Op.OR) else ()
                undecided = (each if term.op is Op.AND else negate(each) for each in tests)
                needs[term] = conjoin([*undecided, disjoin(needs[arg] for arg in term.args)])
        return needs[root]

    def _make(self, call: _Call, offers: Mapping[Symbol, Offer], guard: Term) -> bool:
        """Add the requests for one call, if the schedule suits it."""
        machine, query = call[0], {s: substitute(term, self._told) for s, term in call[1]}
        times, keep, remembers, _ = (
            self._schedule if machine else Schedule(1, Keep.FIRST, False, When.ALWAYS)
        )
        asked = symbols_of((offer.term for offer in offers.values()), Role.QUERY)
        keys = tuple(query[symbol] for symbol in asked)
        refusing = next((offer for offer in offers.values() if offer.refusal), None)
        if (remembers and any(mentions(key, Role.ANSWER) for key in keys)) or (
            keep is Keep.UNREFUSED and not refusing
        ):
            return False
        number = len({memory for memory in self._updates if memory.initial is FALSE})
        known = Memory(_memory("known", number, TRUE), keys, FALSE)
        if remembers:
            self._updates[known] = disjoin([var(known.symbol), guard])
            guard = conjoin([guard, negate(var(known.symbol))])
        members, first = self._sides.highs[machine].members, len(self._requests)

        def answer(request: int, offer: Offer) -> Term:
            return var(reply(request, offer.position, members[offer.position]))

        counted = first + (times - 1) * (keep is Keep.LAST)
        told = {name: answer(counted, offer) for name, offer in offers.items()}
        coupled = twins(self._sides.lows[self._index], self._sides.highs[machine])
        coupled = {own: theirs for own, theirs in coupled.items() if own not in self._outline.draws}
        for request in range(first, first + times):
            if keep is Keep.UNREFUSED and request > first:
                assert refusing and refusing.refusal
                guard = conjoin([guard, equal(answer(request - 1, refusing), refusing.refusal)])
                told = {n: _either(guard, answer(request, o), told[n]) for n, o in offers.items()}
            self._requests.append(
                Request(machine, guard, query, coupled if request == counted else {})
            )
        for name, value in told.items():
            if remembers:
                stored = _memory("stored", len(self._updates) - number - 1, value)
                value = _either(var(known.symbol), var(stored), value)
                self._updates[Memory(stored, keys, any_value(value.sort))] = value
            self._told[name] = value
        return True


def _memory(word: str, number: int, like: Term) -> Symbol:
    return Symbol(f"{word}{number + 1}" if number else word, like.sort, Role.CELL, _REMEMBERED)


def _either(condition: Term, then: Term, otherwise: Term) -> Term:
    return build(Op.IF, condition, then, otherwise)
