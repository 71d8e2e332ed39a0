"""Patterns of defects: (H, W) int8 winding numbers, one for each plaquette of a torus."""

from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from xytopo.core.errors import InputError
from xytopo_gan.simulation.arguments import (
    Size,
    chosen_seed,
    integer_pair,
    lattice_shape,
    whole_number,
)
from xytopo_gan.simulation.bonds import Sector, branch_cuts, continuum_state, least_twisted

_ATTEMPTS = 100


def vortex_pair(
    size: Size, offset: tuple[int, int], position: tuple[int, int] | None = None
) -> np.ndarray:
    """One vortex and one antivortex.

    Parameters
    ----------
    size : int or (H, W)
    offset : (dy, dx)
        From the vortex to the antivortex.
    position : (y, x), optional
        The vortex's plaquette. By default the pair is centred.

    Examples
    --------
    >>> vortex_pair((3, 6), offset=(0, 3))
    array([[ 0,  0,  0,  0,  0,  0],
           [ 0,  1,  0,  0, -1,  0],
           [ 0,  0,  0,  0,  0,  0]], dtype=int8)
    """
    height, width = lattice_shape(size)
    dy, dx = integer_pair("offset", offset)
    if dy % height == 0 and dx % width == 0:
        raise InputError(
            f"the offset ({dy}, {dx}) puts both defects on one plaquette: "
            "for no defects, use a pattern of zeros (--vortex-free)"
        )
    centred = (height - 1 - dy) // 2, (width - 1 - dx) // 2
    y, x = centred if position is None else integer_pair("position", position)
    defects = np.zeros((height, width), np.int8)
    defects[y % height, x % width] = 1
    defects[(y + dy) % height, (x + dx) % width] = -1
    return defects


def random_pairs(
    size: Size,
    pairs: int,
    max_distance: float | None = None,
    seed: int | np.random.Generator | None = None,
) -> np.ndarray:
    """Vortex-antivortex pairs at random places, in a pattern that has a state.

    Parameters
    ----------
    size : int or (H, W)
    pairs : int
    max_distance : float, optional
        Each antivortex lies at most this far from its own vortex. By default, anywhere.
    seed : int or numpy.random.Generator, optional

    Examples
    --------
    >>> defects = random_pairs(16, pairs=4, max_distance=5, seed=0)
    >>> int((defects == 1).sum()), int((defects == -1).sum())
    (4, 4)
    """
    shape, pairs = lattice_shape(size), whole_number("pairs", pairs, least=0)
    rng = (
        seed if isinstance(seed, np.random.Generator) else np.random.default_rng(chosen_seed(seed))
    )
    offsets = pair_offsets(shape, max_distance)
    for _ in range(_ATTEMPTS if 2 * pairs <= shape[0] * shape[1] else 0):
        try:
            defects = _scatter(shape, pairs, offsets, rng)
            check_possible(defects)
        except InputError:
            continue
        return defects
    raise InputError(f"found no room for {pairs} pairs on {shape[0]}×{shape[1]}: ask for fewer")


def check_possible(pattern: np.ndarray) -> None:
    """Refuse a pattern that no state of least twist has."""
    for sector in least_twisted(pattern):
        continuum_state(branch_cuts(pattern, sector))


def pair_offsets(shape: tuple[int, int], max_distance: float | None) -> np.ndarray:
    """(m, 2) steps to every other plaquette within a distance, by the minimum image."""
    if max_distance is not None and not (isinstance(max_distance, Real) and max_distance >= 1):
        raise InputError(f"the largest distance must be 1 or more, not {max_distance!r}")
    offsets = np.indices(shape).reshape(2, -1).T[1:]
    distances = np.hypot(*np.minimum(offsets, shape - offsets).T)
    return offsets if max_distance is None else offsets[distances <= max_distance]


def _scatter(
    shape: tuple[int, int], pairs: int, offsets: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    defects = np.zeros(shape, np.int8)
    for _ in range(pairs):
        for _ in range(_ATTEMPTS):
            place = rng.integers(shape)
            vortex, antivortex = tuple(place), tuple((place + rng.choice(offsets)) % shape)
            if defects[vortex] == defects[antivortex] == 0:
                defects[vortex], defects[antivortex] = 1, -1
                break
        else:
            raise InputError("the lattice is full")
    return defects


def sectors(defects: ArrayLike, sector: Sector | None = None) -> list[Sector]:
    """The sectors that a pinned ensemble is drawn from, each with the same probability.

    A sector (wy, wx) counts the turns that the spins make around the torus: upwards along
    column 0, and to the right along row 0. By default these are the sectors of least twist.
    There is one, unless a pair spans half the lattice.

    Examples
    --------
    >>> sectors(vortex_pair(16, offset=(0, 3)))
    [(0, 0)]
    >>> sectors(vortex_pair(16, offset=(0, 8)))
    [(-1, 0), (0, 0)]
    """
    pattern = checked_pattern(defects)
    if sector is None:
        return least_twisted(pattern)
    wy, wx = integer_pair("sector", sector)
    if 2 * abs(wy) >= pattern.shape[0] or 2 * abs(wx) >= pattern.shape[1]:
        raise InputError(f"no state is in the sector ({wy}, {wx}): a turn takes over two bonds")
    return [(wy, wx)]


def checked_pattern(defects: ArrayLike, shape: tuple[int, int] | None = None) -> np.ndarray:
    """``defects`` as (H, W) int8, if they are charges that a torus can hold."""
    try:
        pattern = np.asarray(defects, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError("defects must be an (H, W) array of winding numbers") from error
    if pattern.ndim != 2:
        raise InputError(f"defects must be one (H, W) pattern, not of shape {pattern.shape}")
    height, width = lattice_shape((pattern.shape[0], pattern.shape[1]))
    if shape not in (None, pattern.shape):
        raise InputError(f"the defects are {height}×{width}, so the size must be that, not {shape}")
    if not np.isin(pattern, (-1, 0, 1)).all():
        raise InputError("each plaquette's charge must be -1, 0 or 1: no state has any other")
    if net := int(pattern.sum()):
        raise InputError(
            f"the defects have a net charge of {net:+d}, and a torus has none: "
            "give as many antivortices as vortices"
        )
    return pattern.astype(np.int8)
