"""Zero-temperature states with given defects."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from xytopo_gan.simulation.bonds import (
    WALL,
    Poisson,
    Sector,
    branch_cuts,
    continuum_state,
    gradient,
    inside_walls,
    twist,
)
from xytopo_gan.simulation.chains import Chains, Moves, bond_energies, to_radians
from xytopo_gan.simulation.patterns import checked_pattern, sectors
from xytopo_gan.simulation.tempering import anneal

_PENALTY = 1.2  # ADMM's ρ. It must outweigh the cosine's curvature, which goes down to −1
_TOLERANCE = 1e-6
_MAX_ITERATIONS = 5000
_SMALL = 128**2  # larger lattices are neither annealed nor cached


def ground_state(defects: ArrayLike, sector: Sector | None = None) -> np.ndarray:
    """The state at zero temperature with exactly these charges.

    It is a minimum of the energy (Eq. 1) among the states whose bonds all lie at least 0.001
    inside ±π. Several pairs can have many minima: up to 128×128, this is the lowest that 32
    annealing runs reach. Results are cached, and shifted copies of a pattern share theirs.

    Parameters
    ----------
    defects : (H, W) winding numbers
    sector : (wy, wx), optional
        By default the first of `sectors`.

    Returns
    -------
    (H, W) radians in [−π, π]

    Examples
    --------
    >>> import xytopo as xt, xytopo_gan as xg
    >>> defects = xg.vortex_pair(8, offset=(0, 1))
    >>> np.array_equal(xt.winding_numbers(ground_state(defects))[0], defects)
    True
    """
    pattern = checked_pattern(defects)
    turns = twist(pattern, sectors(pattern, sector)[0])
    corner = np.array(np.unravel_index(pattern.argmax(), pattern.shape))
    moved = np.roll(pattern, -corner, axis=(0, 1))
    wy, wx = np.rint(turns - twist(moved, (0, 0))).astype(int)
    solve = _remembered if pattern.size <= _SMALL else _solve
    angles = solve(moved.tobytes(), pattern.shape, (wy, wx))
    return np.roll(angles, corner, axis=(0, 1)).astype(np.float64)


def _solve(charges: bytes, shape: tuple[int, ...], sector: Sector) -> np.ndarray:
    defects = np.frombuffer(charges, np.int8).reshape(shape)
    cuts, rng = branch_cuts(defects, sector), np.random.default_rng(0)
    angles = continuum_state(cuts)
    if np.count_nonzero(defects) > 2 and defects.size <= _SMALL:
        angles = _lowest_annealed(angles, defects, cuts, rng)
    # Without the noise, a symmetric start would stay on a saddle point.
    angles = _relax(angles + rng.normal(0, 0.01, shape), cuts) if cuts.any() else angles
    return ((angles + np.pi) % (2 * np.pi) - np.pi).astype(np.float32)


_remembered = lru_cache(maxsize=4096)(_solve)


def _lowest_annealed(
    start: np.ndarray, defects: np.ndarray, cuts: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    moves = Moves.suiting(defects.shape, defects)
    chains = Chains.starting_at(start[None], 1.0, moves, rng)
    anneal(chains, 1e-5)
    lowest = bond_energies(chains.ticks).sum(axis=(0, 1, 2), dtype=np.float64).argmin()
    return Poisson(defects.shape)(
        to_radians(gradient(chains.ticks[..., lowest])) - 2 * np.pi * cuts
    )


def _relax(angles: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    """Descend to a minimum of the energy inside the walls, by ADMM.

    A copy of the bonds feels the cosine and the walls, each bond on its own. The angles follow
    that copy as closely as a gradient can, and the stress grows until the two agree.
    """
    poisson, jumps = Poisson(angles.shape), 2 * np.pi * cuts
    copy = gradient(angles) + jumps
    stress = np.sin(copy) / _PENALTY
    for _ in range(_MAX_ITERATIONS):
        angles = poisson(copy - stress - jumps)
        bonds, before = gradient(angles) + jumps, copy
        force = np.sin(copy) + _PENALTY * (copy - bonds - stress)
        copy = np.clip(copy - force / (_PENALTY + 1), -WALL, WALL)
        stress += bonds - copy
        if max(np.abs(bonds - copy).max(), np.abs(copy - before).max()) < _TOLERANCE:
            break
    return inside_walls(angles, cuts)
