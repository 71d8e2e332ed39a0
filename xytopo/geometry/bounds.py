"""Exact diameters and radii from few searches, by bounds on the eccentricities of all other sites.

A site's eccentricity e is its distance to the farthest site of its cluster. A search from s gives
``max(d, e(s) − d) ≤ e(v) ≤ e(s) + d`` for each site v at distance d (Takes and Kosters, 2011).
A site is *undecided* while its bounds reach beyond the largest or the least e found so far, and
a cluster is *open* while it has such a site.

On a nearly full torus all sites are alike, and these bounds alone decide little. Four things help:

- No path beats the full lattice, so e is at least the lattice distance to the site's antipode.
- New edges only shorten paths, so upper bounds last from one threshold to the next. When clusters
  merge, the largest keeps its bounds. They then cover only the sites that joined no later, which
  is enough for the diameter: the later of any two sites answers for the pair.
- A *flood* searches from 64 sites at once.
- Routes through landmarks bound all sites at once (see `xytopo.geometry.landmarks`).
"""

import numpy as np

from xytopo.core.jit import kernel, step
from xytopo.geometry.graph import FAR, FLOOD_SOURCES, Cluster, Graph

#: A flood passes over about this many sites in the time that a search visits one.
_FLOOD_SPEED = 20
#: Landmarks beat floods above this many undecided sites times the steps of a flood, and their
#: bounds are tight enough while the eccentricities differ by at most `_ALIKE`.
_CROWDED = 2**18
_ALIKE = 8


@kernel(_nrt=False)
def advance(
    graph: Graph,
    ends: np.ndarray,
    present: np.ndarray,
    sums: np.ndarray,
    level: int,
    n_open: int,
    rounds: int,
) -> tuple[int, int]:
    """Work on for some rounds, fill ``sums`` (thresholds, 2), and return where to go on."""
    while level < len(present) and rounds > 0:
        before = present[level - 1] if level else 0
        if n_open:
            n_open = _search_open_clusters(graph, n_open)
        elif before < present[level]:
            n_open = _add_edges(graph, ends, before, present[level])
        else:
            sums[level, 0], sums[level, 1] = sums[level - 1, 0], sums[level - 1, 1]
            level += 1
            continue
        rounds -= 1
        if n_open == 0:
            graph.work[0] += len(graph.clusters) // 8
            for cluster in graph.clusters:
                sums[level, 0] += cluster.diameter
                sums[level, 1] += cluster.radius
            level += 1
        elif needs_landmarks(graph, n_open):
            break
    return level, n_open


@kernel(_nrt=False)
def needs_landmarks(graph: Graph, n_open: int) -> bool:
    """Whether the first searches in the one open cluster have left a crowd of sites, all alike."""
    if n_open != 1:
        return False
    cluster = graph.clusters[graph.open_clusters[0]]
    crowded = (cluster.stop - cluster.start) * cluster.radius > _CROWDED
    return cluster.searches == 3 and crowded and cluster.diameter - cluster.radius <= _ALIKE


@step
def _add_edges(graph: Graph, ends: np.ndarray, start: int, stop: int) -> int:
    """Open the clusters that the edges change, and return their number."""
    for edge in range(start, stop):
        u, v = ends[edge, 0], ends[edge, 1]
        side = 1 if u // graph.width == v // graph.width else 0
        graph.neighbours[u, side], graph.neighbours[v, side + 2] = v, u
        graph.doors[_framed(u, graph.width)] |= 1 << side
        graph.doors[_framed(v, graph.width)] |= 4 << side
    n_open, used = 0, np.int64(0)
    for edge in range(start, stop):
        source = ends[edge, 0]
        if graph.clusters[graph.sites[source].cluster].edges_seen == stop:
            continue
        size = search(graph, source, FAR)
        number, is_tree = _merge(graph, size, used)
        cluster = graph.clusters[number]
        cluster.size, cluster.edges_seen = size, stop
        cluster.start, cluster.stop = used, used + size
        cluster.diameter, cluster.radius, cluster.searches = 0, FAR, 0
        cluster.next_source = graph.queue[size - 1]
        _tighten(graph, cluster, graph.distance[cluster.next_source], size)
        if is_tree:  # the far end of any search is an end of the longest path
            search(graph, cluster.next_source, FAR)
            _tighten(graph, cluster, graph.distance[graph.queue[size - 1]], size)
            cluster.radius = (cluster.diameter + 1) // 2
        else:
            graph.open_clusters[n_open] = number
            n_open += 1
            used += size
    return n_open


