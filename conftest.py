"""What `tests/` and `proofs/` share. Running `proofs/` needs none of the test extras."""

import gc
import importlib.util
import json
import os
import shutil
from dataclasses import dataclass

import pytest

from ieo_verify.cli import holdback, main

# As the command line does: looking for garbage at the usual rate takes a tenth of the time.
gc.set_threshold(100_000)

if importlib.util.find_spec("hypothesis"):
    from hypothesis import HealthCheck, settings

    untimed = settings(deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow])
    settings.register_profile("quick", untimed, max_examples=50, derandomize=True)
    settings.register_profile("long", untimed, max_examples=2000, derandomize=False)
    settings.load_profile("quick")  # `--hypothesis-profile=long` is applied after this


@dataclass(frozen=True)
class Run:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture(autouse=True)
def one_layout(monkeypatch):
    """A slow comparison prints its verdicts before its headline. Here none counts as slow."""
    monkeypatch.setattr(holdback, "PATIENCE", 3600)


@pytest.fixture
def ieo(capsys, monkeypatch):
    """Runs the command line in this process: `ieo("compare", "L", "S").code`."""
    monkeypatch.setenv("IEO_DEBUG", "1")

    def run(*arguments):
        capsys.readouterr()
        code = main([str(argument) for argument in arguments])
        return Run(code, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def program():
    """Finds a system program by any of its names. Without it a test is skipped, or fails in CI."""

    def find(*names):
        for name in names:
            if path := shutil.which(name):
                return path
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop(f"needs the program {names[0]}, which is not on the PATH")

    return find
