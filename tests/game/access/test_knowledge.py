"""What an attack is handed comes from the prover."""

import pytest
import torch
from torch import nn

from ieo_verify.core.errors import InputError
from ieo_verify.game import pgd, play
from ieo_verify.witness import Defense, Target
from tests.game.toys import (
    CLASSES,
    asking,
    brightest,
    by_labels,
    by_scores,
    game,
    rules,
    samples,
    toy,
)

FORMS = {
    "gradients": lambda logits: logits,
    "logits": lambda logits: logits,
    "probabilities": lambda logits: logits.softmax(1),
    "log-probabilities": lambda logits: logits.log_softmax(1),
    "labels": lambda logits: nn.functional.one_hot(logits.argmax(1), CLASSES).float(),
}


def looking(look):
    """An attack that only looks; a failed assertion in it shows as the game's error."""

    def attack(knowledge, x, y):
        look(knowledge, x)
        return x

    return attack


def finishes(look, threat_model, target=None):
    result = game(looking(look), threat_model, target)
    assert (result.error, result.violation) == (None, None)
    return result


@pytest.mark.parametrize(
    ("threat_model", "best"),
    [
        ("M", "gradients"),
        ("S & InputGradients", "gradients"),
        ("S", "logits"),
        ("S limit 9 & A", "logits"),
        ("EmbeddingAndHead", "logits"),
        ("[2 * forward(theta, x) + 1, x]", "logits"),
        ("Probabilities", "probabilities"),
        ("LogProbabilities", "probabilities"),
        ("L", "labels"),
        ("TopTwoProbs", "labels"),
    ],
)
def test_the_model_gives_the_best_output_and_each_view_below_it(threat_model, best):
    granted = list(FORMS)[list(FORMS).index(best) :]

    def look(knowledge, x):
        assert isinstance(knowledge.model, nn.Module)
        assert torch.allclose(knowledge.model(x), FORMS[best](10 * x), atol=1e-5)
        assert [form for form in FORMS if form in knowledge] == granted
        for form in granted:
            assert torch.allclose(knowledge.view(form)(x), FORMS[form](10 * x), atol=1e-5)

    assert finishes(look, threat_model).output == best


@pytest.mark.parametrize("threat_model", ["[]", "A & D", "S limit 0", "ConfidenceOnly"])
def test_without_an_output_the_first_query_is_a_violation(threat_model):
    violation = game(asking(1), threat_model).violation
    assert violation.missing == "labels"
    assert f"`{threat_model}` does not grant" in str(violation)


def test_a_label_attack_runs_under_scores_and_a_score_attack_under_parameters():
    assert game(by_labels, "S", output="labels").figures.esr.value == 1
    assert game(by_scores, "M").figures.esr.value == 1


def test_an_output_that_is_not_granted_cannot_be_chosen():
    with pytest.raises(InputError, match="`L` does not grant logits"):
        game(by_labels, "L", output="logits")


@pytest.mark.filterwarnings("ignore:`torch.jit.script`")
@pytest.mark.parametrize("threat_model", ["S", "L", "Probabilities", "S limit 100 & A"])
@pytest.mark.parametrize(
    "differentiate",
    [
        lambda k, x: pgd(k, x, x.argmax(1)),
        lambda k, x: k.model(x.requires_grad_()).sum().backward(),
        lambda k, x: torch.autograd.grad(k.model(x.requires_grad_()).sum(), x, allow_unused=True),
        lambda k, x: torch.func.grad(lambda inputs: k.model(inputs).sum())(x),
        lambda k, x: torch.func.jvp(k.model, (x,), (x,)),
    ],
)
def test_a_backward_pass_without_gradients_names_them(threat_model, differentiate):
    violation = game(looking(differentiate), threat_model).violation
    assert violation.missing == "gradients"
    assert "`M`" in str(violation)


def test_an_oracle_taken_by_name_has_no_gradients_either():
    attack = looking(lambda k, x: k["S"](x.requires_grad_()).sum().backward())
    assert game(attack, "S").violation.missing == "gradients"
    assert 'view("gradients")' in game(attack, "M").error


