"""Slow, obvious twins of the physics: loops over sites, straight from the equations."""

import cmath
import itertools
import math
from collections import defaultdict

import numpy as np


def sites(spins):
    return [s for s in np.ndindex(spins.lattice) if spins.valid is None or spins.valid[s]]


def step(spins, site, dy, dx):
    """The site that far away, or None if it is masked or beyond an open edge."""
    moved = np.add(site, (dy, dx))
    if any(moved[a] >= spins.lattice[a] and not spins.periodic[a] for a in (0, 1)):
        return None
    moved = tuple(moved % spins.lattice)
    return moved if spins.valid is None or spins.valid[moved] else None


def vector(spins, sample, site):
    value = spins.values[sample][site]
    if not spins.planar:
        return value
    angle = 2 * value if spins.symmetry == "nematic" else value
    return np.array([math.cos(angle), math.sin(angle)])


def bonds(spins, axis):
    pairs = [(site, step(spins, site, 1 - axis, axis)) for site in sites(spins)]
    return [(a, b) for a, b in pairs if b is not None]


def energy(spins, i):
    pairs = bonds(spins, 0) + bonds(spins, 1)
    return -sum(vector(spins, i, a) @ vector(spins, i, b) for a, b in pairs)


def moment(spins, i):
    return np.linalg.norm(sum(vector(spins, i, site) for site in sites(spins)))


def helicity(spins, i, temperature):
    values = []
    for axis in np.flatnonzero(spins.periodic):
        twists = np.array([spins.values[i][a] - spins.values[i][b] for a, b in bonds(spins, axis)])
        values.append(np.cos(twists).sum() - np.sin(twists).sum() ** 2 / temperature)
    return np.mean(values) / len(sites(spins))


def winding_numbers(spins, i):
    fold = 2 if spins.symmetry == "nematic" else 1
    charges = np.zeros(np.subtract(spins.lattice, np.logical_not(spins.periodic)))
    for site in sites(spins):
        loop = [step(spins, site, *move) for move in [(0, 0), (0, 1), (1, 1), (1, 0), (0, 0)]]
        if None not in loop:
            angles = [fold * spins.values[i][corner] for corner in loop]
            total = sum(cmath.phase(cmath.exp(1j * (b - a))) for a, b in itertools.pairwise(angles))
            charges[site] = round(total / (2 * math.pi)) / fold
    return charges


def squared_distance(spins, a, b):
    gaps = np.abs(np.subtract(a, b))
    return int((np.where(spins.periodic, np.minimum(gaps, spins.lattice - gaps), gaps) ** 2).sum())


def pair_distance(spins, i):
    charges = winding_numbers(spins, i)
    plus, minus = np.argwhere(charges > 0), np.argwhere(charges < 0)
    if not len(plus) or not len(minus):
        return 0
    return np.mean([min(squared_distance(spins, a, b) for b in plus) ** 0.5 for a in minus])


def correlation(spins):
    shells = defaultdict(list)
    for a, b in itertools.product(sites(spins), repeat=2):
        products = [vector(spins, i, a) @ vector(spins, i, b) for i in range(len(spins))]
        shells[squared_distance(spins, a, b) ** 0.5] += products
    return {distance: np.mean(shells[distance]) for distance in sorted(shells)}


def random_spins(kind, periodic, masked, n=3, shape=(4, 6), seed=0):
    from xytopo import Spins

    rng = np.random.default_rng(seed)
    if kind == "vector":
        values = rng.normal(size=(n, *shape, 3))
        values /= np.linalg.norm(values, axis=-1, keepdims=True)
    else:
        values = rng.uniform(-20, 20, (n, *shape))
    valid = rng.random(shape) > 0.15 if masked else None
    return Spins(values, "nematic" if kind == "nematic" else "polar", periodic, valid)
