"""Calls to a solver end, and end alike on any machine."""

import pytest

from ieo_verify.smt import child
from ieo_verify.smt.effort import Effort, Level
from ieo_verify.smt.solver import Outcome, Solver

CUBES = """(set-logic ALL) (declare-const a Int) (declare-const b Int) (declare-const c Int)
    (assert (= (+ (* a a a) (* b b b) (* c c c)) 114)) (check-sat)"""


def asserting(formula):
    return f"(set-logic ALL)(assert {formula})(check-sat)"


@pytest.mark.parametrize("engine", ["z3", "cvc5"])
def test_each_script_gets_its_own_answer(engine):
    answers = [child.ask(engine, asserting(each), {}, 10)[0] for each in ("false", "true", "?")]
    assert answers == ["unsat", "sat", "error"]


@pytest.mark.parametrize("engine", ["z3", "cvc5"])
def test_a_child_that_overruns_is_replaced_so_that_no_answer_comes_late(engine):
    assert child.ask(engine, CUBES, {}, 0.1)[0] == "timeout"
    assert child.ask(engine, asserting("true"), {}, 10)[0] == "sat"


def test_a_call_that_runs_out_is_tried_again_only_with_more_effort():
    solver = Solver(0.05)
    for level, calls in [(Level.QUICK, 1), (Level.QUICK, 1), (Level.FULL, 2), (Level.STEADY, 2)]:
        effort = Effort(level)
        assert solver.check(CUBES, effort)[0] is Outcome.TIMEOUT
        assert (solver.calls, effort.exhausted) == (calls, 1)


@pytest.mark.parametrize(
    ("level", "asked", "exhausted"), [(Level.STEADY, 2, 1), (Level.FULL, 4, 0)]
)
def test_long_scripts_end_a_search_unless_its_effort_is_full(level, asked, exhausted):
    solver, effort = Solver(10), Effort(level)
    with solver.rationed(effort):
        for number in range(4):
            solver.check(asserting(f"(= 0 {number})") + " " * 150_000, effort)
    assert (solver.calls, effort.exhausted) == (asked, exhausted)
    assert solver.is_unsat(asserting("false"))


def test_a_spent_effort_makes_no_call_and_leaves_the_script_open():
    solver = Solver(10)
    assert solver.check(asserting("false"), Effort(exhausted=2))[0] is Outcome.TIMEOUT
    assert solver.calls == 0
    assert solver.is_unsat(asserting("false"))
