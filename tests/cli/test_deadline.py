"""`--deadline`, and verdicts that are printed as they are reached.

No test here measures time. A search that never ends stands in for a slow one.
"""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from ieo_verify import InputError, Proved, check, compare, deadline, hasse, parse, place
from ieo_verify.cli import holdback
from ieo_verify.deadline import OutOfTime, deadline_in, stoppable, tick
from ieo_verify.prover import Level, methods
from ieo_verify.prover.methods import METHODS, Method
from ieo_verify.smt import child

SPEC = """
secret a, b: Real
oracle A = [a]
oracle B = [b]
oracle Both = [a, b]
"""
CLAIMS = SPEC + "claim A <= Both claim Both !<= A claim B <= Both"


@pytest.fixture
def stall(monkeypatch):
    """No pair is refuted. At its first try at full effort, `then` runs and the time is up."""

    def install(then=lambda: None):
        def search(problem, effort):
            if effort.level is Level.FULL:
                then()
                deadline._END.set(0)
                tick()
            yield from ()

        proofs = [method for method in METHODS if method.seeks is Proved]
        monkeypatch.setattr(methods, "METHODS", (*proofs, Method(Proved, search)))

    return install


def test_check_prints_what_was_decided_and_the_rest_is_unknown(ieo, write, stall):
    stall()
    run = ieo("check", write(CLAIMS), "--deadline", 1000, "--write-certificate", "c.json")
    assert run.code == 3
    assert run.out.count("unknown (timeout)") == 2
    assert "raise --deadline" in run.out
    assert "1 holds, 0 fail, 2 unknown." in run.out


def test_a_hard_direction_does_not_keep_the_easy_one_waiting(stall):
    stall()
    result = compare("Both", "A", parse(SPEC), deadline=1000)
    assert (result.forward.reason, result.backward.verdict) == ("timeout", "proved")


def test_compare_prints_a_verdict_before_the_next_is_reached(ieo, write, stall, monkeypatch):
    printed, early = threading.Event(), []
    monkeypatch.setattr(holdback, "PATIENCE", 0)
    monkeypatch.setattr(holdback, "say", lambda text: (early.append(text), printed.set()))
    stall(then=lambda: printed.wait(60) and early.append("the search goes on"))
    run = ieo("compare", "Both", "A", "--spec", write(SPEC), "--deadline", 1000)
    first, during, second = early
    assert first.startswith("Both is above A; whether strictly is unknown so far.\n\nA ⊑ Both: pr")
    assert (during, second.splitlines()[0]) == ("the search goes on", "Both ⊑ A: unknown (timeout)")
    assert run.out == "Both is above A; whether strictly is unknown.\n"


def test_each_thread_has_its_own_deadline():
    spec = parse(CLAIMS)
    with ThreadPoolExecutor(1) as pool, deadline_in(0):
        assert pool.submit(compare, "A", "Both", spec).result().relation == "below"
        late = pool.submit(check, spec, deadline=1e-9).result()
    assert [result.status for result in late] == ["unknown"] * 3


def test_a_pair_that_the_deadline_left_can_be_asked_afterwards():
    order = hasse(spec=parse(SPEC), deadline=1e-9)
    assert order.below("A", "B") is None
    assert order.evidence("A", "B")[0].verdict.verdict == "refuted"


def test_an_ill_formed_spec_gets_no_verdict_when_its_check_was_cut_short():
    spec = parse("secret a, b: Real oracle Ratio = [a / b] oracle A = [a]")
    order = hasse(spec=spec, deadline=1e-9)
    with pytest.raises(InputError, match="zero"):
        order.evidence("A", "Ratio")


def test_a_placement_gives_the_deadline_as_its_reason():
    (placement,) = place(parse(SPEC), "A", deadline=1e-9).placements
    assert set(placement.reasons) == {"timeout"}
    assert not placement.complete


def test_the_solver_is_stopped_in_the_middle_of_a_call():
    holes = range(40)
    script = "".join(f"(declare-const p{i} Int)(assert (< 0 p{i} 40))" for i in holes)
    script += f"(assert (distinct {' '.join(f'p{i}' for i in holes)}))(check-sat)"
    with pytest.raises(OutOfTime), deadline_in(0.2), stoppable():
        child.ask("z3", script, {}, 1e5)
    assert child.ask("z3", "(assert false)(check-sat)", {}, 60)[0] == "unsat"


def test_a_certificate_is_not_confirmed_after_the_deadline(ieo, write):
    assert ieo("check", write(CLAIMS), "--write-certificate", "c.json").code == 0
    run = ieo("recheck", "c.json", "--deadline", 1e-9, "--json")
    assert (run.code, run.json["standing"]) == (1, "unchecked")


@pytest.mark.parametrize("value", [0, -1, float("nan"), "soon"])
def test_a_deadline_is_a_positive_number(ieo, value):
    assert ieo("compare", "L", "S", "--deadline", value).code == 2
    with pytest.raises(InputError, match="deadline"):
        compare("L", "S", deadline=value)
