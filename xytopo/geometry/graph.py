"""The state of the search for diameters and radii on a large lattice."""

from typing import Any, NamedTuple

import numpy as np

FAR = np.int64(2**30)  # as a literal, it would compile a second version of each step
#: A flood searches from this many sites at once, one bit each.
FLOOD_SOURCES = 64
#: For each site, the work of sorting the edges and of making the graph.
_SETUP_VISITS = 10
SITE = np.dtype(
    [
        ("lower", "i4"),
        ("upper", "i4"),
        ("cluster", "u4"),
        ("antipode", "u4"),
        ("to_antipode", "i4"),
    ],
    align=True,
)
CLUSTER = np.dtype(
    [
        ("size", "i4"),
        ("edges_seen", "i4"),  # how many edges the lattice had when the cluster last changed
        ("diameter", "i4"),  # the largest and the least eccentricity found so far
        ("radius", "i4"),
        ("start", "i4"),  # its range in `Graph.undecided`
        ("stop", "i4"),
        ("searches", "i4"),
        ("next_source", "u4"),
    ],
    align=True,
)
#: One `CLUSTER` record, inside compiled code.
Cluster = Any


class Graph(NamedTuple):
    """The edges present so far, what is known of their clusters, and room to search."""

    width: int
    neighbours: np.ndarray  #: (N, 4) up, right, down, left; the site itself where there is no edge
    doors: np.ndarray  #: the same as four bits a site, on the lattice with a frame around it
    sites: np.ndarray  #: (N,) `SITE`
    clusters: np.ndarray  #: (N,) `CLUSTER`; a cluster has the number of one of its sites
    open_clusters: np.ndarray
    undecided: np.ndarray
    queue: np.ndarray  #: the sites that the last search found, nearest first
    distance: np.ndarray  #: (N,) from its source; `FAR` between searches
    sources: np.ndarray  #: of a flood
    eccentricities: np.ndarray  #: of those sources
    reached: (
        np.ndarray
    )  #: (2, framed) the bits of the sources that have reached a site, and a spare
    last_change: np.ndarray  #: (framed,) the distance at which the last of them did
    work: np.ndarray  #: (1,) so far, in visits of a search to a site


def graph_without_edges(shape: tuple[int, int], periodic: tuple[bool, bool]) -> Graph:
    """Every site is a cluster of its own."""
    height, width = shape
    own = np.arange(height * width, dtype=np.uint32)
    (far_y, gap_y), (far_x, gap_x) = map(_farthest, shape, periodic)
    sites = np.zeros(len(own), SITE)
    sites["cluster"] = own
    sites["antipode"] = np.add.outer(far_y * width, far_x).ravel()
    sites["to_antipode"] = np.add.outer(gap_y, gap_x).ravel()
    framed = (height + 2) * (width + 2)
    return Graph(
        width=width,
        neighbours=own.repeat(4).reshape(-1, 4),
        sites=sites,
        clusters=np.zeros(len(own), CLUSTER),
        open_clusters=np.empty_like(own),
        undecided=np.empty_like(own),
        queue=np.empty(len(own) + 1, np.uint32),
        distance=np.full(len(own), FAR, np.int32),
        doors=np.zeros(framed, np.uint8),
        sources=np.empty(FLOOD_SOURCES, np.uint32),
        eccentricities=np.empty(FLOOD_SOURCES, np.int32),
        reached=np.empty((2, framed), np.uint64),
        last_change=np.empty(framed, np.int32),
        work=np.array([_SETUP_VISITS * len(own)]),
    )


def _farthest(side: int, periodic: bool) -> tuple[np.ndarray, np.ndarray]:
    """Along one axis: the position farthest from each position, and how far it is."""
    here = np.arange(side)
    if periodic:
        return (here + side // 2) % side, np.full(side, side // 2)
    far = np.where(here < side // 2, side - 1, 0)
    return far, abs(far - here)
