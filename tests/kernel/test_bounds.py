"""Forged lower bounds for true claims. Each breaks one condition, and would pass without it."""

import contextlib
from dataclasses import replace
from functools import cache

import pytest

from ieo_verify.core.demands import demands
from ieo_verify.core.evidence import Witness
from ieo_verify.core.evidence.bounds import (
    Adversary,
    Code,
    Counting,
    Dimension,
    Exhaustion,
    Interpretation,
    LowerBound,
    Question,
)
from ieo_verify.core.sorts import INT, REAL, Vector
from ieo_verify.core.terms import Op, Role, Symbol, build, literal, var
from ieo_verify.core.traversal import substitute
from ieo_verify.core.worlds import Structure
from ieo_verify.kernel import errors, form, vocabulary
from ieo_verify.kernel.bounds import adversary, claim, counting, exhaustion, interpretation
from ieo_verify.kernel.errors import Rejected, Undecided
from ieo_verify.language import parse, parse_side
from ieo_verify.logic.certify import Unshown
from ieo_verify.prover import Prover

TEXT = """
secret n, a, b: Int, gap, p, q, zero: Real, z: Real[3]
assume 0 <= n and n <= 7 and 0 <= a and a <= 9 and 0 <= b and b <= 9
assume 0 <= gap and gap < 8 and zero == 0
query u: Int, r: Real
public i, j: Int, s, t: Real, v: Real[3]
def entry = z[clip(u, 0, 2)]
oracle Above = [u >= n, u]
oracle Guess = [u == n, u]
oracle Line = [p * r + q, r]

sort Params
secret theta: Params
fn bit(Params) -> Int
assume forall each: Params. 0 <= bit(each) and bit(each) <= 1
"""
SPEC = parse(TEXT)
PARAMETERS = {name: replace(SPEC.symbols[name], role=Role.BOUND) for name in "ijstv"}
PARAMS, BIT = SPEC.sorts["Params"], SPEC.functions["bit"]
ARGUMENT = var(Symbol("argument 1: Params", INT, Role.BOUND))


def term(text):
    [element] = parse_side(SPEC, f"[{text}]")[0].shape.items
    return substitute(element.term, {SPEC.symbols[k]: var(new) for k, new in PARAMETERS.items()})


def pattern(text):
    pairs = (each.split(" = ") for each in text.split("; ") if each)
    return {SPEC.symbols[name]: term(value) for name, value in pairs}


def bound(argument, *questions, part=0):
    asked = tuple(Question(part, pattern(each)) for each in questions or [""])
    return LowerBound(Structure(), Interpretation(), {}, asked, argument)


def count(world, worlds, *codes, index="i"):
    numbered = tuple(Code(term(code), answers) for code, answers in codes)
    return Counting({PARAMETERS[index]: literal(worlds)}, pattern(world), numbered)


def evading(kind, names, reply, one, two, *revealed, **places):
    given = tuple(tuple(map(term, each)) for each in revealed)
    parameters = tuple(PARAMETERS[name] for name in names)
    return kind(parameters, pattern(reply), (pattern(one), pattern(two)), given, **places)


def guessing(places, free=(), look="u"):
    return evading(Adversary, "ij", "n = u + 1", "n = i", "n = j", free, [look], places=places)


def line(*revealed, world="p = s; q = t"):
    return evading(Dimension, "st", "", "", world, *revealed)


def listed(values, *splits):
    return Exhaustion(tuple(pattern(f"n = {value}") for value in values), splits)


def bit_is(body, argument):
    return replace(bound(argument), interpretation=Interpretation({PARAMS: INT}, {BIT: body}))


GUARDED = build(Op.IF, build(Op.EQ, ARGUMENT, literal(1)), ARGUMENT, literal(0))
HALF = ("if u >= i then 1 else 0", 2)
CUTS = ((0, 0, 0), (0, 1, 1), (0, 0, 2))
SPIKE = evading(
    Adversary, "i", "", "", "z = onehot(clip(i, 0, 2), 3)", [], ["clip(u, 0, 2)"], places=3
)
SLOPE = "s * r + t"


@cache
def gate():
    return Prover(SPEC).gate


def certify(text, evidence):
    [demand] = demands(parse(f"{TEXT}\nclaim {text}").claims[0])
    return gate().certify(demand.low.shape, demand.high.shape, evidence)


