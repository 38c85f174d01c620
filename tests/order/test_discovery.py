"""The shortcuts must give each pair the verdict that the prover gives it alone."""

import itertools
import random

import pytest

from ieo_verify.core.errors import InputError
from ieo_verify.core.evidence import Proved, Reason, Refuted, Scope, Unknown
from ieo_verify.core.shapes import members
from ieo_verify.core.spec import Reading, Side
from ieo_verify.language import parse, parse_side
from ieo_verify.order import order_of
from ieo_verify.prover import Prover

MEANING = {Proved: True, Refuted: False, Unknown: None}
FIGURE_1 = ["L", "S", "A", "SPA", "L & SPA", "S & SPA", "L & A", "S & A", "M"]


def ordered(text, expressions, prover=Prover):
    spec = parse(text)
    prover = prover(spec)
    sides = [Side(each, parse_side(spec, each)[0].shape) for each in expressions]
    return order_of(prover, sides), prover, sides


def assert_as_the_prover_says(text, expressions):
    order, prover, sides = ordered(text, expressions)
    for low, high in itertools.product(sides, repeat=2):
        expected = MEANING[type(prover.decide(low.shape, high.shape))]
        assert order.below(low.text, high.text) is expected, (low.text, high.text)
    return order


def draws(seed, pool, count):
    generator = random.Random(seed)
    return [f"[{', '.join(generator.sample(pool, generator.randint(1, 3)))}]" for _ in range(count)]


def test_figure_1():
    order = assert_as_the_prover_says("import paper", FIGURE_1)
    assert order.levels == (
        ("L", "SPA"),
        ("S", "A", "L & SPA"),
        ("S & SPA", "L & A"),
        ("S & A",),
        ("M",),
    )
    assert len(order.edges) == 11
    graph = order.graph()
    assert set(graph.edges) == set(order.edges)
    assert graph.nodes["M"] == {"names": ["M"], "level": 4}
    assert "S &amp; SPA" in order._repr_svg_()


def test_the_papers_threat_models_take_few_solver_calls():
    categories = (
        ["[]", *FIGURE_1],
        ["[]", "D", "D'", "E", "D & D'", "D & E", "D' & E", "D & D' & E"],
        ["[]", "T_loss", "T_optimizer", "T_both", "Train"],
        ["[]", "SPD", "PA", "FA"],
    )
    order, _, _ = ordered("import paper", map(" & ".join, itertools.product(*categories)))
    assert (len(order.classes), order.dominations, len(order.edges)) == (1600, 172_280, 7280)
    assert not order.unknown
    assert order.solver_calls <= 500


def test_equivalent_oracles_share_a_class_and_a_repeated_one_counts_once():
    order, _, _ = ordered("import paper", ["T_both", "[]", "T_loss & T_optimizer", "[x]", "[]"])
    assert order.classes == (("T_both", "T_loss & T_optimizer"), ("[]", "[x]"))
    assert order.edges == (("[]", "T_both"),)
    with pytest.raises(InputError, match="`M` is not one of"):
        order.below("M", "[]")


@pytest.mark.parametrize("assumption", ["", "assume (a or b) and (q implies c or e != red)"])
def test_tabulated_members(assumption):
    text = "enum Colour { red, green, blue } secret a, b, c: Bool secret e: Colour query q: Bool "
    pool = ["a", "b", "a != b", "a and c", "if q then a else c", "e", "e == red", "{a, b}"]
    expressions = draws(1, pool, 12)
    order = assert_as_the_prover_says(text + assumption, expressions)
    assert order.solver_calls == Prover(parse(text + assumption)).solver_calls


def test_members_that_need_the_prover():
    text = "sort T secret s, t: T secret m, n: Int fn f(T) -> T fn g(T, T) -> T"
    pool = ["s", "t", "f(s)", "f(f(s))", "g(f(s), t)", "m", "n", "m + n", "m > n"]
    assert_as_the_prover_says(text, draws(2, pool, 14))


def test_sets_of_candidates():
    text = "import paper decoys more: Arch"
    sets = ["SPA", "[{arch(theta), more}]", "[{arch(theta), other_archs, more}]", "[{arch(theta)}]"]
    likes = ["T_any", "T_loss", "T_both", "Train", "[loss(train)]"]
    assert_as_the_prover_says(text, [*sets, "A", "SPA & A", "M", *likes])


def test_proofs_do_not_chain_through_a_value_that_a_like_set_cannot_hand_over():
    like = "[{v like s | h(v) == h(s)}]"
    order = assert_as_the_prover_says(
        "sort T secret s: T hard fn h(T) -> T", [like, "[h(s)]", "[s]"]
    )
    assert order.below("[h(s)]", like)
    assert order.below("[h(s)]", "[s]") is None


