"""What Definition 8 gives when it is read rule by rule, and where it needs repair.

The claims, with a comment on each, are in `ieo_verify/library/findings.ieo`.
"""

from functools import cache
from importlib.resources import files

import pytest

from ieo_verify import check, load

FINDINGS = files("ieo_verify.library") / "findings.ieo"


@cache
def results(classes):
    return {result.claim.name: result for result in check(load(FINDINGS, {"classes": classes}))}


@pytest.mark.parametrize("classes", [3, 10], ids="{} classes".format)
@pytest.mark.parametrize("finding", [claim.name for claim in load(FINDINGS).claims])
def test_finding(finding, classes):
    result = results(classes)[finding]
    assert result.status == "holds", str(result)
