"""Figure 5: the adversarial example game, refereed."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from ..core.errors import Diagnostic, InputError
from ..core.spec import Side
from .arena import Arena
from .attacker import Attacker, Crash
from .errors import Violation
from .grants import Grants
from .judging import outcomes
from .knowledge import Attack
from .meter import Meter
from .result import Result
from .rules import Rules
from .samples import Draw, draw_samples

BATCH = 128
# A first batch that shows cheaply whether queries can be counted in batches. It is prime, so that
# an attack's own batches are unlikely to be a multiple of it.
_PILOT = 7

Progress = Callable[[Result], None]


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
    grants = arena.grants(threat_model)
    if output is not None and not grants.output(output):
        raise InputError(f"`{threat_model.text}` does not grant {output}")
    draws = draw_samples(arena, rules)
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
    attacker, show = Attacker(attack, meter, rules, start.output), progress or (lambda _: None)
    result = start
    try:
        attacker.admit()
        show(start)
        for result in _batches(attacker, draws, start):
            show(result)
    except Violation as violation:
        result = replace(result, violation=violation)
    except Crash as crash:
        result = replace(result, error=str(crash))
    except KeyboardInterrupt:
        result = replace(result, interrupted=True, violation=meter.violation)
    finally:
        meter.open = False
    made_up = (f"the target has no `{name}`, so a default stood in" for name in meter.stand_ins)
    return replace(result, usage=meter.usage, warnings=(*result.warnings, *made_up))


def name_of(attack: Attack) -> str:
    if isinstance(attack, functools.partial):
        return name_of(attack.func)
    return str(getattr(attack, "__name__", type(attack).__name__))


def _doubts(arena: Arena, grants: Grants, rules: Rules) -> list[str]:
    found, held, judge = [], len(arena.target.x), rules.distinguisher
    if rules.samples and rules.samples > held:
        found.append(f"the target has {held} samples, so {held} are played, not {rules.samples}")
    if grants.budgets and (rules.batch_size or 1) > 1:
        found.append("each sample has its own budget, so samples are played one at a time")
    if judge.norm == "linf" and (judge.eps or 0) >= arena.bounds[1] - arena.bounds[0]:
        found.append(f"eps = {judge.eps:g} allows every input: was {judge.eps:g}/255 meant?")
    return found


def _batches(attacker: Attacker, draws: Sequence[Draw], result: Result) -> Iterator[Result]:
    """The result after each batch. Samples go one at a time wherever a batch would blur them."""
    meter, rules = attacker.meter, attacker.rules
    free = rules.batch_size is None
    size = 1 if meter.grants.budgets else rules.batch_size or BATCH
    pilot = _PILOT if free and result.output != "gradients" else size
    setbacks = []
    while rest := draws[len(result.outcomes) :]:
        batch = rest[: size if result.outcomes else min(size, pilot)]
        try:
            entries, exact = attacker.generate(batch)
        except Crash as crash:
            if len(batch) == 1:
                raise Crash(f"on sample {batch[0].index}, the attack {crash}") from crash
            # One at a time, the samples before the one at fault still count.
            size = 1
            setbacks.append(f"on a batch the attack {crash}, so it got samples one at a time")
            continue
        if not exact and free and not meter.usage.gradients:
            size = 1
            continue
        result = replace(
            result,
            outcomes=(*result.outcomes, *outcomes(meter.arena, rules, batch, entries)),
            queries_exact=result.queries_exact and exact,
        )
        yield result
    if setbacks:
        yield replace(result, warnings=(*result.warnings, *setbacks))
