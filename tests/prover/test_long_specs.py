"""Specs that are small as text and huge as trees, or long, are decided as short ones are."""

import pytest

from ieo_verify.language import parse
from ieo_verify.prover import Prover

HEAD = "sort T secret a, b: Real secret s, t: T fn f(Real) -> Real fn g(T, T) -> T\n"


def decided(first, step, length, claims):
    lines = [step.format(n=n, m=n - 1) for n in range(1, length + 1)]
    spec = parse("\n".join([HEAD + first, *lines, claims]))
    prover = Prover(spec, timeout=60)
    return prover, [prover.check(claim) for claim in spec.claims]


@pytest.mark.parametrize(
    ("first", "step", "length", "claims"),
    [
        ("def d0 = a", "def d{n} = d{m} * d{m}", 80, "claim [d80] < [a] claim [d80] || [b]"),
        ("def d0 = a", "def d{n} = d{m} + d{m}", 80, "claim [d80] == [a] claim [d80] || [b]"),
        ("def d0 = s", "def d{n} = g(d{m}, d{m})", 80, "claim [d80] < [s] claim [d80] || [t]"),
        ("def d0 = a", "def d{n} = f(d{m}) + 1", 2000, "claim [d2000] < [a] claim [d2000] || [b]"),
        ("oracle O0 = [a]", "oracle O{n} = O{m} & O{m}", 80, "claim O80 == [a]"),
        ("oracle O0 = []", "secret k{n}: T oracle O{n} = O{m} & [k{n}]", 500, "claim O499 < O500"),
    ],
)
def test_the_claims_hold_with_few_solver_calls(first, step, length, claims):
    prover, checks = decided(first, step, length, claims)
    assert {check.status for check in checks} == {"holds"}
    assert prover.solver_calls <= 2


def test_a_counterexample_is_small_and_meets_the_unrelated_assumptions_too():
    prover, [check] = decided("", "secret k{n}: Int assume k{n} > {n}", 200, "claim [a] !<= [b]")
    found, symbols = check.decisions[0].verdict.counterexample, prover.spec.symbols
    assert check.status == "holds"
    assert [s.name for s in symbols.values() if found.actual.get(s) != found.other.get(s)] == ["a"]
    assert all(found.other[symbols[f"k{n}"]] > n for n in range(1, 201))
