"""Live oracles with draws."""

import math

import pytest
import torch

from ieo_verify.core.errors import InputError
from ieo_verify.witness import Refused
from tests.witness.benches import Bench

BENCH = Bench.of("""
secret rate: Real
assume rate == 0.25
query u: Int
random coin: Bool ~ bernoulli(rate)
random die: Int ~ uniform(u, u + 5)
random pick: Int ~ categorical(0.2, 0, 0.8)
random bell: Real[2] ~ normal(die, 2)
random tent: Real ~ laplace(1, 2)
random peak: Real ~ gumbel(1, 2)
random stuck(u): Real ~ normal(0, 1)
""")
ONES = torch.ones(20_000, dtype=torch.long)


@pytest.mark.parametrize(
    ("name", "mean", "variance"),
    [
        ("coin", 0.25, 0.1875),
        ("die", 3.5, 35 / 12),
        ("pick", 1.6, 0.64),
        ("bell", 3.5, 4 + 35 / 12),
        ("tent", 1, 8),
        ("peak", 1 + 2 * 0.5772, 4 * math.pi**2 / 6),
    ],
)
def test_each_law_has_its_mean_and_variance(name, mean, variance):
    values = BENCH.live(f"[{name}, u]")(ONES)[0].double()
    assert float(values.mean()) == pytest.approx(mean, rel=0.05)
    assert float(values.var()) == pytest.approx(variance, rel=0.05)


def test_one_seed_gives_one_run_and_leaves_the_global_generator_alone():
    before = torch.get_rng_state()
    first, again, other = (BENCH.live("bell", seed=s).ask(ONES[:9])[0] for s in (1, 1, 2))
    assert torch.equal(first, again) and not torch.equal(first, other)
    assert torch.equal(before, torch.get_rng_state())


def test_a_fixed_draw_is_made_once_for_each_key():
    oracle = BENCH.live("stuck")
    a, b, c = oracle.ask([1, 2, 1])[0]
    assert a == c != b == oracle.ask([2], samples=7)[0][0]


def test_members_share_a_call_and_the_sides_of_and_do_not():
    one, two = BENCH.live("[die, die + 1]")(ONES[:50])
    assert torch.equal(one + 1, two)
    assert not torch.equal(*BENCH.live("die & die")(ONES[:50]))


def test_a_draw_without_a_query_is_not_free():
    oracle = BENCH.live("[tent, rate] limit 2")
    assert oracle.ask()[0] != oracle.ask()[0]
    assert oracle() == []
    with pytest.raises(Refused):
        oracle.ask()


def test_a_parameter_outside_its_range_is_an_error():
    with pytest.raises(InputError, match="`coin` has a rate outside"):
        BENCH.live("coin", BENCH.binding.with_names({"rate": 2})).ask()
