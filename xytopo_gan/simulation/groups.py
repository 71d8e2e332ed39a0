"""The groups of spins that Metropolis steps turn: single sites, and the defects' cores.

In a cold lattice defects lean on the wall at π, and a bond at the wall glues its two spins
together. Neither can turn far alone, so they are also turned as one.
"""

from typing import NamedTuple

import numpy as np

Offsets = tuple[tuple[int, int], ...]

_SITE: Offsets = ((0, 0),)
_BONDS: tuple[Offsets, Offsets] = ((0, 0), (1, 0)), ((0, 0), (0, 1))
_PLAQUETTE: Offsets = ((0, 0), (0, 1), (1, 1), (1, 0))

#: How many plaquettes beyond a defect count as near it. One was too few for tempering.
_HALO = 3


class Groups(NamedTuple):
    """Flat tables of integers. The single sites come first, with four boundary bonds each."""

    members: np.ndarray  #: sites
    member_starts: np.ndarray
    boundary: np.ndarray  #: (m, 3) for each bond that leaves a group: inside, outside, its number
    boundary_starts: np.ndarray


def core_bonds(defects: np.ndarray) -> np.ndarray:
    """(2, H, W) True for the bonds around a defect."""
    core = defects != 0
    return np.stack([core | np.roll(core, 1, axis=1), core | np.roll(core, 1, axis=0)])


def surroundings(defects: np.ndarray) -> np.ndarray:
    """(H, W) True near a defect."""
    near = defects != 0
    for axis in (0, 1):
        near = np.any([np.roll(near, shift, axis) for shift in range(-_HALO, _HALO + 1)], axis=0)
    return near


def spin_groups(sites: np.ndarray, defects: np.ndarray) -> Groups:
    """These sites, by the colours of a chessboard, and then the defects' bonds and plaquettes."""
    black = np.indices(defects.shape).sum(axis=0) % 2 == 0
    kinds = [(_SITE, sites & black), (_SITE, sites & ~black)]
    kinds += [*zip(_BONDS, core_bonds(defects), strict=True), (_PLAQUETTE, defects != 0)]
    members, boundaries = zip(*(_copies(*kind) for kind in kinds), strict=True)
    return Groups(*_flat(members), *_flat(boundaries))


def _copies(offsets: Offsets, anchors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(g, k) members and (g, m, 3) boundaries of one shape, placed wherever ``anchors`` is True."""
    height, width = anchors.shape
    rows, columns = np.nonzero(anchors)

    def site(y: int, x: int) -> np.ndarray:
        return (rows + y) % height * width + (columns + x) % width

    boundary = [
        (site(y, x), site(v, u), 2 * site(min(y, v), min(x, u)) + (y == v))
        for y, x in offsets
        for v, u in ((y + 1, x), (y - 1, x), (y, x + 1), (y, x - 1))
        if (v, u) not in offsets
    ]
    return np.transpose([site(*at) for at in offsets]), np.transpose(boundary, (2, 0, 1))


def _flat(tables: tuple[np.ndarray, ...]) -> tuple[np.ndarray, np.ndarray]:
    """The rows of all groups, one after another, and where each group's rows start."""
    sizes = np.repeat([table.shape[1] for table in tables], [len(table) for table in tables])
    rows = np.concatenate([table.reshape(-1, *table.shape[2:]) for table in tables])
    return np.ascontiguousarray(rows, np.int32), np.append(0, sizes.cumsum())
