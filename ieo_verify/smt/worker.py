"""A solver in a process of its own: one JSON request a line in, one JSON reply a line out.

Run as a script, with `z3` or `cvc5` as its argument, so that it starts without the package.
"""

import faulthandler
import json
import os
import re
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

Answer = Callable[[str, Mapping[str, str], str], tuple[str, str]]

_MOST_MEGABYTES = 4096
_MOST_GUESSES = 12
_BEYOND_LINEAR = re.compile(
    r"declare-sort|declare-fun \S+ \([^)]|to_int|to_real|\(div |\([*/] (?!(\(- |\(/ )*\d)"
)


def fresh_z3() -> Answer:
    """Each query gets its own: otherwise an answer can depend on earlier queries."""
    import z3

    z3.set_param("memory_max_size", _MOST_MEGABYTES)
    # Where every model is infinite, z3 would go on guessing finite ones until its work is done.
    z3.set_param("smt.mbqi.max_iterations", _MOST_GUESSES)
    context = z3.Context()

    def run(commands: str) -> str:
        return str(z3.Z3_eval_smtlib2_string(context.ref(), commands)).strip()

    def answer(script: str, options: Mapping[str, str], questions: str) -> tuple[str, str]:
        if "(forall" in script and not _BEYOND_LINEAR.search(script):
            # Quantified linear arithmetic is decidable, but z3 does not use that unless told to.
            script = script.replace("(check-sat)", "(check-sat-using (or-else qsat smt))")
        try:
            status = run("".join(f"(set-option :{k} {v})" for k, v in options.items()) + script)
            if status != "unknown":
                return status, run(questions) if status == "sat" and questions else ""
            reason = run("(get-info :reason-unknown)")
        except z3.Z3Exception as error:
            reason = str(error)
            status = "unknown" if "memory" in reason else "error"
        return "timeout" if re.search("canceled|resource limit", reason) else status, reason

    run('(echo "")')  # sets its parser up
    return answer


def fresh_cvc5() -> Answer:
    import cvc5

    terms = cvc5.TermManager()
    solver, symbols = cvc5.Solver(terms), cvc5.SymbolManager(terms)

    def answer(script: str, options: Mapping[str, str], questions: str) -> tuple[str, str]:
        try:
            for name, value in options.items():
                solver.setOption(name, value)
            parser = cvc5.InputParser(solver, symbols)
            parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, script, "obligation")
            while not (command := parser.nextCommand()).isNull():
                if printed := command.invoke(solver, symbols).split():
                    return printed[0] if printed[0] in ("sat", "unsat", "unknown") else "error", ""
        except RuntimeError as error:
            return "error", str(error)
        return "error", "the script asks nothing"

    return answer


@contextmanager
def _ended_after(seconds: float) -> Iterator[None]:
    """Solvers can run far past their own limits. Neither of these watchdogs needs Python to run."""
    if sys.platform == "win32":  # it has no timer of processor time
        faulthandler.dump_traceback_later(seconds, exit=True)
        yield
        faulthandler.cancel_dump_traceback_later()
    else:
        signal.setitimer(signal.ITIMER_PROF, seconds)
        yield
        signal.setitimer(signal.ITIMER_PROF, 0)


def _follow(parent: int) -> None:
    """End with the parent, even if it is killed during a long call."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(0)


def main(fresh: Callable[[], Answer]) -> None:
    threading.Thread(target=_follow, args=(os.getppid(),), daemon=True).start()
    answer = fresh()
    for line in sys.stdin:
        script, options, questions, seconds = json.loads(line)
        with _ended_after(seconds):
            reply = answer(script, options, questions)
        print(json.dumps(reply), flush=True)
        answer = fresh()  # while the parent is busy with the reply


if __name__ == "__main__":
    main(fresh_z3 if sys.argv[1] == "z3" else fresh_cvc5)
