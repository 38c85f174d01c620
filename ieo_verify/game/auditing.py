"""The audit: an attack played down the order, to find the least knowledge that it needs.

An attack can tell threat models apart only by the output of `knowledge.model` and by the oracles
that it names. So one threat model is played for each output and each set of those oracles: the
least that grants them. It stands for all the others in the diagram that grant the same.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..core.demands import Status
from ..core.draws import has_draws
from ..core.errors import Diagnostic, InputError
from ..core.shapes import Element, Ordered, Shape, available
from ..core.spec import Side
from ..core.terms import Role, var
from ..deadline import OutOfTime, is_late
from ..order import order_of
from .access.grants import OUTPUTS, derive, side_of, source_text
from .access.knowledge import Attack
from .arena import Arena
from .referee import BATCH, Progress, referee
from .results.performance import Performance, gain, seems_as_well, standing, works
from .results.result import Result
from .rules import Rules

EVERYTHING = "everything"
NOTHING = "[]"

# Each level's outputs are one piece of knowledge in different forms.
_LEVELS = (("gradients",), ("logits",), ("probabilities", "log-probabilities"), ("labels",), ())


@dataclass(frozen=True)
class AuditedGame:
    """One game of an audit, and how it stands beside the reference."""

    result: Result
    standing: Performance


@dataclass(frozen=True)
class Audit:
    """`needs` holds the least threat models under which the attack does as well as `reference`.

    If there are `doubts`, `needs` is only the best guess. `witnessed` is the game under the first
    of `needs`, with each sample's queries counted.
    """

    reference: Result
    trials: tuple[AuditedGame, ...]
    needs: tuple[str, ...]
    witnessed: Result
    doubts: tuple[str, ...]
    claims: str | None = None
    claim_status: Status | None = None

    @property
    def status(self) -> Status:
        return self.claim_status or (Status.UNKNOWN if self.doubts else Status.HOLDS)


def descend(
    arena: Arena,
    attack: Attack,
    rules: Rules,
    *,
    claims: Side | None = None,
    name: str | None = None,
    progress: Progress | None = None,
) -> Audit:
    """Audit the attack. Raises InputError if it runs under no threat model at all."""
    if claims:
        _refuse_draws(claims)
    search = _Search(arena, attack, rules, name, progress)
    search.run()
    reference = search.reference
    passed = [r for r in search.results if seems_as_well(r, reference)]
    order = order_of(arena.prover, [side_of(arena.prover, r.threat_model) for r in passed])
    needs = tuple(
        low
        for low, *_ in order.classes
        if not any(order.below(other, low) for other, *_ in order.classes if other != low)
    )
    least = [next(r for r in passed if r.threat_model == need) for need in needs]
    doubts = _doubts(arena, search.results, least, reference)
    claim_status = search.try_claim(claims) if claims else None
    return Audit(
        reference=reference,
        trials=tuple(AuditedGame(r, search.standing(r)) for r in search.results),
        needs=needs,
        witnessed=search.counted(least[0]),
        doubts=doubts,
        claims=claims.text if claims else None,
        claim_status=claim_status,
    )


def _doubts(
    arena: Arena, results: Sequence[Result], least: Sequence[Result], reference: Result
) -> tuple[str, ...]:
    count = len(reference.outcomes)
    few = f"{count} {'sample is' if count == 1 else 'samples are'} too few to tell"
    unclear = [r for r in results if standing(r, reference) is Performance.UNCLEAR]
    shapes = [side_of(arena.prover, result.threat_model).shape for result in least]
    # A doubt about a threat model above one that suffices changes nothing.
    open_ = [
        result.threat_model
        for result in unclear
        for shape in [side_of(arena.prover, result.threat_model).shape]
        if result in least or not any(derive(arena.prover, low, shape) for low in shapes)
    ]
    if not open_:
        return ()
    if gain(reference) <= 0:
        return (
            f"the attack does no better than doing nothing, whatever it knows: {few}, "
            "or eps is too small for it",
        )
    if not works(reference):
        return (f"{few} whether the attack does better than doing nothing",)
    return tuple(f"{few} whether `{text}` is enough" for text in dict.fromkeys(open_))


class _Search:
    reference: Result

    def __init__(
        self,
        arena: Arena,
        attack: Attack,
        rules: Rules,
        name: str | None,
        progress: Progress | None,
    ) -> None:
        self.arena, self.prover = arena, arena.prover
        self.attack, self.name, self.progress = attack, name, progress
        self.given = rules
        # One batch size for every game, since some attacks are weaker in a batch.
        self.rules = dataclasses.replace(rules, batch_size=rules.batch_size or BATCH)
        self.levels = _LEVELS if arena.has_gradients else _LEVELS[1:]
        self.played: dict[tuple[Shape, str | None], Result] = {}

    @property
    def results(self) -> list[Result]:
        return list(self.played.values())

    def run(self) -> None:
        top = self.strongest()
        named = tuple(top.usage.oracles)
        # It would go the same way under the least threat model that grants all that it took.
        side = self.side(self.levels[0], named)
        self.reference = dataclasses.replace(top, threat_model=side.text)
        self.played[side.shape, top.output] = self.reference
        for outputs in self.levels:
            self.play_level(outputs, named)
        if not self.reference.complete:
            raise InputError(f"the attack runs under no threat model: {top.violation or top.error}")
        for outputs in self.levels:
            self.drop_oracles(outputs, named, {frozenset(named)})

    def strongest(self) -> Result:
        """The game in which the attack may have every secret, and every oracle of the spec."""
        spec = self.prover.spec
        secrets = [Element(var(s)) for s in spec.symbols.values() if s.role is Role.SECRET]
        told = [member for oracle in spec.oracles.values() for member in available(oracle.shape)]
        shape = Ordered(tuple(dict.fromkeys([*secrets, *told])))
        return self.referee(Side(EVERYTHING, shape), None, self.rules)

    def side(self, outputs: Sequence[str], named: Iterable[str]) -> Side:
        """The least threat model that grants the output and the oracles."""
        texts = [source_text(self.prover.spec, output) for output in outputs[:1]]
        kept = [side_of(self.prover, text) for text in dict.fromkeys([*texts, *named])]
        _refuse_draws(*kept)
        for operand in reversed(kept[:]):
            others = [side for side in kept if side is not operand]
            if derive(self.prover, operand.shape, self.joined(others).shape):
                kept = others
        return self.joined(kept)

    def joined(self, sides: Sequence[Side]) -> Side:
        return side_of(self.prover, " & ".join(side.text for side in sides) or NOTHING)

    def play_level(self, outputs: Sequence[str], named: Sequence[str]) -> Result:
        """The game under one threat model, in each form of its output until one does as well."""
        side = self.side(outputs, named)
        for output in outputs or (None,):
            result = self.play(side, output)
            if result.complete and (
                not self.reference.complete or standing(self.reference, result) is Performance.WORSE
            ):
                # The strongest threat model grants this output too, and the attack prefers it.
                self.reference = result
            if self.reference.complete and self.standing(result) is Performance.AS_WELL:
                break
        return result

    def drop_oracles(
        self, outputs: Sequence[str], named: Sequence[str], seen: set[frozenset[str]]
    ) -> None:
        """Go on down from a threat model that does as well, with one oracle less at a time."""
        result = self.play_level(outputs, named)
        if seems_as_well(result, self.reference):
            steps = [tuple(n for n in named if n != dropped) for dropped in named]
        else:
            # The attack may have turned to an oracle that it had no use for before.
            steps = [(*named, other) for other in result.usage.oracles]
        for step in steps:
            if frozenset(step) not in seen:
                seen.add(frozenset(step))
                self.drop_oracles(outputs, step, seen)

    def try_claim(self, claims: Side) -> Status:
        """Whether the attack does as well under the claimed threat model, in any form."""
        for result in self.results:
            shape = side_of(self.prover, result.threat_model).shape
            if self.standing(result) is Performance.AS_WELL and derive(
                self.prover, shape, claims.shape
            ):
                return Status.HOLDS
        grants, found = self.arena.grants(claims), set()
        for output in [name for name in OUTPUTS if grants.output(name)] or (None,):
            found.add(self.standing(self.play(claims, output)))
            if Performance.AS_WELL in found:
                return Status.HOLDS
        return Status.UNKNOWN if Performance.UNCLEAR in found else Status.FAILS

    def counted(self, result: Result) -> Result:
        """The game again, a sample at a time, if batches hid what each sample took."""
        if result.queries_exact or self.given.batch_size or result.usage.gradients:
            return result
        singly = dataclasses.replace(self.rules, batch_size=1)
        again = self.referee(side_of(self.prover, result.threat_model), result.output, singly)
        return again if again.complete else result

    def standing(self, result: Result) -> Performance:
        return standing(result, self.reference)

    def play(self, side: Side, output: str | None) -> Result:
        output = output or self.arena.grants(side).best
        if (side.shape, output) not in self.played:
            self.played[side.shape, output] = self.referee(side, output, self.rules)
        return self.played[side.shape, output]

    def referee(self, side: Side, output: str | None, rules: Rules) -> Result:
        result = referee(
            self.arena,
            self.attack,
            side,
            rules,
            output=output,
            name=self.name,
            progress=self.progress,
            transcribe=True,
        )
        if result.interrupted:
            raise OutOfTime if is_late() else KeyboardInterrupt
        return result


def _refuse_draws(*sides: Side) -> None:
    for side in sides:
        if has_draws(side.shape):
            message = f"`{side.text}` has draws, which an audit cannot place"
            raise InputError(Diagnostic(message, hint="`ieo play` grants it"))
