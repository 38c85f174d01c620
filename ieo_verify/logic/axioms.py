"""All that a solver is told beyond arithmetic: schemas that hold for all terms of the right sorts.

`tests/logic/test_axioms.py` has the kernel evaluate instances of each.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import lru_cache, partial

from ..core.formulas import conjoin, disjoin, equal, forall, implies, negate
from ..core.sorts import INT, REAL, Enumeration, count_of, is_finite, is_numeric, widens
from ..core.terms import Op, Role, Term, build, is_vector, literal, make
from ..core.traversal import is_ground, substitute
from ..core.worlds import Structure
from ..kernel import reals
from ..kernel.errors import require
from ..kernel.evaluate import constant, domain
from .flatten import (
    LONGEST_SORTED,
    ONE,
    ZERO,
    Flattening,
    at_most,
    clamped,
    count_entries,
    length,
    less,
    log_shares,
    plus,
    total,
)


def at(vector: Term, index: Term) -> Term:
    return build(Op.INDEX, vector, index)


def rank(vector: Term, k: Term) -> Term:
    return build(Op.RANK, vector, k)


def first(truths: Term) -> Term:
    """The first index at which the vector is true, or 0."""
    return rank(build(Op.IF, truths, ONE, ZERO), ONE)


def ends(vector: Term) -> tuple[Term, Term]:
    """The indices of a least and of a greatest entry."""
    return rank(build(Op.NEG, vector), ONE), rank(vector, ONE)


def difference(u: Term, v: Term) -> Term:
    """The first index at which the two differ, or 0."""
    if is_numeric(u.sort):
        return first(build(Op.OR, less(u, v), less(v, u)))
    return first(build(Op.IF, u, build(Op.NOT, v), v))


def inverted(u: Term, v: Term) -> tuple[Term, Term]:
    """What each ranks at the first place where their rankings differ."""
    k = plus(difference(build(Op.ARGSORT, u), build(Op.ARGSORT, v)), 1)
    return rank(u, k), rank(v, k)


def within(number: Term, size: Term) -> Term:
    return conjoin([at_most(ZERO, number), less(number, size)])


def _exp(t: Term) -> Term:
    return build(Op.EXP, t)


def _log(t: Term) -> Term:
    return build(Op.LOG, t)


def _before(v: Term, i: Term, j: Term) -> Term:
    tied = conjoin([equal(at(v, i), at(v, j)), less(i, j)])
    return disjoin([less(at(v, j), at(v, i)), tied])


def _apart(v: Term, *indices: Term) -> Term:
    """The indices are in range, and no two are equal."""
    unequal = (negate(equal(i, j)) for i, j in itertools.combinations(indices, 2))
    return conjoin([*(within(i, length(v)) for i in indices), *unequal])


def _same_at(same: Term, index: Term) -> Term:
    return equal(*(at(side, index) if is_vector(side) else side for side in same.args))


def _instance(general: Term, value: Term) -> Term:
    require(widens(value.sort, general.ref.sort), "an instance has the wrong sort")
    return substitute(general.args[0], {general.ref: value})


def _choice(general: Term, chosen: Term) -> Term:
    own = (
        chosen.op is Op.SYMBOL and chosen.ref.denies is general and chosen.sort == general.ref.sort
    )
    require(own and chosen.ref.role is Role.CHOSEN and is_ground(general), "it was not chosen so")
    return implies(_instance(general, chosen), general)


def _cases(general: Term) -> Term:
    sort = general.ref.sort
    values = domain(sort, Structure()) if is_finite(sort) else None  # not for one structure only
    require(values, "the cases cannot be listed")
    return equal(general, conjoin(_instance(general, constant(v, sort)) for v in values or ()))


def _congruence(s: Term, t: Term) -> Term:
    require(s.op in (Op.APPLY, Op.HAS) and (s.op, s.ref) == (t.op, t.ref), "not one function")
    return implies(conjoin(map(equal, s.args, t.args)), equal(s, t))


def _at_least(v: Term, n: Term) -> Term:
    require(n.ref <= count_entries(v), "the vector is shorter")
    return at_most(n, length(v))


def _in_order(v: Term, j: Term, k: Term) -> Term:
    exist = conjoin([less(ZERO, j), less(j, k), at_most(k, length(v))])
    return implies(exist, _before(v, rank(v, j), rank(v, k)))


def _not_skipped(v: Term, k: Term, i: Term) -> Term:
    require(0 < k.ref <= LONGEST_SORTED, "too many ranks")
    early = (equal(i, rank(v, literal(j + 1))) for j in range(k.ref))
    later = conjoin([less(k, length(v)), _before(v, rank(v, k), i)])
    return implies(within(i, length(v)), disjoin([*early, later]))


def _last(v: Term, k: Term, i: Term) -> Term:
    given = conjoin([at_most(length(v), k), within(i, length(v))])
    return implies(given, disjoin([equal(i, rank(v, k)), _before(v, i, rank(v, k))]))


def _inversion(u: Term, v: Term) -> Term:
    i, j = inverted(u, v)
    same = equal(build(Op.ARGSORT, u), build(Op.ARGSORT, v))
    return disjoin([same, conjoin([_before(u, i, j), _before(v, j, i)])])


def _linear(u: Term, offset: Term, *rest: Term) -> Term:
    pairs = list(zip(rest[::2], rest[1::2], strict=True))
    whole = total([offset, *(build(Op.MUL, c, v) for c, v in pairs)])
    sums = [build(Op.MUL, offset, length(u))] * (offset is not ZERO)
    sums += (build(Op.MUL, c, build(Op.SUM, v)) for c, v in pairs)
    return implies(equal(u, whole), equal(build(Op.SUM, u), total(sums or [ZERO])))


def _picked(hot: Term, v: Term) -> Term:
    require(hot.op is Op.ONEHOT, "no entry is picked")
    return equal(build(Op.SUM, build(Op.MUL, hot, v)), at(v, hot.args[0]))


def _partial_sum(v: Term, *indices: Term) -> Term:
    bounded = at_most(total(at(v, i) for i in indices), build(Op.SUM, v))
    return implies(_apart(v, *indices), disjoin([less(at(v, first(less(v, ZERO))), ZERO), bounded]))


def _sum_between(v: Term, *indices: Term) -> Term:
    others = plus(length(v), -len(indices))
    least, most = (
        total([*(at(v, i) for i in indices), build(Op.MUL, others, at(v, end))]) for end in ends(v)
    )
    whole = build(Op.SUM, v)
    return implies(_apart(v, *indices), conjoin([at_most(least, whole), at_most(whole, most)]))


def _some_shares(v: Term, *indices: Term) -> Term:
    shares = total(at(_exp(log_shares(v)), i) for i in indices)
    more = less(literal(len(indices)), length(v))
    return implies(_apart(v, *indices), build(Op.IF, more, less(shares, ONE), equal(shares, ONE)))


def _crossing(u: Term, v: Term) -> Term:
    smaller = less(log_shares(u), log_shares(v))
    return disjoin([equal(log_shares(u), log_shares(v)), at(smaller, first(smaller))])


def _log_of(op: Op, combined: Op, a: Term, b: Term) -> Term:
    split = equal(_log(build(op, a, b)), build(combined, _log(a), _log(b)))
    return implies(conjoin([less(ZERO, a), less(ZERO, b)]), split)


def _interval(term: Term) -> Term:
    require(term.op in (Op.EXP, Op.LOG) and term.args[0].op is Op.VALUE, "not a constant")
    value = (reals.exp if term.op is Op.EXP else reals.log)(term.args[0].ref)
    bounds = reals.bounds_of(value, 12)
    low, high = literal(Fraction(bounds.low)), literal(Fraction(bounds.high))
    return conjoin([at_most(low, term), at_most(term, high)])


def _floor(s: Term, k: Term, t: Term, m: Term) -> Term:
    given = conjoin([less(ZERO, k), equal(build(Op.MUL, k, s), build(Op.ADD, t, m))])
    quotient = build(Op.DIV, build(Op.ADD, build(Op.FLOOR, t), m), k)
    return implies(given, equal(build(Op.FLOOR, s), build(Op.FLOOR, quotient)))


def _flat(term: Term, **how: bool) -> Term:
    return equal(term, Flattening(**how)(term))


# What each schema takes: a `forall` f, a vector of numbers v or of truths b, an equation of
# vectors =, a member of an enumeration e, a numeral n, another Int i, a Real x, or anything else.
SCHEMAS: Mapping[str, tuple[str, Callable[..., Term]]] = {
    "instance": ("f.", lambda f, t: implies(f, _instance(f, t))),
    "choice": ("f.", _choice),
    "cases": ("f", _cases),
    "unused variable": ("f", lambda f: equal(f, forall([f.ref], f.args[0]))),
    "member": ("e", lambda e: within(make(Op.CAST, (e,), INT), literal(count_of(e.sort)))),
    "congruence": ("..", _congruence),
    "flat": ("[^vb]", _flat),
    "flat inside": ("[^vb]", partial(_flat, quantified=True)),
    "written": ("[^vb]", partial(_flat, written=True)),
    "written inside": ("[^vb]", partial(_flat, written=True, quantified=True)),
    "length": ("[vb]", lambda v: equal(length(v), literal(count_entries(v)))),
    "at least": ("[vb]n", _at_least),
    "clamp": ("[vb][in]", lambda v, i: equal(at(v, i), at(v, clamped(i, length(v))))),
    "entry": ("=[in]", lambda same, i: implies(same, _same_at(same, i))),
    "entries": ("=", lambda same: implies(_same_at(same, difference(*same.args)), same)),
    "rank": ("v[in]", lambda v, k: within(rank(v, k), length(v))),
    "in order": ("v[in]{2}", _in_order),
    "ranks differ": ("vnn", lambda v, j, k: implies(
        _apart(v, plus(j, -1), plus(k, -1)), negate(equal(rank(v, j), rank(v, k))))),
    "not skipped": ("vn[in]", _not_skipped),
    "last rank": ("v[in]{2}", _last),
    "inversion": ("vv", _inversion),
    "linear sum": ("v[xin]([xin]v)*", _linear),
    "one-hot sum": ("vv", _picked),
    "partial sum": ("v[in]+", _partial_sum),
    "sum between": ("v[in]+", _sum_between),
    "all shares": ("v", lambda v: equal(build(Op.SUM, _exp(log_shares(v))), ONE)),
    "some shares": ("v[in]+", _some_shares),
    "one share": ("v[in]", lambda v, i: at_most(at(log_shares(v), i), ZERO)),
    "largest share": ("v", lambda v: at_most(
        ONE, build(Op.MUL, length(v), at(_exp(log_shares(v)), rank(v, ONE))))),
    "crossing": ("vv", _crossing),
    "exp of 0": ("", lambda: equal(_exp(ZERO), ONE)),
    "exp is positive": ("[xin]", lambda t: less(ZERO, _exp(t))),
    "exp is convex": ("[xin]", lambda t: at_most(build(Op.ADD, t, ONE), _exp(t))),
    "exp increases": ("[xin]{2}", lambda s, t: equal(less(s, t), less(_exp(s), _exp(t)))),
    "exp of a sum": ("[xin]{2}", lambda s, t: equal(
        build(Op.MUL, _exp(s), _exp(t)), _exp(build(Op.ADD, s, t)))),
    "exp of log": ("[xin]", lambda t: implies(less(ZERO, t), equal(_exp(_log(t)), t))),
    "log of exp": ("[xin]", lambda t: equal(_log(_exp(t)), t)),
    "log elsewhere": ("[xin]", lambda t: implies(at_most(t, ZERO), equal(_log(t), ZERO))),
    "log of a product": ("[xin]{2}", partial(_log_of, Op.MUL, Op.ADD)),
    "log of a quotient": ("[xin]{2}", partial(_log_of, Op.DIV, Op.SUB)),
    "interval": ("x", _interval),
    "floor": ("[xin]n[xin][in]", _floor),
}  # fmt: skip
AT_THESE_SIZES = frozenset({"cases", "written", "written inside", "length"})
"""The schemas that use the present values of the lengths. `at least` uses a bound on one."""


@lru_cache(maxsize=2**14)
def axiom(name: str, *terms: Term) -> Term:
    """An instance of a schema, for well-sorted terms. Raises Rejected if they do not fit it."""
    require(name in SCHEMAS, f"there is no rule or axiom `{name[:60]}`")
    signature, schema = SCHEMAS[name]
    require(re.fullmatch(signature, "".join(map(_kind, terms))), f"the terms do not fit `{name}`")
    return schema(*terms)


def _kind(term: Term) -> str:
    if is_vector(term):
        return "v" if is_numeric(term.sort) else "b"
    if term.sort in (INT, REAL):
        return "x" if term.sort == REAL else "n" if term.op is Op.VALUE else "i"
    if term.op is Op.EQ and any(map(is_vector, term.args)):
        return "="
    return "f" if term.op is Op.FORALL else "e" if isinstance(term.sort, Enumeration) else "t"
