"""z3 on the scripts of `logic`, in this process and with no search around it."""

from functools import cache

import z3

from ieo_verify.logic.encode import scripts
from ieo_verify.logic.obligations import Obligation


@cache  # for mutation testing, where most scripts come out as before
def is_unsat(script, **limits):
    solver = z3.Solver()
    solver.set(**limits)
    solver.from_string(script)
    return solver.check() == z3.unsat


def is_shown(obligation):
    # Unlike a time limit, this one is the same on every machine.
    return any(is_unsat(script, rlimit=3_000_000) for script in scripts(obligation))


def is_valid(formula, *premises):
    return is_shown(Obligation("a test", premises, formula))


def is_wrongly_shown(formula, *premises):
    """For a formula that is not valid. A false fact gives a short proof, and a model takes long."""
    found = scripts(Obligation("a test", premises, formula))
    return any(is_unsat(script, rlimit=30_000, timeout=100) for script in found)
