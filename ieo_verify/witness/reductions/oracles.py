"""Live oracles: any shape, answering batches of real queries under its budget."""

from __future__ import annotations

import abc
import copy
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor

from ...core.draws import is_plain
from ...core.errors import Diagnostic, InputError
from ...core.shapes import (
    Both,
    Limit,
    Member,
    Ordered,
    Shape,
    children,
    is_public,
    members,
    parts,
    queries_of,
    subshapes,
)
from ...core.sorts import REAL, Enumeration, Uninterpreted, Vector, alike, item_of
from ...core.terms import Symbol
from ..loading.bounds import Bounds, stray
from ..loading.user_code import users_code
from ..targets.binding import Binding
from ..tensors.columns import Column, height, spread
from ..tensors.compiler import Interpretation, Program, Query, compile_terms, flattened, unflattened
from ..tensors.sets import Described, Members
from .ledger import Ledger, Payers, Refused, Samples, payers


@dataclass(frozen=True)
class Domain:
    """The model's inputs: the shape of one, their type, and the range of their entries."""

    shape: tuple[int, ...]
    dtype: torch.dtype
    bounds: Bounds

    def admit(self, x: Tensor, device: torch.device) -> Tensor:
        if x.shape[1:] != self.shape:
            wanted = ", ".join(map(str, ("rows", *self.shape)))
            raise Refused("domain", f"inputs have shape ({wanted}), not {tuple(x.shape)}")
        if not self.dtype.is_floating_point and x.is_floating_point() and (x != x.round()).any():
            raise Refused("domain", "inputs are whole numbers")
        x = x.to(device, self.dtype)
        least, most = map(float, x.aminmax()) if len(x) else (0.0, 0.0)
        if not (math.isfinite(least) and math.isfinite(most)):
            raise Refused("domain", "an input has an entry that is NaN or infinite")
        low, high = self.bounds
        inside = not isinstance(low, Tensor) and low <= least and most <= high
        if not inside and (entry := stray(x, self.bounds)):
            raise Refused("domain", f"an input has {entry}")
        return x


