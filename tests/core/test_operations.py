"""Each row of the table, against the kernel: what it states, and its meaning in every layer."""

from fractions import Fraction
from functools import cache
from itertools import product
from random import Random

import numpy as np
import pytest

from ieo_verify.core.formulas import equal, negate
from ieo_verify.core.operations import OPERATIONS, RANGES, Length, Op, Range
from ieo_verify.core.sorts import INT, Vector
from ieo_verify.core.terms import build, is_vector, literal, var
from ieo_verify.core.typecheck import is_well_sorted, misfit
from ieo_verify.core.worlds import Structure
from ieo_verify.kernel.evaluate import constant, evaluate
from ieo_verify.kernel.vocabulary import Place, check_term
from ieo_verify.language import parse, show
from ieo_verify.lemmas.attempts import flatten
from ieo_verify.lemmas.facts import premise
from ieo_verify.lemmas.normal import Normaliser
from ieo_verify.logic.flatten import Flattening
from ieo_verify.logic.smtlib import Script
from ieo_verify.prover.counterexamples.numerical.floats import Floats, Layout
from tests.trust.random_terms import random_value
from tests.trust.solving import is_unsat

DECLARED = (
    "secret a, b: Real, i: Int, p, q: Bool, u, v: Real[3], js: Int[3], ps: Bool[3], W: Real[3, 3]\n"
)
SYMBOLS = list(parse(DECLARED).symbols.values())
LIKE = Vector(INT, 3)
ROWS = pytest.mark.parametrize("op", OPERATIONS)


@cache
def uses(op):
    """Some terms with the operation at the top, and worlds to evaluate them in."""
    row, random, found = OPERATIONS[op], Random(0), []
    for count in range(len(row.takes), len(row.takes) + row.variadic + 1):
        for symbols in product(SYMBOLS, repeat=count):
            args, sorts = tuple(map(var, symbols)), [symbol.sort for symbol in symbols]
            matrices = [n for n, symbol in enumerate(symbols) if symbol.name == "W"]
            if matrices == [0] * (op in (Op.ROW, Op.MATVEC)) and not misfit(row.takes, sorts):
                term = build(op, *args, like=LIKE)
                found += [term] * is_well_sorted(op, args, term.sort, None)
    worlds = [{s: random_value(random, s.sort) for s in SYMBOLS} for _ in range(12)]
    assert found, f"`{op}` takes nothing"
    return random.sample(found, min(len(found), 12)), worlds


def exactly(term, world):
    return evaluate(term, Structure(), world)


def entries(value):
    return value if isinstance(value, tuple) else (value,)


@ROWS
def test_the_kernel_gives_what_the_row_says(op):
    for term, world in product(*uses(op)):
        check_term(term, Place.REDUCTION)
        value, first = exactly(term, world), entries(exactly(term.args[0], world))
        assert isinstance(value, tuple) == is_vector(term)
        assert OPERATIONS[op].transcendental or isinstance(entries(value)[0], int | Fraction)
        inside = {
            None: lambda _: True,
            Range.POSITIVE: lambda entry: entry > 0,
            Range.PROBABILITY: lambda entry: 0 < entry <= 1,
            Range.INDEX: range(len(first)).__contains__,
            Range.ENTRY: first.__contains__,
        }[RANGES.get(op)]
        assert all(map(inside, entries(value))), term
        if OPERATIONS[op].length is Length.ENTRYWISE and is_vector(term):
            last = (build(Op.INDEX, t, literal(2)) if is_vector(t) else t for t in term.args)
            assert exactly(build(op, *last), world) == value[2], term


@ROWS
def test_flattening_and_the_normal_form_keep_the_value(op):
    i = var(SYMBOLS[2])
    for term, world in product(*uses(op)):
        entry = build(Op.INDEX, term, i) if is_vector(term) else term
        for rewrite in (Flattening(), Flattening(written=True), Normaliser()):
            assert exactly(rewrite(entry), world) == exactly(entry, world), entry


@pytest.mark.parametrize("op", [op for op, row in OPERATIONS.items() if not row.transcendental])
def test_the_solver_finds_the_value(op):
    for term, world in list(zip(*uses(op), strict=False))[:3]:
        pins = [equal(var(s), constant(world[s], s.sort)) for s in SYMBOLS if s in term.free]
        true = build(Op.EQ, term, constant(exactly(term, world), term.sort))
        for formula, possible in ((true, True), (negate(true), False)):
            flat = flatten(premise(build(Op.AND, *pins, formula)), Flattening(written=True))
            assert is_unsat(Script([flat.formula]).text) != possible, term


@ROWS
def test_floats_agree(op):
    layout, (terms, worlds) = Layout(singles=3), uses(op)
    batch = {s: np.array([layout.row(world[s], s.sort) for world in worlds]) for s in SYMBOLS}
    for term in terms:
        exact = [layout.row(exactly(term, world), term.sort) for world in worlds]
        np.testing.assert_allclose(
            Floats(layout, batch)(term), exact, atol=1e-12, err_msg=repr(term)
        )


@ROWS
def test_torch_agrees(op):
    torch = pytest.importorskip("torch")
    from ieo_verify.witness.tensors.compiler import Interpretation, compile_terms

    plain, (terms, worlds) = Interpretation(*[None] * 3, torch.float64, "cpu"), uses(op)
    batch = {s: torch.cat([plain.column(world[s], s.sort) for world in worlds]) for s in SYMBOLS}
    # A column of one row stands for that value in every row.
    for shared in ((), SYMBOLS[::2], SYMBOLS[1::2]):
        columns = batch | {symbol: batch[symbol][:1] for symbol in shared}
        rows = [world | {symbol: worlds[0][symbol] for symbol in shared} for world in worlds]
        for term, found in zip(terms, compile_terms(terms, plain).run(columns), strict=True):
            exact = torch.cat([plain.column(exactly(term, row), term.sort) for row in rows])
            torch.testing.assert_close(found.expand_as(exact), exact, msg=repr(term))


@ROWS
def test_it_prints_as_it_can_be_typed(op):
    for term in uses(op)[0]:
        if len(term.args) > 1 or op not in (Op.AND, Op.OR):
            assert parse(f"{DECLARED}def t = {show(term)}").definitions["t"].body is term
