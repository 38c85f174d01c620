"""The prover's verdicts on random finite specs, against the truth."""

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.trust.agreement import outcomes
from tests.trust.finite_specs import finite_spec


@settings(max_examples=settings.default.max_examples // 2)
@given(st.randoms(use_true_random=True))
def test_no_verdict_contradicts_the_truth(random):
    spec = finite_spec(random)
    assert [str(each) for each in outcomes(spec) if each.wrong] == [], spec.text
