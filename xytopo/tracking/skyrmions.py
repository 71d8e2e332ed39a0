"""Skyrmions in a field of three components.

The equator cuts the field into regions that point up or down. Those that reach across the lattice
are *domains*, and one that borders a domain is a *core*. A core's charge is the number of times
that it covers its own pole, on the triangles of `winding_numbers`. That needs no threshold.
"""

import numpy as np
from scipy import ndimage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.transform import Rotation

from xytopo.core.lattice import Lattice
from xytopo.tracking.matching import shortest

#: If the spins have this mean squared component along some axis, that takes the place of z.
_ALIGNED = 0.6
#: The spins of the domains must point this far along the axis, on average, to be a background.
_BACKGROUND = 0.25
#: The pole is moved by so much, lest it lie on a site or a bond of a symmetric field.
_ASIDE = 1e-9 * np.exp(1j)


def find_skyrmions(field: np.ndarray, grid: Lattice) -> np.ndarray:
    """(m, 5) y, x, charge, helicity and radius of the skyrmions in an (H, W, 3) field."""
    field = _upright(field, grid)
    z, in_plane = field[..., 2], field[..., 0] + 1j * field[..., 1]
    up, down = (_regions(grid.sites & side, grid) for side in (z > 0, z <= 0))
    regions = np.where(down > 0, down + up.max(), up)
    in_domain = _domains(regions, grid)[regions]
    if np.abs(z[in_domain]).mean() < _BACKGROUND:
        return np.empty((0, 5))
    winding, anchors = _poles(np.where(in_domain, 0, regions), z, in_plane, grid)
    charge = np.where(np.arange(len(winding)) <= up.max(), winding, -winding)

    # Lengths are taken from a site of each core, so that it may lie across a periodic edge.
    sites = np.argwhere(winding[regions * ~in_domain] != 0)
    core, n = regions[*sites.T], len(winding)
    offsets = shortest(sites - anchors[core], grid).T
    centres = anchors + np.column_stack([_mean(core, d, np.abs(z[*sites.T]), n) for d in offsets])

    inner, points, spins = _outlines(sites, in_domain, z, in_plane, grid)
    core = regions[*inner.T]
    dy, dx = shortest(points - centres[core], grid).T
    radius = _mean(core, np.hypot(dy, dx), np.ones(len(core)), n)
    turned = spins * np.exp(-1j * winding[core] * np.arctan2(dy, dx))
    helicity = np.arctan2(np.bincount(core, turned.imag, n), np.bincount(core, turned.real, n))
    return np.column_stack([centres % grid.shape, charge, helicity, radius])[np.unique(core)]


def _upright(field: np.ndarray, grid: Lattice) -> np.ndarray:
    """The field, turned so that a background that is tilted, or lies in the plane, is along ±z."""
    spins = field.reshape(-1, 3) if grid.valid is None else field[grid.valid]
    moments, axes = np.linalg.eigh(spins.T @ spins / len(spins))
    if moments[-1] < _ALIGNED:
        return field
    along = spins @ axes[:, -1]
    axis = along**15 @ spins  # the power leaves out the skyrmions and the walls
    axis *= np.copysign(1, axes[2, -1] + 0.1 * along.mean())
    return field @ Rotation.align_vectors([0, 0, 1], axis)[0].as_matrix().T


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


def _domains(regions: np.ndarray, grid: Lattice) -> np.ndarray:
    """For each region, whether it reaches across its piece of the lattice, or the farthest."""
    pieces = _regions(grid.sites, grid)
    piece = np.zeros(regions.max() + 1, int)
    piece[regions] = pieces
    reach, room = _reach(regions), _reach(pieces)
    farthest = np.zeros(len(room), int)
    np.maximum.at(farthest, piece, reach.sum(axis=1))
    across = (reach == room[piece]).any(axis=1)
    return (piece > 0) & (across | (reach.sum(axis=1) == farthest[piece]))


def _reach(regions: np.ndarray) -> np.ndarray:
    """(n, 2) how many rows, and how many columns, each region has a site in."""
    counts = []
    for lines in (regions, regions.T):
        line, place = np.nonzero(np.diff(lines, prepend=-1))
        visits = np.unique(lines[line, place] * np.int64(len(lines)) + line)
        counts.append(np.bincount(visits // len(lines)))
    return np.column_stack(counts)


def _poles(
    cores: np.ndarray, z: np.ndarray, in_plane: np.ndarray, grid: Lattice
) -> tuple[np.ndarray, np.ndarray]:
    """For each core, the winding in the plane around its own pole, and one of its sites."""
    rows, columns = grid.plaquette_shape
    touched = (cores > 0) | grid.shifted(cores > 0, 0)
    touched = (touched | grid.shifted(touched, 1))[:rows, :columns] & grid.plaquettes
    triangles = np.array([[(0, 0), (0, 1), (1, 1)], [(0, 0), (1, 1), (1, 0)]])
    corners = np.mod(np.argwhere(touched)[:, None, None] + triangles, np.array(grid.shape))
    corners = corners.reshape(-1, 3, 2)
    heights = z[corners[..., 0], corners[..., 1]]
    flat = in_plane[corners[..., 0], corners[..., 1]] - _ASIDE * heights
    # These weights of a triangle's corners cancel its spins in the plane. If they share their sign,
    # it covers a pole.
    a, b = np.roll(flat, -1, axis=1), np.roll(flat, -2, axis=1)
    weights = a.real * b.imag - a.imag * b.real
    turns = (weights > 0).all(axis=1).astype(int) - (weights < 0).all(axis=1)
    pole = np.sign((np.abs(weights) * heights).sum(axis=1, keepdims=True))
    nearest = corners[np.arange(len(corners)), (pole * heights).argmax(axis=1)]
    core = cores[*nearest.T]
    anchors = np.zeros((cores.max() + 1, 2))
    anchors[core[turns != 0]] = nearest[turns != 0]
    return np.bincount(core, turns * (core > 0), len(anchors)), anchors


def _outlines(
    sites: np.ndarray, in_domain: np.ndarray, z: np.ndarray, in_plane: np.ndarray, grid: Lattice
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each bond from these sites into a domain: the site, and the place and spin at z = 0."""
    steps = np.tile([(0, 1), (1, 0), (0, -1), (-1, 0)], (len(sites), 1))
    inner = np.repeat(sites, 4, axis=0)
    outer = (inner + steps) % grid.shape
    crosses = (grid.periodic | (outer == inner + steps)).all(axis=1) & in_domain[*outer.T]
    inner, outer, steps = inner[crosses], outer[crosses], steps[crosses]
    inside, outside = (np.arcsin(np.clip(z[*end.T], -1, 1)) for end in (inner, outer))
    share = inside / (inside - outside)
    spins = (1 - share) * in_plane[*inner.T] + share * in_plane[*outer.T]
    return inner, inner + share[:, None] * steps, spins


def _mean(groups: np.ndarray, values: np.ndarray, weights: np.ndarray, n: int) -> np.ndarray:
    totals = np.bincount(groups, weights, n)
    return np.bincount(groups, weights * values, n) / np.where(totals > 0, totals, 1)
