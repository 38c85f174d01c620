"""The search for lower bounds: each is tight, is shown, and is rechecked from its certificate."""

import json
import random
from functools import cache
from itertools import permutations

import pytest

from ieo_verify.certificate.fields import Field, Malformed
from ieo_verify.certificate.read_bounds import BoundReader
from ieo_verify.certificate.read_terms import Vocabulary
from ieo_verify.certificate.recheck import recheck
from ieo_verify.core.demands import demands
from ieo_verify.core.evidence import Refuted
from ieo_verify.core.evidence.bounds import LowerBound
from ieo_verify.language import parse
from ieo_verify.prover import Prover
from ieo_verify.prover.bounds import adversary, counting, dimension, exhaustion
from ieo_verify.prover.methods import Method
from ieo_verify.report.verdicts.data import verdict_json
from ieo_verify.report.verdicts.text import evidence_text
from tests.trust.brute_force import Truth
from tests.trust.certificates import certified, places
from tests.trust.finite_specs import atoms, finite_spec

TEXT = """
enum Animal { ant, bee, cat, dog, eel }
secret pet: Animal, pin, edge, other: Int, y, a, b, c: Real, bits: Bool[100], w: Real[784]
secret W: Real[3, 784], offsets: Real[3]
secret three: Real[3], share: Real[10]
assume 0 <= pin and pin <= 9999 and 1 <= edge and edge <= 1000 and 1 <= other and other <= 1000
assume 0 < y and y < 1
assume sum(share) == 1 and min(share) >= 0
query name: Animal, u, v: Int, r: Real, side: Bool, x: Real[784], mix: Real[10]

sort Params, Input
secret theta: Params
fn forward(Params, Input) -> Real[6]
query input: Input
def z = forward(theta, input)
def k = clip(u, 0, 5)
"""

# Low, High up to its limit, the most calls that do not suffice, and the method that shows it.
BOUNDS = [
    ("[edge]", "[u >= edge, u]", 9, counting),
    ("[edge]", "[u > edge, u < edge, u]", 6, counting),
    ("[edge]", "[clip(edge - u, -1, 1), u]", 6, counting),
    ("[edge]", "[edge > 500] & [u >= edge, u]", 8, counting),
    ("[edge]", "[u > edge, u] limit 4 & [u >= edge, u]", 5, counting),
    ("[floor(edge / 10)]", "[u >= edge, u]", 6, counting),
    ("[edge, other]", "[u >= (if side then edge else other), u, side]", 19, counting),
    ("[u >= edge, u]", "[u >= edge, u]", 9, counting),
    ("[round(y, 2)]", "[r >= y, r]", 6, counting),
    ("[bits]", "[bits[clip(u, 0, 99)], u]", 99, counting),
    ("[pin]", "[u == pin, u]", 9998, adversary),
    ("[pet]", "[name != pet, name]", 3, adversary),
    ("[max(if bits then 1 else 0)]", "[bits[clip(u, 0, 99)], u]", 99, adversary),
    ("[argmax(z), input] limit 1", "[argmax(z) == u, input, u]", 4, adversary),
    ("[softmax(z / 2), input] limit 1", "[softmax(z / 2)[k], input, u]", 4, adversary),
    ("[a]", "[a * r + b, r]", 1, dimension),
    ("[a, y]", "[a * r + y, r]", 1, dimension),
    ("[a, b, c]", "[a + c] & [exp(a * r * r + b * r + c), r]", 1, dimension),
    ("[w, b]", "[sigmoid(dot(w, x) + b), x]", 784, dimension),
    ("[dot(w, x) + b, x]", "[dot(w, x) + b, x]", 784, dimension),
    ("[softmax(W @ x + offsets), x]", "[softmax(W @ x + offsets), x]", 784, dimension),
    ("[share]", "[dot(share, mix), mix]", 8, dimension),
    ("[z - z[0], input] limit 1", "[z[k] - z[0], input, u]", 4, dimension),
    ("[argsort(three)]", "[three[clip(u, 0, 2)] > three[clip(v, 0, 2)], u, v]", 2, exhaustion),
]


@cache
def prover():
    return Prover(parse(TEXT))


def demand(claim):
    return demands(parse(f"{TEXT}\nclaim {claim}").claims[0])[0]


@pytest.mark.parametrize(
    ("low", "high", "calls", "method"), BOUNDS, ids=[f"{b[0]} from {b[1]}" for b in BOUNDS]
)
def test_a_method_refutes_all_that_is_too_little_and_no_more(monkeypatch, low, high, calls, method):
    alone = [Method(Refuted, method.search)]
    monkeypatch.setattr("ieo_verify.prover.methods.METHODS", alone)
    few, enough = (demand(f"{low} <= {high} limit {n}") for n in (calls, calls + 1))
    verdict = prover().refute(few.low.shape, few.high.shape)
    assert isinstance(verdict.counterexample, LowerBound)
    assert prover().certify(enough.low.shape, enough.high.shape, verdict.counterexample) is None

    shown = json.loads(json.dumps(verdict_json(prover().spec, few.low, few.high, verdict)))
    assert shown["counterexample"]["kind"] == method.__name__.rpartition(".")[2]
    text = evidence_text(prover().spec, few.low, few.high, verdict)
    assert shown["counterexample"]["argument"] == text.splitlines()
    assert text.startswith("By ")


