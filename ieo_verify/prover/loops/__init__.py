"""The search for reductions with loops: a call for each index, a halving, or both."""
