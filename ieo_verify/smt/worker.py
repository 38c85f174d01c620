"""z3 in a process of its own: one JSON request a line in, one JSON reply a line out.

Run as a script, so that it starts without importing the package.
"""

import faulthandler
import json
import os
import re
import sys
import threading
import time

import z3

_MOST_MEGABYTES = 4096
_MOST_GUESSES = 12
_BEYOND_LINEAR = re.compile(
    r"declare-sort|declare-fun \S+ \([^)]|to_int|to_real|\(div |\([*/] (?!(\(- |\(/ )*\d)"
)


def _fresh() -> z3.Context:
    """Each query gets its own: otherwise an answer can depend on earlier queries."""
    context = z3.Context()
    z3.Z3_eval_smtlib2_string(context.ref(), '(echo "")')  # sets its parser up
    return context


def _answer(context: z3.Context, script: str, questions: str, seconds: float) -> tuple[str, str]:
    def run(commands: str) -> str:
        return str(z3.Z3_eval_smtlib2_string(context.ref(), commands)).strip()

    if "(forall" in script and not _BEYOND_LINEAR.search(script):
        # Quantified linear arithmetic is decidable, but z3 does not use that unless told to.
        script = script.replace("(check-sat)", "(check-sat-using (or-else qsat smt))")
    try:
        status = run(f"(set-option :timeout {max(1, round(seconds * 1000))})\n{script}")
        if status == "unknown":
            reason = run("(get-info :reason-unknown)")
            return "timeout" if "timeout" in reason or "canceled" in reason else status, ""
        return status, run(questions) if status == "sat" and questions else ""
    except z3.Z3Exception as error:
        return "unknown" if "memory" in str(error) else "error", str(error)


def _follow(parent: int) -> None:
    """End with the parent, even if it is killed during a long call."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(0)


def main() -> None:
    threading.Thread(target=_follow, args=(os.getppid(),), daemon=True).start()
    z3.set_param("memory_max_size", _MOST_MEGABYTES)
    # Where every model is infinite, z3 would go on guessing finite ones until its time is up.
    z3.set_param("smt.mbqi.max_iterations", _MOST_GUESSES)
    context = _fresh()
    for line in sys.stdin:
        script, questions, seconds = json.loads(line)
        # z3 can run far past its own limit. This watchdog is in C and ends the process.
        faulthandler.dump_traceback_later(seconds * 1.1 + 0.5, exit=True)
        reply = _answer(context, script, questions, seconds)
        faulthandler.cancel_dump_traceback_later()
        print(json.dumps(reply), flush=True)
        context = _fresh()  # while the prover is busy with the reply


if __name__ == "__main__":
    main()
