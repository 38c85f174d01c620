"""The one way from an attack to its threat model: it counts queries and records violations."""

from __future__ import annotations

import math
import zlib
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NoReturn

import torch
from torch import Tensor

from ...core.draws import behind, has_draws
from ...core.errors import Diagnostic, InputError
from ...core.evidence import Witness
from ...core.shapes import Element, Ordered, Shape, terms_of
from ...deadline import tick
from ...witness import LiveOracle, Refused, live, reduce
from ...witness.chance.oracles import Excerpt, NoisyOracle, exact
from ...witness.chance.sampling import Lawless
from ...witness.reductions.stateful import StatefulOracle, Unrefused
from ..arena import Arena, Unbound
from ..errors import Violation
from ..results.result import Usage
from ..seeding import seed_of
from .grants import Grants, Route


class Stale(InputError):
    """The attack kept an oracle from an earlier game, which had another threat model."""


class Meter:
    """The state of one game's oracles. The referee says whose turn it is with `begin`."""

    def __init__(
        self, arena: Arena, grants: Grants, *, transcribe: bool = False, seed: int = 0
    ) -> None:
        self.arena = arena
        self.grants = grants
        self.violation: Violation | None = None
        self.usage = Usage(transcript=0 if transcribe else None)
        self.stand_ins: dict[str, None] = {}
        self.goals: Tensor | None = None
        self.rows = 0  # in this turn
        self.even = True  # whether each query of this turn had as many rows for each sample
        self.open = True
        self._samples: tuple[int, ...] = ()
        # Estimators of gradients step outside the bounds, and the network has answers there.
        shape, everywhere = grants.threat_model.shape, (-math.inf, math.inf)
        self._high = live(shape, arena.binding, everywhere, seed=seed_of("draws", seed))
        self._lows: dict[Shape, list[LiveOracle]] = {}
        self._source = self._high
        if isinstance(self._high, StatefulOracle):
            self._source = Unrefused(self._high, arena.prover.spec)
        elif isinstance(self._high, NoisyOracle):
            self._source = Excerpt(exact(shape), self._high)

    def begin(self, samples: tuple[int, ...], goals: Tensor | None) -> None:
        """Charge what follows to these samples. A sample's budget lasts through its retries."""
        self._samples, self.goals, self.rows, self.even = samples, goals, 0, True

    def ask(self, route: Route, query: Any, name: str) -> list[Any]:
        """The route's answer to a batch of queries, or its static members if `query` is None."""
        self.check()
        if route.low not in self._lows:
            self._lows[route.low] = self._reductions(route, name)
        lows = self._lows[route.low]
        if query is None:
            return lows[0].ask()
        sample, batches = self._samples[0], _batches(query)
        before = self._high.ledger.used(sample)
        for low in lows:
            try:
                answer = low.ask(query, sample)
            except Lawless as error:  # the target's fault, and not the attack's
                raise Unbound(*error.diagnostics) from None
            except Refused as refusal:
                if refusal.reason != "budget":
                    raise ValueError(f"the query is no input: {refusal}") from None
            else:
                self.count(batches, self._high.ledger.used(sample) - before)
                return answer
        self._over_budget(name, len(batches[0]), before)

    def _reductions(self, route: Route, name: str) -> list[LiveOracle]:
        """The witness, then each of its plans alone, for when another oracle has spent a share."""
        self.arena.require_visible(route.low, name)
        if isinstance(self._high, StatefulOracle):
            called = [Element(t) for each in self._high.running for t in each.machine.terms]
            self.stand_ins.update(dict.fromkeys(self.arena.stand_ins(called, name)))
            if route.low is self._high.shape:
                return [self._high]
        if isinstance(self._high, NoisyOracle) and has_draws(route.low):
            drawn = [Element(term) for term in behind(terms_of(route.low))]
            self.arena.require_visible(Ordered(tuple(drawn)), name)
            self.stand_ins.update(dict.fromkeys(self.arena.stand_ins(drawn, name)))
            is_whole = route.low is self._high.written
            return [self._high if is_whole else Excerpt(route.low, self._high)]
        plans = route.witness.plans
        read = [answer.member for plan in plans for answer in plan.every_answer]
        self.stand_ins.update(dict.fromkeys(self.arena.stand_ins([route.low, *read], name)))
        # A plan that reads the very oracle goes first, to spare the budgets of stronger ones.
        shared = sorted(
            (plan for plan in plans if plan.part and route.budget),
            key=lambda plan: {a.member for a in plan.answers} != {s.member for s in plan.steps},
        )
        rest = [plan for plan in plans if plan not in shared]
        alone = [[replace(plan, share=route.budget)] for plan in shared if len(shared) > 1]
        return [reduce(Witness((*rest, *way)), route.low, self._source) for way in (shared, *alone)]

    def count(self, batches: list[Tensor], charged: int = 0) -> None:
        """Count rows, not calls. A reduction may have been charged several for each."""
        rows = len(batches[0])
        self.rows += max(rows, charged)
        self.even &= rows % len(self._samples) == 0
        for batch in batches:
            self.transcribe(batch)

    def transcribe(self, batch: Tensor) -> None:
        if self.usage.transcript is None:
            return
        try:
            entries = batch.detach().cpu().double().numpy().tobytes()
        except RuntimeError:  # inside torch.func, a tensor has no storage to read
            self.usage.transcript = None
        else:
            self.usage.transcript = zlib.crc32(entries, self.usage.transcript)

    def check(self) -> None:
        """Nothing is answered after a violation, or after the game."""
        tick()
        if not self.open:
            message = "the attack queried an oracle that it kept from an earlier game"
            hint = "take `knowledge.model` from the argument; do not keep it in a global"
            raise Stale(Diagnostic(message, hint=hint))
        if self.violation:
            raise self.violation

    def refuse(self, act: str, missing: str, shape: Shape) -> NoReturn:
        """Record and raise the violation of an attack that does `act`, which takes `shape`."""
        self.check()
        threat_model = self.grants.threat_model.text
        if self.grants.undecided(shape):
            reason = f"which the prover could not derive from `{threat_model}`"
        else:
            reason = f"which `{threat_model}` does not grant"
        self.violation = Violation(f"the attack {act}, {reason}", missing)
        raise self.violation

    def _over_budget(self, name: str, rows: int, spent: int) -> NoReturn:
        act = "was refused by" if self.grants.has_cells else "went past the query budget of"
        self.violation = Violation(
            f"the attack {act} `{self.grants.threat_model.text}`: "
            f"after {spent} queries for one sample, it asked for {name} at {rows} more "
            f"{'input' if rows == 1 else 'inputs'}",
            f"a larger budget for {name}",
            over_budget=True,
        )
        raise self.violation from None


def _batches(query: Any) -> list[Tensor]:
    values = query.values() if isinstance(query, Mapping) else [query]
    return sorted(map(torch.as_tensor, values), key=len, reverse=True) or [torch.zeros(1)]
