"""A claim with budgets in one structure, where only secrets and queries are left to choose.

A secret that is seen through a function, as `theta` is through `forward`, stands for that
function's value. The arguments then work on a black box as they do on a plain vector.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

from ...core.evidence.bounds import Argument, Interpretation, LowerBound, Pattern, Question
from ...core.formulas import conjoin, conjuncts, connected, disjoin
from ...core.shapes import parts, queries_of, terms_of
from ...core.sorts import BOOL, INT, Enumeration, Sort, Uninterpreted, item_of, widens
from ...core.terms import Function, Op, Role, Symbol, Term, build, literal, make, subterms, var
from ...core.traversal import substitute, symbols_of, transform
from ...core.worlds import Structure, Table, Value, World, default, value_in
from ...kernel.answers import Setting, identical
from ...kernel.bounds.claim import apart
from ...kernel.bounds.interpretation import Interpreter
from ...kernel.errors import Undecided
from ...kernel.evaluate import Valuation, constant, evaluate
from ...kernel.replay import at, everywhere
from ...smt.models import table_term
from ..problem import Problem

Number = int | Fraction

_MOST_QUESTIONS = 16


def concrete(problem: Problem) -> Concrete | None:
    """None unless High has a budget and a world is known."""
    if len(parts(problem.high)) == 1 or problem.world is None:
        return None
    return Concrete(problem, *problem.world)


class Concrete:
    """`low`, `high` and `conditions` are in the interpreted sorts, and so are the `secrets`."""

    def __init__(self, problem: Problem, structure: Structure, base: World) -> None:
        terms = terms_of(problem.low, problem.high)
        assumed = [assumption.formula for assumption in problem.spec.assumptions]
        related = [formula for formula in connected(assumed, terms) if formula.secret]
        hidden = symbols_of([*terms, *related], Role.SECRET, Role.DECOY)
        views = _views(terms)
        sorts = {sort: function.result for sort, (function, _) in views.items()}
        self.structure = structure
        self._new = Interpreter(Interpretation(sorts))
        self._originals = {self._new.symbol(symbol): symbol for symbol in hidden}
        self.secrets = tuple(self._originals)
        self._base = base
        self.base = {
            **base,
            **{new: self._value(old, views) for new, old in self._originals.items()},
        }

        functions = {
            function: self._unchanged(function)
            for function in problem.spec.functions.values()
            if not sorts.keys().isdisjoint((*function.parameters, function.result))
        }
        for function, position in views.values():
            own = var(self._new.parameters(function)[position])
            guard = _assumed_of(function, own, assumed)
            checked = guard.op is not Op.VALUE
            functions[function] = build(Op.IF, guard, own, functions[function]) if checked else own
        self.interpretation = Interpretation(sorts, functions)
        meaning = Interpreter(self.interpretation)
        self.low = tuple(map(meaning.part, parts(problem.low)))
        self.high = tuple(map(meaning.part, parts(problem.high)))
        self.budgets = tuple(part.budget or 0 for part in self.high[1:])
        near = map(meaning.term, related)
        self.conditions = [c for c in conjuncts(conjoin([*near, *meaning.guards])) if c.secret]

    def _value(self, secret: Symbol, views: Mapping[Uninterpreted, tuple[Function, int]]) -> Value:
        value = value_in(self._base, secret)
        if not isinstance(secret.sort, Uninterpreted) or secret.sort not in views:
            return value
        function, position = views[secret.sort]
        args = (value if i == position else default(s) for i, s in enumerate(function.parameters))
        return Valuation(self.structure, {}).call(function, tuple(args))

    def _unchanged(self, function: Function) -> Term:
        """The function as it is at element 0 of each interpreted sort."""
        if (result := self._new.sort(function.result)) != function.result:
            return constant(default(result), result)
        pairs = zip(self._new.parameters(function), function.parameters, strict=True)
        args = [var(new) if new.sort == old else literal(0, old) for new, old in pairs]
        return self._folded(self._lookup(function, args))

    def _lookup(self, function: Function, args: Sequence[Term]) -> Term:
        return table_term(self.structure.tables.get(function, Table()), function, args, constant)

    def _folded(self, term: Term) -> Term:
        return term if term.free else constant(evaluate(term, self.structure, {}), term.sort)

    def parameter(self, letter: str, secret: Symbol, sort: Sort, *, alone: bool) -> Symbol:
        return Symbol(
            letter if alone else f"{letter}_{self._originals[secret].name}", sort, Role.BOUND
        )

    def setting(self, pattern: Pattern) -> Setting:
        return Setting(self.base, tuple(pattern.items()))

    def written_in(self, term: Term, pattern: Pattern) -> Term:
        """The term in that world and this structure: only parameters and queries stay free."""

        def fill_in(node: Term) -> Term:
            if node.op is Op.SYMBOL and node.ref.role is Role.PUBLIC:
                return constant(value_in(self.structure.publics, node.ref), node.sort)
            return self._lookup(node.ref, node.args) if node.op is Op.APPLY else node

        return transform(self.setting(pattern).put(term), fill_in)

    def admits(self, values: World, conditions: Iterable[Term] | None = None) -> bool:
        """Whether the base world with these values breaks none that the kernel can evaluate."""
        valuation = Valuation(self.structure, {**self.base, **values})
        for condition in self.conditions if conditions is None else conditions:
            try:
                if not valuation.of(everywhere(condition)):
                    return False
            except Undecided:
                continue
        return True

    def questions(self, hints: Sequence[Term]) -> tuple[Question, ...]:
        """For each part of Low its default query and, if it can afford to, queries from hints."""
        found: list[Question] = []
        for index, part in enumerate(self.low):
            late = part.budget is None or part.budget > sum(self.budgets)
            asked = queries_of(*part.members) if late else ()
            options = [[None, *(h for h in hints if widens(h.sort, s.sort))] for s in asked]
            for chosen in itertools.islice(itertools.product(*options), _MOST_QUESTIONS):
                query = {s: term for s, term in zip(asked, chosen, strict=True) if term}
                found += [Question(index, query)] * bool(part.members)
        return tuple(found)

    def tells_apart(self, one: Pattern, two: Pattern, questions: Iterable[Question]) -> bool:
        """For worlds and questions with no parameter left in them."""
        worlds = self.setting(one), self.setting(two)
        differences = (
            at(substitute(apart(member, *worlds), query), {})
            for part, query in questions
            for member in self.low[part].members
        )
        try:
            return bool(evaluate(disjoin(differences), self.structure, {}))
        except Undecided:
            return False

    def plausible(
        self,
        reply: Pattern,
        worlds: Iterable[Pattern],
        questions: Iterable[Question],
        parameters: Pattern,
    ) -> bool:
        """Whether an adversary's two worlds serve at these parameters and a query of zeros."""

        def closed(pattern: Pattern) -> Pattern:
            return {symbol: substitute(term, parameters) for symbol, term in pattern.items()}

        one, two = map(closed, worlds)
        values = ({s: evaluate(t, self.structure, {}) for s, t in w.items()} for w in (one, two))
        fit = (
            at(identical(member, self.setting(reply), self.setting(world)), {})
            for member in (member for part in self.high for member in part.members)
            for world in (one, two)
        )
        asked = [Question(part, closed(query)) for part, query in questions]
        return (
            all(map(self.admits, values))
            and self.admits({}, fit)
            and self.tells_apart(one, two, asked)
        )

    def pattern(self, changes: Pattern) -> Pattern:
        """As evidence gives it. The base world has no value in an interpreted sort."""
        kept = (new for new, old in self._originals.items() if new != old)
        changes = {**constants({new: self.base[new] for new in kept}), **changes}
        return {self._originals[symbol]: term for symbol, term in changes.items()}

    def bound(self, argument: Argument, questions: Sequence[Question]) -> LowerBound:
        """A sort in which a secret moves gets an element for every integer."""
        bound = LowerBound(
            self.structure, self.interpretation, self._base, tuple(questions), argument
        )
        sorts = (self._new.sort(symbol.sort) for symbol in bound.moved)
        endless = {sort.name: None for sort in sorts if isinstance(sort, Uninterpreted)}
        sizes = {**self.structure.sizes, **endless}
        return replace(bound, structure=replace(self.structure, sizes=sizes))


