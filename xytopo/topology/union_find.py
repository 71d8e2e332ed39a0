"""Persistence pairs by union-find: upwards on the sites for H0, downwards on the plaquettes for H1.

`xytopo.topology.local_pairs` explains the two sides, and leaves a quarter of the edges to sort.
Choices are written as selections: a mispredicted branch costs as much as the rest of an edge.
"""

import numpy as np
from numpy import uint32, uint64

from xytopo.jit import kernel, step
from xytopo.topology.filtration import Filtration
from xytopo.topology.local_pairs import local_pairs
from xytopo.topology.pairing import NO_CELL, Pairing


def pair(cells: Filtration) -> Pairing:
    """Pair the cells of a few samples."""
    n = len(cells)
    edges = cells.edge_values.reshape(n, -1)
    plaquettes = cells.plaquette_values.reshape(n, -1)
    forest = local_pairs(edges.view(np.int64), plaquettes.view(np.int64), cells.lattice[1])
    queues, counts = _unpaired_edges_in_order(edges, forest.partners)
    far_ends = forest.neighbours[:2].ravel()  # up, then right: the order of the edges' numbers
    starts = np.empty((2, edges.shape[1]), np.uint32)
    _pair_globally(queues, counts, far_ends, starts, *forest[1:])
    return Pairing(forest.partners, queues[:, :2].astype(np.int32))


def _unpaired_edges_in_order(
    edges: np.ndarray, partners: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Sample i's edges are ``queues[i, :counts[i]]``.

    NumPy sorts packed integers with vector instructions, several times faster than an argsort or
    any sort within numba.
    """
    n, n_edges = edges.shape
    queues, counts = np.empty((n, n_edges), np.int64), np.empty(n, np.int64)
    bits = n_edges.bit_length()
    longest = _pack(edges, partners, bits, np.empty(n_edges + 2, np.uint8), queues, counts)
    queues[:, :longest].sort()
    if not _unpack(edges, bits, queues, counts):
        # Two values differ only in bits that the keys lack. Nearly sorted data sorts quickly.
        for values, queue, count in zip(edges, queues, counts, strict=True):
            queue[:count] = queue[np.argsort(values[queue[:count]], kind="stable")]
    return queues, counts


@kernel
def _pack(
    edges: np.ndarray,
    partners: np.ndarray,
    bits: int,
    unpaired: np.ndarray,
    keys: np.ndarray,
    counts: np.ndarray,
) -> int:
    """Make each unpaired edge a key of value, site and axis. Pad all rows to the longest."""
    n, _, sites = partners.shape
    scale = float(1 << (60 - bits))
    longest = 0
    for i in range(n):
        for slot in range(len(unpaired)):
            unpaired[slot] = 1
        for node in range(sites):  # edge e has the slot e + 1, and NO_CELL one at either end
            unpaired[uint32(partners[i, 0, node] + 1)] = 0
            unpaired[uint32(2 * sites - partners[i, 1, node])] = 0
        count = 0
        for edge in range(2 * sites):
            keys[i, uint64(count)] = edge
            count += unpaired[edge + 1]
        for j in range(count):
            edge = keys[i, j]
            value = edges[i, uint64(edge)]
            site_and_axis = 2 * edge if edge < sites else 2 * (edge - sites) + 1
            keys[i, j] = int((value if value < 4.0 else 4.0) * scale) << bits | site_and_axis
        counts[i] = count
        longest = count if count > longest else longest
    for i in range(n):
        for j in range(counts[i], longest):
            keys[i, uint64(j)] = 2**63 - 1
    return longest


@kernel
def _unpack(edges: np.ndarray, bits: int, keys: np.ndarray, counts: np.ndarray) -> bool:
    """Turn the sorted keys back into edges, and tell whether these are in order."""
    sites = edges.shape[1] // 2
    in_order = True
    for i in range(len(keys)):
        previous = 0.0
        for j in range(counts[i]):
            site_and_axis = keys[i, j] & ((1 << bits) - 1)
            keys[i, j] = edge = (site_and_axis >> 1) + (site_and_axis & 1) * sites
            in_order &= previous <= edges[i, uint64(edge)]
            previous = edges[i, uint64(edge)]
    return in_order


@kernel
def _pair_globally(
    queues: np.ndarray,
    counts: np.ndarray,
    far_ends: np.ndarray,
    starts: np.ndarray,
    births: np.ndarray,
    parents: np.ndarray,
    partners: np.ndarray,
) -> None:
    """An edge joins clusters of sites, or of plaquettes, or is one of two left in the queue."""
    n, _, sites = parents.shape
    last_edge = 2 * sites - 1
    for i in range(n):
        queue, count = queues[i], counts[i]
        for side in range(2):
            _look_up_ends(queue, count, far_ends, parents[i, side], starts)
            count = _merge(
                queue, count, starts, births[i, side], parents[i, side], partners[i, side]
            )
            _mirror(queue, count, last_edge)
        _mirror(partners[i, 1], sites, last_edge)


@step
def _look_up_ends(
    queue: np.ndarray, count: int, far_ends: np.ndarray, parents: np.ndarray, starts: np.ndarray
) -> None:
    """Where to search for the roots of each edge's ends. Done apart, the cache misses overlap."""
    sites = len(parents)
    for j in range(count):
        edge = queue[j]
        near, far = uint64(edge if edge < sites else edge - sites), far_ends[uint64(edge)]
        starts[0, j], starts[1, j] = parents[parents[near]], parents[parents[far]]


@step
def _merge(
    queue: np.ndarray,
    count: int,
    starts: np.ndarray,
    births: np.ndarray,
    parents: np.ndarray,
    partners: np.ndarray,
) -> int:
    """Add edges in order. Those that join no clusters stay in the queue; return how many."""
    kept = 0
    for j in range(count):
        edge, start_a, start_b = queue[j], starts[0, j], starts[1, j]
        # After these two steps, taken blindly, the loop seldom has to run.
        a, b = parents[parents[start_a]], parents[parents[start_b]]
        while (parents[a] ^ a) | (parents[b] ^ b):
            parents[a], parents[b] = parents[parents[a]], parents[parents[b]]
            a, b = parents[a], parents[b]
        # The elder rule. Of two clusters born together, the lower number is the older.
        older = a if births[a] < births[b] + (a < b) else b
        younger = uint32(a ^ b ^ older)
        parents[younger] = parents[start_a] = parents[start_b] = older
        partners[younger] = edge if a != b else NO_CELL
        queue[uint64(kept)] = edge
        kept += a == b
    return kept


@step
def _mirror(edges: np.ndarray, count: int, last_edge: int) -> None:
    """Pass a list of edges to the other side: reverse it, and reverse their numbers."""
    for j in range((count + 1) // 2):
        k = uint64(count - 1 - j)
        a, b = edges[j], edges[k]
        edges[j] = NO_CELL if b == NO_CELL else last_edge - b
        edges[k] = NO_CELL if a == NO_CELL else last_edge - a
