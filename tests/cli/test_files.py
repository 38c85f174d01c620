"""Files on any system: written whole, named by patterns, and exported in UTF-8."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import pytest

from ieo_verify.core.files import read_whole, write_whole


def test_threads_that_write_into_one_folder_keep_their_own_files(tmp_path, monkeypatch):
    drafted, replace = Barrier(2), Path.replace

    def together(draft, target):
        drafted.wait(60)
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", together)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda name: write_whole(tmp_path / name, name), "ab"))
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "a", "b": "b"}


def test_a_file_gets_the_usual_permissions_or_keeps_its_own(tmp_path):
    usual, new, old = (tmp_path / name for name in ("usual", "new", "old"))
    usual.touch()
    old.touch(0o600)
    for path in (new, old):
        write_whole(path, "text")
    assert (new.stat().st_mode, old.stat().st_mode & 0o777) == (usual.stat().st_mode, 0o600)


def test_a_file_is_read_up_to_its_limit(tmp_path):
    (tmp_path / "a").write_bytes(b"12345")
    assert read_whole(tmp_path / "a", 5) == b"12345"
    with pytest.raises(OSError, match="limit of 4 bytes"):
        read_whole(tmp_path / "a", 4)


def test_a_pattern_that_the_shell_left_is_expanded(ieo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("[1]").mkdir()
    for name in "ba":
        Path(f"[1]/{name}.ieo").write_text(f'import paper claim "{name}": L <= S')
    assert [check["name"] for check in ieo("check", "[1]/*.ieo", "--json").json["checks"]] == [
        *"ab"
    ]
    assert "*.ieo: cannot read: no such file" in ieo("check", "*.ieo").err


def test_an_export_under_a_windows_code_page_is_utf_8_and_reads_back(ieo, tmp_path):
    command = [sys.executable, "-m", "ieo_verify", "survey", "--export", "csv"]
    windows = {**os.environ, "PYTHONIOENCODING": "cp1252"}
    table = subprocess.run(command, env=windows, capture_output=True, check=True).stdout
    assert "∅" in table.decode()
    (tmp_path / "t.csv").write_bytes(table)
    assert ieo("survey", tmp_path / "t.csv", "--json").json == ieo("survey", "--json").json
