"""Verdicts on oracles that the bundled libraries do not have, each with its evidence rechecked."""

from functools import cache

import pytest

from ieo_verify.core.evidence import Unknown
from ieo_verify.language import parse
from ieo_verify.prover import Prover

SPECS = {
    "probabilities by assumption": """
        const classes = 4
        sort Input, Params
        query x: Input
        secret theta: Params
        fn prob(Params, Input) -> Real[classes]
        assume forall t: Params, i: Input. sum(prob(t, i)) == 1 and min(prob(t, i)) > 0
        def p = prob(theta, x)
        def larger(a: Real, b: Real) = if a >= b then a else b
        def best = if p[0] >= max(p) then 0 else if p[1] >= max(p) then 1
                   else if p[2] >= max(p) then 2 else 3
        oracle P = [p, x]
        oracle L = [argmax(p), x]
        claim [argmax(p), max(p), x] < P
        claim [log(p), x] == P
        claim L < [if p >= 0.25 then p else 0, x]
        claim [p[0], p[1], p[2], x] == P
        claim [larger(larger(p[0], p[1]), larger(p[2], p[3])), x] == [max(p), x]
        claim [best, x] == L
        claim [floor(p * 10), x] || L
        claim [if max(p) >= 0.6 then argmax(p) else -1, x] < [floor(p * 5), x]
        claim P limit 5 < P limit 6
    """,
    "comparisons of each entry": """
        secret p: Real[3]
        assume p > 0 and sum(p) == 1
        claim [p[0], p[1]] == [p]
        claim [log(p)] == [p]
        claim [min(p) > 0] == []
        claim [p[2] > 0.1] > []
        claim [forall k: Real. p < k implies 0.5 < k] == [min(p) >= 0.5]
        claim [{v like p | v >= 0}] == []
    """,
    "softmax": """
        import paper
        def z = forward(theta, x)
        secret heat: Real
        public known_heat: Real
        assume heat > 0 and known_heat > 0
        fn g(Real[classes]) -> Real
        oracle P = [softmax(z), x]
        claim [softmax(z / heat), x] || P
        claim L < [softmax(z / heat), x]
        claim [softmax(z / known_heat), x] == P
        claim P < [softmax(z / heat), heat, x]
        claim [z - z[0], x] == P
        claim [z[0] - z[1], x] == [softmax(z)[0] / softmax(z)[1], x]
        claim [max(softmax(z)), x] || [max(softmax(z / 2)), x]
        claim [-sum(softmax(z) * log(softmax(z))), x] || L
        claim [-sum(softmax(z) * log(softmax(z))), x] || [max(softmax(z)), x]
        claim [1 - sum(softmax(z) * softmax(z)), x] || [max(softmax(z)), x]
        claim [max(softmax(z)) >= 0.3, x] == []
        claim [sum(z), softmax(z), x] == S
        claim [g(softmax(z)), x] < [z - z[0], x]
        claim [g(z), x] || P
        claim [max(softmax(z)) - softmax(z)[rank(z, 2)], x] || [max(z) - z[rank(z, 2)], x]
    """,
    "queries": """
        import paper
        def z = forward(theta, x)
        query guess: Int
        query y: Input
        fn flip(Input) -> Input
        assume flip(flip(x)) == x
        secret key: Params
        query u: Real
        fn f(Params, Real) -> Real
        claim L == [argmax(z) == guess, x, guess]
        claim [z - forward(theta, y), x, y] < S
        claim [forward(theta, flip(x)), x] == S
        claim [f(key, 2 * u + 1), u] == [f(key, u), u]
        claim [f(key, f(key, u)), u] <= [f(key, u), u]
        claim [f(key, abs(u)), u] < [f(key, u), u]
    """,
    "arithmetic": """
        secret a, b, c: Real
        secret w: Real[3]
        secret n: Int
        query u: Real
        query v: Real[3]
        query guess: Int
        assume 0 <= n and n <= 5
        fn rising(Real) -> Real
        assume forall p: Real, q: Real. p < q implies rising(p) < rising(q)
        claim [a * u * u + b * u + c, u] == [a, b, c]
        claim [a * a] == [abs(a)]
        claim [{a, b}] == [max(a, b), min(a, b)]
        claim [floor(a / 3)] || [floor(a / 2)]
        claim [floor(a * 2), floor(a * 3)] < [floor(a * 6)]
        claim [floor(w + v), v] == [floor(w + v + 0.5), v]
        claim [argmax(w + v), v] == [argmax(w - v + 1), v]
        claim [sum(w * v), v] == [w]
        claim [sum(w * v) + b, v] <= [sum(w * v) + b, v] limit 4
        claim [w * v, v] <= [w * v, v] limit 1
        claim [if a * u + b > 0 then a * u + b else 0, u] < [a, b]
        claim "the range saves two calls": [n] <= [n < guess, guess] limit 5
        claim [n == guess, guess] == [n]
        claim "binary search": [n] <= [n < guess, guess] limit 3
        claim [a < b] < [rising(a), rising(b)]
    """,
    "sets": """
        sort Key, Digest
        secret s, t: Key
        secret a: Real
        decoys many: Key
        decoy one, two: Key
        assume one != two
        fn hash(Key) -> Digest
        assume forall p: Key, q: Key. hash(p) == hash(q) implies p == q
        claim "try each candidate": [s] <= [{s, many}, hash(s)]
        claim [{s, t}, s] == [s, t]
        claim [{hash(s), hash(t)}] <= [{s, t}]
        claim "intersect": [s] <= [{s, one}, {s, two}]
        claim [{r like a | abs(r - a) <= 1}] <= [floor(a)]
    """,
    "budgets": """
        import paper
        enum Colour { red, green, blue }
        secret colour: Colour
        query ask: Colour
        query u: Real
        fn f(Params, Real) -> Real
        claim L limit 100 <= S limit 60 & L limit 40
        claim L limit 101 !<= S limit 60 & L limit 40
        claim S limit 60 & S limit 60 !<= S limit 100
        claim S limit 5 & L limit 6 !<= S limit 10
        claim S !<= S limit 1000000
        claim S limit 1 !<= S limit 0
        claim [colour] <= [colour == ask, ask] limit 2
        fn has(Params, Colour) -> Bool
        oracle Has = [has(theta, ask), ask]
        oracle Branch = [if has(theta, red) then has(theta, green) else has(theta, blue)]
        claim "the second query depends on the first answer": Branch <= Has limit 2
        claim Branch !<= Has limit 1
        claim [has(theta, if ask == red then blue else red), ask] limit 1 <= Has limit 1
        claim [f(theta, 0) + f(theta, 1) + f(theta, 2)] !<= [f(theta, u), u] limit 2
        claim L limit 111 !<= L limit 100 & S limit 10
        claim [f(theta, u), u] limit 3 < [f(theta, u), u] limit 400
    """,
    "budgets under the catalog's assumptions": """
        import catalog
        claim S limit 10 < S limit 100
        claim L limit 1000 || S limit 100
        claim Probabilities limit 3 !<= S limit 2
    """,
}


