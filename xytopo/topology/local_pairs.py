"""The persistence pairs that can be read off four edges, with no sort: three quarters of all.

H0 follows the clusters of sites as edges enter. By duality, H1 follows the clusters of plaquettes
as edges leave, from the top of the filtration down. The plaquettes form a square lattice too:
reverse all numbers and negate all values, and they obey the same rules as the sites. So the same
steps serve both *sides*, on *nodes* that are sites on side 0 and plaquettes on side 1.

Values are the floats' bit patterns, which have the same order and compare sooner. Indices are
unsigned, which spares numba's test for negative ones.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint32, uint64

from xytopo.jit import kernel, step
from xytopo.topology.pairing import NO_CELL

UP, RIGHT, DOWN, LEFT = range(4)
ALONG_Y, ALONG_X, BIRTH = range(3)


class Forest(NamedTuple):
    """The clusters of ``N`` nodes on both sides of ``n`` samples.

    Attributes
    ----------
    neighbours : (4, N) uint32
        The nodes up, right, down and left of each.
    births : (n, 2, N) int64
        The lower, the older. For a site it is the value of its first edge.
    parents : (n, 2, N) uint32
        An older node of the same cluster. The oldest is its own parent.
    partners : (n, 2, N) int32
        The edge that joined a node to an older cluster, or `NO_CELL`.
    """

    neighbours: np.ndarray
    births: np.ndarray
    parents: np.ndarray
    partners: np.ndarray


def local_pairs(edges: np.ndarray, plaquettes: np.ndarray, width: int) -> Forest:
    """Join each node to the far end of its first edge, if that is older.

    A node is alone until its first edge enters, so that edge then ends the node's cluster.
    ``edges`` are (n, 2N) and ``plaquettes`` (n, N) bit patterns.
    """
    n, sites = plaquettes.shape
    forest = Forest(
        np.empty((4, sites), np.uint32),
        np.empty((n, 2, sites), np.int64),
        np.empty((n, 2, sites), np.uint32),
        np.empty((n, 2, sites), np.int32),
    )
    lattice, older = np.empty((3, sites + 2 * width), np.int64), np.empty(sites, np.uint32)
    _pair_locally(edges, plaquettes, width, lattice, older, *forest)
    return forest


@kernel
def _pair_locally(
    edges: np.ndarray,
    plaquettes: np.ndarray,
    width: int,
    lattice: np.ndarray,
    older: np.ndarray,
    neighbours: np.ndarray,
    births: np.ndarray,
    parents: np.ndarray,
    partners: np.ndarray,
) -> None:
    _find_neighbours(width, neighbours)
    for i in range(len(edges)):
        for side in range(2):
            if side == 0:
                _lay_out_sites(edges[i], width, neighbours, lattice)
            else:
                _lay_out_plaquettes(edges[i], plaquettes[i], width, lattice)
            _follow_first_edges(
                lattice, width, neighbours, births[i, side], older, partners[i, side]
            )
            for node in range(len(older)):  # four steps reach the root from almost anywhere
                parents[i, side, node] = older[older[older[older[node]]]]


@step
def _find_neighbours(width: int, neighbours: np.ndarray) -> None:
    sites = neighbours.shape[1]
    for node in range(sites):
        neighbours[UP, node] = node + width if node + width < sites else node + width - sites
        neighbours[DOWN, node] = node - width if node >= width else node - width + sites
        neighbours[RIGHT, node], neighbours[LEFT, node] = node + 1, node - 1
    for first in range(0, sites, width):
        neighbours[RIGHT, first + width - 1], neighbours[LEFT, first] = first, first + width - 1


# ``lattice`` holds one side's edges and births, with a spare row at each end. Every neighbour then
# lies at a fixed offset (or one of two, at the ends of a row), so the loops below vectorise.


@step
def _lay_out_sites(
    edges: np.ndarray, width: int, neighbours: np.ndarray, lattice: np.ndarray
) -> None:
    sites, row, one = len(edges) // 2, uint64(width), uint64(1)
    for node in range(sites):
        at = uint64(node) + row
        lattice[ALONG_Y, at], lattice[ALONG_X, at] = edges[node], edges[uint64(sites + node)]
    _wrap(lattice[ALONG_Y], width)
    for node in range(sites):
        at = uint64(node) + row
        before, row_end = lattice[ALONG_X, at - one], lattice[ALONG_X, at + row - one]
        left = before if neighbours[LEFT, node] < uint32(node) else row_end
        vertical = min(lattice[ALONG_Y, at], lattice[ALONG_Y, node])
        lattice[BIRTH, at] = min(vertical, min(lattice[ALONG_X, at], left))
    _wrap(lattice[BIRTH], width)


@step
def _lay_out_plaquettes(
    edges: np.ndarray, plaquettes: np.ndarray, width: int, lattice: np.ndarray
) -> None:
    sites = len(plaquettes)
    for node in range(sites):
        at, mirrored = uint64(node + width), uint64(sites - 1 - node)
        lattice[ALONG_Y, at] = -edges[mirrored + uint64(sites)]
        lattice[ALONG_X, at] = -edges[mirrored]
        lattice[BIRTH, at] = -plaquettes[mirrored]
    _wrap(lattice[ALONG_Y], width)
    _wrap(lattice[BIRTH], width)


@step
def _wrap(values: np.ndarray, width: int) -> None:
    """Repeat the last row before the first, and the first after the last."""
    sites = len(values) - 2 * width
    for x in range(width):
        values[x] = values[uint64(sites + x)]
        values[uint64(sites + width + x)] = values[uint64(width + x)]


@step
def _precedes(value: int, number: uint32, other_value: int, other_number: uint32) -> bool:
    """By value, then by number."""
    return value < other_value + (number < other_number)


@step
def _follow_first_edges(
    lattice: np.ndarray,
    width: int,
    neighbours: np.ndarray,
    births: np.ndarray,
    older: np.ndarray,
    partners: np.ndarray,
) -> None:
    sites, row, one = len(births), uint64(width), uint64(1)
    for node in range(sites):
        here, at = uint32(node), uint64(node) + row
        up, down = neighbours[UP, node], neighbours[DOWN, node]
        right, left = neighbours[RIGHT, node], neighbours[LEFT, node]
        after, row_start = lattice[BIRTH, at + one], lattice[BIRTH, at + one - row]
        before = lattice[ALONG_X, at - one], lattice[BIRTH, at - one]
        row_end = lattice[ALONG_X, at + row - one], lattice[BIRTH, at + row - one]
        left_value, left_birth = before if left < here else row_end
        right_birth = after if right > here else row_start

        # For each edge: its value, site and number, its far end, and the birth of that.
        to_up = lattice[ALONG_Y, at], here, here, up, lattice[BIRTH, at + row]
        to_down = lattice[ALONG_Y, node], down, down, down, lattice[BIRTH, node]
        to_right = lattice[ALONG_X, at], here, uint32(sites + here), right, right_birth
        to_left = left_value, left, uint32(sites + left), left, left_birth
        a = to_right if to_right[0] < to_up[0] else to_up
        b = to_left if _precedes(to_left[0], left, to_down[0], down) else to_down
        _, _, edge, far_end, far_birth = b if _precedes(b[0], b[1], a[0], a[1]) else a

        births[node] = birth = lattice[BIRTH, at]
        joins = _precedes(far_birth, far_end, birth, here)
        older[node] = far_end if joins else here
        partners[node] = edge if joins else NO_CELL
