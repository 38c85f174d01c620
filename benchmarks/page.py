"""How long `ieo report` takes to write the page, with two new oracles and with none.

The unit is `ieo compare L S` of release 0.1.0, timed before and after.
"""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path

from processes import machine, released, report, timed

TARGET = 60
ORACLES = Path(__file__).with_suffix(".ieo").resolve()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clock", choices=("wall", "cpu"), default="wall")
    clock = parser.parse_args().clock
    print(machine())
    with released() as old, tempfile.TemporaryDirectory() as folder:
        page = Path(folder, "report.html")
        units = [timed("compare", "L", "S", checkout=old) for _ in range(5)]
        alone = timed("report", "-o", page)
        with_two = timed("report", ORACLES, "-o", page)
        units += [timed("compare", "L", "S", checkout=old) for _ in range(5)]
        megabytes = page.stat().st_size / 1e6
    unit = statistics.median(getattr(run, clock) for run in units)
    print(f"the unit           {unit:6.2f} s {clock}")
    for name, run in {"no file": alone, "two new oracles": with_two}.items():
        print(f"{name:<19}{run} {getattr(run, clock) / unit:6.1f} units")
    print(f"the page has {megabytes:.2f} MB")
    met = getattr(with_two, clock) <= TARGET * unit
    return int(not report(f"two new oracles within {TARGET} units", met))


if __name__ == "__main__":
    sys.exit(main())
