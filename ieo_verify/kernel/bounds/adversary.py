"""By an adversary, and by dimension: whatever the queries, two worlds fit a fixed set of answers.

Each argument shows, by a count, that some parameters escape all the queries. The rest is shared.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from ...core.evidence.bounds import Adversary, Dimension
from ...core.formulas import conjoin, disjoin, equal, negate
from ...core.sorts import INT, REAL, Vector, is_numeric, item_of
from ...core.terms import Op, Role, Symbol, Term, build, is_vector, literal, subterms, var
from ...core.traversal import substitute, symbols_of
from ...core.worlds import default
from ..errors import require
from ..evaluate import constant
from .claim import Claim, check_formula, check_parameters


def check_adversary(claim: Claim, argument: Adversary) -> None:
    """If the queries give away fewer places than there are, some are left."""
    for place in itertools.chain(*argument.revealed):
        require(not is_vector(place), "a place is one number")
        require(place.free.isdisjoint(argument.parameters), "a place depends on those left")
    require(all(symbol.sort == INT for symbol in argument.parameters), "a place is no integer")
    left = argument.places - given_away(claim.budgets, argument.revealed)
    require(left >= len(argument.parameters), "High can ask about too many places")
    chosen = list(map(var, argument.parameters))
    conditions = [
        *(build(Op.LE, literal(0), place) for place in chosen),
        *(build(Op.LT, place, literal(argument.places)) for place in chosen),
        *(negate(equal(*pair)) for pair in itertools.combinations(chosen, 2)),
    ]

    def escapes(touched: Term) -> Term:
        return conjoin(negate(equal(touched, place)) for place in chosen)

    _check_worlds(claim, argument, conjoin(conditions), escapes)


def check_dimension(claim: Claim, argument: Dimension) -> None:
    """Fewer homogeneous linear equations than real unknowns have a solution other than 0."""
    parameters = argument.parameters
    require(all(item_of(symbol.sort) == REAL for symbol in parameters), "a parameter is not real")
    for form in itertools.chain(*argument.revealed):
        require(is_affine(form, parameters), "what a query gives away is not affine")
    equations = given_away(claim.budgets, argument.revealed)
    require(equations < entries(list(map(var, parameters))), "High's answers leave no direction")
    sizes = (build(Op.ABS, var(symbol)) for symbol in parameters)
    largest = [build(Op.MAX, size) if is_vector(size) else size for size in sizes]
    bounded = conjoin(build(Op.LE, each, literal(1)) for each in largest)
    reached = disjoin(equal(each, literal(1)) for each in largest)
    origin = {symbol: constant(default(symbol.sort), symbol.sort) for symbol in parameters}

    def escapes(form: Term) -> Term:
        return equal(form, substitute(form, origin))

    _check_worlds(claim, argument, conjoin([bounded, reached]), escapes)


def _check_worlds(
    claim: Claim, argument: Adversary | Dimension, condition: Term, escapes: Callable[[Term], Term]
) -> None:
    """Some parameters meet the condition, and escape each term that the queries give away."""
    parameters = argument.parameters
    check_parameters(parameters)
    claim.check_questions(parameters)
    claim.afford_questions()
    for part, terms in enumerate(argument.revealed):
        for term in terms:
            require(is_numeric(term.sort), "what a query gives away is no number")
            check_formula(term, None, parameters, asked=part > 0)
    condition = conjoin([condition, *map(escapes, argument.revealed[0])])
    reply = claim.world(argument.reply, (), asked=True)
    one, two = worlds = [claim.world(pattern, parameters) for pattern in argument.worlds]
    for world in worlds:
        claim.admits(world, condition)
        for part, terms in enumerate(argument.revealed):
            unseen = conjoin([condition, *map(escapes, terms)])
            claim.always(unseen, claim.alike(part, reply, world), "a world does not fit an answer")
    apart = disjoin(claim.apart(question, one, two) for question in claim.questions)
    # A reduction may as well use its budget, so the parameters escape some query to each part.
    heard = (
        substitute(escapes(t), {s: var(replace(s, copy=part)) for s in symbols_of([t], Role.QUERY)})
        for part, terms in enumerate(argument.revealed)
        for t in terms
    )
    claim.always(conjoin([condition, *heard]), apart, "Low does not tell the two worlds apart")


def given_away(budgets: Sequence[int], revealed: Sequence[Sequence[Term]]) -> int:
    """How many numbers High's queries give away in all. Those of part 0 count once."""
    require(len(revealed) == len(budgets) + 1, "a part of High is not accounted for")
    return sum(k * entries(terms) for k, terms in zip((1, *budgets), revealed, strict=True))


def entries(terms: Sequence[Term]) -> int:
    return sum(term.sort.length if isinstance(term.sort, Vector) else 1 for term in terms)


def is_affine(root: Term, parameters: Collection[Symbol]) -> bool:
    """Whether each entry is affine in the parameters, whatever the other symbols are."""
    for term in subterms(root):
        moving = [not arg.free.isdisjoint(parameters) for arg in term.args]
        if any(moving) and not _keeps_affine(term.op, moving):
            return False
    return True


def _keeps_affine(op: Op, moving: Sequence[bool]) -> bool:
    match op:
        case Op.ADD | Op.SUB | Op.NEG | Op.SUM | Op.FILL | Op.VECTOR:
            return True
        case Op.MUL | Op.MATVEC:
            return sum(moving) == 1
        case Op.DIV | Op.INDEX | Op.GATHER | Op.ROW:
            return not moving[1]
        case Op.IF:
            return not moving[0]
    return False
