"""Real objects for a spec's names: a structure and a world made of networks, data and code."""

from __future__ import annotations

import difflib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn

from ...core.errors import Diagnostic, InputError
from ...core.formulas import conjuncts
from ...core.shapes import Member
from ...core.sorts import REAL, Enumeration, Sort, Uninterpreted, Vector, alike, item_of
from ...core.spec import Spec
from ...core.terms import HIDDEN, Function, Op, Role, Symbol, Term, var
from ...core.traversal import functions_of, symbols_of
from ..loading.target import Target
from ..loading.user_code import users_code
from ..tensors.columns import Column
from ..tensors.compiler import Interpretation, Query, compile_terms, flattened, unflattened
from ..tensors.sets import listing
from . import standins
from .roles import Roles, roles_of
from .training import Defense, Trainer

_RANDOM_IN_TRAINING = (nn.modules.dropout._DropoutNd, nn.modules.batchnorm._BatchNorm, nn.RReLU)


@dataclass(frozen=True, eq=False)
class Binding:
    """Made by `bind`. `given` holds what the target says; everything else is made on demand."""

    spec: Spec
    target: Target
    roles: Roles
    given: Mapping[str, Any]
    dtype: torch.dtype
    _made: dict[Symbol | Function, Any] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def stand_ins(self) -> frozenset[str]:
        """The names that the target does not give, and whose default is an arbitrary choice."""
        fixed = {f.name for f in self.roles.functions if self.roles.is_fixed(f)}
        passing = (Role.QUERY, Role.CELL, Role.DRAW)
        symbols = (name for name, s in self.spec.symbols.items() if s.role not in passing)
        return frozenset({*symbols, *self.spec.functions} - fixed - set(self.given))

    def value(self, name: str) -> Any:
        """The object that a secret, decoy or public value stands for. It is no copy."""
        if name not in self.spec.symbols or self.spec.symbols[name].role is Role.QUERY:
            raise InputError(f"the spec has no secret or public value `{name}`")
        return self._value(self.spec.symbols[name])

    def with_names(self, names: Mapping[str, Any]) -> Binding:
        return replace(self, given={**self.given, **names})

    @cached_property
    def interpretation(self) -> Interpretation:
        return Interpretation(
            lambda function: GuardedFunction(function, self.function(function), self.roles.inputs),
            self.column,
            self.roles.inputs,
            self.dtype,
            self.target.device,
        )

    def function(self, function: Function) -> Callable[..., Any]:
        if function.name in self.given:
            return self.given[function.name]  # type: ignore[no-any-return]
        if function not in self._made:
            role = self.roles.functions.get(function)
            self._made[function] = (
                standins.meaning(role, self.target)
                if role
                else standins.some_function(function, self.roles, self.target)
            )
        return self._made[function]  # type: ignore[no-any-return]

    def column(self, symbol: Symbol) -> Any:
        """A symbol's value as programs take it."""
        value = self._value(symbol)
        if symbol.role is Role.DECOYS:
            return listing(*(self.lifted(each, symbol) for each in value))
        return self.lifted(value, symbol)

    def lifted(self, value: Any, symbol: Symbol) -> Column:
        sort = symbol.sort
        if isinstance(sort, Enumeration) and isinstance(value, str) and value in sort.members:
            value = sort.members.index(value)
        match self.roles.kinds.get(sort):
            case "Arch" if isinstance(value, nn.Module):
                value = standins.meaning("arch", self.target)(value)
            case "Trainer" if callable(value) and not isinstance(value, Trainer):
                value = Trainer(value)
        try:
            column = self.interpretation.column(value, sort)
        except (TypeError, ValueError, RuntimeError):
            column = None
        if column is None or not (isinstance(sort, Uninterpreted) or _fits(column, sort, 1)):
            raise InputError(f"`{symbol.name}` must be a value of sort {sort.name}")
        return column

    def columns(self, symbols: tuple[Symbol, ...]) -> dict[Symbol, Any]:
        """The world's value for each of these symbols that is a secret or a decoy."""
        return {symbol: self.column(symbol) for symbol in symbols if symbol.role in HIDDEN}

    def answer(self, root: Term | Member, query: Query | None = None) -> Any:
        """The column or the set that a term or a member comes to in this world."""
        program = compile_terms([root], self.interpretation)
        return program.run({**(query or {}), **self.columns(program.symbols)})[0]

    def scores(self, x: Column) -> Tensor:
        """Those of the secret network, which the spec must have."""
        assert self.roles.forward and self.roles.theta
        forward = self.interpretation.function(self.roles.forward)
        with torch.no_grad():
            scores: Tensor = forward(self.value(self.roles.theta.name), x)
        return scores

    def stand_ins_of(self, terms: Sequence[Term]) -> list[str]:
        names = [each.name for each in symbols_of(terms)] + [f.name for f in functions_of(terms)]
        return [name for name in names if name in self.stand_ins]

    def sample(self, sort: Sort, number: int) -> Any:
        return standins.sample(sort, number, self.roles, self.target)

    def _value(self, symbol: Symbol) -> Any:
        declared = self.spec.symbols.get(symbol.name) == symbol
        if declared and symbol.name in self.given:
            return self.given[symbol.name]
        if symbol not in self._made:
            # The sample comes first, so that definitions which go round in a circle end.
            self._made[symbol] = (
                self._stand_in(symbol) if declared else self.sample(symbol.sort, symbol.copy)
            )
            if (term := definition(self.spec, symbol)) is not None:
                self._made[symbol] = self.answer(term)[0]
        return self._made[symbol]

    def _stand_in(self, symbol: Symbol) -> Any:
        peers = [s for s in self.spec.symbols.values() if alike(s.sort, symbol.sort)]
        number = peers.index(symbol)
        if symbol.role is Role.DECOYS:
            return [self.sample(symbol.sort, 2 * number + i) for i in range(2)]
        # The default network is trained from seed 0, whatever the spec calls that seed.
        return (
            0 if self.roles.kinds.get(symbol.sort) == "Seed" else self.sample(symbol.sort, number)
        )


