"""A strategy of Low's user as a trace: each call, with its answer in each world."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from ...core.evidence.history import Move, UserStrategy, Values
from ...core.shapes import Member
from ...core.sorts import Sort
from ...core.spec import Side, Spec
from ...core.terms import Op, Role, Symbol, subterms, var
from ...core.traversal import functions_of, symbols_of
from ...core.worlds import Value, value_in
from ...kernel.answers import answer
from ...kernel.errors import Undecided
from ...kernel.evaluate import Valuation, evaluate
from ...kernel.history.game import Game, Played
from ...kernel.history.machines import Machine, machines
from ...kernel.history.running import FRESH, call
from ...kernel.history.strategies import every_move
from ...language import show
from ..layout import columns, counted, indent, wrap
from ..verdicts.refutations import table_lines
from ..verdicts.values import value_json, value_text
from .simulators import machine_names

Json = dict[str, Any]

_ROWS = 12
_STEADY = {Role.SECRET, Role.DECOY, Role.PUBLIC, Role.QUERY}


class _Row(NamedTuple):
    name: str
    sort: Sort
    values: list[Value]  # in each world


def strategy_lines(spec: Spec, low: Side, high: Side, strategy: UserStrategy) -> list[str]:
    view, count = _View(spec, low, high, strategy), len(strategy.worlds)
    rows = view.secrets()
    table = [[f"{count} worlds:", *(f"world {i + 1}" for i in range(count))]]
    table += [["  " + name, *(value_text(v, sort) for v in vs)] for name, sort, vs in rows[:_ROWS]]
    table += [[f"  … and {len(rows) - _ROWS} more"]] * (len(rows) > _ROWS)
    table += [[f"{low.text} answers, call by call:"], *view.trace(view.played)]
    if alike := view.asked_alike():
        table += [[f"{high.text} answers the same calls:"], *alike]
    if view.is_silent:
        reason = f"{high.text} gives identical answers in these worlds to every sequence of calls."
    else:
        reason = (
            f"However {high.text} is called, a simulator cannot tell the worlds apart in time for "
            "one of these answers."
        )
    shared = view.shared()
    return columns(table) + wrap(reason) + (["In all worlds:", *indent(shared)] if shared else [])


def strategy_json(spec: Spec, low: Side, high: Side, strategy: UserStrategy) -> Json:
    view = _View(spec, low, high, strategy)

    def move(played: Played) -> Json:
        machine = view.lows[played.move.machine]
        return {
            "oracle": view.names[machine.tag],
            "query": {s.name: value_json(v, s.sort) for s, v in played.move.query.items()},
            "times": played.move.times,
            "answers": [
                [_answer_json(member, during) for member in machine.members]
                for during in played.during
            ],
            "then": list(map(move, played.then)),
        }

    rows = view.secrets()
    return {
        "kind": "game",
        "worlds": [
            {row.name: value_json(row.values[i], row.sort) for row in rows}
            for i in range(len(strategy.worlds))
        ],
        "moves": list(map(move, view.played)),
        "indistinguishable": view.is_silent,
        "shared": view.shared(),
    }


def _answer(member: Member, during: Valuation) -> Value:
    with suppress(Undecided):
        return answer(member, during.structure, during.values, {})
    return None


def _answer_json(member: Member, during: Valuation) -> Any:
    value = _answer(member, during)
    return None if value is None else value_json(value, member.sort)


def _answers_text(machine: Machine, during: Valuation) -> str:
    found = ((_answer(member, during), member.sort) for member in machine.members)
    return ", ".join("(not computed)" if v is None else value_text(v, sort) for v, sort in found)


def _query_text(query: Values, names: Sequence[Symbol]) -> str:
    return ", ".join(f"{s.name} = {value_text(value_in(query, s), s.sort)}" for s in names)


def _numbered(before: int, move: Move) -> str:
    return f"{before + 1}" if move.times == 1 else f"{before + 1} to {before + move.times}"


class _View:
    def __init__(self, spec: Spec, low: Side, high: Side, strategy: UserStrategy) -> None:
        self._spec, self._strategy = spec, strategy
        self.lows = machines(spec.cells, low.shape, low=True)
        self._highs = machines(spec.cells, high.shape, low=False)
        self.names = machine_names(spec, low, self.lows)
        self.played = Game(self.lows, self._highs, strategy).played(strategy.moves)
        self.is_silent = set(strategy.silent) >= set(range(len(self._highs)))
        self._terms = [term for each in (*self.lows, *self._highs) for term in each.terms]

    def secrets(self) -> list[_Row]:
        """Each secret, and each function of secrets at the queries that are asked."""
        structure, worlds = self._strategy.structure, self._strategy.worlds
        found = list(map(var, symbols_of(self._terms, Role.SECRET, Role.DECOY)))
        found += (t for t in subterms(*self._terms) if t.op is Op.APPLY and t.secret)
        rows: dict[str, _Row] = {}
        for term in (each for each in found if {s.role for s in each.free} <= _STEADY):
            for move in every_move(self._strategy.moves):
                place = _query_text(move.query, symbols_of([term], Role.QUERY))
                name = show(term, self._spec) + (f" at {place}" if place else "")
                with suppress(Undecided):
                    values = [evaluate(term, structure, {**w, **move.query}) for w in worlds]
                    rows.setdefault(name, _Row(name, term.sort, values))
        return list(rows.values())

    def trace(
        self, options: Sequence[Played], before: int = 0, depth: int = 1
    ) -> Iterator[list[str]]:
        """Where the user has a choice, what follows each option stands under it."""
        for number, played in enumerate(options):
            move, machine = played.move, self.lows[played.move.machine]
            oracle = f"{self.names[machine.tag]} " if len(self.names) > 1 else ""
            place = _query_text(move.query, machine.queries)
            label = f"{'or ' * bool(number)}{_numbered(before, move)}: {oracle}{place}"
            last = ", the last" if move.times > 1 else ""
            answers = (_answers_text(machine, during) for during in played.during)
            yield ["  " * depth + label.rstrip(": ") + last, *answers]
            yield from self.trace(played.then, before + move.times, depth + (len(options) > 1))

    def asked_alike(self) -> list[list[str]]:
        """What High's only machine answers to the first line of play, if it can be asked so."""
        strategy, used = self._strategy, [each for each in self._highs if each.members]
        if len(used) != 1 or used[0].draws:
            return []
        machine, moves, before = used[0], strategy.moves, 0
        rows, cells = [], [FRESH] * len(strategy.worlds)
        while moves and set(machine.queries) <= set((move := moves[0]).query):
            try:
                for _ in range(move.times):
                    each = zip(strategy.worlds, cells, strict=True)
                    calls = [
                        call(machine, c, strategy.structure, {**w, **move.query}) for w, c in each
                    ]
                    cells = [new for _, new in calls]
            except Undecided:
                return []
            label = f"  {_numbered(before, move)}: {_query_text(move.query, machine.queries)}"
            if calls[0][0].of(machine.is_open):
                rows.append([label.rstrip(": "), *(_answers_text(machine, d) for d, _ in calls)])
            else:
                rows.append([f"{label.rstrip(': ')} is past its limit"])
            moves, before = move.then, before + move.times
        return rows

    def shared(self) -> list[str]:
        structure = self._strategy.structure
        lines = [
            f"{s.name} = {value_text(value_in(structure.publics, s), s.sort)}"
            for s in symbols_of(self._terms, Role.PUBLIC)
        ]
        public = (t for t in subterms(*self._terms) if t.op is Op.APPLY and not t.secret)
        for function in functions_of(public):
            lines += table_lines(function, structure)
        asked = dict.fromkeys(s.sort.name for s in symbols_of(self._terms, Role.QUERY))
        sizes = [(name, structure.sizes.get(name, 1)) for name in asked if name in structure.sizes]
        return [f"{name} has {counted(size, 'element')}" for name, size in sizes if size] + lines
