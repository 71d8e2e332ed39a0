"""The inputs that the benchmarks run on."""

from functools import cache

import numpy as np

import xytopo_gan as xg

TEMPERATURES = {"cold": 0.2, "critical": 0.893, "hot": 1.5}
KINDS = [*TEMPERATURES, "ties"]


@cache
def ensemble(kind: str, size: int, n: int) -> np.ndarray:
    """(n, size, size) angles of the free XY model. ``"ties"`` is critical, rounded to 8 states."""
    if kind == "ties":
        return np.round(ensemble("critical", size, n) / (np.pi / 4)) * (np.pi / 4)
    return xg.simulate(size, TEMPERATURES[kind], n, seed=size).angles