@pytest.mark.parametrize(
    ("text", "evidence"),
    [
        ("[n] <= Above limit 2", bound(count("n = i", 5, HALF))),
        ("Above limit 3 <= Above limit 2", bound(count("n = i", 5, HALF), "u = i", part=1)),
        ("[n] <= Guess limit 6", bound(guessing(8))),
        ("[entry, u] limit 3 <= [entry, u] limit 2", bound(SPIKE, "u = i", part=1)),
        ("[p, q] <= Line limit 1", bound(line([], [SLOPE]))),
        ("[p] <= Line limit 1", bound(line([], [SLOPE]))),
        ("[n] <= Above limit 1", bound(listed(range(3), CUTS))),
    ],
)
def test_a_sound_argument_refutes_the_claim(text, evidence):
    verdict = certify(text, evidence)
    assert verdict.verdict == "refuted"
    assert verdict.scope.always_right


FORGERIES = {
    "Low cannot afford its questions": [
        ("Above limit 2 <= Above limit 2", bound(count("n = i", 5, HALF), "u = i", part=1)),
        (
            "Above limit 2 <= Above limit 2",
            bound(count("n = i", 5, HALF), *(f"u = {k}" for k in range(4)), part=1),
        ),
        ("[entry, u] limit 1 <= [entry, u] limit 1", bound(SPIKE, "u = i", part=1)),
        ("Line limit 1 <= Line limit 1", bound(line([], [SLOPE]), "r = 0", "r = 1", part=1)),
    ],
    "High tells two worlds apart for free": [
        ("[n] <= [n, u] limit 0", bound(count("n = i", 2))),
        ("[n] <= Guess & Above limit 2", bound(count("n = i", 5, HALF))),
        ("[n] <= [n] & Above limit 1", bound(listed(range(3), CUTS))),
    ],
    "High's answers can name every world": [
        ("[n] <= Above limit 3", bound(count("n = i", 8, HALF))),
        (
            "[n] <= Above limit 2 & [u > n, u] limit 1",
            bound(count("n = i", 8, HALF, ("if u > i then 1 else 0", 2))),
        ),
    ],
    "High has more answers": [("[n] <= [n + u, u] limit 1", bound(count("n = i", 8, ("i", 2))))],
    "two answers of High share a code": [
        ("[n] <= [n + u, u] limit 1", bound(count("n = i", 8, ("0", 1))))
    ],
    "an index has no value": [
        (
            "[n] <= Above limit 3",
            bound(
                replace(count("n = i", 0, HALF), counts={PARAMETERS[k]: literal(-3) for k in "ij"})
            ),
        )
    ],
    "Low does not tell two worlds apart": [
        ("[n > 3] <= Above limit 1", bound(count("n = i", 8, HALF))),
        (  # the worlds lie more than the error apart, but not twice that
            "[gap] <= [r >= gap, r] limit 3 within 0.5",
            bound(count("gap = 0.9 * i", 9, ("if r >= 0.9 * i then 1 else 0", 2))),
        ),
    ],
    "a world breaks the assumption": [
        ("[n] <= Above limit 3", bound(count("n = i", 9, HALF))),
        ("[n] <= Guess limit 7", bound(guessing(9))),
        (
            "[p, zero] <= [p * r + zero, r] limit 1",
            bound(line([], [SLOPE], world="p = s; zero = t")),
        ),
        ("[n > 6, n > 7] <= Above limit 1", bound(listed([6, 7, 8], CUTS))),
        (  # the structure too: no function that is assumed to give a bit is the identity
            "[bit(theta)] <= [u >= bit(theta), u] limit 1",
            bit_is(ARGUMENT, count("theta = i", 3, HALF)),
        ),
        (  # the worlds leave the branch that the function is taken in
            "[bit(theta)] <= [u >= bit(theta), u] limit 1",
            bit_is(GUARDED, count("theta = i", 3, HALF)),
        ),
    ],
    "High can ask about too many places": [
        ("[n] <= Guess limit 7", bound(guessing(8))),
        (
            "[n] <= [n == 0] & Guess limit 6",
            bound(replace(guessing(8, ["0"]), reply=pattern("n = if u == 1 then 2 else 1"))),
        ),
    ],
    "a place depends on those left": [("[n] <= Above limit 3", bound(guessing(8, look="i")))],
    "a world does not fit an answer": [
        ("[n] <= Above limit 3", bound(guessing(8))),
        ("[n] <= Above & Guess limit 1", bound(guessing(8))),
        ("[p, q] <= [q] & Line limit 1", bound(line([], [SLOPE]))),
        ("[p, q] <= [p + r, q + r, r] limit 1", bound(line([], ["s"]))),
    ],
    "a formula has a variable that nothing gives a value": [
        (  # an unlimited part gives away more than one place
            "[z] <= [entry, u] & Above limit 1",
            bound(replace(SPIKE, revealed=((term("clip(u, 0, 2)"),), ()))),
        )
    ],
    "Low does not tell the two worlds apart": [
        ("[q] <= Line limit 1", bound(line([], [SLOPE]))),
        ("[n == 0] <= Guess limit 1", bound(guessing(8))),
    ],
    "a parameter is not real": [
        (
            "[a, b] <= [a * u + b, u] limit 1",
            bound(
                evading(
                    Dimension,
                    "ij",
                    *["a = 5; b = 5"] * 2,
                    "a = 5 + i; b = 5 + j",
                    [],
                    ["i * u + j"],
                )
            ),
        )
    ],
    "a term is no Int": [
        (
            "[a, b] <= [a * r + b, r] limit 1",
            bound(
                evading(Dimension, "st", *["a = 5; b = 5"] * 2, "a = 5 + s; b = 5 + t", [], [SLOPE])
            ),
        )
    ],
    "what a query gives away is not affine": [
        ("[p] <= Line limit 1 & [q]", bound(line(["abs(s) + abs(t)"], []))),
        ("[p] <= [p + r, r] limit 1", bound(line([], ["s * s + t * t"]))),
    ],
    "High's answers leave no direction": [
        ("[p, q] <= Line limit 2", bound(line([], [SLOPE]))),
        ("[p, q] <= [q] & Line limit 1", bound(line(["t"], [SLOPE]))),
        ("[p, q] <= Line limit 1 & [p + r, r] limit 1", bound(line([], [SLOPE], ["s"]))),
        ("[z] <= [z + r, r] limit 1", bound(evading(Dimension, "v", "", "", "z = v", [], ["v"]))),
    ],
    "a query divides the worlds in another way": [
        ("[n] <= [n + u, u] limit 1", bound(listed(range(3), CUTS)))
    ],
    "a strategy succeeds": [
        ("[n] <= Above limit 3", bound(listed(range(3), CUTS))),
        (
            "Above limit 1 <= Above limit 1",
            bound(listed(range(3), CUTS), "u = 0", "u = 1", part=1),
        ),
    ],
}


