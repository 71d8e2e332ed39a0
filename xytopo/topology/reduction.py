"""Persistence pairs and cycles by the matrix reduction of Edelsbrunner, Letscher and Zomorodian.

A column of a boundary matrix (mod 2) is the ascending list of its rows. Its *pivot* is the last.
Earlier columns are added to it until no other column has its pivot, which is then its partner.
"""

from dataclasses import dataclass

import numpy as np

from xytopo.jit import kernel, step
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

    filled, filled_spans, pivots = _reduce(np.sort(edge_ranks[sides[plaquettes]]), len(edges))
    destroys = pivots >= 0
    creators = edges[pivots[destroys]]
    pairing.partners[i, 1, plaquettes[destroys]] = creators

    # Those edges' own columns are known to vanish, so they are skipped ("clearing"). Under the
    # others' vertices stands an identity matrix, which records what is added: if the vertices
    # cancel, the rest of the column is a cycle.
    rest = np.delete(edges, pivots[destroys])
    columns = np.column_stack([np.arange(len(rest)), vertex_ranks[ends[rest]] + len(rest)])
    paths, path_spans, pivots = _reduce(np.sort(columns), len(rest) + len(vertices))
    joins = pivots >= len(rest)
    pairing.partners[i, 0, vertices[pivots[joins] - len(rest)]] = rest[joins]
    pairing.windings[i] = rest[~joins]

    loops = [edges[filled], *(rest[paths[start:stop]] for start, stop in path_spans[~joins])]
    stops = np.cumsum([len(loop) for loop in loops])
    spans = np.zeros((len(edges), 2), np.int64)
    spans[creators] = filled_spans[destroys]
    spans[rest[~joins]] = np.column_stack([stops[:-1], stops[1:]])
    return Cycles(np.concatenate(loops), spans)


def _order(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The numbers of (axes, H, W) cells by value, site and axis, and each cell's place there."""
    by_site = np.argsort(np.moveaxis(values, 0, -1), axis=None, kind="stable")
    sites, axes = np.divmod(by_site.astype(np.int32), len(values))
    order = axes * values[0].size + sites
    ranks = np.empty(len(order), np.int64)
    ranks[order] = np.arange(len(order))
    return order, ranks


@step
def _add(a: np.ndarray, b: np.ndarray, total: np.ndarray) -> int:
    """Write the sum mod 2 of two columns to ``total``, and return its length."""
    i = j = length = 0
    while i < len(a) and j < len(b):
        row_a, row_b = a[i], b[j]
        total[length] = row_a if row_a < row_b else row_b
        length += row_a != row_b
        i += row_a <= row_b
        j += row_b <= row_a
    _copy(a[i:], total[length:])
    _copy(b[j:], total[length:])
    return length + len(a) - i + len(b) - j


@step
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for k in range(len(source)):
        target[k] = source[k]


@kernel
def _reduce(columns: np.ndarray, n_rows: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Reduce a matrix. Return its columns end to end, the span of each, and their pivots."""
    n_columns, size = columns.shape
    spans, pivots = np.empty((n_columns, 2), np.int64), np.empty(n_columns, np.int64)
    owners = np.zeros(n_rows, np.int32)  # for each pivot, 1 + the column that has it
    column, total = np.empty(n_rows + 1, np.int32), np.empty(n_rows + 1, np.int32)
    reduced, used = np.empty(n_columns * size, np.int32), 0
    for j in range(n_columns):
        length = 0
        for k in range(size):  # on a lattice one site wide, a face comes twice and cancels
            repeated = length > 0 and column[length - 1] == columns[j, k]
            column[length] = columns[j, k]
            length += -1 if repeated else 1
        while length > 0 and owners[column[length - 1]]:
            other = owners[column[length - 1]] - 1
            length = _add(column[:length], reduced[spans[other, 0] : spans[other, 1]], total)
            column, total = total, column
        pivots[j] = column[length - 1] if length > 0 else NO_CELL
        if length > 0:
            owners[pivots[j]] = j + 1
        if used + length > len(reduced):
            full, reduced = reduced, np.empty(2 * (used + length), np.int32)
            _copy(full, reduced)
        _copy(column[:length], reduced[used:])
        spans[j, 0], spans[j, 1] = used, used + length
        used += length
    return reduced[:used], spans, pivots
