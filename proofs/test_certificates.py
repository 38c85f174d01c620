"""Every result in this folder stands without our search and without z3.

Each `.ieo` file is checked, and its certificate is then validated by the kernel and cvc5.
"""

from pathlib import Path

import pytest

from ieo_verify import load

pytest.importorskip("cvc5", reason="rechecking needs cvc5: pip install 'ieo_verify[cvc5]'")

HERE = Path(__file__).parent
SPECS = sorted(path.relative_to(HERE).as_posix() for path in HERE.rglob("*.ieo"))


@pytest.mark.parametrize("name", SPECS)
def test_the_certificate_is_valid(ieo, tmp_path, name):
    if not load(HERE / name).claims:
        pytest.skip("it has no claims: its text is rechecked with the files that import it")
    certificate = tmp_path / "certificate.json"
    checked = ieo("check", HERE / name, "--write-certificate", certificate, "--timeout", 60)
    assert checked.code == 0, checked.out + checked.err
    rechecked = ieo("recheck", certificate, "--timeout", 60)
    assert rechecked.code == 0, rechecked.out + rechecked.err
