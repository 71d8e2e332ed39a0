"""The curves over the threshold against igraph, networkx and scikit-image."""

from functools import partial

import igraph
import networkx as nx
import numpy as np
from skimage.measure import euler_number, label

import xytopo as xt
from benchmarks.harness import Race
from benchmarks.topology import ROUNDING_ERROR, doubled_grids
from xytopo.geometry.curves import COUNT_NAMES, PATH_NAMES
from xytopo.geometry.descriptors import DEFAULT_THRESHOLDS

#: An (n, thresholds) array under the name of each curve.
PeerCurves = dict[str, np.ndarray]

THRESHOLDS = np.linspace(0, np.pi, DEFAULT_THRESHOLDS) + ROUNDING_ERROR


def sorted_edges(grid: np.ndarray) -> tuple[list[list[int]], np.ndarray]:
    """A torus's edges in the order in which they enter, and how many each threshold has."""
    sites = np.arange(grid.size // 4).reshape(len(grid) // 2, -1)
    pairs = np.stack([[sites, np.roll(sites, -1, axis)] for axis in (0, 1)], axis=1).reshape(2, -1)
    values = np.stack([grid[1::2, ::2], grid[::2, 1::2]]).ravel()
    order = np.argsort(values)
    present = np.searchsorted(values[order], THRESHOLDS, side="right")
    return pairs.T[order].tolist(), present


def igraph_curves(angles: np.ndarray, reuse: bool = False) -> PeerCurves:
    """Diameter and radius on a torus. ``reuse`` skips the thresholds that add no edge."""
    curves = np.zeros((2, len(angles), len(THRESHOLDS)))
    for sample, grid in enumerate(doubled_grids(angles, periodic=True)):
        edges, present = sorted_edges(grid)
        graph = igraph.Graph(n=angles[sample].size)
        for level, count in enumerate(present):
            if count == 0 or (reuse and count == graph.ecount()):
                curves[:, sample, level] = curves[:, sample, level - 1]
                continue
            graph.add_edges(edges[graph.ecount() : count])
            eccentricity, cluster = np.array(graph.eccentricity()), graph.components().membership
            diameter, radius = np.zeros(max(cluster) + 1), np.full(max(cluster) + 1, np.inf)
            np.maximum.at(diameter, cluster, eccentricity)
            np.minimum.at(radius, cluster, eccentricity)
            curves[:, sample, level] = diameter[diameter > 0].mean(), radius[radius > 0].mean()
    return dict(zip(PATH_NAMES, curves, strict=True))


def networkx_curves(angles: np.ndarray) -> PeerCurves:
    """Diameter and radius on a torus."""
    curves = np.zeros((2, len(angles), len(THRESHOLDS)))
    for sample, grid in enumerate(doubled_grids(angles, periodic=True)):
        edges, present = sorted_edges(grid)
        for level in np.flatnonzero(present):
            graph = nx.Graph(edges[: present[level]])
            # Searches in a copy are several times quicker than in a view.
            clusters = [graph.subgraph(nodes).copy() for nodes in nx.connected_components(graph)]
            found = [nx.eccentricity(cluster).values() for cluster in clusters]
            curves[:, sample, level] = np.mean([(max(one), min(one)) for one in found], axis=0)
    return dict(zip(PATH_NAMES, curves, strict=True))


def skimage_curves(angles: np.ndarray) -> PeerCurves:
    """The other nine curves, with open edges: scikit-image knows no torus."""
    rows = [
        [skimage_measures(grid <= value) for value in THRESHOLDS]
        for grid in doubled_grids(angles, periodic=False)
    ]
    return {name: np.array([[at[name] for at in row] for row in rows]) for name in COUNT_NAMES}


def skimage_measures(cells: np.ndarray) -> dict[str, float]:
    framed = np.zeros((cells.shape[0] + 4, cells.shape[1] + 4), bool)
    framed[2:-2, 2:-2] = cells
    plaquettes, along_y, along_x = framed[1::2, 1::2], framed[1::2, 2:-2:2], framed[2:-2:2, 1::2]
    isolated = np.count_nonzero(~(along_y[1:] | along_y[:-1] | along_x[:, 1:] | along_x[:, :-1]))
    area = np.count_nonzero(plaquettes)
    # Counting cells is far quicker than euler_number on the doubled grid.
    euler = cells[::2, ::2].size - np.count_nonzero(along_y) - np.count_nonzero(along_x) + area
    betti0 = label(cells, connectivity=1, return_num=True)[1]
    return {
        "area": area,
        "perimeter": sum(np.count_nonzero(np.diff(plaquettes, axis=axis)) for axis in (0, 1)),
        "euler_plaquettes": euler_number(plaquettes, connectivity=2),
        "euler_complex": euler,
        "euler_graph": (euler - isolated) / max(betti0 - isolated, 1),
        "edge_clusters": betti0 - isolated,
        "plaquette_clusters": label(plaquettes, connectivity=1, return_num=True)[1],
        "betti0": betti0,
        "betti1": betti0 - euler,
    }


def all_curves(angles: np.ndarray) -> xt.Curves:
    return xt.descriptors(xt.as_spins(angles, periodic=True), workers=1)


def nine_curves(angles: np.ndarray) -> xt.Curves:
    spins = xt.as_spins(angles, periodic=False)
    return xt.descriptors(spins, names=COUNT_NAMES, workers=1)


def check(ours: xt.Curves, theirs: PeerCurves) -> None:
    for name, curve in theirs.items():
        np.testing.assert_array_equal(ours[name], curve, err_msg=name)


def races() -> list[Race]:
    """xytopo computes all eleven curves where the graph libraries compute two."""
    skipping = partial(igraph_curves, reuse=True)
    return [
        Race("All curves", "igraph", 16, 256, 2, all_curves, igraph_curves, check, 100),
        Race("All curves", "igraph", 64, 4, 1, all_curves, igraph_curves, check, 30),
        Race("All curves", "igraph, new edges only", 16, 256, 2, all_curves, skipping, check),
        Race("All curves", "networkx", 16, 256, 1, all_curves, networkx_curves, check),
        Race("All curves, one call", "igraph", 16, 1, 1, all_curves, igraph_curves, check, 1),
        Race(
            "Nine curves, one call", "scikit-image", 16, 1, 1, nine_curves, skimage_curves, check, 1
        ),
        *(
            Race("Nine curves", "scikit-image", size, n, 1, nine_curves, skimage_curves, check, 50)
            for size, n in [(16, 256), (64, 16), (512, 1)]
        ),
    ]
