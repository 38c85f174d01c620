"""Reading sorts, symbols, terms and values. All are resolved against the spec and type-checked."""

from __future__ import annotations

import re
from collections.abc import Mapping
from fractions import Fraction

from ..core.demands import demands
from ..core.evidence import Lemma
from ..core.roots import Root
from ..core.runs import from_entries, from_runs
from ..core.shapes import terms_of
from ..core.sorts import (
    BOOL,
    INT,
    REAL,
    Enumeration,
    Sort,
    Uninterpreted,
    Vector,
    alike,
    as_written,
    axes_of,
    widens,
)
from ..core.spec import Claim, Spec
from ..core.terms import HIDDEN, Op, Role, Symbol, Term, literal, make, subterms, var
from ..core.typecheck import is_well_sorted
from ..core.worlds import Structure, Value
from ..kernel.evaluate import evaluate
from ..language.limits import VECTOR_LENGTH
from ..logic.knowledge import twin
from .fields import Field

# The roles of the symbols that a certificate may bring with it. The rest must be the spec's own,
# or their twins in a second world. Which of them may stand where is for the kernel to say.
_LOCAL = frozenset(
    {Role.BOUND, Role.ANSWER, Role.UNKNOWN, Role.ARBITRARY, Role.CHOSEN, Role.LENGTH, Role.CELL}
)

_BASIC = {sort.name: sort for sort in (BOOL, INT, REAL)}
_VECTOR = re.compile(r"(Bool|Int|Real)\[([1-9][0-9]{0,8})\]")
_NUMERALS = frozenset({Op.VALUE, Op.ADD, Op.MUL, Op.DIV, Op.LOG, Op.EXP, Op.ROOT})

Sizes = Mapping[str, int | None]


