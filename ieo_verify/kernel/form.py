"""Checks that a witness is a reduction: efficient, blind to secrets and within its budgets.

That it gives the right answers is left to the obligations of `logic.obligations`.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping

from ..core.evidence import Answer, Collected, ForEach, Halving, Loop, Plan, Step, Witness
from ..core.shapes import (
    Element,
    Like,
    Listed,
    Member,
    Part,
    Shape,
    has_candidates,
    parts,
    queries_of,
)
from ..core.sorts import (
    BOOL,
    INT,
    REAL,
    Sort,
    Vector,
    alike,
    axes_of,
    count_of,
    is_finite,
    is_numeric,
    item_of,
    join,
)
from ..core.terms import HIDDEN, MOST_EVALUATIONS, Op, Role, Symbol, Term, subterms, var
from ..core.tolerance import Approximate
from .errors import require
from .vocabulary import Place, check_term

_OPEN_TO_ALL = (Role.QUERY, Role.PUBLIC, Role.ARBITRARY)
MOST_ROUNDS = 4096  # of one halving


def check_witness(low: Shape, high: Shape, witness: Witness) -> None:
    """Raises Rejected unless the witness has the form of a reduction from high to low."""
    lows, highs = parts(low), parts(high)
    for plan in witness.plans:
        require(0 <= plan.part < len(lows), "a plan is for no part of Low")
        require(plan.share is None or plan.share > 0, "a plan answers no query")
        stepped = tuple(step.member for step in plan.steps)
        require(stepped == lows[plan.part].members, "the steps are not for Low's members")
        check_plan(plan, highs)
    for index, part in enumerate(lows):
        shares = [plan.share for plan in witness.plans if plan.part == index]
        enough = part.budget is not None and sum(share or 0 for share in shares) >= part.budget
        require(not part.members or None in shares or enough, "some of Low's queries get no answer")
    for index, part in enumerate(highs):
        if part.budget is not None:
            calls = cost(witness.plans, index)
            fits = calls is not None and calls <= part.budget
            require(fits, "the calls do not fit High's budget")


def cost(plans: Iterable[Plan], part: int) -> int | None:
    """The calls that the plans make to a part of High in all; None if there is no bound."""
    once, repeated = {}, 0
    for plan in plans:
        calls = [call for call in plan.calls if call.part == part]
        once[plan.inquiry] = sum(call.times for call in calls if call.once)
        each = sum(call.times for call in calls if not call.once)
        if each and plan.share is None:
            return None
        repeated += each * (plan.share or 0)
    return sum(once.values()) + repeated


def check_plan(plan: Plan, highs: tuple[Part, ...]) -> None:
    known: dict[Symbol, Member | None] = {}  # each answer so far, with its member if it is a set
    for answer in plan.answers:
        _check_answer(answer, highs, known)
        is_value = isinstance(answer.member, Element) or answer.exposed is not None
        known[answer.symbol] = None if is_value else answer.member
    for loop in plan.loops:
        _check_loop(loop, highs, known)
    for step in plan.steps:
        _check_step(step, known)


def _check_loop(
    loop: Loop, highs: tuple[Part, ...], known: dict[Symbol, Member | None], *outer: Symbol
) -> None:
    """Its results become known. `outer` is the index of the loop around it."""
    inside = dict(known)
    _name(loop.index if isinstance(loop, ForEach) else loop.pivot, inside)
    for answer in loop.answers:
        _check_answer(answer, highs, inside)
        require(isinstance(answer.member, Element), "a loop reads a set")
        require(answer.query, "a loop reads what needs no query")
        inside[answer.symbol] = None
    if isinstance(loop, ForEach):
        require(loop.index.sort == INT, "an index is no integer")
        require(loop.over.length <= MOST_EVALUATIONS, "a loop is too long")
        for halving in loop.halvings:
            _check_loop(halving, highs, inside, loop.index)
        for fact in loop.facts:
            _check_meaning(fact, BOOL, loop.index)
        for result in loop.results:
            _check_result(result, loop, inside)
    else:
        _check_interval(loop)
        _check_value(loop.below, BOOL, inside)
    require(all(term.cases == 1 for term in loop.terms), "a loop has a search inside it")
    for found in loop.results:
        _check_meaning(found.meaning, found.symbol.sort, *outer)
        _name(found.symbol, known)


def _check_result(result: Collected, loop: ForEach, known: Mapping[Symbol, Member | None]) -> None:
    sort, axes = result.symbol.sort, axes_of(result.meaning.sort)
    require(isinstance(sort, Vector), "a result is no vector")
    along = axes[1] if axes else sort
    require(alike(along, loop.over.of(item_of(along))), "a result has the wrong length")
    require(axes_of(sort) == axes, "a result is a matrix just if its meaning is")
    require(not axes or (is_numeric(sort) and not loop.skips_first), "a column is missing")
    require(not result.error or item_of(sort) == REAL, "only reals are approximate")
    require(result.error >= 0, "an error is negative")
    _check_value(result.value, axes[0].of(item_of(sort)) if axes else item_of(sort), known)


def _check_interval(halving: Halving) -> None:
    sort, width = halving.symbol.sort, halving.most - halving.least
    require(sort in (INT, REAL) and halving.pivot.sort == sort, "only a number can be halved")
    require(width >= 0, "an interval is empty")
    require(0 <= halving.rounds <= MOST_ROUNDS, "a loop is too long")
    if sort == INT:
        whole = halving.least.denominator == halving.most.denominator == 1
        require(whole, "the ends of an interval are no integers")
        require(width < 2**halving.rounds, "the halvings may leave more than one integer")


def _check_value(term: Term, sort: Sort, known: Mapping[Symbol, Member | None]) -> None:
    check_term(term, Place.REDUCTION, sort)
    _check_computable(term, known, ())


def _check_meaning(term: Term, sort: Sort, *local: Symbol) -> None:
    check_term(term, Place.MEANING, sort)
    about = all(s.role in HIDDEN or s.role in _OPEN_TO_ALL or s in local for s in term.free)
    require(about, "a meaning is no term of the spec")


def _name(symbol: Symbol, known: dict[Symbol, Member | None]) -> None:
    require(symbol.role is Role.ANSWER and symbol not in known, "an answer needs a new name")
    known[symbol] = None


def _check_answer(
    answer: Answer, highs: tuple[Part, ...], known: Mapping[Symbol, Member | None]
) -> None:
    member, symbol = answer.member, answer.symbol
    require(symbol.role is Role.ANSWER and symbol not in known, "an answer needs a new name")
    require(0 <= answer.part < len(highs), "an answer is from no part of High")
    require(member in highs[answer.part].members, "an answer is not one of High's")
    require(tuple(s for s, _ in answer.query) == queries_of(member), "a query is incomplete")
    for variable, term in answer.query:
        _check_value(term, variable.sort, known)
    sort = member.sort
    if answer.exposed is not None:
        exposed = member.exposed if isinstance(member, Like) else ()
        require(0 <= answer.exposed < len(exposed), "the set hands no such value over")
        sort = exposed[answer.exposed].sort
    require(alike(symbol.sort, sort), "an answer has the wrong sort")


def _check_step(step: Step, known: Mapping[Symbol, Member | None]) -> None:
    member = step.member
    unknowns = [unknown.symbol for unknown in step.unknowns]
    require(len(set(unknowns)) == len(unknowns), "two unknowns share a name")
    for unknown in step.unknowns:
        require(unknown.symbol.role is Role.UNKNOWN, "an unknown needs a new name")
        _check_meaning(unknown.meaning, unknown.symbol.sort)
        if unknown.among is not None:
            require(isinstance(known.get(unknown.among), Listed), "only a listed set has members")
            require(join(unknown.symbol.sort, unknown.among.sort), "a member has the wrong sort")
    if isinstance(member, Element):
        require(len(step.values) == 1, "an element is one value")
    require(not step.middle or isinstance(member, Approximate), "an exact member has no middle")
    for term in step.values:
        require(join(term.sort, member.sort), "a value has the wrong sort")
    for term in step.terms:
        check_term(term, Place.REDUCTION)
    require(step.fits.sort == BOOL, "what must fit is no formula")
    for term in (step.fits, *step.values, *(e for e in step.exposed if e is not None)):
        _check_computable(term, known, unknowns)
    if step.test is not None:
        variable, test = step.test
        require(isinstance(member, Like) and not step.values, "only a like set is a test")
        own = variable.role is Role.BOUND and alike(variable.sort, member.sort)
        require(own and test.sort == BOOL, "not a test")
        _check_computable(test, known, [*unknowns, variable])
    exposed = member.exposed if isinstance(member, Like) else ()
    require(len(step.exposed) in (0, len(exposed)), "the set hands other values over")
    # Else a proof would pass a hard function's value on to whatever is proved below this set.
    given = step.exposed or (None,) * len(exposed)
    for real, mine in zip(exposed, given, strict=True):
        require(mine or not real.hard, "a hard value is not handed over")
        require(not mine or join(mine.sort, real.sort), "a value has the wrong sort")
    listed = {
        u.symbol: len(among.terms) for u in step.unknowns if (among := u.among and known[u.among])
    }
    for root in searched(step):
        counts: dict[Term, int] = {}
        for term in subterms(root):
            counts[term] = count_values(term, counts, listed)
            tested = term.op is Op.HAS and isinstance(known.get(term.args[0].ref), Like)
            if term.op is Op.APPLY or tested:
                few = count_points(term, counts) * root.cases <= MOST_EVALUATIONS
                require(few, "solving would have to invert a function")


def searched(step: Step) -> tuple[Term, ...]:
    """One solution is found and used; but candidates and a middle are taken over all of them."""
    return (step.fits, *(step.values if step.middle or has_candidates(step.member) else ()))


def count_values(term: Term, counts: Mapping[Term, int], listed: Mapping[Symbol, int]) -> int:
    """At most how many values the term takes as the unknowns vary, given its subterms' counts.

    All counts past MOST_EVALUATIONS are one.
    """
    most = count_of(term.sort) if is_finite(term.sort) else MOST_EVALUATIONS + 1
    if term.op is Op.RANK and isinstance(ranked := term.args[0].sort, Vector):
        most = ranked.length
    if term.op is Op.SYMBOL and term.ref.role is Role.UNKNOWN:
        return min(most, listed.get(term.ref, most), MOST_EVALUATIONS + 1)
    return min(most, count_points(term, counts), MOST_EVALUATIONS + 1)


def count_points(term: Term, counts: Mapping[Term, int]) -> int:
    """The same for its arguments taken together."""
    unknowns = (counts[var(symbol)] for symbol in term.free if symbol.role is Role.UNKNOWN)
    return min(math.prod(counts[arg] for arg in term.args), math.prod(unknowns))


def _check_computable(
    root: Term, known: Mapping[Symbol, Member | None], local: Iterable[Symbol]
) -> None:
    require(not root.hard, "a witness evaluates something hard")
    for symbol in root.free.difference(local):
        told = symbol in known or symbol.role in _OPEN_TO_ALL
        require(told, f"a witness reads {symbol.name}, which it is not told")
    sets = {var(symbol): member for symbol in root.free if (member := known.get(symbol))}
    require(root not in sets, "a set is used as a value")
    for term in subterms(root):
        is_query = term.op in (Op.HAS, Op.COVERS)
        require(sets.keys().isdisjoint(term.args[is_query:]), "a set is used as a value")
        require(not is_query or term.args[0] in sets, "a value is used as a set")
        if term.op is Op.COVERS:
            require(isinstance(sets[term.args[0]], Listed), "only a listed set has members")
