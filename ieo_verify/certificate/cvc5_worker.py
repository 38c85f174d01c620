"""The child process in which cvc5 runs, so that a time limit holds even where cvc5 overruns it.

Each line in is a JSON `[script, options]`; each line out is `sat`, `unsat`, `unknown` or `error`.
"""

from __future__ import annotations

import json
import signal
import sys
from collections.abc import Mapping


def answer(script: str, options: Mapping[str, str]) -> str:
    import cvc5

    terms = cvc5.TermManager()
    solver = cvc5.Solver(terms)
    symbols = cvc5.SymbolManager(terms)
    for name, value in options.items():
        solver.setOption(name, value)
    parser = cvc5.InputParser(solver, symbols)
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, script, "obligation")
    while not (command := parser.nextCommand()).isNull():
        printed = command.invoke(solver, symbols).strip()
        if printed:
            word: str = printed.split()[0]
            return word if word in ("sat", "unsat", "unknown") else "error"
    return "error"


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    for line in sys.stdin:
        try:
            print(answer(*json.loads(line)), flush=True)
        except RuntimeError:
            print("error", flush=True)


if __name__ == "__main__":
    serve()
