"""Sums of weighted Gaussians, integrated over pixels (Eqs. 11 and 12)."""

import math
from functools import cache

import numpy as np
from numpy import uint32

from xytopo.jit import kernel, step

#: Standard deviations beyond which a Gaussian's mass, 6e-16, is lost in rounding.
_REACH = 8
#: Entries of the table of Φ for each standard deviation. With six terms it is good to 1e-15.
_STEPS = 64
#: Rows are painted in whole runs of this many pixels, to fill the vector registers.
_LANES = 8


def paint(
    bars: np.ndarray, offsets: np.ndarray, *, size: int, pixel: float, sigma: float, tau_ref: float
) -> np.ndarray:
    """(n, size, size) images, the i-th from the rows ``offsets[i]`` up to ``offsets[i + 1]``."""
    images = np.empty((len(offsets) - 1, size, size))
    _paint(bars, offsets, pixel, sigma, tau_ref, _normal_table(), images)
    return images


@cache
def _normal_table() -> np.ndarray:
    """Taylor coefficients of the normal distribution Φ. It is ten times faster than ``erf``."""
    z = np.arange(-_REACH * _STEPS, _REACH * _STEPS + 1) / _STEPS
    density = np.exp(-(z**2) / 2) / math.sqrt(2 * math.pi)
    hermite = [1, -z, z**2 - 1, 3 * z - z**3, z**4 - 6 * z**2 + 3]
    terms = [h * density / math.factorial(k) / _STEPS**k for k, h in enumerate(hermite, start=1)]
    return np.column_stack([[math.erfc(-x / math.sqrt(2)) / 2 for x in z], *terms])


@step
def _clip(value: float, top: float) -> float:
    value = value if value > 0.0 else 0.0
    return value if value < top else top


@step
def _add_profile(
    centre: float, weight: float, pixel: float, sigma: float, table: np.ndarray, masses: np.ndarray
) -> tuple[int, int]:
    """Add a Gaussian's mass in each pixel of one axis, and return the pixels that it reaches."""
    start = int(_clip((centre - _REACH * sigma) / pixel, float(len(masses))))
    stop = int(_clip((centre + _REACH * sigma) / pixel + 1, float(len(masses))))
    below = 0.0
    for border in range(start, stop + 1):
        z = (border * pixel - centre) * (_STEPS / sigma)
        place = _clip(z + _REACH * _STEPS, 2.0 * _REACH * _STEPS)
        k = uint32(place + 0.5)
        t = place - k
        cdf = table[k, 3] + t * (table[k, 4] + t * table[k, 5])
        cdf = table[k, 0] + t * (table[k, 1] + t * (table[k, 2] + t * cdf))
        if border > start:
            masses[uint32(border - 1)] += weight * abs(cdf - below)
        below = cdf
    return start, stop


@kernel
def _paint(
    bars: np.ndarray,
    offsets: np.ndarray,
    pixel: float,
    sigma: float,
    tau_ref: float,
    table: np.ndarray,
    images: np.ndarray,
) -> None:
    """A Gaussian is the product of a profile along the births and one along the lifetimes."""
    n, size, _ = images.shape
    padded = (size + _LANES - 1) // _LANES * _LANES
    canvas = np.zeros((size, padded))
    by_birth, by_lifetime = np.zeros(size), np.zeros(padded)
    for i in range(n):
        left, right = padded, 0
        for bar in range(offsets[i], offsets[i + 1]):
            birth, lifetime = bars[bar, 0], bars[bar, 1] - bars[bar, 0]
            if lifetime < np.inf:
                weight = _clip(lifetime / tau_ref, 1.0)
                start, stop = _add_profile(lifetime, weight, pixel, sigma, table, by_lifetime)
                left, right = (start if start < left else left), (stop if stop > right else right)
            # Bars born together, such as all of H0, share one product.
            if bar + 1 < offsets[i + 1] and bars[bar + 1, 0] == birth:
                continue
            first = left // _LANES * _LANES
            count = (right - first + _LANES - 1) // _LANES * _LANES
            start, stop = _add_profile(birth, 1.0, pixel, sigma, table, by_birth)
            for row in range(start, stop):
                mass, by_birth[uint32(row)] = by_birth[uint32(row)], 0.0
                for k in range(count):
                    canvas[uint32(row), np.uint64(first + k)] += (
                        mass * by_lifetime[np.uint64(first + k)]
                    )
            for k in range(count):
                by_lifetime[np.uint64(first + k)] = 0.0
            left, right = padded, 0
        for row in range(size):
            for k in range(size):
                images[i, row, k], canvas[row, k] = canvas[row, k], 0.0
