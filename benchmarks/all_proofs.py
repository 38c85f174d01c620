"""`pytest proofs/`, on every core and in one process, against `ieo compare L S` of release 0.1.0.

    python benchmarks/all_proofs.py

Run it in an environment without extras, where the tests that need torch or cvc5 are skipped.
"""

import statistics
import subprocess
import sys
import time
from pathlib import Path

from processes import machine, released, report, timed

ROOT = Path(__file__).resolve().parents[1]
TARGET = 240  # units
NEW_FILES = ("extraction", "noisy.ieo", "stateful.ieo")
TARGET_WITHOUT_THEM = 160


def units(label: str, release: Path, *flags: str) -> float:
    def unit() -> list[float]:
        return [timed("compare", "L", "S", checkout=release).wall for _ in range(5)]

    before, start = unit(), time.perf_counter()
    command = [sys.executable, "-m", "pytest", "proofs", "-q", *flags]
    subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
    seconds = time.perf_counter() - start
    found = seconds / statistics.median(before + unit())
    print(f"  {label:<48}{seconds:6.1f} s {found:5.0f} units", flush=True)
    return found


def main() -> int:
    print(machine())
    with released() as release:
        whole = units("all", release)
        ignored = (f"--ignore=proofs/{name}" for name in NEW_FILES)
        part = units("without extraction, noise and history", release, *ignored)
        units("all, in one process", release, "-n0")
    met = [
        report(f"all in {TARGET} units", whole <= TARGET),
        report(f"that part in {TARGET_WITHOUT_THEM} units", part <= TARGET_WITHOUT_THEM),
    ]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
