"""`ieo recheck`."""

from __future__ import annotations

from typing import Annotated

import typer

from ...certificate.findings import Standing
from ...certificate.recheck import recheck
from ...report.recheck import recheck_json, recheck_text
from ..options import TIMEOUT, Deadline, Json, Timeout
from ..output import Exit, emit, say


def command(
    file: Annotated[str, typer.Argument(metavar="FILE", help="From `check --write-certificate`.")],
    timeout: Timeout = TIMEOUT,
    deadline: Deadline = None,
    as_json: Json = False,
) -> int:
    """Validate a certificate, with no search and no z3.

    The kernel replays each refutation and checks the form of each witness. What is left is rebuilt
    from the stored spec and given to cvc5. Exit 0: all the evidence is valid, also where it shows
    that a claim fails. 1: some is rejected or could not be checked. 2: the file is no certificate.
    """
    result = recheck(file, timeout)
    if as_json:
        emit(recheck_json(result))
    else:
        say(recheck_text(result))
    return Exit.HOLDS if result.standing is Standing.VALID else Exit.FAILS
