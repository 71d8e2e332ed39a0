"""The groups of spins that Monte Carlo moves turn: every site alone, and the defects' cores.

In a cold lattice defects lean on the wall at π, and a bond at the wall glues its two spins
together. Neither can turn far alone, so they are also turned as one.
"""

from typing import NamedTuple

import numpy as np

Offsets = tuple[tuple[int, int], ...]

_SITE: Offsets = ((0, 0),)
_BONDS: tuple[Offsets, Offsets] = ((0, 0), (1, 0)), ((0, 0), (0, 1))
_PLAQUETTE: Offsets = ((0, 0), (0, 1), (1, 1), (1, 0))


class Groups(NamedTuple):
    """Flat uint32 tables. The first N groups are the sites, with four rows of the rim each."""

    members: np.ndarray  #: sites
    member_starts: np.ndarray
    rim: np.ndarray  #: (m, 3) for each bond that leaves a group: site inside, site outside, bond
    rim_starts: np.ndarray


def core_bonds(defects: np.ndarray) -> np.ndarray:
    """(2, H, W) True for the bonds around a defect."""
    core = defects != 0
    return np.stack([core | np.roll(core, 1, axis=1), core | np.roll(core, 1, axis=0)])


def spin_groups(defects: np.ndarray) -> Groups:
    """The sites, by the colours of a chessboard, and then the defects' bonds and plaquettes."""
    colour = np.indices(defects.shape).sum(axis=0) % 2
    kinds = [(_SITE, colour == 0), (_SITE, colour == 1)]
    kinds += [*zip(_BONDS, core_bonds(defects), strict=True), (_PLAQUETTE, defects != 0)]
    members, rims = zip(*(_copies(*kind) for kind in kinds), strict=True)
    return Groups(*_flat(members), *_flat(rims))


def _copies(offsets: Offsets, anchors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(g, k) members and (g, m, 3) rims of one shape, placed wherever ``anchors`` is True."""
    height, width = anchors.shape
    rows, columns = np.nonzero(anchors)

    def site(y: int, x: int) -> np.ndarray:
        return ((rows + y) % height * width + (columns + x) % width).astype(np.uint32)

    rim = [
        (site(y, x), site(v, u), site(min(y, v), min(x, u)) + anchors.size * (y == v))
        for y, x in offsets
        for v, u in ((y + 1, x), (y - 1, x), (y, x + 1), (y, x - 1))
        if (v, u) not in offsets
    ]
    return np.transpose([site(*offset) for offset in offsets]), np.transpose(rim, (2, 0, 1))


def _flat(tables: tuple[np.ndarray, ...]) -> tuple[np.ndarray, np.ndarray]:
    """The rows of all groups, one after another, and where each group's rows start."""
    sizes = np.repeat([table.shape[1] for table in tables], [len(table) for table in tables])
    rows = np.concatenate([table.reshape(-1, *table.shape[2:]) for table in tables])
    return np.ascontiguousarray(rows), np.append(0, sizes.cumsum()).astype(np.uint32)
