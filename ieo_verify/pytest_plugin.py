"""Makes pytest collect `.ieo` files: one test for each claim or diagram.

pytest loads this module in every project of the environment, so it imports the rest of the
package only on meeting such a file.
"""

from __future__ import annotations

import argparse
from pathlib import Path

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("ieo", "claims in .ieo files")
    group.addoption(
        "--ieo-set",
        action="append",
        metavar="NAME=VALUE",
        help="override a `const` where a file has it; classes=2..6 makes a test for each value",
    )
    group.addoption(
        "--ieo-reading",
        choices=["knowledge", "literal"],
        default="knowledge",
        help="the reading of claims that have no `under` (default: knowledge)",
    )
    group.addoption(
        "--ieo-timeout",
        type=_seconds,
        default=10.0,
        metavar="SECONDS",
        help="limit on one solver call (default: 10)",
    )
    group.addoption(
        "--ieo-deadline",
        type=_seconds,
        metavar="SECONDS",
        help="limit on the time of all claims together; those not decided by then fail as unknown",
    )


def _seconds(text: str) -> float:
    import typer

    from .cli.options import seconds

    try:
        return seconds(text)
    except typer.BadParameter as error:
        raise argparse.ArgumentTypeError(error.message) from None


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix != ".ieo":
        return None
    from .pytest_items import SpecFile

    return SpecFile.from_parent(parent, path=file_path)


@pytest.hookimpl(tryfirst=True)  # before -k and the like leave items out
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    if config.getoption("ieo_set"):
        from .pytest_items import require_constants

        require_constants(config, items)
