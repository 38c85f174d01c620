"""One module for each subcommand, with a function `command` that returns the exit code."""