def _views(terms: Sequence[Term]) -> dict[Uninterpreted, tuple[Function, int]]:
    """For each sort, the first function that takes a secret of it, and at which position."""
    asked = {symbol.sort for symbol in symbols_of(terms, Role.QUERY, Role.PUBLIC, Role.DECOYS)}
    views: dict[Uninterpreted, tuple[Function, int]] = {}
    for term in subterms(*terms):
        if term.op is Op.APPLY and not isinstance(term.sort, Uninterpreted):
            for position, arg in enumerate(term.args):
                own = arg.op is Op.SYMBOL and arg.secret and arg.sort not in asked
                used = any(function == term.ref for function, _ in views.values())
                if own and isinstance(arg.sort, Uninterpreted) and not used:
                    views.setdefault(arg.sort, (term.ref, position))
    return views


def _assumed_of(function: Function, value: Term, assumed: Iterable[Term]) -> Term:
    """What is assumed of all the function's values, as a formula about this one."""

    def matrices(formula: Term) -> Iterator[Term]:
        for each in conjuncts(formula):
            yield from matrices(each.args[0]) if each.op is Op.FORALL else [each]

    def of_value(term: Term) -> Term:
        return value if term.op is Op.APPLY and term.ref == function else term

    about = (transform(each, of_value) for formula in assumed for each in matrices(formula))
    alone = (f for f in about if not any(term.op is Op.APPLY for term in subterms(f)))
    return conjoin(formula for formula in alone if formula.free == value.free)


def constants(values: World) -> dict[Symbol, Term]:
    return {symbol: constant(value, symbol.sort) for symbol, value in values.items()}


def as_number(term: Term) -> Term:
    """A truth value as 0 or 1, and an element as its number."""
    if item_of(term.sort) == BOOL:
        return build(Op.IF, term, literal(1), literal(0))
    named = isinstance(term.sort, Enumeration | Uninterpreted)
    return make(Op.CAST, (term,), INT) if named else term


def from_number(number: Term, sort: Sort) -> Term:
    if item_of(sort) == BOOL:
        return build(Op.GT, number, literal(0))
    named = isinstance(sort, Enumeration | Uninterpreted)
    return make(Op.CAST, (number,), sort) if named else number


def plain(number: Number) -> Number:
    """A whole number as an int, so that it makes a term of sort Int."""
    return int(number) if number.denominator == 1 else number


def along(start: Number, step: Number, distance: Term) -> Term:
    """start + step * distance, with nothing idle in it."""
    start, step = plain(start), plain(step)
    if step != 1:
        distance = build(Op.NEG, distance) if step == -1 else build(Op.MUL, literal(step), distance)
    return build(Op.ADD, literal(start), distance) if start else distance
