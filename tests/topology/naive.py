"""Slow, obvious twins and independent oracles for the topology package."""

import itertools

import gudhi
import numpy as np
from scipy.stats import norm

from xytopo import Spins

KINDS = ("hot", "cold", "clock", "ising", "nematic", "vectors", "gradient")


def random_spins(kind, shape, periodic=(True, True), holes=0.0, n=2, seed=0):
    rng = np.random.default_rng(seed)
    size = (n, *shape)
    if kind == "vectors":
        values = rng.normal(size=(*size, 3))
        values /= np.linalg.norm(values, axis=-1, keepdims=True)
    elif kind in ("clock", "ising"):
        states = 6 if kind == "clock" else 2
        values = rng.integers(states, size=size) * (2 * np.pi / states)
    elif kind == "gradient":  # values that differ in their last bits only
        values = np.tensordot([0.37, 0.37], np.indices(shape), 1) + rng.random((n, 1, 1))
    else:
        values = rng.normal(scale=0.3 if kind == "cold" else 20, size=size)
    valid = rng.random(shape) >= holes if holes else None
    symmetry = "nematic" if kind == "nematic" else "polar"
    return Spins(values, symmetry=symmetry, periodic=periodic, valid=valid)


def distance(a, b, symmetry):
    if np.ndim(a):
        angle = np.arctan2(np.linalg.norm(np.cross(a, b)), a @ b)
    else:
        angle = abs(np.angle(np.exp(1j * (a - b))))
    return min(angle, np.pi - angle) if symmetry == "nematic" else angle


def cell_value(spins, sample, sites, pairs):
    """The largest distance over pairs of the sites, or inf if a site does not exist."""
    values = []
    for site in sites:
        if any(
            c == side and not wraps
            for c, side, wraps in zip(site, spins.lattice, spins.periodic, strict=True)
        ):
            return np.inf
        y, x = np.mod(site, spins.lattice)
        if spins.valid is not None and not spins.valid[y, x]:
            return np.inf
        values.append(spins.values[sample, y, x])
    return max(distance(values[i], values[j], spins.symmetry) for i, j in pairs)


def filtration(spins, plaquette):
    edges = np.empty((len(spins), 2, *spins.lattice))
    plaquettes = np.empty((len(spins), *spins.lattice))
    sides = [(0, 1), (1, 2), (2, 3), (3, 0)]
    pairs = sides if plaquette == "edges" else list(itertools.combinations(range(4), 2))
    for i, y, x in np.ndindex(plaquettes.shape):
        corners = [(y, x), (y, x + 1), (y + 1, x + 1), (y + 1, x)]
        edges[i, 0, y, x] = cell_value(spins, i, [(y, x), (y + 1, x)], [(0, 1)])
        edges[i, 1, y, x] = cell_value(spins, i, [(y, x), (y, x + 1)], [(0, 1)])
        plaquettes[i, y, x] = cell_value(spins, i, corners, pairs)
    return edges, plaquettes


def doubled_grid(cells, sample):
    """The value of the cell whose centre is (y, x), at [2y, 2x]."""
    grid = np.empty(2 * np.array(cells.lattice))
    grid[::2, ::2] = np.where(cells.sites, 0, np.inf)
    grid[1::2, ::2], grid[::2, 1::2] = cells.edge_values[sample]
    grid[1::2, 1::2] = cells.plaquette_values[sample]
    return grid


def gudhi_bars(cells, sample):
    grid = doubled_grid(cells, sample)
    grid = grid[: None if cells.periodic[0] else -1, : None if cells.periodic[1] else -1]
    complex_ = gudhi.PeriodicCubicalComplex(vertices=grid, periodic_dimensions=cells.periodic)
    found = complex_.persistence()
    return [sorted(bar for d, bar in found if d == dim and bar[0] < bar[1]) for dim in range(3)]


def multisets(diagram):
    return [sorted(map(tuple, bars.tolist())) for bars in diagram]


def image(bars, size, pixel, sigma, tau_ref):
    borders = pixel * np.arange(size + 1)
    total = np.zeros((size, size))
    for birth, death in bars[np.isfinite(bars[:, 1])]:
        by_birth = np.diff(norm.cdf(borders, birth, sigma))
        by_lifetime = np.diff(norm.cdf(borders, death - birth, sigma))
        total += min((death - birth) / tau_ref, 1) * np.outer(by_birth, by_lifetime)
    return total
