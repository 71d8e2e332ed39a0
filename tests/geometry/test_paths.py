"""Both ways to the diameters and radii, on lattices large enough for every short cut."""

import threading

import igraph
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import xytopo as xt
from xytopo.geometry import bounds, distance_table, landmarks, searches
from xytopo.geometry.levels import sort_links


def percolation(shape, periodic, fractions, seed):
    """Edges that enter at random, so that level k has the k-th fraction of them."""
    levels = np.searchsorted(fractions, np.random.default_rng(seed).random((1, 2, *shape)))
    if not periodic[0]:
        levels[:, 0, -1] = len(fractions)
    if not periodic[1]:
        levels[:, 1, :, -1] = len(fractions)
    return sort_links(levels.astype(np.uint32), len(fractions))


def igraph_sums(edges):
    sums = []
    for count in edges.present[0]:
        clusters = igraph.Graph(edges.ends[0, :count].tolist()).decompose()
        found = [cluster.eccentricity() for cluster in clusters]
        sums.append([sum(map(max, found)), sum(map(min, found))])
    return np.transpose(sums)[:, None]


@pytest.mark.parametrize("periodic", [(True, True), (False, True), (False, False)])
def test_both_methods_equal_igraph(periodic):
    edges = percolation((22, 27), periodic, np.linspace(0, 1, 30), seed=0)
    expected = igraph_sums(edges)
    assert_array_equal(distance_table.summed_extents(edges).sums, expected)
    assert_array_equal(searches.summed_extents(edges, periodic).sums, expected)


@given(st.data(), st.tuples(st.booleans(), st.booleans()), st.integers(1, 300), st.integers(0, 999))
def test_the_searches_equal_the_table(data, periodic, n_thresholds, seed):
    shape = tuple(data.draw(st.integers(3 if wraps else 1, 32)) for wraps in periodic)
    edges = percolation(shape, periodic, np.linspace(1, 0, n_thresholds)[::-1], seed)
    expected = distance_table.summed_extents(edges).sums
    assert_array_equal(searches.summed_extents(edges, periodic).sums, expected)


@pytest.mark.parametrize("shape", [(75, 82), (83, 77)])
def test_landmarks_keep_a_nearly_full_torus_exact(shape, monkeypatch):
    tighten, shares = landmarks.tighten, []

    def watched(graph, work_limit):
        before = graph.sites["upper"].copy()
        tighten(graph, work_limit)
        shares.append(np.mean(graph.sites["upper"] < before))
        ends = [(site, other) for site, row in enumerate(graph.neighbours) for other in row[:2]]
        lowered = np.flatnonzero(graph.sites["upper"] < before)[::5]
        eccentricity = igraph.Graph(ends).eccentricity(lowered.tolist())
        assert np.all(graph.sites["upper"][lowered] >= eccentricity)

    monkeypatch.setattr(landmarks, "tighten", watched)
    edges = percolation(shape, (True, True), [0.88, 0.97, 0.995], seed=1)
    assert_array_equal(searches.summed_extents(edges, (True, True)).sums, igraph_sums(edges))
    assert max(shares) > 0.5


@pytest.mark.parametrize("length", [255, 256, 257, 640, 641, 70_000])
def test_a_chain_has_the_longest_paths_that_a_lattice_can_have(length):
    chain = xt.Spins(np.zeros((1, 1, length)), periodic=(False, False))
    curves = xt.descriptors(chain, [0.0])
    assert (curves["diameter"].item(), curves["radius"].item()) == (length - 1, length // 2)


def test_a_loop_at_the_end_of_a_long_path_does_not_overflow_a_byte():
    levels = np.full((1, 2, 2, 128), 2, np.uint32)
    levels[0, 1, :, :-1] = levels[0, 0, 0, 0] = 0  # a U of 256 sites
    levels[0, 0, 0, 1] = 1
    edges = sort_links(levels, 2)
    assert_array_equal(distance_table.summed_extents(edges).sums, igraph_sums(edges))


def test_a_failure_stops_the_searches_on_other_threads(monkeypatch):
    angles = np.zeros((2, 30, 30))
    angles[1] = np.random.default_rng(0).normal(size=(30, 30))
    busy, left, threads, calls = threading.Event(), threading.Event(), [], []

    def advance(graph, ends, present, sums, level, n_open, rounds):
        if present[0]:  # the constant field, once the other sample is under way
            busy.wait(10)
            raise KeyboardInterrupt
        threads.append(threading.current_thread())
        busy.set()
        left.wait(10)
        calls.append(level)
        return level + 1, 0

    monkeypatch.setattr(bounds, "advance", advance)
    with pytest.raises(KeyboardInterrupt):
        xt.descriptors(xt.Spins(np.tile(angles, (1, 3, 3))), workers=2)
    left.set()
    threads[0].join(10)
    assert calls == [0]
