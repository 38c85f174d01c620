"""What the kernel cannot enumerate, restated as plain arithmetic for a solver."""

from __future__ import annotations

from contextlib import suppress

from ..core.formulas import conjoin, disjoin, equal, forall, implies
from ..core.sorts import INT, Enumeration, Sort, Uninterpreted
from ..core.terms import FALSE, Op, Role, Symbol, Term, build, literal, make, subterms, var
from ..core.traversal import fresh, substitute
from ..core.worlds import Structure, Table, default, parameters_of
from .errors import Rejected, Undecided
from .evaluate import Valuation, constant, domain, size_of

# A solver does better with a quantifier than with many copies of the quantifiers inside it.
_MOST_VALUES = 4
_MOST_UNROLLED = 16


def settle(formula: Term, structure: Structure, complaint: str) -> tuple[Term, ...]:
    """Check a formula whose only free symbols are public.

    Returns nothing if it is true, and otherwise a closed formula of arithmetic that is valid
    exactly when it is true. Raises Rejected if it is false, or if a solver would need a root.
    """
    remainder = _restate(formula, Valuation(structure, {}), 1)
    if remainder is FALSE or any(term.op is Op.ROOT for term in subterms(remainder)):
        raise Rejected(complaint)
    return () if remainder.op is Op.VALUE else (remainder,)


def _restate(root: Term, valuation: Valuation, unrolled: int) -> Term:
    """The term with functions replaced by their tables, and elements by their numbers."""
    done: dict[Term, Term] = {}

    def stays_open(term: Term) -> bool:
        if all(symbol.role is Role.PUBLIC for symbol in term.free):
            with suppress(Undecided):  # then its arguments are restated instead
                done[term] = constant(valuation.of(term), _numbered(term.sort))
        return term not in done and term.op is not Op.FORALL

    structure = valuation.structure
    for term in subterms(root, enter=stays_open):
        if term in done:
            continue
        if term.op is Op.FORALL:
            done[term] = _quantifier(term, valuation, unrolled)
            continue
        args = tuple(done[arg] for arg in term.args)
        if term.op is Op.APPLY:
            done[term] = _lookup(term, args, valuation)
        elif term.op is Op.CAST:
            done[term] = _clamped(args[0], size_of(term.sort, structure))
        elif term.op in (Op.AND, Op.OR) and all(arg.sort == FALSE.sort for arg in args):
            done[term] = conjoin(args) if term.op is Op.AND else disjoin(args)
        else:
            done[term] = make(term.op, args, _numbered(term.sort), term.ref)
        if term.free and not done[term].free:  # a table ignored the variables
            with suppress(Undecided):
                done[term] = constant(valuation.of(done[term]), done[term].sort)
    return done[root]


def _quantifier(term: Term, valuation: Valuation, unrolled: int) -> Term:
    bound, body = term.ref, term.args[0]
    values = domain(bound.sort, valuation.structure)
    if values is not None and len(values) <= _MOST_VALUES and unrolled <= _MOST_UNROLLED:
        cases = (substitute(body, {bound: constant(value, bound.sort)}) for value in values)
        return conjoin(_restate(case, valuation, unrolled * len(values)) for case in cases)
    number = fresh(Symbol(bound.name, _numbered(bound.sort), Role.BOUND), body.free)
    inner = _restate(substitute(body, {bound: var(number)}), valuation, unrolled)
    size = size_of(bound.sort, valuation.structure)
    if size is not None:
        inside = build(Op.LE, literal(0), var(number)), build(Op.LT, var(number), literal(size))
        inner = implies(conjoin(inside), inner)
    return forall([number], inner)


def _lookup(term: Term, args: tuple[Term, ...], valuation: Valuation) -> Term:
    table = valuation.structure.tables.get(term.ref, Table())
    sort = _numbered(term.sort)
    if table.otherwise is None:
        result = constant(default(sort), sort)
    else:
        given = dict(zip(parameters_of(term.ref), args, strict=True))
        result = _restate(substitute(table.otherwise, given), valuation, 1)
    for row, value in reversed(list(table.rows.items())):
        entries = map(constant, row, map(_numbered, term.ref.parameters))
        tests = (equal(arg, entry) for arg, entry in zip(args, entries, strict=True))
        matches = _restate(conjoin(tests), valuation, 1)
        if matches is not FALSE:
            result = make(Op.IF, (matches, constant(value, sort), result), sort)
    return result


def _clamped(number: Term, size: int | None) -> Term:
    if size is None:
        return number
    first, last = literal(0), literal(size - 1)
    capped = build(Op.IF, build(Op.GT, number, last), last, number)
    return build(Op.IF, build(Op.LT, number, first), first, capped)


def _numbered(sort: Sort) -> Sort:
    return INT if isinstance(sort, Enumeration | Uninterpreted) else sort
