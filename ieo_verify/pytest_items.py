"""A `.ieo` file as a pytest collector, and its claims as tests."""

from __future__ import annotations

import os
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pytest

from .api import prover_for
from .cli.options import sweep
from .cli.sweeps import label_of, restricted
from .core.demands import Status
from .core.errors import InputError
from .core.spec import Claim, Diagram, Reading, Spec
from .deadline import deadline_in
from .language import load
from .prover import Prover
from .report.verdicts.text import check_text

_SPENT = pytest.StashKey[float]()


class SpecFile(pytest.File):
    """Keeps one prover at a time, so that a file's claims share what it has found."""

    _prover: Prover | None = None

    def collect(self) -> Iterator[ClaimTest]:
        file = _as_typed(self.path)
        try:
            points = sweep(self.config.getoption("ieo_set"))
            if points[0]:
                points = restricted(points, load(file).constants)
            specs = [load(file, point) for point in points]
        except InputError as error:
            raise self.CollectError(str(error)) from error
        for point, spec in zip(points, specs, strict=True):
            suffix = f" [{label_of([point], points)}]" if len(points) > 1 else ""
            for name, claim in zip(_names(spec), spec.claims, strict=True):
                yield ClaimTest.from_parent(self, name=name + suffix, spec=spec, claim=claim)

    def prover(self, spec: Spec) -> Prover:
        if self._prover is None or self._prover.spec is not spec:
            self._prover = prover_for(spec, self.config.getoption("ieo_timeout"))
        return self._prover

    def teardown(self) -> None:
        self._prover = None


class ClaimTest(pytest.Item):
    """Passes only if the claim holds: `unknown` is a failure."""

    parent: SpecFile

    def __init__(self, *, spec: Spec, claim: Claim | Diagram, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.spec, self.claim = spec, claim

    def runtest(self) -> None:
        reading = Reading(self.config.getoption("ieo_reading"))
        try:
            with _within_deadline(self.config):
                check = self.parent.prover(self.spec).check(self.claim, reading)
        except InputError as error:
            report = str(error)
        else:
            if check.status is Status.HOLDS:
                return
            report = check_text(self.spec, check)
        pytest.fail(report, pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.claim.span.line - 1, self.name


@contextmanager
def _within_deadline(config: pytest.Config) -> Iterator[None]:
    """The claims share one allowance, which the project's other tests do not draw on."""
    limit, spent = config.getoption("ieo_deadline"), config.stash.get(_SPENT, 0.0)
    started = time.monotonic()
    try:
        with deadline_in(None if limit is None else limit - spent):
            yield
    finally:
        config.stash[_SPENT] = spent + time.monotonic() - started


def require_constants(config: pytest.Config, items: Sequence[pytest.Item]) -> None:
    """Refuse a misspelt `--ieo-set`, which would leave every claim checked at its default."""
    specs = [item.spec for item in items if isinstance(item, ClaimTest)]
    for name in sweep(config.getoption("ieo_set"))[0] if specs else ():
        if not any(name in spec.constants for spec in specs):
            raise pytest.UsageError(f"--ieo-set: no collected file has a `const` named `{name}`")


def _names(spec: Spec) -> Iterator[str]:
    """Titles made fit for node ids: printable, without `::`, and numbered where they repeat."""
    seen: Counter[str] = Counter()
    for claim in spec.claims:
        printable = "".join(c if c.isprintable() else " " for c in claim.title)
        name = " ".join(printable.replace("::", ": :").split()) or "claim"
        seen[name] += 1
        yield name if seen[name] == 1 else f"{name} #{seen[name]}"


def _as_typed(path: Path) -> str:
    return os.path.relpath(path) if path.is_relative_to(Path.cwd()) else str(path)