def definition(spec: Spec, symbol: Symbol) -> Term | None:
    """The term t of an assumption `symbol == t`."""
    formulas = (each for assumption in spec.assumptions for each in conjuncts(assumption.formula))
    for sides in (formula.args for formula in formulas if formula.op is Op.EQ):
        for left, right in (sides, sides[::-1]):
            usable = symbol not in right.free and not symbols_of([right], Role.QUERY)
            if left is var(symbol) and alike(right.sort, symbol.sort) and usable:
                return right
    return None


def _fits(column: Any, sort: Sort, rows: int) -> bool:
    shape = (rows, sort.length) if isinstance(sort, Vector) else (rows,)
    return isinstance(column, Tensor) and column.shape == shape


@dataclass(frozen=True, eq=False)
class GuardedFunction:
    """A bound function that reports a crash, or a result that does not have its sort."""

    function: Function
    code: Callable[..., Any]
    inputs: Sort | None

    def __call__(self, *arguments: Any) -> Any:
        name, sort = self.function.name, self.function.result
        with users_code(f"`{name}`"):
            result = self.code(*map(unflattened, arguments, self.function.parameters))
        rows = next(
            (
                len(argument)
                for argument, each in zip(arguments, self.function.parameters, strict=True)
                if alike(each, self.inputs) or not isinstance(each, Uninterpreted)
            ),
            None,
        )
        if isinstance(sort, Uninterpreted):
            if rows is not None and not (isinstance(result, Tensor | list) and len(result) == rows):
                raise InputError(f"`{name}` must return a tensor or a list of {rows} rows")
        else:
            result = self._numbers(result, rows, any(isinstance(a, Tensor) for a in arguments))
        if isinstance(result, Tensor) and result.is_floating_point() and not _finite(result):
            what = "NaN" if result.isnan().any() else "infinity"
            raise InputError(f"`{name}` returns {what} on an input of its domain")
        return result

    def _numbers(self, result: Any, rows: int | None, batched: bool) -> Tensor:
        name, sort = self.function.name, self.function.result
        if not isinstance(result, Tensor):
            try:
                result = torch.as_tensor(
                    result, dtype=torch.float64 if item_of(sort) == REAL else None
                )
            except (TypeError, ValueError, RuntimeError):
                kind = type(result).__name__
                raise InputError(f"`{name}` must return {sort.name}, not a {kind}") from None
        numbers: Tensor = flattened(result, sort)
        column = numbers if batched else numbers.unsqueeze(0)
        if not column.dim() or not _fits(column, sort, len(column) if rows is None else rows):
            batch = f" for each of {rows} rows" if rows is not None else ""
            raise InputError(
                f"`{name}` has the wrong output shape: it must return {sort.name}{batch}, "
                f"not a tensor of shape {tuple(numbers.shape)}"
            )
        return numbers