@step
def _merge(graph: Graph, size: np.int64, start: np.int64) -> tuple[int, bool]:
    """Make one undecided cluster of the sites just found. Its number, and whether it is a tree."""
    sites, clusters = graph.sites, graph.clusters
    graph.work[0] += 2 * size
    largest, edge_ends = sites[graph.queue[0]].cluster, 0
    for index in range(size):
        member = graph.queue[index]
        if clusters[sites[member].cluster].size > clusters[largest].size:
            largest = sites[member].cluster
        for side in range(4):
            edge_ends += graph.neighbours[member, side] != member
    for index in range(size):
        member = graph.undecided[start + index] = graph.queue[index]
        site = sites[member]
        if site.cluster != largest:
            site.cluster, site.upper = largest, FAR
            clusters[member].diameter = clusters[member].radius = 0
        site.lower = site.to_antipode
        if graph.distance[site.antipode] == FAR:  # in another cluster: try the neighbours' own
            site.lower = 0
            for side in range(4):
                other = sites[graph.neighbours[member, side]]
                if graph.distance[other.antipode] < FAR:
                    site.lower = other.to_antipode - 1
    return largest, edge_ends == 2 * (size - 1)


@step
def _search_open_clusters(graph: Graph, n_open: int) -> int:
    """One search or flood in each open cluster. Return how many stay open."""
    still_open = 0
    for index in range(n_open):
        number = graph.open_clusters[still_open] = graph.open_clusters[index]
        cluster = graph.clusters[number]
        far_end = cluster.next_source
        if _flood_pays(cluster, len(graph.sites)):
            _flood_cluster(graph, cluster)
        else:
            size = search(graph, cluster.next_source, FAR)
            far_end = graph.queue[size - 1]
            _tighten(graph, cluster, graph.distance[far_end], size)
        cluster.searches += 1
        _sift(graph, cluster, far_end)
        still_open += cluster.start < cluster.stop
    return still_open


