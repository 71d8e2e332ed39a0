"""The rows and columns that clusters cover: a stand-in for diameters, in time linear in the sites.

A cluster is connected, so its rows are one range, which may wrap around, and so are its columns.
An edge between two clusters joins their ranges, and any other edge changes none.
"""

import numpy as np

from xytopo.core.jit import kernel, step
from xytopo.geometry.clusters import find_root
from xytopo.geometry.levels import Links


def summed_spans(edges: Links) -> np.ndarray:
    """(n, thresholds): the height plus the width of each cluster, in edges, summed."""
    places = np.indices(edges.shape, np.int32).reshape(2, -1).T.copy()
    parent = np.empty(len(places), np.uint32)
    first, extent = np.empty((2, *places.shape), np.int32)
    sums = np.empty_like(edges.present)
    _sum_spans(edges.ends, edges.present, *edges.shape, places, parent, first, extent, sums)
    return sums


@kernel(_nrt=False)
def _sum_spans(
    ends: np.ndarray,
    present: np.ndarray,
    height: int,
    width: int,
    places: np.ndarray,
    parent: np.ndarray,
    first: np.ndarray,
    extent: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Along each axis, the cluster of a root runs from ``first`` over ``extent`` more sites."""
    for sample in range(len(ends)):
        for site in range(len(parent)):
            parent[site] = site
            first[site, 0], first[site, 1] = places[site, 0], places[site, 1]
            extent[site, 0] = extent[site, 1] = 0
        edge = total = 0
        for level in range(present.shape[1]):
            while edge < present[sample, level]:
                u, v = ends[sample, edge, 0], ends[sample, edge, 1]
                a, b = find_root(parent, u), find_root(parent, v)
                edge += 1
                if a == b:
                    continue
                root = parent[a] = parent[b] = a if a < b else b
                for axis in range(2):
                    side = width if axis else height
                    total -= extent[a, axis] + extent[b, axis]
                    first[root, axis], extent[root, axis] = _joined(
                        (places[u, axis], first[a, axis], extent[a, axis]),
                        (places[v, axis], first[b, axis], extent[b, axis]),
                        side,
                    )
                    total += extent[root, axis]
            sums[sample, level] = total


@step
def _joined(near: tuple[int, int, int], far: tuple[int, int, int], side: int) -> tuple[int, int]:
    """Two ranges as one. Each comes after the place of its end of the edge, which leads to far."""
    (u, first_u, extent_u), (v, first_v, extent_v) = near, far
    # Where each begins, counted from u.
    begin_u, begin_v = -_wrapped(u - first_u, side), (u != v) - _wrapped(v - first_v, side)
    begin, end = min(begin_u, begin_v), max(begin_u + extent_u, begin_v + extent_v)
    return _wrapped(u + begin, side), min(end - begin, side - 1)


@step
def _wrapped(place: int, side: int) -> int:
    return place + side * (place < 0)
