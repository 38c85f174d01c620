"""Finding a user's function by its name, and pointing at their line when it fails."""

from __future__ import annotations

import contextlib
import importlib.machinery
import importlib.util
import sys
import traceback
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import torch

from ...core.errors import Diagnostic, InputError, Span
from ...language.suggestions import suggest


@contextlib.contextmanager
def users_code(what: str, hint: str = "") -> Iterator[None]:
    """Turn a crash in a user's code into an InputError that points at their line."""
    try:
        yield
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        span, cause = users_line(error), str(error)
        if isinstance(error, SyntaxError) and error.filename and error.lineno:
            source = (error.text or "").rstrip("\n")
            span, cause = Span(error.filename, error.lineno, error.offset or 1, source), error.msg
        message = f"{what} raised {type(error).__name__}: {cause}"
        raise InputError(Diagnostic(message, span, hint)) from error


def users_line(error: BaseException) -> Span | None:
    """The last line of the user's own code that the error passed; failing that, of a library's."""
    ours = (str(Path(__file__).parents[2]), str(Path(torch.__file__).parent), "<")
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith(ours) and Path(frame.filename).name != "contextlib.py"
    ]
    for frame in reversed(
        [each for each in frames if "site-packages" not in each.filename] or frames
    ):
        line = frame.line or ""
        return Span(frame.filename, frame.lineno or 1, 1, line, len(line))
    return None


def one_line(error: BaseException) -> str:
    """An exception from a user's code, with its place there."""
    text = " ".join(f"{type(error).__name__}: {error}".split()).removesuffix(":")
    span = users_line(error)
    return f"{text} ({Path(span.file).name}:{span.line})" if span else text


def load_function(reference: str) -> Callable[..., Any]:
    """The function that `FILE.py:name` or `package.module:name` names. Its module runs."""
    place, colon, name = reference.rpartition(":")
    if not (colon and place and name.isidentifier()):
        raise InputError(f"{reference}: expected FILE.py:function, or package.module:function")
    path = Path(place)
    is_module = path.suffix != ".py" and all(map(str.isidentifier, place.split(".")))
    if not (is_module or path.is_file()):
        raise InputError(f"{place}: {'not a file' if path.exists() else 'no such file'}")
    with users_code(f"loading {place}"):
        module = _run(path) if path.is_file() else _import(place)
    function = getattr(module, name, None)
    if not callable(function):
        defined = [key for key, value in vars(module).items() if callable(value)]
        hint = suggest(name, defined)
        raise InputError(Diagnostic(f"{place}: there is no function `{name}`", hint=hint))
    return function  # type: ignore[no-any-return]


def _search(*folders: Path) -> None:
    # At the end, so that a file called `random.py` or `torch.py` replaces no module.
    sys.path += [name for name in dict.fromkeys(map(str, folders)) if name not in sys.path]
    importlib.invalidate_caches()


def _import(name: str) -> ModuleType:
    _search(Path.cwd())
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        hint = "run from the folder that holds the package, or give FILE.py:function"
        raise InputError(Diagnostic(f"{name}: no such file or module", hint=hint)) from None


def _run(path: Path) -> ModuleType:
    """Run the file afresh. It may import from its folder, its package and the current folder."""
    folder = path.resolve().parent
    outwards = [folder, *folder.parents]
    packages = [each for each in outwards if (each / "__init__.py").is_file()]
    _search(folder, *(each.parent for each in packages[-1:]), Path.cwd())
    top = (packages or [each for each in outwards if each.parent == Path.cwd()] or [folder])[-1]
    parts = (_package(top), *folder.relative_to(top).parts, f"_ieo_user_{len(sys.modules)}")
    name = ".".join(parts)
    spec = importlib.util.spec_from_loader(
        name, importlib.machinery.SourceFileLoader(name, str(path)), is_package=False
    )
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    exec(compile(path.read_bytes(), str(path), "exec", dont_inherit=True), vars(module))
    return module


def _package(folder: Path) -> str:
    """The name that imports the folder: its own, or a made-up one if that means something else."""
    with contextlib.suppress(ValueError):
        found = importlib.util.find_spec(folder.name) if folder.name.isidentifier() else None
        if found and folder in [Path(p).resolve() for p in found.submodule_search_locations or ()]:
            return folder.name
    spec = importlib.machinery.ModuleSpec(f"_ieo_folder_{zlib.crc32(bytes(folder))}", None)
    spec.submodule_search_locations = [str(folder)]
    sys.modules.setdefault(spec.name, importlib.util.module_from_spec(spec))
    return spec.name