def test_a_set_that_rules_nothing_out_need_not_be_identical():
    text = "sort T secret s, t: T decoy d: T assume d == t"
    order = assert_as_the_prover_says(text, ["[{s, d}]", "[s]", "[s == t]"])
    assert order.below("[{s, d}]", "[s]")
    assert order.below("[s == t]", "[s]") is False
    assert order.below("[s == t]", "[{s, d}]") is None  # the size of the set tells it


def test_budgets():
    limited = ["S limit 2", "S limit 3", "S limit 2 & S limit 2", "S limit 0"]
    order = assert_as_the_prover_says("import paper", [*limited, "S limit 3 & D", "L"])
    assert order.below("S limit 3", "S limit 2 & S limit 2")
    assert order.below("S limit 2 & S limit 2", "S limit 2") is False


def test_a_chain_of_budgets_takes_one_refutation_a_link():
    class Counting(Prover):
        decided = 0

        def decide(self, *pair):
            self.decided += 1
            return super().decide(*pair)

    chain = [f"S limit {count}" for count in range(1, 6)]
    order, prover, _ = ordered("import paper", chain, Counting)
    assert (order.edges, order.unknown) == (tuple(itertools.pairwise(chain)), ())
    assert prover.decided == 4


def test_a_budget_is_not_tabulated_away():
    text = "secret a, b: Bool query q: Bool oracle Pick = [if q then a else b, q]"
    order, _, _ = ordered(text, ["Pick", "Pick limit 1", "Pick limit 2", "[a]", "[a, b]"])
    assert order.classes == (("Pick", "Pick limit 2", "[a, b]"), ("Pick limit 1",), ("[a]",))
    assert order.below("[a]", "Pick limit 1")
    # No family of worlds refutes this pair itself, but one refutes it for the equivalent Pick.
    assert order.below("[a, b]", "Pick limit 1") is False
    assert [type(step.verdict) for step in order.evidence("[a, b]", "Pick limit 1")] == [Refuted]


def test_what_is_entailed_without_a_witness_can_still_lead_to_a_proof():
    text = "secret key: Int fn digest(Int) -> Int"
    text += " assume forall m: Int, n: Int. digest(m) == digest(n) implies m == n"
    more = "[digest(key), key < 1]"
    order = assert_as_the_prover_says(text, ["[key]", "[key > 0]", "[digest(key)]", more])
    assert order.below("[key > 0]", "[digest(key)]") is None
    assert order.below("[key > 0]", more)


def test_an_undecided_pair_is_not_incomparable():
    text = "sort T secret s, t: T hard fn h(T) -> T"
    order = assert_as_the_prover_says(text, ["[h(s)]", "[s]", "[s, t]"])
    assert order.unknown == (("[h(s)]", "[s]"), ("[h(s)]", "[s, t]"))
    assert order.picture().undecided == ((0, 1), (0, 2))
    assert order.graph().graph["unknown"] == list(order.unknown)
    (decision,) = order.evidence("[h(s)]", "[s, t]")
    assert decision.verdict.reason is Reason.NO_EFFICIENT_WITNESS


class Shortsighted(Prover):
    """Times out on whatever sets the label against the parameters."""

    def _blind(self, low, high):
        found = [set(members(shape)) for shape in (low, high)]
        label, theta = (members(self.spec.oracles[name].shape)[0] for name in "LM")
        return any(label in one and theta in two for one, two in (found, found[::-1]))

    def prove(self, low, high, *most, **how):
        return None if self._blind(low, high) else super().prove(low, high, *most, **how)

    def attempt(self, low, high, *most, **how):
        return None if self._blind(low, high) else super().attempt(low, high, *most, **how)

    def decide(self, low, high, reading=Reading.KNOWLEDGE):
        if self._blind(low, high):
            return Unknown(Reason.TIMEOUT, "wait", Scope(reading))
        return super().decide(low, high, reading)


def test_a_pair_beyond_the_prover_is_settled_by_a_chain():
    order, _, _ = ordered("import paper", ["L", "S", "M"], Shortsighted)
    assert (order.edges, order.unknown) == ((("L", "S"), ("S", "M")), ())
    assert [type(step.verdict) for step in order.evidence("L", "M")] == [Proved, Proved]
    assert [type(step.verdict) for step in order.evidence("M", "L")] == [Refuted]
    (direct,) = order.evidence("L", "S")
    assert (direct.demand.low.text, direct.demand.high.text) == ("L", "S")


def test_progress_only_advances():
    spec = parse("import paper")
    seen = []
    sides = [Side(name, oracle.shape) for name, oracle in spec.oracles.items()]
    order_of(Prover(spec), sides, lambda done, total: seen.append(done / total))
    assert seen == sorted(seen)
    assert seen[0] < seen[-1] <= 1
