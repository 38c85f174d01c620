"""Machine-checked domination between information extraction oracles.

>>> from ieo_verify import compare
>>> compare("L", "S").relation
'below'
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .api import (
        CheckResult,
        ComparisonResult,
        QueriesResult,
        check,
        compare,
        hasse,
        place,
        queries,
    )
    from .core.demands import Status
    from .core.errors import InputError
    from .core.evidence import Proved, Refuted, Unknown, Verdict
    from .core.spec import Reading, Spec
    from .language import load, parse

__version__ = "0.1.0"

__all__ = [
    "CheckResult",
    "ComparisonResult",
    "InputError",
    "Proved",
    "QueriesResult",
    "Reading",
    "Refuted",
    "Spec",
    "Status",
    "Unknown",
    "Verdict",
    "check",
    "compare",
    "hasse",
    "load",
    "parse",
    "place",
    "queries",
]

# A name is imported on first use: pytest imports this package in every run, and `ieo recheck` must
# work without the prover.
_HOMES = {
    ".api": (
        "CheckResult",
        "ComparisonResult",
        "QueriesResult",
        "check",
        "compare",
        "hasse",
        "place",
        "queries",
    ),
    ".core.demands": ("Status",),
    ".core.errors": ("InputError",),
    ".core.evidence": ("Proved", "Refuted", "Unknown", "Verdict"),
    ".core.spec": ("Reading", "Spec"),
    ".language": ("load", "parse"),
}

if not TYPE_CHECKING:  # a type checker that saw this would accept any misspelt name

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names:
                return getattr(importlib.import_module(home, __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
