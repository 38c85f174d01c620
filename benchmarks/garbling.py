"""Time the comparison of square channels, beside the exact mode of libqif (`pip install qif`).

    python -m benchmarks.garbling [SIZE...]

"decide" is the search and the gate, from a loaded spec; "algebra" is the part that libqif also
does, from two matrices. libqif is left out above 30. Times are CPU seconds, without z3's.
"""

import sys
import time
from fractions import Fraction
from itertools import pairwise
from random import Random

from ieo_verify.kernel.chance.channels import products
from ieo_verify.language import parse
from ieo_verify.prover import Prover
from ieo_verify.prover.chance.garbling import Bet, inverted
from tests.chance.finite_channels import Case, nudged, spec_text, times

LARGEST_FOR_QIF = 30


def timed(work, *arguments):
    start = time.process_time()
    return work(*arguments), time.process_time() - start


def algebra(high, low):
    inverted.cache_clear()
    rows = inverted(*(tuple(zip(*each, strict=True)) for each in (high, low)))
    return (
        not isinstance(rows, Bet)
        and products(list(map(tuple, high)), list(zip(*rows, strict=True))) == low
    )


def by_qif(high, low):
    import numpy
    import qif

    exact = [numpy.array([[qif.rat(p) for p in row] for row in each]) for each in (high, low)]
    start = time.process_time()
    try:
        answer = "yes" if qif.refinement.refined_by(*exact) else "no"
    except RuntimeError:
        answer = "fails"
    return f"{time.process_time() - start:9.3f} ({answer})"


def thousandths(random, size):
    cuts = ([0, *sorted(random.choices(range(1001), k=size - 1)), 1000] for _ in range(size))
    return [[Fraction(b - a, 1000) for a, b in pairwise(row)] for row in cuts]


def decide(spec):
    return Prover(spec).check(spec.claims[0]).decisions[0].verdict.verdict


def main():
    algebra([[1]], [[1]])  # imports
    print("size  claim      verdict    load  decide  algebra   libqif")
    for size in map(int, sys.argv[1:] or ("30", "100")):
        random = Random(size)
        high = thousandths(random, size)
        made = times(high, thousandths(random, size))
        for name, low in (("true", made), ("nudged", nudged(random, made))):
            spec, load = timed(parse, spec_text(size, [Case(low, 1, high, 1, 0, False)]))
            verdict, whole = timed(decide, spec)
            holds, bare = timed(algebra, high, low)
            assert holds == (verdict == "proved")
            beside = by_qif(high, low) if size <= LARGEST_FOR_QIF else ""
            print(
                f"{size:<6}{name:<11}{verdict:<9}{load:6.2f}{whole:8.2f}{bare:9.3f}{beside}",
                flush=True,
            )


if __name__ == "__main__":
    main()
