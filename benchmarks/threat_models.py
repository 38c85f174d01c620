"""`ieo hasse` on the paper's 1,600 threat models, against asking z3 about each pair.

The baseline is one incremental solver with two copies of the secrets, in which each pair is a
push, a check and a pop. It is timed on a sample, and is spared all that `ieo` does besides:
parsing, witnesses, replay and the diagram. Its answers also check those of `ieo`.

It is asked the question as defined: High agrees at every query, the paper's assumption holds, and
Low differs at some query. For comparison it is also timed on a question simplified by hand, with
one query and no assumption, which happens to have the same answers for these oracles.
"""

import argparse
import itertools
import random
import sys
import tempfile
import time
from pathlib import Path

import z3
from processes import machine, median_of, report, upsets

MODEL = ["", "L", "S", "A", "SPA", "L SPA", "S SPA", "L A", "S A", "M"]
DATA = ["", "D", "D'", "E", "D D'", "D E", "D' E", "D D' E"]
TRAINING = ["", "T_loss", "T_optimizer", "T_both", "Train"]
DEFENSE = ["", "SPD", "PA", "FA"]
MODELS = [" ".join(each).split() for each in itertools.product(MODEL, DATA, TRAINING, DEFENSE)]


def spec_text() -> str:
    """The paper's own oracles are named again here, so the command lists the ones to order."""
    lines = (f"oracle K{i} = {' & '.join(names) or '[]'}" for i, names in enumerate(MODELS))
    return "import paper\n" + "\n".join(lines)


THING = z3.DeclareSort("Thing")
QUERY = z3.Const("x", THING)


def agreements() -> dict[str, z3.BoolRef]:
    """For each oracle of the paper: its answer in one world does not rule the other out."""
    thing, x = THING, QUERY
    theta, train, defense, setting, *data = (
        z3.Consts(f"{name} {name}'", thing)
        for name in ("theta", "train", "defense", "setting", "d", "same", "other")
    )

    def same(worlds, function=None):
        one, two = map(z3.Function(function, thing, thing), worlds) if function else worlds
        return one == two

    def candidate(name, one, two):
        return z3.Or(one == two, z3.Function(name, thing, z3.BoolSort())(two))

    def label(a, b, c):
        return z3.If(z3.And(a >= b, a >= c), 0, z3.If(b >= c, 1, 2))

    entries = [z3.Function(f"forward{i}", thing, thing, z3.RealSort()) for i in range(3)]
    scores = [[entry(world, x) for entry in entries] for world in theta]
    settings = candidate("other_settings", *setting)
    return {
        "M": same(theta),
        "S": z3.And([one == two for one, two in zip(*scores, strict=True)]),
        "L": label(*scores[0]) == label(*scores[1]),
        "A": same(theta, "arch"),
        "SPA": candidate("other_archs", *map(z3.Function("arch", thing, thing), theta)),
        **dict(zip(("D", "D'", "E"), map(same, data), strict=True)),
        "Train": same(train),
        "T_loss": same(train, "loss"),
        "T_optimizer": same(train, "optimizer"),
        "T_both": z3.And(same(train, "loss"), same(train, "optimizer")),
        "FA": z3.And(same(defense), same(setting)),
        "PA": z3.And(same(defense), settings),
        "SPD": z3.And(candidate("other_defenses", *defense), settings),
    }


def baseline(pairs: list[tuple[int, int]], simplified: bool) -> tuple[list[bool], float, float]:
    """Whether each pair is entailed; and the wall and CPU seconds that one pair takes."""
    agree = agreements()
    solver, always = z3.Solver(), agree
    if not simplified:
        always = agree | {name: z3.ForAll(QUERY, agree[name]) for name in ("L", "S")}
        resembles = z3.Function("resembles", THING, THING, z3.BoolSort())
        solver.add(z3.ForAll(QUERY, resembles(QUERY, QUERY)))
    answers = []
    start, cpu = time.perf_counter(), time.process_time()
    for low, high in pairs:
        solver.push()
        solver.add(*(always[name] for name in MODELS[high]))
        solver.add(z3.Not(z3.And([agree[name] for name in MODELS[low]])))
        answers.append(solver.check() == z3.unsat)
        solver.pop()
    wall, cpu = time.perf_counter() - start, time.process_time() - cpu
    return answers, wall / len(pairs), cpu / len(pairs)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sample", type=int, default=5000, help="pairs given to the baseline")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    count = len(MODELS)
    total = count * (count - 1)
    generator = random.Random(0)
    pairs = [tuple(generator.sample(range(count), 2)) for _ in range(options.sample)]

    print(machine())
    answers, wall, cpu = baseline(pairs, simplified=False)
    _, simplified, _ = baseline(pairs, simplified=True)
    with tempfile.TemporaryDirectory() as folder:
        spec = Path(folder, "threat_models.ieo")
        spec.write_text(spec_text())
        run = median_of(options.runs, "hasse", "--spec", spec, *(f"K{i}" for i in range(count)))
    above = upsets(run.data)
    holding = sum(len(names) - 1 for names in above.values())
    edges, calls = len(run.data["edges"]), run.data["solver_calls"]
    agreeing = [f"K{high}" in above[f"K{low}"] for low, high in pairs] == answers

    print(f"z3 on each pair: {wall * 1000:.3f} ms wall, {cpu * 1000:.3f} ms CPU a pair, so")
    print(f"  {total:,} pairs take {wall * total:.0f} s wall, {cpu * total:.0f} s CPU")
    print(f"ieo hasse, median of {options.runs}: {run}, {calls} solver calls")
    print(f"  {holding:,} pairs hold, {edges:,} covering edges, {len(run.data['unknown'])} unknown")
    ratio = wall * total / run.wall
    print(f"  {ratio:,.0f} times faster by the clock, {cpu * total / run.cpu:,.0f} times by CPU")
    lean = simplified * total / run.wall
    print(f"  {lean:,.0f} times faster than the simplified question, at {simplified * 1000:.3f} ms")
    met = [
        report("172,280 pairs hold, with 7,280 edges", (holding, edges) == (172_280, 7_280)),
        report("every pair is decided", not run.data["unknown"]),
        report(f"z3 agrees on the {len(pairs):,} sampled pairs", agreeing),
        report("at least 1,000 times faster", ratio >= 1000),
        report("at most 500 solver calls", calls <= 500),
    ]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
