"""Arrays to Spins."""

from typing import Any

import numpy as np

from xytopo.spins import Spins

#: A `Spins`, or anything that `as_spins` takes.
SpinsLike = Any


def as_spins(data: SpinsLike) -> Spins:
    """Read (n, H, W) or (H, W) radians on a torus."""
    if isinstance(data, Spins):
        return data
    angles = np.ascontiguousarray(data, dtype=np.float64)
    return Spins(angles.reshape(-1, *angles.shape[-2:]))
