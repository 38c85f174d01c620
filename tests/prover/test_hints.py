from ieo_verify import Reading, check, parse
from ieo_verify.core.evidence import Reason, Scope
from ieo_verify.prover import Prover
from ieo_verify.prover.hints import unknown

ONE_WAY = """
secret w: Real
fn f(Real) -> Real
assume forall s: Real, t: Real. f(s) == f(t) implies s == t
"""


def test_a_hint_leads_towards_what_the_claim_says():
    spec = parse(ONE_WAY + "claim [w] <= [f(w)] claim [w] !<= [f(w)]")
    asserted, denied = (result.decisions[0].verdict for result in check(spec))
    assert asserted.reason == denied.reason == "no-efficient-witness"
    assert "`by`" in asserted.hint
    assert "`by`" not in denied.hint


def test_a_denial_is_not_told_to_raise_the_limit():
    scope = Scope(Reading.KNOWLEDGE)
    assert "raise the higher side's limit" in unknown(Reason.BUDGET, scope).hint
    assert "raise" not in unknown(Reason.BUDGET, scope, dominated=False).hint


def test_a_threshold_for_each_class_entails_the_probabilities_and_gives_no_witness():
    spec = parse(
        """import catalog
        query target: Int, level: Real
        def asked = if 0 <= target and target < classes then target else 0
        oracle Above = [probs[asked] >= level, x, target, level]"""
    )
    low, high = (spec.oracles[name].shape for name in ("Probabilities", "Above"))
    assert Prover(spec).decide(low, high).reason == "no-efficient-witness"
