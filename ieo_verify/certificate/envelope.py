"""Opening a certificate, and loading the specs that it stores."""

from __future__ import annotations

import json
import os
from typing import Any

from ..core.errors import Diagnostic, InputError, Span
from ..core.files import read_whole
from ..core.spec import Spec
from ..language import Sources, load
from ..language.reading.sources import LIBRARIES, Origin
from .fields import Field, Malformed
from .run import FORMAT, VERSION

MAX_BYTES = 100_000_000

_HINT = "`ieo check SPEC.ieo --write-certificate FILE` writes one"


def opened(path: str | os.PathLike[str]) -> tuple[int, list[Field]]:
    """A certificate's version and runs. Raises InputError if the file is none that can be read."""
    data = _json(os.fspath(path))
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise InputError(Diagnostic(f"{path}: this is not a certificate", hint=_HINT))
    version = data.get("version")
    if type(version) is not int or not 1 <= version <= VERSION:
        message = f"{path}: cannot read a certificate of version {str(version)[:20]}"
        hint = (
            f"this release reads versions 1 to {VERSION}; a later version needs a later ieo_verify"
        )
        raise InputError(Diagnostic(message, hint=hint))
    try:
        runs = Field(data, "certificate").record("format", "version", "runs")[2]
        if not runs.items():
            runs.refuse("there is nothing to check")
    except Malformed as error:
        raise InputError(f"{path}: {error}") from None
    return version, Field(runs.value, "runs").items()


def _json(path: str) -> Any:
    try:
        content = read_whole(path, MAX_BYTES)
    except OSError as error:
        raise InputError(f"{path}: cannot read: {error.strerror or error}") from None
    try:
        return json.loads(content, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        span = Span(path, error.lineno, error.colno, error.doc.split("\n")[error.lineno - 1])
        raise InputError(Diagnostic(f"not JSON: {error.msg}", span, _HINT)) from None
    except UnicodeError:
        raise InputError(Diagnostic(f"{path}: this is not Unicode text", hint=_HINT)) from None
    except RecursionError:
        raise InputError(f"{path}: it is nested too deeply") from None
    except Malformed as error:
        raise InputError(f"{path}: {error}") from None
    except ValueError:
        raise InputError(f"{path}: a number has too many digits") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """With a key twice, a person could read one value while the other is checked."""
    entries = dict(pairs)
    if len(entries) < len(pairs):
        raise Malformed("an object has the same key twice")
    return entries


class _Stored(Sources):
    """Recorded texts, which notes those that the load asks for."""

    def __init__(self, texts: dict[str, str]) -> None:
        super().__init__(texts)
        self.unread = dict.fromkeys(texts)

    def read(self, origin: Origin, wanted_at: Span | None) -> str:
        self.unread.pop(origin.key, None)
        return super().read(origin, wanted_at)


def stored_spec(file: Field, sources: Field, settings: Field) -> tuple[Spec, tuple[str, ...]]:
    """The spec, from the stored texts alone, and notes on them. Raises InputError or Malformed."""
    texts = {name: text.text() for name, text in sources.entries().items()}
    stored = _Stored(texts)
    overrides = {name: value.number() for name, value in settings.entries().items()}
    spec = load(file.text(), overrides, sources=stored)
    for name in stored.unread:
        sources.refuse(f"the spec does not import `{name[:60]}`")
    if not spec.claims:
        sources.refuse("the spec has no claim")
    notes = (
        f"the stored library `{library}` is not the one that this release bundles: read its text"
        for library in LIBRARIES
        for origin in [Origin.of_library(library, Origin.of_file(""))]
        if origin.key in texts and texts[origin.key] != Sources().read(origin, None)
    )
    return spec, tuple(notes)
