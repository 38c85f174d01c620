"""Which pairs of oracles get evidence of their own on the page, and that evidence.

A full search for every pair would make the page slow to write. So it is made only for the pairs
from which the rest follow by transitivity. Featured pairs get evidence where it comes cheaply, and
one counterexample serves all the pairs that it separates.
"""

from __future__ import annotations

from collections.abc import Collection, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice, permutations

from ..core.bitsets import bitset, ones
from ..core.demands import Decision, Demand
from ..core.evidence import Unknown, Verdict
from ..core.spec import Side
from ..order import Order
from ..order.discovery import Progress
from ..prover import Level, Prover

Pair = tuple[str, str]

_MOST = {True: 600, False: 4000, None: 2000}  # featured pairs: proved, refuted and undecided


@dataclass(frozen=True)
class Universe:
    """Oracles that can be compared, because one spec has them all.

    `featured` lists the pairs that readers are likeliest to click, the likeliest first. In a
    `partial` universe no other pair was asked about. `larger` says, for some pairs, what larger
    sizes make of them.
    """

    title: str
    prover: Prover
    sides: Mapping[str, Side]
    order: Order
    featured: Sequence[Pair]
    partial: bool = False
    larger: Mapping[Pair, str] = field(default_factory=dict)

    @cached_property
    def asked(self) -> Collection[Pair]:
        pairs = self.featured if self.partial else permutations(self.order.names, 2)
        return dict.fromkeys(pairs)


def evidence(universe: Universe, progress: Progress | None) -> dict[Pair, list[Decision]]:
    """For some pairs, the decisions behind the verdict. Usually that is one, on the pair itself."""
    order = universe.order
    undecided = (pair for pair in order.unknown if pair in universe.asked)
    wanted = dict.fromkeys([*universe.featured, *undecided])
    featured = [
        pair
        for known, most in _MOST.items()
        for pair in islice((each for each in wanted if order.below(*each) is known), most)
    ]
    found = {}
    for done, pair in enumerate(featured):
        if decisions := _cheaply(universe, pair):
            found[pair] = decisions
        if progress:
            progress(done, len(featured))
    left = [pair for pair in universe.asked if pair not in found]
    links = [(each[0], name) for each in order.classes for name in each[1:]]
    chained = [pair for pair in left if order.below(*pair)]
    steps = [
        (a, b)
        for a, b in [*order.edges, *links, *((b, a) for a, b in links)]
        if any(order.below(low, a) and order.below(b, high) for low, high in chained)
    ]
    for pair in [*steps, *_separating(order, list(found), set(left))]:
        if pair not in found:
            found[pair] = grounds(universe, pair)
    return found


def _separating(order: Order, kept: Sequence[Pair], left: Container[Pair]) -> Iterator[Pair]:
    """Refuted pairs among those `left`: with those kept, they imply the rest by transitivity."""
    names = order.names
    up = {a: bitset(j for j, b in enumerate(names) if order.below(a, b)) for a in names}
    down = {b: bitset(i for i, a in enumerate(names) if order.below(a, b)) for b in names}
    covered = dict.fromkeys(names, 0)

    def cover(low: str, high: str) -> None:
        for i in ones(up[low]):
            covered[names[i]] |= down[high]

    for pair in kept:
        if order.below(*pair) is False:
            cover(*pair)
    rising = sorted(range(len(names)), key=lambda i: down[names[i]].bit_count())
    for low in (names[i] for i in rising):
        for j in reversed(rising):
            pair = low, names[j]
            if pair in left and not covered[low] >> j & 1 and order.below(*pair) is False:
                cover(*pair)
                yield pair


def _cheaply(universe: Universe, pair: Pair) -> list[Decision]:
    """A verdict on this very pair, unless that needs a long search."""
    prover, order = universe.prover, universe.order
    low, high = (universe.sides[name] for name in pair)
    verdict: Verdict | None
    if (known := order.below(*pair)) is None:
        verdict = order.doubt(*pair)
    elif known:
        verdict = prover.prove(low.shape, high.shape, Level.QUICK)
    else:
        found = (each for each in order.sources(*pair) if each.demand == Demand(low, high, False))
        verdict = next((each.verdict for each in found), None)
        verdict = verdict or prover.refute(low.shape, high.shape, Level.QUICK)
    return [Decision(Demand(low, high, known is not False), verdict)] if verdict else []


def grounds(universe: Universe, pair: Pair) -> list[Decision]:
    """Those of a decided pair. The order's own steps spare a second search."""
    order = universe.order
    found = _cheaply(universe, pair) or order.sources(*pair) or order.evidence(*pair)
    return [each for each in found if not isinstance(each.verdict, Unknown)]
