"""Flat formulas as standard SMT-LIB 2."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from fractions import Fraction

from ..core.sorts import BOOL, INT, REAL, Basic, Enumeration, Sort, Vector
from ..core.terms import Op, Role, Term, is_vector, subterms, var
from ..core.traversal import symbols_of
from .flatten import TooLarge

_NAMES = {Op.EQ: "=", Op.NE: "distinct", Op.IMPLIES: "=>", Op.NEG: "-"}
_OPAQUE = frozenset({Op.SYMBOL, Op.APPLY, Op.HAS, Op.EXP, Op.LOG, Op.FORALL})
_LONGEST_INLINE = 200


class Script:
    """`text` declares and asserts the formulas; `show` gives more terms over the same names.

    A term with a vector in it is an uninterpreted function of its scalars, and so is a `forall`
    unless `quantified`. The members of an enumeration are integers. With `numbered`, which is for
    finding models, so are all other elements.
    """

    def __init__(
        self,
        formulas: Sequence[Term],
        shown: Sequence[Term] = (),
        *,
        quantified: bool = False,
        numbered: bool = False,
    ) -> None:
        self._quantified, self._numbered = quantified, numbered
        self._lines = ["(set-logic ALL)"]
        self.names: dict[Hashable, str] = {}
        self.functions: dict[Hashable, str] = {}  # the name that each Function got
        self._texts: dict[Term, str] = {}
        terms = list(subterms(*formulas, *shown, enter=self._enters))
        self._uses = Counter(arg for term in terms for arg in term.args)
        self._bound = dict.fromkeys(t.ref for t in terms if t.op is Op.FORALL and quantified)
        for term in terms:
            if self._bound.keys().isdisjoint(term.free) and not is_vector(term):
                self._texts[term] = self._ground(term)
        self._lines += (f"(assert {self._texts[formula]})" for formula in formulas)
        self.text = "\n".join(self._lines) + "\n(check-sat)\n"

    def _enters(self, term: Term) -> bool:
        if term.op is Op.FORALL:
            return self._quantified
        return term.op in (Op.APPLY, Op.VECTOR, Op.RUNS) or not is_vector(term)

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
        if any(isinstance(variable.sort, Vector | Enumeration) for variable in variables):
            raise TooLarge  # a solver has no sort with just their values
        texts = {var(bound): self._name(bound, bound.name) for bound in self._bound}
        lets: list[str] = []

        def enter(term: Term) -> bool:
            return term.op is not Op.FORALL and term not in self._texts and self._enters(term)

        for term in subterms(body, enter=enter):
            if term not in texts and not is_vector(term):
                text = self._texts.get(term) or self._spell(term, texts)
                if term not in self._texts and not self._is_inline(term, text):
                    lets.append(f"(let (({self._name(term, 's')} {text})) ")
                    text = self.names[term]
                texts[term] = text
        binders = " ".join(f"({self.names[v]} {self._sort(v.sort)})" for v in variables)
        return f"(forall ({binders}) {''.join(lets)}{texts[body]}{')' * len(lets)})"

    def _spell(self, term: Term, texts: dict[Term, str]) -> str:
        def args(*sorts: Sort) -> str:
            wanted = sorts if len(sorts) > 1 else sorts * len(term.args)
            return " ".join(_as(texts[a], a, s) for a, s in zip(term.args, wanted, strict=True))

        op = term.op
        match op:
            case Op.FORALL if self._quantified:
                return self._quantifier(term)
            case _ if op in _OPAQUE or any(map(is_vector, term.args)):
                return self._opaque(term, texts)
            case Op.VALUE:
                return _numeral(term.ref, term.sort)
            case Op.CAST | Op.NAMED:
                return args(term.sort)
            case Op.IF:
                return f"(ite {args(BOOL, term.sort, term.sort)})"
            case Op.FLOOR:
                return _floor(term.args[0], texts)
            case Op.ABS:
                value, zero = args(term.sort), _numeral(0, term.sort)
                return f"(ite (< {value} {zero}) (- {value}) {value})"
            case Op.DIV if term.args[1].op is not Op.VALUE or not term.args[1].ref:
                top, divisor = (_as(texts[arg], arg, REAL) for arg in term.args)
                return f"(* {top} (ite (= {divisor} 0.0) 0.0 (/ 1.0 {divisor})))"
            case Op.AND | Op.OR if len(term.args) == 1:
                return args(BOOL)
        real = term.sort == REAL or any(arg.sort == REAL for arg in term.args)
        return f"({_NAMES.get(op, op)} {args(REAL if real else INT)})"

    def _opaque(self, root: Term, texts: dict[Term, str]) -> str:
        """One function for all terms that differ in their scalars alone."""
        scalars: list[Term] = []

        def outline(term: Term) -> Hashable:
            is_set = term.op is Op.SYMBOL and term.ref.role is Role.DECOYS
            if term is not root and not is_vector(term) and not is_set:
                scalars.append(term)
                return None
            indexed = root.op is Op.INDEX and term is root.args[0] and term.op is Op.APPLY
            listed = term.op in (Op.VECTOR, Op.RUNS)
            if term.op is not Op.FORALL and (term is root or indexed or listed):
                return term.op, term.ref, tuple(map(outline, term.args))
            scalars.extend(var(s) for s in symbols_of([term]) if s in self._bound)
            return term

        form = outline(root)
        # An Int may stand for a Real in one application and not in another.
        wide = [REAL if each.sort == INT else each.sort for each in scalars]
        if root.op in (Op.INDEX, Op.RANK):
            wide[-1] = INT
        key, head = (form, root.sort, *wide), root.args[0] if root.op is Op.INDEX else root
        if key not in self.names:
            signature = f"({' '.join(map(self._sort, wide))}) {self._sort(root.sort)}"
            name = self.functions[head.ref] = self._name(key, getattr(head.ref, "name", head.op))
            self._lines.append(f"(declare-fun {name} {signature})")
        passed = [_as(texts[each], each, sort) for each, sort in zip(scalars, wide, strict=True)]
        return f"({self.names[key]} {' '.join(passed)})" if passed else self.names[key]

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
    if inner.op is Op.DIV and all(arg.sort == INT for arg in inner.args):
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
