"""Diameters and radii on large lattices, in memory proportional to the number of sites."""

import numpy as np

from xytopo.core.parallel import checkpoint
from xytopo.geometry import bounds, landmarks
from xytopo.geometry.graph import graph_without_edges
from xytopo.geometry.levels import Links

#: Rounds times sites in one kernel call. Ctrl-C is heard between the calls.
_SITES_PER_CALL = 2**18


def summed_extents(edges: Links, periodic: tuple[bool, bool]) -> np.ndarray:
    """(2, n, thresholds): the diameters and the radii, each summed over the clusters."""
    n, n_thresholds = edges.present.shape
    rounds = max(1, _SITES_PER_CALL // (edges.shape[0] * edges.shape[1]))
    sums = np.zeros((n, n_thresholds, 2), np.int64)
    for ends, present, curves in zip(edges.ends, edges.present, sums, strict=True):
        graph = graph_without_edges(edges.shape, periodic)
        level = n_open = 0
        while level < n_thresholds:
            checkpoint()
            level, n_open = bounds.advance(graph, ends, present, curves, level, n_open, rounds)
            if bounds.needs_landmarks(graph, n_open):
                landmarks.tighten(graph)
    return np.moveaxis(sums, -1, 0)
