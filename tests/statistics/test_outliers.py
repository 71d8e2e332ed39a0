import numpy as np
import pytest
from scipy.spatial import KDTree

from xytopo.statistics.neighbours import nearest, twin_square
from xytopo.statistics.outliers import fences, shifted_runs


@pytest.mark.parametrize("distribution", ["normal", "exponential", "laplace"])
def test_honest_tails_stay_inside_the_fences(distribution):
    samples = getattr(np.random.default_rng(0), distribution)(size=(100, 1000))
    bounds = np.array([fences(values, 0, np.array([1e-7]))[:, 0] for values in samples])
    assert (bounds[:, 0] < samples.min(axis=1)).all()
    assert (samples.max(axis=1) < bounds[:, 1]).all()


def test_wild_values_do_not_move_the_fences_far():
    values = np.random.default_rng(0).normal(size=1000)
    values[:100] = 30
    assert 7 < fences(values, 0, np.array([1e-7]))[1, 0] < 10


def test_shifted_runs_are_found_where_they_are_and_nowhere_else():
    series = np.random.default_rng(0).normal(size=(100, 1000))
    assert not any(shifted_runs(values, 0).any() for values in series)
    truth = np.isin(np.arange(1000), np.r_[100:130, 700:800])
    assert max(np.sum(shifted_runs(values + 3 * truth, 0) != truth) for values in series) < 12


def test_few_points_get_their_exact_neighbours():
    queries, points = np.random.default_rng(0).normal(size=(2, 300, 8))
    distances, index = KDTree(points).query(queries)
    assert nearest(queries, points)[0].tolist() == index.tolist()
    assert nearest(queries, points)[1] == pytest.approx(distances**2, rel=1e-4)
    assert nearest(points)[0].tolist() == KDTree(points).query(points, 2)[1][:, 1].tolist()


def test_twins_are_found_among_many_points_and_strangers_are_not():
    rng = np.random.default_rng(0)
    queries, points = rng.normal(size=(2, 10_000, 30))
    queries[:1000] = points[-1000:] + 0.1 * queries[:1000]
    limit = twin_square(np.square(points[:500] - points[500:1000]).sum(axis=1), 1e8)
    twins = nearest(queries, points)[1] <= limit
    assert twins[:1000].mean() > 0.99
    assert not twins[1000:].any()
