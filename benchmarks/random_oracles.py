"""`ieo hasse` on 1,000 and on 10,000 random oracles, checked against enumeration on a sample.

Each oracle has one to five members, drawn from a pool, so the oracles form no product.

formulas:   500 random formulas over 8 secret bits. `ieo` lists the 256 worlds.
functions:  12 secrets of an uninterpreted sort, and 60 nested calls of uninterpreted functions.
            No list of worlds is complete here, so `ieo` needs proofs and counterexamples.
"""

import argparse
import itertools
import math
import random
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from processes import machine, report, timed, upsets


@dataclass(frozen=True)
class Pool:
    """Members, and a way to tell without `ieo` whether some of them give others."""

    declarations: str
    members: list[str]
    below: Callable[[list[str], list[str]], bool]


def formulas(generator: random.Random, bits: int = 8, size: int = 500) -> Pool:
    names = [f"b{i}" for i in range(bits)]

    def formula(depth: int) -> str:
        if depth == 0 or generator.random() < 0.2:
            return generator.choice(names)
        operator = generator.choice(["and", "or", "==", "!="])
        return f"({formula(depth - 1)} {operator} {formula(depth - 1)})"

    members: dict[str, None] = {}
    while len(members) < size:
        members[formula(2)] = None
    rows = itertools.product((False, True), repeat=bits)
    worlds = [dict(zip(names, row, strict=True)) for row in rows]
    # These formulas are Python too.
    codes = {member: compile(member, "<member>", "eval") for member in members}
    tables = {member: [eval(code, {}, world) for world in worlds] for member, code in codes.items()}

    def below(low: list[str], high: list[str]) -> bool:
        def distinct_answers(oracle: list[str]) -> int:
            return len(set(zip(*(tables[member] for member in oracle), strict=True)))

        return distinct_answers(high + low) == distinct_answers(high)

    return Pool(f"secret {', '.join(names)}: Bool", list(members), below)


def functions(generator: random.Random, secrets: int = 12, calls: int = 60) -> Pool:
    members = [f"s{i}" for i in range(secrets)]
    lines = ["sort T", f"secret {', '.join(members)}: T"]
    arguments = {}
    for i in range(calls):
        chosen = generator.sample(members[: secrets + i // 2], generator.randint(1, 2))
        lines.append(f"fn f{i}({', '.join('T' * len(chosen))}) -> T")
        lines.append(f"def c{i} = f{i}({', '.join(chosen)})")
        arguments[f"c{i}"] = chosen
        members.append(f"c{i}")

    def below(low: list[str], high: list[str]) -> bool:
        # Each call has a function of its own, so High gives just the terms that it can build.
        known = set(high)
        for call, needed in arguments.items():
            if known.issuperset(needed):
                known.add(call)
        return known.issuperset(low)

    return Pool("\n".join(lines), members, below)


def draw(generator: random.Random, pool: Pool, count: int) -> dict[str, list[str]]:
    return {f"O{i}": generator.sample(pool.members, generator.randint(1, 5)) for i in range(count)}


def spec_text(pool: Pool, oracles: dict[str, list[str]]) -> str:
    lines = (f"oracle {name} = [{', '.join(members)}]" for name, members in oracles.items())
    return "\n".join([pool.declarations, *lines])


def mistakes(generator: random.Random, pool: Pool, oracles: dict, data: dict, sample: int) -> int:
    """Random pairs hardly ever hold, so as many again are drawn from those said to hold."""
    above, names = upsets(data), list(oracles)
    pairs = [generator.sample(names, 2) for _ in range(sample)]
    lows = [name for name in names if len(above[name]) > 1]
    for low in generator.choices(lows, k=sample):
        pairs.append([low, generator.choice(sorted(above[low] - {low}))])
    return sum((b in above[a]) != pool.below(oracles[a], oracles[b]) for a, b in pairs)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--sizes", type=int, nargs=2, default=[1000, 10_000])
    parser.add_argument("--sample", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    print(machine())
    met = []
    for family in (formulas, functions):
        generator = random.Random(options.seed)
        pool = family(generator)
        runs, wrong = [], 0
        for size in options.sizes:
            oracles = draw(generator, pool, size)
            with tempfile.TemporaryDirectory() as folder:
                spec = Path(folder, "random.ieo")
                spec.write_text(spec_text(pool, oracles))
                run = timed("hasse", "--spec", spec)
            runs.append(run)
            wrong += mistakes(generator, pool, oracles, run.data, options.sample)
            counts = (f"{len(run.data[key]):,} {key}" for key in ("classes", "edges", "unknown"))
            print(f"{family.__name__}, {size:,}: {run}, {run.data['solver_calls']} solver calls")
            print(f"  {', '.join(counts)}")
        small, large = runs
        growth = large.cpu / small.cpu
        power = math.log(growth, options.sizes[1] / options.sizes[0])
        print(f"  CPU time grows {growth:.1f} times, as n^{power:.2f}; the pairs grow as n^2")
        met += [
            report(f"right on {2 * options.sample:,} sampled pairs at each size", not wrong),
            report("every pair is decided", not any(run.data["unknown"] for run in runs)),
            report("under 60 s and 2 GB", large.wall < 60 and large.megabytes < 2000),
        ]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
