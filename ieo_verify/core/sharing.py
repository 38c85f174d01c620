"""Classes whose equal values are one object, so that `is` compares them."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any, ClassVar
from weakref import WeakValueDictionary


class Shared(type):
    """Gives one instance for each tuple of (positional) arguments. Pass them all."""

    _instances: ClassVar[WeakValueDictionary[Hashable, Any]] = WeakValueDictionary()

    def __call__(cls, *args: Any) -> Any:
        instance = Shared._instances.get((cls, args))
        if instance is None:
            instance = Shared._instances[cls, args] = super().__call__(*args)
        return instance
