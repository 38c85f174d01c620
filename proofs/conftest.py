"""The proofs are independent, so they run on every core. `-n 0` runs them one by one."""

import pytest


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config):
    if not hasattr(config, "workerinput") and getattr(config.option, "numprocesses", 0) is None:
        config.option.numprocesses, config.option.dist = "auto", "load"
        config.option.maxschedchunk = 1  # the slow ones stand side by side
        config.option.maxprocesses = config.option.maxprocesses or 8
