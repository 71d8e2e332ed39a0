"""Images of many bars, by a particle-mesh method: spread each bar, then smooth once.

A pixel's share of a Gaussian varies smoothly with the Gaussian's centre, so a spline through a
few nodes for each σ stands in for it. A bar then touches 8×8 nodes of a mesh, however many pixels
its Gaussian covers. The error is below 2·10⁻⁷ of one Gaussian's peak.
"""

import math
from functools import lru_cache

import numpy as np

from xytopo.core.jit import kernel
from xytopo.core.simd import Vector, aligned_zeros, inlined, load, store

#: The B-splines reach over this many nodes, which is one vector.
_ORDER = 8
_NODES_PER_SIGMA = 3
#: Standard deviations beyond which a Gaussian's mass, 4e-11, is left out.
_REACH = 6.5
#: Rows are padded to whole strips, of four vectors.
_STRIP = 4 * _ORDER
_BATCH = 64

#: (8, 8): with t the way from one node to the next, row k has the eight splines' terms in tᵏ.
_SPLINES = np.array(
    [
        [
            sum(
                (-1) ** j * math.comb(_ORDER, j) * (_ORDER - 1 - node - j) ** (_ORDER - 1 - power)
                for j in range(_ORDER - node)
            )
            / (math.factorial(power) * math.factorial(_ORDER - 1 - power))
            for node in range(_ORDER)
        ]
        for power in range(_ORDER)
    ]
)


def node_count(side: float, sigma: float) -> int:
    """Along one axis of the mesh for an image of this side."""
    return int(side * (_NODES_PER_SIGMA / sigma)) + _ORDER


def paint(
    bars: np.ndarray,
    offsets: np.ndarray,
    images: np.ndarray,
    pixel: float,
    sigma: float,
    tau_ref: float,
    min_lifetime: float,
) -> None:
    """Fill image i from the rows ``offsets[i]`` up to ``offsets[i + 1]``, all within its range."""
    size = images.shape[-1]
    shares, spans = _smoothing(size, pixel, sigma)
    nodes = shares.shape[1]
    mesh = aligned_zeros((nodes, _padded(nodes)))
    turned, row = aligned_zeros((nodes, _padded(size))), aligned_zeros((_padded(nodes + size),))
    scales = _NODES_PER_SIGMA / sigma, size * pixel, tau_ref, min_lifetime
    scratch = mesh, turned, row, aligned_zeros((_BATCH, 2, _ORDER)), np.empty(_BATCH, np.int64)
    _paint(bars, offsets, scales, _SPLINES, shares, spans, scratch, images)


