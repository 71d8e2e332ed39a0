"""Ensembles that are wrong in one known way and right in the obvious ones."""

import numpy as np

import xytopo_gan as xg
from benchmarks.calibration.pools import SIZE
from xytopo.core.spins import Spins
from xytopo.physics.measures import sample_measures


def energies(angles: np.ndarray) -> np.ndarray:
    """(n,) per site."""
    return sample_measures(Spins(angles))["energy"]


def with_fixed_angle(angles: np.ndarray) -> np.ndarray:
    """Each sample turned so that its magnetization points along x."""
    return angles - np.angle(np.exp(1j * angles).sum(axis=(1, 2), keepdims=True))


def too_broad(real: np.ndarray, temperature: float, n: int, seed: int) -> np.ndarray:
    """A mix of two temperatures with the mean energy of ``real``, and 1.5 times its variance."""
    target = energies(real)
    step = temperature**2 / (np.sqrt(2) * SIZE**2 * target.std())  # moves the mean by σ/√2
    cold, hot = (
        xg.simulate(SIZE, temperature + sign * step, n, seed=seed + sign).angles for sign in (-1, 1)
    )
    low, high = energies(cold).mean(), energies(hot).mean()
    n_hot = round(n * (target.mean() - low) / (high - low))
    return np.concatenate([cold[n_hot:], hot[:n_hot]])


def spin_waves(real: np.ndarray, n: int, rng: np.random.Generator) -> np.ndarray:
    """The harmonic approximation, scaled to the mean energy of ``real``."""
    along = 2 - 2 * np.cos(2 * np.pi * np.fft.fftfreq(SIZE))
    stiffness = np.add.outer(along, along)
    stiffness[0, 0] = np.inf
    field = _gaussian_field(1 / stiffness, n, rng)
    target, scale = energies(real).mean(), 1.0
    for _ in range(8):
        scale *= np.sqrt((2 + target) / (2 + energies(scale * field).mean()))
    return scale * field


def thermodynamic_twin(real: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A Gaussian field with the correlation function of ``real``, and with its very energies."""
    power = np.mean(np.abs(np.fft.fft2(np.exp(1j * real))) ** 2, axis=0)
    correlation = np.fft.ifft2(power).real / SIZE**2
    spectrum = np.fft.fft2(np.log(correlation)).real.clip(min=0)
    spectrum[0, 0] = 0
    field = _gaussian_field(spectrum, len(real), rng)
    targets = np.sort(energies(real))[np.argsort(np.argsort(energies(field)))]
    for _ in range(5):
        field *= np.sqrt((2 + targets) / (2 + energies(field)))[:, None, None]
    return field


def _gaussian_field(spectrum: np.ndarray, n: int, rng: np.random.Generator) -> np.ndarray:
    noise = rng.normal(size=(n, SIZE, SIZE))
    return np.ascontiguousarray(np.fft.ifft2(np.fft.fft2(noise) * np.sqrt(spectrum)).real)
