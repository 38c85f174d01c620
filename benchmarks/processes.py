"""Timing `ieo` as a whole process, for the benchmarks of the order."""

import compileall
import contextlib
import functools
import importlib.util
import json
import os
import platform
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

RELEASE = "536734f"


@dataclass(frozen=True)
class Timed:
    data: dict
    wall: float
    cpu: float  # of the process and its children, the solver among them
    megabytes: float  # the peak of the largest of those processes

    def __str__(self) -> str:
        return f"{self.wall:6.2f} s wall {self.cpu:6.2f} s CPU {self.megabytes:5.0f} MB"


@functools.cache
def _compile(checkout: Path | None) -> None:
    """Give a checkout the bytecode that pip writes for an installed package."""
    (folder, *_) = importlib.util.find_spec("ieo_verify").submodule_search_locations
    compileall.compile_dir(checkout or folder, quiet=1)


@contextlib.contextmanager
def released() -> Iterator[Path]:
    """A checkout of release 0.1.0, whose `ieo compare L S` is the unit of time."""
    command = ["git", "archive", RELEASE, "ieo_verify", "grammar"]
    archive = subprocess.check_output(command, cwd=Path(__file__).resolve().parents[1])
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
        timed("compare", "L", "S", checkout=Path(folder))  # fills its cache of parser tables
        yield Path(folder)


def timed(*arguments: object, checkout: Path | None = None, patience: float = 3600) -> Timed:
    """Run `ieo ARGUMENTS --json`, which may leave something unknown but must not fail.

    Raises TimeoutExpired after `patience` seconds.
    """
    command = [sys.executable, "-m", "ieo_verify", *map(str, arguments), "--json"]
    _compile(checkout)
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=checkout) as process:
        # Python can lose a SIGINT. The solver ends by itself once `ieo` has.
        alarm = threading.Timer(patience, os.kill, (process.pid, signal.SIGTERM))
        alarm.start()
        try:
            output = process.stdout.read()
        finally:
            alarm.cancel()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    wall = time.perf_counter() - start
    if wall >= patience:
        raise subprocess.TimeoutExpired(command, patience)
    if process.returncode not in (0, 3):
        raise subprocess.CalledProcessError(process.returncode, command)
    unit = 1e6 if sys.platform == "darwin" else 1e6 / 1024
    return Timed(json.loads(output), wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / unit)


def median_of(runs: int, *arguments: object) -> Timed:
    return sorted((timed(*arguments) for _ in range(runs)), key=lambda run: run.wall)[runs // 2]


def machine() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.partition(": ")[2] for line in lines if line.startswith("model name")]
    processor = names[0] if names else platform.machine()
    load = os.getloadavg()[0]
    return (
        f"{processor}, {os.cpu_count()} cores, load {load:.1f}, Python {platform.python_version()}"
    )


def report(target: str, met: bool) -> bool:
    print(f"  {'met   ' if met else 'MISSED'} {target}")
    return met


def upsets(data: dict) -> dict[str, set[str]]:
    """For each name in the JSON of `ieo hasse`, the names that it is below."""
    class_of = {name: names for names in data["classes"] for name in names}
    covers: dict[str, list[str]] = {}
    for low, high in data["edges"]:
        covers.setdefault(class_of[low][0], []).append(class_of[high][0])
    found: dict[str, set[str]] = {}

    def above(first: str) -> set[str]:
        if first not in found:
            found[first] = set(class_of[first]).union(*map(above, covers.get(first, ())))
        return found[first]

    return {name: above(names[0]) for name, names in class_of.items()}
