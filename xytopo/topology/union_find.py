"""Persistence pairs by union-find.

H0 follows the clusters of sites as edges enter. By duality, H1 follows the clusters of plaquettes
as edges leave, from the top of the filtration down. The plaquettes form a square lattice too:
reverse all numbers and negate all values, and they obey the same rules as the sites. So the same
steps serve both *sides*, on *nodes* that are sites on side 0 and plaquettes on side 1.

Three quarters of all pairs can be read off a node's four edges. Only the other edges are sorted.

Indices are unsigned, which spares numba's test for negative ones, and choices are written as
selections: a mispredicted branch costs as much as all the rest of a node's work.
"""

import numpy as np
from numpy import uint32

from xytopo.jit import kernel, step
from xytopo.topology.filtration import Filtration
from xytopo.topology.pairing import NO_CELL, Pairing


def pair(cells: Filtration) -> Pairing:
    """Pair the cells of a few samples."""
    n, (height, width) = len(cells), cells.shape
    sites = height * width
    edges = cells.edge_values.reshape(n, 2, sites)
    plaquettes = cells.plaquette_values.reshape(n, sites)
    pairing = Pairing.unfilled(n, sites)
    neighbours = np.empty((4, sites), np.uint32)
    births, parents = np.empty((n, 2, sites)), np.empty((n, 2, sites), np.uint32)
    forest = (neighbours, births, parents, pairing.partners)
    queues, counts = np.empty((n, 2 * sites), np.int64), np.empty(n, np.int64)
    bits = (2 * sites).bit_length()

    longest = _pair_locally(edges, plaquettes, width, *forest, queues, counts, bits)
    # NumPy's vectorised sort of packed keys is several times faster than any sort within numba.
    queues[:, :longest].sort()
    for i in range(n) if not _unpack(edges, queues, counts, bits) else ():
        # The keys lack the last bits of the values. A stable sort of nearly sorted data is quick.
        queue = queues[i, : counts[i]]
        queue[:] = queue[np.argsort(edges[i, queue & 1, queue >> 1], kind="stable")]
    _pair_globally(*forest, queues, counts, pairing.windings)
    return pairing


@step
def _precedes(value: float, number: uint32, other_value: float, other_number: uint32) -> bool:
    return (value < other_value) | ((value == other_value) & (number < other_number))


@step
def _find_neighbours(width: int, neighbours: np.ndarray) -> None:
    """Each node's neighbours: up, right, down and left."""
    sites = neighbours.shape[1]
    for node in range(sites):
        neighbours[0, node] = node + width if node + width < sites else node + width - sites
        neighbours[1, node] = node + 1
    for node in range(sites):
        neighbours[2, node] = node - width if node >= width else node - width + sites
        neighbours[3, node] = node - 1
    for first in range(0, sites, width):
        neighbours[1, first + width - 1], neighbours[3, first] = first, first + width - 1


@step
def _find_first_edges(
    edges: np.ndarray,
    neighbours: np.ndarray,
    behind: np.ndarray,
    values: np.ndarray,
    far_ends: np.ndarray,
    numbers: np.ndarray,
) -> None:
    """The value, far end and number of each node's first edge."""
    sites = len(values)
    for node in range(sites):  # apart from the next loop, so that that one vectorises
        behind[0, node] = edges[0, neighbours[2, node]]
        behind[1, node] = edges[1, neighbours[3, node]]
    for node in range(sites):
        here, down, left = uint32(node), neighbours[2, node], neighbours[3, node]
        to_up = (edges[0, node], uint32(2 * here), neighbours[0, node])
        to_right = (edges[1, node], uint32(2 * here + 1), neighbours[1, node])
        to_down = (behind[0, node], uint32(2 * down), down)
        to_left = (behind[1, node], uint32(2 * left + 1), left)
        a = to_right if to_right[0] < to_up[0] else to_up
        b = to_left if _precedes(to_left[0], to_left[1], to_down[0], to_down[1]) else to_down
        values[node], numbers[node], far_ends[node] = a if _precedes(a[0], a[1], b[0], b[1]) else b


@step
def _join_older_neighbours(
    births: np.ndarray, parents: np.ndarray, partners: np.ndarray, paired: np.ndarray
) -> None:
    """A node is alone until its first edge. If that leads to an older node, the two are a pair."""
    for node in range(len(parents)):
        here, other, edge = uint32(node), parents[node], partners[node]
        ends = _precedes(births[other], other, births[node], here)
        parents[node] = other if ends else here
        partners[node] = edge if ends else NO_CELL
        paired[uint32(edge)] += ends
    for node in range(len(parents)):
        parents[node] = parents[parents[parents[node]]]


