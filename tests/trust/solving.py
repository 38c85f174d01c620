"""z3 on the scripts of `logic`, in this process and with no search around it."""

import z3

from ieo_verify.logic.encode import scripts
from ieo_verify.logic.obligations import Obligation


def is_shown(obligation, effort=3_000_000):
    for script in scripts(obligation):
        solver = z3.Solver(ctx=z3.Context())  # in a shared context, answers depend on earlier ones
        solver.set("rlimit", effort)  # unlike a time limit, the same on every machine
        solver.from_string(script)
        if solver.check() == z3.unsat:
            return True
    return False


def is_valid(formula, *premises):
    return is_shown(Obligation("a test", premises, formula))


def is_wrongly_shown(formula, *premises):
    """For a formula that is not valid. A false fact gives a short proof, and a model takes long."""
    return is_shown(Obligation("a test", premises, formula), effort=30_000)
