"""Terms and members in a structure where an uninterpreted sort has the values of another sort."""

from __future__ import annotations

from dataclasses import replace

from ...core.evidence.bounds import Interpretation
from ...core.shapes import Element, Like, Listed, Member, Part
from ...core.sorts import Sort, Uninterpreted
from ...core.terms import Function, Op, Symbol, Term, make, subterms
from ...core.traversal import substitute
from ...core.worlds import parameters_of
from ..errors import require
from ..vocabulary import Place, check_term


class Interpreter:
    """What it returns mentions none of the interpreted sorts, and no function on them."""

    def __init__(self, interpretation: Interpretation) -> None:
        self._sorts, self._functions = interpretation.sorts, interpretation.functions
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
                done[term] = substitute(self._functions[ref], given)
                continue
            if term.op in (Op.APPLY, Op.VALUE, Op.CAST):
                plain = all(each.sort not in self._sorts for each in (term, *term.args))
                require(plain, "a function on an interpreted sort has no meaning")
            ref = self.symbol(ref) if isinstance(ref, Symbol) else ref
            done[term] = make(term.op, args, self.sort(term.sort), ref)
        return done[root]

    def part(self, part: Part) -> Part:
        return replace(part, members=tuple(map(self._member, part.members)))

    def _member(self, member: Member) -> Member:
        match member:
            case Element(term):
                _, *rest = vars(member).values()
                return type(member)(self.term(term), *rest)
            case Listed(truths, decoys):
                return Listed(tuple(map(self.term, truths)), tuple(map(self.symbol, decoys)))
            case Like(variable, subject, condition):
                return Like(self.symbol(variable), self.term(subject), self.term(condition))
