"""Fields with defects at known places."""

import numpy as np


def defects(shape, *cores, phase=0.0):
    """Angles on an open lattice, from (y, x, charge) of each core."""
    y, x = np.indices(shape)
    return phase + sum((k * np.arctan2(y - cy, x - cx) for cy, cx, k in cores), np.zeros(shape))


def skyrmions(shape, *cores, radius=4.0, helicity=0.0, winding=1, polarity=-1):
    """Unit vectors on a torus, from (y, x) of each core. They lie in the plane at ``radius``."""
    sites, half = np.moveaxis(np.indices(shape), 0, -1), np.divide(shape, 2)
    w = np.zeros(shape, complex)
    for core in cores:
        dy, dx = np.moveaxis((sites - core + half) % shape - half, -1, 0)
        size = np.sinh(radius / 1.5) / np.sinh(np.hypot(dy, dx) / 1.5 + 1e-9)
        w += size * np.exp(1j * (winding * np.arctan2(dy, dx) + helicity))
    field = np.stack([2 * w.real, 2 * w.imag, polarity * (abs(w) ** 2 - 1)], axis=-1)
    return field / (1 + abs(w) ** 2)[..., None]
