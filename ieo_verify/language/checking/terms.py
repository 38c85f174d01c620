"""Typing the expressions that stand for values."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from itertools import groupby
from typing import NamedTuple

from ...core.errors import InputError
from ...core.formulas import conjoin, conjuncts, forall
from ...core.operations import TRANSCENDENTAL
from ...core.shapes import Member
from ...core.sorts import (
    BOOL,
    INT,
    REAL,
    Basic,
    Enumeration,
    Size,
    Sort,
    Uninterpreted,
    Vector,
    item_of,
    matrix,
)
from ...core.spec import Definition, Oracle
from ...core.terms import (
    TRUE,
    Function,
    Op,
    Role,
    Symbol,
    Term,
    apply,
    build,
    is_vector,
    literal,
    subterms,
    var,
)
from ...core.traversal import symbols_of
from ...core.worlds import arbitrary
from .. import limits
from ..builtins import NAMES, BuiltIn, Constant
from ..reading.syntax import Node, Statement, quoted
from .constants import Number, numeral
from .operators import WrongArgument, a, built_in, call, operate, pass_to
from .scope import RESERVED, Meaning, Namespace, check_unreserved, kind_of

_OPERATORS = {
    "implies": Op.IMPLIES,
    "or": Op.OR,
    "and": Op.AND,
    "not": Op.NOT,
    "negative": Op.NEG,
}
_INEXACT = TRANSCENDENTAL | {Op.APPLY}


class Need(NamedTuple):
    """What must hold of a parameter, at every entry. `fault` has a gap for "is" or "may be"."""

    formula: Term
    site: Node
    fault: str
    hint: str


class Typer:
    """Types the parts of one statement. `sites` and `members` say where each was written."""

    def __init__(self, scope: Namespace, statement: Statement, bundled: bool = False) -> None:
        self.scope, self.statement, self.bundled = scope, statement, bundled
        self.error, self.quote = statement.error, statement.quote
        self.bound: dict[str, Symbol] = {}
        self.sites: dict[Term, Node] = {}
        self.members: dict[Member, Node] = {}
        self.in_witness = False  # after `by`
        self.formulas: list[Term] = []  # what it assumes, and other terms that must make sense
        self.needs: list[Need] = []

    def meaning(self, name: Node, *, called: bool = False) -> Meaning:
        word = name.word
        if word in self.bound:
            return self.bound[word]
        return self.scope.find(self.statement, name, self.bound, called=called)

    @contextmanager
    def binding(self, symbols: Sequence[Symbol]) -> Iterator[None]:
        outer = self.bound
        self.bound = outer | {symbol.name: symbol for symbol in symbols}
        try:
            yield
        finally:
            self.bound = outer

    def variables(self, node: Node) -> tuple[Symbol, ...]:
        """The bound variables that `a, b: Real, k: Int` introduces."""
        found: dict[str, Symbol] = {}
        for typed in node.children:
            sort = self.sort(typed.children[-1])
            for name in typed.children[:-1]:
                check_unreserved(self.statement, name)
                if name.word in found:
                    raise self.error(name, f"{quoted(name.word)} is bound twice", "rename one")
                found[name.word] = Symbol(name.word, sort, Role.BOUND)
        return tuple(found.values())

    def keys(self, node: Node) -> tuple[Term, ...]:
        """Those of a fixed draw, or of a family of cells."""
        terms = tuple(map(self.term, node.children))
        for child, term in zip(node.children, terms, strict=True):
            if term.secret or term.hard:
                message = f"a key is made of queries and public values; {self.quote(child)} is not"
                raise self.error(child, message, "for one value at each input, write `(x)`")
        self.formulas += terms
        return terms

    def refuse_chance(self, node: Node, terms: Iterable[Term], where: str) -> None:
        """For places that speak of a world alone, and of no call."""
        for symbol in symbols_of(terms, Role.DRAW, Role.CELL):
            kind = "draw" if symbol.role is Role.DRAW else "cell"
            message = f"the {kind} {quoted(symbol.name)} cannot stand in {where}"
            raise self.error(node, message, "it has a value only in a call: use it inside `[ ]`")

    def sort(self, node: Node) -> Sort:
        name, *size = node.children
        # A bound variable hides no sort: the two are never expected in one place.
        sort = self.scope.find(self.statement, name)
        if not isinstance(sort, Basic | Uninterpreted | Enumeration):
            hint = "a sort is Bool, Int, Real, a vector of these, or declared by `sort` or `enum`"
            raise self.error(name, f"{quoted(name.word)} is {kind_of(sort)}, not a sort", hint)
        if not size:
            return sort
        if not isinstance(sort, Basic):
            hint = f"for a family of {sort.name}, declare `fn f(Int) -> {sort.name}`"
            raise self.error(name, "a vector's entries are Bool, Int or Real", hint)
        if size[2:]:
            hint = "a matrix is `Real[rows, columns]`; for more, declare `fn f(Int) -> Real[m, n]`"
            raise self.error(size[2], "a sort has at most two axes", hint)
        axes = list(map(self._axis, size))
        whole = matrix(sort, *axes) if axes[1:] else axes[0].of(sort)
        self._check_length(node, whole.length)
        return whole

    def _axis(self, node: Node) -> Vector:
        length, constants = self._length(node), self.constants_in(node)
        return Vector(
            INT, length, Size(self.statement.spell(node), constants) if constants else None
        )

    def _length(self, node: Node) -> int:
        term, refused = self.term(node), self.scope.refused_lengths
        if term in refused:
            raise InputError()  # one bad `const` is one error, however many vectors it sizes
        if term.op is Op.NAMED:
            refused.add(term)
        length = self.count(node, "a vector's length", 1)
        self._check_length(node, length)
        refused.discard(term)
        return length

    def _check_length(self, node: Node, length: int) -> None:
        if length > limits.VECTOR_LENGTH:
            message = f"this vector is longer than the limit of {limits.VECTOR_LENGTH:,} entries"
            raise self.error(node, message, "for data that is never indexed, declare a `sort`")

    def _known(self, kind: Constant, node: Node) -> Term | Vector:
        if kind is not Constant.DIGITS:
            like = self._axis(node)
            if kind is Constant.COUNT and like.length > limits.RANKS:
                message = f"this is more than the limit of {limits.RANKS:,} ranks"
                raise self.error(node, message, "`argsort` gives them all")
            return like
        value = self.constant(node, "the number of digits")
        if value.denominator != 1 or not -limits.DIGITS < value < limits.DIGITS:
            message = f"the number of digits is a whole number, within {limits.DIGITS - 1} of 0"
            raise self.error(node, message, "`round(a, 2)` keeps two decimals")
        return self.term(node)

    def constant(self, node: Node, what: str) -> Number:
        term = self.term(node)
        value = self.scope.constants.value(term)
        if value is not None and term.sort in (INT, REAL):
            return int(value) if term.sort == INT else Fraction(value)
        varies = (t.free or t.op in _INEXACT or is_vector(t) for t in subterms(term))
        if term.sort not in (INT, REAL) or any(varies):
            hint = "use numerals, `const` names and arithmetic"
            raise self.error(node, f"{what} is a constant number; {self.quote(node)} is not", hint)
        divisors = (each.args[1] for each in subterms(term) if each.op is Op.DIV)
        if any(self.scope.constants.value(divisor) == 0 for divisor in divisors):
            raise self.error(node, f"{self.quote(node)} divides by zero", "change the divisor")
        raise self._too_many_digits(node)

    def count(self, node: Node, what: str, least: int) -> int:
        value = self.constant(node, what)
        if value.denominator != 1 or value < least:
            message = f"{what} is a whole number, {least} or more; this is {quoted(str(value))}"
            raise self.error(node, message, "change it here, or in the `const` that it comes from")
        return int(value)

    def constants_in(self, node: Node) -> tuple[str, ...]:
        """Each `const` that a number comes from."""
        return tuple(sorted({t.ref for t in subterms(self.term(node)) if t.op is Op.NAMED}))

    def formula(self, node: Node, what: str) -> Term:
        """A vector of truths says that each of them holds."""
        term = self.term(node)
        if item_of(term.sort) != BOOL:
            message = f"{what} is a Bool, but {self._is(node, term)}"
            raise self.error(node, message, "make it a comparison")
        if term.sort == BOOL:
            return term
        return conjoin(p if p.sort == BOOL else build(Op.EQ, p, TRUE) for p in conjuncts(term))

    def term(self, node: Node) -> Term:
        match node.kind:
            case "name":
                return self._name(node)
            case "number":
                number = numeral(node.word)
                if number is None:
                    raise self._too_many_digits(node)
                return literal(number)
            case "call":
                return self._call(node)
            case "arithmetic":
                return self._arithmetic(node)
            case "index":
                return self._index(node)
            case "if":
                return self._choice(node)
            case "forall":
                return self._forall(node)
            case "comparison" if len(node.tokens) > 1:
                hint = "join them with `and`, as in `a < b and b < c`"
                raise self.error(node.tokens[1], "comparisons cannot be chained", hint)
            case "comparison":
                op = Op(node.word)
            case kind if kind in _OPERATORS:
                op = _OPERATORS[kind]
            case kind:
                hint = "a shape stands in an oracle or a claim, or inside `[ ]`"
                hint = "between conditions, write `and`" if kind == "both" else hint
                raise self.error(node, f"{self.quote(node)} is a shape, not a term", hint)
        return self._operate(op, node, node.children, list(map(self.term, node.children)))

    def _name(self, node: Node) -> Term:
        meaning, shown = self.meaning(node), quoted(node.word)
        match meaning:
            case Term():
                return meaning
            case Symbol(role=Role.DECOY) if self.statement.node.kind != "assumption":
                message = (
                    f"the decoy {shown} stands only directly in an unordered set, or in `assume`"
                )
                raise self.error(node, message, f"list it beside the truth: `{{t, {node.word}}}`")
            case Symbol(role=Role.DECOYS):
                hint = f"write `{{t, {node.word}}}`; an assumption can speak of a single `decoy`"
                message = f"the decoys {shown} stand only directly in an unordered set"
                raise self.error(node, message, hint)
            case Symbol():
                return var(meaning)
            case Definition(parameters=()):
                return meaning.body
            case Function(parameters=()):
                return apply(meaning)
            case Definition() | Function():
                raise self.error(node, f"{shown} needs arguments", f"call it: `{node.word}(...)`")
        hint = f"declare a value of it, as in `secret s: {node.word}`"
        hint = "to name a term, use `def`" if isinstance(meaning, Oracle) else hint
        raise self.error(node, f"{shown} is {kind_of(meaning)}, not a term", hint)

    def _call(self, node: Node) -> Term:
        name, *operands = node.children
        word = name.word
        # A user's own `argsort` must not change what a bundled library means.
        declared = word in self.scope.names or word in (self.scope.doubtful or ())
        own = word in self.bound or (declared and word not in RESERVED and not self.bundled)
        if word == "any" and self.in_witness and not own:
            return self._any(node)
        callee = None if word in NAMES and not own else self.meaning(name, called=True)
        if callee is not None and not isinstance(callee, Function | Definition):
            hint = "to multiply, write `*`; to pick an entry, write `v[i]`"
            hint = f"your `{word}` hides the built-in one: rename it" if word in NAMES else hint
            raise self.error(name, f"{quoted(word)} is {kind_of(callee)}, not a function", hint)
        args = list(map(self.term, operands))
        try:
            if callee is None:
                term = self._built_in(node, built_in(word, len(args)), args)
            elif isinstance(callee, Function):
                term = apply(callee, *pass_to(word, callee.parameters, args))
            else:
                sorts = [parameter.sort for parameter in callee.parameters]
                term = self.scope.expansion.call(callee, pass_to(word, sorts, args))
        except WrongArgument as misfit:
            if misfit.position is None:
                message = f"{quoted(word)} takes {misfit.wanted}, not {len(args)}"
                raise self.error(node, message, misfit.hint) from None
            raise self._misfit(misfit, operands, args) from None
        self.sites.setdefault(term, node)
        return self.scope.expansion.hold(term)

    def _any(self, node: Node) -> Term:
        operands = node.children[1:]
        named = [each.kind for each in operands] == ["name"]
        sort = self.scope.find(self.statement, operands[0]) if named else None
        if not isinstance(sort, Uninterpreted):
            raise self.error(node, "`any` takes the name of a `sort`", "write `any(Input)`")
        return arbitrary(sort)

    def _built_in(self, node: Node, callee: BuiltIn, args: list[Term]) -> Term:
        count = len(args) - len(callee.then)
        constants = list(map(self._known, callee.then, node.children[1 + count :]))
        term = call(callee, args[:count], constants)
        self._check_length(node, term.sort.length if isinstance(term.sort, Vector) else 1)
        self.scope.expansion.spend(len(term.args) // 4)
        return term

    def _index(self, node: Node) -> Term:
        """`W[i, j]` is `W[i][j]`."""
        whole, *places = node.children
        term = self.term(whole)
        if isinstance(term.sort, Vector) and len(places) > len(term.sort.lengths):
            message = f"there are {len(places)} indices, but {self._is(whole, term)}"
            raise self.error(whole, message, "for several entries, write `v[vector(i, j)]`")
        for place in places:
            term = self._operate(Op.INDEX, node, (whole, place), [term, self.term(place)])
        return term

    def _arithmetic(self, node: Node) -> Term:
        """From left to right. A run of `+` is one term."""
        first, *rest = node.children
        term = self.term(first)
        for sign, run in groupby(zip(node.tokens, rest, strict=True), lambda pair: pair[0].value):
            nodes = [operand for _, operand in run]
            for operands in [nodes] if sign == "+" else [[operand] for operand in nodes]:
                whole = node._replace(end=operands[-1].end, children=(first, *operands))
                site = operands[0] if sign == "/" else whole
                args = [term, *map(self.term, operands)]
                term, first = self._operate(Op(sign), site, whole.children, args), whole
        return term

    def _choice(self, node: Node) -> Term:
        """A run of `else if`, which may be as long as a table of classes."""
        cases = []
        while node.kind == "if":
            cases.append((node, self.term(node.children[0]), self.term(node.children[1])))
            node = node.children[2]
        term = self.term(node)
        for case, condition, value in reversed(cases):
            term = self._operate(Op.IF, case, case.children, [condition, value, term])
        return term

    def _forall(self, node: Node) -> Term:
        symbols = self.variables(node.children[0])
        if len(symbols) > limits.NESTING:
            message = f"`forall` binds more than the limit of {limits.NESTING} variables"
            raise self.error(node.children[0], message, "quantify over a vector")
        with self.binding(symbols):
            body = self.formula(node.children[1], "the body of `forall`")
        return self.scope.expansion.check_quantifiers(forall(symbols, body))

    def _operate(self, op: Op, site: Node, operands: Sequence[Node], args: list[Term]) -> Term:
        try:
            term = operate(op, args)
        except WrongArgument as misfit:
            raise self._misfit(misfit, operands, args) from None
        self.sites.setdefault(term, site)
        return self.scope.expansion.hold(term)

    def _misfit(
        self, misfit: WrongArgument, operands: Sequence[Node], args: list[Term]
    ) -> InputError:
        node, term = operands[misfit.position or 0], args[misfit.position or 0]
        return self.error(node, f"{misfit.wanted}, but {self._is(node, term)}", misfit.hint)

    def _is(self, node: Node, term: Term) -> str:
        return f"{self.quote(node)} is {a(term.sort)}"

    def _too_many_digits(self, node: Node) -> InputError:
        message = f"this number has more than the limit of {limits.DIGITS:,} digits"
        return self.error(node, message, "for a value that is only known to exist, use `public`")
