"""Decide random finite claims, and compare each verdict with a brute-force enumeration.

    python -m benchmarks.brute_force [--claims 10000] [--seed 0]

Prints a table of truth against verdict and each disagreement; exits 1 if there is one.
"""

import argparse
import itertools
import random
import sys
from collections import Counter

from tests.trust.agreement import outcomes
from tests.trust.finite_specs import finite_spec


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--claims", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0, help="the seed of the first spec")
    options = parser.parse_args()
    table, claims, wrong = Counter(), 0, 0
    for specs, seed in enumerate(itertools.count(options.seed), 1):
        spec = finite_spec(random.Random(seed))
        for outcome in outcomes(spec):
            table[outcome.reading, outcome.truth, outcome.verdict] += 1
            claims += outcome.reading != "either"
            if outcome.wrong:
                wrong += 1
                print(f"# seed {seed}: {outcome}\n{spec.text}", flush=True)
        if claims >= options.claims:
            print(f"{claims} claims about {specs} specs, {wrong} disagreements")
            break
    print(f"{'reading':<11}{'truth':<14}{'verdict':<31}count")
    for (reading, truth, verdict), count in sorted(table.items()):
        print(f"{reading:<11}{truth:<14}{verdict:<31}{count:>5}")
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main())
