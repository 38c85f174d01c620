"""Live oracles with cells. The rows of a batch are calls, in order, and each sample has its own."""

from __future__ import annotations

import copy
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from functools import reduce
from typing import Any

import torch
from torch import Tensor

from ...core.errors import Diagnostic, InputError
from ...core.formulas import conjoin, negate
from ...core.shapes import (
    Both,
    Element,
    Limit,
    Member,
    Ordered,
    Shape,
    children,
    members,
    queries_of,
    terms_of,
)
from ...core.sorts import BOOL, Uninterpreted
from ...core.spec import Cell, Spec
from ...core.terms import TRUE, Op, Role, Symbol, Term, subterms, var
from ...core.traversal import is_ground, symbols_of, with_args
from ...kernel.history.machines import CALLS, Machine, machines
from ..loading.bounds import Bounds
from ..targets.binding import Binding
from ..tensors.columns import Column, height, stack, take
from ..tensors.compiler import Query, compile_terms, unflattened
from ..tensors.sets import fingerprint
from .ledger import Ledger, Payers, Refused, Samples, payers
from .oracles import LiveOracle
from .oracles import live as without_cells

_Store = dict[tuple[Symbol, tuple[Hashable, ...]], Column]


def _machines(spec: Spec, shape: Shape) -> tuple[Machine, ...]:
    found = machines(spec.cells, shape, low=False)
    if not found or any(machine.draws for machine in found):
        message = "an oracle with cells cannot be run if it also draws, or has too many operands"
        raise InputError(Diagnostic(message, hint="`ieo compare` decides claims about it"))
    return found


def _branches(machine: Machine) -> dict[Member, Term]:
    """Each answer without cells that the machine can give to its query, and when it does."""
    found: dict[Member, Term] = {}
    waiting = [(member, TRUE) for member in reversed(machine.members)]
    while waiting:
        member, when = waiting.pop()
        if not symbols_of(member.terms, Role.CELL):
            told = member.terms[0].secret and queries_of(member) == machine.queries
            if told and machine.queries and isinstance(member, Element):
                found.setdefault(member, when)
        elif (term := member.terms[0]).op is Op.IF and term.args[0].sort == BOOL:
            test, then, otherwise = term.args
            waiting.append((Element(otherwise), conjoin([when, negate(test)])))
            waiting.append((Element(then), conjoin([when, test])))
    return found


def unrefused(spec: Spec, shape: Shape) -> Shape:
    """What an oracle with cells answers until it refuses, as a shape without cells."""
    free, *others = _machines(spec, shape)
    operands: list[Shape] = [Ordered(free.members)]
    for machine in others:
        told = Ordered(tuple(_branches(machine)))
        operands.append(Limit(told, machine.budget, ()) if machine.budget else told)
    return reduce(Both, operands)


def _named(value: Any) -> Hashable:
    """A key: itself if it is a number or a word, and else a digest."""
    if isinstance(value, Tensor) and not value.dim():
        return value.item()
    return value if isinstance(value, str | int | float) else fingerprint(value).hex()[:32]