class Vocabulary:
    """The tables of symbols and terms of one run, which the evidence refers to by position."""

    def __init__(self, spec: Spec, symbols: Field, terms: Field) -> None:
        self.spec = spec
        self._sorts: dict[str, Sort] = {**spec.sorts, **_BASIC, **_sized_vectors(spec)}
        self._declarations = symbols.items()
        self._terms: list[Term] = []
        for entry in terms.items():
            self._terms.append(self._built(entry))
        for entry in self._declarations:
            self._declared(entry)

    def symbol(self, field: Field, *roles: Role) -> Symbol:
        symbol = self._declared(field.entry_of(self._declarations, "symbol"))
        if roles and symbol.role not in roles:
            field.refuse(f"`{symbol.name}` has the role {symbol.role}, not {' or '.join(roles)}")
        return symbol

    def own(self, name: str, field: Field, *roles: Role) -> Symbol:
        """The spec's symbol of this name, which is the key of `field`."""
        symbol = self.spec.symbols.get(name)
        if symbol is None or symbol.role not in roles:
            field.refuse(f"the spec has no {' or '.join(roles)} of this name")
        return symbol

    def term(self, field: Field, sort: Sort | None = None) -> Term:
        term = field.entry_of(self._terms, "earlier term")
        if term.op is Op.SYMBOL and term.ref.role is Role.DECOYS:
            field.refuse("`decoys` are not one value")
        if sort is not None and not widens(term.sort, sort):
            field.refuse(f"expected a term of sort {sort.name}, found one of {term.sort.name}")
        return term

    def lemmas(self, field: Field) -> list[Lemma]:
        """Whether they follow is for the gate."""
        found: list[Lemma] = []
        for entry in field.items():
            rule, given, terms = entry.items(3)
            earlier = given.each(lambda each: each.entry_of(found, "earlier lemma"))
            found.append(Lemma(rule.text(), earlier, terms.each(self.term)))
        return found

    def value(self, field: Field, sort: Sort, sizes: Sizes) -> Value:
        match sort:
            case Vector() if isinstance(field.value, dict):
                return self._runs(field.record("runs")[0], sort)
            case Vector(item, length):
                return from_entries(self.value(each, item, sizes) for each in field.items(length))
            case Enumeration(name, members):
                return field.named_in({m: i for i, m in enumerate(members)}, f"member of {name}")
            case Uninterpreted(name):
                size = sizes.get(name, 1)
                if size is not None and not 0 <= field.integer() < size:
                    field.refuse(f"the elements of {name} are numbered from 0 to {size - 1}")
                return field.integer()
        if sort == REAL and isinstance(field.value, dict):
            term = self.term(field.record("term")[0], REAL)
            if any(t.op not in _NUMERALS or t.sort not in (INT, REAL) for t in subterms(term)):
                field.refuse("a number is made of fractions, +, *, /, log, exp and roots")
            return evaluate(term, Structure(), {})
        return field.flag() if sort == BOOL else field.integer() if sort == INT else field.number()

    def _runs(self, field: Field, sort: Vector) -> Value:
        runs = []
        for entry in field.items():
            first, length, step = entry.items(3)
            runs.append((self.value(first, sort.item, {}), length.natural(), step.integer()))
            if not length.natural():
                length.refuse("no run is empty")
            if step.integer() and type(runs[-1][0]) is not int:
                step.refuse("only a run of integers has a step")
        if sum(length for _, length, _ in runs) != sort.length:
            field.refuse(f"the lengths of the runs do not add up to {sort.length}")
        return from_runs(runs)

    def sort(self, field: Field) -> Sort:
        if vector := _VECTOR.fullmatch(field.text()):
            if int(vector[2]) > VECTOR_LENGTH:
                field.refuse(f"a vector has at most {VECTOR_LENGTH} entries")
            return Vector(_BASIC[vector[1]], int(vector[2]))
        return field.named_in(self._sorts, "sort")

    def _declared(self, field: Field) -> Symbol:
        if isinstance(field.value, str):
            return field.named_in(self.spec.symbols, "symbol")
        denying = ["denies"] * ("denies" in field.entries())
        name, sort, role, copy, *rest = field.record("name", "sort", "role", "copy", *denying)
        denied = rest[0].entry_of(self._terms, "earlier term") if rest else None
        symbol = Symbol(name.text(), self.sort(sort), role.member_of(Role), copy.integer(), denied)
        own = self.spec.symbols.get(symbol.name)
        # In a coupling, each call to High has a secret for each of its draws.
        drawn = self.spec.symbols.get(re.split("[#@]", symbol.name)[0])
        local = symbol.role in _LOCAL or (symbol.role is Role.SECRET and drawn and drawn.law)
        if not local and not (own and own.role in HIDDEN and symbol == twin(own)):
            role.refuse("only the spec may declare a symbol with this role")
        return symbol

    def _built(self, field: Field) -> Term:
        operation, stated, arguments, detail = field.items(4)
        op, sort = operation.member_of(Op), self.sort(stated)
        args = arguments.each(lambda each: each.entry_of(self._terms, "earlier term"))
        ref: object = None
        match op:
            case Op.VALUE:
                if isinstance(sort, Vector) or isinstance(detail.value, dict):
                    detail.refuse("expected a rational number, a truth value or an element")
                ref = literal(self.value(detail, sort, {sort.name: None}), sort).ref
            case Op.SYMBOL:
                ref = self.symbol(detail)
            case Op.FORALL:
                ref = self.symbol(detail, Role.BOUND)
            case Op.APPLY:
                ref = detail.named_in(self.spec.functions, "function")
            case Op.RUNS:
                ref = detail.each(lambda run: tuple(map(Field.integer, run.items(2))))
            case Op.ROOT:
                equations, near, radius, coordinate = detail.record(*Root._fields)
                ref = Root(
                    equations.each(lambda each: self.term(each, REAL)),
                    near.each(lambda each: Fraction(each.number())),
                    Fraction(radius.number()),
                    coordinate.natural(),
                )
            case Op.NAMED:
                ref, constant = detail.text(), detail.named_in(self.spec.constants, "constant")
                if [(arg.op, arg.ref) for arg in args] != [(Op.VALUE, constant)]:
                    detail.refuse(f"the spec gives this constant the value {constant}")
            case _:
                detail.confirm(None, "the format")
        # Version 1 gives lengths as numerals, where the spec may write them with a `const`.
        own = getattr(ref, "result", None) or getattr(ref, "sort", None)
        sort = own if own and op is not Op.FORALL and alike(own, sort) else sort
        if not is_well_sorted(op, args, sort, ref):
            given = ", ".join(arg.sort.name for arg in args[:8])
            field.refuse(f"`{op}` does not take ({given}) to {sort.name}")
        return make(op, args, sort, ref)


def _sized_vectors(spec: Spec) -> dict[str, Sort]:
    """Each sort of vectors that has a size of the spec's, by the way it is written."""
    sides = (side for claim in spec.claims for d in demands(claim) for side in (d.low, d.high))
    terms = [
        *terms_of(*dict.fromkeys(s.shape for s in sides)),
        *(a.formula for a in spec.assumptions),
    ]
    terms += terms_of(*(by for c in spec.claims if isinstance(c, Claim) for by in c.by or ()))
    terms += (condition.formula for condition in spec.conditions)
    sorts = {term.sort for term in subterms(*terms, *map(var, spec.symbols.values()))}
    sorts.update(sort for f in spec.functions.values() for sort in (*f.parameters, f.result))
    sorts.update(axis for sort in list(sorts) for axis in axes_of(sort) or ())
    sized = (sort for sort in sorts if isinstance(sort, Vector) and sort.size)
    return {as_written(s.of(item)): s.of(item) for s in sized for item in _BASIC.values()}
