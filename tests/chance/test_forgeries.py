"""Evidence for a true claim, put to the gate for a false one that is like it, or else altered."""

from dataclasses import replace
from fractions import Fraction
from functools import cache

import pytest

from ieo_verify import api
from ieo_verify.core.evidence import Proved
from ieo_verify.core.evidence.chance import Batch, Measure, Simulation
from ieo_verify.kernel.errors import Rejected, Undecided
from ieo_verify.language import parse, parse_side
from ieo_verify.logic.certify import Unshown
from ieo_verify.prover import Prover

SPEC = parse("""
sort Input, Params
query x: Input
secret theta: Params, bit: Bool, v: Real[2]
fn f(Params, Input) -> Bool
def y = f(theta, x)
random tenth: Bool ~ bernoulli(0.1)
random fifth: Bool ~ bernoulli(0.2)
random quarter: Bool ~ bernoulli(0.25)
random stuck(x): Bool ~ bernoulli(0.1)
random global(): Bool ~ bernoulli(0.1)
random n: Real[2] ~ normal(0, 1)
random one: Real ~ normal(0, 1)
random l: Real[2] ~ laplace(0, 1)
random g: Real[2] ~ gumbel(0, 1)
random token: Int ~ categorical(softmax(v))
""")


@cache
def prover():
    return Prover(SPEC)


def sides(claim):
    pair, _, error = claim.partition(" with error ")
    low, high = (parse_side(SPEC, text)[0] for text in pair.split(" <= "))
    return low.within(api.tolerance(None, error or None)).shape, high.shape


def evidence(claim):
    verdict = prover().decide(*sides(claim))
    return verdict.witness if isinstance(verdict, Proved) else verdict.counterexample


def is_refused(claim, forged):
    try:
        prover().gate.certify(*sides(claim), forged)
    except (Rejected, Undecided, Unshown):
        return True
    return False


@pytest.mark.parametrize(
    ("claim", "old", "new"),
    [
        # Proofs
        ("[y != quarter] limit 3 <= [y != tenth] limit 3", "tenth] limit 3", "tenth] limit 2"),
        ("[y != quarter] limit 3 <= [y != tenth] limit 3", "quarter] limit 3", "quarter] limit 4"),
        ("[y != quarter] limit 3 <= [y != tenth] limit 3", "tenth", "fifth"),
        ("[y != quarter] limit 3 <= [y != tenth] limit 3", "tenth", "stuck"),
        ("[y != tenth] limit 2 <= [y != tenth] limit 2", "<= [y != tenth", "<= [y != fifth"),
        ("[y != tenth] limit 2 <= [y != tenth] limit 2", "<= [y != tenth", "<= [y != stuck"),
        ("[y != stuck] limit 2 <= [y != tenth] limit 2", "stuck", "global"),
        ("[y != stuck] <= [y != stuck]", "<= [y != stuck", "<= [y != global"),
        ("[bit != quarter] limit 2 <= [bit != tenth] limit 1", "bit", "y"),
        ("[y] <= [fifth, y and not fifth]", "not fifth]", "not fifth] limit 99"),
        ("[bit] <= [bit != tenth] limit 1 with error 0.1", "0.1", "0.0999"),
        ("[y] limit 1 <= [y != tenth] limit 1 with error 0.1", "limit 1", "limit 2"),
        ("[y != tenth] & [tenth] <= [y != tenth]", "] & [", ", "),
        ("[v + n] limit 1 <= [v + 2 * n] limit 4", "limit 4", "limit 3"),
        ("[v + n] limit 1 <= [v + 2 * n] limit 4", "n]", "l]"),
        ("[token] limit 1 <= [argmax(v + g)] limit 1", "+ g", "- g"),
        ("[token] limit 1 <= [argmax(v + g)] limit 1", "+ g", "+ 2 * g"),
        # Refutations
        ("[y] <= [y != tenth]", "tenth]", "tenth, tenth]"),
        ("[y] limit 1 <= [y != tenth]", "tenth]", "tenth] with error 0.01"),
        ("[y != tenth] limit 2 <= [y != stuck] limit 2", "stuck", "tenth"),
        ("[y != tenth] limit 2 <= [y != tenth] limit 1", "tenth] limit 2", "stuck] limit 2"),
        ("[y != tenth] limit 2 <= [y != tenth] limit 1", "limit 2", "limit 1"),
        ("[v + n] limit 1 <= [v + 2 * n] limit 3", "limit 3", "limit 4"),
        ("[v[0] - v[1]] <= [v + n]", "+ n", "+ one"),
        ("[v] <= [v + n]", "+ n]", "+ n, n]"),
        ("[bit] <= [bit != tenth] limit 1 with error 0.09", "0.09", "0.1"),
        ("[bit] <= [bit != tenth] limit 1 with error 0.09", "limit 1", "limit 3"),
        ("[bit] <= [bit != tenth] limit 1 with error 0.09", " limit 1", ""),
        ("[argmax(v + n)] <= [argmax(v)]", "+ n", "+ one"),
    ],
)
def test_evidence_does_not_carry_over(claim, old, new):
    found = evidence(claim)
    assert not is_refused(claim, found)
    assert is_refused(claim.replace(old, new), found)


@pytest.mark.parametrize(
    "change",
    [
        lambda m: m._replace(rows=m.rows[::-1]),
        lambda m: m._replace(rows=m.rows[:1]),
        lambda m: m._replace(rows=((0, 0), (0, 0))),
        lambda m: m._replace(situations=m.situations[:1]),
        lambda m: m._replace(signals=(), situations=((),)),
        lambda m: m._replace(asks=(Batch(-1, 1),)),
        lambda m: m._replace(serves=()),
    ],
)
def test_an_altered_matrix_is_refused(change):
    claim = "[y != quarter] <= [y != tenth]"
    [matrix] = evidence(claim).strategies
    assert is_refused(claim, Simulation((change(matrix),)))


def test_a_matrix_with_a_negative_entry_is_refused():
    [matrix] = evidence("[y != quarter] <= [y != tenth]").strategies
    inverse = (Fraction(13, 10), Fraction(-3, 10))
    forged = Simulation((matrix._replace(rows=(inverse, inverse[::-1])),))
    with pytest.raises(Rejected, match="a row is no law"):
        prover().gate.certify(*sides("[y != tenth] <= [y != quarter]"), forged)


def test_an_altered_refutation_is_refused():
    claim = "[y != tenth] limit 1 <= [y != quarter] limit 1"
    found = evidence(claim)
    assert is_refused(claim, replace(found, measure=Measure.LAW))
    assert is_refused(claim, replace(found, measure=Measure.LAW, blind=(0,)))
    assert is_refused(claim, replace(found, probes=found.probes * 2))
    assert is_refused(claim, replace(found, actual={**found.actual, SPEC.symbols["x"]: 0}))
    claim = "[bit] <= [bit != tenth] limit 1 with error 0.09"
    found = evidence(claim)
    assert is_refused(claim, replace(found, blind=(0,)))
    assert is_refused(claim, replace(found, weights=tuple(2 * w for w in found.weights)))
    assert is_refused(claim, replace(found, gains=tuple((2 * a, 2 * b) for a, b in found.gains)))
