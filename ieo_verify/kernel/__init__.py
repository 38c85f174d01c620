"""The trusted checks, with no solver: replay refutations, and check the form of witnesses.

Read `evaluate`, then `replay`, `form` and `rules`. `reals` and `intervals` are the arithmetic,
and `residual` restates for a solver what cannot be enumerated.
"""
