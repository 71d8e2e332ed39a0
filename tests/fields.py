"""Ensembles with known statistics, which need no simulator."""

import numpy as np
from scipy.signal import lfilter

from xytopo import Spins


def ar1(rng, rho, shape):
    """Standard normal values with autocorrelation rho**t along the first axis."""
    noise = rng.normal(size=shape)
    noise[1:] *= np.sqrt(1 - rho**2)
    return lfilter([1], [1, -rho], noise, axis=0)


def waves(n, seed, temperature=0.5, rho=0.0, shape=(8, 8)):
    """Angles of harmonic spin waves; with rho > 0, a Markov chain of them."""
    rng = np.random.default_rng(seed)
    ky, kx = (2 - 2 * np.cos(2 * np.pi * np.fft.fftfreq(side)) for side in shape)
    stiffness = np.add.outer(ky, kx)
    stiffness[0, 0] = np.inf
    field = np.fft.ifft2(np.fft.fft2(ar1(rng, rho, (n, *shape))) / np.sqrt(stiffness)).real
    scale = np.sqrt(np.reshape(temperature, (-1, 1, 1)))
    return scale * field + rng.uniform(0, 2 * np.pi, (n, 1, 1))


def labelled(temperatures, seed, factor=1.0):
    """One sample for each label, made at ``factor`` times that temperature."""
    temperatures = np.asarray(temperatures, float)
    return Spins(waves(len(temperatures), seed, factor * temperatures), temperature=temperatures)


def check(result, name, side="generated"):
    return next(each for each in result.checks if (each.name, each.side) == (name, side))


def found(result):
    return [finding.measure for finding in result.findings]
