"""Finding the user's name for an expanded term or shape."""

from __future__ import annotations

import weakref
from bisect import bisect_right, insort_left
from collections.abc import Iterable

from ..core.matching import match
from ..core.shapes import NOTHING, Member, Shape
from ..core.spec import Definition, Oracle, Spec
from ..core.terms import Op, Term, var
from ..core.traversal import substitute
from .builtins import Call, calls_of

_TRIES = 100  # `def`s with parameters tried on one term, the deepest that could fit first


class Names:
    """Where several names mean the same, the first declared is used."""

    def __init__(self, definitions: Iterable[Definition] = (), oracles: Iterable[Oracle] = ()):
        self._bodies: dict[Term, Definition] = {}
        self._patterns: dict[tuple[Op, object], list[Definition]] = {}
        self.shapes: dict[Shape, str] = {}
        self.taken: set[str] = set()
        for definition in definitions:
            self.add_definition(definition)
        for oracle in oracles:
            self.add_oracle(oracle)

    def add_definition(self, definition: Definition) -> None:
        body = definition.body
        # `def one = 1` must not rename every 1.
        if not body.args or body.op is Op.NAMED or body in self._bodies:
            return
        if body.free.issuperset(definition.parameters):
            self._bodies[body] = definition
            if definition.parameters:
                insort_left(self._patterns.setdefault(_head(body), []), definition, key=_depth)

    def add_oracle(self, oracle: Oracle) -> None:
        if not isinstance(oracle.shape, Member) and oracle.shape is not NOTHING:
            self.shapes.setdefault(oracle.shape, oracle.name)

    def fold(self, term: Term) -> tuple[str, tuple[Term, ...]] | None:
        """A `def` and its arguments that expand to the term."""
        if definition := self._bodies.get(term):
            return definition.name, tuple(map(var, definition.parameters))
        patterns = self._patterns.get(_head(term), [])
        end = bisect_right(patterns, term.depth, key=_depth)
        for definition in reversed(patterns[max(0, end - _TRIES) : end]):
            values = match(definition.body, term, frozenset(definition.parameters))
            if values is not None and substitute(definition.body, values) is term:
                return definition.name, tuple(values[each] for each in definition.parameters)
        return None

    def built_in(self, term: Term) -> Call | None:
        """Likewise a built-in function, unless the spec has taken its name."""
        return next((call for call in calls_of(term) if call[0] not in self.taken), None)


_KEPT: dict[int, Names] = {}


def names_of(spec: Spec | None) -> Names:
    """Kept while the spec lives, since a report shows many terms of one spec."""
    if spec is None:
        return Names()
    if id(spec) not in _KEPT:
        _KEPT[id(spec)] = Names(spec.definitions.values(), spec.oracles.values())
        _KEPT[id(spec)].taken.update(spec.names)
        weakref.finalize(spec, _KEPT.pop, id(spec), None)
    return _KEPT[id(spec)]


def _head(term: Term) -> tuple[Op, object]:
    return term.op, term.ref if term.op is Op.APPLY else None


def _depth(definition: Definition) -> int:
    return definition.body.depth
