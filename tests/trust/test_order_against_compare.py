"""`hasse` and `place` against `compare`, on specs whose members bear on each other in odd ways."""

from itertools import permutations
from random import Random

import pytest
from hypothesis import settings

from ieo_verify import hasse, parse, place
from ieo_verify.prover import Prover

HEAD = """sort Key  enum Hue { red, green, blue }
secret s, t, b: Real  secret n: Int  secret k: Key  secret p, q: Bool  secret h: Hue
query x: Key  query j: Int  query g: Hue  decoy d: Real  decoys ds: Real
fn good(Key) -> Bool  fn f(Real, Key) -> Real
"""
ASSUMPTIONS = [
    "good(k)",
    "s == t + b",
    "p == (s > 0)",
    "p == q",
    "n == floor(t)",
    "d != t",
    "q == (h == red)",
]
# Members that share a family tend to give one another.
FAMILIES = [
    ["t", "b", "t + b", "s", "{v like t | v + b == t + b}", "{v like t | v >= t}", "t > 0"],
    ["s", "k", "if good(x) then s else 0", "f(s, x)", "f(s, k)", "s > 0", "p"],
    ["t", "{t, d}", "{t, ds}", "{t, b}", "{t, b, d}", "b", "{v like t | v <= t + 1}"],
    ["n", "n == j", "n > 0", "t", "floor(t)", "k"],
    ["p", "q", "p == q", "h", "h == g", "p or h == red", "{p, q}"],
]


def tangled_spec(random):
    pool = [
        member for family in random.sample(FAMILIES, random.choice((1, 1, 2))) for member in family
    ]

    def operand():
        members = ", ".join(random.sample(pool, random.choice((1, 1, 2))))
        return f"[{members}]" + f" limit {random.randrange(3)}" * (random.random() < 0.4)

    oracles = [
        f"oracle O{i} = " + " & ".join(operand() for _ in range(random.choice((1, 1, 2))))
        for i in range(5)
    ]
    assumed = [f"assume {each}" for each in random.sample(ASSUMPTIONS, random.randrange(3))]
    return HEAD + "\n".join([*assumed, *oracles])


@pytest.mark.parametrize("seed", range(min(settings.default.max_examples // 6, 150)))
def test_no_pair_of_an_order_contradicts_its_comparison(seed):
    random = Random(seed)
    spec = parse(text := tangled_spec(random))
    prover, known = Prover(spec, timeout=2), {"proved": True, "refuted": False, "unknown": None}
    alone = {
        pair: known[prover.decide(*(spec.oracles[name].shape for name in pair)).verdict]
        for pair in permutations(spec.oracles, 2)
    }
    order = hasse(*random.sample(list(spec.oracles), 5), spec=spec, timeout=2)
    for pair, verdict in alone.items():
        below = order.below(*pair)
        assert None in (below, verdict) or below == verdict, (pair, text)
        if below is not None and verdict is None:  # then the order must have evidence of its own
            assert {each.verdict.verdict for each in order.evidence(*pair)} == {
                "proved" if below else "refuted"
            }, (pair, text)
    assert sum(order.below(*pair) is None for pair in alone if alone[pair] is not None) <= 1, text

    new = random.choice(list(spec.oracles))
    [placed] = place(spec, new, timeout=2).placements
    said = dict.fromkeys(
        ((a, b) for other in placed.incomparable for a, b in permutations((new, other))), False
    )
    said |= {(new, other): True for other in (*placed.equivalent, *placed.just_above)}
    said |= {(other, new): True for other in (*placed.equivalent, *placed.just_below)}
    assert all(alone[pair] in (None, below) for pair, below in said.items()), text
