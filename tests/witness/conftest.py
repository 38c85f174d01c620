"""These tests need torch. Without it, only `test_without_torch` is collected."""

import importlib.util

import pytest

if importlib.util.find_spec("torch") is None:
    collect_ignore_glob = ["test_command.py", "*/test_*.py"]


@pytest.fixture(scope="session")
def bundled():
    from tests.witness.benches import Bench

    return Bench.of(None)
