"""Persistence pairs and cycles by the matrix reduction of Edelsbrunner, Letscher and Zomorodian.

A column of a boundary matrix (mod 2) is a set of rows. Its *pivot* is the highest.
Earlier columns are added to it until no other column has its pivot, which is then its partner.
"""

from dataclasses import dataclass
from heapq import heappop, heappush

import numpy as np

from xytopo.core.jit import kernel, step
from xytopo.topology.filtration import Filtration
from xytopo.topology.pairing import NO_CELL, Pairing


@dataclass(frozen=True, eq=False)
class Cycles:
    """One configuration's loops: edge e creates ``edges[spans[e, 0] : spans[e, 1]]``."""

    edges: np.ndarray
    spans: np.ndarray

    def created_by(self, edge: int) -> np.ndarray:
        """The numbers of the edges of the loop that this edge closes."""
        return self.edges[slice(*self.spans[edge])]


def pair(cells: Filtration) -> tuple[Pairing, tuple[Cycles, ...]]:
    """Pair the cells of a few samples, and give a cycle for each edge that closes one."""
    site = np.arange(cells.lattice[0] * cells.lattice[1]).reshape(cells.lattice)
    up, right = np.roll(site, -1, 0), np.roll(site, -1, 1)
    ends = np.stack([[site, site], [up, right]], axis=-1).reshape(-1, 2)
    sides = np.stack([site, right, site + site.size, up + site.size], axis=-1).reshape(-1, 4)
    partners = np.full((len(cells), 2, site.size), NO_CELL, np.int32)
    pairing = Pairing(partners, np.empty((len(cells), 2), np.int32))
    cycles = tuple(_pair_sample(cells, i, ends, sides, pairing) for i in range(len(cells)))
    return pairing, cycles


def _pair_sample(
    cells: Filtration, i: int, ends: np.ndarray, sides: np.ndarray, pairing: Pairing
) -> Cycles:
    edges, edge_ranks = _order(cells.edge_values[i])
    along_y, along_x = edge_ranks.reshape(2, *cells.lattice)
    arrivals = [along_y, along_x, np.roll(along_y, 1, 0) + 0.5, np.roll(along_x, 1, 1) + 0.5]
    vertices, vertex_ranks = _order(np.min(arrivals, axis=0, keepdims=True))
    plaquettes, _ = _order(cells.plaquette_values[i, np.newaxis])

    filled, filled_starts, pivots = _reduce(edge_ranks[sides[plaquettes]], len(edges))
    destroys = pivots >= 0
    creators = edges[pivots[destroys]]
    pairing.partners[i, 1, plaquettes[destroys]] = creators

    # Those edges' own columns are known to vanish, so they are skipped ("clearing"). Under the
    # others' vertices stands an identity matrix, which records what is added: if the vertices
    # cancel, the rest of the column is a cycle.
    rest = np.delete(edges, pivots[destroys])
    columns = np.column_stack([np.arange(len(rest)), vertex_ranks[ends[rest]] + len(rest)])
    paths, path_starts, pivots = _reduce(columns, len(rest) + len(vertices))
    joins = pivots >= len(rest)
    pairing.partners[i, 0, vertices[pivots[joins] - len(rest)]] = rest[joins]
    pairing.windings[i] = rest[~joins]

    windings = [rest[paths[path_starts[j] : path_starts[j + 1]]] for j in np.flatnonzero(~joins)]
    stops = np.cumsum([len(filled), *map(len, windings)])
    spans = np.zeros((len(edges), 2), np.int64)
    spans[creators] = np.column_stack([filled_starts[:-1], filled_starts[1:]])[destroys]
    spans[rest[~joins]] = np.column_stack([stops[:-1], stops[1:]])
    return Cycles(np.concatenate([edges[filled], *windings]), spans)


def _order(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The numbers of (axes, H, W) cells by value, site and axis, and each cell's place there."""
    by_site = np.argsort(np.moveaxis(values, 0, -1), axis=None, kind="stable")
    sites, axes = np.divmod(by_site.astype(np.int32), len(values))
    order = axes * values[0].size + sites
    ranks = np.empty(len(order), np.int64)
    ranks[order] = np.arange(len(order))
    return order, ranks


@kernel
def _reduce(columns: np.ndarray, n_rows: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Reduce a matrix. Return its columns end to end, where each begins, and their pivots.

    The column at work is a heap of negated rows, so that adding a short column to a long one is
    cheap. Merging sorted lists made the time grow as the square of the sites.
    """
    starts, pivots = np.zeros(len(columns) + 1, np.int64), np.empty(len(columns), np.int64)
    owners = np.zeros(n_rows, np.int64)  # for each pivot, 1 + the column that has it
    heap, reduced = [0] * 0, [0] * 0  # empty lists of integers
    for j in range(len(columns)):
        for row in columns[j]:
            heappush(heap, -row)
        row = _pop_pivot(heap)
        while row != NO_CELL and owners[row]:
            other = owners[row] - 1
            for k in range(starts[other] + 1, starts[other + 1]):  # the two pivots cancel
                heappush(heap, -reduced[k])
            row = _pop_pivot(heap)
        pivots[j] = row
        if row != NO_CELL:
            owners[row] = j + 1
        while row != NO_CELL:
            reduced.append(row)
            row = _pop_pivot(heap)
        starts[j + 1] = len(reduced)
    return np.array(reduced), starts, pivots


@step
def _pop_pivot(heap: list[int]) -> int:
    """Remove the highest row that is there an odd number of times, and all above it."""
    while heap:
        row = heappop(heap)
        if not heap or heap[0] != row:
            return -row
        heappop(heap)
    return NO_CELL
