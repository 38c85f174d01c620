"""By counting: k queries with at most a answers each cannot single out one of N > a^k worlds."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import replace

from ...core.evidence.bounds import Counting, Question
from ...core.formulas import conjoin, disjoin, equal, negate
from ...core.runs import counted
from ...core.sorts import INT, item_of
from ...core.terms import TRUE, Op, Term, build, is_vector, literal, var
from ...core.traversal import substitute
from ...core.worlds import Structure
from ..errors import Undecided, require
from ..evaluate import evaluate
from .claim import Claim, check_formula, check_parameters

MOST_BITS = 2**24
"""Of the number of worlds."""


def check_counting(claim: Claim, argument: Counting) -> None:
    indices = argument.counts
    check_parameters(indices)
    for index, count in indices.items():
        require(item_of(index.sort) == INT, "an index is no integer")
        check_formula(count, index.sort, ())
    require(len(argument.codes) == len(claim.budgets), "a part of High has no code")
    answers = zip((code.answers for code in argument.codes), claim.budgets, strict=True)
    enough = exceeds(count_worlds(indices.values(), claim.structure), answers)
    require(enough, "High's answers can name every world")
    claim.check_questions(indices)
    claim.afford_questions()

    twins = {index: var(replace(index, copy=index.copy + 1)) for index in indices}
    pattern = {symbol: substitute(term, twins) for symbol, term in argument.world.items()}
    one = claim.world(argument.world, indices)
    two = claim.world(pattern, [twin.ref for twin in twins.values()])
    inside = conjoin(_below(var(index), count) for index, count in indices.items())
    both = conjoin([inside, substitute(inside, twins)])
    claim.admits(one, inside)
    claim.always(both, claim.alike(0, one, two), "High tells two worlds apart for free")
    for part, (code, count_answers) in enumerate(argument.codes, 1):
        check_formula(code, INT, indices, asked=True)
        claim.always(inside, _below(code, literal(count_answers)), "High has more answers")
        same = conjoin([both, equal(code, substitute(code, twins))])
        claim.always(same, claim.alike(part, one, two), "two answers of High share a code")
    mirrored = (
        Question(part, {symbol: substitute(term, twins) for symbol, term in query.items()})
        for part, query in claim.questions
    )
    apart = disjoin(claim.apart(each, one, two) for each in (*claim.questions, *mirrored))
    differ = negate(conjoin(equal(var(index), twin) for index, twin in twins.items()))
    claim.always(conjoin([both, differ]), apart, "Low does not tell two worlds apart")


def count_worlds(counts: Iterable[Term], structure: Structure) -> int:
    factors: list[tuple[int, int]] = []
    for count in counts:
        value = evaluate(count, structure, {})
        factors += counted(value) if is_vector(count) else [(value, 1)]
    require(all(factor > 0 for factor, _ in factors), "an index has no value")
    if sum((factor - 1).bit_length() * power for factor, power in factors) > MOST_BITS:
        raise Undecided("the worlds are too many to count")
    return math.prod(factor**power for factor, power in factors)


def exceeds(number: int, powers: Iterable[tuple[int, int]]) -> bool:
    """Whether it is more than the product of the powers, which may be far too large to work out."""
    product = 1
    for base, exponent in powers:
        if base < 1 or (base.bit_length() - 1) * exponent > number.bit_length():
            return False
        product *= base**exponent
    return number > product


def _below(number: Term, count: Term) -> Term:
    inside = build(Op.AND, build(Op.LE, literal(0), number), build(Op.LT, number, count))
    return equal(inside, TRUE) if is_vector(inside) else inside
