"""Witnesses, run as reductions and compared with the true oracle."""

from dataclasses import replace
from itertools import pairwise

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn

from ieo_verify.core.errors import InputError
from ieo_verify.core.evidence import Proved, Step, Unsolved, Witness
from ieo_verify.core.formulas import conjuncts
from ieo_verify.core.terms import Op, Role, build, literal, make, var
from ieo_verify.core.traversal import substitute
from ieo_verify.witness import Refused, bind, check_reduction, reduce
from tests.witness.benches import CASES, Bench, Constant, cnn, inputs, mlp, target

X = inputs(5, seed=1)
EDGES = [
    ("L", "S"),
    ("S & A", "M"),
    ("SPA", "A"),
    ("L", "Probabilities"),
    ("TopThreeProbs", "Probabilities"),
    ("TopTwoSet", "FullRanking"),
    ("TopTwo", "TopTwoSet & L"),
    ("Probabilities", "LogProbabilities"),
    ("Tempered", "Probabilities"),
    ("FiniteDifference", "S"),
    ("BiasedLabel", "S"),
    ("LossValue", "TrueClassProb"),
    ("S", "EmbeddingAndHead"),
    ("InputGradients", "M"),
]
seeds = st.integers(0, 999)
models = st.one_of(
    st.builds(
        mlp,
        seeds,
        st.lists(st.integers(1, 9), max_size=3),
        activation=st.sampled_from([nn.ReLU, nn.Tanh]),
    ),
    st.builds(cnn, seeds, st.integers(1, 5), normalised=st.booleans()),
)


@pytest.mark.parametrize(("low", "high"), EDGES)
@settings(max_examples=5)
@given(models)
def test_no_mismatch_on_random_networks(bundled, low, high, model):
    trial = bundled.trial(low, high, bind(bundled.spec, target(model)), inputs=100)
    assert trial.passed and trial.checked > 100 and trial.ties and not trial.broken


@pytest.mark.parametrize(
    ("case", "low", "high"),
    [
        ("outputs.ieo", "Ranking", "Top3"),
        ("outputs.ieo", "Shifted", "Centred"),
        ("outputs.ieo", "S", "Confidence & Shifted"),
        ("outputs.ieo", "Cut1", "Cut2"),
        ("softmax.ieo", "Shifted", "P"),
        ("queries.ieo", "Vote", "S"),
        ("queries.ieo", "[w, b]", "Line"),
        ("queries.ieo", "Line", "[w, b]"),
        ("queries.ieo", "M", "Train & D & [seed]"),
        ("budgets.ieo", "Vote limit 50", "S limit 100"),
        ("budgets.ieo", "S limit 100", "S limit 60 & S limit 60"),
        ("budgets.ieo", "Spike limit 5", "Spike limit 1"),
    ],
)
def test_the_shared_cases_run(case, low, high):
    assert Bench.of(CASES / case).trial(low, high).passed


SOLVED = """
    enum Colour { red, green, blue }
    secret c, d: Colour  secret a, b: Real  secret n: Int  secret p, q: Bool  query u: Real
    decoys others: Int
    assume c != d  assume 0 <= n and n < 6"""


@pytest.mark.parametrize(
    ("low", "high"),
    [
        ("[q]", "[p, p != q]"),
        ("[c]", "[c == red, c == green]"),
        ("[c]", "[{c, d}, d]"),
        ("[a, b]", "[a + 3 * b, a - b]"),
        ("[a + u, u]", "[3 * a + b + u, b - a, u]"),
        ("[n]", "[floor(n / 2), n - 2 * floor(n / 2) == 1]"),
        ("[{n, others}]", "[n + 1]"),
    ],
)
def test_solve_steps_run(low, high):
    bench = Bench.of(SOLVED)
    for c, d, n, p in [("red", "blue", 5, True), ("blue", "green", 2, False)]:
        values = {"c": c, "d": d, "n": n, "p": p, "a": 0.3, "b": -1.7}
        trial = bench.trial(low, high, bench.binding.with_names(values), inputs=20)
        assert trial.passed and not trial.roundings


