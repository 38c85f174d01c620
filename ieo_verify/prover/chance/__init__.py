"""The search for simulators of random oracles, and for worlds that rule them out."""
