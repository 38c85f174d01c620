"""Sections 5 and 6 of the paper as data: attacks, what they know, and how they did."""
