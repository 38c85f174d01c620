"""The terms with few values on which answers depend, and the values that they can have together."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache

from ...core.draws import behind
from ...core.formulas import conjoin, connected, equal, negate
from ...core.sorts import INT, Vector, is_finite
from ...core.terms import Op, Role, Term, build, literal, subterms
from ...core.traversal import functions_of, is_ground
from ...core.worlds import Structure, Value
from ...kernel.errors import Undecided
from ...kernel.evaluate import constant, domain, evaluate
from ...logic.knowledge import assumed
from ...logic.obligations import Obligation
from ...smt.effort import Effort, Level
from ...smt.validity import Validity

Table = tuple[tuple[Term, ...], tuple[tuple[Value, ...], ...]]

_MOST_SITUATIONS = 1024
_MOST_SIFTED = 128


def has_no_draw(term: Term) -> bool:
    return all(symbol.role is not Role.DRAW for symbol in term.free)


def largest_certain(terms: Iterable[Term]) -> list[Term]:
    """The largest subterms with no draw, in the terms and in the laws behind them."""

    def is_certain(term: Term) -> bool:
        return has_no_draw(term) and is_ground(term)

    return list(filter(is_certain, subterms(*behind(terms), enter=lambda t: not is_certain(t))))


@lru_cache(maxsize=256)
def situations(validity: Validity, terms: tuple[Term, ...]) -> Table:
    """Signals, and their situations. Raises Undecided if those are too many."""
    ranges = _signals(validity, terms)
    signals, found = tuple(ranges), [tuple[Value, ...]()]
    premises = assumed(validity.spec.assumptions)
    tied = len(signals) > 1 or bool(connected(premises, signals))
    for values in ranges.values():
        found = [(*before, value) for before in found for value in values]
        if len(found) > _MOST_SITUATIONS:
            raise Undecided("there are too many situations")
        if all(signal.op is Op.SYMBOL for signal in signals):
            found = [each for each in found if _meets(premises, signals, each)]
        elif tied and len(found) <= _MOST_SIFTED:
            found = [e for e in found if not _follows(validity, negate(holding(signals, e)))]
    return signals, tuple(found)


def holding(signals: Sequence[Term], values: Sequence[Value]) -> Term:
    return conjoin(equal(s, constant(v, s.sort)) for s, v in zip(signals, values, strict=False))


def _meets(premises: Sequence[Term], signals: Sequence[Term], values: Sequence[Value]) -> bool:
    given = {signal.ref: value for signal, value in zip(signals, values, strict=False)}
    for premise in premises:
        if premise.free and premise.free <= given.keys() and not functions_of([premise]):
            with suppress(Undecided):
                if not evaluate(premise, Structure(publics=given), given):
                    return False
    return True


def _follows(validity: Validity, formula: Term) -> bool:
    obligation = Obligation("a signal's range", assumed(validity.spec.assumptions), formula)
    return validity.holds([obligation], Effort(Level.STEADY))


def _signals(validity: Validity, terms: Sequence[Term]) -> dict[Term, Sequence[Value]]:
    """The smallest terms with few values, which know best what can happen together."""
    roots = largest_certain(terms)
    found: dict[Term, dict[Term, Sequence[Value]]] = {}
    settled: dict[Term, bool] = {}  # by the signals that are found for it
    for term in subterms(*roots):
        inner = {s: values for arg in term.args for s, values in found[arg].items()}
        opaque = term.op is Op.APPLY or (term.op is Op.SYMBOL and term.ref.role is not Role.BOUND)
        few = math.prod(map(len, inner.values())) <= _MOST_SITUATIONS
        found[term], settled[term] = (
            inner,
            few and not opaque and all(settled[a] for a in term.args),
        )
        if not settled[term] and is_ground(term) and (values := _range(validity, term)):
            found[term], settled[term] = {term: values}, True
    return {signal: values for root in roots for signal, values in found[root].items()}


def _range(validity: Validity, term: Term) -> Sequence[Value] | None:
    if is_finite(term.sort):
        return domain(term.sort, Structure())
    if term.op is Op.RANK and isinstance(ranked := term.args[0].sort, Vector):
        return range(ranked.length)
    if term.sort != INT:
        return None
    near = subterms(term, *connected(assumed(validity.spec.assumptions), [term]))
    numerals = {0, *(math.floor(t.ref) for t in near if t.op is Op.VALUE)}
    ends = sorted({sign * n + step for n in numerals for sign in (1, -1) for step in (-1, 0, 1)})
    most = _bound(validity, term, Op.LE, ends)
    least = None if most is None else _bound(validity, term, Op.GE, ends[::-1])
    if most is None or least is None or most - least >= _MOST_SITUATIONS:
        return None
    return range(least, most + 1)


def _bound(validity: Validity, term: Term, op: Op, ends: Sequence[int]) -> int | None:
    """The first of the ends that bounds the term."""

    def holds(end: int) -> bool:
        return _follows(validity, build(op, term, literal(end)))

    return ends[bisect_left(ends, True, key=holds)] if holds(ends[-1]) else None
