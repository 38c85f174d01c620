"""Whether real objects meet a spec's assumptions, as far as samples can tell."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from torch import nn

from ...core import formulas, terms, traversal
from ...core.sorts import Sort, Uninterpreted
from ...core.spec import Assumption
from ...core.terms import Op, Role, Symbol, Term
from ...core.worlds import Structure
from ...kernel.evaluate import constant
from ...smt.solving import solve
from ..tensors.compiler import compile_terms, unrolled, values_of
from .binding import Binding
from .probes import elements, queries

_QUERIES = 32


def broken(binding: Binding, assumptions: Iterable[Assumption]) -> tuple[Assumption, ...]:
    """Those that are false of the binding, by more than rounding, on a sample of each sort."""
    return tuple(each for each in assumptions if not _holds(binding, each.formula))


def _holds(binding: Binding, formula: Term) -> bool:
    values: dict[Symbol, Any] = {}
    sampled: dict[Sort, list[Term]] = {}

    def instances(sort: Sort) -> Sequence[Term]:
        if sort not in sampled:
            sampled[sort] = [constant(value, sort) for value in values_of(sort) or ()]
            for column in () if sampled[sort] else elements(binding, sort, 3):
                symbol = Symbol("sample", sort, Role.ANSWER, len(values))
                values[symbol] = column
                sampled[sort].append(terms.var(symbol))
        return sampled[sort]

    program = compile_terms([unrolled(formula, instances)], binding.interpretation)
    program = program.given(values | binding.columns(program.symbols))
    slack = max(binding.interpretation.slack, 1e-4)  # the networks may be float32 in any case
    batches = queries(binding, program.symbols, _QUERIES if program.symbols else 1, False)
    return all((program.run(query)[0] | program.run(query, slack)[0]).all() for _, query in batches)


def suited(binding: Binding, assumptions: Sequence[Assumption], own: bool) -> Binding:
    """The binding, with its stand-ins changed where that makes these assumptions true.

    Unless the network is the user's `own`, it may get a softmax, for specs about probabilities.
    """
    arithmetic = [a.formula for a in binding.spec.assumptions if _is_arithmetic(a.formula)]
    if not all(_holds(binding, formula) for formula in arithmetic):
        symbols = traversal.symbols_of(arithmetic)
        if all(symbol.name in binding.stand_ins for symbol in symbols):
            found = solve(formulas.conjoin(arithmetic), symbols, {}, Structure()) or {}
            binding = binding.with_names({symbol.name: value for symbol, value in found.items()})
    theta = binding.roles.theta
    if not own and theta is not None and broken(binding, assumptions):
        network = nn.Sequential(binding.value(theta.name), nn.Softmax(1))
        normalised = binding.with_names({theta.name: network})
        if not broken(normalised, assumptions):
            return normalised
    return binding


def _is_arithmetic(formula: Term) -> bool:
    return not any(
        term.op in (Op.APPLY, Op.FORALL)
        or isinstance(term.sort, Uninterpreted)
        or (term.op is Op.SYMBOL and term.ref.role is Role.QUERY)
        for term in terms.subterms(formula)
    )
