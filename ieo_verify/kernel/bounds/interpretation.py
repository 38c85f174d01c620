"""Terms and members in a structure where an uninterpreted sort has the values of another sort."""

from __future__ import annotations

from dataclasses import fields, replace

from ...core.evidence.bounds import Interpretation
from ...core.shapes import Element, Like, Listed, Member, Part
from ...core.sorts import BOOL, Sort, Uninterpreted
from ...core.terms import Function, Op, Role, Symbol, Term, make, subterms
from ...core.traversal import substitute
from ...core.worlds import parameters_of
from ..errors import require
from ..vocabulary import Place, check_term


class Interpreter:
    """What it returns mentions none of the interpreted sorts, and no function on them.

    Where a function starts with an `if` on the secrets alone, it takes the first branch. So what it
    returns holds in the worlds that meet the `guards`, which are those conditions.
    """

    def __init__(self, interpretation: Interpretation) -> None:
        self._sorts, self._functions = interpretation.sorts, interpretation.functions
        self.guards: dict[Term, None] = {}
        require(all(isinstance(s, Uninterpreted) for s in self._sorts), "a sort has its meaning")
        for function, body in self._functions.items():
            check_term(body, Place.STRUCTURE, self.sort(function.result))
            require(body.free <= set(self.parameters(function)), "a function reads a variable")

    def sort(self, sort: Sort) -> Sort:
        return self._sorts.get(sort, sort) if isinstance(sort, Uninterpreted) else sort

    def symbol(self, symbol: Symbol) -> Symbol:
        """Under a name that no spec has, so that no two variables become one."""
        if symbol.sort not in self._sorts:
            return symbol
        return replace(
            symbol, name=f"{symbol.name}: {symbol.sort.name}", sort=self.sort(symbol.sort)
        )

    def parameters(self, function: Function) -> tuple[Symbol, ...]:
        return tuple(map(self.symbol, parameters_of(function)))

    def term(self, root: Term) -> Term:
        done: dict[Term, Term] = {}
        for term in subterms(root):
            args, ref = tuple(done[arg] for arg in term.args), term.ref
            if term.op is Op.APPLY and ref in self._functions:
                given = dict(zip(self.parameters(ref), args, strict=True))
                done[term] = self._guarded(substitute(self._functions[ref], given))
                continue
            if term.op in (Op.APPLY, Op.VALUE, Op.CAST):
                plain = all(each.sort not in self._sorts for each in (term, *term.args))
                require(plain, "a function on an interpreted sort has no meaning")
            ref = self.symbol(ref) if isinstance(ref, Symbol) else ref
            done[term] = make(term.op, args, self.sort(term.sort), ref)
        return done[root]

    def _guarded(self, value: Term) -> Term:
        if value.op is not Op.IF or not (guard := value.args[0]).free or guard.sort != BOOL:
            return value
        if any(symbol.role is not Role.SECRET for symbol in guard.free):
            return value
        self.guards[guard] = None
        return value.args[1] if value.args[1].sort == value.sort else value

    def part(self, part: Part) -> Part:
        return replace(part, members=tuple(map(self._member, part.members)))

    def _member(self, member: Member) -> Member:
        match member:
            case Element(term):
                _, *rest = (getattr(member, field.name) for field in fields(member))
                return type(member)(self.term(term), *rest)
            case Listed(truths, decoys):
                return Listed(tuple(map(self.term, truths)), tuple(map(self.symbol, decoys)))
            case Like(variable, subject, condition):
                return Like(self.symbol(variable), self.term(subject), self.term(condition))