@step
def _flood_pays(cluster: Cluster, n_sites: int) -> bool:
    """Single searches choose their sources better, so they go on until they have cost a flood."""
    cost = n_sites * cluster.diameter // (cluster.size * _FLOOD_SPEED)
    return cost < min(cluster.searches, cluster.stop - cluster.start, FLOOD_SOURCES // 2)


@kernel(_nrt=False)
def search(graph: Graph, source: int, reach: np.int64) -> np.int64:
    """Breadth first, up to a distance, without branches to mispredict. How many sites it found."""
    queue, distance = graph.queue, graph.distance
    queue[0], distance[source] = source, 0
    head, tail = np.uint64(0), np.uint64(1)
    while head < tail and distance[queue[head]] < reach:
        site = queue[head]
        further = distance[site] + 1
        for side in range(4):
            other = graph.neighbours[site, side]
            known = distance[other]
            queue[tail], distance[other] = other, min(known, further)
            tail += np.uint64(known > further)
        head += np.uint64(1)
    graph.work[0] += np.int64(tail)
    return np.int64(tail)


@step
def _tighten(graph: Graph, cluster: Cluster, eccentricity: int, found: np.int64) -> None:
    """Draw the bounds from the last search, and clear its distances."""
    cluster.diameter = max(cluster.diameter, eccentricity)
    cluster.radius = min(cluster.radius, eccentricity)
    for index in range(found):
        member = graph.queue[index]
        site, distance = graph.sites[member], graph.distance[member]
        site.lower = max(site.lower, distance, eccentricity - distance)
        site.upper = min(site.upper, eccentricity + distance)
        graph.distance[member] = FAR


@step
def _sift(graph: Graph, cluster: Cluster, far_end: int) -> None:
    """Drop the decided sites. Search next, in turns, from a centre, its far end and a rim."""
    kept, highest, lowest = cluster.start, cluster.diameter, cluster.radius
    rim = centre = far_end
    graph.work[0] += (cluster.stop - cluster.start) // 4
    for index in range(cluster.start, cluster.stop):
        member = graph.undecided[kept] = graph.undecided[index]
        site = graph.sites[member]
        kept += (site.upper > cluster.diameter) | (site.lower < cluster.radius)
        if site.upper > highest:
            highest, rim = site.upper, member
        if site.lower < lowest:
            lowest, centre = site.lower, member
    cluster.stop = kept
    turn = cluster.searches % 3
    if turn == 2 and graph.sites[far_end].lower < graph.sites[far_end].upper:
        cluster.next_source = far_end
    elif highest == cluster.diameter or (turn != 0 and lowest < cluster.radius):
        cluster.next_source = centre
    else:
        cluster.next_source = rim


@step
def _flood_cluster(graph: Graph, cluster: Cluster) -> None:
    """Find the eccentricities of undecided sites from all over the cluster, and draw bounds."""
    undecided = cluster.stop - cluster.start
    count = min(undecided, FLOOD_SOURCES)
    for bit in range(count):
        graph.sources[bit] = graph.undecided[cluster.start + bit * undecided // count]
    _flood(graph, count)
    for eccentricity in graph.eccentricities[:count]:
        cluster.diameter = max(cluster.diameter, eccentricity)
        cluster.radius = min(cluster.radius, eccentricity)
    for bit in range(count):
        eccentricity = graph.eccentricities[bit]
        decides = max(cluster.diameter - eccentricity, eccentricity - cluster.radius)
        _tighten(graph, cluster, eccentricity, search(graph, graph.sources[bit], decides))


@step
def _flood(graph: Graph, count: int) -> None:
    """Search from all sources at once, one bit each, for their eccentricities and lower bounds."""
    reached, spare, last_change = graph.reached[0], graph.reached[1], graph.last_change
    for place in range(len(reached)):
        reached[place] = last_change[place] = 0
    for bit in range(count):
        reached[_framed(graph.sources[bit], graph.width)], graph.eccentricities[bit] = 1 << bit, 0
    stride, distance, growing = np.uint64(graph.width + 2), 0, np.uint64(1)
    while growing:
        distance += 1
        _wrap_into_frame(reached, graph.width + 2)
        growing = _spread(graph.doors, stride, reached, spare, last_change, np.int32(distance))
        reached, spare = spare, reached
        for bit in range(count):
            graph.eccentricities[bit] += np.int64(growing) >> bit & 1
    graph.work[0] += distance * (len(reached) // _FLOOD_SPEED + len(reached) // graph.width // 4)
    for y in range(len(graph.sites) // graph.width):
        for x in range(graph.width):
            site = graph.sites[y * graph.width + x]
            site.lower = max(site.lower, last_change[(y + 1) * (graph.width + 2) + x + 1])


@step
def _spread(
    doors: np.ndarray,
    stride: np.uint64,
    reached: np.ndarray,
    result: np.ndarray,
    last_change: np.ndarray,
    distance: np.int32,
) -> np.uint64:
    """One step on the whole lattice, which vectorises. The bits of the searches that grew."""
    one = np.uint64(1)
    growing = none = np.uint64(0)
    for site in range(stride, np.uint64(len(doors)) - stride):
        door, old = doors[site], reached[site]
        up, right = reached[site + stride], reached[site + one]
        down, left = reached[site - stride], reached[site - one]
        new = old | (up if door & 1 else none) | (right if door & 2 else none)
        result[site] = new = new | (down if door & 4 else none) | (left if door & 8 else none)
        growing |= new ^ old
        last_change[site] = max(last_change[site], np.int32(distance * (new != old)))
    return growing


@step
def _wrap_into_frame(framed: np.ndarray, stride: int) -> None:
    top = len(framed) - stride
    for row in range(stride, top, stride):
        framed[row], framed[row + stride - 1] = framed[row + stride - 2], framed[row + 1]
    for x in range(stride):
        framed[x], framed[top + x] = framed[top - stride + x], framed[stride + x]


@step
def _framed(site: int, width: int) -> int:
    return site + 2 * (site // width) + width + 3
