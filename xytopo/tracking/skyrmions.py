"""Skyrmions in a field of three components.

A skyrmion is a connected *core* whose spins point against the background. Its charge is the number
of times that it covers the pole opposite the background, which is the winding of the in-plane angle
inside it, times its polarity. That is a whole number, and needs no threshold.
"""

import numpy as np
from scipy import ndimage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.transform import Rotation

from xytopo.core.lattice import Lattice
from xytopo.core.winding import windings
from xytopo.tracking.matching import shortest

#: With a mean spin this far in the plane, the background is along that mean, and not along z.
_IN_PLANE = 0.6
#: Around the cores, the mean spin must point this far along the background for there to be one.
_BACKGROUND = 0.25


def find_skyrmions(field: np.ndarray, grid: Lattice) -> np.ndarray:
    """(m, 5) y, x, charge, helicity and radius of the skyrmions in an (H, W, 3) field."""
    field = _upright(field, grid)
    up, down = (_regions(grid.sites & (sign * field[..., 2] > 0), grid) for sign in (1, -1))
    polarity, cores = (1, up) if _extent(up) < _extent(down) else (-1, down)
    height, in_plane = polarity * field[..., 2], field[..., 0] + 1j * field[..., 1]
    if not cores.any() or height[grid.sites & (cores == 0)].mean() > -_BACKGROUND:
        return np.empty((0, 5))
    winding, anchors = _poles(cores, height, in_plane, grid)

    # Lengths are taken from a site of each core, so that it may lie across a periodic edge.
    sites = np.argwhere(winding[cores] != 0)
    core, weights = cores[*sites.T], height[*sites.T]
    offsets = shortest(sites - anchors[core], grid)
    centres = anchors + np.stack(
        [_mean(core, each, weights, len(winding)) for each in offsets.T], 1
    )

    core, points, spins = _outlines(sites, cores, height, in_plane, grid)
    dy, dx = shortest(points - centres[core], grid).T
    radius = _mean(core, np.hypot(dy, dx), np.ones(len(core)), len(winding))
    turned = spins * np.exp(-1j * winding[core] * np.arctan2(dy, dx))
    helicity = np.arctan2(*(np.bincount(core, c, len(winding)) for c in (turned.imag, turned.real)))
    return np.column_stack([centres % grid.shape, polarity * winding, helicity, radius])[
        winding != 0
    ]


def _upright(field: np.ndarray, grid: Lattice) -> np.ndarray:
    """The field, turned so that a background in the plane, as that of bimerons, is along z."""
    mean = grid.sites.ravel() @ field.reshape(-1, 3) / grid.n_sites
    if np.hypot(mean[0], mean[1]) < _IN_PLANE:
        return field
    return field @ Rotation.align_vectors([0, 0, 1], mean)[0].as_matrix().T


def _regions(inside: np.ndarray, grid: Lattice) -> np.ndarray:
    """(H, W) a number from 1 for each connected region, and 0 outside."""
    labels, count = ndimage.label(inside)
    seams = [labels.take([0, -1], axis) for axis in (0, 1)]
    ends = np.hstack([seams[0] * grid.periodic[0], seams[1].T * grid.periodic[1]])
    ends = ends[:, ends.all(axis=0) & (ends[0] != ends[1])]
    if not ends.size:
        return labels
    joins = coo_array((np.ones(ends.shape[1]), tuple(ends)), shape=(count + 1, count + 1))
    return connected_components(joins, directed=False)[1][labels]


def _extent(regions: np.ndarray) -> tuple[int, int]:
    """The rows and columns that the largest region reaches, and its area. A background wins."""
    areas = np.bincount(regions.ravel(), minlength=2)[1:]
    largest = regions == areas.argmax() + 1
    return largest.any(axis=0).sum() + largest.any(axis=1).sum(), areas.max()


def _poles(
    cores: np.ndarray, height: np.ndarray, in_plane: np.ndarray, grid: Lattice
) -> tuple[np.ndarray, np.ndarray]:
    """For each number of a core, the winding of the in-plane angle in it, and one of its sites."""
    rows, columns = grid.plaquette_shape
    turns = windings(np.angle(in_plane)[None])[0, :rows, :columns] * grid.plaquettes
    plaquettes = np.argwhere(turns)
    corners = np.mod(plaquettes[:, None] + np.argwhere(np.ones((2, 2))), np.array(grid.shape))
    heights = height[corners[..., 0], corners[..., 1]]
    highest = corners[np.arange(len(corners)), heights.argmax(axis=1)]
    core = cores[*highest.T]
    winding = np.bincount(core, turns[*plaquettes.T] * (core > 0), cores.max() + 1)
    anchors = np.zeros((len(winding), 2))
    anchors[core] = highest
    return winding, anchors


def _outlines(
    sites: np.ndarray, cores: np.ndarray, height: np.ndarray, in_plane: np.ndarray, grid: Lattice
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The core, the place and the spin, wherever a bond from these sites crosses the equator."""
    steps = np.tile([(0, 1), (1, 0), (0, -1), (-1, 0)], (len(sites), 1))
    inner = np.repeat(sites, 4, axis=0)
    outer = (inner + steps) % grid.shape
    exists = (grid.periodic | (outer == inner + steps)).all(axis=1) & grid.sites[*outer.T]
    crosses = exists & (height[*outer.T] <= 0)
    inner, outer, steps = inner[crosses], outer[crosses], steps[crosses]
    above, below = (np.arcsin(np.clip(height[*end.T], -1, 1)) for end in (inner, outer))
    share = above / (above - below)
    spins = (1 - share) * in_plane[*inner.T] + share * in_plane[*outer.T]
    return cores[*inner.T], inner + share[:, None] * steps, spins


def _mean(groups: np.ndarray, values: np.ndarray, weights: np.ndarray, n: int) -> np.ndarray:
    totals = np.bincount(groups, weights, n)
    return np.bincount(groups, weights * values, n) / np.where(totals > 0, totals, 1)
