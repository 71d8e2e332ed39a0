"""Diameters and radii on large lattices, from a few searches and bounds on the rest."""

import numpy as np

from xytopo.geometry.flood import SOURCES, flood
from xytopo.geometry.levels import Links
from xytopo.jit import kernel, step

FAR = 2**30
SITE = np.dtype(
    [("lower", "i4"), ("upper", "i4"), ("cluster", "u4"), ("antipode", "u4")], align=True
)
CLUSTER = np.dtype(
    [
        (name, "i4")
        for name in ("size", "diameter", "radius", "start", "open", "level", "searches", "next")
    ],
    align=True,
)
STATS = {"searches": 0, "floods": 0}


def summed_extents(edges: Links, periodic) -> np.ndarray:
    sums = np.empty((2, *edges.present.shape), np.int64)
    for sample in range(len(edges.ends)):
        sums[:, sample] = _sweep(edges.ends[sample], edges.present[sample], edges.shape, periodic)
    return sums


def _sweep(ends, present, shape, periodic):
    n = shape[0] * shape[1]
    own = np.arange(n, dtype=np.uint32)
    neighbours = np.repeat(own[:, None], 4, axis=1)
    sites, clusters = np.zeros(n, SITE), np.zeros(n, CLUSTER)
    sites["cluster"], clusters["size"], clusters["level"] = own, 1, -1
    far = [
        (np.arange(s) + s // 2) % s if p else np.where(np.arange(s) < s // 2, s - 1, 0)
        for s, p in zip(shape, periodic)
    ]
    sites["antipode"] = (far[0][:, None] * shape[1] + far[1]).ravel()
    gap = [
        np.full(s, s // 2) if p else abs(f - np.arange(s)) for s, p, f in zip(shape, periodic, far)
    ]
    crow = (gap[0][:, None] + gap[1]).ravel().astype(np.int32)
    distance, queue = np.full(n, FAR, np.int32), np.empty(n + 1, np.uint32)
    members, changed = np.empty(n, np.uint32), np.empty(n, np.uint32)
    sums = np.zeros((2, len(present)), np.int64)
    done = 0
    rng = np.random.default_rng(0)
    for level, count in enumerate(present):
        if count == done:
            sums[:, level] = sums[:, level - 1] if level else 0
            continue
        n_open = _gather(
            ends[done:count],
            shape[1],
            level,
            neighbours,
            sites,
            clusters,
            crow,
            distance,
            queue,
            members,
            changed,
        )
        done = count
        while n_open:
            n_open = _search_round(
                changed[:n_open], neighbours, sites, clusters, distance, queue, members
            )
            STATS["searches"] += 1
            if n_open == 1:
                c = clusters[changed[0]]
                while c["open"] > OPEN and int(c["searches"]) * int(c["size"]) * RENT > n * int(
                    c["diameter"]
                ):
                    undecided = members[c["start"] : c["start"] + c["open"]]
                    sources = (
                        undecided[:: -(-len(undecided) // SOURCES)].copy()
                        if len(undecided) <= 64
                        else undecided[np.arange(64) * len(undecided) // 64]
                    )
                    ecc, farthest = flood(neighbours, shape, sources)
                    STATS["floods"] += 1
                    _absorb(
                        changed[0],
                        sources,
                        ecc,
                        farthest,
                        neighbours,
                        sites,
                        clusters,
                        distance,
                        queue,
                        members,
                    )
                n_open = int(c["open"] > 0)
        sums[:, level] = clusters["diameter"].sum(), clusters["radius"].sum()
    return sums


RENT, OPEN = 20, 6


@kernel
def _gather(
    edges, width, level, neighbours, sites, clusters, crow, distance, queue, members, changed
):
    for edge in range(len(edges)):
        u, v = edges[edge, 0], edges[edge, 1]
        axis = u // width == v // width
        neighbours[u, np.int64(axis)], neighbours[v, axis + 2] = v, u
    n_open = used = 0
    for edge in range(len(edges)):
        seed = edges[edge, 0]
        if clusters[sites[seed].cluster].level == level:
            continue
        size = _search(neighbours, seed, FAR, distance, queue)
        core = sites[seed].cluster
        degrees = 0
        for index in range(size):
            site = queue[index]
            part = sites[site].cluster
            if clusters[part].size > clusters[core].size:
                core = part
            for side in range(4):
                degrees += neighbours[site, side] != site
        for index in range(size):
            site = queue[index]
            if sites[site].cluster != core:
                sites[site].cluster, sites[site].upper = core, FAR
                clusters[site].diameter = clusters[site].radius = 0
            sites[site].lower = crow[site] * (distance[sites[site].antipode] < FAR)
            members[used + index] = site
        cluster = clusters[core]
        cluster.size = cluster.open = size
        cluster.start, cluster.level, cluster.searches = used, level, 0
        cluster.diameter, cluster.radius = 0, FAR
        used += size
        last = queue[size - 1]
        _tighten(cluster, distance[last], size, sites, distance, queue)
        if degrees == 2 * (size - 1):
            _search(neighbours, last, FAR, distance, queue)
            _tighten(cluster, distance[queue[size - 1]], size, sites, distance, queue)
            cluster.radius = (cluster.diameter + 1) // 2
        else:
            cluster.next = last
            changed[n_open] = core
            n_open += 1
    return n_open


@kernel
def _search_round(changed, neighbours, sites, clusters, distance, queue, members):
    n_open = 0
    for index in range(len(changed)):
        cluster = clusters[changed[index]]
        size = _search(neighbours, np.uint32(cluster.next), FAR, distance, queue)
        last = queue[size - 1]
        _tighten(cluster, distance[last], size, sites, distance, queue)
        cluster.searches += 1
        _sift(cluster, sites, members)
        if cluster.searches % 3 == 0 and sites[last].lower < sites[last].upper:
            cluster.next = last
        if cluster.open:
            changed[n_open] = changed[index]
            n_open += 1
    return n_open


@kernel
def _absorb(core, sources, ecc, farthest, neighbours, sites, clusters, distance, queue, members):
    cluster = clusters[core]
    for site in range(len(sites)):
        sites[site].lower = max(sites[site].lower, farthest[site])
    for index in range(len(sources)):
        cluster.diameter = max(cluster.diameter, ecc[index])
        cluster.radius = min(cluster.radius, ecc[index])
    for index in range(len(sources)):
        reach = max(cluster.diameter - ecc[index], ecc[index] - cluster.radius)
        size = _search(neighbours, sources[index], reach, distance, queue)
        _tighten(cluster, ecc[index], size, sites, distance, queue)
    _sift(cluster, sites, members)


@step
def _search(neighbours, source, reach, distance, queue):
    queue[0], distance[source] = source, 0
    head, tail = np.uint64(0), np.uint64(1)
    while head < tail:
        site = queue[head]
        head += np.uint64(1)
        further = distance[site] + 1
        if further > reach:
            break
        for side in range(4):
            other = neighbours[site, side]
            known = distance[other]
            queue[tail], distance[other] = other, min(known, further)
            tail += np.uint64(known > further)
    return np.int64(tail)


@step
def _tighten(cluster, eccentricity, size, sites, distance, queue):
    cluster.diameter = max(cluster.diameter, eccentricity)
    cluster.radius = min(cluster.radius, eccentricity)
    for index in range(size):
        site, steps = sites[queue[index]], distance[queue[index]]
        site.lower = max(site.lower, steps, eccentricity - steps)
        site.upper = min(site.upper, eccentricity + steps)
        distance[queue[index]] = FAR


@step
def _sift(cluster, sites, members):
    kept = start = cluster.start
    highest, lowest = cluster.diameter, cluster.radius
    outer = inner = -1
    for index in range(start, start + cluster.open):
        member = members[index]
        site = sites[member]
        members[kept] = member
        kept += (site.upper > cluster.diameter) | (site.lower < cluster.radius)
        if site.upper > highest:
            highest, outer = site.upper, member
        if site.lower < lowest:
            lowest, inner = site.lower, member
    cluster.open = kept - start
    cluster.next = inner if outer < 0 or (inner >= 0 and cluster.searches % 3 != 1) else outer
