"""Fixtures for tests of any part."""

from pathlib import Path

import pytest

# The `.ieo` files here are inputs to tests, and many are false or broken on purpose.
collect_ignore_glob = ["*.ieo"]


@pytest.fixture
def cases():
    return Path(__file__).resolve().parent / "cases"


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes a file in a new current folder, and gives its name."""
    monkeypatch.chdir(tmp_path)

    def write_file(text, name="spec.ieo"):
        Path(name).write_text(text, encoding="utf-8")
        return name

    return write_file
