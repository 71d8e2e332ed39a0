"""Diameters and radii on small lattices, from a table of the distances between all sites.

The table is updated edge by edge, so the cost does not depend on the number of thresholds. Sites
are numbered so that every cluster that will ever form is a range of rows and columns. The loops
then run over contiguous small integers, which the compiler turns into vector instructions.
Between two clusters the table holds 0, which neither a minimum nor a row's maximum disturbs.
"""

import numpy as np

from xytopo.geometry.levels import Links
from xytopo.jit import kernel, step

#: Bytes that the vector loop takes in one turn. Whole turns are quicker than a ragged end.
_BLOCK = 256
_CACHE_LINE = 64


def summed_extents(edges: Links) -> np.ndarray:
    """(2, n, thresholds): the diameters and the radii, each summed over the clusters."""
    n_sites = edges.shape[0] * edges.shape[1]
    table = _empty_table(n_sites)
    sums = np.empty((2, *edges.present.shape), np.int64)
    row_ends = np.empty_like(edges.ends)
    _renumber(edges.ends, edges.present, row_ends, *np.empty((3, n_sites), np.uint32))
    eccentricity = np.empty(n_sites, table.dtype)
    _sweep(row_ends, edges.present, table, eccentricity, *np.empty((5, n_sites), np.uint32), sums)
    return sums


def _empty_table(n_sites: int) -> np.ndarray:
    """Rows start on cache lines. An odd number of lines a row keeps a column in the cache."""
    dtype = np.min_scalar_type(n_sites - 1)
    row_bytes = -(-n_sites * dtype.itemsize // _BLOCK) * _BLOCK + _CACHE_LINE
    memory = np.empty(n_sites * row_bytes + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + n_sites * row_bytes].view(dtype).reshape(n_sites, -1)


@kernel
def _renumber(ends, present, row_ends, parent, size, offset) -> None:
    for sample in range(len(ends)):
        for site in range(len(parent)):
            parent[site], size[site], offset[site] = site, 1, 0
        for edge in range(present[sample, -1]):
            a, b = ends[sample, edge, 0], ends[sample, edge, 1]
            while parent[a] != a:
                a = parent[a]
            while parent[b] != b:
                b = parent[b]
            if a != b:
                a, b = (b, a) if size[a] < size[b] else (a, b)
                parent[b], offset[b] = a, size[a]
                size[a] += size[b]
        used = 0
        for site in range(len(parent)):
            if parent[site] == site:
                offset[site] = used
                used += size[site]
        row = size
        for site in range(len(parent)):
            a = np.uint32(site)
            row[site] = offset[a]
            while parent[a] != a:
                a = parent[a]
                row[site] += offset[a]
        for edge in range(present[sample, -1]):
            u, v = row[ends[sample, edge, 0]], row[ends[sample, edge, 1]]
            row_ends[sample, edge, 0], row_ends[sample, edge, 1] = min(u, v), max(u, v)


@kernel(_nrt=False)
def _sweep(ends, present, table, eccentricity, first, stop, diameter, radius, rows, sums) -> None:
    for sample in range(len(ends)):
        for row in range(len(table)):
            first[row], stop[row] = row, row + 1
            eccentricity[row] = diameter[row] = radius[row] = 0
            for column in range(table.shape[1]):
                table[row, column] = 0
        edge = diameters = radii = 0
        for level in range(present.shape[1]):
            while edge < present[sample, level]:
                u, v = ends[sample, edge, 0], ends[sample, edge, 1]
                a, b = first[u], first[v]
                end = stop[b]
                if a == b:
                    _shorten(table, eccentricity, rows, u, v, a, end)
                else:
                    _bridge(table, eccentricity, u, v, a, b, end)
                    for row in range(b, end):
                        first[row] = a
                    stop[a] = end
                    diameters -= diameter[b]
                    radii -= radius[b]
                largest = least = eccentricity[a]
                for row in range(a, end):
                    largest = max(largest, eccentricity[row])
                    least = min(least, eccentricity[row])
                diameters += np.int64(largest) - diameter[a]
                radii += np.int64(least) - radius[a]
                diameter[a], radius[a] = largest, least
                edge += 1
            sums[0, sample, level], sums[1, sample, level] = diameters, radii


@step
def _bridge(table, eccentricity, u, v, start, middle, stop) -> None:
    small = table.dtype.type
    beyond_u, beyond_v = small(eccentricity[u] + 1), small(eccentricity[v] + 1)
    for row in range(start, middle):
        eccentricity[row] = max(eccentricity[row], small(table[u, row] + beyond_v))
    for row in range(middle, stop):
        to_u = small(table[v, row] + 1)
        eccentricity[row] = max(eccentricity[row], small(table[v, row] + beyond_u))
        for column in range(start, middle):
            table[row, column] = table[column, row] = to_u + table[u, column]


@step
def _shorten(table, eccentricity, rows, u, v, start, stop) -> None:
    small = table.dtype.type
    count = np.uint64(0)
    for row in range(start, stop):
        rows[count] = row
        count += np.uint64(abs(np.int64(table[u, row]) - np.int64(table[v, row])) > 1)
    if stop - start > 32:
        block = _BLOCK // table.itemsize
        start, stop = (
            np.uint32(start // block * block),
            np.uint32(-(-np.int64(stop) // block) * block),
        )
    for index in range(count):
        row = rows[index]
        far = v if table[row, u] < table[row, v] else u
        to_far = small(min(table[row, u], table[row, v]) + 1)
        no_overflow = small(~to_far)
        largest = small(0)
        for column in range(start, stop):
            via_edge = small(to_far + min(table[far, column], no_overflow))
            table[row, column] = distance = min(table[row, column], via_edge)
            largest = max(largest, distance)
        eccentricity[row] = largest