class _Running:
    """One machine. What no cell changes is worked out for a whole batch at once."""

    def __init__(self, machine: Machine, binding: Binding) -> None:
        self.machine, self.branches = machine, _branches(machine)
        self.cells = [cell for cell in machine.cells if cell.symbol != CALLS]
        self.stores: dict[int | None, _Store] = {}
        self.outputs = [m for m in machine.members if symbols_of(m.terms, Role.CELL)]
        self._steady = [m for m in (*machine.members, *self.branches) if m not in self.outputs]
        moving = [*(m.terms[0] for m in self.outputs), *self.branches.values()]
        moving += (cell.next for cell in self.cells)
        self._keys = [key for cell in self.cells for key in cell.keys]

        def moves(term: Term) -> bool:
            return bool(symbols_of([term], Role.CELL)) or not is_ground(term)

        fixed = [term for term in subterms(*moving, enter=moves) if term.free and not moves(term)]
        self._names = {t: Symbol("fixed", t.sort, Role.ANSWER, i) for i, t in enumerate(fixed)}
        interpretation = binding.interpretation
        self._whole = [*dict.fromkeys((*self._steady, *fixed, *self._keys))]
        batch = compile_terms(self._whole, interpretation)
        self._batch = batch.given(binding.columns(batch.symbols))
        self._row = compile_terms([self._cut(term) for term in moving], interpretation)
        self._initial = {
            cell: self._kept(cell, binding.answer(cell.initial), binding) for cell in self.cells
        }
        self._binding = binding

    def _cut(self, root: Term) -> Term:
        done: dict[Term, Term] = {term: var(name) for term, name in self._names.items()}
        for term in subterms(root, enter=lambda term: term not in done):
            if term not in done:
                done[term] = with_args(term, tuple(done[arg] for arg in term.args))
        return done[root]

    @staticmethod
    def _kept(cell: Cell, value: Column, binding: Binding) -> Column:
        if isinstance(value, Tensor) and not isinstance(cell.symbol.sort, Uninterpreted):
            value = value.to(binding.interpretation.dtype_of(cell.symbol.sort))
        return value.clone() if isinstance(value, Tensor) else value

    def call(self, query: Query, paying: Payers) -> tuple[dict[Member, Any], dict[Member, Tensor]]:
        """A column for each member and branch; and for each branch, the rows that took it."""
        known = dict(zip(self._whole, self._batch.run(query), strict=True))
        stores = {sample: dict(self.stores.get(sample, {})) for sample in set(paying)}
        rows = []
        for row, sample in enumerate(paying):
            values = {name: take(known[term], [row]) for term, name in self._names.items()}
            places = [
                (cell.symbol, tuple(_named(take(known[key], [row])[0]) for key in cell.keys))
                for cell in self.cells
            ]
            for cell, place in zip(self.cells, places, strict=True):
                values[cell.symbol] = stores[sample].get(place, self._initial[cell])
            rows.append(self._row.run(values))
            news = rows[-1][len(rows[-1]) - len(self.cells) :]
            for cell, place, new in zip(self.cells, places, news, strict=True):
                stores[sample][place] = self._kept(cell, new, self._binding)
        self.stores |= stores  # only now, since a function of the user's may fail
        columns = iter([stack([c[0] for c in each], each[0]) for each in zip(*rows, strict=True)])
        answers = {member: known[member] for member in self._steady}
        answers |= {member: next(columns) for member in self.outputs}
        private = {member: copy.deepcopy(column) for member, column in answers.items()}
        return private, {branch: torch.as_tensor(next(columns)) for branch in self.branches}

    def contents(self, sample: int | None) -> Iterator[tuple[str, Any]]:
        def shown(cell: Cell, column: Column) -> Any:
            value = unflattened(column, cell.symbol.sort)[0]
            return (
                value.item()
                if isinstance(value, Tensor) and not value.dim()
                else copy.deepcopy(value)
            )

        store = self.stores.get(sample, {})
        for cell in self.cells:
            own = {
                keys: shown(cell, v) for (symbol, keys), v in store.items() if symbol == cell.symbol
            }
            if cell.keys:
                yield cell.symbol.name, {k if len(k) > 1 else k[0]: v for k, v in own.items()}
            else:
                yield cell.symbol.name, own.get((), shown(cell, self._initial[cell]))


