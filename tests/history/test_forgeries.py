"""The gate accepts true evidence on oracles with cells, and rejects each way of forging it."""

from dataclasses import replace
from functools import cache

import pytest

from ieo_verify.core.evidence import Bridge, Proved, Refuted
from ieo_verify.core.evidence.history import Move, StandIn
from ieo_verify.core.terms import FALSE, TRUE, Op, build, literal, var
from ieo_verify.core.traversal import substitute
from ieo_verify.language import parse, parse_side
from ieo_verify.prover import Level, Prover

SPEC = """import stateful
state used: Int = 0
next used = used + 1
secret pin: Int
query guess: Int
hard fn sealed(Input) -> Int
random flip: Bool ~ bernoulli(0.2)
random often: Bool ~ bernoulli(0.4)
random stuck(x): Bool ~ bernoulli(0.2)
oracle Two = [if used < 2 then predicted else -1, x]
oracle Three = [if used < 3 then predicted else -1, x]
oracle Flipped = [if used < 2 then (if flip then predicted else -1) else -2, x]
"""


@cache
def prover():
    return Prover(parse(SPEC))


def shape(text):
    return parse_side(prover().spec, text)[0].shape


def term(text):
    return shape(text).term


def found(low, high):
    verdict = prover().attempt(shape(low), shape(high), Level.STEADY)
    return verdict.witness if isinstance(verdict, Proved) else verdict.counterexample


def gate(low, high, evidence):
    return prover().certify(shape(low), shape(high), evidence)


def with_routine(simulator, **changes):
    [routine] = simulator.routines
    return replace(simulator, routines=(routine._replace(**changes),))


def with_request(simulator, **changes):
    [request] = simulator.routines[0].requests
    return with_routine(simulator, requests=(request._replace(**changes),))


@pytest.mark.parametrize(
    "forge",
    [
        lambda s: replace(s, invariant=()),
        lambda s: replace(s, invariant=(FALSE,)),
        lambda s: replace(
            s, invariant=(*s.invariant, build(Op.LT, var(s.memory[0].symbol), literal(9)))
        ),
        lambda s: replace(s, routines=()),
        lambda s: replace(s, routines=(), direct=shape("Two").items[:1]),
        lambda s: replace(s, memory=(s.memory[0]._replace(initial=literal(1)),)),
        lambda s: with_request(s, guard=TRUE),
        lambda s: with_request(s, guard=FALSE),
        lambda s: with_request(s, query={}),
        lambda s: with_routine(s, values=(shape("Two").items[0].term,)),
        lambda s: with_routine(s, requests=s.routines[0].requests * 2),
        lambda s: with_routine(s, updates=(var(s.memory[0].symbol),)),
    ],
)
def test_a_forged_simulator_is_rejected(forge):
    simulator = found("Two", "L limit 2")
    assert isinstance(gate("Two", "L limit 2", simulator), Proved)
    assert gate("Two", "L limit 2", forge(simulator)) is None


@pytest.mark.parametrize("told", ["predicted", "sealed(x)"])
def test_a_simulator_reads_no_secret_and_nothing_hard(told):
    simulator, low = found("Two", "L limit 2"), f"[if used < 2 then {told} else -1, x]"
    value = substitute(
        term(f"if used < 2 then {told} else -1"),
        {term("used").ref: var(simulator.memory[0].symbol)},
    )
    assert gate(low, "L limit 2", with_routine(simulator, values=(value,))) is None


@pytest.mark.parametrize(
    ("true", "false"),
    [
        (("Two", "L limit 2"), ("Three", "L limit 2")),
        (("Two", "L limit 2"), ("Two", "L limit 1")),
        (("L", "NoRepeats"), ("L", "NoNearDuplicates")),
        (
            ("Flipped", "[if flip then predicted else -1, x]"),
            ("Flipped", "[if often then predicted else -1, x]"),
        ),
        (("Three", "Two"), ("Two", "Two")),
        (("L", "Ban"), ("L", "NoRepeats")),
        (("L", "Ban"), ("L limit 2", "Ban")),
        (("Ban", "L"), ("Ban", "L & Flags")),
        (("L", "NoNearDuplicates"), ("L", "RateLimit")),
    ],
)
def test_evidence_does_not_carry_over_to_a_pair_where_it_is_false(true, false):
    evidence = found(*true)
    assert gate(*true, evidence) and gate(*false, evidence) is None


