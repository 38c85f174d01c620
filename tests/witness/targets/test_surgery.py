"""Each change to a network does to its scores what its law says."""

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn
from torch.nn import functional

from ieo_verify.core.sorts import REAL, Vector
from ieo_verify.core.terms import Role, Symbol, var
from ieo_verify.witness import bind
from ieo_verify.witness.separations.moves import symmetries
from ieo_verify.witness.targets import networks
from ieo_verify.witness.targets.surgery import anatomy
from ieo_verify.witness.tensors.compiler import compile_terms
from tests.witness.benches import Branching, Residual, Written, cnn, inputs, mlp, target

Z = Symbol("z", Vector(REAL, 3), Role.BOUND)
models = st.one_of(
    st.builds(mlp, st.integers(0, 99), st.lists(st.integers(1, 6), max_size=3)),
    st.builds(cnn, st.integers(0, 99), st.integers(1, 4), normalised=st.booleans()),
    st.sampled_from([Written, Residual, Branching]).map(lambda kind: kind().eval()),
)


@settings(max_examples=20)
@given(models)
def test_each_symmetry_obeys_its_law(bundled, model):
    binding, x = bind(bundled.spec, target(model.double())), inputs(20, seed=5).double()
    probe, before = x[:2], model(x)
    for move in symmetries(binding):
        first, second = move.first["theta"], move.second["theta"]
        law = compile_terms([move.scores(var(Z))], binding.interpretation, [Z])
        torch.testing.assert_close(first(x), before)
        torch.testing.assert_close(second(x), law.run({Z: before})[0])
        if "jacobian" in move.keeps:
            torch.testing.assert_close(*(networks.jacobian(n, x) for n in (first, second)))
        if "embed" in move.keeps:
            torch.testing.assert_close(*(networks.backbone(n, probe)(x) for n in (first, second)))
    assert torch.equal(model(x), before)


def test_hidden_units_are_found_in_a_users_own_class():
    found = anatomy(Written())
    assert (found.last, found.hidden) == ("out", (("hidden", "out"), ("conv", "hidden")))


class Twice(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.shared = nn.Linear(16, 3), nn.Linear(3, 3)

    def forward(self, x):
        return self.shared(functional.relu(self.shared(self.first(x.flatten(1)))))


def hooked():
    model = mlp()
    model[2].register_forward_hook(lambda _, __, output: output.cumsum(1))
    return model


def tied():
    model = mlp(widths=(3, 3))
    model[5].weight = model[3].weight
    return model


@pytest.mark.parametrize("make", [Twice, Branching, hooked, tied])
def test_no_surgery_where_the_code_does_not_show_that_it_is_safe(make):
    found = anatomy(make())
    assert (found.last, found.hidden) == (None, ())


def test_units_that_are_mixed_or_read_twice_are_left_alone():
    assert anatomy(mlp(activation=lambda: nn.Softmax(1))).hidden == ()
    assert anatomy(cnn(normalised=True)).hidden == ()
    assert anatomy(Residual()).hidden == ()
