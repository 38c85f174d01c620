"""Many classes: Theorems 1-4 at 1,000, as for ImageNet, and the whole catalog at 10.

The baseline of each is the same command at 3 classes.
"""

import argparse
import sys
from pathlib import Path

from processes import machine, median_of, report

PAPER = Path(__file__).resolve().parents[1] / "tests" / "cases" / "paper.ieo"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    runs = parser.parse_args().runs
    print(machine())

    def at(classes: int, title: str, *command: object):
        small, large = (median_of(runs, *command, "--set", f"classes={n}") for n in (3, classes))
        print(f"{title}, median of {runs}")
        print(f"  classes = 3:    {small}")
        print(
            f"  classes = {f'{classes}:':<5} {large}, {large.wall / small.wall:.1f} times as long"
        )
        return large

    theorems = at(1000, "Theorems 1-4", "check", PAPER)
    met = [
        report("all hold", all(check["status"] == "holds" for check in theorems.data["checks"])),
        report("under 10 s", theorems.wall < 10),
    ]
    catalog = at(10, "The catalog and the paper's oracles", "hasse")
    counts = (f"{len(catalog.data[key])} {key}" for key in ("classes", "edges", "unknown"))
    print(f"  {', '.join(counts)}, {catalog.data['solver_calls']} solver calls")
    met.append(report("under 10 s", catalog.wall < 10))
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
