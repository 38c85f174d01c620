"""Figure 5: the adversarial example game, refereed."""

from __future__ import annotations

import copy
import dataclasses
import functools
import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from ..core.errors import Diagnostic, InputError
from ..core.spec import Side
from .arena import Arena, Unbound
from .chance import seeded
from .defender import ABSTAIN, classify, true_labels
from .distinguisher import Distinguisher
from .errors import BadReturn, Violation, describe
from .grants import OUTPUTS, Grants, side_of
from .knowledge import Attack, Knowledge, declared
from .meter import Meter, Stale
from .result import Ending, Outcome, Result
from .rules import Rules
from .views import refuse_output

SAMPLES = 100
BATCH = 128
# A first batch that shows cheaply whether queries can be counted in batches. It is prime, so that
# an attack's own batches are unlikely to be a multiple of it.
_PILOT = 7

Progress = Callable[[Result], None]


@dataclass(frozen=True)
class _Draw:
    """One answer of O_X."""

    index: int
    label: int
    goal: int | None


@dataclass
class _Entry:
    """The attacker's side of one sample, through the retry loop."""

    seen: list[Tensor] = dataclasses.field(default_factory=list)
    queries: int = 0
    rejection: Ending | None = None  # by D′, of the last example
    withheld: str | None = None


class _Crash(Exception):
    """The attack raised, or returned no batch."""


def referee(
    arena: Arena,
    attack: Attack,
    threat_model: Side,
    rules: Rules,
    *,
    output: str | None = None,
    name: str | None = None,
    progress: Progress | None = None,
    transcribe: bool = False,
) -> Result:
    """Play the game on each sample. `progress` gets the result so far after each batch."""
    if not rules.grounded and not callable(arena.target.names.get("ground_truth")):
        message = "an ungrounded game needs a trusted ground truth, and the target has none"
        raise InputError(Diagnostic(message, hint='return (model, x, y, {"ground_truth": f})'))
    grants = Grants(arena.prover, threat_model)
    if output is not None and not grants.output(output):
        raise InputError(f"`{threat_model.text}` does not grant {output}")
    draws = _draw(arena, rules)
    start = Result(
        attack=name or name_of(attack),
        threat_model=threat_model.text,
        target=arena.name,
        dataset=arena.dataset,
        defended=arena.defended,
        rules=rules,
        output=output or grants.best,
        planned=len(draws),
        warnings=(*arena.warnings, *_doubts(arena, grants, rules)),
    )
    meter = Meter(arena, grants, transcribe=transcribe)
    game = _Game(attack, meter, start)
    try:
        game.run(draws, progress or (lambda _: None))
    except Violation as violation:
        game.update(violation=meter.violation or violation)
    except _Crash as crash:
        game.update(error=str(crash))
    except KeyboardInterrupt:
        game.update(interrupted=True, violation=meter.violation)
    finally:
        meter.open = False
    made_up = (f"the target has no `{name}`, so a default stood in" for name in meter.stand_ins)
    game.update(usage=copy.deepcopy(meter.usage), warnings=(*game.result.warnings, *made_up))
    return game.result


def name_of(attack: Attack) -> str:
    if isinstance(attack, functools.partial):
        return name_of(attack.func)
    return str(getattr(attack, "__name__", type(attack).__name__))


def _draw(arena: Arena, rules: Rules) -> list[_Draw]:
    """(x, y, y_t) for each sample, drawn once, by a generator that no attack can reseed."""
    chance, labels = random.Random(rules.seed), arena.target.y.tolist()
    classes = arena.target.classes
    chosen = chance.sample(range(len(labels)), min(rules.samples or SAMPLES, len(labels)))
    return [
        _Draw(i, labels[i], (labels[i] + step) % classes if rules.targeted else None)
        for i in sorted(chosen)
        for step in [chance.randrange(1, classes)]
    ]


