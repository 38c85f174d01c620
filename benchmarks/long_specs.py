"""How the time to load and print a spec grows with its length, and how soon refusals come.

The baseline, in the same run, is the same kind of spec at a tenth of the length: a ratio near 10
is linear growth. Times are CPU seconds.
"""

import sys
import time

from processes import machine

from ieo_verify.core.errors import InputError
from ieo_verify.language import parse
from tests.language.writing import show_spec

HEAD = "secret a, b: Real query u: Real\n"
LONG = {
    "chain of defs": ("def z0 = a", "def z{n} = z{m} + {n}"),
    "each def uses the last twice": ("def z0 = a", "def z{n} = z{m} * z{m}"),
    "one sum": ("oracle O = a", "+ {n} * b"),
    "one run of &": ("oracle O = [a]", "& [b + {n}]"),
    "claims": ("oracle O = [a, u]", "claim [a + {n}] <= O"),
}


def text(first: str, step: str, lines: int) -> str:
    return "\n".join([HEAD + first, *(step.format(n=n, m=n - 1) for n in range(1, lines))])


REFUSED = {
    "doubling expansion": text("def z0(t: Real) = t + 1", "def z{n}(t: Real) = z{m}(z{m}(t))", 80),
    "100,000 brackets": "oracle O = " + "[" * 100_000,
    "a billion digits": "const k = 1e999999999",
    "a million words": "sort " + "A, " * 500_000,
}


def seconds(spec: str) -> float:
    start = time.process_time()
    show_spec(parse(spec))
    return time.process_time() - start


def main() -> int:
    parse("")  # the parser's tables are no part of this
    print(machine())
    print(f"{'load and print':<32}{'1,000 lines':>12}{'10,000 lines':>14}{'ratio':>7}")
    worst = 0.0
    for name, (first, step) in LONG.items():
        short, long = (seconds(text(first, step, lines)) for lines in (1_000, 10_000))
        worst = max(worst, long / short)
        print(f"{name:<32}{short:>10.2f} s{long:>12.2f} s{long / short:>7.1f}")
    for name, spec in REFUSED.items():
        start = time.process_time()
        try:
            parse(spec)
        except InputError:
            print(f"refusing {name:<23}{time.process_time() - start:>10.2f} s")
        else:
            print(f"{name} was not refused")
            return 1
    return int(worst > 20)


if __name__ == "__main__":
    sys.exit(main())
