"""Using what the premises say of one case: which entry ranks first, which way an `if` goes."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from ..core.formulas import conjoin, conjuncts, equal, negate
from ..core.runs import SHORT
from ..core.sorts import Vector, widens
from ..core.terms import Op, Term, build, fill, is_vector, literal, make, subterms
from ..core.traversal import is_ground, transform
from ..logic.axioms import at, difference
from ..logic.flatten import (
    ONE,
    ZERO,
    Flattening,
    count_entries,
    is_normaliser,
    log_shares,
    normaliser,
    products_in,
)
from .facts import Fact, cited, solved, together
from .identities import normalised
from .normal import Normaliser
from .sums import with_hot_entries_first, with_shares_listed
from .vectors import vector_facts

_MOST_PASSES = 4
_CHOICES = frozenset({Op.RANK, Op.IF, Op.ONEHOT})


def specialised(fact: Fact) -> Fact:
    """A fact in normal form, rewritten by the choices that it makes itself."""
    ops = {term.op for term in subterms(fact.formula)}
    rules = [_with_choices_made] * _MOST_PASSES * (not ops.isdisjoint(_CHOICES))
    rules += [_with_shares_moved, with_hot_entries_first] * (Op.ONEHOT in ops)
    rules += [_with_products_listed] * ({Op.MATVEC, Op.VECTOR} <= ops)
    if any(map(_is_wide, subterms(fact.formula))) or _fixes_a_row(fact.formula):
        rules += [
            partial(_with_products_listed, short=True),
            _with_choices_made,
            with_shares_listed,
        ]
    for rule in rules:
        if (simpler := rule(fact)) is not fact:
            fact = normalised(simpler, Normaliser([simpler.formula]))
    return fact


def _with_choices_made(fact: Fact) -> Fact:
    formulas = list(_asserted(fact.formula))
    made = {formula: pair for formula in formulas if (pair := _choice(formula))}
    ways, rest = dict(made.values()), conjoin(f for f in formulas if f not in made)
    if not made or (replaced := transform(rest, lambda term: ways.get(term, term))) is rest:
        return fact
    kept = fact.part(conjoin(made))

    def equations() -> Iterator[Fact]:
        turned = [equal(choice, way) for choice, way in ways.items()]
        both = (conjoin([equal(a, b), equal(b, a)]) for a, b in ways.items() if is_vector(a))
        about = (fact for each in both for fact in vector_facts(each, Flattening()))
        yield solved(conjoin(turned), [kept, *about])

    # A row is gone from the rest, but its entries may still be read through the whole matrix.
    rows = {choice: formula for formula, (choice, _) in made.items() if choice.op is Op.ROW}
    read = (
        t.args for t in subterms(rest) if t.op is Op.INDEX and t.args[0] in rows and is_ground(t)
    )
    entries = (cited("entry", rows[row], index) for row, index in read)
    return together([kept, fact.part(rest).becomes(replaced, equations), *entries])


def _asserted(formula: Term) -> Iterator[Term]:
    """The conjuncts, where a denied `or` is the denial of each side."""
    for each in conjuncts(formula):
        if each.op is Op.NOT and each.args[0].op is Op.OR:
            yield from (part for side in each.args[0].args for part in _asserted(negate(side)))
        else:
            yield each


def _choice(formula: Term) -> tuple[Term, Term] | None:
    """The two sides, if the formula says which way a choice goes."""
    for choice, way in (formula.args, formula.args[::-1]) if formula.op is Op.EQ else ():
        if _may_go(choice, way) and widens(way.sort, choice.sort):
            return choice, way
    return None


def _may_go(choice: Term, way: Term) -> bool:
    match choice.op, choice.args:
        case Op.IF, [_, *branches]:
            return way in branches
        case Op.INDEX | Op.ONEHOT, [*vector, place] if place.args and way.op is choice.op:
            return list(way.args[:-1]) == vector and not way.args[-1].args
        case Op.INDEX, [vector, _]:
            return vector.op is Op.ONEHOT and not way.args
        case Op.ROW | Op.SYMBOL, _:
            return way.op is Op.FILL and not way.free
    return choice.op is Op.RANK and not way.args


def _is_wide(term: Term) -> bool:
    """Whether it is `W @ x` with few rows, and too many columns to write out."""
    return term.op is Op.MATVEC and count_entries(term) <= SHORT < count_entries(term.args[1])


def _fixes_a_row(formula: Term) -> bool:
    return any((pair := _choice(each)) and pair[0].op is Op.ROW for each in _asserted(formula))


def _with_products_listed(fact: Fact, short: bool = False) -> Fact:
    """`W @ x` as the vector of its entries, if another as long is written so, or `short`."""
    lengths = {len(term.args) for term in subterms(fact.formula) if term.op is Op.VECTOR}
    lengths.update(range(SHORT + 1) if short else ())

    def listed(term: Term) -> Term:
        if term.op is not Op.MATVEC or count_entries(term) not in lengths or not is_ground(term):
            return term
        places = map(literal, range(count_entries(term)))
        return make(Op.VECTOR, tuple(at(term, place) for place in places), term.sort)

    def why(product: Term, entries: Term) -> Iterator[Fact]:
        j = difference(product, entries)
        yield from (cited("entries", equal(product, entries)), cited("rank", *j.args))
        yield cited("length", j.args[0])
        for entry in entries.args:
            there, here = products_in(product, j), products_in(product, entry.args[1])
            same = cited("linear sum", there, ZERO, ONE, here)
            yield from (same, cited("entries", same.formula.args[0]))

    return fact.rewritten(listed, why)


def _with_shares_moved(fact: Fact) -> Fact:
    normal = Normaliser()
    return fact.rewritten(lambda t: _moved(t, normal), lambda t, _: _why_moved(t, normal))


def with_shares_moved(form: Term, normal: Normaliser) -> Term:
    """With sum(exp(v + c * onehot(i))), where it is a factor, as sum(exp(v)) corrected at i."""
    return transform(form, lambda term: _moved(term, normal))


def _parts(term: Term, normal: Normaliser) -> tuple[Term, Term, Term] | None:
    """y, v and onehot(i), if the term is exp(s + log(sum(exp(y)))) with y = v + c * onehot(i)."""
    if term.op is not Op.EXP or is_vector(term) or not is_ground(term):
        return None
    if not any(each.op is Op.ONEHOT for each in subterms(term)):
        return None
    for (total, *others), c in filter(
        lambda item: item[0], normal.polynomial(normal(term.args[0])).items()
    ):
        if c == 1 and not others and is_normaliser(total):
            moved = total.args[0].args[0].args[0]
            polynomial = normal.polynomial(moved)
            for hot in (f for monomial in polynomial for f in monomial if f.op is Op.ONEHOT):
                rest = normal.term({m: c for m, c in polynomial.items() if hot not in m})
                if is_vector(rest):
                    return moved, rest, hot
    return None


def _moved(term: Term, normal: Normaliser) -> Term:
    if (found := _parts(term, normal)) is None:
        return term
    y, v, hot = found
    s = build(Op.SUB, term.args[0], normaliser(y))
    whole, gained, lost = (
        _exp(build(Op.ADD, s, t)) for t in (normaliser(v), at(y, *hot.args), at(v, *hot.args))
    )
    return build(Op.SUB, build(Op.ADD, whole, gained), lost)


def _why_moved(term: Term, normal: Normaliser) -> Iterator[Fact]:
    """The shares of y are those of v, rescaled, but for one; and both add up to 1."""
    found = _parts(term, normal)
    assert found is not None
    y, v, hot = found
    [i], [power] = hot.args, term.args
    shares, before = _exp(log_shares(y)), _exp(log_shares(v))
    shift = build(Op.SUB, normaliser(v), normaliser(y))
    gained, lost = (build(Op.SUB, at(u, i), normaliser(y)) for u in (y, v))
    change = build(Op.SUB, _exp(gained), _exp(lost))
    assert isinstance(hot.sort, Vector)
    unit = build(Op.MUL, hot, fill(ONE, hot.sort))
    linear = cited("linear sum", shares, ZERO, _exp(shift), before, change, unit)
    same = linear.formula.args[0]
    j = difference(*same.args)
    entries = [cited("entries", same), cited("exp of a sum", shift, at(log_shares(v), j))]
    entries += (cited("clamp", v, index) for index in (i, j))
    sums = [cited("all shares", y), cited("all shares", v), cited("one-hot sum", *unit.args)]
    one = equal(build(Op.ADD, _exp(shift), change), ONE)
    yield solved(one, [linear, solved(same, entries), *sums])
    yield from (cited("exp of a sum", power, t) for t in (shift, gained, lost))


def _exp(power: Term) -> Term:
    return build(Op.EXP, power)
