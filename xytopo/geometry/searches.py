"""Diameters and radii on large lattices, in memory proportional to the number of sites."""

import numpy as np

from xytopo.core.parallel import checkpoint
from xytopo.geometry import bounds, landmarks
from xytopo.geometry.graph import graph_without_edges
from xytopo.geometry.levels import Extents, Links

#: Rounds times sites in one kernel call. Ctrl-C is heard between the calls.
_SITES_PER_CALL = 2**18


def summed_extents(
    edges: Links, periodic: tuple[bool, bool], work_limit: float = np.inf
) -> Extents:
    """The diameters and radii of one sample after the other, until their work passes the limit."""
    n, n_thresholds = edges.present.shape
    rounds = max(1, _SITES_PER_CALL // (edges.shape[0] * edges.shape[1]))
    sums, work = np.zeros((n, n_thresholds, 2), np.int64), np.full(n, np.inf)
    for sample, task in enumerate(zip(edges.ends, edges.present, sums, strict=True)):
        graph = graph_without_edges(edges.shape, periodic)
        level = n_open = 0
        while level < n_thresholds and graph.work[0] <= work_limit:
            checkpoint()
            level, n_open = bounds.advance(graph, *task, level, n_open, rounds)
            if bounds.needs_landmarks(graph, n_open):
                landmarks.tighten(graph, work_limit)
        if level < n_thresholds:
            break
        work[sample] = graph.work[0]
        work_limit -= work[sample]
    return Extents(np.moveaxis(sums, -1, 0), work)
