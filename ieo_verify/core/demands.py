"""What a claim or a diagram asks of single dominations, and what their verdicts add up to."""

from __future__ import annotations

import enum
from collections.abc import Iterable
from dataclasses import dataclass

from .evidence import Proved, Refuted, Unknown, Verdict
from .spec import Claim, Diagram, Reading, Relation, Side, Spec
from .tolerance import Tolerance


class Status(enum.StrEnum):
    HOLDS = "holds"
    FAILS = "fails"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Demand:
    """That low ⊑ high be proved, or, if `dominated` is false, refuted."""

    low: Side
    high: Side
    dominated: bool


@dataclass(frozen=True)
class Decision:
    demand: Demand
    verdict: Verdict

    def __post_init__(self) -> None:
        _check_sides(self.verdict, self.demand.low, self.demand.high)

    @property
    def status(self) -> Status:
        return status_of(self.demand, self.verdict.verdict)


def status_of(demand: Demand, verdict: str) -> Status:
    if verdict == Unknown.verdict:
        return Status.UNKNOWN
    return Status.HOLDS if (verdict == Proved.verdict) == demand.dominated else Status.FAILS


@dataclass(frozen=True)
class Check:
    """The result for one claim or diagram: a decision for each of its demands, in order."""

    claim: Claim | Diagram
    reading: Reading
    decisions: tuple[Decision, ...]
    notes: tuple[str, ...] = ()

    @property
    def status(self) -> Status:
        return overall(decision.status for decision in self.decisions)

    def sizes(self, spec: Spec) -> dict[str, int]:
        """Those behind the verdicts that settle the status."""
        status = self.status
        return sizes_behind(spec, (d.verdict for d in self.decisions if d.status is status))


@dataclass(frozen=True)
class Resized:
    """Both directions again, with the constant `name` at a larger `size`. They are words."""

    name: str
    size: int
    forward: str
    backward: str


@dataclass(frozen=True)
class Comparison:
    """Both directions between two oracles: `forward` is low ⊑ high."""

    low: Side
    high: Side
    forward: Verdict
    backward: Verdict
    within: Tolerance | None = None
    larger: tuple[Resized, ...] = ()

    def __post_init__(self) -> None:
        for low, high, verdict in self.directions:
            _check_sides(verdict, low, high)

    @property
    def directions(self) -> tuple[tuple[Side, Side, Verdict], ...]:
        """Each verdict, after the lower and the higher side that it is on."""
        return (
            (self.low.within(self.within), self.high, self.forward),
            (self.high.within(self.within), self.low, self.backward),
        )

    @property
    def relation(self) -> str:
        """`below`, `above`, `equivalent`, `incomparable` or `unknown`."""
        return relation_of(self.forward.verdict, self.backward.verdict)

    def sizes(self, spec: Spec) -> dict[str, int]:
        return sizes_behind(spec, (self.forward, self.backward))

    def agrees_with(self, other: Resized) -> bool:
        return (self.forward.verdict, self.backward.verdict) == (other.forward, other.backward)

    def differs_from(self, other: Resized) -> bool:
        """Whether a direction is proved in one and refuted in the other."""
        both = ({self.forward.verdict, other.forward}, {self.backward.verdict, other.backward})
        return {Proved.verdict, Refuted.verdict} in both


_RELATIONS = {
    ("proved", "proved"): "equivalent",
    ("proved", "refuted"): "below",
    ("refuted", "proved"): "above",
    ("refuted", "refuted"): "incomparable",
}


def relation_of(forward: str, backward: str) -> str:
    return _RELATIONS.get((forward, backward), "unknown")


def sizes_behind(spec: Spec, verdicts: Iterable[Verdict]) -> dict[str, int]:
    """The sizes that nobody set, and at which alone one of these was proved or refuted."""
    decided = (verdict for verdict in verdicts if not isinstance(verdict, Unknown))
    return spec.unset_sizes(name for verdict in decided for name, _ in verdict.scope.constants)


def _check_sides(verdict: Verdict, low: Side, high: Side) -> None:
    if not isinstance(verdict, Unknown) and verdict.sides not in (None, (low.shape, high.shape)):
        raise AssertionError(f"the verdict given for {low.text} ⊑ {high.text} is on another pair")


def overall(statuses: Iterable[Status]) -> Status:
    found = set(statuses)
    return next((s for s in (Status.FAILS, Status.UNKNOWN) if s in found), Status.HOLDS)


# What each relation says of left ⊑ right and of right ⊑ left.
_DIRECTIONS = {
    Relation.BELOW: (True, None),
    Relation.STRICTLY_BELOW: (True, False),
    Relation.EQUIVALENT: (True, True),
    Relation.ABOVE: (None, True),
    Relation.STRICTLY_ABOVE: (False, True),
    Relation.NOT_BELOW: (False, None),
    Relation.INCOMPARABLE: (False, False),
}


def demands(claim: Claim | Diagram) -> tuple[Demand, ...]:
    if isinstance(claim, Diagram):
        nodes = claim.nodes
        return tuple(
            Demand(low, high, j in above)
            for i, low in enumerate(nodes)
            for above in [reachable(claim.edges, i)]
            for j, high in enumerate(nodes)
            if i != j
        )
    pairs = ((claim.left, claim.right), (claim.right, claim.left))
    return tuple(
        Demand(low.within(claim.within), high, dominated)
        for (low, high), dominated in zip(pairs, _DIRECTIONS[claim.relation], strict=True)
        if dominated is not None
    )


def reachable(edges: Iterable[tuple[int, int]], start: int) -> set[int]:
    """The nodes that a path from `start` leads to, itself included."""
    # Importing networkx would take half the time of a small check.
    successors: dict[int, list[int]] = {}
    for low, high in edges:
        successors.setdefault(low, []).append(high)
    found, stack = {start}, [start]
    while stack:
        new = set(successors.get(stack.pop(), ())) - found
        found |= new
        stack += new
    return found
