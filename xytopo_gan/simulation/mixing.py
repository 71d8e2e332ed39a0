"""How fast chains forget, measured on the quantities that forget most slowly."""

import numpy as np

from xytopo_gan.simulation.bonds import gradient
from xytopo_gan.simulation.chains import to_radians


def core_bonds(defects: np.ndarray | None) -> np.ndarray:
    """Flat indices of the bonds around the defects. Metastable states differ in these."""
    if defects is None:
        return np.zeros(0, int)
    core = defects != 0
    return np.flatnonzero([core | np.roll(core, 1, 1), core | np.roll(core, 1, 0)])


def slow_quantities(ticks: np.ndarray, cores: np.ndarray) -> np.ndarray:
    """(k, chains) energy, magnetization, the longest waves, the currents and the core bonds."""
    count = ticks.shape[-1]
    angles, bonds = to_radians(ticks), to_radians(gradient(ticks))
    energy = (np.sin(bonds / 2) ** 2).reshape(-1, count).sum(axis=0)
    currents = np.sin(bonds).reshape(2, -1, count).sum(axis=1)
    cos, sin = np.cos(angles), np.sin(angles)
    waves = [np.fft.fft(cos.sum(axis) + 1j * sin.sum(axis), axis=0) for axis in (0, 1)]
    amplitudes = np.abs([waves[0][0], waves[0][1], waves[1][1]])
    return np.vstack([energy, amplitudes, currents, bonds.reshape(-1, count)[cores]])


def memory(records: np.ndarray, lag: int) -> float:
    """The largest autocorrelation among (time, k, chains) records.

    Deviations are from the mean of all chains, so chains that disagree never seem to forget.
    """
    deviations = records - records.mean(axis=(0, 2), keepdims=True, dtype=np.float64)
    covariance = (deviations[lag:] * deviations[:-lag]).mean(axis=(0, 2))
    return float(np.abs(covariance / (deviations**2).mean(axis=(0, 2))).max())
