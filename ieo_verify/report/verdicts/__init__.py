"""Verdicts and their evidence, as text and as JSON."""