@kernel
def _pair_locally(
    edges: np.ndarray,
    plaquettes: np.ndarray,
    width: int,
    neighbours: np.ndarray,
    births: np.ndarray,
    parents: np.ndarray,
    partners: np.ndarray,
    queues: np.ndarray,
    counts: np.ndarray,
    bits: int,
) -> int:
    """Find the local pairs, queue the other edges as sort keys, and return the longest count."""
    n, sites = plaquettes.shape
    behind, dual = np.empty((2, sites)), np.empty((2, sites))
    paired = np.empty((2, 2 * sites), np.uint8)
    scale = float(1 << (60 - bits))
    longest = 0
    _find_neighbours(width, neighbours)
    for i in range(n):
        for axis in range(2):
            for node in range(sites):
                dual[axis, node] = -edges[i, 1 - axis, uint32(sites - 1 - node)]
            for edge in range(2 * sites):
                paired[axis, edge] = 0
        _find_first_edges(edges[i], neighbours, behind, births[i, 0], parents[i, 0], partners[i, 0])
        _find_first_edges(dual, neighbours, behind, births[i, 1], parents[i, 1], partners[i, 1])
        for node in range(sites):
            births[i, 1, node] = -plaquettes[i, uint32(sites - 1 - node)]
        for side in range(2):
            _join_older_neighbours(
                births[i, side], parents[i, side], partners[i, side], paired[side]
            )
        count = 0
        for edge in range(2 * sites):
            queues[i, uint32(count)] = edge
            count += 1 - paired[0, edge] - paired[1, uint32(2 * sites - 1 - edge)]
        for j in range(count):
            edge = uint32(queues[i, j])
            value = edges[i, edge & 1, edge >> 1]
            queues[i, j] = int((value if value < 4.0 else 4.0) * scale) << bits | edge
        counts[i] = count
        longest = count if count > longest else longest
    for i in range(n):
        for j in range(counts[i], longest):
            queues[i, uint32(j)] = 2**63 - 1
    return longest


@kernel
def _unpack(edges: np.ndarray, queues: np.ndarray, counts: np.ndarray, bits: int) -> bool:
    """Turn the sorted keys back into edges, and tell whether these are in order."""
    in_order = True
    for i in range(len(queues)):
        previous = 0.0
        for j in range(counts[i]):
            queues[i, j] = edge = uint32(queues[i, j] & ((1 << bits) - 1))
            value = edges[i, edge & 1, edge >> 1]
            in_order &= previous <= value
            previous = value
    return in_order


@step
def _merge_clusters(
    queue: np.ndarray,
    count: int,
    neighbours: np.ndarray,
    births: np.ndarray,
    parents: np.ndarray,
    partners: np.ndarray,
) -> int:
    """Add edges in order. Those that join no clusters stay in the queue; return how many."""
    kept = 0
    for j in range(count):
        edge = uint32(queue[j])
        start_a, start_b = parents[edge >> 1], parents[neighbours[edge & 1, edge >> 1]]
        # After these steps, taken blindly, the loop seldom has to run.
        a, b = parents[parents[start_a]], parents[parents[start_b]]
        while (parents[a] ^ a) | (parents[b] ^ b):
            parents[a], parents[b] = parents[parents[a]], parents[parents[b]]
            a, b = parents[a], parents[b]
        older = a if _precedes(births[a], a, births[b], b) else b
        younger = uint32(a ^ b ^ older)
        parents[younger] = parents[start_a] = parents[start_b] = older
        partners[younger] = edge if a != b else NO_CELL
        queue[uint32(kept)] = edge
        kept += a == b
    return kept


@step
def _mirror(numbers: np.ndarray, count: int, last: int) -> None:
    """Pass a list of edges to the other side: reverse it, and reverse their numbers."""
    for j in range((count + 1) // 2):
        k = uint32(count - 1 - j)
        a, b = numbers[j], numbers[k]
        numbers[j], numbers[k] = (NO_CELL if b < 0 else last - b), (NO_CELL if a < 0 else last - a)


@kernel
def _pair_globally(
    neighbours: np.ndarray,
    births: np.ndarray,
    parents: np.ndarray,
    partners: np.ndarray,
    queues: np.ndarray,
    counts: np.ndarray,
    windings: np.ndarray,
) -> None:
    """An edge joins clusters of sites, or of plaquettes, or else it winds around the torus."""
    n, _, sites = parents.shape
    for i in range(n):
        queue, count = queues[i], counts[i]
        for side in range(2):
            count = _merge_clusters(
                queue, count, neighbours, births[i, side], parents[i, side], partners[i, side]
            )
            _mirror(queue, count, 2 * sites - 1)
        _mirror(partners[i, 1], sites, 2 * sites - 1)
        windings[i, 0], windings[i, 1] = queue[0], queue[1]
