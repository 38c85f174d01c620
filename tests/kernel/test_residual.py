"""What the kernel leaves to a solver is still well sorted."""

import pytest

from ieo_verify.core.sorts import Vector
from ieo_verify.core.terms import Op, subterms
from ieo_verify.core.worlds import Structure
from ieo_verify.kernel.answers import Setting
from ieo_verify.kernel.residual import settle
from tests.trust.notation import term, world


@pytest.mark.parametrize("entries", ["z > t and bit", "z > t or not bit"])
def test_a_scalar_that_settles_each_entry_leaves_a_vector(entries):
    formula = Setting(world(bit=False)).put(term(f"forall t: Real. ({entries})[0] or t > p"))
    [left] = settle(formula, Structure(), "")
    [entry] = (each for each in subterms(left) if each.op is Op.INDEX)
    assert isinstance(entry.args[0].sort, Vector)
