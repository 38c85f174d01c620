"""Figure 5: the adversarial example game, refereed."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from ..core.errors import Diagnostic, InputError
from ..core.spec import Side
from ..deadline import OutOfTime
from ..witness.loading.bounds import hull
from .access.knowledge import Attack
from .access.meter import Meter
from .arena import Arena
from .attacker import Attacker, Crash
from .errors import Violation
from .judging import outcomes
from .results.diagnosis import causes, doubts
from .results.result import Result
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
    if rules.bits and not all(map(math.isfinite, hull(arena.bounds))):
        raise InputError("rounding to a number of bits needs a target with finite `bounds`")
    rules = rules.for_channels_last() if arena.target.channels_last else rules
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
        warnings=(*arena.warnings, *doubts(arena, grants, rules)),
    )
    meter = Meter(arena, grants, transcribe=transcribe, seed=rules.seed)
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
    except (KeyboardInterrupt, OutOfTime):
        result = replace(result, interrupted=True, violation=meter.violation)
    finally:
        meter.open = False
    made_up = (f"the target has no `{name}`, so a default stood in" for name in meter.stand_ins)
    result = replace(result, usage=meter.usage)
    return replace(result, warnings=(*result.warnings, *made_up, *causes(result)))


def name_of(attack: Attack) -> str:
    if isinstance(attack, functools.partial):
        return name_of(attack.func)
    return str(getattr(attack, "__name__", type(attack).__name__))


def _batches(attacker: Attacker, draws: Sequence[Draw], result: Result) -> Iterator[Result]:
    """The result after each batch. Samples go one at a time wherever a batch would blur them."""
    meter, rules = attacker.meter, attacker.rules
    free = rules.batch_size is None
    size = 1 if meter.grants.budgets or meter.grants.has_cells else rules.batch_size or BATCH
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
