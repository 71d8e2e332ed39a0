"""Diameters and radii on small lattices, from a table of the distances between all sites.

The table is updated edge by edge, so the cost does not depend on the number of thresholds. Sites
are numbered so that every cluster that will ever form is a range of rows and columns. The loops
then run over contiguous small integers, which the compiler turns into vector instructions.
Between two clusters the table holds 0, which neither a minimum nor a row's maximum disturbs.
"""

import numpy as np

from xytopo.core.jit import kernel, step
from xytopo.geometry.levels import Extents, Links

#: Bytes that the vector loop takes in one turn. Whole turns are quicker than a ragged end.
_BLOCK = 256
_CACHE_LINE = 64
#: For each row, the ``first`` row of its cluster. The rest is kept at that first row.
_CLUSTER = np.dtype([("first", "u4"), ("stop", "u4"), ("diameter", "i4"), ("radius", "i4")])


def summed_extents(edges: Links) -> Extents:
    """The diameters and radii. No sample takes more than milliseconds, so none is given up."""
    n_sites = edges.shape[0] * edges.shape[1]
    parent, size, offset, nearer = np.empty((4, n_sites), np.uint32)
    rows = np.empty((len(edges.ends), n_sites), np.uint32)
    _renumber(edges.ends, edges.present, parent, size, offset, rows)
    table = _empty_table(n_sites)
    eccentricity, clusters = np.empty(n_sites, table.dtype), np.empty(n_sites, _CLUSTER)
    sums = np.empty((2, *edges.present.shape), np.int64)
    turns = np.zeros(len(rows), np.int64)
    _sweep(edges.ends, edges.present, rows, table, eccentricity, clusters, nearer, sums, turns)
    # Beside the turns: each edge, each pair of sites, and each threshold.
    return Extents(sums, turns + (16 * n_sites + n_sites**2 / 6 + sums.shape[-1]))


