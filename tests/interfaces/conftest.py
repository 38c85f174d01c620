from pathlib import Path

import pytest


@pytest.fixture
def cases():
    return Path(__file__).resolve().parents[1] / "cases"


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes a file in a new current folder, and gives its name."""
    monkeypatch.chdir(tmp_path)

    def write_file(text, name="spec.ieo"):
        Path(name).write_text(text, encoding="utf-8")
        return name

    return write_file
