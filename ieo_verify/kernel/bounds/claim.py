"""A claim in the structure of a lower bound, and the checks that all the arguments need."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from dataclasses import replace

from ...core.evidence.bounds import LowerBound, Pattern, Question
from ...core.formulas import conjoin, disjoin, forall, implies
from ...core.shapes import Member, Shape, has_candidates, parts
from ...core.sorts import Sort
from ...core.spec import Spec
from ...core.terms import TRUE, Role, Symbol, Term
from ...core.traversal import substitute, symbols_of
from ..answers import Setting, identical, rules_out
from ..errors import require
from ..replay import admits, at, everywhere
from ..residual import settle
from ..vocabulary import Place, check_term
from .interpretation import Interpreter


class Claim:
    """Each check raises Rejected, or adds to `left` what the kernel could not enumerate."""

    def __init__(self, spec: Spec, low: Shape, high: Shape, bound: LowerBound) -> None:
        self.left = list(admits(replace(spec, assumptions=()), bound.structure, bound.base))
        self.structure, self._base = bound.structure, bound.base
        self._interpreter = meaning = Interpreter(bound.interpretation)
        self._assumptions = [(meaning.term(a.formula), a.text) for a in spec.assumptions]
        self.low = tuple(map(meaning.part, parts(low)))
        self.high = tuple(map(meaning.part, parts(high)))
        self._assumptions += ((guard, "that a function makes") for guard in meaning.guards)
        self.budgets = tuple(part.budget or 0 for part in self.high[1:])
        self.questions = bound.questions

    def world(
        self, pattern: Pattern, parameters: Collection[Symbol], asked: bool = False
    ) -> Setting:
        """With `asked` it may depend on the query, and is then good for High's answers only."""
        changes = {self._interpreter.symbol(symbol): term for symbol, term in pattern.items()}
        for symbol, term in changes.items():
            require(symbol.role in (Role.SECRET, Role.DECOY), f"{symbol.name} is not a secret")
            check_formula(term, symbol.sort, parameters, asked)
        return Setting(self._base, tuple(changes.items()))

    def always(self, condition: Term, formula: Term, complaint: str) -> None:
        """The formula holds at every query, for all parameters that meet the condition."""
        whole = everywhere(implies(condition, formula))
        self.left += settle(
            forall(symbols_of([whole], Role.BOUND), whole), self.structure, complaint
        )

    def admits(self, world: Setting, condition: Term = TRUE) -> None:
        for assumption, text in self._assumptions:
            formula = world.put(assumption)
            given = condition if symbols_of([formula], Role.BOUND) else TRUE
            self.always(given, formula, f"a world breaks the assumption {text}")

    def alike(self, part: int, one: Setting, two: Setting) -> Term:
        """This part of High answers the same in both worlds. The query stays free."""
        return conjoin(identical(member, one, two) for member in self.high[part].members)

    def apart(self, question: Question, one: Setting, two: Setting) -> Term:
        """No answer to the question is right in both worlds."""
        differs = disjoin(apart(member, one, two) for member in self.low[question.part].members)
        return at(substitute(differs, question.query), {})

    def check_questions(self, parameters: Collection[Symbol]) -> None:
        for part, query in self.questions:
            require(0 <= part < len(self.low), "a question is for no part of Low")
            for symbol, term in query.items():
                require(symbol.role is Role.QUERY, f"{symbol.name} is not a query variable")
                check_formula(term, symbol.sort, parameters)

    def afford_questions(self) -> None:
        """A part of Low gets them all before High is asked, or has an answer more than High."""
        late = {part for part, query in self.questions if any(t.free for t in query.values())}
        for part, count in Counter(question.part for question in self.questions).items():
            budget = self.low[part].budget
            fixed = budget is None or (part not in late and count <= budget)
            require(fixed or (budget or 0) > sum(self.budgets), "Low cannot afford its questions")


def apart(member: Member, one: Setting, two: Setting) -> Term:
    """Only for a set of candidates does it matter which of the worlds is the actual one."""
    back = [rules_out(member, two, one)] if has_candidates(member) else []
    return disjoin([rules_out(member, one, two), *back])


def check_formula(
    term: Term, sort: Sort | None, parameters: Collection[Symbol], asked: bool = False
) -> None:
    """A term over the parameters and, if `asked`, the query."""
    check_term(term, Place.STRUCTURE, sort)
    known = (symbol in parameters or (asked and symbol.role is Role.QUERY) for symbol in term.free)
    require(all(known), "a formula has a variable that nothing gives a value")


def check_parameters(parameters: Collection[Symbol]) -> None:
    names = Counter(symbol.name for symbol in parameters)
    require(names and max(names.values()) == 1, "the parameters need different names")
    require(all(symbol.role is Role.BOUND for symbol in parameters), "a parameter is not new")
