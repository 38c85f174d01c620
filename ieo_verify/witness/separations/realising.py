"""Real networks, data sets, trainers and defenses for the kernel's two abstract worlds.

Each abstract element becomes one real object. The input space is cut into one slab for each
abstract input, and every function reads an input only through its slab. So the real worlds
repeat the abstract ones at every real input, and the kernel's replay carries over.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import torch
from torch import nn

from ...core.evidence import Counterexample
from ...core.shapes import Element, Like, Member
from ...core.sorts import REAL, Sort, Uninterpreted, Vector, alike
from ...core.terms import Function, Op, Role, Symbol, Term, subterms
from ...core.traversal import functions_of, symbols_of
from ...core.worlds import Table, Value, World, default, parameters_of, value_in
from ...kernel.evaluate import Valuation
from ..targets import networks, standins, tables
from ..targets.binding import Binding
from ..targets.roles import NETWORK_KINDS
from ..targets.surgery import linear
from ..targets.training import Defense
from ..tensors.columns import Column, equal
from ..tensors.compiler import Program, compile_terms, values_of

_MOST_ELEMENTS = 64
_BUILT_IN = ("forward", "arch", "loss", "optimizer", "fit", "preprocess", "detects", "is_defended")
"""The roles whose tables go into the objects themselves, and which keep their usual meaning."""


class Unrealisable(Exception):
    """Why these abstract worlds cannot be built."""


class Realisation:
    """`used` are the terms that the real worlds must follow."""

    def __init__(self, binding: Binding, evidence: Counterexample, used: Sequence[Term]) -> None:
        self.binding, self.evidence, self.roles = binding, evidence, binding.roles
        self.valuation = Valuation(evidence.structure, {})
        self.symbols = symbols_of(used, Role.SECRET, Role.DECOY, Role.DECOYS, Role.PUBLIC)
        self.functions = functions_of(used)
        self.objects: dict[Sort, list[Any]] = {}
        for function in self.functions:
            kinds = map(self.roles.kinds.get, function.parameters)
            is_open = function not in self.roles.functions
            if function.name in binding.given or (is_open and NETWORK_KINDS.intersection(kinds)):
                raise Unrealisable(f"a table cannot stand for the real `{function.name}`")
        if isinstance(self.roles.inputs, Vector) and self.roles.forward in self.functions:
            raise Unrealisable("the spec's inputs are numbers, which no table covers")
        count = self.size(self.roles.inputs) if isinstance(self.roles.inputs, Uninterpreted) else 1
        # The slabs are cut along the first entry.
        ends = binding.target.domain
        low, high = (float(e.flatten()[0]) if isinstance(e, torch.Tensor) else e for e in ends)
        if not math.isfinite(high - low):
            low = max(low, min(0, high - count))
            high = low + count
        self.middles = [low + (high - low) * (i + 0.25) / count for i in range(count)]
        self.edges = tuple(low + (high - low) * (i - 0.25) / count for i in range(1, count))

    def worlds(self) -> tuple[Binding, Binding]:
        shared = {f.name: self.lookup(f) for f in self.functions if not self.roles.is_fixed(f)}
        base = replace(self.binding, given=shared)
        first, second = (
            base.with_names({symbol.name: self.value(symbol, world) for symbol in self.symbols})
            for world in (self.evidence.actual, self.evidence.other)
        )
        return first, second

    def column(self, value: Value, sort: Sort) -> Column:
        return self.binding.interpretation.column(self.real(value, sort), sort)

    def size(self, sort: Sort) -> int:
        size = self.evidence.structure.sizes.get(sort.name, 1)
        if size is None or size > _MOST_ELEMENTS:
            raise Unrealisable(f"the refutation needs too many values of {sort.name}")
        return size

    def value(self, symbol: Symbol, world: World) -> Any:
        given = value_in(
            self.evidence.structure.publics if symbol.role is Role.PUBLIC else world, symbol
        )
        if symbol.role is Role.DECOYS:
            return [self.real(each, symbol.sort) for each in given]
        return self.real(given, symbol.sort)

    def real(self, value: Value, sort: Sort) -> Any:
        if isinstance(sort, Uninterpreted):
            return self.elements(sort)[value]
        return self.binding.interpretation.column(value, sort)[0]

    def elements(self, sort: Sort) -> list[Any]:
        if sort not in self.objects:
            self.objects[sort] = [self.element(sort, i) for i in range(self.size(sort))]
        return self.objects[sort]

    def table(self, role: str, *arguments: Value) -> Value:
        """The abstract value of a function that the terms use, or else None."""
        function = self.roles.function(role)
        return self.valuation.call(function, arguments) if function in self.functions else None

    def element(self, sort: Sort, number: int) -> Any:
        kind = self.roles.kinds.get(sort)
        match kind:
            case "Input":
                x = self.binding.target.x[0].clone(memory_format=torch.contiguous_format)
                if self.edges:
                    x.view(-1)[0] = self.middles[number]
                return x
            case "Params":
                return self.network(number, self.table("arch", number) or 0)
            case "Arch":
                return networks.arch(self.network(0, number))
            case "Trainer":
                return self.trainer(sort, number)
            case "Defense":
                return self.defense(number)
            case _ if kind in NETWORK_KINDS:
                raise Unrealisable(f"no network is built from a table of {sort.name}")
        return self.binding.sample(sort, number)

    def network(self, number: int, spare: int) -> nn.Module:
        """One hidden unit for each slab, and idle ones that set the architecture."""
        target, cells = self.binding.target, len(self.middles)
        scores = [self.table("forward", number, i) or [0] * target.classes for i in range(cells)]
        output = torch.zeros(target.classes, cells + 1 + spare, dtype=torch.float64)
        output[:, :cells] = torch.tensor(
            [list(map(float, s)) for s in scores], dtype=torch.float64
        ).T
        bias = torch.zeros(cells + 1 + spare, dtype=torch.float64)
        bias[cells] = number  # tells apart networks that compute the same function
        if self.edges:
            first: nn.Module = tables.Cells(self.edges)
            weight = torch.eye(len(bias), cells, dtype=torch.float64)
        else:
            first, weight = nn.Flatten(), bias.new_zeros(len(bias), target.x[0].numel())
            bias[0] = 1
            if not target.x.is_floating_point():
                first, weight = tables.Cells(()), weight[:, :1]
        layers = first, linear(weight, bias), nn.ReLU(), linear(output)
        return nn.Sequential(*layers).to(target.device).eval()

    def trainer(self, sort: Sort, number: int) -> Any:
        chosen = [self.table(role, number) or 0 for role in ("loss", "optimizer")]
        if max(chosen) > 1:
            raise Unrealisable("the refutation needs more than two losses or optimizers")
        trainer = self.binding.sample(sort, 4 * number + 2 * chosen[1] + chosen[0])
        fit = self.roles.function("fit")
        if fit is None or fit not in self.functions:
            return trainer
        lookup = self.lookup(fit, number)
        # The entry under None is never read: it keeps apart trainers that give the same networks.
        return replace(trainer, run=replace(lookup, rows={**lookup.rows, (None,): number}))

    def defense(self, number: int) -> Defense:
        parts = [
            partial(tables.input_last, self.lookup(f, number)) if f in self.functions else None
            for f in map(self.roles.function, ("preprocess", "detects"))
        ]
        if self.table("is_defended", number) is False:
            return Defense(f"no defense ({number + 1})")
        if any(parts):
            return Defense(f"table {number + 1}", *parts)
        return standins.defense(number, self.binding.target.domain)

    def lookup(self, function: Function, *fixed: Value) -> tables.Lookup:
        """The function as a real one, with its first arguments fixed."""
        sorts = function.parameters[len(fixed) :]
        table = self.evidence.structure.tables.get(function, Table())
        ranges = [None if isinstance(sort, Vector) else self.domain(sort) for sort in sorts]
        otherwise, formula = default(function.result), None
        if None not in ranges:
            cases = list(itertools.product(*(each or () for each in ranges)))
        else:
            cases = [row[len(fixed) :] for row in table.rows if row[: len(fixed)] == fixed]
            if cases and any(isinstance(sort, Vector) or sort == REAL for sort in sorts):
                raise Unrealisable(f"`{function.name}` has rows at reals, which floats may miss")
            if table.otherwise and table.otherwise.free:
                formula = self.formula(function, table.otherwise)
            elif table.otherwise:
                otherwise = self.valuation.of(table.otherwise)
        rows = {
            case: self.real(self.valuation.call(function, (*fixed, *case)), function.result)
            for case in cases
        }
        return tables.Lookup(
            tuple(map(self.key, sorts)), rows, self.real(otherwise, function.result), formula
        )

    def domain(self, sort: Sort) -> Sequence[Value] | None:
        return range(self.size(sort)) if isinstance(sort, Uninterpreted) else values_of(sort)

    def formula(self, function: Function, term: Term) -> Program:
        if any(isinstance(s, Uninterpreted) for s in (*function.parameters, function.result)):
            raise Unrealisable(f"`{function.name}` is neither a table nor a formula over numbers")
        return compile_terms([term], self.binding.interpretation, parameters_of(function))

    def key(self, sort: Sort) -> Any:
        if not isinstance(sort, Uninterpreted):
            return None
        if alike(sort, self.roles.inputs):
            return partial(tables.cell, edges=self.edges)
        return partial(tables.position, among=self.elements(sort))

    def repeats(self, member: Member, world: Binding) -> bool:
        """Whether the member answers every real query as it does the query's abstract twin."""
        bound = (member.variable,) if isinstance(member, Like) else ()

        def is_loose(term: Term) -> bool:
            """A value that may be any real object, and not only one that was built."""
            named = term.op is Op.SYMBOL and (term.ref.role is Role.QUERY or term.ref in bound)
            return named and isinstance(term.sort, Uninterpreted)

        if not isinstance(member, Element) and any(map(is_loose, member.terms)):
            return False
        for term in subterms(*member.terms):
            for arg in filter(is_loose, term.args):
                through_table = term.op is Op.APPLY and (
                    not self.roles.is_fixed(term.ref) or alike(arg.sort, self.roles.inputs)
                )
                if not through_table:
                    return False
        fixed = filter(self.roles.is_fixed, functions_of(member.terms))
        return all(self.follows(function, world) for function in fixed)

    def follows(self, function: Function, world: Binding) -> bool:
        """Whether a function with its usual meaning gives what its table does, on all elements."""
        if self.roles.functions[function] not in _BUILT_IN:
            return False
        sorts = function.parameters
        for case in itertools.product(*(range(self.size(sort)) for sort in sorts)):
            found = world.interpretation.call(function, map(self.column, case, sorts))
            if not equal(
                found, self.column(self.valuation.call(function, case), function.result)
            ).all():
                return False
        return True
