"""Each attack's results in each setting, summed up as in Tables 4 and 10."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction

from .records import Attack, Result, Survey, Testbed, deviation, mean


@dataclass(frozen=True)
class Summary:
    attack: Attack
    setting: Testbed
    results: tuple[Result, ...]

    def mean(self, measure: str) -> Fraction | None:
        """Of `esr` or `score`. A mean score is over the targets that have a benign rate."""
        return mean(getattr(result, measure) for result in self.results)

    def deviation(self, measure: str) -> Fraction | None:
        return deviation(getattr(result, measure) for result in self.results)

    @property
    def borrowed(self) -> bool:
        return any(result.borrowed for result in self.results)


def summaries(survey: Survey) -> tuple[Summary, ...]:
    """In the order of the survey's attacks."""
    groups: dict[str, dict[Testbed, list[Result]]] = {}
    for result in survey.results:
        groups.setdefault(result.attack, {}).setdefault(result.setting, []).append(result)
    return tuple(
        Summary(attack, setting, tuple(results))
        for attack in survey.attacks
        for setting, results in groups.get(attack.name, {}).items()
    )
