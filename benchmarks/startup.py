"""How long `ieo compare L S` and `ieo check` on the paper take as whole processes.

The baseline, in the same run, is a Python process that imports z3 and does nothing. Python may
keep its bytecode, as it has after `pip install`.
"""

import argparse
import os
import platform
import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path

PAPER = Path(__file__).resolve().parents[1] / "tests" / "cases" / "paper.ieo"
IEO = [sys.executable, "-m", "ieo_verify"]
WORK = {
    "python -c 'import z3'": ([sys.executable, "-c", "import z3"], None),
    "ieo compare L S": ([*IEO, "compare", "L", "S"], 0.5),
    "ieo check paper.ieo": ([*IEO, "check", str(PAPER)], 2.0),
}


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(command: list[str]) -> tuple[float, float]:
    """Wall-clock and CPU seconds."""
    start, cpu = time.perf_counter(), children_cpu()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start, children_cpu() - cpu


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=15)
    runs = parser.parse_args().runs
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    # The commands take turns, so that a busy moment hits all alike. The first round warms caches.
    rounds = [{name: measure(WORK[name][0]) for name in WORK} for _ in range(runs + 1)][1:]
    walls = {name: statistics.median(each[name][0] for each in rounds) for name in WORK}
    baseline = next(iter(walls.values()))
    print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores")
    print(f"{f'median of {runs}':<24}{'wall':>8}{'CPU':>9}{'x baseline':>12}  target")
    missed = False
    for name, (_, target) in WORK.items():
        wall, cpu = walls[name], statistics.median(each[name][1] for each in rounds)
        note = f"{target} s, {'met' if wall < target else 'MISSED'}" if target else ""
        missed |= target is not None and wall >= target
        print(f"{name:<24}{wall:6.2f} s{cpu:7.2f} s{wall / baseline:12.1f}  {note}")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
