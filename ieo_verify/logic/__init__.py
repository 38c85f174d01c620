"""The translations: from shapes and evidence to formulas, and from formulas to SMT-LIB.

`knowledge` and `literal` are the two readings. `obligations` says what evidence must satisfy.
`encode` takes an obligation through `instances`, `normal`, `flatten` and `smtlib`. Nothing here
calls a solver, so that z3 and cvc5 are given the same problems.
"""
