"""Checks that calls to Low put two worlds further apart than calls to High can.

A distance is a number of the kernel, or None if it is infinite.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ...core.draws import draws_in, has_draws, law_of
from ...core.evidence.chance import Divergence, Event, Measure, Probe
from ...core.formulas import conjoin, forall, implies, negate
from ...core.runs import counted, has_entries
from ...core.shapes import Element, Shape
from ...core.sorts import BOOL, alike
from ...core.spec import Spec
from ...core.terms import Op, Role, Symbol, Term, build
from ...core.tolerance import close
from ...core.traversal import substitute
from ...core.worlds import Structure, Value, World, value_in
from ..answers import Setting, rules_out
from ..errors import Undecided, require
from ..evaluate import constant, evaluate, inhabits
from ..reals import divide, exp, log
from ..replay import at
from ..residual import settle
from ..vocabulary import Place, check_term
from .additive import Additive, blurs, is_continuous, unshared
from .channels import channel
from .laws import Chance, Setup
from .probes import (
    as_variables,
    blind,
    check_probes,
    check_worlds,
    every_query,
    listed_terms,
    same_in,
)
from .simulators import allowed_error
from .sources import Source, source_at, sources

Distance = Chance
Query = Mapping[Symbol, Value]


def total(distances: Iterable[Distance]) -> Distance:
    distances = list(distances)
    return None if any(each is None for each in distances) else sum(distances)


def _times(count: int | None, distance: Distance) -> Distance:
    if distance is not None and distance == 0:
        return 0
    return None if count is None or distance is None else count * distance


class Worlds(NamedTuple):
    structure: Structure
    actual: World
    other: World

    def laws(self, terms: Iterable[Term], query: Query) -> list[tuple[Value, Chance, Chance]]:
        """Each answer, with its chance in the two worlds."""
        terms = list(terms)
        setups = (Setup(self.structure, {**world, **query}) for world in (self.actual, self.other))
        both = zip(*channel([setup.cases(terms) for setup in setups]), strict=True)
        return [(transcript[0][0][0], p, q) for transcript, (p, q) in both]

    def pinned(self, term: Term) -> Term:
        """With the public values written in, so that a public scale is a number."""
        known = (symbol for symbol in term.free if symbol.role is Role.PUBLIC)
        publics = self.structure.publics
        return substitute(term, {s: constant(value_in(publics, s), s.sort) for s in known})

    def between(self, measure: Measure, terms: Iterable[Term], query: Query) -> Distance:
        pairs = [(p, q) for _, p, q in self.laws(terms, query)]
        if all(p == q for p, q in pairs):
            return 0
        pairs = [(p, q) for p, q in pairs if p > 0]
        if measure is Measure.LAW or any(q == 0 for _, q in pairs):
            return None
        match measure:
            case Measure.SUPPORT:
                return 0
            case Measure.RATIO:
                return log(max(divide(p, q) for p, q in pairs))
            case Measure.SQUARES:
                return log(sum(divide(p * p, q) for p, q in pairs))
        return sum(p * log(divide(p, q)) for p, q in pairs)

    def shifted(self, measure: Measure, blur: Additive, query: Query) -> Distance:
        """Between two signals under one noise."""
        one, two = (at(Setting(w).put(blur.signal), query) for w in (self.actual, self.other))
        shift = evaluate(build(Op.SUB, one, two), self.structure, {})
        entries = counted(shift) if has_entries(shift) else [(shift, 1)]
        return total(_times(n, _of_shift(measure, blur, d)) for d, n in entries if d != 0)

    def at_least(self, measure: Measure, source: Source, query: Query) -> Distance:
        """By one call to Low."""
        actual, other = Setting(self.actual), Setting(self.other)
        for member in (member for member in source.members if not has_draws(member)):
            if evaluate(at(rules_out(member, actual, other), query), self.structure, {}):
                return None
        exact = [self.pinned(member.term) for member in source.members if type(member) is Element]
        shifts = (self.shifted(measure, blur, query) for blur in unshared(exact) if blur)
        return total([self.between(measure, listed_terms(source), query), *shifts])

    def probed(self, measure: Measure, source: Source, probe: Probe) -> Distance:
        """Where laws differ, every measure but the support grows without end."""
        endless = probe.times is None and measure is not Measure.SUPPORT
        each = self.at_least(Measure.LAW if endless else measure, source, probe.query)
        return _times(probe.times, each)

    def at_most(self, measure: Measure, source: Source) -> tuple[Distance, tuple[Term, ...]]:
        """By all calls to a source of High; and what the kernel could not enumerate.

        High is given each signal with its noise, which tells no less than a function of it.
        """
        drawn = [m.term for m in source.members if isinstance(m, Element) and has_draws(m)]
        noisy, rest = blurs(list(map(self.pinned, drawn)))
        finite = [term for term in rest if draws_in([term])]
        plain = [m for m in source.members if not has_draws(m)]
        plain += (Element(term) for term in rest if term not in finite)
        left = same_in(plain, self.structure, (self.actual, self.other))
        if any(symbol.role is Role.BOUND for term in finite for symbol in term.free):
            raise Undecided("an answer mixes continuous and discrete draws")
        if not drawn:
            return 0, left
        each = [
            total([self.between(measure, finite, q), *(self.shifted(measure, b, q) for b in noisy)])
            for q in every_query(source, self.structure)
        ]
        alone = len(each) == 1 and all(law_of(draw).keys is not None for draw in source.draws)
        keyed = source.is_keyed or alone  # with one query, every key is the whole of it
        if not (source.is_fresh or keyed or source.budget == 1):
            raise Undecided("High's calls share a draw")
        if (once := total(each)) is None:
            return None, left
        most = _times(source.budget, max(each))
        return once if keyed and (most is None or once < most) else most, left


def _of_shift(measure: Measure, blur: Additive, shift: Chance) -> Distance:
    if measure in (Measure.LAW, Measure.SUPPORT):
        return None if measure is Measure.LAW else 0
    square, steps = (
        divide(shift * shift, blur.spread),
        divide(shift, next(iter(blur.noise.values()))),
    )
    match blur.law, measure:
        case "normal", Measure.RATIO:
            return None
        case "normal", _:
            return square if measure is Measure.SQUARES else divide(square, 2)
        case "laplace", Measure.RATIO:
            return abs(steps)
        case "laplace", Measure.SQUARES:
            return log(divide(2 * exp(abs(steps)) + exp(-2 * abs(steps)), 3))
        case "laplace", Measure.ENTROPY:
            return abs(steps) + exp(-abs(steps)) - 1
        case "gumbel", Measure.ENTROPY:
            return steps + exp(-steps) - 1
    raise Undecided("this measure is not known for Gumbel noise")


class Distances(NamedTuple):
    low: Distance
    high: Distance
    left: tuple[Term, ...]  # what the kernel could not enumerate


def distances(low: Shape, high: Shape, found: Divergence) -> Distances:
    lows, highs = sources(low), sources(high)
    worlds, measure = Worlds(found.structure, found.actual, found.other), found.measure
    check_probes(lows, found.probes, found.structure)
    left: tuple[Term, ...] = ()
    for position in found.blind:
        left += blind(source_at(highs, position), found.structure, worlds[1:])
    heard = [worlds.at_most(measure, s) for i, s in enumerate(highs) if i not in found.blind]
    left += tuple(formula for _, formulas in heard for formula in formulas)
    if found.event is None:
        far = total(worlds.probed(measure, lows[probe.source], probe) for probe in found.probes)
    else:
        require(found.probes, "no calls")
        far, probe = None, found.probes[0]
        endless = probe.times is None and measure is not Measure.SUPPORT
        require(endless or measure is Measure.LAW, "an event shows only that two laws differ")
        left += _check_event(worlds, lows[probe.source], probe.query, found.event)
    return Distances(far, total(distance for distance, _ in heard), left)


def check_divergence(spec: Spec, low: Shape, high: Shape, found: Divergence) -> tuple[Term, ...]:
    """Raises Rejected, or returns closed formulas: the evidence stands if they are valid."""
    require(not allowed_error(low), "a divergence rules out only exact simulation")
    admitted = check_worlds(spec, found.structure, (found.actual, found.other))
    far, near, left = distances(low, high, found)
    require(near is not None and (far is None or near < far), "High tells the worlds apart as well")
    return admitted + left


def _check_event(worlds: Worlds, source: Source, query: Query, event: Event) -> tuple[Term, ...]:
    """Each box of continuous draws has a positive chance, and it is the same in both worlds."""
    member = source.members[event.member] if 0 <= event.member < len(source.members) else None
    require(type(member) is Element, "an event needs an exact member")
    assert isinstance(member, Element)
    check_term(event.test, Place.STRUCTURE, BOOL)
    own = event.answer.role is Role.ANSWER and alike(event.answer.sort, member.sort)
    require(own and event.test.free <= {event.answer}, "the event is no test on the answer")
    draws = as_variables([member.term])
    require(all(map(is_continuous, draws)), "an event needs continuous draws")
    require(event.radius > 0 and len(event.centre) == len(draws), "the box is empty")
    box = []
    for value, draw in zip(event.centre, draws.values(), strict=True):
        require(inhabits(value, draw.sort, worlds.structure), "the centre is ill-sorted")
        box.append(close(draw, constant(value, draw.sort), event.radius))
    passes = at(substitute(event.test, {event.answer: substitute(member.term, draws)}), query)
    actual, other = Setting(worlds.actual).put(passes), Setting(worlds.other).put(passes)
    grows = conjoin(
        [implies(other, actual), implies(conjoin(box), conjoin([actual, negate(other)]))]
    )
    closed = forall((draw.ref for draw in draws.values()), grows)
    return settle(closed, worlds.structure, "the event does not grow")
