"""z3 in a child process: which formulas hold, and models of those that do not."""
