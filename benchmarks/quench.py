"""A film of the XY model after a quench."""

import numpy as np
import pandas as pd


def quench(size: int, n: int, temperature: float, seed: int, skip: int = 0) -> np.ndarray:
    """(n, size, size) float32 angles: Langevin steps of 0.1 from random spins, after ``skip``."""
    rng, step = np.random.default_rng(seed), np.float32(0.1)
    angles = rng.uniform(-np.pi, np.pi, (size, size)).astype(np.float32)
    film = np.empty((n, size, size), np.float32)
    for frame in range(-skip, n):
        for axis, current in enumerate([np.sin(np.roll(angles, -1, a) - angles) for a in (0, 1)]):
            angles += step * (current - np.roll(current, 1, axis))
        if temperature:
            angles += np.sqrt(2 * temperature * step) * rng.standard_normal(
                angles.shape, np.float32
            )
        film[max(frame, 0)] = angles - 2 * np.pi * np.rint(angles / (2 * np.pi))
    return film


def followed(table: pd.DataFrame) -> list[np.ndarray]:
    """For each frame, the particle in each row."""
    starts = np.searchsorted(table["frame"], np.arange(1, table["frame"].max() + 1))
    return np.split(table["particle"].to_numpy(), starts)
