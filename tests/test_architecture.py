"""Holds the imports to the table in docs/architecture.md."""

import ast
import graphlib
import re
import subprocess
import sys
import tomllib
from collections import Counter
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PACKAGE = ROOT / "ieo_verify"
MODULES = sorted(PACKAGE.rglob("*.py"))
MOST_FILES = 18


def documented_parts():
    """For each part, the parts and the libraries that it may import, from the top of the table."""
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    section = page.split("## Parts")[1].split("\n## ")[0]
    parts = {}
    for row in re.findall(r"(?m)^\| `.*", section):
        names, _, uses, libraries = row.strip("|").split("|")
        own = re.findall(r"`(\w+)`", names)
        used = set(parts) if "all above" in uses else set(re.findall(r"`(\w+)`", uses))
        assert used <= set(parts), f"{names} uses a part that is not above it"
        parts |= dict.fromkeys(own, (used | set(own), set(re.findall(r"`(\w+)`", libraries))))
    return parts


def part_of(path):
    return path.relative_to(PACKAGE).parts[0].removesuffix(".py")


def imports(path):
    """Everything that a module imports, inside functions and for typing too, by its full name."""
    package = ".".join(path.relative_to(ROOT).parts[:-1])
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def test_the_table_has_every_part():
    assert set(documented_parts()) == {part_of(path) for path in MODULES} | {"grammar"}


def test_imports_follow_the_table():
    parts = documented_parts()
    strays = set()
    for path in MODULES:
        uses, libraries = parts[part_of(path)]
        for name in imports(path):
            top, _, rest = name.partition(".")
            if top == "ieo_verify":
                allowed = rest.split(".")[0] in uses | {"__version__", "deadline"}
            else:
                allowed = top in libraries or top in sys.stdlib_module_names
            if not allowed:
                strays.add(f"{path.relative_to(ROOT)} imports {name}")
    assert not strays, "\n".join(sorted(strays))


def test_no_files_import_each_other_in_a_circle():
    files = {".".join(p.relative_to(ROOT).with_suffix("").parts): p for p in MODULES}
    files = {name.removesuffix(".__init__"): path for name, path in files.items()}

    def file_of(name):
        return name if name in files or not name else file_of(name.rpartition(".")[0])

    uses = {name: set(map(file_of, imports(path))) - {name} for name, path in files.items()}
    graphlib.TopologicalSorter(uses).prepare()  # raises CycleError, which names the files


def test_no_folder_is_a_long_flat_list():
    sizes = Counter(str(p.parent.relative_to(ROOT)) for p in MODULES if p.name != "__init__.py")
    assert {folder: size for folder, size in sizes.items() if size > MOST_FILES} == {}


def test_only_one_part_knows_z3():
    assert [part for part, (_, used) in documented_parts().items() if "z3" in used] == ["smt"]


def test_the_wheel_has_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    found = {".".join(path.parent.relative_to(ROOT).parts) for path in MODULES}
    assert set(listed) == found | {"ieo_verify.grammar"}


def modules_after(code):
    script = f"import sys\n{code}\nprint(*sys.modules, file=sys.stderr)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, cwd=ROOT)
    assert done.returncode == 0, done.stderr
    return set(done.stderr.split())


@pytest.mark.parametrize("arguments", [["compare", "L", "S"], ["check", "tests/cases/paper.ieo"]])
def test_deciding_loads_nothing_heavy(arguments):
    loaded = modules_after(f"from ieo_verify.cli import main\nassert main({arguments}) == 0")
    assert not loaded & {"torch", "numpy", "networkx", "pygraphviz", "cvc5", "pytest", "jinja2"}


def test_bundled_oracles_are_compared_without_the_parser_once_they_are_stored():
    code = "import ieo_verify\nassert ieo_verify.compare('L', 'S').relation == 'below'"
    modules_after(code)
    assert "lark" not in modules_after(code)


def test_the_pytest_plugin_loads_nothing_until_it_is_needed():
    loaded = modules_after("import ieo_verify.pytest_plugin")
    ours = {name for name in loaded if name.startswith("ieo_verify")}
    assert ours == {"ieo_verify", "ieo_verify.pytest_plugin"}
