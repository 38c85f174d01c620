"""Finding and reading the files of a spec: from the disk, or from a record of an earlier load."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ...core.errors import Diagnostic, InputError, Span
from ...core.files import read_whole
from .. import limits
from .text import decode

PRELOADED = ("paper", "catalog")  # what a command reads when it is given no spec
LIBRARIES = (*PRELOADED, "noisy", "stateful")
_LIBRARY = os.path.join(Path(__file__).parents[2], "library")


@dataclass(frozen=True)
class Origin:
    key: str  # in a record: the path from the first file's folder, or `<paper>`
    name: str  # in messages
    path: str  # on the disk
    bundled: bool = False

    @staticmethod
    def of_file(name: str) -> Origin:
        return Origin(os.path.basename(name), name, name)

    @staticmethod
    def of_library(library: str, first: Origin) -> Origin:
        file = f"{library}.ieo"
        name = f"{file} (bundled)" if file == first.name else file
        return Origin(f"<{library}>", name, os.path.join(_LIBRARY, file), bundled=True)


class Sources:
    """Every text that one load read, bundled libraries included.

    Give `load` a fresh `Sources()`, and it fills `texts`. Give it `Sources(texts)` with the same
    file name and overrides, and it builds the same spec without touching the disk.
    """

    def __init__(self, texts: Mapping[str, str] | None = None) -> None:
        self.texts = dict(texts or {})
        self._replaying = texts is not None

    def beside(self, importer: Origin, target: str) -> Origin:
        """The file that `import "target"` means."""
        target = target.replace("\\", "/")
        key = posixpath.normpath(posixpath.join(posixpath.dirname(importer.key), target))
        name = os.path.normpath(os.path.join(os.path.dirname(importer.name), target))
        return Origin(key, name, os.path.join(os.path.dirname(self.identity(importer)), target))

    def identity(self, origin: Origin) -> str:
        """The same for all routes to one file."""
        if self._replaying:
            return origin.key
        try:
            return os.path.realpath(origin.path)
        except (OSError, ValueError):
            return origin.path

    def skip(self, origin: Origin) -> None:
        """Note a second route to a file. Importing it again adds nothing, like an empty file."""
        self.texts.setdefault(origin.key, "")

    def read(self, origin: Origin, wanted_at: Span | None) -> str:
        def refuse(cause: str, hint: str = "") -> InputError:
            message = f"cannot import {origin.name}" if wanted_at else f"{origin.name}: cannot read"
            return InputError(Diagnostic(f"{message}: {cause}", wanted_at, hint))

        if self._replaying:
            if origin.key not in self.texts:
                raise refuse("it is not among the recorded files")
            return self.texts[origin.key]
        try:
            data = read_whole(origin.path, limits.FILE_BYTES)
        except FileNotFoundError:
            raise refuse("no such file", _hint_for_missing(origin, bool(wanted_at))) from None
        except OSError as error:
            raise refuse(error.strerror or str(error)) from None
        content = decode(data, origin.name)
        if self.texts.setdefault(origin.key, content) != content:
            raise refuse("another file was read under this name", "avoid `..` after a link")
        return content


def _hint_for_missing(origin: Origin, imported: bool) -> str:
    stem = os.path.basename(origin.path).removesuffix(".ieo")
    if os.path.isfile(origin.path + ".ieo"):
        return f"did you mean {origin.name}.ieo?"
    if imported and stem in LIBRARIES:
        return f"for the bundled library, write `import {stem}`"
    return "the path starts at the folder of the file that imports it" if imported else ""