@pytest.mark.parametrize(
    ("claim", "sentences"),
    [
        (
            "[y] <= [r >= y, r] limit 2 within 0.1",
            [
                "By counting: 5 worlds are too many for 2 queries.",
                "[y] tells any two of them apart, by more than 0.2.",
                "at most 2 answers in them, so 2 queries can single out at most 2^2 = 4.",
            ],
        ),
        (
            "[pin] <= [u == pin, u] limit 20",
            ["Of 22 places, numbered from 0, a query looks only at u.", "world 1   pin = i"],
        ),
        (
            "[z, input] limit 1 <= [z[k], input, u] limit 5",
            [
                "5 linear equations in 6 unknowns",
                "Params stands for Real[6]",
                "forward(_1, _2) = _1",
            ],
        ),
    ],
)
def test_the_argument_is_told_in_the_users_names(claim, sentences):
    asked = demand(claim)
    verdict = prover().decide(asked.low.shape, asked.high.shape)
    text = evidence_text(prover().spec, asked.low, asked.high, verdict)
    assert [sentence for sentence in sentences if sentence not in text] == []


STORED = """
secret n: Int, a, b: Real
sort Params
secret theta: Params
fn bits(Params) -> Bool[3]
assume 0 <= n and n <= 4
query u: Int, r: Real, side: Bool
claim [bits(theta)] !<= [bits(theta)[clip(u, 0, 2)], u] limit 2
claim [n] !<= [u == n, u] limit 3
claim [a, b] !<= [a * r + b, r] limit 1
claim [n == 2] !<= [if side then n >= 2 else n <= 2, side] limit 1
"""


@pytest.fixture
def is_valid(tmp_path):
    pytest.importorskip("cvc5")

    def check(data):
        (tmp_path / "bounds.json").write_text(json.dumps(data), encoding="utf-8")
        return recheck(tmp_path / "bounds.json").standing == "valid"

    return check


@cache
def stored():
    with pytest.MonkeyPatch.context() as patch:
        own = [Method(Refuted, m.search) for m in (counting, dimension, adversary, exhaustion)]
        patch.setattr("ieo_verify.prover.methods.METHODS", own)
        return json.dumps(certified(STORED))


def test_each_kind_is_stored_and_rechecked(is_valid):
    data = json.loads(stored())
    decisions = [check["decisions"][0] for check in data["runs"][0]["checks"]]
    kinds = [decision["bound"]["argument"]["kind"] for decision in decisions]
    assert kinds == ["counting", "adversary", "dimension", "exhaustion"]
    assert is_valid(data)


@pytest.mark.parametrize(("position", "calls"), list(enumerate([2, 3, 1, 1])))
def test_a_stored_bound_does_not_pass_for_one_call_more(is_valid, position, calls):
    data = json.loads(stored())
    [run] = data["runs"]
    check = run["checks"][position]
    old, new = check["name"], check["name"].replace(f"limit {calls}", f"limit {calls + 1}")
    run["sources"]["spec.ieo"] = run["sources"]["spec.ieo"].replace(old, new)
    check["name"], check["decisions"][0]["high"] = new, new.partition(" !<= ")[2]
    assert not is_valid(data)


def test_a_stored_bound_with_a_part_of_the_wrong_form_is_refused_by_its_place():
    [run] = json.loads(stored())["runs"]
    tables = (Field(run[key], key) for key in ("symbols", "terms"))
    reader = BoundReader(Vocabulary(parse(STORED), *tables))
    for check in run["checks"]:
        bound = check["decisions"][0]["bound"]
        for holder, key in list(places(bound)):
            kept, holder[key] = holder[key], "nonsense"
            with pytest.raises(Malformed, match=r"^bound\."):
                reader.bound(Field(bound, "bound"))
            holder[key] = kept


@pytest.mark.parametrize("seed", [72, 117, 127, 166, 183, 594, 605, 678])
def test_where_budgets_decide_the_verdict_is_that_of_brute_force(seed):
    finite = finite_spec(random.Random(seed))
    truth, spec = Truth(finite), parse(finite.text)
    own, verdicts = Prover(spec), {"dominated": "proved", "over budget": "refuted"}
    wanted = {
        (i, j): verdicts[fact]
        for (i, low), (j, high) in permutations(enumerate(finite.oracles), 2)
        if "limit" in atoms(high) and (fact := truth.knowledge(low, high)) in verdicts
    }
    shapes = [oracle.shape for oracle in spec.oracles.values()]
    assert wanted
    assert {(i, j): own.decide(shapes[i], shapes[j]).verdict for i, j in wanted} == wanted
