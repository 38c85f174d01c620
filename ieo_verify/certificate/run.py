"""What a certificate records."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction

from ..core.demands import Check
from ..core.spec import Reading, Spec
from ..core.worlds import Structure, World
from ..language import Sources

FORMAT = "ieo-certificate"
VERSION = 1


@dataclass(frozen=True)
class Run:
    """One spec file checked at one setting of its constants: a check for each claim, in order.

    `file`, `overrides` and `sources` are what `load` was given. `world` meets the assumptions.
    """

    file: str
    overrides: Mapping[str, int | Fraction]
    reading: Reading
    sources: Sources
    spec: Spec
    checks: tuple[Check, ...]
    world: tuple[Structure, World] | None
