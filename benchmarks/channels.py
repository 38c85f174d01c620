"""Decide random claims about finite channels, and compare with an independent exact program.

    python -m benchmarks.channels [--claims 5000] [--seed 0]

Prints a table of truth against verdict and each disagreement; exits 1 if there is one.
"""

import argparse
import sys
from collections import Counter
from random import Random

from tests.chance.finite_channels import outcomes
from tests.chance.test_against_program import verdicts

PER_SPEC = 50


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--claims", type=int, default=5000)
    parser.add_argument("--seed", type=int, default=0, help="the seed of the first spec")
    options = parser.parse_args()
    table, wrong = Counter(), 0
    for seed in range(options.seed, options.seed + -(-options.claims // PER_SPEC)):
        for case, true, verdict in outcomes(Random(seed), PER_SPEC, verdicts):
            table["near miss" if case.near else "other", str(true).lower(), verdict] += 1
            if verdict != ("proved" if true else "refuted"):
                wrong += 1
                print(f"seed {seed}: {verdict}, but the claim is {true}: {case}", flush=True)
        print(f"{table.total()} claims, {wrong} disagreements", flush=True)
    for (kind, true, verdict), count in sorted(table.items()):
        print(f"{kind:<11}{true:<7}{verdict:<9}{count:>5}")
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main())
