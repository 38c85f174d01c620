"""Two attacks' results side by side, on the targets that they share."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

from .records import Attack, Result, Survey, Testbed, mean


@dataclass(frozen=True)
class Flag:
    """A reason not to take a comparison at face value.

    `kind` is norm, eps, goal, borrowed-benign, missing-benign, different-benign or conflict.
    """

    kind: str
    message: str


@dataclass(frozen=True)
class Match:
    """`pairs` has the results of `first` and `second` on each shared target of one setting."""

    first: Attack
    second: Attack
    setting: Testbed
    pairs: tuple[tuple[Result, Result], ...]

    @property
    def measure(self) -> str:
        """`score` if every result has one, or else `esr`."""
        scored = all(result.score is not None for pair in self.pairs for result in pair)
        return "score" if scored else "esr"

    def means(self, measure: str) -> tuple[Fraction, Fraction] | None:
        """Of `score` or `esr`, over the targets on which both attacks have it."""
        values = [(getattr(a, measure), getattr(b, measure)) for a, b in self.pairs]
        values = [pair for pair in values if None not in pair]
        first, second = mean(a for a, _ in values), mean(b for _, b in values)
        return None if first is None or second is None else (first, second)

    @property
    def first_did_better(self) -> bool:
        means = self.means(self.measure)
        return means is not None and means[0] > means[1]

    @property
    def flags(self) -> tuple[Flag, ...]:
        return flags(self.first, self.second, self.pairs)


def matches(survey: Survey, first: Attack, second: Attack) -> tuple[Match, ...]:
    """One for each setting in which the attacks share a target."""
    others = {(result.setting, result.target): result for result in survey.results_of(second)}
    shared: dict[Testbed, list[tuple[Result, Result]]] = {}
    for result in survey.results_of(first):
        if other := others.get((result.setting, result.target)):
            shared.setdefault(result.setting, []).append((result, other))
    return tuple(Match(first, second, setting, tuple(pairs)) for setting, pairs in shared.items())


def flags(
    first: Attack, second: Attack, pairs: Sequence[tuple[Result, Result]]
) -> tuple[Flag, ...]:
    found = [*_rules(first, second, pairs), *_benign_rates(pairs)]
    return tuple(dict.fromkeys(found))


def _rules(first: Attack, second: Attack, pairs: Sequence[tuple[Result, Result]]) -> Iterator[Flag]:
    if {first.goal, second.goal} == {"targeted", "untargeted"}:
        goals = f"{first.name} is {first.goal}, {second.name} is {second.goal}"
        yield Flag("goal", f"Different goals: {goals}.")
    if first.metric != second.metric:
        norms = (f"{each.name} {_bound(each)}" for each in (first, second))
        yield Flag("norm", f"Different norms: {', '.join(norms)}.")
        return
    for a, b in pairs:
        # Budgets are often rounded: 8/255 is also written 0.0314.
        if a.eps is not None and b.eps is not None and abs(a.eps - b.eps) > max(a.eps, b.eps) / 50:
            budgets = f"{a.attack} has {float(a.eps):.4g}, {b.attack} has {float(b.eps):.4g}"
            yield Flag("eps", f"Different perturbation budgets: {budgets}.")


def _bound(attack: Attack) -> str:
    return f"uses {attack.metric}" if attack.metric else "states none"


def _benign_rates(pairs: Sequence[tuple[Result, Result]]) -> Iterator[Flag]:
    for results in zip(*pairs, strict=True):
        attack = results[0].attack
        if sources := dict.fromkeys(result.benign_source for result in results if result.borrowed):
            message = f"{attack} takes it from {', or from '.join(sources)}"
            yield Flag("borrowed-benign", f"Borrowed benign rate: {message}.")
        if targets := [result.target for result in results if result.benign_esr is None]:
            message = f"{attack} has no score on {', '.join(targets)}"
            yield Flag("missing-benign", f"No benign rate: {message}.")
    for a, b in pairs:
        if a.benign_esr is not None and b.benign_esr is not None and a.benign_esr != b.benign_esr:
            rates = f"{float(a.benign_esr):g}% and {float(b.benign_esr):g}% on {a.target}"
            message = f"Different benign rates: {rates}, so these may be two different networks."
            yield Flag("different-benign", message)
