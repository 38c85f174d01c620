"""Without torch, `ieo witness` says how to install it, and the rest works."""

import subprocess
import sys


def run(*arguments):
    script = "import sys; sys.modules['torch'] = None; from ieo_verify.cli import main; "
    command = [sys.executable, "-c", script + f"sys.exit(main({list(arguments)}))"]
    return subprocess.run(command, capture_output=True, text=True)


def test_the_command_says_how_to_install_torch():
    done = run("witness", "L", "S")
    assert done.returncode == 2 and "pip install 'ieo_verify[torch]'" in done.stderr
    assert "Traceback" not in done.stderr


def test_help_and_verdicts_need_no_torch():
    assert run("witness", "--help").returncode == run("compare", "L", "S").returncode == 0
