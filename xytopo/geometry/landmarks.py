"""Upper bounds on the eccentricities of a nearly full torus, where a search decides only itself.

Two sites are no farther apart than the shortest route through one of a few landmarks. Between
opposite sites of a torus, nearly every site lies on a shortest path, so this bound is tight just
where it is needed. Tiles of sites rule out most pairs at once.
"""

import numpy as np

from xytopo.core.jit import kernel, step
from xytopo.core.parallel import checkpoint, chunks
from xytopo.geometry.bounds import search
from xytopo.geometry.graph import FAR, Graph

_LANDMARKS = 16
_TILE = 8
#: Pairs of tiles in one kernel call.
_PAIRS_PER_CALL = 2**20
#: So many routes take as long as a search's visit to a site.
_ROUTES_PER_VISIT = 4


def tighten(graph: Graph, work_limit: float) -> None:
    """Lower the upper bounds in the one open cluster, as far as the limit on work allows."""
    number = graph.open_clusters[0]
    radius, diameter = graph.clusters[number]["radius"], graph.clusters[number]["diameter"]
    inside = graph.sites["cluster"] == number
    candidates = _spread_evenly(graph)
    landmarks = candidates[inside[candidates]][:_LANDMARKS]
    if len(landmarks) < _LANDMARKS or 4 * radius >= 2**16:  # a route has to fit into 16 bits
        return
    tiles = _tiles(graph)
    distances = np.empty((*tiles.shape, _LANDMARKS), np.uint16)
    for index, landmark in enumerate(landmarks):
        search(graph, landmark, FAR)
        distances[..., index] = np.where(inside, graph.distance, 0)[tiles]
        graph.distance.fill(FAR)
    farthest = distances.max(axis=1)
    upper = np.where(inside, graph.sites["upper"], 0)[tiles]
    shortlist = np.empty(len(tiles), np.uint32)
    for part in chunks(len(tiles), len(tiles), _PAIRS_PER_CALL):
        checkpoint()
        if graph.work[0] > work_limit:
            break
        routes = _bound(
            distances, farthest, radius, diameter, part.start, part.stop, shortlist, upper
        )
        graph.work[0] += routes // _ROUTES_PER_VISIT
    graph.sites["upper"][tiles[inside[tiles]]] = upper[inside[tiles]]


def _spread_evenly(graph: Graph) -> np.ndarray:
    """Sites of which the first few, however many, cover the lattice evenly."""
    plastic = 1.324717957244746  # the R2 low-discrepancy sequence
    steps = np.arange(4 * _LANDMARKS)
    y = (steps / plastic % 1 * (len(graph.sites) // graph.width)).astype(np.uint32)
    x = (steps / plastic**2 % 1 * graph.width).astype(np.uint32)
    return y * graph.width + x


def _tiles(graph: Graph) -> np.ndarray:
    """(tiles, sites in a tile). At the lattice's edge, sites repeat to fill the tile."""
    sites = np.arange(len(graph.sites)).reshape(-1, graph.width)
    sites = np.pad(sites, [(0, -side % _TILE) for side in sites.shape], mode="edge")
    return sites.reshape(len(sites) // _TILE, _TILE, -1, _TILE).swapaxes(1, 2).reshape(-1, _TILE**2)


@kernel(_nrt=False)
def _bound(
    distances: np.ndarray,
    farthest: np.ndarray,
    radius: int,
    diameter: int,
    start: int,
    stop: int,
    shortlist: np.ndarray,
    upper: np.ndarray,
) -> int:
    """Each undecided site's longest route, looking only into the tiles that could lengthen it.

    Returns how many routes it took.
    """
    routes = (stop - start) * len(farthest)
    for tile in range(start, stop):
        count = 0
        for other in range(len(farthest)):
            shortlist[count] = other
            count += _route(farthest[tile], farthest[other]) > radius
        for site in range(_TILE**2):
            if upper[tile, site] <= diameter:
                continue
            here, longest = distances[tile, site], radius
            routes += count
            for other in shortlist[:count]:
                if _route(here, farthest[other]) > longest:
                    routes += _TILE**2
                    for target in range(_TILE**2):
                        longest = max(longest, _route(here, distances[other, target]))
            upper[tile, site] = min(upper[tile, site], longest)
    return routes


@step
def _route(a: np.ndarray, b: np.ndarray) -> int:
    """The shortest route between two sites, given their distances to each landmark."""
    shortest = np.uint16(a[0] + b[0])
    for landmark in range(_LANDMARKS):
        shortest = min(shortest, np.uint16(a[landmark] + b[landmark]))
    return int(shortest)
