"""Sets the prover's verdicts on a finite spec beside what brute force finds."""

from dataclasses import dataclass
from itertools import permutations

from ieo_verify.core.errors import InputError
from ieo_verify.core.evidence import Unknown
from ieo_verify.core.spec import Reading
from ieo_verify.language import parse
from ieo_verify.prover import Prover
from tests.trust.brute_force import Truth

# What a verdict says must be so. `set-leaks` and `no-efficient-witness` make statements too.
ALLOWED = {
    "proved": {"dominated"},
    "refuted": {"separated", "over budget"},
    "unknown: set-leaks": {"leaks", "over budget"},
    "unknown: no-efficient-witness": {"dominated", "over budget"},
    "unknown: budget": {"dominated", "over budget"},
    "inconsistent": {"inconsistent"},
    "consistent": {"consistent"},
}


@dataclass(frozen=True)
class Outcome:
    claim: str
    reading: str
    truth: str
    verdict: str

    @property
    def wrong(self):
        return self.truth not in ALLOWED.get(self.verdict, {self.truth})

    def __str__(self):
        return f"{self.claim} under {self.reading}: {self.verdict}, and in truth {self.truth}"


def outcomes(finite):
    """One for each ordered pair of oracles and each reading; or one, if no world exists."""
    truth, spec = Truth(finite), parse(finite.text)
    try:
        prover = Prover(spec)
    except InputError as error:
        actual = f"consistent, though refused with: {error}" if truth.consistent else "inconsistent"
        return [Outcome("the assumptions", "either", actual, "inconsistent")]
    if not truth.consistent:
        return [Outcome("the assumptions", "either", "inconsistent", "consistent")]
    found = []
    for i, j in permutations(range(len(finite.oracles)), 2):
        low, high = finite.oracles[i], finite.oracles[j]
        facts = {
            Reading.KNOWLEDGE: truth.knowledge(low, high),
            Reading.LITERAL: "dominated" if truth.literal(low, high) else "separated",
        }
        for reading, fact in facts.items():
            shapes = spec.oracles[f"O{i}"].shape, spec.oracles[f"O{j}"].shape
            verdict = prover.decide(*shapes, reading)
            said = f"unknown: {verdict.reason}" if isinstance(verdict, Unknown) else verdict.verdict
            found.append(Outcome(f"O{i} <= O{j}", str(reading), fact, said))
    return found
