"""Live oracles: their answers, their budgets, their domain and what they keep to themselves."""

import gc
import math
import types

import pytest
import torch
from torch import nn

from ieo_verify.core.errors import InputError
from ieo_verify.core.shapes import queries_of
from ieo_verify.witness import Defense, Refused, bind, live
from ieo_verify.witness.targets.assumptions import broken
from ieo_verify.witness.targets.probes import queries
from tests.witness.benches import Bench, Constant, cnn, inputs, mlp, target

X = inputs(5, seed=1)


@pytest.fixture
def own(bundled):
    return bind(bundled.spec, target())


def test_answers_are_those_of_the_network(bundled, own):
    scores = own.target.model(X).detach()
    expected = {
        "S": scores,
        "L": scores.argmax(1),
        "Probabilities": scores.softmax(1),
        "ConfidenceOnly": scores.softmax(1).amax(1),
        "Embedding": own.target.model[:-1](X).detach(),
        "InputGradients": torch.autograd.functional.jacobian(
            lambda x: own.target.model(x).sum(0), X
        ).transpose(0, 1),
    }
    for name, value in expected.items():
        answer, x = bundled.live(name, own)(X)
        torch.testing.assert_close(answer, value)
        assert torch.equal(x, X) and not answer.requires_grad


def test_every_bundled_oracle_runs(bundled):
    for name, oracle in bundled.spec.oracles.items():
        _, query = next(queries(bundled.binding, queries_of(oracle.shape), 6))
        answers = live(oracle.shape, bundled.binding).ask({v.name: c for v, c in query.items()})
        assert answers, name


@pytest.mark.parametrize("model", [None, cnn(normalised=True), Constant(1.0, 2.0, 0.0)])
def test_the_catalogs_assumptions_are_true_of_real_networks(bundled, model):
    binding = bundled.binding if model is None else bind(bundled.spec, target(model))
    false = [each.text for each in broken(binding, bundled.spec.assumptions)]
    untrained = [] if model is None else ["theta == fit(train, train_data, training_seed)"]
    assert [text.removeprefix("assume ") for text in false] == untrained


def test_ties_go_to_the_lower_index(bundled):
    binding = bind(bundled.spec, target(Constant(1.0, 2.0, 2.0)))
    assert bundled.live("L", binding).ask(X[:1])[0].tolist() == [1]
    assert bundled.live("FullRanking", binding).ask(X[:1])[0].tolist() == [[1, 2, 0]]


def test_a_budget_counts_rows_and_refuses_a_batch_that_crosses_it(bundled, own):
    oracle = bundled.live("S limit 7", own)
    assert oracle.state == (7,)
    assert len(oracle(X)[0]) == 5
    assert oracle(X[:3]) == [] and oracle.state == (2,)
    assert len(oracle(X[:2])[0]) == 2
    with pytest.raises(Refused, match="budget is 7") as refusal:
        oracle.ask(X[:1])
    assert refusal.value.reason == "budget"
    assert bundled.live("S", own).state == ()


def test_each_side_keeps_its_own_budget_and_static_parts_stay_free(bundled, own):
    oracle = bundled.live("S limit 5 & L limit 10 & A limit 1", own)
    oracle(X)
    [scores, labels], architecture = oracle(X)
    assert scores == [] and len(labels[0]) == 5 and architecture[0].shapes[0] == (7, 16)
    assert oracle.state == (0, 0) and len(oracle.ask()) == 1
    assert bundled.live("S limit 0", own)(X) == []
    assert bundled.live("S limit 3 & S limit 2", own).state == (5,)


def test_each_sample_has_the_whole_budget(bundled, own):
    oracle = bundled.live("L limit 3", own)
    oracle.ask(X, samples=torch.tensor([0, 0, 1, 1, 1]))
    with pytest.raises(Refused, match="sample 1"):
        oracle.ask(X[:2], samples=[0, 1])
    oracle.ask(X[:3], samples=2)
    assert [oracle.ledger.used(sample) for sample in range(4)] == [2, 3, 3, 0]
    assert oracle.ledger.most() == 3
    oracle.ledger.reset()
    assert oracle.ledger.most() == 0


@pytest.mark.parametrize("x", [X + 1, X - 1, X * math.nan, X * math.inf, X[0], X[:, 0], "x"])
def test_a_query_outside_the_domain_gets_nothing_and_costs_nothing(bundled, own, x):
    oracle = bundled.live("S limit 5", own)
    assert oracle(x) == [] and oracle.state == (5,)
    with pytest.raises(Refused) as refusal:
        oracle.ask(x)
    assert refusal.value.reason == "domain"


def test_bounds_can_be_lifted_and_other_precisions_are_converted(bundled, own):
    [scores] = bundled.live("S", own, bounds=(-math.inf, math.inf)).ask((X + 1).double().numpy())
    assert torch.equal(scores, own.target.model(X + 1))
    assert bundled.live("S", own).ask(X[:0])[0].shape == (0, 3)


def test_a_query_names_each_of_several_variables(bundled, own):
    oracle = bundled.live("BiasedLabel", own)
    assert oracle.ask({"x": X, "logit_bias": [[0, 0, 99]]})[0].tolist() == [2] * 5
    assert oracle({"x": X, "logit_bias": torch.zeros(5, 4)}) == []
    with pytest.raises(InputError, match="no value for `logit_bias`"):
        oracle(X)
    with pytest.raises(InputError, match="different sizes"):
        oracle({"x": X, "logit_bias": torch.zeros(2, 3)})


