"""The strategies of a simulation, run: many independent rounds at one query, a row for each."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, NoReturn

import torch
from torch import Tensor

from ...core.draws import has_draws, law_of
from ...core.errors import Diagnostic, InputError
from ...core.evidence.chance import Ask, Batch, Coupling, Matrix
from ...core.runs import has_entries
from ...core.shapes import Both, Member, Ordered, Shape, children, is_public, members
from ...core.terms import Symbol, Term
from ...deadline import tick
from ...kernel.chance.additive import Additive, unshared
from ...kernel.chance.channels import Channel
from ...kernel.chance.couplings import coupled, told
from ...kernel.chance.matrices import situations_of
from ...kernel.chance.sources import Source
from ..reductions.ledger import Payers
from ..reductions.oracles import Direct, Domain, LiveOracle, domain_of
from ..reductions.run import reduce
from ..targets.binding import Binding
from ..tensors.compiler import Interpretation, Query, compile_terms
from .oracles import NoisyOracle
from .sampling import Dice

_EVERYWHERE = -torch.inf, torch.inf  # noise on an input may take it outside the bounds
_MOST_ROUNDS = 10_000
_SLACK = 1e-4


def refuse(reason: str) -> NoReturn:
    message = f"`witness` cannot run this simulator: {reason}"
    raise InputError(Diagnostic(message, hint="`ieo compare` shows the evidence"))


class LiveSource:
    """A source as the spec wrote it, and not in the kernel's normal form."""

    def __init__(self, source: Source, binding: Binding, seed: int) -> None:
        self.source, self.calls = source, 0
        self._oracle = NoisyOracle(source.written, binding, _EVERYWHERE, seed, independent=True)
        own = members(self._oracle.shape)
        self._members = tuple(m for m in own if has_draws(m) or m in source.members)
        if len(self._members) != len(source.members):
            refuse("two members of an oracle are one answer, written in two ways")

    def call(self, query: Query, rows: int) -> list[Any]:
        """A column for each member. No two rows share a draw, not even a fixed one."""
        tick()
        self.calls += rows
        return self._oracle.answer(0, self._members, query, range(self.calls - rows, self.calls))


def table(columns: Sequence[Any], rows: int) -> Tensor:
    """Answers side by side, as numbers."""
    if not all(isinstance(column, Tensor) for column in columns):
        refuse("an answer is a set or an object, and only laws of numbers are tested")
    flat = (column.reshape(len(column), -1).cpu().double().expand(rows, -1) for column in columns)
    return torch.cat([torch.zeros(rows, 0, dtype=torch.float64), *flat], 1)


def _numbers(value: Any) -> tuple[float, ...]:
    if has_entries(value):
        return tuple(itertools.chain.from_iterable(map(_numbers, value)))
    return (float(value),)


class _Tallies:
    """Transcripts as rows of counts: for each batch, how often each listed answer came."""

    def __init__(self, channel: Channel) -> None:
        self._answers, blocks = [], []
        for tallies in zip(*channel.transcripts, strict=True):
            counts = [{_numbers(answer): times for answer, times in each} for each in tallies]
            answers = list(dict.fromkeys(itertools.chain.from_iterable(counts)))
            self._answers.append(torch.tensor(answers, dtype=torch.float64))
            blocks.append(torch.tensor([[c.get(a, 0) for a in answers] for c in counts]))
        self.counts = torch.cat(blocks, 1)

    def of(self, batches: Sequence[Sequence[Tensor]]) -> Tensor:
        """From a table for each call of each batch. An answer that is not listed counts nowhere."""
        blocks = []
        for answers, calls in zip(self._answers, batches, strict=True):
            counts = torch.zeros(len(calls[0]), len(answers), dtype=torch.long)
            for call in calls:
                gaps, nearest = torch.cdist(call, answers, 1).min(1)
                is_listed = gaps <= _SLACK * (1 + call.abs().sum(1))
                counts.scatter_add_(1, nearest[:, None], is_listed[:, None].long())
            blocks.append(counts)
        return torch.cat(blocks, 1)


class MatrixRun:
    """Answers are tallies of Low's answers."""

    def __init__(
        self,
        matrix: Matrix,
        lows: Sequence[LiveSource],
        highs: Sequence[LiveSource],
        binding: Binding,
        dice: Dice,
    ) -> None:
        self._matrix, self._lows, self._highs = matrix, lows, highs
        self._interpretation, self._dice = binding.interpretation, dice
        situations = self._situations = situations_of(matrix.signals, matrix.situations)
        self._heard = _Tallies(situations.heard([each.source for each in highs], matrix.asks))
        self._said = _Tallies(situations.said([each.source for each in lows], matrix.serves))
        self._places = {tuple(row): i for i, row in enumerate(self._heard.counts.tolist())}
        # The last column is the chance to start again.
        weights = [_numbers((*row, 1 - sum(row))) for row in matrix.rows]
        self._weights = torch.tensor(weights, dtype=torch.float64)

    def true(self, query: Query, rows: int) -> Tensor:
        return self._said.of(self._calls(self._lows, self._matrix.serves, query, rows)).double()

    def simulated(self, query: Query, rows: int) -> Tensor:
        evident = compile_terms(self._situations.evident, self._interpretation).run(query)
        found = []
        for _ in range(_MOST_ROUNDS):
            calls = self._calls(self._highs, self._matrix.asks, query, rows)
            heard = self._heard.of([*calls, [table(evident, rows)]]).tolist()
            places = [self._places.get(tuple(row), -1) for row in heard]
            if -1 in places:
                refuse("High gave answers that the spec's assumptions rule out")
            said = self._weights[places].multinomial(1, generator=self._dice.generator)[:, 0]
            found.append(said[said < len(self._said.counts)])
            if not (rows := rows - len(found[-1])):
                return self._said.counts[torch.cat(found)].double()
        refuse(f"it had not answered after {_MOST_ROUNDS:,} rounds")

    def _calls(
        self, among: Sequence[LiveSource], batches: Sequence[Batch], query: Query, rows: int
    ) -> list[list[Tensor]]:
        def call(live: LiveSource) -> Tensor:
            answers = dict(zip(live.source.members, live.call(query, rows), strict=True))
            return table([answers[m] for m in self._situations.listable(live.source)], rows)

        return [[call(among[batch.source]) for _ in range(batch.times)] for batch in batches]