class LiveOracle(abc.ABC):
    """An oracle that runs. Made by `live` and `reduce`.

    A query is a batch of values for the oracle's query variable, or a dict from each variable's
    name to a batch. A batch is answered whole or not at all, and each row counts as one query.
    """

    def __init__(self, shape: Shape, interpretation: Interpretation, domain: Domain) -> None:
        if not is_plain(shape):
            message = "an oracle with draws or cells can be run only by `live`"
            raise InputError(Diagnostic(message, hint="`ieo compare` decides claims about it"))
        self.shape = shape
        self.interpretation = interpretation
        self.domain = domain
        self._parts = parts(shape)
        self.ledger = Ledger(part.budget for part in self._parts)
        self._variables = queries_of(shape)
        self._asked = {member: queries_of(member) for member in members(shape)}
        self._public: dict[Member, Program] = {}

    @property
    def state(self) -> tuple[int, ...] | dict[str, Any]:
        """Definition 7: the queries left in each limited part; empty if there is no limit."""
        return self.ledger.left()

    def __call__(self, query: Any = None, samples: Samples = None) -> Any:
        """The answer as the definition writes it: `[scores, x]`, or `[]` for a refused query."""
        try:
            values = self._admit(query, self._variables)
        except Refused:
            return []
        rows = height(*values.values())
        paying = payers(samples, rows)
        found: list[dict[Member, Any] | None] = []
        for position, part in enumerate(self._parts):
            try:
                answers = self.answer(position, part.members, values, paying)
                found.append(dict(zip(part.members, answers, strict=True)))
            except Refused:
                found.append(None)
        return self._arranged(found, values, rows)

    def ask(self, query: Any = None, samples: Samples = None) -> list[Any]:
        """The members that are not public, in order; with no query, those that need none.

        Raises Refused where calling the oracle gives `[]`.
        """
        chosen = {member: 0 for part in self._parts for member in part.members}
        if query is None:
            chosen = {member: part for member, part in chosen.items() if not self._asked[member]}
        elif any(self._asked[m] and not is_public(m) and m not in chosen for m in self._asked):
            raise Refused("budget", "the budget is 0 queries")
        needed = [v for v in self._variables if any(v in self._asked[m] for m in chosen)]
        values = self._admit(query, needed)
        rows = height(*values.values())
        paying = payers(samples, rows)
        found: dict[Member, Any] = {}
        bill = Counter(paying)
        for member in chosen:
            # Operands that differ may hold the same member: the first that has room answers.
            holding = [i for i, part in enumerate(self._parts) if member in part.members]
            roomy = (i for i in holding if not self.ledger.refusal(i, bill))
            chosen[member] = next(roomy, holding[-1])
            if self._asked[member] and (refusal := self.ledger.refusal(chosen[member], bill)):
                raise refusal
        for position in sorted(set(chosen.values())):
            wanted = tuple(member for member, part in chosen.items() if part == position)
            found.update(zip(wanted, self.answer(position, wanted, values, paying), strict=True))
        return [self._shown(m, found[m], rows) for m in self._asked if m in found]

    def answer(
        self, part: int, wanted: tuple[Member, ...], query: Query, paying: Payers
    ) -> list[Any]:
        """Columns for some members of one part, at a query inside the domain: one charge."""
        bill = Counter(paying) if any(self._asked[member] for member in wanted) else Counter()
        if refusal := self.ledger.refusal(part, bill):
            raise refusal
        answers = self._work_out(part, wanted, query, paying)
        self.ledger.charge(part, bill)
        return answers

    def admitted(self, variable: Symbol, batch: Any) -> Column:
        """A batch of values for one query variable, as a column. Raises Refused."""
        sort, interpretation = variable.sort, self.interpretation
        if isinstance(sort, Uninterpreted) and sort != interpretation.inputs:
            if not isinstance(batch, list | Tensor):
                raise Refused("domain", f"`{variable.name}` takes a list of values")
            return batch
        try:
            exact = isinstance(batch, list | tuple) and item_of(sort) == REAL
            column = torch.as_tensor(batch, dtype=torch.float64 if exact else None).detach()
        except (TypeError, ValueError, RuntimeError):
            raise Refused("domain", f"`{variable.name}` takes a tensor") from None
        if isinstance(sort, Uninterpreted):
            return self.domain.admit(column, interpretation.device)
        column = flattened(column, sort)
        shape = (sort.length,) if isinstance(sort, Vector) else ()
        values = column.to(interpretation.device, interpretation.dtype_of(sort))
        valid = column.dim() > 0 and column.shape[1:] == shape and bool(values.isfinite().all())
        if valid and item_of(sort) != REAL:
            valid = bool((values == column.to(values.device)).all())
        if valid and isinstance(sort, Enumeration):
            valid = bool(((values >= 0) & (values < len(sort.members))).all())
        if not valid:
            raise Refused("domain", f"`{variable.name}` takes a batch of {sort.name}")
        return values

    @abc.abstractmethod
    def _work_out(
        self, part: int, wanted: tuple[Member, ...], query: Query, paying: Payers
    ) -> list[Any]: ...

    def _admit(self, query: Any, needed: Sequence[Symbol]) -> dict[Symbol, Column]:
        if not isinstance(query, Mapping):
            inputs = [v for v in self._variables if alike(v.sort, self.interpretation.inputs)]
            meant = (inputs or self._variables)[:1] if query is not None else ()
            query = {variable.name: query for variable in meant}
        missing = [f"`{variable.name}`" for variable in needed if variable.name not in query]
        if missing:
            raise InputError(f"the query has no value for {' or '.join(missing)}")
        values = {v: self.admitted(v, query[v.name]) for v in self._variables if v.name in query}
        if len({len(column) for column in values.values()} - {1}) > 1:
            raise InputError("the query's variables have batches of different sizes")
        return values

    def _shown(self, member: Member, answer: Any, rows: int) -> Any:
        if isinstance(answer, Members | Described):
            return answer
        answer = unflattened(answer, member.sort)
        if not self._asked[member]:
            return answer[0]
        return answer if len(answer) == rows else copy.copy(spread(answer, rows))

    def _arranged(self, found: list[dict[Member, Any] | None], query: Query, rows: int) -> Any:
        """The answers of the parts, nested as in the shape."""

        def leaf(member: Member, limited: Mapping[Member, Any]) -> Any:
            if is_public(member):
                if member not in self._public:
                    self._public[member] = compile_terms([member], self.interpretation)
                return self._shown(member, self._public[member].run(query)[0], rows)
            answers = limited if member in limited else found[0]
            return [] if answers is None else self._shown(member, answers[member], rows)

        def nested(shape: Shape, limited: Mapping[Member, Any], done: dict[Shape, Any]) -> Any:
            if shape not in done:
                match shape:
                    case Ordered() | Both():
                        done[shape] = [nested(each, limited, done) for each in children(shape)]
                    case Limit(inner):
                        answers = self._of_operand(shape, found)
                        done[shape] = [] if answers is None else nested(inner, answers, {})
                    case _ if isinstance(shape, Member):
                        done[shape] = leaf(shape, limited)
            return done[shape]

        unlimited = not any(isinstance(shape, Limit) for shape in subshapes(self.shape))
        return [] if found[0] is None and unlimited else nested(self.shape, {}, {})

    def _of_operand(
        self, operand: Limit, found: list[dict[Member, Any] | None]
    ) -> Mapping[Member, Any] | None:
        asked = {m for m in members(operand) if self._asked[m] and not is_public(m)}
        if not asked:
            return {}
        sharing = [i for i, part in enumerate(self._parts) if i and set(part.members) == asked]
        return found[sharing[0]] if sharing and operand.queries else None


class Direct(LiveOracle):
    """Answers from the secrets themselves."""

    def __init__(self, shape: Shape, binding: Binding, domain: Domain) -> None:
        super().__init__(shape, binding.interpretation, domain)
        self._binding = binding
        self._programs: dict[tuple[Member, ...], Program] = {}
        self._copies: dict[int, Any] = {}

    def _work_out(
        self, part: int, wanted: tuple[Member, ...], query: Query, paying: Payers
    ) -> list[Any]:
        if wanted not in self._programs:
            program = compile_terms(wanted, self.interpretation)
            self._programs[wanted] = program.given(self._binding.columns(program.symbols))
        return [self._private(answer) for answer in self._programs[wanted].run(query)]

    def _private(self, answer: Any) -> Any:
        """A copy that shares nothing with the secrets. Each object is copied once."""
        if isinstance(answer, Tensor):
            return answer.detach().clone()
        if isinstance(answer, Members):
            return Members(tuple(map(self._private, answer.slots)))
        if isinstance(answer, Described):
            known, revealed = (
                tuple(map(self._private, c)) for c in (answer.known, answer.revealed)
            )
            return replace(answer, known=known, revealed=revealed)
        with users_code("copying a secret"):
            return [copy.deepcopy(each, self._copies) for each in answer]


def domain_of(binding: Binding, bounds: Bounds | None) -> Domain:
    x = binding.target.x
    return Domain(tuple(x.shape[1:]), x.dtype, bounds or binding.target.domain)


def live(shape: Shape, binding: Binding, bounds: Bounds | None = None) -> LiveOracle:
    """The oracle of this shape, on the binding's objects. `bounds` replaces the target's domain."""
    return Direct(shape, binding, domain_of(binding, bounds))