def reachable(root):
    seen, waiting = {}, [root]
    while waiting:
        value = waiting.pop()
        if id(value) not in seen and not isinstance(value, type | types.ModuleType):
            seen[id(value)] = value
            is_function = isinstance(value, types.FunctionType)
            waiting += (value.__closure__ or ()) if is_function else gc.get_referents(value)
    return seen.values()


def test_no_answer_holds_the_model_or_its_weights(bundled, own):
    model = own.target.model
    storages = {p.untyped_storage().data_ptr() for p in model.parameters()}
    for name, oracle in bundled.spec.oracles.items():
        for value in reachable(live(oracle.shape, own)({"x": X, "logit_bias": torch.zeros(1, 3)})):
            assert all(value is not layer for layer in model.modules()), name
            if isinstance(value, torch.Tensor):
                assert value.grad_fn is None, name
                assert value.untyped_storage().data_ptr() not in storages, name


def test_the_parameters_are_a_private_copy_with_gradients(bundled, own):
    before = own.target.model(X)
    [network] = bundled.live("M", own).ask()
    x = X.clone().requires_grad_()
    network(x).sum().backward()
    assert x.grad.abs().sum() > 0
    nn.init.zeros_(network[1].weight)
    assert torch.equal(own.target.model(X), before) and own.target.model[1].weight.grad is None


def test_an_architecture_has_no_weights_and_builds_fresh_networks(bundled):
    first, second = (
        bundled.live("A", bind(bundled.spec, target(mlp(seed)))).ask()[0] for seed in (1, 2)
    )
    assert first == second
    assert torch.equal(first.build(5)(X), second.build(5)(X))
    assert not torch.equal(first.build(5)(X), first.build(6)(X))


def test_a_set_does_not_show_which_member_is_true(bundled):
    def answer(true, decoys):
        names = {"setting": true, "other_settings": decoys}
        return bundled.live("PA", bind(bundled.spec, target(names=names))).ask()[1]

    first, second = answer(1, [2, 3, 1]), answer(3, [1, 2])
    assert first.slots == second.slots and len(first) == 3 and 2 in first and 4 not in first
    sets = bundled.live("TopTwoSet", bind(bundled.spec, target(Constant(1.0, 0.0, 2.0)))).ask(X)[0]
    assert [[int(label) for label in row] for row in sets.rows()] == [[0, 2]] * 5


def test_a_like_set_is_a_membership_test_with_its_exposed_value(bundled):
    [trainers] = bundled.live("T_loss").ask()
    sample = [bundled.binding.sample(bundled.spec.sorts["Trainer"], i) for i in range(2)]
    assert trainers.exposed == ("cross-entropy",)
    assert sample[0] in trainers and sample[1] not in trainers


def test_data_training_and_defense_are_the_targets(bundled):
    data = (inputs(4), torch.zeros(4).long())
    options = {"data": data, "train": lambda data, seed: mlp(seed), "defense": lambda x: x / 2}
    binding = bind(bundled.spec, target(**options))
    given, trainer, defense, _ = bundled.live("D & Train & FA", binding).ask()
    assert torch.equal(given[0], data[0]) and given[0] is not data[0]
    assert torch.equal(trainer(given, 0)(X), binding.target.model(X))
    assert isinstance(defense, Defense)
    assert torch.equal(bundled.live("Preprocessed", binding).ask(X)[0], mlp()(X / 2))
    assert not binding.stand_ins & {"train_data", "train", "defense", "theta", "forward"}
    assert {"other_data", "nudge"} <= binding.stand_ins


def test_a_spec_with_other_names_is_bound_by_signature():
    bench = Bench.of("""
        sort Bild, Netz  query b: Bild  secret netz: Netz  public k: Int  enum Mode { raw, cool }
        secret mode: Mode  fn werte(Netz, Bild) -> Real[3]  fn crop(Bild) -> Bild
        oracle O = [if mode == cool then werte(netz, crop(b)) * k else werte(netz, b), b]""")
    names = {"crop": lambda x: x * 0, "k": 2, "mode": "cool"}
    [scores] = bench.live("O", bind(bench.spec, target(names=names))).ask(X)
    assert torch.equal(scores, 2 * mlp()(X * 0))


def test_two_candidates_for_the_scores_are_an_error():
    bench = Bench.of("""
        sort I, P  query x: I  secret p: P
        fn one(P, I) -> Real[3]  fn two(P, I) -> Real[3]""")
    with pytest.raises(InputError, match="cannot tell which of `one` and `two`"):
        bind(bench.spec)


def test_a_function_is_called_once_for_each_object_among_the_rows():
    bench = Bench.of("""
        import paper  secret backup: Params  query first: Bool
        oracle O = [forward(if first then theta else backup, x)]""")
    binding = bind(bench.spec, target(names={"backup": mlp(3)}))
    first = torch.tensor([True, False, False, True, False])
    [scores] = bench.live("O", binding).ask({"x": X, "first": first})
    torch.testing.assert_close(scores, torch.where(first[:, None], mlp()(X), mlp(3)(X)))


def test_users_code_sees_a_matrix_with_two_axes():
    bench = Bench.of("secret W: Real[2, 3] query U: Real[2, 3] fn f(Real[2, 3]) -> Real[3, 2]")
    weights, asked = torch.arange(6.0).reshape(2, 3), torch.rand(4, 2, 3)
    binding = bench.binding.with_names({"W": weights.tolist(), "f": lambda m: m.transpose(1, 2)})
    whole, row = bench.live("[f(W + U), (W + U)[1]]", binding)({"U": asked})
    torch.testing.assert_close(whole, (weights + asked).transpose(1, 2))
    torch.testing.assert_close(row, (weights + asked)[:, 1])
