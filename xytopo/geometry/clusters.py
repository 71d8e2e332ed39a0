"""Connected components as links are added, by union-find."""

import numpy as np

from xytopo.core.jit import kernel, step
from xytopo.geometry.levels import Links


def count_merges(links: Links) -> np.ndarray:
    """(n, thresholds): how many links have joined two clusters. The rest have closed a loop."""
    merges = np.empty_like(links.present)
    parent = np.empty(links.shape[0] * links.shape[1], np.uint32)
    _count_merges(links.ends, links.present, parent, merges)
    return merges


@kernel(_nrt=False)
def _count_merges(
    ends: np.ndarray, present: np.ndarray, parent: np.ndarray, merges: np.ndarray
) -> None:
    for sample in range(len(ends)):
        for node in range(len(parent)):
            parent[node] = node
        link = count = 0
        for level in range(present.shape[1]):
            while link < present[sample, level]:
                a, b = _root(parent, ends[sample, link, 0]), _root(parent, ends[sample, link, 1])
                parent[a] = parent[b] = a if a < b else b
                count += a != b
                link += 1
            merges[sample, level] = count


@step
def _root(parent: np.ndarray, node: int) -> int:
    # Two steps up without asking nearly always reach the root, so the loop is well predicted.
    root = parent[parent[node]]
    while parent[root] != root:
        parent[root] = parent[parent[root]]
        root = parent[root]
    parent[node] = root
    return root
