"""Persistence pairs by union-find: upwards on the sites for H0, downwards on the plaquettes for H1.

`xytopo.topology.local_pairs` explains the two sides, and leaves a quarter of the edges to sort.
Choices are written as selections: a mispredicted branch costs as much as the rest of an edge.
"""

import numpy as np
from numpy import int32, uint32, uint64

from xytopo.core.jit import kernel, step
from xytopo.topology.filtration import Filtration
from xytopo.topology.local_pairs import pair_locally
from xytopo.topology.pairing import NO_CELL, Pairing
from xytopo.topology.sorting import digit_bits, sort_unpaired

#: Edges whose roots are looked up together, before any of them is added.
_BATCH = 16


def pair(cells: Filtration) -> Pairing:
    """Pair the cells of a few samples."""
    n, _, height, width = cells.edge_values.shape
    sites = height * width
    edges = cells.edge_values.reshape(n, 2 * sites).view(np.int64)
    plaquettes = cells.plaquette_values.reshape(n, sites).view(np.int64)
    partners, windings = np.empty((n, 2, sites), np.int32), np.empty((n, 2), np.int32)
    # All samples use the same scratch arrays, which so stay in the cache.
    forest = np.empty(sites, np.int64), np.empty((2, sites), uint32), np.empty(2 * sites, bool)
    bits = digit_bits(2 * sites)
    sorting = np.empty((2, 2 * sites), uint64), np.empty((2, 1 << bits), uint32)
    merging = np.empty((2, 2 * sites), uint32), np.empty((_BATCH, 4), uint32)
    _pair(edges, plaquettes, width, partners, windings, *forest, bits, *sorting, *merging)
    return Pairing(partners, windings)


@kernel(_nrt=False)
def _pair(
    edges: np.ndarray,
    plaquettes: np.ndarray,
    width: int,
    partners: np.ndarray,
    windings: np.ndarray,
    site_births: np.ndarray,
    parents: np.ndarray,
    unpaired: np.ndarray,
    bits: int,
    keys: np.ndarray,
    slots: np.ndarray,
    by_edge: np.ndarray,
    found: np.ndarray,
) -> None:
    """An edge joins clusters of sites, or of plaquettes, or is one of two left in the queue."""
    queue, far_ends = by_edge[0], by_edge[1]
    for i in range(len(edges)):
        pair_locally(edges[i], plaquettes[i], width, site_births, parents, partners[i], unpaired)
        count = sort_unpaired(edges[i], unpaired, bits, keys, slots, queue)
        for side in range(2):
            forest = plaquettes[i] if side else site_births, parents[side], partners[i, side]
            _find_far_ends(queue[:count], side, width, len(site_births), far_ends)
            count = _merge(queue[:count], side, far_ends, found, *forest)
            for j in range(count // 2):  # the other side takes the rest backwards
                k = uint64(count - 1 - j)
                queue[j], queue[k] = queue[k], queue[j]
        windings[i, 0], windings[i, 1] = queue[0], queue[1]


@step
def _find_far_ends(
    queue: np.ndarray, side: int, width: int, sites: int, far_ends: np.ndarray
) -> None:
    """Each queued edge's other site, or other plaquette. The near one has its site's number.

    This loop vectorises. A table of all edges' ends would miss the cache on a large lattice.
    """
    sign, wrapping = (-1, 0) if side else (1, width - 1)
    for j in range(len(queue)):
        along_x = queue[j] >= sites
        near = int32(queue[j] - sites if along_x else queue[j])
        column = int32(near - width * int32((near + 0.5) * (1 / width)))
        sideways = int32(near + sign * (1 - width) if column == wrapping else near + sign)
        upright = int32(near + sign * width)
        upright = int32(upright - sign * sites if uint32(upright) >= sites else upright)
        far_ends[j] = sideways if along_x != side else upright


@step
def _merge(
    queue: np.ndarray,
    side: int,
    far_ends: np.ndarray,
    found: np.ndarray,
    births: np.ndarray,
    parents: np.ndarray,
    partners: np.ndarray,
) -> int:
    """Add edges in order. Those that join no clusters stay in the queue; return how many."""
    kept, older = 0, uint32(0)
    for first in range(0, len(queue), _BATCH):
        batch = queue[first : first + _BATCH]
        _look_ahead(batch, far_ends[first:], parents, found)
        for j in range(len(batch)):
            edge, a, b = batch[j], found[j, 2], found[j, 3]
            while (parents[a] ^ a) | (parents[b] ^ b):
                parents[a], parents[b] = parents[parents[a]], parents[parents[b]]
                a, b = parents[a], parents[b]
            # The elder rule: by birth, then by number, and the other way round for plaquettes.
            older = a if (births[a] < births[b] + (a < b)) != side else b
            parents[a] = parents[b] = parents[found[j, 0]] = parents[found[j, 1]] = older
            partners[a] = partners[b] = edge  # the older gets another when its own turn comes
            queue[uint64(kept)] = edge
            kept += a == b
    partners[older] = NO_CELL
    return kept


@step
def _look_ahead(
    batch: np.ndarray, far_ends: np.ndarray, parents: np.ndarray, found: np.ndarray
) -> None:
    """Climb blindly from both ends of each edge: two steps, to shorten later, and three more.

    These are nearly always the roots. Between the merges, each load would wait for a store.
    """
    for j in range(len(batch)):
        edge, if_along_x = batch[j], uint32(batch[j] - len(parents))
        near = if_along_x if if_along_x < edge else edge
        a, b = parents[parents[near]], parents[parents[far_ends[j]]]
        found[j, 0], found[j, 1] = a, b
        found[j, 2], found[j, 3] = parents[parents[parents[a]]], parents[parents[parents[b]]]
