"""These tests need torch. Without it they are not collected, and `test_without_torch` says why."""

import importlib.util

import pytest

if importlib.util.find_spec("torch") is None:
    collect_ignore_glob = ["test_[!w]*.py"]


@pytest.fixture(scope="session")
def bundled():
    from tests.witness.benches import Bench

    return Bench.of(None)
