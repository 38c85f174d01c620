"""The page on trust gives the true size of the trusted code."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("part", ["core", "language", "kernel", "logic", "closure", "certificate"])
def test_the_stated_number_of_lines_is_close(part):
    page = (ROOT / "docs/trust.md").read_text(encoding="utf-8")
    [stated] = re.findall(rf"(?m)^\| `{part}` \|.*\| ([\d,]+) \|$", page)
    files = (ROOT / "ieo_verify" / part).rglob("*.py")
    lines = sum(file.read_bytes().count(b"\n") for file in files)
    assert int(stated.replace(",", "")) == pytest.approx(lines, rel=0.15)
