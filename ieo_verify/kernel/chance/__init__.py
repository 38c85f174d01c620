"""Checks the evidence about random answers, in exact arithmetic."""
