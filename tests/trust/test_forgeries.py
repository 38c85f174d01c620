"""Well-typed witnesses for false claims, from every operation that a certificate can hold.

A solve step is accepted if its unknown has a value that fits, and every such value gives the
answer. So a term that the solver takes for no value of its sort would prove anything.
"""

import contextlib
from fractions import Fraction
from itertools import product
from random import Random

import pytest
from hypothesis import settings

from ieo_verify.core.evidence import Step, Unsolved
from ieo_verify.core.formulas import conjoin, equal, negate
from ieo_verify.core.roots import Root, unknown
from ieo_verify.core.sorts import BOOL, INT, REAL, Vector
from ieo_verify.core.terms import Op, Role, Symbol, build, literal, make, subterms, var
from ieo_verify.core.typecheck import is_well_sorted
from ieo_verify.kernel.errors import Rejected
from ieo_verify.lemmas.attempts import attempts
from ieo_verify.logic.certify import Gate, Unshown
from tests.trust.notation import SPEC, answer, assuming, member, shape, symbol, term, witness
from tests.trust.solving import is_unsat

HUE, THING = SPEC.sorts["Hue"], SPEC.sorts["Thing"]
SORTS = [BOOL, INT, REAL, HUE, THING, *(Vector(item, 3) for item in (BOOL, INT, REAL))]
BOUND = [Symbol("w", sort, Role.BOUND) for sort in (BOOL, INT, HUE, THING)]
LEAVES = [
    *map(
        term, ["b", "n", "bit", "s", "thing", "z", "p", "j", "it", "0", "7", "0.5", "red", "true"]
    ),
    *(literal(number, THING) for number in (0, 1)),
    literal(-1),
    build(Op.VECTOR, term("b")),
    *map(var, BOUND),
    *(var(symbol(name)) for name in ("got_hue", "ds")),
    Root((var(unknown(0)),), (Fraction(0),), Fraction(1), 0).term,
]
REFS = {
    Op.APPLY: list(SPEC.functions.values()),
    Op.FORALL: BOUND,
    Op.NAMED: ["size"],
    Op.RUNS: [((3, 0),), ((1, 0), (2, 1))],
}
HIGH = "[{s, d}, b]"
HEARD = answer("got_hue", "{s, d}")


def grown(random):
    """Terms that the reader's typing rules accept: several with each operation at the top."""
    pool = list(LEAVES)
    for op in [op for op in Op if op not in (Op.VALUE, Op.SYMBOL, Op.ROOT)] * 2:
        tries = (
            (op, tuple(random.choices(pool, k=random.randint(1, 3))), sort, ref)
            for _ in range(100_000)
            for ref in [random.choice(REFS.get(op, [None]))]
            for sort in SORTS
        )
        for parts, _ in zip((p for p in tries if is_well_sorted(*p)), range(2), strict=False):
            pool.append(make(*parts))
    return [each for each in pool if each.ref is not symbol("ds")]


def outside(value):
    """Formulas that no value of the sort meets, or none in some structure."""
    if value.sort == HUE:
        yield conjoin(negate(equal(value, literal(number, HUE))) for number in range(3))
    elif value.sort == THING:
        yield negate(equal(value, term("it")))
        yield negate(equal(value, literal(0, THING)))
    elif value.sort == INT:
        yield conjoin([build(Op.LT, literal(0), value), build(Op.LT, value, literal(1))])
    else:
        yield build(Op.NE, value, value)


def forgeries(pool, random):
    for each in pool:
        sought = Symbol("u", each.sort, Role.UNKNOWN)
        for fits in outside(var(sought)):
            yield Step(member("a"), (literal(0),), None, (Unsolved(sought, each),), fits)
        if each.sort in (INT, REAL):
            yield Step(member("a"), (each,))
        if each.sort == BOOL:
            for fits in (each, negate(each)):
                yield Step(member("a"), (random.choice(pool[9:12]),), fits=fits)


def quickly(script):
    return is_unsat(script, rlimit=30_000)


@pytest.mark.parametrize("seed", range(settings.default.max_examples // 25))
def test_no_forged_witness_gives_a_secret(seed):
    random = Random(seed)
    pool = grown(random)
    assert {each.op for each in subterms(*pool)} == set(Op)
    # With one thing only, the named elements 0 and 1 are equal.
    specs = SPEC, assuming("forall v: Thing. v == thing")
    reached = 0
    for spec, step in product(specs, forgeries(pool, random)):
        gate = Gate(spec, lambda o: (a.proof for a in attempts(o) if quickly(a.script)), quickly)
        with contextlib.suppress(Rejected):
            with pytest.raises(Unshown):
                gate.certify(shape("[a]"), shape(HIGH), witness(HEARD, step))
            reached += 1
    assert reached > len(pool) / 2
