"""Decide random claims about small machines, and compare each verdict with a brute force.

    python -m benchmarks.small_machines [--claims 2000] [--seed 0]

Prints each claim that is not decided rightly, and a table; exits 1 if a verdict is wrong.
"""

import argparse
import sys

from ieo_verify.prover import Level
from tests.history.small_machines import compared


def report(seed, outcome, text):
    print(f"# seed {seed}: {outcome[0]}, but {outcome[1]}\n{text}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--claims", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0, help="the seed of the first claim")
    options = parser.parse_args()
    tally = compared(range(options.seed, options.seed + options.claims), Level.FULL, report)
    print(f"{'truth':<8}{'verdict':<10}count")
    for (truth, verdict), count in sorted(tally.items()):
        print(f"{truth!s:<8}{verdict:<10}{count:>5}")
    return int(bool(tally[True, "refuted"] or tally[False, "proved"]))


if __name__ == "__main__":
    sys.exit(main())
