"""A pattern of charges as a field on the bonds of the torus.

``bonds[0, y, x]`` is θ[y+1, x] − θ[y, x], and ``bonds[1, y, x]`` is θ[y, x+1] − θ[y, x]. Every
state with given charges and a given sector has the bonds ∇θ + 2π·cuts, all inside ±π, for one
fixed integer field ``cuts``. These states form a convex set in θ, whose walls lie at |bond| = π.
"""

import itertools

import numpy as np

from xytopo.core.errors import InputError

#: The turns that the spins make along column 0 (upwards), and along row 0 (to the right).
Sector = tuple[int, int]

#: Starts and ground states keep every bond this many radians inside the wall.
MARGIN = 1e-3
WALL = np.pi - MARGIN


def gradient(field: np.ndarray) -> np.ndarray:
    """(2, H, W, ...) differences along the bonds of an (H, W, ...) field."""
    return np.stack([np.roll(field, -1, axis) - field for axis in (0, 1)])


def branch_cuts(defects: np.ndarray, sector: Sector) -> np.ndarray:
    """(2, H, W) whole turns, whose curl is the charges and whose winding is the sector."""
    charges = defects.astype(np.int64)
    columns = charges.sum(axis=0)
    cuts = np.zeros((2, *charges.shape), np.int64)
    cuts[1] = charges - charges.cumsum(axis=0)
    cuts[0, -1] = columns.cumsum() - columns + sector[0]
    cuts[1, :, -1] += sector[1]
    return cuts


def twist(defects: np.ndarray, sector: Sector) -> np.ndarray:
    """The turns along y and along x, averaged over the columns and over the rows."""
    return branch_cuts(defects, sector).sum(axis=(1, 2)) / defects.shape[::-1]


def least_twisted(defects: np.ndarray) -> list[Sector]:
    """The sectors of least twist: one, or two or four that tie at half a turn."""
    nearest = [
        sorted({int(np.floor(0.5 - turns)), int(np.ceil(-0.5 - turns))})
        for turns in twist(defects, (0, 0))
    ]
    return list(itertools.product(nearest[0], nearest[1]))


class Poisson:
    """Finds the field whose gradient is closest to given bonds, by Fourier transform."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        up, right = np.fft.fftfreq(shape[0])[:, None], np.fft.rfftfreq(shape[1])
        laplacian = -4 * (np.sin(np.pi * up) ** 2 + np.sin(np.pi * right) ** 2)
        laplacian[0, 0] = np.inf
        self.shape, self.green = shape, 1 / laplacian

    def __call__(self, bonds: np.ndarray) -> np.ndarray:
        divergence = bonds[0] + bonds[1] - np.roll(bonds[0], 1, 0) - np.roll(bonds[1], 1, 1)
        return np.fft.irfft2(np.fft.rfft2(divergence) * self.green, self.shape)


def continuum_state(cuts: np.ndarray) -> np.ndarray:
    """The paper's start, the least Σ bond², with any bond past the wall pulled back inside."""
    return inside_walls(Poisson(cuts.shape[1:])(-2 * np.pi * cuts), cuts)


def inside_walls(angles: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    """Lower angles, as little as possible, until no bond is past the wall (Bellman and Ford).

    Each round carries a correction one bond further. Nearly slack-free bonds and the excess to be
    absorbed bound how far one can go, so one that goes on is circling a loop that has no solution.
    """
    sizes = np.abs(gradient(angles) + 2 * np.pi * cuts)
    excess = np.maximum(sizes - WALL, 0).sum()
    floor = angles - excess - MARGIN
    for _ in range(int((sizes > WALL - 1).sum() + excess) + 2):
        bonds = gradient(angles) + 2 * np.pi * cuts
        if np.abs(bonds).max() < WALL + 1e-9:
            return angles
        pulls = [-bonds[0], -bonds[1], np.roll(bonds[0], 1, 0), np.roll(bonds[1], 1, 1)]
        angles = angles - np.maximum(np.max(pulls, axis=0) - WALL, 0)
        if (angles < floor).any():
            break
    raise InputError(
        "no state has these defects in this sector: some loop would need bonds of π or more to "
        "wind around its charges. Move like charges apart, or choose a less twisted sector"
    )
