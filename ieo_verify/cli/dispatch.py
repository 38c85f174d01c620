"""Finds the subcommand, runs it, and turns what happens into an exit code.

Each subcommand is the function `command` of the module with its name, which returns its exit code.
Only the one that is asked for is imported, so that `ieo compare` never pays for torch.
"""

from __future__ import annotations

import atexit
import difflib
import gc
import importlib
import os
import sys
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from .. import __version__
from ..core.errors import Diagnostic, InputError
from ..deadline import OutOfTime
from .json_keys import epilog
from .output import Exit, complain, drop_output, emit, prepare_streams, say

if TYPE_CHECKING:
    import typer

COMMANDS = {
    "list": "Show the oracles of a spec, with their definitions.",
    "compare": "Decide how two oracles are ordered, with the evidence.",
    "check": "Check every claim and diagram in .ieo files.",
    "queries": "Find how many calls to one oracle give an answer of another.",
    "place": "Say where new oracles stand among the known ones.",
    "hasse": "Compute and draw the order of a set of oracles.",
    "recheck": "Validate a certificate, with no search and no z3.",
    "witness": "Run a proof or a refutation on real PyTorch networks.",
    "play": "Referee an attack under a threat model.",
    "audit": "Find the least knowledge that an attack needs.",
    "survey": "Query and extend the paper's survey of attacks.",
    "report": "Write one HTML page to explore the order.",
}
_SOLVING = ("compare", "check", "queries", "place", "hasse")

HELP = """\
Usage: ieo COMMAND [ARGUMENTS] [OPTIONS]

Decide, with evidence, whether one kind of adversary knowledge gives another.

Commands:
{commands}

Try `ieo compare L S`. `ieo COMMAND --help` has the options; `ieo --version` the version.
Exit codes: 0 all holds, 1 something fails, 2 bad input, 3 something is unknown.""".format(
    commands="\n".join(f"  {name:<9}{summary}" for name, summary in COMMANDS.items())
)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run `ieo` on the arguments (by default those of the process) and return its exit code."""
    if arguments is None:
        # The process is ours. Starting up makes little garbage, and looking for it cost a tenth.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    prepare_streams()
    try:
        code = _run(arguments)
        sys.stdout.flush()
        return int(code)
    except KeyboardInterrupt:
        complain("interrupted")
        return int(Exit.INTERRUPTED)
    except BrokenPipeError:
        drop_output()
        return int(Exit.BROKEN_PIPE)
    except InputError as error:
        complain(str(error))
        _emit_errors(arguments, error.diagnostics)
        return int(Exit.BAD_INPUT)
    except (Exception, SystemExit) as error:
        # Left to Python, these would exit with 0 or 1, which are verdicts.
        message = f"internal error, and no verdict: {type(error).__name__}: {error}"
        if os.environ.get("IEO_DEBUG"):
            sys.excepthook(type(error), error, error.__traceback__)
        diagnostic = Diagnostic(message, hint="run again with IEO_DEBUG=1 to see where it arose")
        complain(str(diagnostic))
        _emit_errors(arguments, [diagnostic])
        return int(Exit.INTERNAL_ERROR)


def _run(arguments: list[str]) -> int:
    started = time.monotonic()
    name = arguments[0] if arguments else ""
    if name in ("--help", "-h", "--version"):
        say(f"ieo {__version__}" if name == "--version" else HELP)
        return 0
    if not arguments:
        raise InputError(HELP)
    if name not in COMMANDS:
        close = difflib.get_close_matches(name, COMMANDS, n=1)
        hint = f"did you mean `{close[0]}`?" if close else "`ieo --help` lists the commands"
        raise InputError(Diagnostic(f"`{name}` is not a command", hint=hint))

    if name in _SOLVING:
        from ..smt.child import warm_up

        warm_up("z3")  # it starts while the rest is imported

    import typer

    command = typer.main.get_command(_application(name))
    # `command.main` would turn a closed pipe or an EOFError into exit code 1.
    try:
        with command.make_context(f"ieo {name}", arguments[1:], obj=started) as context:
            return int(command.invoke(context) or 0)
    except OutOfTime:
        if "--json" in arguments:
            emit({"status": "unknown", "reason": "timeout"})
        else:
            say("unknown (timeout): the deadline passed before there was a result")
        return Exit.UNKNOWN
    except typer.Exit as stop:
        return stop.exit_code
    except typer.TyperException as error:
        message = error.format_message()
        hint = f"`ieo {name} --help` lists the arguments and options"
        raise InputError(Diagnostic(f"ieo {name}: {message}", hint=hint)) from error


def _application(name: str) -> typer.Typer:
    import typer

    module = importlib.import_module(f".commands.{name}", __package__)
    application = typer.Typer(add_completion=False, rich_markup_mode=None)
    settings = {"help_option_names": ["-h", "--help"], "max_content_width": 100}
    application.command(name, context_settings=settings, epilog=epilog(name))(module.command)
    return application


def _emit_errors(arguments: Sequence[str], diagnostics: Sequence[Diagnostic]) -> None:
    """Keep the promise of `--json`, that stdout is one object, when there is no result."""
    if "--json" not in arguments:
        return
    errors = [
        {"message": each.message, "hint": each.hint}
        | ({"file": span.file, "line": span.line, "column": span.column} if span else {})
        for each in diagnostics
        for span in [each.span]
    ]
    try:
        emit({"errors": errors})
    except (OSError, InputError):
        drop_output()
