"""The project's results stand without its search and without z3.

Each `.ieo` file with claims, here or among the bundled ones, is checked. Its certificate is then
validated by the kernel and cvc5.
"""

from pathlib import Path

import pytest

import ieo_verify

pytest.importorskip("cvc5", reason="rechecking needs cvc5: pip install 'ieo_verify[cvc5]'")

LIBRARY = Path(ieo_verify.__file__).parent / "library"
FILES = sorted([*Path(__file__).parent.rglob("*.ieo"), *LIBRARY.glob("*.ieo")])
SPECS = [file for file in FILES if ieo_verify.load(file).claims]


@pytest.fixture
def rechecked(ieo, tmp_path):
    """The statuses that a valid certificate of the file gives its claims."""

    def statuses(file, *flags):
        certificate = tmp_path / "certificate.json"
        ieo("check", file, *flags, "--write-certificate", certificate, "--timeout", 60)
        result = ieo("recheck", certificate, "--timeout", 60, "--json")
        assert result.code == 0, ieo("recheck", certificate)
        return {check["status"] for run in result.json["runs"] for check in run["checks"]}

    return statuses


@pytest.mark.parametrize("file", SPECS, ids=lambda file: file.name)
def test_every_claim_holds_by_its_certificate(rechecked, file):
    assert rechecked(file) == {"holds"}


def test_the_figures_hold_for_two_classes_and_for_ten(rechecked):
    assert rechecked(LIBRARY / "figures.ieo", "--set", "classes=2,10") == {"holds"}


def test_the_literal_reading_misses_part_of_the_figures(rechecked):
    assert rechecked(LIBRARY / "figures.ieo", "--reading", "literal") == {"holds", "fails"}
