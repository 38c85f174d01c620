"""What every command shares: usage errors, interruptions, odd streams and its own faults."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest

from ieo_verify.cli import COMMANDS

IEO = [sys.executable, "-m", "ieo_verify"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "Usage: ieo"),
        (["chek"], "did you mean `check`"),
        (["compare", "L"], "HIGH"),
        (["compare", "L", "S", "M"], "M"),
        (["compare", "L", "S", "--jsno"], "--json"),
        (["compare", "L", "S", "--reading", "loose"], "loose"),
        (["compare", "L", "Scores &"], "hint"),
        (["check"], "FILE"),
        (["list", "--set", "classes=2..4"], "one value"),
        *(
            (["compare", "L", "S", "--timeout", t], "seconds")
            for t in ("0", "-1", "nan", "inf", "x")
        ),
        *(
            (["compare", "L", "S", "--set", setting], cause)
            for setting, cause in [
                ("classes", "NAME=VALUE"),
                ("=3", "NAME=VALUE"),
                ("classes=", "neither a number"),
                ("classes=many", "neither a number"),
                ("classes=1/0", "neither a number"),
                ("classes=1e999999999", "neither a number"),
                ("classes=6..2", "empty"),
                ("classes=2.5..4", "neither a number"),
                ("classes=1..999999999999", "at most 1000"),
                ("clases=3", "clases"),
                ("classes=0", "length"),
                ("classes=2.5", "classes"),
            ]
        ),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
def test_bad_usage_exits_2_and_names_the_cause(ieo, arguments, cause):
    run = ieo(*arguments)
    assert (run.code, run.out) == (2, "")
    assert cause in run.err
    assert "Traceback" not in run.err


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help(ieo, name):
    run = ieo(name, "--help")
    assert run.code == 0
    assert run.out.startswith(f"Usage: ieo {name}")


def test_the_help_names_the_keys_of_json(ieo):
    keys = ieo("hasse", "L", "S", "--evidence", "--json").json
    text = ieo("hasse", "--help").out
    assert keys
    assert [key for key in keys if f"`{key}`" not in text] == []


def test_bad_input_is_one_json_object_too(ieo, cases):
    run = ieo("check", cases / "bad" / "misspelt.ieo", "--json")
    (error,) = run.json["errors"]
    assert (run.code, error["line"], error["column"]) == (2, 4, 7)
    assert "Scores" in error["hint"]
    assert error["message"] in run.err


@pytest.mark.parametrize("fault", [KeyError("k"), EOFError(), SystemExit(0), RecursionError()])
def test_an_internal_error_is_no_verdict(ieo, monkeypatch, fault):
    def broken(*arguments):
        raise fault

    monkeypatch.setattr("ieo_verify.prover.Prover.compare", broken)
    monkeypatch.delenv("IEO_DEBUG")
    run = ieo("compare", "L", "S", "--json")
    assert (run.code, list(run.json)) == (70, ["errors"])
    assert run.err.startswith("internal error")
    assert "Traceback" not in run.err


def test_control_characters_in_a_name_do_not_reach_the_terminal(ieo, write):
    run = ieo("check", write("import paper claim L < S", "[red]a\x1b[2J.ieo"))
    assert "[red]a\\x1b[2J.ieo" in run.out


def test_a_closed_pipe_is_quiet():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*IEO, "list"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_is_no_verdict():
    with open("/dev/full", "w") as full:
        done = subprocess.run([*IEO, "list"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2
    assert done.stderr == "cannot write the output: No space left on device\n"


def test_an_ascii_terminal_gets_stand_ins(write):
    file = write("secret θ: Bool oracle Θ = [θ]")
    command = [*IEO, "compare", "[]", "Θ", "--spec", file]
    environment = {**os.environ, "PYTHONIOENCODING": "ascii"}
    text = subprocess.run(command, capture_output=True, env=environment, check=True).stdout
    assert b"[] <= \\u0398: proved" in text
    data = subprocess.run([*command, "--json"], capture_output=True, env=environment, check=True)
    assert json.loads(data.stdout)["high"] == "Θ"


def test_output_does_not_depend_on_the_hash_seed(cases):
    outputs = {
        subprocess.run(
            [*IEO, "check", str(cases / "false.ieo")],
            capture_output=True,
            env={**os.environ, "PYTHONHASHSEED": seed},
        ).stdout
        for seed in ("1", "2")
    }
    assert len(outputs) == 1
    assert outputs.pop().endswith(b"0 hold, 11 fail, 0 unknown.\n")


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT to a process group")
def test_ctrl_c_stops_the_program_and_is_no_verdict(write):
    # To refute this, z3 would have to write 114 as a sum of three cubes: an open problem.
    file = write(
        'secret a, b, c: Int\nclaim "easy": [a] <= [a]\n'
        'claim "hard": [a * a * a + b * b * b + c * c * c == 114] <= []'
    )
    with subprocess.Popen(
        [*IEO, "check", file, "--timeout", "600"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            assert "easy" in process.stdout.readline()
            time.sleep(1)
            os.killpg(process.pid, signal.SIGINT)  # as a terminal does
            out, err = process.communicate(timeout=60)
        finally:
            process.kill()
    assert (process.returncode, err) == (130, "interrupted\n")
    assert "hard" not in out
