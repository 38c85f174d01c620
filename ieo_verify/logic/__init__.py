"""The trusted way from evidence to a verdict. Read `certify` first: it is the one gate.

`obligations` says what evidence must satisfy, in the formulas of `knowledge`. `lemmas` checks a
proof of an obligation, with `axioms`, `flatten` and `smtlib`, and `sizes` says how general it is.
Nothing here searches.
"""
