"""Keeping what is slow to build between runs.

It is pickled, so it lies only in the user's cache folder or with this module's bytecode.
"""

from __future__ import annotations

import contextlib
import importlib.util
import os
import zlib
from collections.abc import Iterable
from pathlib import Path

from ...core.errors import InputError
from ...core.files import write_whole

_PACKAGE = Path(__file__).parents[2]


def grammar_file() -> Path:
    """In a wheel the grammar lies inside the package; in a checkout, beside it."""
    inside = _PACKAGE / "grammar" / "ieo.lark"
    return inside if inside.is_file() else _PACKAGE.parent / "grammar" / "ieo.lark"


def places_for(suffix: str) -> list[Path]:
    bytecode = Path(importlib.util.cache_from_source(__file__)).with_suffix(suffix)
    own = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))
    places = [bytecode, own / "ieo_verify" / bytecode.name]
    if grammar_file().is_relative_to(_PACKAGE):
        places.reverse()  # pip would leave a file behind that it did not install
    return [place for place in places if place.is_absolute()]


def fetch(places: Iterable[Path], stamp: bytes) -> bytes | None:
    """From the first place with a sound copy. The stamp is all that the data depends on."""
    for place in places:
        with contextlib.suppress(OSError):
            if _is_trusted(place):
                stored = place.read_bytes()
                if stored[:4] == _checksum(stored[4:], stamp):
                    return stored[4:]
    return None


def keep(places: Iterable[Path], stamp: bytes, data: bytes) -> None:
    """In the first place that takes it, if any does."""
    for place in places:
        with contextlib.suppress(OSError, InputError):
            place.parent.mkdir(parents=True, exist_ok=True)
            if not place.is_symlink():
                write_whole(place, _checksum(data, stamp) + data)
                return


def _is_trusted(place: Path) -> bool:
    """Whether it is a file of this user's, or of whoever installed this code."""
    owners = (os.stat(__file__).st_uid, os.getuid() if hasattr(os, "getuid") else 0)
    return place.is_file() and place.stat().st_uid in owners


def _checksum(data: bytes, stamp: bytes) -> bytes:
    return zlib.crc32(data, zlib.crc32(stamp)).to_bytes(4)