class _Heard(LiveOracle):
    """High, as the witness of a coupling sees it: the noisy answers are in, the others are not."""

    def __init__(
        self,
        shape: Shape,
        interpretation: Interpretation,
        domain: Domain,
        answers: dict[Member, Any],
        exact: LiveOracle,
    ) -> None:
        super().__init__(shape, interpretation, domain)
        self._answers, self._exact = answers, exact

    def _work_out(
        self, part: int, wanted: tuple[Member, ...], query: Query, paying: Payers
    ) -> list[Any]:
        rest = tuple(member for member in wanted if member not in self._answers)
        found = dict(zip(rest, self._exact.answer(0, rest, query, paying), strict=True))
        return [(self._answers | found)[member] for member in wanted]


class CouplingRun:
    """Answers are Low's members, side by side."""

    def __init__(
        self,
        coupling: Coupling,
        lows: Sequence[LiveSource],
        highs: Sequence[LiveSource],
        binding: Binding,
        dice: Dice,
    ) -> None:
        self._coupling, self._low, self._highs = coupling, lows[coupling.source], highs
        self._interpretation, self._dice = binding.interpretation, dice
        low, sources = self._low.source, tuple(each.source for each in highs)
        self._pair = coupled(low, sources, coupling.asks, coupling.matches)
        plain = [m for source in sources if not source.draws for m in source.members]
        self._exact = Direct(Ordered(tuple(plain)), binding, domain_of(binding, _EVERYWHERE))
        # The pair's Low lists the answers, and then the parameters of each draw that is made here.
        wanted = iter(_members_in(self._pair.low))
        self._answers = list(itertools.islice(wanted, len(low.members)))
        matched = {low.draws[match.low] for match in coupling.matches}
        self._laws = {
            draw: list(itertools.islice(wanted, len(law_of(draw).parameters)))
            for draw in low.draws
            if draw not in matched
        }

    def true(self, query: Query, rows: int) -> Tensor:
        return table(self._low.call(query, rows), rows)

    def simulated(self, query: Query, rows: int) -> Tensor:
        known = {_name(variable): column for variable, column in query.items()}
        constant = self._interpretation.constant
        interpretation = replace(
            self._interpretation, constant=lambda s: known[s] if s in known else constant(s)
        )

        def value(root: Term | Member) -> Any:
            return compile_terms([root], interpretation).run({})[0]

        def draw(late: bool, parameter: Callable[[Member], Any]) -> None:
            for symbol, parameters in self._laws.items():
                if (_name(symbol) in self._pair.late) == late:
                    given = list(map(parameter, parameters))
                    known[_name(symbol)] = self._dice.column(symbol, given, rows)

        def derived(member: Member) -> Any:
            if is_public(member):
                return value(member)
            domain = self._exact.domain
            high = _Heard(self._pair.high, interpretation, domain, heard, self._exact)
            low = reduce(self._coupling.witness, self._pair.low, high)
            return low.answer(0, (member,), {}, [None])[0]

        draw(False, value)
        answers = []
        for ask in self._coupling.asks:
            if self._highs[ask.source].source.draws:
                asked = {**query, **{variable: value(term) for variable, term in ask.query}}
                answers += self._asked(ask, asked, rows)
        # The pair's High lists the free members, and then the answers to each of these asks.
        heard = dict(zip(reversed(_members_in(self._pair.high)), reversed(answers), strict=False))
        draw(True, derived)
        return table(list(map(derived, self._answers)), rows)

    def _asked(self, ask: Ask, query: Query, rows: int) -> list[Any]:
        live = self._highs[ask.source]
        calls = [live.call(query, rows) for _ in range(ask.times)]
        found = list(calls[0])
        forms = dict(zip(live.source.terms, unshared(live.source.terms), strict=True))
        for position, scale in ask.scales:
            form = forms[live.source.members[position].terms[0]]
            assert form is not None
            found[position] = self._blurred([call[position] for call in calls], form, scale)
        return found

    def _blurred(self, answers: Sequence[Tensor], form: Additive, scale: Fraction) -> Tensor:
        """The signal with noise of this scale."""
        first, dice = answers[0], self._dice
        noise = dice.standard(form.law, *first.shape)
        if form.law == "normal":
            missing = max(0.0, float(scale**2 - form.spread / len(answers)))
            return torch.stack(list(answers)).mean(0) + math.sqrt(missing) * noise.to(first)
        added = dice.uniform(*first.shape) >= float(form.spread / scale**2)
        return first + (float(scale) * noise * added).to(first)


def _name(symbol: Symbol) -> Symbol:
    """What a coupling calls a value that the simulator knows."""
    name: Symbol = told(symbol).ref
    return name


def _members_in(shape: Shape) -> list[Member]:
    """Those of the first operand, in order and with repeats."""
    while isinstance(shape, Both):
        shape = shape.left
    return [each for each in children(shape) if isinstance(each, Member)]
