"""Random replies of a classifier's API, as oracles over the catalog.

    python benchmarks/replies.py [--count 50] [--seed 0] > replies.ieo

A reply is put together as a designer would: scores in some form, a number or two drawn from them,
perhaps blurred or withheld, and usually the label.
"""

import argparse
import random

HEAD = """\
import catalog

query candidate: Int
def asked = if 0 <= candidate and candidate < classes then candidate else 0
"""

LABEL = "argmax(logits)"


class Designer:
    """Each method gives the text of a term. `unit` says that it lies between 0 and 1."""

    def __init__(self, seed: int):
        self.random = random.Random(seed)

    def pick(self, *options):
        return self.random.choice(options)

    def threshold(self, unit: bool) -> float:
        return self.pick(0.05, 0.2, 0.3, 0.5, 0.75, 0.95) if unit else self.pick(-2, 0, 0.5, 1, 3)

    def scores(self, unit: bool) -> str:
        if unit:
            temperature = self.pick(0.5, 1.5, 4)
            return self.pick("probs", "probs", "probs", f"softmax(logits / {temperature})")
        return self.pick(
            "logits",
            "logits",
            "log(probs)",
            "(logits - max(logits))",
            "(logits - sum(logits) / classes)",
        )

    def number(self, unit: bool) -> str:
        scores = self.scores(unit)
        return self.pick(
            f"max({scores})",
            f"max({scores})",
            f"min({scores})",
            f"{scores}[{self.pick(0, 1, 'place(2)', 'true_class', 'asked')}]",
            f"(max({scores}) - {scores}[place(2)])",
            f"(max({scores}) - min({scores}))",
        )

    def blurred(self, value: str, unit: bool) -> str:
        steps = self.pick(4, 10, 20, 256) if unit else self.pick(1, 2, 8)
        edge = self.threshold(unit)
        return self.pick(
            value,
            value,
            f"{self.pick(2, 10, 100)} * {value} + {self.pick(0, 1, 50)}",
            f"floor({value} * {steps})",
            f"floor({value} * {steps} + 0.5) / {steps}",
            f"{value} > {edge}",
            f"{self.pick('min', 'max')}({value}, {edge})",
            f"if {value} >= {edge} then {value} else 0",
        )

    def condition(self) -> str:
        unit = self.pick(True, True, False)
        return f"{self.number(unit)} {self.pick('>=', '<')} {self.threshold(unit)}"

    def labels(self) -> list[str]:
        return self.pick(
            [],
            [LABEL],
            [LABEL],
            [LABEL],
            [LABEL, "place(2)"],
            [f"{{{LABEL}, place(2)}}"],
            [f"superclass({LABEL})"],
            [f"if {self.condition()} then {LABEL} else -1"],
        )

    def reply(self) -> str:
        members = self.labels()
        for _ in range(self.pick(1, 1, 1, 2)):
            unit = self.pick(True, True, False)
            value = self.pick(self.number, self.number, self.scores)(unit)
            members.append(self.blurred(value, unit))
        queries = ["x", "candidate"] if any("asked" in member for member in members) else ["x"]
        return f"[{', '.join([*dict.fromkeys(members), *queries])}]"


def generated(count: int, seed: int) -> str:
    """A spec of `count` distinct replies. With one seed, a longer spec extends a shorter one."""
    designer = Designer(seed)
    replies: dict[str, None] = {}
    while len(replies) < count:
        replies[designer.reply()] = None
    lines = (f"oracle Reply{number} = {reply}\n" for number, reply in enumerate(replies, 1))
    return HEAD + "\n" + "".join(lines)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--count", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print(generated(options.count, options.seed), end="")
