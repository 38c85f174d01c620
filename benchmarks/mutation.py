"""Mutation testing of the trusted code. Needs `fork` (Linux or macOS).

    python -m benchmarks.mutation PART [--only kernel/form.py] [--tests tests/trust ...]

Each mutant is one small change to a module's syntax tree. It is put into a forked copy of one
pytest session, which runs just the tests that reach the changed lines: no file is ever changed.
Exits 1 if a mutant survives that no file in `harmless_mutants/` accounts for.
"""

import argparse
import ast
import contextlib
import gc
import importlib
import itertools
import os
import pickle
import signal
import sys
import time
import tomllib
from collections import Counter
from pathlib import Path
from types import CodeType, FunctionType

import pytest
from _pytest.runner import runtestprotocol
from hypothesis import Phase, settings

from benchmarks.mutants import mutants

ROOT = Path(__file__).resolve().parent.parent
PACKAGE = ROOT / "ieo_verify"


def _modules(folder, names):
    return [f"{folder}/{name}.py" for name in names.split()]


_CORE = "terms formulas traversal sorts typecheck shapes demands worlds sharing bitsets"
_CORE += " operations matching evidence/__init__"
_READING = "envelope fields read_terms read_evidence recheck findings solver"
_MEANING = ["language/checking", *_modules("language", "loading reading/lexing reading/parsing")]
_MEANING += ["language/builtins.py"]
_QUICK = _modules("tests/language", "test_meanings test_evident test_expressions test_conditions")
_QUICK += _modules("tests/language", "test_errors test_files")
_SLOW = "--deselect=tests/language/test_conditions.py::test_conditions_hold_exactly"
# For each trusted part, its files or folders and the tests that must notice a change to them.
PARTS = {
    "kernel": (["kernel"], ["tests/kernel", "tests/logic"]),
    "logic": (["logic"], ["tests/logic"]),
    "closure": (["closure"], ["tests/closure"]),
    "core": (_modules("core", _CORE), ["tests/core"]),
    "certificate": (_modules("certificate", _READING), ["tests/certificate"]),
    "language": (_MEANING, [*_QUICK, _SLOW]),
}


def allow(seconds):
    """End this process once it has used so much more CPU time."""
    signal.setitimer(signal.ITIMER_PROF, seconds)


def forked(work):
    """What `work` returns in a child process; None if it crashes or uses up its CPU time."""
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        try:
            allow(10)
            with os.fdopen(writer, "wb") as pipe:
                pickle.dump(work(), pipe)
        finally:
            os._exit(0)
    os.close(writer)
    with os.fdopen(reader, "rb") as pipe:
        data = pipe.read()
    os.waitpid(child, 0)
    return pickle.loads(data) if data else None


def passes(item):
    return not any(report.failed for report in runtestprotocol(item, log=False))


def reach(items, files, caches):
    """For each test, its CPU time and the lines that it runs."""
    lines = set()

    def trace(frame, event, argument):
        if frame.f_code.co_filename not in files:
            return None
        lines.add((frame.f_code.co_filename, frame.f_lineno))
        return trace

    found = []
    for item in items:
        lines, start = set(), time.process_time()
        sys.settrace(trace)
        passed = passes(item)
        sys.settrace(None)
        for cached in caches:  # what they hold would hide lines here, and mutants later
            cached.cache_clear()
        if not passed:
            pytest.exit(f"with no mutant, this test fails: {item.nodeid}", 2)
        found.append((time.process_time() - start, lines))
    return found


def codes(code):
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from codes(constant)


def install(module, mutant, functions):
    """Give the live functions the mutant's code, so that every importer sees the change."""
    compiled = compile(mutant.tree(), module.__file__, "exec")
    changed = {(code.co_qualname, code.co_firstlineno): code for code in codes(compiled)}
    for function in functions:
        old = function.__code__
        if old.co_filename == module.__file__ and "<" not in old.co_qualname:
            function.__code__ = changed[old.co_qualname, old.co_firstlineno]
    if mutant.is_global:
        statement = ast.Module([mutant.statement()], [])
        exec(compile(statement, module.__file__, "exec"), vars(module))


