"""Compiled terms mean what the kernel says that they mean."""

from fractions import Fraction

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from ieo_verify.core import formulas
from ieo_verify.core.errors import InputError
from ieo_verify.core.sorts import BOOL, INT, REAL, Vector
from ieo_verify.core.terms import Op, Role, Symbol, build, literal, var
from ieo_verify.core.worlds import Structure
from ieo_verify.kernel.evaluate import evaluate
from ieo_verify.witness.tensors.compiler import Interpretation, compile_terms

PLAIN = Interpretation(None, None, None, torch.float64, torch.device("cpu"))
U, V = (Symbol(name, Vector(REAL, 3), Role.QUERY) for name in "uv")
R, K = Symbol("r", REAL, Role.QUERY), Symbol("k", INT, Role.QUERY)
u, v, r, k = map(var, (U, V, R, K))
B = Symbol("b", BOOL, Role.BOUND)
less, small = build(Op.LT, u, v), build(Op.LE, r, k)

# `tests/core/test_operations.py` tries each operation alone.
TERMS = [
    build(Op.EQ, k, literal(2)),
    build(Op.DIV, literal(Fraction(1, 4)), u),
    build(Op.IF, less, r, k),
    build(Op.RANK, u, literal(1)),
    build(Op.INDEX, build(Op.VECTOR, literal(1), literal(5), literal(7)), k),
    build(Op.LOG, build(Op.SOFTMAX, u)),
    build(Op.LOG, build(Op.SUM, build(Op.EXP, build(Op.MUL, u, literal(1000))))),
    formulas.forall([B], build(Op.OR, var(B), small)),
]

# Quarters are exact in floating point, and tie often.
reals = st.integers(-6, 6).map(lambda n: Fraction(n, 4))
vectors = st.tuples(reals, reals, reals)
rows = st.fixed_dictionaries({U: vectors, V: vectors, R: reals, K: st.integers(-1, 4)})


@given(st.lists(rows, min_size=1, max_size=4))
def test_compound_terms_agree_with_the_kernel(batch):
    columns = {s: torch.cat([PLAIN.column(row[s], s.sort) for row in batch]) for s in batch[0]}
    for term, found in zip(TERMS, compile_terms(TERMS, PLAIN).run(columns), strict=True):
        exact = [PLAIN.column(evaluate(term, Structure(), row), term.sort) for row in batch]
        torch.testing.assert_close(found, torch.cat(exact), msg=repr(term))


def test_a_shared_subterm_is_worked_out_once():
    term = r
    for _ in range(2000):
        term = build(Op.SUB, build(Op.ADD, term, term), term)
    program = compile_terms([term], PLAIN)
    assert len(program.instructions) == 4000
    assert program.run({R: torch.tensor([3.0])})[0].tolist() == [3.0]


def test_fixing_a_parameter_leaves_only_the_work_that_depends_on_the_rest():
    program = compile_terms([build(Op.ADD, build(Op.MAX, build(Op.NEG, u)), r)], PLAIN)
    fixed = program.given({U: torch.tensor([[1.0, -2.0, 3.0]])})
    assert (fixed.symbols, len(fixed.instructions)) == ((R,), 1)
    assert fixed.run({R: torch.tensor([1.0, 5.0])})[0].tolist() == [3.0, 7.0]


def test_a_probability_that_underflows_keeps_its_place_under_log():
    term = build(Op.LOG, build(Op.INDEX, build(Op.SOFTMAX, u), literal(1)))
    [found] = compile_terms([term], PLAIN).run({U: torch.tensor([[0.0, -1e4, 0.0]])})
    assert found < -80


@pytest.mark.parametrize(
    ("term", "message"),
    [
        (formulas.forall([K], small), "`forall` over Int cannot be run"),
        (build(Op.ADD, k, literal(10**30)), "too large for PyTorch"),
    ],
)
def test_what_cannot_be_run_is_bad_input(term, message):
    with pytest.raises(InputError, match=message):
        compile_terms([term], PLAIN)
