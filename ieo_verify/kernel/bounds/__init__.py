"""Checks lower bounds on the number of queries: one module for each argument.

`claim` has what they share. docs/trust.md says why each argument is sound.
"""
