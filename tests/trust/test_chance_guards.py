"""Evidence about plain oracles must not be taken for evidence about random ones."""

import pytest

from ieo_verify.closure.pairs import Closure
from ieo_verify.core.errors import InputError
from ieo_verify.core.evidence import Answer, Counterexample, Plan, Step, Witness
from ieo_verify.core.spec import Reading
from ieo_verify.core.terms import Role, Symbol, var
from ieo_verify.core.worlds import Structure
from ieo_verify.kernel.errors import Rejected
from ieo_verify.language import parse, parse_side
from ieo_verify.prover import Prover

SPEC = parse("secret bit: Bool\nrandom flip: Bool ~ bernoulli(0.1)")
NOISY, NOTHING = (parse_side(SPEC, text)[0] for text in ("bit != flip", "[]"))


def test_the_gate_takes_no_plain_evidence_about_draws():
    gate, member = Prover(SPEC).gate, NOISY.shape
    heard = Symbol("a", member.sort, Role.ANSWER)
    copying = Plan(0, None, (Answer(heard, 0, member, ()),), (Step(member, (var(heard),)),))
    worlds = Counterexample(Structure(), {}, {SPEC.symbols["bit"]: True}, {}, member)
    for high, evidence in ((member, Witness((copying,))), (NOTHING.shape, worlds)):
        with pytest.raises(Rejected, match="draws"):
            gate.certify(member, high, evidence)


def test_the_closure_and_the_literal_reading_take_no_draws():
    prover = Prover(SPEC)
    with pytest.raises(Rejected, match="draws"):
        Closure(prover.gate, [NOISY.shape])
    with pytest.raises(InputError, match="literal"):
        prover.decide(NOISY.shape, NOISY.shape, Reading.LITERAL)
