"""`ieo witness`."""

import contextlib
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from ... import api
from ...core.draws import has_cells, is_plain
from ...core.errors import Diagnostic, InputError
from ...core.evidence import Proved, Refuted, Unknown
from ...core.evidence.chance import Simulation
from ...core.files import write_whole
from ...core.spec import Side, Spec
from ...deadline import tick, until_deadline
from ...language import load
from ...prover import Prover
from ...report.verdicts.data import Json as Data
from ...report.verdicts.data import verdict_json
from ...report.verdicts.text import verdict_text
from ..options import (
    TIMEOUT,
    Deadline,
    Error,
    Json,
    Overrides,
    Settings,
    SpecFile,
    Timeout,
    Within,
    overrides,
)
from ..output import Exit, complain, emit, say
from ..progress import progress_bar

if TYPE_CHECKING:
    from ...witness import Binding, Target

_EXPRESSION = 'A name, or an expression such as "S limit 100 & A".'
_TARGET = "A function that returns (model, x, y).  [default: a small network]"
_SAVE = "Write a separation as a pytest file that needs only torch."


def command(
    low: Annotated[str, typer.Argument(metavar="LOW", help=_EXPRESSION)],
    high: Annotated[str, typer.Argument(metavar="HIGH", help="The oracle that may give it.")],
    spec: SpecFile = None,
    target: Annotated[
        str | None, typer.Option("--target", metavar="FILE.py:function", help=_TARGET)
    ] = None,
    save: Annotated[str | None, typer.Option("--save", metavar="FILE.py", help=_SAVE)] = None,
    within: Within = None,
    error: Error = None,
    settings: Settings = None,
    timeout: Timeout = TIMEOUT,
    deadline: Deadline = None,
    as_json: Json = False,
) -> int:
    """Run the proof that HIGH gives LOW on a real network, or build two that refute it.

    The exit code is 0 for a reduction with no mismatch and for a real separation, 1 for a
    mismatch, and 3 if the verdict is unknown or the refutation is abstract only. Needs PyTorch.
    """
    # What the user's code prints must not spoil the JSON.
    with contextlib.redirect_stdout(sys.stderr):
        loaded, chosen = _loaded(spec, overrides(settings), target)
        prover, (lower, higher) = api.prepare(loaded, [low, high], timeout)
        if has_cells(lower.shape, higher.shape):
            raise _refusal("oracles with cells")
        lower = lower.within(api.tolerance(within, error))
        verdict = prover.decide(lower.shape, higher.shape)
        is_simulated = isinstance(verdict, Proved) and isinstance(verdict.witness, Simulation)
        is_run = is_simulated or is_plain(lower.shape, higher.shape)
        if not (is_run or isinstance(verdict, Unknown)):
            raise _refusal(f"this evidence about random answers: the claim is {verdict.verdict}")
        code, text = Exit.UNKNOWN, verdict_text(loaded, lower, higher, verdict)
        data = {"kind": "unknown", **verdict_json(loaded, lower, higher, verdict)}
        if not isinstance(verdict, Unknown):
            text += "\n\nOn real networks: unknown (timeout). The deadline passed."
        with until_deadline():
            tick()
            from ...witness import bind  # not before the verdict: it takes seconds

            binding = bind(loaded, chosen)
            if isinstance(verdict, Proved):
                run = _simulation if is_simulated else _reduction
                code, text, data = run(verdict, lower, higher, binding, target)
            elif isinstance(verdict, Refuted):
                code, text, data = _separation(
                    verdict, lower, higher, binding, target, prover, save
                )
    if save is not None and not data.get("saved"):
        complain(f"{save} was not written: there is no real separation to save")
    if as_json:
        emit(data)
    else:
        say(text)
    return code


def _refusal(what: str) -> InputError:
    message = f"`witness` cannot run {what}"
    return InputError(Diagnostic(message, hint="`ieo compare` shows the evidence"))


def _loaded(
    file: str | None, given: Overrides, reference: str | None
) -> "tuple[Spec, Target | None]":
    """The spec, with as many classes as the target has, unless --set says otherwise."""
    spec = load(file, given)
    if reference is None:
        return spec, None
    from ...witness import load_target
    from ...witness.loading.target import require_repeatable
    from ...witness.targets.roles import sized_for

    target = load_target(reference)
    target.model.eval()
    require_repeatable(target)
    sizes = sized_for(spec, target)
    return load(file, {**sizes, **given}) if sizes else spec, target


def _reduction(
    proof: Proved, low: Side, high: Side, binding: "Binding", target: str | None
) -> tuple[Exit, str, Data]:
    from ...report.witness import reduction_json, reduction_text
    from ...witness.reductions.checking import check_reduction
    from ...witness.targets.assumptions import suited

    binding = suited(binding, proof.scope.assumptions, own=target is not None)
    with progress_bar("Checking") as progress:
        trial = check_reduction(proof, low.shape, high.shape, binding, progress=progress)
    text = reduction_text(binding.spec, low, high, proof, trial, target or "the default network")
    data = reduction_json(binding.spec, low, high, proof, trial)
    return Exit.HOLDS if trial.passed else Exit.FAILS, text, data


def _simulation(
    proof: Proved, low: Side, high: Side, binding: "Binding", target: str | None
) -> tuple[Exit, str, Data]:
    from ...report.witness import simulation_json, simulation_text
    from ...witness.chance.checking import check_simulation
    from ...witness.targets.assumptions import suited

    assert isinstance(proof.witness, Simulation)
    binding = suited(binding, proof.scope.assumptions, own=target is not None)
    with progress_bar("Checking") as progress:
        trial = check_simulation(proof.witness, low.shape, high.shape, binding, progress=progress)
    text = simulation_text(binding.spec, low, high, proof, trial, target or "the default network")
    data = simulation_json(binding.spec, low, high, proof, trial)
    return Exit.HOLDS if trial.passed else Exit.FAILS, text, data


def _separation(
    refutation: Refuted,
    low: Side,
    high: Side,
    binding: "Binding",
    target: str | None,
    prover: Prover,
    save: str | None,
) -> tuple[Exit, str, Data]:
    from ...report.witness import separation_json, separation_text
    from ...witness.export.saving import source_of
    from ...witness.export.spelling import Unsavable
    from ...witness.separations.separation import Abstract, separations
    from ...witness.targets.assumptions import suited

    binding = suited(binding, (), own=True)
    obstacle, saved = None, None
    for found in separations(refutation, low.shape, high.shape, binding, prover.valid):
        if save is None or isinstance(found, Abstract):
            break
        try:
            write_whole(save, source_of(found, low.text, high.text))
        except Unsavable as error:
            obstacle = obstacle or error
            continue
        saved = save
        break
    if obstacle and not saved:
        message = f"{save}: the separation cannot be saved: {obstacle}"
        raise InputError(Diagnostic(message, hint="run without --save, or without --target"))
    on = target or "the default network"
    text = separation_text(binding.spec, low, high, refutation, found, on)
    data = separation_json(binding.spec, low, high, refutation, found) | {"saved": saved}
    code = Exit.UNKNOWN if isinstance(found, Abstract) else Exit.HOLDS
    return code, text + f"\n\nSaved as {saved}." * bool(saved), data
