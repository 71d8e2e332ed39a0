"""The curves straight from their definitions: sets of cells, and networkx."""

from collections import Counter
from itertools import combinations

import networkx as nx
import numpy as np


def distance(spins, a, b):
    if spins.planar:
        angle = abs(a - b) % (2 * spins.max_distance)
    else:
        angle = np.arccos(np.clip(a @ b, -1, 1))
    return min(angle, 2 * spins.max_distance - angle)


def cells(spins, plaquette):
    """The sites, the value of each edge, and the value and sides of each plaquette."""
    field = spins.values[0]
    sites = {site for site in np.ndindex(spins.lattice) if spins.valid is None or spins.valid[site]}

    def site_at(*position):
        axes = zip(position, spins.lattice, spins.periodic, strict=True)
        return tuple(index % side if wraps else index for index, side, wraps in axes)

    def value(pairs):
        return max(distance(spins, field[a], field[b]) for a, b in pairs)

    edges, plaquettes = {}, {}
    for y, x in sites:
        corners = [(y, x), site_at(y, x + 1), site_at(y + 1, x + 1), site_at(y + 1, x)]
        sides = [frozenset((corners[k - 1], corners[k])) for k in range(4)]
        edges |= {side: value([side]) for side in sides[:2] if side <= sites}
        if set(corners) <= sites:
            pairs = combinations(corners, 2) if plaquette == "corners" else sides
            plaquettes[frozenset(sides)] = value(pairs)
    return sites, edges, plaquettes


def curves(spins, thresholds, plaquette="corners", isolated_vertices=False):
    """All curves of the first sample but betti1, for which GUDHI is the oracle."""
    sites, edges, plaquettes = cells(spins, plaquette)
    rows = [
        measures(
            sites,
            [edge for edge, value in edges.items() if value <= threshold],
            [sides for sides, value in plaquettes.items() if value <= threshold],
            isolated_vertices,
        )
        for threshold in thresholds
    ]
    return {name: [row[name] for row in rows] for name in rows[0]}


def measures(sites, edges, plaquettes, isolated_vertices):
    graph = nx.Graph(map(tuple, edges))
    graph.add_nodes_from(sites)
    parts = [graph.subgraph(nodes).copy() for nodes in nx.connected_components(graph)]
    clusters = [part for part in parts if len(part) > 1 or isolated_vertices]
    eccentricities = [nx.eccentricity(cluster).values() for cluster in clusters]
    borders = Counter(side for sides in plaquettes for side in sides)
    touching = nx.Graph((sides, side) for sides in plaquettes for side in sides)

    def euler(cluster):
        inside = sum(set().union(*sides) <= set(cluster) for sides in plaquettes)
        return len(cluster) - cluster.number_of_edges() + inside

    def mean(values):
        return sum(values) / len(clusters) if clusters else 0

    return {
        "area": len(plaquettes),
        "perimeter": list(borders.values()).count(1),
        "euler_plaquettes": len(set().union(*borders)) - len(borders) + len(plaquettes),
        "euler_complex": len(sites) - len(edges) + len(plaquettes),
        "euler_graph": mean(map(euler, clusters)),
        "diameter": mean(map(max, eccentricities)),
        "radius": mean(map(min, eccentricities)),
        "edge_clusters": len(clusters),
        "plaquette_clusters": nx.number_connected_components(touching),
        "betti0": len(parts),
    }
