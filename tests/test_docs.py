"""Runs every example in the README and under docs/, page by page in one temporary folder.

| Fence | What happens |
|---|---|
| `ieo` | it must load, and its claims must hold |
| `python` | it is run, in one namespace for the page |
| `pycon` | it is run as a doctest, in that namespace |
| `console` | each `$ ieo` or `$ pytest` line is run, and must print the lines under it |
| any, with `title="NAME"` | it is saved under that name, for later commands |
| `sh`, `text` | not run: install and benchmark commands, and what is no example |

In expected output `...` matches anything. `# exit 1` after a command gives its exit code.
"""

import contextlib
import doctest
import io
import os
import re
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from ieo_verify import check, load
from ieo_verify.cli import COMMANDS, main
from ieo_verify.prover import Prover

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@dataclass(frozen=True)
class Fence:
    language: str
    title: str | None
    text: str
    place: str


def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))


def fences(page):
    for token in tokens(page):
        if token.type == "fence":
            title = re.search(r'title="([^"]+)"', token.info)
            place = f"{page.name}:{token.map[0] + 1}"
            yield Fence(token.info.split(" ")[0], title and title[1], token.content, place)


def matches(expected, output):
    pattern = "".join(
        r"(?:.*\n)*?"
        if line.strip() == "..."
        else ".*".join(map(re.escape, line.rstrip().split("..."))) + r"\n"
        for line in expected.strip("\n").splitlines()
    )
    lines = output.strip("\n").splitlines()
    return re.fullmatch(pattern, "".join(line.rstrip() + "\n" for line in lines)) is not None


def run_command(line):
    program, *arguments = shlex.split(line, comments=True)
    if program == "pytest":
        command = [sys.executable, "-m", "pytest", *arguments]
        done = subprocess.run(command, capture_output=True, encoding="utf-8")
        return done.returncode, done.stdout + done.stderr
    assert program == "ieo", f"a console fence runs ieo or pytest, not: {line}"
    output = io.StringIO()
    with contextlib.redirect_stdout(output), contextlib.redirect_stderr(output):
        return main(arguments), output.getvalue()


def run_console(fence):
    before, *commands = re.split(r"(?m)^\$ ", re.sub(r"\\\n\s*", "", fence.text))
    assert not before.strip(), f"{fence.place}: output with no command"
    for command in commands:
        line, _, expected = command.partition("\n")
        stated = re.search(r"# exit (\d+)", line)
        code, output = run_command(line)
        shown = f"{fence.place}: `{line}` exits with {code} and prints\n{output}"
        if code != (int(stated[1]) if stated else 0):
            pytest.fail(shown, pytrace=False)
        if expected.strip() and not matches(expected, output):
            pytest.fail(f"{shown}\nbut the page has\n{expected}", pytrace=False)


def run_spec(fence):
    Path("example.ieo").write_text(fence.text, encoding="utf-8")
    spec = load("example.ieo")
    Prover(spec)  # finds what loading cannot: assumptions that clash, an index out of range
    for result in check(spec) if spec.claims else ():
        assert result, f"{fence.place}:\n{result}"


def run_page(page):
    namespace = {"__name__": "__main__"}
    text = page.read_text(encoding="utf-8")
    for fence in fences(page):
        if fence.title:
            Path(fence.title).parent.mkdir(parents=True, exist_ok=True)
            Path(fence.title).write_text(fence.text, encoding="utf-8")
            broken_on_purpose = re.search(rf"{re.escape(fence.title)}.*# exit 2", text)
            if fence.language == "ieo" and not broken_on_purpose:
                load(fence.title)
            elif fence.language == "python":
                compile(fence.text, fence.place, "exec")
        elif fence.language == "ieo":
            run_spec(fence)
        elif fence.language == "python":
            exec(compile(fence.text, fence.place, "exec"), namespace)
        elif fence.language == "pycon":
            test = doctest.DocTestParser().get_doctest(fence.text, namespace, fence.place, None, 0)
            runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
            assert not runner.run(test, clear_globs=False).failed, fence.place
            namespace |= test.globs
        elif fence.language == "console":
            run_console(fence)
        else:
            assert fence.language in ("sh", "text"), f"{fence.place}: nothing runs this fence"


@pytest.fixture(scope="session")
def cache_home(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def folder(tmp_path, monkeypatch, cache_home):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    # The Hugging Face cache would otherwise move with XDG_CACHE_HOME, and be filled again each run.
    monkeypatch.setenv(
        "HF_HOME", os.environ.get("HF_HOME", str(Path.home() / ".cache/huggingface"))
    )
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache_home))
    monkeypatch.setenv("IEO_DEBUG", "1")
    return tmp_path


@each_page
def test_examples_run(page, folder):
    run_page(page)


@pytest.mark.parametrize(
    "example",
    [
        "```ieo\nimport paper\nclaim S <= L\n```",
        "```console\n$ ieo --version\nieo 9.9\n```",
        "```console\n$ ieo --version  # exit 1\n```",
        "```pycon\n>>> 1 + 1\n3\n```",
        "```bash\nieo compare L S\n```",
    ],
)
def test_a_wrong_example_is_caught(example, folder):
    page = folder / "page.md"
    page.write_text(example)
    with pytest.raises((AssertionError, pytest.fail.Exception)):
        run_page(page)


def anchors(page):
    found = tokens(page)
    headings = (found[i + 1].content for i, t in enumerate(found) if t.type == "heading_open")
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_and_scripts_exist(page):
    inline = [child for token in tokens(page) for child in token.children or ()]
    for link in filter(
        None, (child.attrs.get("href") or child.attrs.get("src") for child in inline)
    ):
        if "://" not in link:
            name, _, anchor = link.partition("#")
            target = page.parent / name if name else page
            assert target.exists(), link
            assert not anchor or anchor in anchors(target), link
    for script in re.findall(r"benchmarks/\w+\.py", page.read_text(encoding="utf-8")):
        assert (ROOT / script).exists()


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_the_command_line_page_lists_every_command():
    page = (ROOT / "docs" / "cli.md").read_text(encoding="utf-8")
    assert [name for name in COMMANDS if f"`ieo {name}" not in page] == []
