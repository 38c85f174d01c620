"""The adversarial example game (Section 4.2 of the paper), and the audit of an attack's needs.

The names below need PyTorch. They load on first use, so that saved results are read without it.
"""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .access.knowledge import Knowledge, needs
    from .api import audit, play
    from .attacks.adapters import from_art, from_foolbox, from_torchattacks
    from .attacks.gradient_descent import pgd
    from .distinguisher import Distinguisher
    from .errors import Violation
    from .rules import Rules

__all__ = [
    "Distinguisher",
    "Knowledge",
    "Rules",
    "Violation",
    "audit",
    "from_art",
    "from_foolbox",
    "from_torchattacks",
    "needs",
    "pgd",
    "play",
]

_MODULES = {
    "attacks.adapters": ("from_art", "from_foolbox", "from_torchattacks"),
    "api": ("audit", "play"),
    "attacks.gradient_descent": ("pgd",),
    "distinguisher": ("Distinguisher",),
    "errors": ("Violation",),
    "access.knowledge": ("Knowledge", "needs"),
    "rules": ("Rules",),
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            importlib.import_module("..witness", __name__)  # says how to install torch
            return getattr(importlib.import_module(f".{module}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