class StatefulOracle(LiveOracle):
    """Each operand of `&` has cells of its own, and a query is a call to every operand."""

    def __init__(self, shape: Shape, binding: Binding, bounds: Bounds | None = None) -> None:
        free, *others = _machines(binding.spec, shape)
        self.free_members = free.members
        self._free = without_cells(Ordered(free.members), binding, bounds)
        super().__init__(self._free.shape, binding.interpretation, self._free.domain)
        self.shape, self.running = shape, [_Running(each, binding) for each in others]
        self.ledger = Ledger([None, *(each.budget for each in others)])
        terms = [term for each in (free, *others) for term in each.terms]
        self._variables = symbols_of((*terms, *terms_of(shape)), Role.QUERY)
        self._asked = {member: queries_of(member) for member in members(shape)}
        self._asked |= {m: self._variables or (CALLS,) for each in others for m in each.members}

    @property
    def state(self) -> dict[str, Any]:
        """Definition 7: `cells()`, for the queries that named no sample."""
        return self.cells()

    def cells(self, sample: int | None = None) -> dict[str, Any]:
        """Each cell's value by name; for one with keys, a dict of those that were written.

        A key that is no number is shown as a digest. A name that comes again gets `#2`, and a
        `limit` is shown as "calls left".
        """
        found: dict[str, Any] = {}
        seen = Counter[str]()
        for part, running in enumerate(self.running, 1):
            own = list(running.contents(sample))
            if budget := running.machine.budget:
                own.append(("calls left", budget - self.ledger.used(sample, part)))
            for name, value in own:
                seen[name] += 1
                found[name + f"#{seen[name]}" * (seen[name] > 1)] = value
        return found

    def reset(self) -> None:
        """Fresh cells and budgets, for every sample."""
        self.ledger.reset()
        for running in self.running:
            running.stores.clear()

    def call(
        self, part: int, query: Query, paying: Payers
    ) -> tuple[dict[Member, Any], dict[Member, Tensor]]:
        """To the machine with this position. Raises Refused."""
        if not paying:
            raise Refused("domain", "a batch has no rows")
        if refusal := self.ledger.refusal(part, Counter(paying)):
            raise refusal
        found = self.running[part - 1].call(query, paying)
        self.ledger.charge(part, Counter(paying))
        return found

    def _work_out(
        self, part: int, wanted: tuple[Member, ...], query: Query, paying: Payers
    ) -> list[Any]:
        return self._free.answer(0, wanted, query, paying)

    def _freely(self, values: Query, paying: Payers) -> dict[Member, Any]:
        free = self.free_members
        return dict(zip(free, self.answer(0, free, values, paying), strict=True))

    def __call__(self, query: Any = None, samples: Samples = None) -> Any:
        try:
            values = self._admit(query, self._variables)
        except Refused:
            return []
        rows = height(*values.values())
        paying, turns = payers(samples, rows), list(enumerate(self.running, 1))
        free = self._freely(values, paying)

        def nested(shape: Shape, answers: Mapping[Member, Any]) -> Any:
            if not isinstance(shape, Member):
                inside = [nested(each, answers) for each in children(shape)]
                return inside[0] if isinstance(shape, Limit) else inside
            if shape in answers:
                return self._shown(shape, answers[shape], rows)
            return self._shown(
                shape, compile_terms([shape], self.interpretation).run(values)[0], rows
            )

        def operand(shape: Shape) -> Any:
            if turn := next((each for each in turns if each[1].machine.shape is shape), None):
                turns.remove(turn)
                try:
                    return nested(shape, free | self.call(turn[0], values, paying)[0])
                except Refused:
                    return []
            if isinstance(shape, Both):
                return [operand(each) for each in children(shape)]
            return [] if isinstance(shape, Limit) and not shape.queries else nested(shape, free)

        return operand(self.shape)

    def ask(self, query: Any = None, samples: Samples = None) -> list[Any]:
        """The members that are not public: the free ones, and then each operand's."""
        values = self._admit(query, self._variables)
        rows = height(*values.values())
        paying, parts = payers(samples, rows), range(1, len(self.running) + 1)
        for refusal in filter(None, (self.ledger.refusal(each, Counter(paying)) for each in parts)):
            raise refusal
        found = list(self._freely(values, paying).items())
        for part, running in enumerate(self.running, 1):
            answers, _ = self.call(part, values, paying)
            found += ((member, answers[member]) for member in running.machine.members)
        return [self._shown(member, answer, rows) for member, answer in found]


class Unrefused(LiveOracle):
    """The live `unrefused(shape)`. It passes calls on, and is refused when one is not answered."""

    def __init__(self, source: StatefulOracle, spec: Spec) -> None:
        super().__init__(unrefused(spec, source.shape), source.interpretation, source.domain)
        self._source = source

    def _work_out(
        self, part: int, wanted: tuple[Member, ...], query: Query, paying: Payers
    ) -> list[Any]:
        source = self._source
        free = tuple(member for member in wanted if member in source.free_members)
        found = dict(zip(free, source.answer(0, free, query, paying), strict=True))
        for number, running in enumerate(source.running, 1):
            missing = [m for m in wanted if m in running.branches and m not in found]
            if missing and not source.ledger.refusal(number, Counter(paying)):
                answers, taken = source.call(number, query, paying)
                found |= {m: answers[m] for m in missing if bool(taken[m].all())}
        if len(found) < len(wanted):
            raise Refused("budget", "the oracle has stopped answering")
        return [found[member] for member in wanted]
