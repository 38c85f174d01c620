"""`ieo place` of one new oracle on the catalog, at 3, 10 and 1,000 classes.

    python benchmarks/new_oracles.py [NAME...] [--classes 3 10] [--spec FILE | --generated 50]

Each oracle is placed alone, by a process of its own. The unit of time is `ieo compare L S` of
release 0.1.0, which is taken from git's history and timed between the placements.
"""

import argparse
import re
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from processes import Timed, machine, released, report, timed
from replies import generated

WRITTEN = Path(__file__).with_suffix(".ieo")
STATEMENT = re.compile(r"(?m)^(?=\w)")
MEDIAN, MOST, MOST_WHEN_LARGE, MEGABYTES = 8, 20, 40, 300
LARGE = 1000  # classes


@dataclass(frozen=True)
class Placed:
    name: str
    run: Timed | None  # None if it was stopped
    unknown: dict[str, str]  # the reason for each pair


def alone(spec: str) -> dict[str, str]:
    """For each oracle, a spec with it and the declarations that it needs, and no other oracle."""
    statements = STATEMENT.split(re.sub(r"#.*", "", spec))
    oracles = {s.split()[1]: s for s in statements if s.startswith("oracle")}
    others = [s for s in statements if not s.startswith("oracle")]
    return {name: "".join([*_needed(others, text), text]) for name, text in oracles.items()}


def _needed(statements: list[str], oracle: str) -> list[str]:
    def words(text: str) -> set[str]:
        return set(re.findall(r"\w+", text))

    def declared(statement: str) -> set[str]:
        if statement.startswith(("import", "assume")):
            return set()
        return set(re.findall(r"\w+", re.split(r"[(:={]", statement)[0])[1:])

    own = set().union(*map(declared, statements))
    kept = {statement for statement in statements if statement.startswith("import")}
    while True:
        used = words(oracle + "".join(kept)) & own
        wanted = {
            statement
            for statement in statements
            if used & (words(statement) if statement.startswith("assume") else declared(statement))
        }
        if wanted <= kept:
            return [statement for statement in statements if statement in kept]
        kept |= wanted


def placed(name: str, file: Path, classes: int, patience: float) -> Placed:
    # The default is left unset, as a user leaves it, so that larger sizes are tried as well.
    command = ["place", file, *([] if classes == 3 else ["--set", f"classes={classes}"])]
    try:
        run = timed(*command, patience=patience)
    except subprocess.TimeoutExpired:
        return Placed(name, None, {})
    (placement,) = run.data["oracles"]
    pairs = (f"{low} <= {high}" for low, high in placement["unknown"])
    return Placed(name, run, dict(zip(pairs, placement["reasons"], strict=True)))


def summarise(results: list[Placed], classes: int, clock: str, unit: float) -> bool:
    finished = [each.run for each in results if each.run]
    stopped = len(results) - len(finished)
    units = sorted([getattr(run, clock) / unit for run in finished] + [float("inf")] * stopped)
    median, peak = statistics.median(units), max((run.megabytes for run in finished), default=0)
    reasons = Counter(reason for each in results for reason in each.unknown.values())
    print(f"  a unit is {unit:.2f} s; median {median:.1f} units, most {units[-1]:.1f}")
    print(f"  peak {peak:.0f} MB; {stopped} stopped; unknown: {dict(reasons) or 'none'}")
    most = MOST_WHEN_LARGE if classes >= LARGE else MOST
    met = [
        report(
            "nothing unknown by timeout or incompleteness",
            not (stopped or reasons["timeout"] or reasons["incomplete"]),
        ),
        classes >= LARGE or report(f"a median of {MEDIAN} units", median <= MEDIAN),
        report(f"none over {most} units", units[-1] <= most),
        report(f"under {MEGABYTES} MB", peak < MEGABYTES),
    ]
    return all(met)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", help="place only these oracles")
    parser.add_argument("--classes", type=int, nargs="+", default=[3, 10, LARGE])
    parser.add_argument("--spec", type=Path, default=WRITTEN, help="take the oracles of this file")
    parser.add_argument("--generated", type=int, metavar="COUNT", help="take random oracles")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--patience", type=float, default=60, help="seconds for one placement")
    parser.add_argument("--clock", choices=["wall", "cpu"], default="wall")
    options = parser.parse_args()
    if options.generated:
        specs = alone(generated(options.generated, options.seed))
    else:
        specs = alone(options.spec.read_text(encoding="utf-8"))
    if strays := set(options.names) - set(specs):
        parser.error(f"no such oracle: {', '.join(sorted(strays))}")
    print(machine())
    met = True
    with tempfile.TemporaryDirectory() as folder, released() as release:
        for classes in options.classes:
            print(f"{classes} classes")
            results, units = [], []
            for name in options.names or specs:
                file = Path(folder, f"{name}.ieo")
                file.write_text(specs[name], encoding="utf-8")
                units.append(getattr(timed("compare", "L", "S", checkout=release), options.clock))
                results.append(result := placed(name, file, classes, options.patience))
                print(f"  {name:<20}{result.run or 'stopped'}", flush=True)
                for pair, reason in result.unknown.items():
                    print(f"    unknown ({reason}): {pair}")
            met &= summarise(results, classes, options.clock, statistics.median(units))
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
