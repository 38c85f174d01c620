"""Checks of evidence on oracles with a history."""