def _padded(length: int) -> int:
    """An odd number of vectors keeps a column from falling into a few sets of the cache."""
    return -(-length // _STRIP) * _STRIP + _ORDER


@lru_cache(maxsize=4)
def _smoothing(size: int, pixel: float, sigma: float) -> tuple[np.ndarray, np.ndarray]:
    """(pixels, nodes) each node's share in each pixel, and (pixels, 2) the nodes that have one.

    A spline has blurred the bar already. So its transform, sinc⁸, is divided out of the Gaussian's.
    """
    nodes = np.arange(node_count(size * pixel, sigma)) - (_ORDER // 2 - 1)
    z = np.arange(size + 1)[:, np.newaxis] * (pixel / sigma) - nodes / _NODES_PER_SIGMA
    below, near = 1.0 * (z > 0), np.abs(z) < _REACH
    k = np.arange(0.2, 8, 0.4)  # the midpoint rule, whose images lie 2π / 0.4 apart
    terms = np.exp(-(k**2) / 2) / np.sinc(k / _NODES_PER_SIGMA / (2 * np.pi)) ** _ORDER / k
    below[near] = 0.5 + 0.4 / np.pi * np.sin(np.outer(z[near], k)) @ terms
    spans = [(z[:-1] >= _REACH).sum(axis=1), (z[1:] > -_REACH).sum(axis=1)]
    return np.diff(below, axis=0).clip(min=0), np.stack(spans, axis=1)


@kernel(_nrt=False)
def _paint(
    bars: np.ndarray,
    offsets: np.ndarray,
    scales: tuple[float, float, float, float],
    splines: np.ndarray,
    shares: np.ndarray,
    spans: np.ndarray,
    scratch: tuple[np.ndarray, ...],
    images: np.ndarray,
) -> None:
    """``mesh`` is indexed [lifetime, birth], and ``turned`` [birth, pixel of lifetime]."""
    size, (mesh, turned, row, weights, corners) = len(shares), scratch
    for i in range(len(images)):
        rows = columns = 0  # beyond these the mesh is empty, which in the cold is most of it
        for bar in range(offsets[i], offsets[i + 1], _BATCH):
            batch = bars[bar : offsets[i + 1]][:_BATCH]
            y, x = _spread(batch, scales, splines, weights, corners, mesh)
            rows, columns = y if y > rows else rows, x if x > columns else columns
        for pixel in range(size):
            _blend(mesh, rows, columns, shares, spans, pixel, row)
            for node in range(columns):
                turned[node, pixel] = row[node]
        for pixel in range(size):
            _blend(turned, columns, size, shares, spans, pixel, row)
            for column in range(size):
                images[i, pixel, column] = row[column]
        for place in range(0, rows * mesh.shape[1], _ORDER):
            store(mesh, place, 0.0)


@inlined
def _spread(
    bars: np.ndarray,
    scales: tuple[float, float, float, float],
    splines: np.ndarray,
    weights: np.ndarray,
    corners: np.ndarray,
    mesh: np.ndarray,
) -> tuple[int, int]:
    """Add a batch of bars, and return how many rows and columns of the mesh they reach.

    In a single loop, each addition would wait for its weights.
    """
    highest = rightmost = 0.0
    nodes_per_radian, side, tau_ref, min_lifetime = scales
    for i in range(len(bars)):
        birth, lifetime = bars[i, 0], bars[i, 1] - bars[i, 0]
        lifetime = lifetime if (min_lifetime < lifetime) & (lifetime < np.inf) else 0.0
        weight = lifetime / tau_ref if lifetime < tau_ref else 1.0
        x, y = _within(birth, side) * nodes_per_radian, _within(lifetime, side) * nodes_per_radian
        store(weights, 2 * _ORDER * i, weight * _splines_at(x - np.floor(x), splines))
        store(weights, 2 * _ORDER * i + _ORDER, _splines_at(y - np.floor(y), splines))
        corners[i] = int(y) * mesh.shape[1] + int(x)
        highest, rightmost = y if y > highest else highest, x if x > rightmost else rightmost
    for i in range(len(bars)):
        along_x, place = load(weights, 2 * _ORDER * i), corners[i]
        for node in range(_ORDER):
            store(mesh, place, load(mesh, place) + weights[i, 1, node] * along_x)
            place += mesh.shape[1]
    return int(highest) + _ORDER, int(rightmost) + _ORDER


@inlined
def _within(value: float, side: float) -> float:
    value = value if value > 0.0 else 0.0
    return value if value < side else side


@inlined
def _splines_at(t: float, splines: np.ndarray) -> Vector:
    values = load(splines, (_ORDER - 1) * _ORDER)
    for power in range(_ORDER - 2, -1, -1):
        values = values * t + load(splines, power * _ORDER)
    return values


@inlined
def _blend(
    rows: np.ndarray,
    height: int,
    width: int,
    shares: np.ndarray,
    spans: np.ndarray,
    pixel: int,
    blend: np.ndarray,
) -> None:
    """Add up ``rows[:height, :width]``, each times its share in a pixel, in four sums at a time."""
    stop = spans[pixel, 1] if spans[pixel, 1] < height else height
    for strip in range(0, width, _STRIP):
        a = b = c = d = 0.0 * load(rows, strip)
        for node in range(spans[pixel, 0], stop):
            share, place = shares[pixel, np.uint64(node)], node * rows.shape[1] + strip
            a += share * load(rows, place)
            b += share * load(rows, place + _ORDER)
            c += share * load(rows, place + 2 * _ORDER)
            d += share * load(rows, place + 3 * _ORDER)
        store(blend, strip, a)
        store(blend, strip + _ORDER, b)
        store(blend, strip + 2 * _ORDER, c)
        store(blend, strip + 3 * _ORDER, d)
