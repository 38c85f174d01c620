"""Flat formulas as standard SMT-LIB 2."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from fractions import Fraction

from ..core.sorts import BOOL, INT, REAL, Basic, Enumeration, Sort
from ..core.terms import Function, Op, Role, Symbol, Term, subterms

_NAMES = {Op.EQ: "=", Op.IMPLIES: "=>", Op.IF: "ite", Op.NEG: "-"}
_GROWTH = {op: Function(f"real {op}", (REAL,), REAL) for op in (Op.EXP, Op.LOG)}
_LONGEST_INLINE = 200


class Script:
    """`text` declares and asserts the formulas; `show` gives more terms over the same names.

    The members of an enumeration are integers. With `numbered`, so are all other elements.
    """

    def __init__(
        self, formulas: Sequence[Term], shown: Sequence[Term] = (), *, numbered: bool = False
    ) -> None:
        self._numbered = numbered
        self._lines = ["(set-logic ALL)"]
        self.names: dict[Hashable, str] = {}
        self._texts: dict[Term, str] = {}
        terms = list(subterms(*formulas, *shown))
        self._uses = Counter(arg for term in terms for arg in term.args)
        self._bound = {term.ref for term in terms if term.op is Op.FORALL}
        for term in terms:
            if self._bound.isdisjoint(term.free):
                self._texts[term] = self._ground(term)
        self._lines += (f"(assert {self._texts[formula]})" for formula in formulas)
        self.text = "\n".join(self._lines) + "\n(check-sat)\n"

    def show(self, term: Term) -> str:
        return self._texts[term]

    def _ground(self, term: Term) -> str:
        text = self._spell(term, self._texts)
        if self._is_inline(term, text):
            return text
        name = f"t{len(self._lines)}"
        self._lines.append(f"(define-fun {name} () {self._sort(term.sort)} {text})")
        return name

    def _is_inline(self, term: Term, text: str) -> bool:
        return len(text) < (40 if self._uses[term] > 1 else _LONGEST_INLINE) or not term.args

    def _quantifier(self, root: Term) -> str:
        """Terms with bound variables are shared by `let`, inside the quantifier."""
        variables, body = [], root
        while body.op is Op.FORALL and body.ref not in variables:
            variables.append(body.ref)
            body = body.args[0]
        texts: dict[Term, str] = {}
        lets: list[str] = []
        for term in subterms(body, enter=lambda t: t.op is not Op.FORALL and t not in self._texts):
            text = self._texts.get(term) or self._spell(term, texts)
            if term not in self._texts and not self._is_inline(term, text):
                name = self._name(term, "s")
                lets.append(f"(let (({name} {text})) ")
                text = name
            texts[term] = text
        binders = " ".join(f"({self._name(v, v.name)} {self._sort(v.sort)})" for v in variables)
        return f"(forall ({binders}) {''.join(lets)}{texts[body]}{')' * len(lets)})"

    def _spell(self, term: Term, texts: dict[Term, str]) -> str:
        def args(*sorts: Sort) -> str:
            wanted = sorts if len(sorts) > 1 else sorts * len(term.args)
            return " ".join(
                _as(texts[a], a, sort) for a, sort in zip(term.args, wanted, strict=True)
            )

        op = term.op
        match op:
            case Op.VALUE:
                return _numeral(term.ref, term.sort)
            case Op.SYMBOL:
                return self._symbol(term.ref)
            case Op.FORALL:
                return self._quantifier(term)
            case Op.APPLY | Op.EXP | Op.LOG:
                function = _GROWTH.get(op, term.ref)
                name = self._declared(function, function.parameters, function.result)
                return f"({name} {args(*function.parameters)})" if term.args else name
            case Op.CAST:
                return texts[term.args[0]]
            case Op.IF:
                return f"(ite {args(BOOL, term.sort, term.sort)})"
            case Op.FLOOR:
                return _floor(term.args[0], texts)
            case Op.ABS:
                value, zero = args(term.sort), _numeral(0, term.sort)
                return f"(ite (< {value} {zero}) (- {value}) {value})"
            case Op.DIV if term.args[1].op is not Op.VALUE or not term.args[1].ref:
                divisor = _as(texts[term.args[1]], term.args[1], REAL)
                return f"(ite (= {divisor} 0.0) 0.0 (/ {args(REAL)}))"
            case Op.ADD | Op.AND | Op.OR if len(term.args) == 1:
                return args(term.sort)
        real = term.sort == REAL or any(arg.sort == REAL for arg in term.args)
        return f"({_NAMES.get(op, op)} {args(REAL if real else INT)})"

    def _symbol(self, symbol: Symbol) -> str:
        if symbol in self._bound:
            assert symbol.role is Role.BOUND
            return self._name(symbol, symbol.name)
        return self._declared(symbol, (), symbol.sort)

    def _declared(self, thing: Symbol | Function, parameters: Sequence[Sort], result: Sort) -> str:
        if thing not in self.names:
            signature = f"({' '.join(map(self._sort, parameters))}) {self._sort(result)}"
            self._lines.append(f"(declare-fun {self._name(thing, thing.name)} {signature})")
        return self.names[thing]

    def _sort(self, sort: Sort) -> str:
        if isinstance(sort, Basic):
            return sort.name
        if isinstance(sort, Enumeration) or self._numbered:
            return "Int"
        if sort not in self.names:
            self._lines.append(f"(declare-sort {self._name(sort, sort.name)} 0)")
        return self.names[sort]

    def _name(self, thing: Hashable, label: str) -> str:
        """A name that no other thing and nothing in SMT-LIB has."""
        if thing not in self.names:
            stem = "_".join(re.findall("[A-Za-z]+", label)) or "v"
            self.names[thing] = f"{stem[:40]}.{len(self.names)}"
        return self.names[thing]


def _as(text: str, term: Term, sort: Sort) -> str:
    if sort != REAL or term.sort != INT:
        return text
    return _numeral(term.ref, REAL) if term.op is Op.VALUE else f"(to_real {text})"


def _floor(inner: Term, texts: dict[Term, str]) -> str:
    if inner.sort == INT:
        return texts[inner]
    if inner.op is Op.DIV and all(arg.sort == INT and arg in texts for arg in inner.args):
        top, bottom = inner.args
        if bottom.op is Op.VALUE and bottom.ref > 0:
            return f"(div {texts[top]} {bottom.ref})"
    return f"(to_int {texts[inner]})"


def _numeral(value: bool | int | Fraction, sort: Sort) -> str:
    if sort == BOOL:
        return "true" if value else "false"
    if value < 0:
        return f"(- {_numeral(-value, sort)})"
    if value.denominator != 1:
        return f"(/ {value.numerator}.0 {value.denominator}.0)"
    return f"{value}.0" if sort == REAL else str(value)
