"""Orders with random oracles agree with `compare`, pair by pair."""

from itertools import permutations

from ieo_verify import compare, hasse, parse, place

SPEC = parse("""
secret bit, other: Bool
random tenth: Bool ~ bernoulli(0.1)
random quarter: Bool ~ bernoulli(0.25)
oracle Bit = [bit]
oracle Pair = [bit, other]
oracle Static = [tenth]
oracle Mild = [bit != tenth] limit 1
oracle Harsh = [bit != quarter] limit 1
oracle Endless = [bit != quarter]
oracle Dropped = [tenth, bit and not tenth]
""")


def test_an_order_has_each_pair_as_compare_decides_it():
    order = hasse(spec=SPEC)
    assert order.unknown == ()
    assert order.levels == (("Static",), ("Harsh",), ("Mild",), ("Endless",), ("Bit",), ("Pair",))
    assert order.equivalent("Bit") == ("Bit", "Dropped")
    for low, high in permutations(("Bit", "Static", "Endless"), 2):
        verdict = compare(low, high, SPEC).forward.verdict
        assert order.below(low, high) == (verdict == "proved")
        assert [each.verdict.verdict for each in order.evidence(low, high)] == [verdict]


def test_a_random_oracle_is_placed():
    found = {each.name: each for each in place(SPEC).placements}
    assert (found["Endless"].just_below, found["Endless"].just_above) == (
        ("Mild",),
        ("Bit", "Dropped"),
    )
    assert [each.kind for each in found["Static"].warnings] == ["says-nothing"]
