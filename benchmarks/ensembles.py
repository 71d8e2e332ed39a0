"""The inputs that the benchmarks run on."""

from functools import cache

import numpy as np

import xytopo_gan as xg

TEMPERATURES = {"cold": 0.2, "critical": 0.893, "hot": 1.5}
KINDS = [*TEMPERATURES, "ties"]
#: Larger lattices are mosaics of independent samples of this size, which cost far less to simulate.
LARGEST_SIMULATED = 64


@cache
def ensemble(kind: str, size: int, n: int) -> np.ndarray:
    """(n, size, size) angles of the free XY model. ``"ties"`` is critical, rounded to 8 states."""
    if kind == "ties":
        return np.round(ensemble("critical", size, n) / (np.pi / 4)) * (np.pi / 4)
    side = min(size, LARGEST_SIMULATED)
    tiles = size // side
    angles = xg.simulate(side, temperature=TEMPERATURES[kind], n=n * tiles**2, seed=size).angles
    if tiles > 1:  # turn all tiles one way, so that the seams stay faint
        angles = angles - np.angle(np.exp(1j * angles).sum(axis=(1, 2), keepdims=True))
    return angles.reshape(n, tiles, tiles, side, side).swapaxes(2, 3).reshape(n, size, size)