@contextlib.contextmanager
def without(condition):
    """The checker with every check of this condition left out."""
    require, always = errors.require, claim.Claim.always

    def lax_require(holds, complaint):
        require(holds or complaint.startswith(condition), complaint)

    def lax_always(self, given, formula, complaint):
        if not complaint.startswith(condition):
            always(self, given, formula, complaint)

    with pytest.MonkeyPatch.context() as patch:
        for module in (adversary, claim, counting, exhaustion, interpretation, vocabulary):
            patch.setattr(module, "require", lax_require)
        patch.setattr(claim.Claim, "always", lax_always)
        yield


@pytest.mark.parametrize(
    ("condition", "text", "evidence"),
    [
        pytest.param(condition, text, evidence, id=f"{condition}: {text}")
        for condition, forgeries in FORGERIES.items()
        for text, evidence in forgeries
    ],
)
def test_each_condition_alone_saves_a_true_claim(condition, text, evidence):
    with pytest.raises((Rejected, Unshown)):
        certify(text, evidence)
    with without(condition):
        assert certify(text, evidence).verdict == "refuted"


SOUND = bound(count("n = i", 5, HALF))


@pytest.mark.parametrize(
    ("evidence", "complaint"),
    [
        (bound(count("n = i + u", 5, HALF)), "nothing gives a value"),
        (bound(count("n = i + a", 5, HALF)), "nothing gives a value"),
        (bound(count("n = i", 5, ("if u >= n then 1 else 0", 2))), "nothing gives a value"),
        (bound(count("n = i", 5, HALF), "u = n"), "nothing gives a value"),
        (bound(count("n = i; u = 0", 5, HALF)), "u is not a secret"),
        (bound(count("n = i", 5, HALF), "n = 0"), "n is not a query variable"),
        (bound(count("n = i", 5, HALF), part=1), "for no part of Low"),
        (bound(count("n = i", 5)), "has no code"),
        (bound(count("n = i", 5, (HALF[0], 0))), "can name every world"),
        (bound(count("gap = s", 5, HALF, index="s")), "an index is no integer"),
        (bound(replace(SOUND.argument, counts={SPEC.symbols["u"]: literal(5)})), "is not new"),
        (bound(replace(guessing(8), parameters=(PARAMETERS["i"],) * 2)), "different names"),
        (bound(replace(guessing(8), parameters=(PARAMETERS["s"],))), "a place is no integer"),
        (bound(replace(guessing(8), revealed=((),))), "not accounted for"),
        (bound(replace(guessing(8), reply=pattern("n = i"))), "nothing gives a value"),
        (bound(guessing(8, look="u > 0")), "is no number"),
        (bound(guessing(80, look="fill(u, 2)")), "a place is one number"),
        (bound(listed(range(3))), "not accounted for"),
        (bound(listed(range(3), [(0, 0)])), "not one of the worlds"),
        (bound(listed(range(3), [(0, 0, -1)])), "not one of the worlds"),
        (replace(SOUND, structure=Structure({"Params": 0})), "an empty sort"),
        (replace(SOUND, base={SPEC.symbols["a"]: True}), "is no Int"),
        (replace(SOUND, base={SPEC.symbols["gap"]: 8}), "breaks the assumption"),
        (replace(SOUND, interpretation=Interpretation({INT: REAL})), "has its meaning"),
        (replace(SOUND, interpretation=Interpretation({PARAMS: INT})), "has no meaning"),
        (  # the structure is fixed before the queries
            replace(SOUND, interpretation=Interpretation({}, {BIT: term("clip(u, 0, 1)")})),
            "reads a variable",
        ),
        (replace(SOUND, interpretation=Interpretation({}, {BIT: term("0.5")})), "is no Int"),
    ],
)
def test_ill_formed_evidence_is_rejected(evidence, complaint):
    with pytest.raises(Rejected, match=complaint):
        certify("[n] <= Above limit 2", evidence)


