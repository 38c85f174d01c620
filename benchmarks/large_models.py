"""Many classes: pairs of the catalog at the sizes of language models' vocabularies.

    python benchmarks/large_models.py [LOW,HIGH...] [--sample 20] [--runs 3] [--clock cpu]

At each size a pair is compared, checked as two claims with a certificate, and that certificate is
rechecked. The baseline of each is the same command at 10 classes. Without pairs, Theorems 1-4 at
1,000 classes and the whole catalog at 10 are timed too, against 3 classes.
"""

import argparse
import random
import sys
import tempfile
from pathlib import Path

from processes import Timed, machine, median_of, report

from ieo_verify import load

PAPER = Path(__file__).resolve().parents[1] / "tests" / "cases" / "paper.ieo"
FEW, MANY = 10, (50_257, 262_144)  # the vocabularies of GPT-2 and Gemma 3
SLOWEST, MEGABYTES = 4, 300
PAIRS = [
    "L,S",
    "LogProbabilities,Tempered",
    "FullRanking,Probabilities",
    "TopThree,FullRanking",
    "TopTwoSetProbs,TopThreeProbs",
    "LabelAndMargin,TopTwoProbs",
    "LabelAndProb,TopTwoSet",
    "ConfidenceOnly,LabelAndLogit",
    "BiasedLabel,Probabilities",
    "BiasedLabel,TopTwo",
    "TrueClassProb,LossValue",
    "LossValue,LabelAndProb",
    "RoundedProbs,TruncatedProbs",
    "ThresholdedProbs,TopThreeProbs",
    "RejectUnsure,BucketedProbs",
]
STATES = {"proved": "<=", "refuted": "!<="}


def measured(low: str, high: str, classes: int, runs: int) -> tuple[list[str], list[Timed]]:
    """The two verdicts, and the runs of `compare`, `check` and `recheck`. Each must succeed."""
    size = "--set", f"classes={classes}"
    compared = median_of(runs, "compare", low, high, *size)
    verdicts = [compared.data[key]["verdict"] for key in ("forward", "backward")]
    sides = zip((low, high), verdicts, (high, low), strict=True)
    claims = [f"claim {a} {STATES[verdict]} {b}\n" for a, verdict, b in sides if verdict in STATES]
    with tempfile.TemporaryDirectory() as folder:
        spec, proof = Path(folder, "pair.ieo"), Path(folder, "pair.json")
        spec.write_text("".join(["import catalog\n", *claims]))
        checked = median_of(runs, "check", spec, *size, "--write-certificate", proof)
        return verdicts, [compared, checked, median_of(runs, "recheck", proof)]


def pairs_meet_targets(pairs: list[str], runs: int, clock: str) -> bool:
    print(f"Times as long as at {FEW} classes, at " + " and ".join(f"{n:,}" for n in MANY))
    print(f"{'':<36}{'at 10':>8}{'compare':>12}{'check':>12}{'recheck':>12}{'MB':>6}")
    ratios, peaks, changed = [], [], []
    for pair in pairs:
        (verdicts, base), *large = (measured(*pair.split(","), n, runs) for n in (FEW, *MANY))
        own = [
            [getattr(found[i], clock) / getattr(run, clock) for _, found in large]
            for i, run in enumerate(base)
        ]
        ratios += (ratio for command in own for ratio in command)
        peaks.append(max(run.megabytes for _, found in large for run in found))
        differing = [found for found, _ in large if found != verdicts]
        changed += differing
        cells = "".join(f"{first:8.1f}{second:4.1f}" for first, second in own)
        note = f"  {verdicts} became {differing}" if differing else ""
        print(
            f"{pair:<36}{getattr(base[0], clock):6.2f} s{cells}{peaks[-1]:6.0f}{note}", flush=True
        )
    met = [
        report(f"the same verdicts as at {FEW} classes, all rechecked", not changed),
        report(f"at most {SLOWEST} times as long: {max(ratios):.1f}", max(ratios) <= SLOWEST),
        report(f"under {MEGABYTES} MB: {max(peaks):.0f}", max(peaks) < MEGABYTES),
    ]
    return all(met)


def libraries_meet_targets(runs: int) -> bool:
    def at(classes: int, title: str, *command: object) -> Timed:
        small, large = (median_of(runs, *command, "--set", f"classes={n}") for n in (3, classes))
        print(f"{title}\n  classes = 3:    {small}\n  classes = {f'{classes}:':<5} {large}")
        return large

    theorems = at(1000, "Theorems 1-4", "check", PAPER)
    met = [
        report("all hold", all(check["status"] == "holds" for check in theorems.data["checks"])),
        report("under 10 s", theorems.wall < 10),
    ]
    catalog = at(10, "The catalog and the paper's oracles", "hasse")
    counts = (f"{len(catalog.data[key])} {key}" for key in ("classes", "edges", "unknown"))
    print(f"  {', '.join(counts)}, {catalog.data['solver_calls']} solver calls")
    return all([*met, report("under 10 s", catalog.wall < 10)])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", nargs="*", metavar="LOW,HIGH")
    parser.add_argument("--sample", type=int, default=0, help="so many pairs drawn at random")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--runs", type=int, default=1, help="of each command, for the median")
    parser.add_argument("--clock", choices=("wall", "cpu"), default="wall")
    options = parser.parse_args()
    print(machine())
    names, draw = list(load(None).oracles), random.Random(options.seed)
    chosen = options.pairs + [",".join(draw.sample(names, 2)) for _ in range(options.sample)]
    met = pairs_meet_targets(chosen or PAIRS, options.runs, options.clock)
    return int(not ((chosen or libraries_meet_targets(options.runs)) and met))


if __name__ == "__main__":
    sys.exit(main())
