"""What must hold for a statement to make sense, under the guards that lead to it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ...core.draws import draws_in, in_range
from ...core.errors import Diagnostic, InputError, Span
from ...core.formulas import conjoin, disjoin, implies, negate
from ...core.operations import DOMAINS, ENTRYWISE, Domain
from ...core.shapes import Like
from ...core.sorts import Vector
from ...core.spec import Condition, Definition, Spec
from ...core.terms import (
    FALSE,
    TRUE,
    Op,
    Term,
    build,
    count_positions,
    is_vector,
    literal,
    subterms,
    var,
)
from ...core.traversal import fresh, substitute
from ..printing import show
from ..reading.syntax import quoted
from .evident import Facts, Glance, learn
from .scope import Namespace
from .terms import Typer

_ZERO = literal(0)


class _Reach(NamedTuple):
    """When a subterm's value matters. For a vector, the guard may say so of each entry."""

    guard: Term
    facts: Facts
    span: Span


class Conditions:
    """Gathers the conditions of statements; those that are evident are decided on the spot."""

    def __init__(self, spec: Spec, scope: Namespace) -> None:
        self._spec, self._scope = spec, scope
        self._glance = Glance((each.formula for each in spec.assumptions), scope.constants)
        self._open: dict[Term, Condition] = {}
        self._settled: dict[Term, bool] = {}  # whether nothing more is needed of the term
        self._written: dict[Term, Span] = {}  # where in a `def` an operation stands

    @property
    def open(self) -> tuple[Condition, ...]:
        """Those that are left for the prover."""
        return tuple(self._open.values())

    def require(self, typer: Typer) -> None:
        """Raises InputError for a condition that is evidently false."""
        statement = typer.statement
        if statement.node.kind == "definition":
            self._define(typer)
        for formula in typer.formulas:
            self._walk(typer, formula, statement.span(statement.node))
        for need in typer.needs:
            truth = self._glance.truth(need.formula)
            if not truth:
                fault = need.fault.replace(" {} ", " is " if truth is False else " may be ")
                hint = need.hint + ("" if truth is False else "; or `assume` what is needed")
                whole = (
                    build(Op.EQ, need.formula, TRUE) if is_vector(need.formula) else need.formula
                )
                self._add(whole, Diagnostic(fault, statement.span(need.site), hint), truth)
        for member, node in typer.members.items():
            span = statement.span(node)
            for term in member.terms:
                self._walk(typer, term, span)
            if isinstance(member, Like):
                formula = member.holds(member.subject)
                truth = self._glance.truth(formula)
                if not truth:
                    self._add(formula, self._lacks(member, formula, span, truth), truth)

    def _define(self, typer: Typer) -> None:
        """A `def` is an abbreviation: it is checked where it is used, under the guards there."""
        statement = typer.statement
        definition = self._scope.names[statement.declared[0].word]
        assert isinstance(definition, Definition)
        for term, node in typer.sites.items():
            if _need(term) is not None:
                self._written.setdefault(term, statement.span(node))
        if definition.name not in self._scope.used:
            span = statement.span(statement.node)
            self._walk(typer, definition.body, span, general=bool(definition.parameters))

    def _walk(self, typer: Typer, root: Term, span: Span, general: bool = False) -> None:
        """Visit each subterm once, after all that lead to it, so that sharing costs nothing.

        With `general`, the term has parameters, and only what fails for all of them is an error.
        """
        if self._is_settled(root):
            return
        order = [term for term in subterms(root, enter=self._matters) if self._matters(term)]
        self._scope.expansion.spend(len(order))
        routes: dict[Term, list[_Reach]] = {root: [_Reach(TRUE, (), span)]}
        found = []
        for term in reversed(order):
            if term not in routes:
                continue
            reach = _merged(routes.pop(term))
            self._scope.expansion.hold(reach.guard)
            site = typer.sites.get(term)
            span = typer.statement.span(site) if site else self._written.get(term, reach.span)
            reach = reach._replace(span=span)
            found.append((term, reach))
            for arg, route in self._onward(term, reach):
                routes.setdefault(arg, []).append(route)
        for term, reach in reversed(found):
            need = _need(term)
            truth = True if need is None else self._glance.truth(need, reach.facts)
            certain = truth is False and reach.guard is TRUE
            if need is not None and not truth and (certain or not general):
                formula = implies(reach.guard, need)
                whole = build(Op.EQ, formula, TRUE) if isinstance(formula.sort, Vector) else formula
                self._add(
                    whole, self._partial(term, reach.span, certain), False if certain else None
                )
            if reach.guard is TRUE and not general:
                self._settled[term] = True

    def _matters(self, term: Term) -> bool:
        return not self._settled[term]

    def _is_settled(self, root: Term) -> bool:
        settled = self._settled
        for term in subterms(root, enter=lambda term: term not in settled):
            if term not in settled:
                need = _need(term)
                evident = need is None or bool(self._glance.truth(need))
                settled[term] = evident and all(settled[arg] for arg in term.args)
        return settled[root]

    def _onward(self, term: Term, reach: _Reach) -> Iterator[tuple[Term, _Reach]]:
        """How each argument that may need something is reached."""
        if term.op is Op.FORALL and term.ref in reach.guard.free:
            # The guard speaks of an outer variable of the same name.
            outer = {term.ref: var(fresh(term.ref, reach.guard.free | term.free))}
            reach = _Reach(substitute(reach.guard, outer), (), reach.span)
        last = max((i for i, arg in enumerate(term.args) if self._matters(arg)), default=-1)
        route: _Reach | None = reach
        for position, arg in enumerate(term.args[: last + 1]):
            if position and term.op is Op.IF:
                route = self._guarded(reach, term.args[0], position == 1)
            elif position and route and term.op in (Op.AND, Op.OR, Op.IMPLIES):
                route = self._guarded(route, term.args[position - 1], term.op is not Op.OR)
            if route and self._matters(arg):
                aligned = term.op in ENTRYWISE and isinstance(arg.sort, Vector)
                yield arg, route if aligned else _at_any_entry(route)

    def _guarded(self, reach: _Reach, guard: Term, holds: bool) -> _Reach | None:
        fixed = self._scope.constants.value(guard)
        if fixed is not None:
            return reach if bool(fixed) == holds else None
        both = conjoin([reach.guard, guard if holds else negate(guard)])
        return _Reach(
            self._scope.expansion.hold(both), learn(reach.facts, guard, holds), reach.span
        )

    def _add(self, formula: Term, diagnostic: Diagnostic, truth: bool | None) -> None:
        if truth is False:
            raise InputError(diagnostic)
        formula = implies(conjoin(map(in_range, draws_in([formula]))), formula)
        self._open.setdefault(formula, Condition(formula, diagnostic))

    def _show(self, term: Term) -> str:
        return quoted(show(term, self._spec, width=61))

    def _lacks(self, like: Like, formula: Term, span: Span, truth: bool | None) -> Diagnostic:
        message = f"this set {'lacks' if truth is False else 'may lack'} its subject"
        hint = f"{self._show(formula)} must hold: change the condition"
        hint += "" if truth is False else ", or `assume` it"
        return Diagnostic(f"{message} {self._show(like.subject)}", span, hint)

    def _partial(self, term: Term, span: Span, certain: bool) -> Diagnostic:
        verb, last = "is" if certain else "may be", term.args[-1]
        shown, fix = self._show(last), "guard it with `if`, or `assume` that it is"
        entry = "an entry of " if isinstance(last.sort, Vector) else ""
        domain = DOMAINS[term.op]
        if domain is Domain.NONZERO:
            hint = "divide by something else" if certain else f"{fix} not zero"
            if entry and not certain:
                hint += ": `v != 0` compares the whole vector, and `abs(v) > 0` each entry"
            return Diagnostic(f"{entry}the divisor {shown} {verb} zero", span, hint)
        if domain is Domain.POSITIVE:
            hint = f"`{term.op}` takes positive numbers" if certain else f"{fix} positive"
            message = f"{entry}the argument {shown} of `{term.op}` {verb} zero or negative"
            return Diagnostic(message, span, hint)
        low, high = _limits(term)
        hint = f"it must be from {low} to {high}" + ("" if certain else f": {fix} in range")
        return Diagnostic(
            f"{entry}the {domain.name.lower()} {shown} {verb} out of range", span, hint
        )


