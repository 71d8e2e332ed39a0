"""Diameters and radii on small lattices, from a table of the distances between all sites.

The table is updated edge by edge, so the cost does not depend on the number of thresholds. Sites
are numbered so that every cluster that will ever form is a range of rows and columns; the loops
then run over contiguous 16-bit numbers, which the compiler turns into vector instructions.
"""

import numpy as np

from xytopo.geometry.levels import Links
from xytopo.jit import kernel, step

#: Distances in the widest vector register. Rows are worked on in whole multiples of this.
LANES = 32


def summed_extents(edges: Links) -> np.ndarray:
    """(2, n, thresholds): the diameters and the radii, each summed over the clusters."""
    n_sites = edges.shape[0] * edges.shape[1]
    table = _aligned_table(n_sites)
    lists = np.empty((5, n_sites), np.uint32)
    clusters = np.empty((5, n_sites), np.int16)
    sums = np.empty((2, *edges.present.shape), np.int64)
    _sweep(edges.ends, edges.present, table, lists, clusters, sums)
    return sums


def _aligned_table(n_sites: int) -> np.ndarray:
    """A table whose rows start on cache lines. An odd number of lines keeps columns in cache."""
    width = (-(-n_sites // LANES) | 1) * LANES
    memory = np.empty(n_sites * width + LANES, np.int16)
    start = -memory.ctypes.data // memory.itemsize % LANES
    return memory[start : start + n_sites * width].reshape(n_sites, width)


@kernel
def _sweep(ends, present, table, lists, clusters, sums) -> None:
    row_of, rows = lists[0], lists[1]
    first, stop, eccentricity, diameter, radius = (
        clusters[0],
        clusters[1],
        clusters[2],
        clusters[3],
        clusters[4],
    )
    for sample in range(len(ends)):
        _number_sites(ends[sample], present[sample, -1], row_of, lists[2], lists[3], lists[4])
        for row in range(len(table)):
            first[row], stop[row] = row, row + 1
            eccentricity[row] = diameter[row] = radius[row] = 0
            for column in range(table.shape[1]):
                table[row, column] = 0
        edge = diameters = radii = 0
        for level in range(present.shape[1]):
            while edge < present[sample, level]:
                u, v = row_of[ends[sample, edge, 0]], row_of[ends[sample, edge, 1]]
                u, v = min(u, v), max(u, v)
                a, b = np.uint32(first[u]), np.uint32(first[v])
                end = np.uint32(stop[b])
                if a == b:
                    _shorten(table, eccentricity, rows, u, v, a, end)
                else:
                    reach_u, reach_v = eccentricity[u], eccentricity[v]
                    _bridge(table, eccentricity, u, a, b, v, b, end, reach_v)
                    _bridge(table, eccentricity, v, b, end, u, a, b, reach_u)
                    for row in range(b, end):
                        first[row] = a
                    stop[a] = end
                    diameters -= diameter[b]
                    radii -= radius[b]
                largest = least = eccentricity[a]
                for row in range(a, end):
                    largest = max(largest, eccentricity[row])
                    least = min(least, eccentricity[row])
                diameters += largest - diameter[a]
                radii += least - radius[a]
                diameter[a], radius[a] = largest, least
                edge += 1
            sums[0, sample, level], sums[1, sample, level] = diameters, radii


@step
def _number_sites(ends, n_edges, row_of, head, size, parent) -> None:
    for site in range(len(row_of)):
        parent[site], size[site], head[site] = site, 1, 0
    for edge in range(n_edges):
        a, b = ends[edge, 0], ends[edge, 1]
        while parent[a] != a:
            a = parent[a]
        while parent[b] != b:
            b = parent[b]
        if a != b:
            if size[a] < size[b]:
                a, b = b, a
            parent[b], head[b] = a, size[a]
            size[a] += size[b]
    used = 0
    for site in range(len(row_of)):
        if parent[site] == site:
            head[site] = used
            used += size[site]
    for site in range(len(row_of)):
        a = np.uint32(site)
        row_of[site] = head[a]
        while parent[a] != a:
            a = parent[a]
            row_of[site] += head[a]


@step
def _bridge(table, eccentricity, u, start, stop, v, other_start, other_stop, reach) -> None:
    for row in range(start, stop):
        to_v = np.int16(table[u, row] + 1)
        eccentricity[row] = max(eccentricity[row], np.int16(to_v + reach))
        for column in range(other_start, other_stop):
            table[row, column] = to_v + table[v, column]


@step
def _shorten(table, eccentricity, rows, u, v, start, stop) -> None:
    count = np.uint32(0)
    for row in range(start, stop):
        rows[count] = row
        count = np.uint32(count + (abs(table[u, row] - table[v, row]) > 1))
    left, right = np.uint32(start & -LANES), np.uint32((stop + LANES - 1) & -LANES)
    for index in range(count):
        row = rows[index]
        far = v if table[row, u] < table[row, v] else u
        to_far = np.int16(min(table[row, u], table[row, v]) + 1)
        largest = np.int16(0)
        for column in range(left, right):
            distance = min(table[row, column], np.int16(to_far + table[far, column]))
            table[row, column] = distance
            largest = max(largest, distance)
        eccentricity[row] = largest