@pytest.mark.parametrize(
    ("text", "affine"),
    [
        ("(s * r - t / r) * 2", True),
        ("sum(v * r) + v[u] + vector(s, 1)[0]", True),
        ("if r > 0 then s else -t", True),
        ("exp(r) * s", True),
        *((text, False) for text in ("s * t", "r / s", "abs(s)", "floor(s)", "max(v)")),
        ("if s > 0 then 1 else 0", False),
        ("z[floor(s)]", False),
    ],
)
def test_only_sums_and_fixed_multiples_are_affine(text, affine):
    assert adversary.is_affine(term(text), PARAMETERS.values()) == affine


def test_interpreting_a_sort_merges_no_two_variables():
    meaning = interpretation.Interpreter(Interpretation({PARAMS: INT}))
    one, two = (Symbol("k", sort, Role.BOUND) for sort in (PARAMS, INT))
    assert meaning.symbol(one).sort == INT
    assert meaning.symbol(one) != meaning.symbol(two) == two


def test_vast_numbers_are_compared_without_being_worked_out():
    assert not counting.exceeds(2**64, [(3, 10**18)])
    assert counting.exceeds(2**64 + 1, [(4, 16), (2, 32), (1, 10**18)])
    assert not counting.exceeds(2**64, [(4, 16), (2, 32)])
    vast = build(Op.FILL, literal(2**100), like=Vector(INT, 10**6))
    with pytest.raises(Undecided):
        counting.count_worlds([vast], Structure())


def test_calls_are_shared_only_between_plans_that_ask_the_same():
    prover, low = Prover(SPEC), parse_side(SPEC, "[p] & Line limit 5")[0].shape
    high = parse_side(SPEC, "Line limit 2")[0].shape
    first, second = prover.decide(low, high).witness.plans
    assert form.cost([first, second], 1) == 2
    [(variable, _)], last = second.answers[-1].query, second.answers[-1]
    moved = replace(last, query=((variable, literal(7)),))
    elsewhere = replace(second, answers=(*second.answers[:-1], moved))
    with pytest.raises(Rejected, match="do not fit High's budget"):
        form.check_witness(low, high, Witness((first, elsewhere)))
    each = replace(second, answers=(replace(last, query=((variable, var(variable)),)),))
    assert form.cost([each, each], 1) == 10