def _need(term: Term) -> Term | None:
    """What this operation needs of its arguments; of a vector, entry by entry."""
    match DOMAINS.get(term.op), term.args:
        case Domain.NONZERO, (*_, divisor) if isinstance(divisor.sort, Vector):
            return build(Op.GT, build(Op.ABS, divisor), _ZERO)
        case Domain.NONZERO, (*_, divisor):
            return build(Op.NE, divisor, _ZERO)
        case Domain.POSITIVE, (*_, argument):
            return build(Op.GT, argument, _ZERO)
        case Domain.INDEX | Domain.RANK, (*_, place):
            low, high = map(literal, _limits(term))
            return build(Op.AND, build(Op.LE, low, place), build(Op.LE, place, high))
    return None


def _limits(term: Term) -> tuple[int, int]:
    first = int(DOMAINS[term.op] is Domain.RANK)
    return first, first + count_positions(term) - 1


def _at_any_entry(reach: _Reach) -> _Reach:
    if not isinstance(reach.guard.sort, Vector):
        return reach
    facts = tuple(fact for fact in reach.facts if not isinstance(fact.sort, Vector))
    return _Reach(build(Op.NE, reach.guard, FALSE), facts, reach.span)


def _merged(routes: list[_Reach]) -> _Reach:
    facts = tuple(fact for fact in routes[0].facts if all(fact in each.facts for each in routes))
    return _Reach(disjoin(each.guard for each in routes), facts, routes[0].span)
