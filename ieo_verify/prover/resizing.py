"""A second look at verdicts that rest on a size, at larger sizes and with less effort."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from ..core.demands import Comparison, Resized
from ..core.errors import InputError
from ..core.evidence import Counterexample, Refuted, Unknown, Verdict
from ..core.shapes import Member, Shape, available
from ..core.spec import Reading, Side
from ..deadline import is_late
from ..language import parse_side
from ..smt.effort import Level
from .counterexamples.padding import padded
from .prover import Prover

_USUAL = 10  # classes, in the data sets that most attacks are tried on
MOST_SIZES = 3  # of one spec that are raised, each alone


def larger_sizes(size: int) -> tuple[int, int]:
    """The next size ends what holds by counting entries, and a far one what holds by magnitude."""
    return size + 1, max(_USUAL, 2 * size)


def resized(
    prover: Prover, name: str, size: int, sides: list[Side]
) -> tuple[Prover, list[Side]] | None:
    """The spec and the oracles at this size. None if they are not well formed there."""
    with suppress(InputError):
        spec = prover.spec.reload({name: size})
        parsed = [parse_side(spec, side.text) for side in sides]
        larger = Prover(spec, prover.timeout)
        larger.require(condition for _, conditions in parsed for condition in conditions)
        return larger, [side for side, _ in parsed]
    return None


def carried(
    prover: Prover, found: Counterexample, member: Member, low: Shape, high: Shape
) -> Refuted | None:
    """A counterexample from a smaller size, if it serves here, where `member` is its member."""
    verdicts = (prover.certify(low, high, each) for each in padded(found, member, prover.spec))
    return next((verdict for verdict in verdicts if isinstance(verdict, Refuted)), None)


def at_larger_sizes(prover: Prover, comparison: Comparison) -> tuple[Resized, ...]:
    """Each size that the answer rests on is raised alone. A change is traced to its first size."""
    found: list[Resized] = []
    for name, size in list(comparison.sizes(prover.spec).items())[:MOST_SIZES]:
        found += _traced(prover, comparison, name, size)
    return tuple(sorted(found, key=lambda each: (each.name, each.size)))


def _traced(prover: Prover, comparison: Comparison, name: str, size: int) -> Iterator[Resized]:
    def at(size: int) -> Resized | None:
        larger = (
            None if is_late() else resized(prover, name, size, [comparison.low, comparison.high])
        )
        if larger is None:
            return None
        other, (low, high) = larger
        pairs = ((low.within(comparison.within), high), (high.within(comparison.within), low))
        forward, backward = (
            _again(other, *pair, earlier[0], earlier[2])
            if name in prover.spec.unset_sizes(dict(earlier[2].scope.constants))
            else earlier[2].verdict
            for pair, earlier in zip(pairs, comparison.directions, strict=True)
        )
        return Resized(name, size, forward, backward)

    same, changed = larger_sizes(size)
    near, far = at(same), at(changed)
    yield from filter(None, (near, far))
    if not (near and far and comparison.agrees_with(near) and comparison.differs_from(far)):
        return
    while changed - same > 1 and (middle := at((same + changed) // 2)):
        yield middle
        if comparison.differs_from(middle):
            changed = middle.size
        elif comparison.agrees_with(middle):
            same = middle.size
        else:
            return


def _again(prover: Prover, low: Side, high: Side, smaller: Side, earlier: Verdict) -> str:
    """The verdict on low ⊑ high, which was `earlier` when low was `smaller`."""
    if isinstance(earlier, Unknown):
        return earlier.verdict
    if earlier.scope.reading is Reading.LITERAL:
        return prover.decide(low.shape, high.shape, Reading.LITERAL).verdict
    if isinstance(earlier, Refuted) and isinstance(found := earlier.counterexample, Counterexample):
        members = dict(zip(available(smaller.shape), available(low.shape), strict=False))
        member = members.get(found.member)
        if member and carried(prover, found, member, low.shape, high.shape):
            return earlier.verdict
    return (prover.attempt(low.shape, high.shape, Level.STEADY) or Unknown).verdict
