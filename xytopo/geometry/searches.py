"""Diameters and radii on large lattices, in memory proportional to the number of sites."""

import numpy as np

from xytopo.geometry import bounds
from xytopo.geometry.levels import Links

#: Rounds times sites in one kernel call. Ctrl-C is heard between the calls.
_SITES_PER_CALL = 2**18


def summed_extents(edges: Links, periodic: tuple[bool, bool]) -> np.ndarray:
    """(2, n, thresholds): the diameters and the radii, each summed over the clusters."""
    n, n_thresholds = edges.present.shape
    rounds = max(1, _SITES_PER_CALL // (edges.shape[0] * edges.shape[1]))
    sums = np.zeros((n, n_thresholds, 2), np.int64)
    for ends, present, curves in zip(edges.ends, edges.present, sums, strict=True):
        graph = _graph_without_edges(edges.shape, periodic)
        level = n_open = 0
        while level < n_thresholds:
            level, n_open = bounds.advance(graph, ends, present, curves, level, n_open, rounds)
    return np.moveaxis(sums, -1, 0)


def _graph_without_edges(shape: tuple[int, int], periodic: tuple[bool, bool]) -> bounds.Graph:
    height, width = shape
    own = np.arange(height * width, dtype=np.uint32)
    (far_y, gap_y), (far_x, gap_x) = map(_farthest, shape, periodic)
    sites = np.zeros(len(own), bounds.SITE)
    sites["cluster"] = own
    sites["antipode"] = np.add.outer(far_y * width, far_x).ravel()
    sites["to_antipode"] = np.add.outer(gap_y, gap_x).ravel()
    framed = (height + 2) * (width + 2)
    return bounds.Graph(
        width=width,
        neighbours=own.repeat(4).reshape(-1, 4),
        sites=sites,
        clusters=np.zeros(len(own), bounds.CLUSTER),
        open_clusters=np.empty_like(own),
        undecided=np.empty_like(own),
        queue=np.empty(len(own) + 1, np.uint32),
        distance=np.full(len(own), bounds.FAR, np.int32),
        doors=np.zeros(framed, np.uint8),
    )


def _farthest(side: int, periodic: bool) -> tuple[np.ndarray, np.ndarray]:
    """Along one axis: the position farthest from each position, and how far it is."""
    here = np.arange(side)
    if periodic:
        return (here + side // 2) % side, np.full(side, side // 2)
    far = np.where(here < side // 2, side - 1, 0)
    return far, abs(far - here)