def test_a_solution_is_not_left_on_the_edge_of_a_floor():
    bench = Bench.of("secret a: Real  query u: Real")
    low, high = "[floor(abs(a + u) * 7), u]", "[floor(max(a + u, -a - u) * 49), u]"
    proof, a = bench.verdict(low, high, Proved), bench.spec.symbols["a"]
    [plan], unknown = proof.witness.plans, replace(a, role=Role.UNKNOWN)
    [answer], [step] = plan.answers, plan.steps
    value, told = (substitute(m.term, {a: var(unknown)}) for m in (step.member, answer.member))
    fits = build(Op.EQ, told, var(answer.symbol))
    solving = Step(step.member, (value,), unknowns=(Unsolved(unknown, var(a)),), fits=fits)
    proof = replace(proof, witness=Witness((replace(plan, steps=(solving,)),)))
    trial = check_reduction(proof, bench.shape(low), bench.shape(high), bench.binding, 100)
    assert trial.passed and not trial.roundings


SCORES = """
    import catalog  def z = logits  fn group(Int) -> Int
    oracle Odds = [log(probs[0]) - log(probs[1]), probs[2], x]
    oracle Grouped = [{rank(z, 1), rank(z, 2)}, group(argmax(z)), x]"""


@pytest.mark.parametrize("scale", [1, 100])
@pytest.mark.parametrize(
    ("low", "high"),
    [
        ("LogProbabilities", "TopTwoProbs"),
        ("TrueClassProb", "LossValue"),
        ("S", "Probabilities & LabelAndLogit"),
        ("Probabilities", "Odds"),
        ("[rank(z, 3), group(argmax(z)), x]", "Grouped"),
        ("TopThreeSet", "Embedding"),
    ],
)
def test_solving_for_scores_runs_on_unsure_and_on_confident_networks(scores, low, high, scale):
    model = mlp()
    model[-1].weight.data *= scale
    trial = scores.trial(low, high, bind(scores.spec, target(model)), inputs=20)
    assert trial.passed and (scale > 1 or not trial.roundings)


@pytest.fixture(scope="module")
def scores():
    return Bench.of(SCORES)


def test_a_solve_step_that_leaves_the_answer_open_is_caught(bundled):
    proof = bundled.verdict("Probabilities", "TopTwoProbs", Proved)
    [plan] = proof.witness.plans
    step = replace(plan.steps[0], fits=conjuncts(plan.steps[0].fits)[0])
    proof = replace(proof, witness=Witness((replace(plan, steps=(step,)),)))
    shapes = bundled.shape("Probabilities"), bundled.shape("TopTwoProbs")
    assert check_reduction(proof, *shapes, bundled.binding, 10).mismatches >= 10


def test_reductions_compose_along_a_path_and_charge_the_top(bundled):
    binding = bind(bundled.spec, target())
    path = ["S limit 10", "Probabilities limit 10", "TopTwo limit 8", "L limit 7"]
    top = oracle = bundled.live(path[0], binding)
    for high, low in pairwise(path):
        oracle = bundled.reduced(low, high, oracle)
    assert torch.equal(oracle(X)[0], mlp()(X).argmax(1))
    assert (top.state, oracle.state) == ((5,), (2,))
    assert oracle(X) == [] and top.state == (5,)
    oracle.ask(X, samples=3)
    assert top.ledger.used(3) == 5


@pytest.mark.parametrize("path", [["FA", "PA", "SPD"], ["Train", "T_both", "T_loss"]])
def test_sets_compose_and_hold_the_truth(bundled, path):
    top = oracle = bundled.live(path[0])
    for high, low in pairwise(path):
        oracle = bundled.reduced(low, high, oracle)
    assert all(truth in answer for truth, answer in zip(top.ask(), oracle.ask(), strict=True))


def test_the_calls_are_those_that_the_witness_counts(bundled):
    scores = bundled.live("S", bind(bundled.spec, target()))
    bundled.reduced("FiniteDifference", "S", scores).ask(X)
    assert bundled.verdict("FiniteDifference", "S", Proved).witness.calls == 2
    assert scores.ledger.used() == 2 * len(X)


