import itertools
import subprocess
import sys

import gudhi
import gudhi.hera
import networkx as nx
import numpy as np
import pytest

import xytopo as xt
from tests.topology import naive


@pytest.mark.parametrize("periodic", [(True, True), (True, False), (False, False)])
@pytest.mark.parametrize("holes", [0, 0.2])
def test_the_gudhi_complex_has_the_same_bars(periodic, holes):
    spins = naive.random_spins("nematic", (6, 8), periodic, holes, n=1)
    found = xt.to_gudhi(spins, "edges").persistence()
    bars = [sorted(bar for d, bar in found if d == dim and bar[0] < np.inf) for dim in range(3)]
    assert bars == naive.multisets(xt.persistence(spins, "edges")[0])


@pytest.mark.parametrize(("periodic", "diameter", "radius"), [(True, 4, 4), (False, 6, 4)])
def test_the_full_graph_is_the_lattice(periodic, diameter, radius):
    graph = xt.to_networkx(naive.random_spins("hot", (4, 4), (periodic, periodic), n=1), np.inf)
    assert nx.utils.edges_equal(graph.edges, nx.grid_2d_graph(4, 4, periodic=periodic).edges)
    assert (nx.diameter(graph), nx.radius(graph)) == (diameter, radius)


def test_the_graph_at_a_threshold_has_the_clusters_of_h0():
    spins = naive.random_spins("hot", (9, 7), holes=0.2, n=1)
    graph = xt.to_networkx(xt.filtration(spins), 1.0, isolated_vertices=True)
    assert nx.number_connected_components(graph) == np.sum(xt.persistence(spins)[0][0][:, 1] > 1)
    for a, b, value in graph.edges(data="value"):
        assert value == pytest.approx(
            naive.distance(spins.values[0][a], spins.values[0][b], "polar")
        )
    assert set(graph) - set(xt.to_networkx(spins, 1.0)) == set(nx.isolates(graph)) != set()


def best_matching(first, second, order):
    """Try every matching. None is the diagonal."""

    def shift(a, b):
        if a is None or b is None:
            return sum(bar[1] - bar[0] for bar in (a, b) if bar is not None) / 2
        return np.abs(a - b).max()

    ours, theirs = [*first, *[None] * len(second)], [*second, *[None] * len(first)]
    matchings = itertools.permutations(theirs)
    return min(np.linalg.norm(list(map(shift, ours, matching)), order) for matching in matchings)


def test_distances_equal_the_best_of_all_matchings():
    first, second = np.sort(np.random.default_rng(0).uniform(0, 3, (2, 3, 2)))
    assert xt.bottleneck_distance(first, second) == pytest.approx(
        best_matching(first, second, np.inf)
    )
    for order in (1, 2):
        distance = xt.wasserstein_distance(first, second, order=order, relative_error=1e-6)
        assert distance == pytest.approx(best_matching(first, second, order), rel=1e-6)


@pytest.mark.parametrize("kind", ["hot", "clock"])
@pytest.mark.parametrize("dim", range(3))
def test_distances_between_diagrams_with_essential_bars(kind, dim):
    diagrams = xt.persistence(naive.random_spins(kind, (8, 8)))
    first, second = diagrams
    bottleneck = xt.bottleneck_distance(first, diagrams[1:], dim)
    assert bottleneck == pytest.approx(gudhi.hera.bottleneck_distance(first[dim], second[dim], 0))
    assert bottleneck <= xt.wasserstein_distance(first, second, dim) < np.inf
    assert (
        xt.bottleneck_distance(first, first, dim) == xt.wasserstein_distance(first, first, dim) == 0
    )


def test_finite_bars_go_straight_into_gudhis_representations():
    from gudhi.representations import BettiCurve

    diagrams = xt.persistence(naive.random_spins("hot", (8, 8), (False, False)))
    betti = BettiCurve(predefined_grid=np.array([2.0])).fit_transform(diagrams.finite(1))
    assert betti[:, 0].tolist() == [np.sum((d[1][:, 0] <= 2) & (d[1][:, 1] > 2)) for d in diagrams]


def test_bad_input_and_a_missing_extra_say_what_to_do(monkeypatch):
    spins = naive.random_spins("hot", (4, 4))
    with pytest.raises(xt.InputError, match="one configuration"):
        xt.to_gudhi(spins)
    with pytest.raises(xt.InputError, match="births and deaths"):
        xt.bottleneck_distance(spins.values, spins.values)
    with pytest.raises(xt.InputError, match="threshold"):
        xt.to_networkx(spins[0], [0.1, 0.2])
    with pytest.raises(xt.InputError, match="bottleneck_distance"):
        xt.wasserstein_distance(*xt.persistence(spins), order=np.inf)
    monkeypatch.setitem(sys.modules, "networkx", None)
    with pytest.raises(ImportError, match=r"xytopo\[tda\]"):
        xt.to_networkx(spins[0], 1.0)


def test_ctrl_c_stops_a_long_bottleneck_distance(pytestconfig):
    code = """if True:
        import os, threading, numpy as np, gudhi.hera, xytopo as xt
        bars = np.sort(np.random.default_rng(0).random((2, 10**5, 2)))
        distance = xt.bottleneck_distance
        threading.Timer(0.3, os.kill, [os.getpid(), 2]).start()
        distance(bars[0], 1.3 * bars[1])
    """
    command, root = [sys.executable, "-c", code], pytestconfig.rootpath
    done = subprocess.run(command, capture_output=True, text=True, cwd=root, timeout=30)
    assert "KeyboardInterrupt" in done.stderr
