"""Where spins point, in harmonics whose means are 0 if no direction is preferred."""

import numpy as np

from xytopo.statistics.columns import ROUNDING

_HIGHEST = 8


def harmonic_orders(components: int) -> np.ndarray:
    """The order of each column of `harmonics`."""
    orders = np.arange(1, _HIGHEST + 1).repeat(2) if components == 2 else [1] * 3 + [2] * 6 + [3, 4]
    return np.tile(orders, 2)


def harmonics(field: np.ndarray, sites: np.ndarray) -> np.ndarray:
    """(n, k) harmonics of the magnetization's direction, and then means of those of the spins.

    In the plane they are cos kθ and sin kθ up to k = 8. For three components they are the dipole,
    the quadrupole and two cubic harmonics. ``field`` is a (c, n, H, W) `order_parameter`.
    """
    spins = field.reshape(*field.shape[:2], -1) if sites.all() else field[..., sites]
    moment = spins.mean(axis=2, dtype=float)
    length = np.linalg.norm(moment, axis=0)
    of = _circular if len(field) == 2 else _spherical
    whole = of(moment[..., None] / np.maximum(length, ROUNDING)[:, None]) * (length > ROUNDING)
    return np.concatenate([whole, of(spins)]).T.astype(np.float32)


def _circular(vectors: np.ndarray) -> np.ndarray:
    first = power = vectors[0] + 1j * vectors[1]
    means = []
    for _ in range(_HIGHEST):
        mean, power = power.mean(axis=1), power * first
        means += [mean.real, mean.imag]
    return np.array(means)


def _spherical(vectors: np.ndarray) -> np.ndarray:
    (x, y, z), squares = vectors, vectors**2
    terms = x, y, z, *(squares - 1 / 3), x * y, y * z, z * x, x * y * z, (squares**2).sum(0) - 0.6
    return np.array([term.mean(axis=1) for term in terms])
