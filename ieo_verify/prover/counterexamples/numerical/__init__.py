"""Two worlds found in floating point, and then made exact. It knows nothing of any one oracle.

`sketch` turns formulas about worlds into formulas about numbers. `pairs` draws values for those,
and `newton` pulls them to where High agrees. `rounding` makes them exact. This needs NumPy.
"""

from .search import doubts, proposals

__all__ = ["doubts", "proposals"]