def _finite(values: Tensor) -> bool:
    # The sum is finite unless an entry is not, or it overflows; it is much the cheaper test.
    return bool(values.sum().isfinite()) or bool(values.isfinite().all())


def bind(spec: Spec, target: Target | None = None) -> Binding:
    """Give the spec's names the target's objects; with no target, those of a default network."""
    roles = roles_of(spec)
    chosen = target or standins.default_target(roles)
    _check(spec, roles, chosen)
    given: dict[str, Any] = {}
    if roles.theta is not None:
        term = definition(spec, roles.theta)
        learnt = term is None or any(f in roles.functions for f in functions_of([term]))
        if target is not None or learnt:
            given[roles.theta.name] = chosen.model
    objects = {
        "Dataset": chosen.data,
        "Trainer": chosen.train,
        "Defense": chosen.defense or Defense("none"),
    }
    for symbol in spec.symbols.values():
        kind = roles.kinds.get(symbol.sort, "")
        if symbol.role is Role.SECRET and (value := objects.pop(kind, None)) is not None:
            given[symbol.name] = value
    names = {k: v for k, v in chosen.names.items() if k in spec.symbols or k in spec.functions}
    dtype = chosen.x.dtype if chosen.x.dtype == torch.float64 else torch.float32
    return Binding(spec, chosen, roles, given | names, dtype)


def _check(spec: Spec, roles: Roles, target: Target) -> None:
    if roles.forward is not None and roles.classes != target.classes:
        raise InputError(
            f"the model has the wrong output shape: it gives {target.classes} scores for each "
            f"input, and `{roles.forward.name}` in the spec gives {roles.classes}"
        )
    if isinstance(roles.inputs, Vector) and target.x.shape[1:] != (roles.inputs.length,):
        shape = tuple(target.x.shape[1:])
        raise InputError(f"the spec's inputs are {roles.inputs.name}, and x's have shape {shape}")
    layers = target.model.modules()
    if not target.random and any(m.training and isinstance(m, _RANDOM_IN_TRAINING) for m in layers):
        message = "the model is in training mode, where the same input gets different answers"
        raise InputError(Diagnostic(message, hint="call model.eval(), or declare random=True"))
    known = [*spec.symbols, *spec.functions]
    for name, value in target.names.items():
        symbol = spec.symbols.get(name)
        if name in spec.functions and not callable(value):
            raise InputError(f"`{name}` is a function in the spec, so the target must give one")
        if symbol and symbol.role is Role.DECOYS and not isinstance(value, list | tuple | set):
            raise InputError(f"`{name}` is any number of decoys, so the target must give a list")
        # One target may serve several specs, so only a near miss is taken for a mistake.
        options = [*known, "data", "train", "defense", "bounds", "random", "channels_last"]
        near = difflib.get_close_matches(str(name), options, 1, 0.85)
        if name not in known and near:
            hint = f"did you mean `{near[0]}`?"
            raise InputError(
                Diagnostic(f"the target gives `{name}`, which the spec lacks", hint=hint)
            )
