"""Reading and writing a file whole or not at all."""

from __future__ import annotations

import os
import stat
from pathlib import Path

from .errors import InputError

DATA_BYTES = 2**28
"""The most that a table or a stored result may hold."""


def read_whole(path: str | os.PathLike[str], limit: int) -> bytes:
    """A regular file of up to `limit` bytes. Raises OSError, whose `strerror` is the cause."""
    try:
        mode = os.stat(path).st_mode
    except ValueError:
        raise OSError(None, "not a valid file name") from None
    if not stat.S_ISREG(mode):
        kind = "a folder" if stat.S_ISDIR(mode) else "a device, pipe or socket"
        raise OSError(None, f"it is {kind}, not a regular file")
    with open(path, "rb") as file:
        data = file.read(limit + 1)
    if len(data) > limit:
        raise OSError(None, f"it is larger than the limit of {limit:,} bytes")
    return data


def read_data(path: str | os.PathLike[str]) -> bytes:
    """A table or a stored result. Raises InputError."""
    try:
        return read_whole(path, DATA_BYTES)
    except OSError as error:
        raise InputError(f"{path}: cannot read: {error.strerror or error}") from error


def write_whole(path: str | os.PathLike[str], content: str | bytes) -> None:
    """Replace the file in one step, so that a failure leaves what was there."""
    import tempfile  # slow to import, and most commands write nothing

    data = content.encode() if isinstance(content, str) else content
    target = Path(os.path.realpath(path))
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            # A device or a pipe must not be replaced; a folder fails here with the right message.
            Path(path).write_bytes(data)
            return
        # In a folder of its own, since a temporary file would be for its owner's eyes only.
        with tempfile.TemporaryDirectory(prefix=".ieo-", dir=target.parent) as folder:
            draft = Path(folder, "draft")
            draft.write_bytes(data)
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
    except OSError as error:
        raise InputError(f"{path}: cannot write: {error.strerror or error}") from error
