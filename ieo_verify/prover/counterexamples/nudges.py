"""Pairs of plain worlds in which one scalar secret is nudged.

They need no solver, so they reach terms that are too deep or too nonlinear for one.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence

from ...core.sorts import BOOL, Enumeration, Sort, Uninterpreted, Vector, alike
from ...core.terms import Function, Op, Role, Symbol, Term, subterms, var
from ...core.traversal import functions_of, symbols_of
from ...core.worlds import Structure, Table, Value, parameters_of
from ...kernel.errors import Undecided
from ...kernel.evaluate import Valuation
from ...logic.knowledge import twin
from ...smt.read_model import Model

_NUMBERS = (0, 1, -1, 2)
_MOST_NUDGED = 6
_MOST_PROPOSED = 6


def nudges(differs: Term, agrees: Sequence[Term]) -> Iterator[Model]:
    """Models of all the formulas, but for quantifiers in `agrees` that cannot be enumerated."""
    quantified = {f for f in agrees if any(term.op is Op.FORALL for term in subterms(f))}

    def promising(model: Model) -> bool:
        valuation = Valuation(Structure(model.sizes, model.tables, model.values), model.values)
        for formula in (differs, *agrees):
            try:
                if not valuation.of(formula):
                    return False
            except Undecided:
                if formula not in quantified:
                    return False
        return True

    return itertools.islice(filter(promising, _models(differs, [differs, *agrees])), _MOST_PROPOSED)


def _models(differs: Term, formulas: Sequence[Term]) -> Iterator[Model]:
    symbols = symbols_of(formulas, Role.SECRET, Role.PUBLIC, Role.QUERY)
    secrets = [twin(symbol, 0) for symbol in symbols if symbol.role is Role.SECRET]
    own = (s for s in symbols_of([differs], Role.SECRET) if not isinstance(s.sort, Vector))
    nudged = list(dict.fromkeys(twin(symbol, 0) for symbol in own))[:_MOST_NUDGED]
    identities = {f: Table({}, var(s)) for f in functions_of(formulas) if (s := _passed_on(f))}
    for base, tables in itertools.product(_NUMBERS, [{}, identities] if identities else [{}]):
        for symbol, number in itertools.product(nudged, _NUMBERS):
            sizes = {symbol.sort.name: 2} if isinstance(symbol.sort, Uninterpreted) else {}
            values = {
                s: _value(base, s.sort, sizes) for s in (*symbols, *secrets, *map(twin, secrets))
            }
            values[twin(symbol)] = _value(number, symbol.sort, sizes)
            if values[twin(symbol)] != values[symbol]:
                yield Model(sizes, tables, values)


def _passed_on(function: Function) -> Symbol | None:
    return next((s for s in parameters_of(function) if alike(s.sort, function.result)), None)


def _value(number: int, sort: Sort, sizes: dict[str, int]) -> Value:
    match sort:
        case Vector():
            return (_value(number, sort.item, sizes),) * sort.length
        case Enumeration():
            return number % len(sort.members)
        case Uninterpreted():
            return number % sizes.get(sort.name, 1)
    return bool(number % 2) if sort == BOOL else number
