"""What one pair of worlds does to each of many members."""

from __future__ import annotations

import itertools
import math
from contextlib import suppress

from ..core.evidence import Counterexample
from ..core.shapes import Element, Member, queries_of
from ..core.terms import Symbol
from ..core.worlds import Value
from ..kernel.errors import Undecided
from ..kernel.evaluate import Valuation, domain
from ..kernel.replay import effect

_MOST_QUERIES = 64


class Effects:
    """The kernel's `effect`, but elements share the values of their common subterms."""

    def __init__(self, worlds: Counterexample) -> None:
        self._worlds = worlds
        self._valuations: dict[tuple[tuple[Symbol, Value], ...], list[Valuation]] = {}

    def on(self, member: Member) -> tuple[bool, bool]:
        """Whether it is identical at every query, and whether it rules `other` out at one."""
        asked = queries_of(member)
        domains = [domain(symbol.sort, self._worlds.structure) or () for symbol in asked]
        if type(member) is Element and 0 < math.prod(map(len, domains)) <= _MOST_QUERIES:
            queries = (tuple(zip(asked, row, strict=True)) for row in itertools.product(*domains))
            with suppress(Undecided):
                term = member.term
                same = all(one.of(term) == two.of(term) for one, two in map(self._at, queries))
                return same, not same
        return effect(self._worlds, member)

    def _at(self, query: tuple[tuple[Symbol, Value], ...]) -> list[Valuation]:
        if query not in self._valuations:
            found = self._worlds
            self._valuations[query] = [
                Valuation(found.structure, {**world, **dict(query)})
                for world in (found.actual, found.other)
            ]
        return self._valuations[query]
