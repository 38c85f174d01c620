"""Attacks and their measurements. Rates are exact, and in per cent as the paper prints them."""

from __future__ import annotations

import difflib
import enum
import re
import statistics
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce

from ..core.errors import Diagnostic, InputError
from ..core.shapes import NOTHING, Both, Shape
from ..core.spec import Condition, Side

CREDIT = (
    'Fenaux and Kerschbaum, "SoK: Analyzing Adversarial Examples: A Framework to Study Adversary '
    'Knowledge" (arXiv 2402.14937)'
)


class Category(enum.StrEnum):
    MODEL = "model"
    DATA = "data"
    TRAIN = "train"
    DEFENSE = "defense"
    OTHER = "other"  # an oracle over none of the paper's secrets


@dataclass(frozen=True)
class Grant:
    """One piece of knowledge. `words` is the paper's term for it, or else the expression."""

    category: Category
    words: str
    side: Side
    conditions: tuple[Condition, ...] = ()


def combined(grants: Iterable[Grant]) -> Side:
    sides = [grant.side for grant in grants]
    if not sides:
        return Side("[]", NOTHING)
    shapes: list[Shape] = [side.shape for side in sides]
    return Side(" & ".join(side.text for side in sides), reduce(Both, shapes))


@dataclass(frozen=True)
class Attack:
    """`goal` is untargeted, targeted or both. `metric` is empty if none bounds the change."""

    name: str
    grants: tuple[Grant, ...]
    goal: str
    metric: str
    source: str

    @property
    def threat_model(self) -> Side:
        return combined(self.grants)

    def within(self, category: Category) -> tuple[Grant, ...]:
        return tuple(grant for grant in self.grants if grant.category is category)

    def words(self, category: Category) -> str:
        return " & ".join(grant.words for grant in self.within(category))


@dataclass(frozen=True)
class Testbed:
    """Results are averaged and ranked within one setting, never across two."""

    dataset: str
    defended: bool
    targeted: bool = False

    def __str__(self) -> str:
        defense = "defended" if self.defended else "undefended"
        return f"{self.dataset}, {defense}" + (", targeted" if self.targeted else "")


@dataclass(frozen=True)
class Result:
    """One attack on one target. `benign_source` is empty if none is stated."""

    attack: str
    setting: Testbed
    target: str
    esr: Fraction
    benign_esr: Fraction | None
    benign_source: str
    eps: Fraction | None
    sources: tuple[str, ...]

    @property
    def score(self) -> Fraction | None:
        """Definition 15."""
        if self.benign_esr is None:
            return None
        return (self.esr / 100) ** 2 - (self.benign_esr / 100) ** 2

    @property
    def borrowed(self) -> bool:
        """Whether the benign rate is, in whole or in part, from someone else's experiment."""
        source, family = name_key(self.benign_source), name_key(self.attack.partition("(")[0])
        if self.benign_esr is None or source in ("", "own", "ours", "measured", "not stated"):
            return False
        return source not in (family, name_key(self.attack))


@dataclass(frozen=True)
class Figure:
    """A printed number. `recomputed` is None where the measurements behind it are not given."""

    source: str
    subject: str
    quantity: str
    printed: str
    recomputed: Fraction | None

    @property
    def digits(self) -> int:
        return len(self.printed.partition(".")[2])

    @property
    def differs(self) -> bool:
        """Whether it is off by more than half a unit of its last digit."""
        if self.recomputed is None:
            return False
        return abs(self.recomputed - Fraction(self.printed)) > Fraction(1, 2 * 10**self.digits)

    @property
    def truncated(self) -> bool:
        """Whether it differs only by being cut off where it should have been rounded."""
        if self.recomputed is None or not self.differs:
            return False
        unit = 10**self.digits
        return bool(int(self.recomputed * unit) == Fraction(self.printed) * unit)


@dataclass(frozen=True)
class Conflict:
    """Two places in the paper that disagree in words, and the one that the survey follows."""

    attack: str
    text: str


@dataclass(frozen=True)
class Survey:
    attacks: tuple[Attack, ...]
    results: tuple[Result, ...]
    figures: tuple[Figure, ...]
    conflicts: tuple[Conflict, ...]

    @property
    def discrepancies(self) -> tuple[Figure, ...]:
        return tuple(figure for figure in self.figures if figure.differs)

    @property
    def unchecked(self) -> tuple[Figure, ...]:
        return tuple(figure for figure in self.figures if figure.recomputed is None)

    @property
    def conditions(self) -> tuple[Condition, ...]:
        """What a prover must be given to `require` before it decides on these attacks."""
        return tuple(c for each in self.attacks for grant in each.grants for c in grant.conditions)

    @property
    def datasets(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(result.setting.dataset for result in self.results))

    def results_of(self, attack: Attack) -> tuple[Result, ...]:
        return tuple(result for result in self.results if result.attack == attack.name)

    def attack(self, name: str) -> Attack:
        """The attack of this name, in any letter case, or the one variant that starts with it.

        Raises InputError.
        """
        known = {name_key(attack.name): attack for attack in self.attacks}
        key = name_key(name)
        if key in known:
            return known[key]
        near = [each for each in known if each.startswith(key + " ")]
        if len(near) == 1:
            return known[near[0]]
        near = near or difflib.get_close_matches(key, known)
        names = " or ".join(f'"{known[each].name}"' for each in near)
        hint = f"did you mean {names}?" if near else "`ieo survey` lists the attacks"
        raise InputError(Diagnostic(f"there is no attack named {name!r}", hint=hint))

    def dataset(self, name: str) -> str:
        """The survey's spelling of a data set. Raises InputError."""
        for dataset in self.datasets:
            if model_key(dataset) == model_key(name):
                return dataset
        hint = "there are results on " + ", ".join(self.datasets)
        raise InputError(Diagnostic(f"there is no result on the data set {name!r}", hint=hint))


def name_key(text: str) -> str:
    """The same for `LGV (A)` and `lgv a`, and for `A³` and `A3`."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    return re.sub(r"[\s()_\-‐‑–]+", " ", folded).strip(" .,;:")


def model_key(text: str) -> str:
    """The same for `ResNet-50` and `resnet50`, and for `CIFAR-10` and `Cifar 10`."""
    return name_key(text).replace(" ", "")


def mean(values: Iterable[Fraction | None]) -> Fraction | None:
    """Of the values that are there; None if there are none."""
    present = [value for value in values if value is not None]
    return statistics.mean(present) if present else None


def deviation(values: Iterable[Fraction | None]) -> Fraction | None:
    """The sample standard deviation of the values that are there; None for fewer than two."""
    present = [value for value in values if value is not None]
    return Fraction(statistics.stdev(present)) if len(present) > 1 else None