def coupled(simulator, theirs):
    return with_request(simulator, coupled={term("flip").ref: term(theirs).ref})


@pytest.mark.parametrize("theirs", ["often", "stuck"])
def test_a_coupled_draw_is_new_and_has_the_same_law(theirs):
    simulator = found("Flipped", "[if flip then predicted else -1, x]")
    assert (
        gate("Flipped", f"[if {theirs} then predicted else -1, x]", coupled(simulator, theirs))
        is None
    )


def test_two_calls_cannot_both_stand_for_one_draw():
    pair = "Flipped", "[if flip then predicted else -1, x]"
    simulator = found(*pair)
    [routine] = simulator.routines
    [answer] = (s for s in routine.values[0].free if s.name == "answer1")
    last = substitute(routine.values[0], {answer: var(replace(answer, name="answer2"))})
    [request] = routine.requests
    twice = with_routine(
        simulator, requests=(request._replace(coupled={}), request), values=(last,)
    )
    assert isinstance(gate(*pair, twice), Proved)
    assert gate(*pair, with_routine(twice, requests=(request, request))) is None


@pytest.mark.parametrize(
    "forge",
    [
        lambda s: s._replace(moves=(s.moves[0]._replace(then=()),)),
        lambda s: s._replace(worlds=s.worlds[1:]),
        lambda s: s._replace(worlds=s.worlds[:1] * 2),
        lambda s: s._replace(moves=(Move(0, {term("x").ref: 99}, 1, s.moves),)),
        lambda s: s._replace(moves=(Move(5, {}, 1, s.moves),)),
    ],
)
def test_a_forged_strategy_is_rejected(forge):
    strategy = found("Three", "Two")
    assert isinstance(gate("Three", "Two", strategy), Refuted)
    assert gate("Three", "Two", forge(strategy)) is None


@pytest.mark.parametrize(
    ("high", "forge"),
    [
        ("Three", lambda s: s._replace(silent=(0, 1))),
        ("Three", lambda s: s._replace(listed={1: ({term("x").ref: 0},)})),
        (
            "[if used < 2 then -1 else predicted, x]",
            lambda s: s._replace(caps={term("used").ref: literal(0)}),
        ),
    ],
)
def test_the_game_cannot_be_made_smaller_than_it_is(high, forge):
    assert gate("Three", high, forge(found("Three", "Two"))) is None


def test_a_strategy_keeps_to_lows_budget():
    assert gate("Three limit 2", "Two", found("Three", "Two")) is None


def test_a_list_of_numbers_must_stand_for_all():
    low, high = (f"[used < {tries} and guess == pin, guess]" for tries in (2, 1))
    strategy = found(low, high)
    assert gate(low, high, strategy)
    assert gate(low, high, strategy._replace(listed={})) is None
    assert gate(low, high, strategy._replace(listed={1: strategy.listed[1][:1]})) is None


def test_a_bridge_needs_both_halves_and_the_right_side():
    pair = "L limit 31", "[if used < 30 then predicted else -1, x]"
    bridge = prover().refute(*map(shape, pair)).counterexample
    assert isinstance(bridge, Bridge) and isinstance(gate(*pair, bridge), Refuted)
    assert gate("L limit 30", pair[1], bridge) is None
    assert gate(pair[0], "[if used < 31 then predicted else -1, x]", bridge) is None
    assert gate(*pair, replace(bridge, link=replace(bridge.link, invariant=()))) is None
    assert gate(*pair, replace(bridge, kind=StandIn.FRESH)) is None
    assert gate(*reversed(pair), replace(bridge, lower=True)) is None
    assert gate(*pair, replace(bridge, above=False)) is None
