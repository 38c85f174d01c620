"""Real networks, data and functions for the names of a spec."""
