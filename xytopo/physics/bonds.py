"""Bonds one by one, and what tells one direction of the lattice from another."""

import numpy as np

from xytopo.core.lattice import Lattice
from xytopo.core.spins import Spins


def single_precision(spins: Spins) -> np.ndarray:
    """The `order_parameter` in float32, whose sines and sums are several times quicker."""
    values = spins.values
    if spins.planar:
        values = values - 2 * np.pi * np.rint(values * (0.5 / np.pi))
    field = spins.space.components(values.astype(np.float32))
    return field if spins.valid is None else field * spins.valid


def bond_maps(field: np.ndarray, grid: Lattice) -> tuple[np.ndarray, np.ndarray]:
    """The cosine and the sine of each bond to the next site along y (0) and along x (1).

    Returns
    -------
    cosines : (2, n, H, W)
    sines : (2, 1 or 3, n, H, W)
        The components of S(r) × S(r + step): the spin current through the bond.
    """
    pairs = [(0, 1)] if len(field) == 2 else [(1, 2), (2, 0), (0, 1)]
    cos = np.empty((2, *field.shape[1:]), field.dtype)
    sin = np.empty((2, len(pairs), *field.shape[1:]), field.dtype)
    for axis in (0, 1):
        following = grid.shifted(field, axis)
        np.einsum("c...,c...->...", field, following, out=cos[axis])
        for current, (a, b) in zip(sin[axis], pairs, strict=True):
            np.subtract(field[a] * following[b], field[b] * following[a], out=current)
    return cos, sin


def at_sites(bonds: np.ndarray, sign: int) -> np.ndarray:
    """The sum of each site's four bonds (sign 1), or the current that leaves it (sign −1).

    ``bonds`` is (2, ..., H, W): those along y, and those along x.
    """
    arriving = np.roll(bonds[0], 1, -2) + np.roll(bonds[1], 1, -1)
    return bonds[0] + bonds[1] + arriving if sign > 0 else bonds[0] + bonds[1] - arriving


def anisotropy(field: np.ndarray, grid: Lattice) -> np.ndarray:
    """(n, 4) how much better spins are aligned in one direction than across it.

    The columns are x against y at distances 1, 2 and a quarter of the lattice, and the rising
    diagonal against the falling one.
    """
    far = max(1, min(grid.shape) // 4)
    steps = [((0, d), (d, 0)) for d in (1, 2, far)] + [((1, 1), (1, -1))]

    def correlation(step: tuple[int, int]) -> np.ndarray:
        pairs = np.count_nonzero(grid.sites & _at(grid.sites, grid, step))
        return np.einsum("cnyx,cnyx->n", field, _at(field, grid, step)) / max(pairs, 1)

    return np.column_stack([correlation(along) - correlation(across) for along, across in steps])


def currents(sines: np.ndarray, grid: Lattice) -> np.ndarray:
    """(n, 4 × components) mean spin currents: along y, along x, around the centre, and from it."""
    y, x = np.meshgrid(*(np.linspace(-1, 1, side) for side in grid.shape), indexing="ij")
    one, zero = np.ones_like(y), np.zeros_like(y)
    flows = np.array([[one, zero], [zero, one], [x, -y], [y, x]], sines.dtype) * grid.bonds
    flows /= np.maximum(np.abs(flows).sum(axis=(1, 2, 3), keepdims=True), 1)
    components, n = sines.shape[1:3]
    sums = sines.reshape(2, components * n, -1) @ flows.reshape(4, 2, -1).transpose(1, 2, 0)
    return sums.sum(axis=0).reshape(components, n, 4).transpose(1, 2, 0).reshape(n, -1)


def surroundings(cos: np.ndarray, charges: np.ndarray, grid: Lattice) -> np.ndarray:
    """(n, 5) each sample's number of defects, and four sums over them.

    These are of the mean cosine of the four bonds around the core, of its mean square, and of the
    mean cosine of the eight bonds that leave the core and of the twelve around those.
    """
    sample, y, x = np.nonzero(charges)
    height, width = grid.shape

    def bonds(steps: list[tuple[int, int]]) -> np.ndarray:
        """Those along y at these steps from the core, and their mirror images along x."""
        along_y = [cos[0, sample, (y + a) % height, (x + b) % width] for a, b in steps]
        return np.array(
            along_y + [cos[1, sample, (y + b) % height, (x + a) % width] for a, b in steps]
        )

    core = bonds([(0, 0), (0, 1)])
    leaving = bonds([(a, b) for a in (-1, 1) for b in (0, 1)])
    ring = bonds([(a, b) for a in (-1, 0, 1) for b in (-1, 2)])
    terms = [None, *(each.mean(axis=0) for each in (core, core**2, leaving, ring))]
    return np.column_stack([np.bincount(sample, each, len(charges)) for each in terms])


def stillest_line(cos: np.ndarray, grid: Lattice) -> np.ndarray:
    """(n,) the least ln(1 − mean cosine) along any row or column of 6 bonds or more; else 0."""
    lines = [np.zeros((cos.shape[1], 1))]
    for axis in (0, 1):
        counts = grid.bonds[axis].sum(axis=axis)
        means = cos[axis].sum(axis=1 + axis)[:, counts >= 6] / counts[counts >= 6]
        lines.append(np.log(np.maximum(1 - means, 0) + 1e-5))
    return np.hstack(lines).min(axis=1)


def _at(field: np.ndarray, grid: Lattice, step: tuple[int, int]) -> np.ndarray:
    for axis, length in enumerate(step):
        field = grid.shifted(field, axis, length) if length else field
    return field