def test_gradients_from_saliency_maps_are_the_true_ones():
    network = nn.Sequential(nn.Linear(10, 7), nn.Tanh(), nn.Linear(7, 10)).eval()

    def look(knowledge, x):
        x.requires_grad_()
        found, true = (
            torch.autograd.grad(model(x).logsumexp(1).sum(), x)[0]
            for model in (knowledge.model, network)
        )
        assert torch.allclose(found, true, atol=1e-6)

    finishes(look, "S & InputGradients", toy(model=network))


@pytest.mark.parametrize("threat_model", ["S", "L"])
def test_a_view_holds_no_weights(threat_model):
    def look(knowledge, x):
        assert not any(value.any() for value in knowledge.model.state_dict().values())
        assert list(knowledge.model.modules()) == [knowledge.model]

    finishes(look, threat_model)


def test_other_oracles_come_by_name_through_reductions():
    data = samples(3)

    def look(knowledge, x):
        assert knowledge["A"]().build().weight.shape == (10, 10)
        assert knowledge["A"]() in knowledge["SPA"]()
        assert torch.equal(knowledge["D"]()[0], data[0])
        assert len(knowledge["DataSubset"]()[0]) == 2
        first, second = knowledge["TopTwo"](x)
        assert torch.equal(first, x.argmax(1))
        assert (first != second).all()
        bias = 99 * torch.eye(10)[[4]]
        assert (knowledge["BiasedLabel"]({"x": x, "logit_bias": bias}) == 4).all()
        assert "Train" not in knowledge

    finishes(look, "M & D", toy(data=data))


@pytest.mark.parametrize("name", ["M", "A", "S", "L & D"])
def test_an_oracle_that_is_not_granted_is_named(name):
    violation = game(looking(lambda k, x: k[name]), "L & SPA").violation
    assert violation.missing == name
    assert f"`{name}`, which `L & SPA` does not grant" in str(violation)


def test_a_secret_that_the_target_lacks_is_not_made_up():
    with pytest.raises(InputError, match="the target has no `data`"):
        game(looking(lambda k, x: k["D"]()), "D")
    with pytest.raises(InputError, match="the target has no"):
        game(asking(1), "Train & D & TrainingSeed")


def test_a_default_for_a_function_is_reported():
    result = finishes(lambda k, x: k["CoarseLabel"](x), "L")
    assert "no `superclass`" in result.warnings[0]


def test_scores_are_the_bare_models_and_preprocessed_scores_the_defended_ones():
    def look(knowledge, x):
        assert torch.allclose(knowledge.model(x), 10 * x)
        assert torch.allclose(knowledge["Preprocessed"](x), 5 * x)

    halve = Defense("scale", transform=lambda x, setting, seed: x * setting)
    finishes(look, "S & Preprocessed", toy(defense=halve, setting=0.5))


def test_a_reduction_is_charged_each_of_its_calls():
    def look(knowledge, x):
        for _ in range(3):
            knowledge["FiniteDifference"](x)

    assert finishes(look, "S limit 6").figures.max_queries == 6
    assert game(looking(look), "S limit 5").violation.over_budget


@pytest.mark.parametrize("order", [("logits", "labels"), ("labels", "logits")])
def test_budgets_add_up_in_whatever_order_they_are_spent(order):
    def spending(extra):
        def look(knowledge, x):
            assert knowledge.budget == 3
            for form in order:
                for _ in range(3 if form == "logits" else 5 + extra):
                    knowledge.view(form)(x)

        return look

    assert finishes(spending(0), "S limit 3 & L limit 5").figures.max_queries == 8
    assert game(looking(spending(1)), "S limit 3 & L limit 5").violation.over_budget


def test_labels_may_draw_on_both_budgets_in_one_batch():
    assert game(asking(8), "S limit 3 & L limit 5", output="labels").complete


def test_names_mean_nothing(tmp_path):
    spec = tmp_path / "swapped.ieo"
    spec.write_text(
        """
        const classes = 2
        sort Image, Weights
        query image: Image
        secret w: Weights
        fn net(Weights, Image) -> Real[classes]
        oracle L = [net(w, image), image]
        oracle M = [argmax(net(w, image)), image]
        """
    )
    target = Target(brightest(), *samples())
    for name, output in (("L", "logits"), ("M", "labels")):
        result = play(by_labels, name, rules(), target, spec=spec)
        assert (result.output, result.figures.esr.value) == (output, 1)
