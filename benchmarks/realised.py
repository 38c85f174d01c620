"""How many of the catalog's verdicts about model outputs run on real networks.

An oracle is about model outputs if its answer depends on both the network and the input. Every
ordered pair of them is decided: a proof is run as a reduction, and a refutation is built as two
real networks. The exit code is 1 on a mismatch, or if under 90% of the refutations are realised.
"""

import argparse
import itertools
import sys
from collections import Counter

from ieo_verify.core.evidence import Proved, Refuted
from ieo_verify.core.shapes import terms_of
from ieo_verify.language import load
from ieo_verify.prover import Prover
from ieo_verify.witness import Separation, bind, check_reduction, separate
from ieo_verify.witness.export.saving import source_of


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--classes", type=int, default=3)
    parser.add_argument("--save", action="store_true", help="also run each stand-alone file")
    options = parser.parse_args()
    spec = load(None, {"classes": options.classes})
    prover, binding = Prover(spec), bind(spec)
    both = {spec.symbols["theta"], spec.symbols["x"]}
    oracles = [o for o in spec.oracles.values() if any(both <= t.free for t in terms_of(o.shape))]
    methods, counts = Counter(), Counter()
    for low, high in itertools.permutations(oracles, 2):
        pair = f"{low.name} ⊑ {high.name}"
        verdict = prover.decide(low.shape, high.shape)
        counts[verdict.verdict] += 1
        if isinstance(verdict, Proved):
            trial = check_reduction(verdict, low.shape, high.shape, binding)
            counts.update(failed=not trial.passed, rounded=bool(trial.roundings))
            if not trial.passed:
                print(f"{pair}: {trial.mismatches} mismatches")
        elif isinstance(verdict, Refuted):
            found = separate(verdict, low.shape, high.shape, binding, prover.valid)
            if not isinstance(found, Separation):
                print(f"{pair}: abstract only: {found.reason}")
                continue
            methods[found.method] += 1
            if options.save:
                source_of(found, low.name, high.name)
    share = methods.total() / counts["refuted"]
    print(f"{len(oracles)} oracles at {options.classes} classes; {counts['unknown']} pairs unknown")
    print(f"{counts['proved']} proofs: {counts['failed']} fail, {counts['rounded']} meet rounding")
    print(f"{counts['refuted']} refutations: {methods.total()} realised ({share:.1%})")
    for method, count in methods.most_common():
        print(f"  {count:4}  {method}")
    return int(share < 0.9 or counts["failed"] > 0)


if __name__ == "__main__":
    sys.exit(main())