def _empty_table(n_sites: int) -> np.ndarray:
    """Rows start on cache lines. An odd number of lines a row keeps a column in the cache."""
    dtype = np.min_scalar_type(n_sites - 1)
    row_bytes = -(-n_sites * dtype.itemsize // _BLOCK) * _BLOCK + _CACHE_LINE
    memory = np.empty(n_sites * row_bytes + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + n_sites * row_bytes].view(dtype).reshape(n_sites, -1)


@kernel(_nrt=False)
def _renumber(
    ends: np.ndarray,
    present: np.ndarray,
    parent: np.ndarray,
    size: np.ndarray,
    offset: np.ndarray,
    rows: np.ndarray,
) -> None:
    """Give each site its row.

    At each merge the smaller cluster is placed behind the larger. So a site's row is the sum of
    the offsets on its way to the root, and the roots follow each other.
    """
    for sample in range(len(ends)):
        for site in range(len(parent)):
            parent[site], size[site], offset[site] = site, 1, 0
        for edge in range(present[sample, -1]):
            a, _ = _climb(parent, offset, ends[sample, edge, 0])
            b, _ = _climb(parent, offset, ends[sample, edge, 1])
            if a != b:
                a, b = (b, a) if size[a] < size[b] else (a, b)
                parent[b], offset[b] = a, size[a]
                size[a] += size[b]
        used = 0
        for site in range(len(parent)):
            if parent[site] == site:
                offset[site] = used
                used += size[site]
        for site in range(len(parent)):
            _, rows[sample, site] = _climb(parent, offset, np.uint32(site))


@step
def _climb(parent: np.ndarray, offset: np.ndarray, site: np.uint32) -> tuple[np.uint32, int]:
    """A site's root and row."""
    row = offset[site]
    while parent[site] != site:
        site = parent[site]
        row += offset[site]
    return site, row


@kernel(_nrt=False)
def _sweep(
    ends: np.ndarray,
    present: np.ndarray,
    rows: np.ndarray,
    table: np.ndarray,
    eccentricity: np.ndarray,
    clusters: np.ndarray,
    nearer: np.ndarray,
    sums: np.ndarray,
    turns: np.ndarray,
) -> None:
    for sample in range(len(ends)):
        _clear(table, eccentricity, clusters)
        edge = diameters = radii = 0
        for level in range(present.shape[1]):
            while edge < present[sample, level]:
                u, v = rows[sample, ends[sample, edge, 0]], rows[sample, ends[sample, edge, 1]]
                u, v = (u, v) if u < v else (v, u)
                start, middle = clusters[u].first, clusters[v].first
                cluster, other = clusters[start], clusters[middle]
                diameters, radii = diameters - cluster.diameter, radii - cluster.radius
                if start == middle:
                    turns[sample] += _shorten(
                        table, eccentricity, u, v, start, cluster.stop, nearer
                    )
                else:
                    diameters, radii = diameters - other.diameter, radii - other.radius
                    cluster.stop = other.stop
                    for row in range(middle, cluster.stop):
                        clusters[row].first = start
                    _bridge(table, eccentricity, u, v, start, middle, cluster.stop)
                cluster.diameter, cluster.radius = _extremes(eccentricity, start, cluster.stop)
                diameters, radii = diameters + cluster.diameter, radii + cluster.radius
                edge += 1
            sums[0, sample, level], sums[1, sample, level] = diameters, radii


@step
def _clear(table: np.ndarray, eccentricity: np.ndarray, clusters: np.ndarray) -> None:
    for row in range(len(table)):
        cluster = clusters[row]
        cluster.first, cluster.stop = row, row + 1
        cluster.diameter = cluster.radius = eccentricity[row] = 0
        for column in range(table.shape[1]):
            table[row, column] = 0


@step
def _bridge(
    table: np.ndarray, eccentricity: np.ndarray, u: int, v: int, start: int, middle: int, stop: int
) -> None:
    """The edge joins the clusters before and after ``middle``: all paths between them take it."""
    small = table.dtype.type
    beyond_u, beyond_v = small(eccentricity[u] + 1), small(eccentricity[v] + 1)
    for row in range(start, middle):
        eccentricity[row] = max(eccentricity[row], small(table[u, row] + beyond_v))
    for row in range(middle, stop):
        eccentricity[row] = max(eccentricity[row], small(table[v, row] + beyond_u))
        to_u = small(table[v, row] + 1)
        for column in range(start, middle):
            table[row, column] = table[column, row] = to_u + table[u, column]


@step
def _shorten(
    table: np.ndarray,
    eccentricity: np.ndarray,
    u: int,
    v: int,
    start: int,
    stop: int,
    nearer: np.ndarray,
) -> np.int64:
    """The edge closes a loop. It helps only the sites that are over one step nearer to one end.

    Returns the turns of the vector loop, each about as long as a search's visit to a site.
    """
    small = table.dtype.type
    count = np.uint64(0)
    for row in range(start, stop):
        nearer[count] = row
        count += np.uint64(abs(np.int64(table[u, row]) - np.int64(table[v, row])) > 1)
    block = _BLOCK // table.itemsize
    left, right = np.uint32(start // block * block), np.uint32((stop + block - 1) // block * block)
    for index in range(count):
        row = nearer[index]
        far_end = v if table[row, u] < table[row, v] else u
        to_far_end = small(min(table[row, u], table[row, v]) + 1)
        headroom, largest = small(~to_far_end), small(0)
        for column in range(left, right):
            via_edge = small(to_far_end + min(table[far_end, column], headroom))
            table[row, column] = distance = min(table[row, column], via_edge)
            largest = max(largest, distance)
        eccentricity[row] = largest
    return np.int64(count) * np.int64(right - left) // block


@step
def _extremes(eccentricity: np.ndarray, start: int, stop: int) -> tuple[int, int]:
    largest = least = eccentricity[start]
    for row in range(start, stop):
        largest, least = max(largest, eccentricity[row]), min(least, eccentricity[row])
    return largest, least
