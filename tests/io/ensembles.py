"""Fields to read, and the two checks that most tests of reading end with."""

import re

import numpy as np
import pytest
from scipy.fft import dct

import xytopo as xt


def spin_waves(n, shape, temperature, periodic=(True, True), seed=0):
    """Exact samples of the harmonic XY model, each at a random global angle, not wrapped."""
    rng = np.random.default_rng(seed)
    modes, stiffness = [], []
    for side, wraps in zip(shape, periodic, strict=True):
        phases = 2 * np.pi * np.outer(np.arange(side), np.arange(side)) / side
        hartley = (np.cos(phases) + np.sin(phases)) / np.sqrt(side)
        modes.append(hartley if wraps else dct(np.eye(side), norm="ortho", axis=0))
        stiffness.append(2 - 2 * np.cos(np.pi * (1 + wraps) * np.arange(side) / side))
    energies = stiffness[0][:, None] + stiffness[1]
    energies[0, 0] = np.inf
    amplitudes = rng.normal(size=(n, *shape)) * np.sqrt(temperature / energies)
    return modes[0].T @ amplitudes @ modes[1] + rng.uniform(0, 2 * np.pi, (n, 1, 1))


def vortex(side, charge=1.0):
    y, x = np.mgrid[:side, :side] - (side - 1) / 2
    return charge * np.arctan2(y, x)


def cos_sin(angles, axis=-1):
    return np.stack([np.cos(angles), np.sin(angles)], axis=axis)


def assert_same(spins, angles, tolerance=1e-9):
    values = spins.values
    assert values.dtype == np.float64 and values.flags.c_contiguous and values.flags.writeable
    assert values.shape == np.shape(angles)
    assert np.abs(np.exp(1j * values) - np.exp(1j * np.asarray(angles, float))).max() <= tolerance


def refusal(*phrases):
    """Expect one line that has all these phrases."""
    pattern = "".join(f"(?=.*{re.escape(str(phrase))})" for phrase in phrases)
    return pytest.raises(xt.InputError, match=rf"\A{pattern}.*\Z")


def asks(data, **options):
    try:
        xt.as_spins(data, **options)
    except xt.InputError:
        return True
    return False
