"""Oracles with cells on a real network, and the game under them."""

import pytest

torch = pytest.importorskip("torch")


from ieo_verify import game  # noqa: E402
from ieo_verify.core.errors import InputError  # noqa: E402
from ieo_verify.language import parse, parse_side  # noqa: E402
from ieo_verify.witness import Refused, Target, bind, live  # noqa: E402

SPEC = "import stateful\nsecret p: Real\nrandom e: Bool ~ bernoulli(0.5)"
INPUTS = torch.tensor([[0.9, 0.1, 0.2], [0.1, 0.8, 0.2], [0.1, 0.2, 0.3], [0.95, 0.0, 0.0]])


def target():
    """The label is the largest entry, inputs with a large first entry are flagged."""
    model = torch.nn.Linear(3, 3, bias=False).eval()
    model.weight.data = torch.eye(3)
    names = {"flagged": lambda _, x: x[:, 0] > 0.5, "sketch": lambda x: x[:, 2] > 0.15}
    return Target(model, INPUTS, INPUTS.argmax(1), names=names)


def oracle(text):
    spec = parse(SPEC)
    return live(parse_side(spec, text)[0].shape, bind(spec, target()))


@pytest.mark.parametrize(
    ("text", "rows", "answers"),
    [
        ("Ban", [0, 1, 3, 1], [0, 1, 0, -1]),
        ("NoRepeats", [0, 1, 0, 2], [0, 1, -1, 2]),
        ("NoNearDuplicates", [1, 2, 3], [1, -1, 0]),
        ("Cache", [1, 2, 3], [1, 1, 0]),
        ("RateLimit", [0, 1, 2, 2, 2], [0, 1, -1, -1, 2]),
    ],
)
def test_a_batch_is_its_rows_in_order(text, rows, answers):
    whole, singly = oracle(text), oracle(text)
    assert whole(INPUTS[rows])[0].tolist() == answers
    assert [int(singly.ask(INPUTS[[row]])[0]) for row in rows] == answers
    assert whole.state == singly.state


def test_the_state_shows_the_cells_of_each_sample():
    ban = oracle("Ban limit 3")
    assert ban.state == {"flags": 0, "calls left": 3}
    ban(INPUTS[[0, 3, 1]], samples=[7, 7, 8])
    assert (ban.cells(7), ban.cells(8)) == (
        {"flags": 2, "calls left": 1},
        {"flags": 0, "calls left": 2},
    )
    with pytest.raises(Refused):
        ban.ask(INPUTS[:2], samples=7)
    ban.reset()
    assert ban.cells(7) == {"flags": 0, "calls left": 3}


def test_each_operand_has_cells_of_its_own():
    both = oracle("Cache & L & Cache")
    (first, label), second = both(INPUTS[[1, 2]])
    assert [each[0].tolist() for each in (first, label, second)] == [[1, 1], [1, 2], [1, 1]]
    assert both.state == {"cached": {True: 1}, "cached#2": {True: 1}}


def test_cells_with_draws_are_refused():
    with pytest.raises(InputError, match="also draws"):
        oracle("[e and flags < 1, x]")


def play(tmp_path, attack):
    (tmp_path / "api.ieo").write_text("import stateful")
    return game.play(
        attack, "Ban", game.Rules(game.Distinguisher(eps=0.1)), target(), spec=tmp_path / "api.ieo"
    )


def test_each_sample_starts_with_fresh_cells(tmp_path):
    heard = []

    def attack(knowledge, x, y):
        heard.append(knowledge["Ban"](INPUTS[[0, 0, 1]]).tolist())
        return x

    assert play(tmp_path, attack).violation is None
    assert heard == [[0, 0, -1]] * len(INPUTS)


def test_only_flagged_queries_cost(tmp_path):
    def asking(row):
        def attack(knowledge, x, y):
            assert knowledge.model(INPUTS[[row] * 20]).argmax(1).tolist() == [row] * 20
            return x

        return attack

    harmless = play(tmp_path, asking(1))
    assert harmless.violation is None and not any("stood in" in w for w in harmless.warnings)
    assert "was refused by `Ban`" in str(play(tmp_path, asking(0)).violation)
