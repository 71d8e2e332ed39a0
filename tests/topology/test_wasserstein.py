from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

import xytopo as xt

SOLVERS = {"exact": 2**20, "auction": 0}


@pytest.fixture(params=SOLVERS)
def solver(request, monkeypatch):
    monkeypatch.setattr("xytopo.topology.wasserstein.EXACT_PAIRS", SOLVERS[request.param])


def textbook(first, second, order):
    """An assignment between both diagrams, each filled up with copies of the diagonal."""
    n, m = len(first), len(second)
    shifts = np.zeros((n + m, n + m))
    shifts[:n, :m] = abs(first[:, None] - second).max(axis=2)
    shifts[:n, m:], shifts[n:, :m] = np.diff(first) / 2, np.diff(second).T / 2
    return (shifts[linear_sum_assignment(shifts**order)] ** order).sum() ** (1 / order)


@st.composite
def pairs(draw):
    """Unrelated or nearly equal diagrams, with few or many ties."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    levels = draw(st.sampled_from([2, 5, 10**9]))
    first, second = (
        np.sort(rng.integers(levels, size=(draw(st.integers(0, 80)), 2))) * np.pi / levels
        for _ in range(2)
    )
    if draw(st.booleans()):
        noise = draw(st.sampled_from([0, 1e-15, 1e-9, 1e-3]))
        second = np.sort(rng.permutation(first) + noise * rng.normal(size=first.shape))
    return first, second


@pytest.mark.parametrize("order", [1, 1.5, 2, 12])
@given(pairs())
def test_both_solvers_equal_the_textbook(order, diagrams):
    expected = textbook(*diagrams, order)
    for limit, error in [(2**20, 1e-9), (0, 1e-6), (0, 0.1)]:
        with patch("xytopo.topology.wasserstein.EXACT_PAIRS", limit):
            found = xt.wasserstein_distance(*diagrams, order=order, relative_error=error)
        assert expected * (1 - 1e-9) - 1e-13 <= found <= expected * (1 + error) + 1e-13


@pytest.mark.parametrize("dim", [0, 1])
@pytest.mark.parametrize("order", [1, 2])
def test_a_moved_copy_is_at_no_distance(solver, dim, order):
    angles = np.random.default_rng(0).normal(size=(12, 12))
    original, *copies = xt.persistence([angles, np.roll(angles, 3, 0), angles.T, angles + 0.7])
    for copy in copies:
        assert xt.wasserstein_distance(original, copy, dim, order) < 1e-12


def test_ising_frames(solver):
    frames = np.ones((2, 8, 8))
    frames[1, [1, 1, 5], [1, 5, 1]] = -1
    up, flipped = xt.persistence(frames)
    assert xt.wasserstein_distance(up, flipped) == pytest.approx(np.pi)
    assert xt.wasserstein_distance(flipped, up) == pytest.approx(np.pi)


def test_essential_bars_are_matched_to_each_other():
    first, second = np.array([[[3, np.inf], [0, np.inf]], [[0, np.inf], [1, np.inf]]])
    assert xt.wasserstein_distance(first, second, order=3) == pytest.approx(2)
    assert xt.wasserstein_distance(first, second[:1]) == np.inf


def test_large_diagrams_need_no_table_of_all_pairs():
    """A shift of all bars that is short against their lifetimes is the best matching."""
    bars = np.random.default_rng(0).uniform([0, 2], [1, 3], size=(20_000, 2))
    assert xt.wasserstein_distance(bars, bars[::-1] + 0.01) == pytest.approx(200, rel=0.01)


@pytest.mark.parametrize("order", [1e4, 1e300])
def test_a_high_order_soon_gives_the_bottleneck_distance(solver, order):
    first, second = xt.persistence(np.random.default_rng(0).normal(size=(2, 24, 24)))
    found = xt.wasserstein_distance(first, second, order=order, relative_error=1e-4)
    assert found == pytest.approx(xt.bottleneck_distance(first, second), rel=1e-3)