@cache
def prover(name):
    return Prover(parse(SPECS[name]), timeout=60)


@pytest.mark.parametrize(
    ("name", "position"),
    [
        pytest.param(name, position, id=f"{name}: {claim.title}")
        for name, text in SPECS.items()
        for position, claim in enumerate(parse(text).claims)
    ],
)
def test_the_claim_holds(name, position):
    spec = prover(name).spec
    check = prover(name).check(spec.claims[position])
    assert check.status == "holds"


@pytest.mark.parametrize(
    ("reason", "text"),
    [
        ("set-leaks", "secret a, b: Real claim [b - a] <= [{v like a | v == a or v == b}, a >= b]"),
        ("budget", "secret a, b: Real query u: Real claim [a, a * b] <= [a * (u + b), u] limit 1"),
        ("no-efficient-witness", "secret a: Real query u: Real claim [a] <= [a > u, u]"),
        (
            "no-efficient-witness",
            "import paper claim [forall u: Input. forward(theta, u)[0] > 0] <= M",
        ),
        (
            "no-efficient-witness",
            "sort K secret a: K hard fn h(K) -> K claim [{v like a | h(v) == h(a)}] <= [a]",
        ),
    ],
)
def test_an_unknown_has_the_right_reason(reason, text):
    spec = parse(text)
    [decision] = Prover(spec, timeout=60).check(spec.claims[0]).decisions
    assert isinstance(decision.verdict, Unknown)
    assert decision.verdict.reason == reason
