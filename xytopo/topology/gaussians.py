"""Images painted Gaussian by Gaussian: for those too narrow for a mesh, or off the grid.

A Gaussian is the product of two profiles, one along the births and one along the lifetimes. A
profile's shape depends only on how far its centre lies from the nearest border between pixels, so
it is read from a table. Within the kernel, lengths are in pixels.
"""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from numpy import uint64

from xytopo.core.jit import kernel, step
from xytopo.core.simd import aligned_zeros

#: Standard deviations beyond which a Gaussian's mass, 6e-16, is lost in rounding.
_REACH = 8
#: Entries of the table for each standard deviation. Six Taylor terms are then good to 1e-15.
_STEPS = 64
#: Loops run over multiples of this many pixels, which fill a vector register.
_LANES = 8
#: Gaussians that are painted in one pass over the image.
_BATCH = 8

#: The first pixel along an axis, and the one after the last.
Span = tuple[Any, Any]


def paint(
    bars: np.ndarray,
    offsets: np.ndarray,
    images: np.ndarray,
    pixel: float,
    sigma: float,
    tau_ref: float,
    min_lifetime: float,
) -> None:
    """Fill image i from the rows ``offsets[i]`` up to ``offsets[i + 1]``."""
    size = images.shape[-1]
    bars = _roughly_by_birth(bars, offsets, size * pixel)
    bars[bars[:, 1] - bars[:, 0] <= min_lifetime, 1] = np.inf
    scratch = aligned_zeros((2 * _BATCH + size, (size // _LANES + 2) * _LANES))
    by_birth, by_lifetime, canvas = np.split(scratch, [_BATCH, 2 * _BATCH])
    table, spacing = _profile_table(sigma / pixel), sigma / pixel / _STEPS
    _paint(bars, offsets, pixel, tau_ref, table, spacing, by_birth, by_lifetime, canvas, images)


def _roughly_by_birth(bars: np.ndarray, offsets: np.ndarray, side: float) -> np.ndarray:
    """Sort each sample's bars into 64 bins, so that the Gaussians of a batch overlap."""
    n_bins = 64 * (len(offsets) - 1)
    bins = np.repeat(np.arange(0, n_bins, 64), np.diff(offsets))
    bins += (bars[:, 0] * (63 / side)).clip(0, 63).astype(int)
    order = np.argsort(bins.astype(np.min_scalar_type(n_bins)), kind="stable")  # a radix sort
    return bars.take(order, axis=0)


@lru_cache(maxsize=16)
def _profile_table(sigma: float) -> np.ndarray:
    """(centres, 6, pixels) Taylor terms of the mass in each pixel around a border.

    The centres lie σ / `_STEPS` apart, as far as half a pixel or `_REACH` σ to either side.
    """
    steps, radius = math.ceil(min(0.5 / sigma, _REACH) * _STEPS), math.ceil(_REACH * sigma + 0.5)
    centres = np.arange(-steps, steps + 1) / _STEPS
    z = (np.arange(-radius, radius + 1) / sigma - centres[:, np.newaxis]).clip(-40, 40)
    density = np.exp(-(z**2) / 2) / math.sqrt(2 * math.pi)
    hermite = [z**0, z, z**2 - 1, z**3 - 3 * z, z**4 - 6 * z**2 + 3]
    terms = [-h * density / math.factorial(k) / _STEPS**k for k, h in enumerate(hermite, start=1)]
    normal = np.vectorize(math.erfc)(-z / math.sqrt(2)) / 2
    masses = np.diff(np.stack([normal, *terms], axis=1))
    return np.pad(masses, [(0, 0), (0, 0), (0, _LANES)])


@kernel(_nrt=False, fastmath={"contract"})
def _paint(
    bars: np.ndarray,
    offsets: np.ndarray,
    pixel: float,
    tau_ref: float,
    table: np.ndarray,
    spacing: float,
    by_birth: np.ndarray,
    by_lifetime: np.ndarray,
    canvas: np.ndarray,
    images: np.ndarray,
) -> None:
    n, size, _ = images.shape
    for i in range(n):
        bar, end = offsets[i], offsets[i + 1]
        while bar < end:
            rows = columns = size, -size  # empty
            for slot in range(_BATCH):
                if bar == end:
                    break
                birth = bars[bar, 0]
                rows = _add_profile(birth / pixel, 1.0, table, spacing, size, by_birth, slot, rows)
                # Bars that are born together, such as all of H0, share a slot.
                while bar < end and bars[bar, 0] == birth:
                    lifetime = bars[bar, 1] - birth
                    bar += 1
                    if lifetime < np.inf:
                        weight = _clip(lifetime / tau_ref, 0.0, 1.0)
                        centre = lifetime / pixel
                        columns = _add_profile(
                            centre, weight, table, spacing, size, by_lifetime, slot, columns
                        )
            _add_products(by_birth, by_lifetime, rows, columns, canvas)
        for row in range(size):
            for k in range(size):
                images[i, row, k], canvas[row, k] = canvas[row, k], 0.0


@step
def _clip(value: float, lowest: float, highest: float) -> float:
    value = value if value > lowest else lowest
    return value if value < highest else highest


@step
def _add_profile(
    centre: float,
    weight: float,
    table: np.ndarray,
    spacing: float,
    size: int,
    profiles: np.ndarray,
    slot: int,
    span: Span,
) -> Span:
    """Add a Gaussian's mass in each pixel of one axis, and widen the span to the pixels reached."""
    steps, radius = len(table) // 2, (table.shape[2] - _LANES) // 2
    border = np.rint(centre)
    place = _clip((centre - border) / spacing, -1.0 * steps, 1.0 * steps) + steps
    entry = uint64(place + 0.5)
    t = place - entry
    start = np.int64(_clip(border - radius, 0.0, 1.0 * size))
    stop = np.int64(_clip(border + radius, 0.0, 1.0 * size))
    skipped = uint64(_clip(radius - border, 0.0, 2.0 * radius))
    for k in range((stop - start + _LANES - 1) // _LANES * _LANES):
        j = skipped + uint64(k)
        mass = table[entry, 3, j] + t * (table[entry, 4, j] + t * table[entry, 5, j])
        mass = table[entry, 0, j] + t * (table[entry, 1, j] + t * (table[entry, 2, j] + t * mass))
        profiles[slot, uint64(start + k)] += weight * abs(mass)
    return start if start < span[0] else span[0], stop if stop > span[1] else span[1]


@step
def _add_products(
    by_birth: np.ndarray,
    by_lifetime: np.ndarray,
    rows: Span,
    columns: Span,
    canvas: np.ndarray,
) -> None:
    """Paint a batch within the given bounds, and clear its profiles."""
    first = columns[0] // _LANES * _LANES
    count = (columns[1] - first + _LANES - 1) // _LANES * _LANES
    for row in range(rows[0], rows[1]):
        y = uint64(row)
        for k in range(count):
            x = uint64(first + k)
            total = canvas[y, x]
            for slot in range(_BATCH):
                total += by_birth[slot, y] * by_lifetime[slot, x]
            canvas[y, x] = total
    for slot in range(_BATCH):
        for k in range(by_birth.shape[1]):
            by_birth[slot, k] = by_lifetime[slot, k] = 0.0
