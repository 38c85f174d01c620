"""z3 behind the gate, in this process and with no search for evidence around it."""

from functools import cache

import z3

from ieo_verify.language import parse
from ieo_verify.lemmas.attempts import attempts
from ieo_verify.logic.certify import Gate, Unshown
from ieo_verify.logic.obligations import Obligation
from ieo_verify.smt.worker import fresh_cvc5


@cache  # for mutation testing, where most scripts come out as before
def is_unsat(script, **limits):
    solver = z3.Solver(ctx=z3.Context())
    solver.set(**(limits or {"rlimit": 3_000_000}))  # unlike time, the same on every machine
    solver.from_string(script)
    return solver.check() == z3.unsat


def proofs(obligation):
    return (each.proof for each in attempts(obligation) if is_unsat(each.script))


def gate_for(spec):
    return Gate(spec, proofs, is_unsat)


def is_shown(obligation):
    try:
        return bool(gate_for(parse("")).discharge([obligation]))
    except Unshown:
        return False


def is_valid(formula, *premises):
    return is_shown(Obligation("a test", premises, formula))


def is_wrongly_shown(formula, *premises):
    """For a formula that is not valid. A false fact gives a short proof, and a model takes long."""
    found = attempts(Obligation("a test", premises, formula))
    return any(is_unsat(each.script, rlimit=30_000, timeout=100) for each in found)


def cvc5_answer(script, options):
    return fresh_cvc5()(script, options, "")[0]
