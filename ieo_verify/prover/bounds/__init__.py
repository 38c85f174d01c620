"""The search for lower bounds on the number of queries: a method for each argument."""
