"""One question for the methods of search, with what they share."""

from __future__ import annotations

from dataclasses import dataclass

from ..core.shapes import Member, Shape
from ..core.spec import Spec
from ..smt.effort import Level
from ..smt.validity import Validity
from .counterexamples.base_world import Background
from .counterexamples.search import Refuter
from .reductions.search import StepSearch


@dataclass(frozen=True)
class Problem:
    """Does `high` give `low`? The rest belongs to the spec, and remembers earlier findings."""

    low: Shape
    high: Shape
    spec: Spec
    world: Background | None  # one that meets the assumptions
    validity: Validity
    steps: StepSearch
    refuter: Refuter
    entailed: dict[tuple[Member, tuple[Member, ...]], dict[Level, bool]]
