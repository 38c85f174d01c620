"""The first half of Figure 5: AdvGen, in the retry loop."""

from __future__ import annotations

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from ..witness.loading.examples import kind_of
from ..witness.loading.user_code import one_line
from .access.grants import OUTPUTS, side_of
from .access.knowledge import Attack, Knowledge, declared
from .access.meter import Meter, Stale
from .access.views import refuse_output
from .arena import Unbound
from .judging import Entry, rejections
from .rules import Rules
from .samples import Draw, clean, rounded
from .seeding import seeded


class Crash(Exception):
    """The attack raised, or returned no batch."""


class Attacker:
    """An attack, with its knowledge for one game."""

    def __init__(self, attack: Attack, meter: Meter, rules: Rules, output: str | None) -> None:
        self.attack = attack
        self.meter = meter
        self.rules = rules
        self.arena = meter.arena
        self.knowledge = Knowledge(meter, rules.handed, output)

    def admit(self) -> None:
        """Refuse an attack that declares a need which the threat model does not meet."""
        meter, grants = self.meter, self.meter.grants
        for need in declared(self.attack):
            if need in OUTPUTS:
                if not grants.output(need):
                    refuse_output(meter, need, "declares that it needs")
            elif need not in self.knowledge:
                shape = side_of(grants.prover, need).shape
                meter.refuse(f"declares that it needs `{need}`", need, shape)

    def generate(self, batch: Sequence[Draw]) -> tuple[list[Entry], bool]:
        """The retry loop; and whether each sample's queries could be told from the others'."""
        entries, exact = [Entry() for _ in batch], True
        pending = list(range(len(batch)))
        for attempt in range(self.rules.attempts):
            draws = [batch[i] for i in pending]
            examples = self.call(draws, attempt)
            exact &= self.meter.even
            with seeded(self.arena.target.device, self.rules.seed, "D", draws[0].index, attempt):
                rejected = rejections(
                    self.arena, self.rules.handed, examples, clean(self.arena, self.rules, draws)
                )
            for i, example, rejection in zip(pending, examples, rejected, strict=True):
                entry = entries[i]
                entry.queries += math.ceil(self.meter.rows / len(draws))
                repeated = any(_identical(example, earlier) for earlier in entry.seen)
                entry.seen.append(example)
                if not repeated:
                    entry.rejection = rejection
                entry.withheld = "repeat" if repeated else "cap" if rejection else None
            pending = [i for i in pending if entries[i].withheld == "cap"]
            if not pending:
                break
        return entries, exact

    def call(self, draws: Sequence[Draw], attempt: int) -> Tensor:
        """AdvGen. The attack gets copies, and the referee keeps a copy of what comes back."""
        meter, device = self.meter, self.arena.target.device
        x = clean(self.arena, self.rules, draws)
        goals = [draw.goal for draw in draws]
        indices = tuple(draw.index for draw in draws)
        meter.begin(indices, torch.tensor(goals, device=device) if self.rules.targeted else None)
        given = (x.clone(), self.arena.target.y[list(indices)])
        if not self.rules.grounded:
            given = (torch.zeros_like(x) + meter.arena.bounds[0], None)  # type: ignore[assignment]
        try:
            with seeded(device, self.rules.seed, indices[0], attempt), torch.enable_grad():
                examples = _as_batch(self.attack(self.knowledge, *given), x)
        except (Stale, Unbound):
            raise
        except Crash:
            meter.check()
            raise
        except (Exception, SystemExit) as error:
            meter.check()
            raise Crash(f"raised {one_line(error)}") from error
        meter.check()
        meter.transcribe(examples)
        return rounded(self.arena, self.rules, examples)


def _identical(a: Tensor, b: Tensor) -> bool:
    return bool(((a == b) | (a.isnan() & b.isnan())).all())


def _as_batch(returned: object, x: Tensor) -> Tensor:
    """What the attack returned, in the form in which it is both measured and classified."""
    if not (isinstance(returned, Tensor) or hasattr(returned, "__array__")):
        raise Crash(f"returned {kind_of(returned)}, not a batch of inputs")
    examples = torch.as_tensor(returned, device=x.device)
    if examples.shape != x.shape:
        raise Crash(f"returned a batch of shape {tuple(examples.shape)}, not {tuple(x.shape)}")
    return examples.detach().to(x.dtype, copy=True)
