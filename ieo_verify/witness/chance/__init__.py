"""Random answers on real networks: draws, live oracles that make them, and simulators."""
