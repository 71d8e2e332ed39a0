"""The persistence pairs that can be read off four edges, with no sort: three quarters of all.

H0 follows the clusters of sites as edges enter. By duality, H1 follows the clusters of plaquettes
as edges leave, from the top of the filtration down. These are the *sides* 0 and 1. On either, a
node is alone until its first edge comes. If that leads to an older node, it ends the cluster.

Values are the floats' bit patterns, which have the same order. ``a < b + 1`` then lets ``a`` win a
tie. Indices are unsigned, which spares numba's test for negative ones.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy import int32, uint64

from xytopo.core.jit import step
from xytopo.core.simd import spliced
from xytopo.topology.pairing import NO_CELL

#: From a node's number to those of its neighbours: down, left, right and up.
Offsets = tuple[int, int, int, int]
Arrays = tuple[np.ndarray, ...]


@spliced
def pair_locally(
    edges: np.ndarray,
    plaquettes: np.ndarray,
    width: int,
    births: np.ndarray,
    parents: np.ndarray,
    partners: np.ndarray,
    unpaired: np.ndarray,
) -> None:
    """Follow each node's first edge, given one sample's (2N,) edges and (N,) plaquettes as bits.

    Parameters
    ----------
    births : (N,) int64
        Gets the value of each site's first edge.
    parents : (2, N) uint32
        Gets an older node of the same cluster. The oldest is its own parent.
    partners : (2, N) int32
        Gets the edge that joined a node to its parent. For the oldest it means nothing.
    unpaired : (2N,) bool
        Gets the edges that are no node's partner.
    """
    sites = len(plaquettes)
    _follow_lowest_edge(sites, width, (edges, births, parents[0], partners[0]))
    _follow_highest_edge(sites, width, (edges, plaquettes, parents[1], partners[1]))
    _settle_edges(sites, width, (partners[0], partners[1], parents[0], unpaired))


def _at_every_node(
    visit: Callable[[int, Offsets, Arrays], None],
) -> Callable[[int, int, Arrays], None]:
    """Make a step that visits each node of a torus, given the numbers of its sites and columns.

    The first loop takes the offsets as fixed, so it vectorises. The second redoes the border,
    where they were wrong.
    """
    visit = step(visit)

    @step
    def sweep(sites: int, width: int, arrays: Arrays) -> None:
        one: Any = np.int64(1)  # a literal would compile a second version
        for node in range(width, sites - width):
            visit(node, (-width, -one, one, width), arrays)
        for row in range(0, sites, width):
            down = -width if row > 0 else sites - width
            up = width if row + width < sites else -row
            x, stride = 0, width - 1 if down < 0 < up and width > 1 else 1
            while x < width:
                left, right = -1 if x > 0 else width - 1, 1 if x + 1 < width else -x
                visit(row + x, (down, left, right, up), arrays)
                x += stride

    return sweep


@_at_every_node
def _follow_lowest_edge(site: int, offsets: Offsets, arrays: Arrays) -> None:
    """A site is born with its first edge, so the far end is never younger."""
    (down, left, right, up), (edges, births, parents, partners) = offsets, arrays
    here, along_x = uint64(site), len(births)
    # For each edge: its value, and the offsets to its number and to its far end.
    to_up = edges[here], 0, up
    to_right = edges[uint64(site + along_x)], along_x, right
    to_left = edges[uint64(site + along_x + left)], along_x + left, left
    to_down = edges[uint64(site + down)], down, down
    first = to_right if to_right[0] < to_up[0] else to_up
    first = to_left if to_left[0] < first[0] + (left < 0) else first
    births[here], edge, end = to_down if to_down[0] < first[0] + (down < 0) else first
    parents[here], partners[here] = site + end, site + edge if end else NO_CELL


@_at_every_node
def _follow_highest_edge(plaquette: int, offsets: Offsets, arrays: Arrays) -> None:
    """The same downwards. A plaquette is born with its own value, so the far end may be younger."""
    (down, left, right, up), (edges, births, parents, partners) = offsets, arrays
    here, along_x = uint64(plaquette), len(births)
    to_left = edges[here], 0, _if_older(births, plaquette, left)
    to_down = edges[uint64(plaquette + along_x)], along_x, _if_older(births, plaquette, down)
    to_right = edges[uint64(plaquette + right)], right, _if_older(births, plaquette, right)
    to_up = edges[uint64(plaquette + along_x + up)], along_x + up, _if_older(births, plaquette, up)
    first = to_left if to_left[0] > to_down[0] else to_down
    first = to_right if to_right[0] + (right > 0) > first[0] else first
    _, edge, end = to_up if to_up[0] + (up > 0) > first[0] else first
    parents[here], partners[here] = plaquette + end, plaquette + edge if end else NO_CELL


@step
def _if_older(births: np.ndarray, plaquette: int, offset: int) -> int:
    """The offset if it leads to a higher plaquette, or else 0."""
    return offset * (births[uint64(plaquette + offset)] + (offset > 0) > births[uint64(plaquette)])


@_at_every_node
def _settle_edges(site: int, offsets: Offsets, arrays: Arrays) -> None:
    """Whether a site's two edges are still unpaired, and whether it shares its first edge."""
    (down, left, right, up), (by_site, by_plaquette, parents, unpaired) = offsets, arrays
    here, along_y, along_x = uint64(site), int32(site), int32(site + len(parents))
    own, above, beside = by_site[here], by_site[uint64(site + up)], by_site[uint64(site + right)]
    behind, below = by_plaquette[uint64(site + left)], by_plaquette[uint64(site + down)]
    inside, parent = by_plaquette[here], parents[here]
    unpaired[here] = _none_is(along_y, own, above, inside, behind)
    unpaired[uint64(site + len(parents))] = _none_is(along_x, own, beside, inside, below)
    # Of two sites with the same first edge, the edge's own site is the older.
    older = ((own == along_y) & (above == own)) | ((own == along_x) & (beside == own))
    parents[here] = site if older else parent


@step
def _none_is(edge: int32, a: int, b: int, c: int, d: int) -> bool:
    return (a != edge) & (b != edge) & (c != edge) & (d != edge)
