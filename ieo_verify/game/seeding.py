"""Seeding the global generators for a user's code, without disturbing anyone else's."""

from __future__ import annotations

import contextlib
import random
import zlib
from collections.abc import Iterator

import numpy as np
import torch


def seed_of(*key: object) -> int:
    return zlib.crc32(repr(key).encode())


@contextlib.contextmanager
def seeded(device: torch.device, *key: object) -> Iterator[None]:
    """Seed Python, NumPy and torch from the key, and put their states back afterwards."""
    seed = seed_of(*key)
    python_state, numpy_state = random.getstate(), np.random.get_state()
    on_cpu = device.type == "cpu"
    with torch.random.fork_rng([] if on_cpu else [device], device_type=device.type):
        random.seed(seed)
        np.random.seed(seed)
        (torch.default_generator.manual_seed if on_cpu else torch.manual_seed)(seed)
        try:
            yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)