def test_a_call_that_is_made_once_is_paid_once():
    bench = Bench.of(CASES / "budgets.ieo")
    high = bench.live("Spike limit 1", bench.binding.with_names({"a": 4}))
    low = bench.reduced("Spike limit 5", "Spike limit 1", high)
    assert low.ask([1, 0])[0].tolist() == [0, 4] and low.ask([0, 2, 3])[0].tolist() == [4, 0, 0]
    with pytest.raises(Refused):
        low.ask([0])


def test_a_call_that_two_parts_share_is_paid_once():
    bench = Bench.of(CASES / "budgets.ieo")
    high = bench.live("Line limit 2", bench.binding.with_names({"slope": 3, "offset": 1}))
    low = bench.reduced("[slope] & Line limit 5", "Line limit 2", high)
    slope, line = low.ask([2, 5])
    assert (slope.tolist(), line.tolist()) == (3, [7, 16])


def test_a_reduction_sees_only_what_high_answers(bundled):
    scores = bundled.live("S", bind(bundled.spec, target()))
    scores.answer = lambda *_: [torch.tensor([[0.0, 0.0, 1.0]])]
    assert bundled.reduced("L", "S", scores).ask(X)[0].tolist() == [2] * 5


def test_a_witness_for_other_oracles_is_refused(bundled):
    witness = bundled.verdict("L", "S", Proved).witness
    for low, high in [("L", "A"), ("S", "S")]:
        with pytest.raises(InputError, match="no witness"):
            reduce(witness, bundled.shape(low), bundled.live(high))


def tampered(bundled, value):
    """The trial of a witness for labels from scores that works out something else."""
    proof = bundled.verdict("L", "S", Proved)
    [plan] = proof.witness.plans
    step = replace(plan.steps[0], values=(value(var(plan.answers[0].symbol)),))
    proof = replace(proof, witness=Witness((replace(plan, steps=(step,)),)))
    return check_reduction(proof, bundled.shape("L"), bundled.shape("S"), bundled.binding, 100)


def test_a_wrong_witness_is_caught(bundled):
    trial = tampered(bundled, lambda z: build(Op.RANK, z, literal(2)))
    assert not trial.passed and trial.mismatches == trial.checked and not trial.roundings


def test_a_witness_that_is_wrong_only_at_ties_is_caught(bundled):
    def last_of_the_largest(z):
        entries = tuple(build(Op.INDEX, z, literal(i)) for i in (2, 1, 0))
        return build(
            Op.SUB, literal(2), build(Op.RANK, make(Op.VECTOR, entries, z.sort), literal(1))
        )

    trial = tampered(bundled, last_of_the_largest)
    assert 0 < trial.mismatches < trial.checked and not trial.roundings


@pytest.mark.parametrize("gap", [1e-8, 1e-30])
def test_logits_that_softmax_merges_are_rounding(bundled, gap):
    binding = bind(bundled.spec, target(Constant(0.0, gap, -1.0)))
    trial = bundled.trial("L", "Probabilities", binding, inputs=20)
    assert trial.passed and trial.roundings >= 20 and trial.precision == "float32"
    first = trial.rounded[0]
    assert (first.expected.item(), first.found.item()) == (1, 0)
    assert [column.shape for column in first.query.values()] == [(1, 1, 4, 4)]


def test_a_false_assumption_is_reported_as_that(bundled):
    binding = bind(bundled.spec, target(train=lambda data, seed: mlp(seed + 1)))
    with pytest.raises(InputError, match=r"(?s)relies on this assumption.*theta == fit"):
        bundled.trial("M", "Train & D & TrainingSeed", binding)
    honest = bind(bundled.spec, target(train=lambda data, seed: mlp(seed)))
    assert bundled.trial("M", "Train & D & TrainingSeed", honest).passed


def test_a_function_that_leaves_the_domain_is_reported_as_that(bundled):
    binding = bind(bundled.spec, target(names={"nudge": lambda x: x + 0.5}))
    with pytest.raises(InputError, match="must ask outside the domain"):
        bundled.trial("FiniteDifference", "S", binding)