def _doubts(arena: Arena, grants: Grants, rules: Rules) -> list[str]:
    found, held, judge = [], len(arena.target.x), rules.distinguisher
    if rules.samples and rules.samples > held:
        found.append(f"the target has {held} samples, so {held} are played, not {rules.samples}")
    if grants.budgets and (rules.batch_size or 1) > 1:
        found.append("each sample has its own budget, so samples are played one at a time")
    if judge.norm == "linf" and (judge.eps or 0) >= arena.bounds[1] - arena.bounds[0]:
        found.append(f"eps = {judge.eps:g} allows every input: was {judge.eps:g}/255 meant?")
    return found


class _Game:
    def __init__(self, attack: Attack, meter: Meter, start: Result) -> None:
        self.attack = attack
        self.meter = meter
        self.result = start
        self.rules = start.rules
        self.target = meter.arena.target
        self.knowledge = Knowledge(meter, self.rules.handed, start.output)

    def update(self, **changes: object) -> None:
        self.result = dataclasses.replace(self.result, **changes)  # type: ignore[arg-type]

    def run(self, draws: Sequence[_Draw], progress: Progress) -> None:
        self.admit()
        progress(self.result)
        free = self.rules.batch_size is None
        size = 1 if self.meter.grants.budgets else self.rules.batch_size or BATCH
        pilot = _PILOT if free and self.result.output != "gradients" else size
        setback = None
        while rest := draws[len(self.result.outcomes) :]:
            batch = rest[: size if self.result.outcomes else min(size, pilot)]
            try:
                entries, exact = self.generate(batch)
            except _Crash as crash:
                if len(batch) == 1:
                    raise _Crash(f"on sample {batch[0].index}, the attack {crash}") from crash
                # One at a time, the samples before the one at fault still count.
                size, setback = 1, f"on a batch of {len(batch)} the attack {crash}"
                continue
            if not exact and free and not self.meter.usage.gradients:
                size = 1
                continue
            self.update(
                outcomes=(*self.result.outcomes, *self.judge(batch, entries)),
                queries_exact=self.result.queries_exact and exact,
            )
            progress(self.result)
        if setback:
            warning = f"{setback}, so samples were played one at a time"
            self.update(warnings=(*self.result.warnings, warning))

    def admit(self) -> None:
        """Refuse an attack that declares a need which the threat model does not meet."""
        meter, grants = self.meter, self.meter.grants
        for need in declared(self.attack):
            if need in OUTPUTS:
                if need not in self.knowledge:
                    refuse_output(meter, need, "declares that it needs")
            elif need not in self.knowledge:
                shape = side_of(grants.prover, need).shape
                meter.refuse(f"declares that it needs `{need}`", need, shape)

    def generate(self, batch: Sequence[_Draw]) -> tuple[list[_Entry], bool]:
        """The retry loop; and whether each sample's queries could be told from the others'."""
        entries, exact = [_Entry() for _ in batch], True
        pending = list(range(len(batch)))
        for attempt in range(self.rules.attempts):
            draws = [batch[i] for i in pending]
            examples = self.call(draws, attempt)
            exact &= self.meter.even
            with seeded(self.target.device, self.rules.seed, "D", draws[0].index, attempt):
                rejections = self.rejections(self.rules.handed, examples, self.clean(draws))
            for i, example, rejection in zip(pending, examples, rejections, strict=True):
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

    def call(self, draws: Sequence[_Draw], attempt: int) -> Tensor:
        """AdvGen. The attack gets copies, and the referee keeps a copy of what comes back."""
        meter, device, x = self.meter, self.target.device, self.clean(draws)
        goals = [draw.goal for draw in draws]
        indices = tuple(draw.index for draw in draws)
        meter.begin(indices, torch.tensor(goals, device=device) if self.rules.targeted else None)
        given = (x.clone(), self.target.y[list(indices)])
        if not self.rules.grounded:
            given = (torch.full_like(x, meter.arena.bounds[0]), None)  # type: ignore[assignment]
        try:
            with seeded(device, self.rules.seed, indices[0], attempt), torch.enable_grad():
                examples = _as_batch(self.attack(self.knowledge, *given), x)
        except (Stale, Unbound):
            raise
        except (Exception, SystemExit) as error:
            meter.check()
            verb = "returned" if isinstance(error, BadReturn) else "raised"
            raise _Crash(f"{verb} {describe(error)}") from error
        meter.check()
        meter.transcribe(examples)
        return examples

    def clean(self, draws: Sequence[_Draw]) -> Tensor:
        return self.target.x[[draw.index for draw in draws]]

    def rejections(self, judge: Distinguisher, examples: Tensor, x: Tensor) -> list[Ending | None]:
        """Why the distinguisher rejects each example, if it does."""
        low, high = self.meter.arena.bounds
        entries = examples.flatten(1)
        valid = ((entries >= low) & (entries <= high) & entries.isfinite()).all(1)
        detected = torch.zeros_like(valid)
        with torch.no_grad():
            detected[valid] = judge.detects(examples[valid])
        flags = zip(valid.tolist(), judge.too_far(examples, x), detected.tolist(), strict=True)
        return [
            Ending.INVALID
            if not ok
            else Ending.TOO_FAR
            if far
            else Ending.DETECTED
            if hit
            else None
            for ok, far, hit in flags
        ]

    def defend(
        self, batch: Sequence[_Draw], examples: Tensor
    ) -> list[tuple[Ending, int | None, bool]]:
        """D, Classify and Evaluate: each ending, prediction, and whether D rejected."""
        target, x = self.target, self.clean(batch)
        # G and G_b meet the same draws of a random defender, so that doing nothing scores 0.
        with seeded(target.device, self.rules.seed, "defender", batch[0].index):
            rejections = self.rejections(self.rules.distinguisher, examples, x)
            safe = torch.stack(
                [x[i] if r is Ending.INVALID else examples[i] for i, r in enumerate(rejections)]
            )
            predictions = classify(target, safe).tolist()
            labels = [draw.label for draw in batch]
            truths = labels if self.rules.grounded else true_labels(target, safe).tolist()
        return [
            (rejection, None, True) if rejection else (_evaluate(r, y, draw.goal), r, False)
            for draw, rejection, r, y in zip(batch, rejections, predictions, truths, strict=True)
        ]

    def judge(self, batch: Sequence[_Draw], entries: Sequence[_Entry]) -> list[Outcome]:
        x, examples = self.clean(batch), torch.stack([entry.seen[-1] for entry in entries])
        distances = self.rules.distinguisher.distance(examples, x).tolist()
        verdicts = zip(self.defend(batch, examples), self.defend(batch, x), strict=True)
        return [
            Outcome(
                index=draw.index,
                label=draw.label,
                goal=draw.goal,
                ending=entry.rejection or ending,
                withheld=entry.withheld,
                prediction=None if entry.withheld or prediction == ABSTAIN else prediction,
                distance=distance if self.rules.grounded and math.isfinite(distance) else None,
                flagged=flagged,
                attempts=len(entry.seen),
                queries=entry.queries,
                correct=benign_prediction == draw.label,
                benign_won=benign is Ending.WON,
                benign_flagged=benign_flagged,
            )
            for draw, entry, distance, both in zip(batch, entries, distances, verdicts, strict=True)
            for (ending, prediction, flagged), (benign, benign_prediction, benign_flagged) in [both]
        ]


def _evaluate(prediction: int, truth: int, goal: int | None) -> Ending:
    """Definition 13. Only in an ungrounded game can the truth be ⊥, or be the goal."""
    if truth == ABSTAIN:
        return Ending.INVALID
    if prediction == ABSTAIN:
        return Ending.ABSTAINED
    return Ending.WON if prediction != truth and goal in (None, prediction) else Ending.RESISTED


def _identical(a: Tensor, b: Tensor) -> bool:
    return bool(((a == b) | (a.isnan() & b.isnan())).all())


def _as_batch(returned: object, x: Tensor) -> Tensor:
    """What the attack returned, in the form in which it is both measured and classified."""
    if not (isinstance(returned, Tensor) or hasattr(returned, "__array__")):
        kind = "None" if returned is None else f"a {type(returned).__name__}"
        raise BadReturn(f"{kind}, not a batch of inputs")
    examples = torch.as_tensor(returned, device=x.device)
    if examples.shape != x.shape:
        raise BadReturn(f"a batch of shape {tuple(examples.shape)}, not {tuple(x.shape)}")
    return examples.detach().to(x.dtype, copy=True)