class Session:
    """A pytest plugin that runs the mutants in place of the tests."""

    def __init__(self, paths, skip):
        self.paths, self.skip = paths, skip
        self.survivors, self.count = [], 0

    def pytest_sessionstart(self):
        # A failure is all that is wanted: shrinking and explaining it would take most of the time.
        settings.register_profile("mutation", settings.default, phases=[Phase.generate])
        settings.load_profile("mutation")

    def pytest_runtestloop(self, session):
        names = (".".join(p.relative_to(ROOT).with_suffix("").parts) for p in self.paths)
        modules = [importlib.import_module(name) for name in names]
        functions = [each for each in gc.get_objects() if type(each) is FunctionType]
        functions = [f for f in functions if f.__code__.co_filename.startswith(str(PACKAGE))]
        caches = [v for m in modules for v in vars(m).values() if hasattr(v, "cache_clear")]
        items = session.items
        reached = reach(items, {module.__file__ for module in modules}, caches)
        gc.freeze()

        def first_to_fail(chosen):
            for i in chosen:
                allow(2 + 2 * reached[i][0])
                if not passes(items[i]):
                    return i
            return "none"

        if forked(lambda: first_to_fail(range(len(items)))) != "none":
            pytest.exit("with no mutant, the tests fail or overrun in a forked process", 2)
        for module, path in zip(modules, self.paths, strict=True):
            kills = Counter()
            for mutant in mutants(path, path.relative_to(PACKAGE).as_posix()):
                if self.skip(mutant):
                    continue
                lines = {(module.__file__, line) for line in mutant.lines}
                chosen = [i for i, (_, run) in enumerate(reached) if lines & run]
                # The tests that killed a neighbour go first, and then the quick ones.
                chosen.sort(key=lambda i, place=mutant.place: (-kills[place, i], reached[i][0]))

                def killer(module=module, mutant=mutant, chosen=chosen):
                    install(module, mutant, functions)
                    return first_to_fail(chosen)

                found = forked(killer)
                kills[mutant.place, found] += 1
                self.count += 1
                if found == "none":
                    self.survivors.append(mutant)
                    self.report(mutant)
        return True

    def report(self, mutant):
        if mutant.name not in HARMLESS:
            print(f"survived, line {mutant.line}: {mutant.name}", flush=True)


HARMLESS = {
    name
    for file in (ROOT / "benchmarks/harmless_mutants").glob("*.toml")
    for group in tomllib.loads(file.read_text(encoding="utf-8"))["group"]
    for name in group["mutants"]
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", choices=PARTS)
    parser.add_argument("--only", nargs="+", help="folders or files of the package")
    parser.add_argument("--tests", nargs="+")
    parser.add_argument("--again", type=Path, help="the output of a run: try only its survivors")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="try each N-th mutant")
    options = parser.parse_args()
    files, tests = PARTS[options.part]
    chosen = (PACKAGE / name for name in options.only or files)
    paths = [p for each in chosen for p in (sorted(each.glob("*.py")) if each.is_dir() else [each])]
    earlier = options.again and options.again.read_text()
    numbers = itertools.count()

    def skip(mutant):
        return next(numbers) % options.every or (earlier and f": {mutant.name}\n" not in earlier)

    session = Session(paths, skip)
    with contextlib.chdir(ROOT):
        flags = [
            "-qs",
            "--no-header",
            "--tb=no",
            "--disable-warnings",
            "--assert=plain",
            "-p",
            "no:cacheprovider",
        ]
        if code := pytest.main([*flags, *(options.tests or tests)], plugins=[session]):
            return code
    harmless = sum(mutant.name in HARMLESS for mutant in session.survivors)
    killed, left = session.count - len(session.survivors), len(session.survivors) - harmless
    print(f"{session.count} mutants: {killed} killed, {harmless} harmless, {left} unexplained")
    return int(left > 0)


if __name__ == "__main__":
    sys.exit(main())
