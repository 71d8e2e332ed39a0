import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import wasserstein_distance

import xytopo as xt
from xytopo.statistics.scores import wasserstein_scores

samples = st.lists(st.integers(-20, 20), min_size=1, max_size=30)


@given(samples, samples)
def test_eq_25_equals_scipy(real, fake):
    span = np.ptp(real + fake)
    expected = 1 - wasserstein_distance(real, fake) / span if span else 1
    assert xt.wasserstein_agreement(real, fake) == pytest.approx(expected)


def test_a_curve_scores_the_mean_over_its_thresholds():
    rng = np.random.default_rng(0)
    real, fake = rng.integers(0, 9, (40, 5)), rng.integers(0, 12, (25, 5))
    real[:, 0] = fake[:, 0] = 7
    each = [xt.wasserstein_agreement(a, b) for a, b in zip(real.T, fake.T, strict=True)]
    assert each[0] == 1
    assert xt.wasserstein_agreement(real, fake) == pytest.approx(np.mean(each))


@pytest.mark.parametrize(("n", "m"), [(1000, 1000), (1000, 100), (60, 600), (8, 7)])
def test_the_exact_score_is_what_exact_samples_score(n, m):
    rng = np.random.default_rng(1)
    score, exact = wasserstein_scores(rng.normal(size=(n, 300)), rng.normal(size=(m, 300)))
    assert 1 - exact == pytest.approx(1 - score, rel=0.2)


def test_eq_24_is_undefined_without_a_range():
    assert xt.rmse_agreement([1, 3], [1, 4]) == pytest.approx(1 - np.sqrt(0.5) / 2)
    assert np.isnan(xt.rmse_agreement([2.0], [2.5]))
    assert np.isnan(xt.rmse_agreement([2, 2], [2, 2]))


@pytest.mark.parametrize("score", [xt.wasserstein_agreement, xt.rmse_agreement])
@pytest.mark.parametrize("bad", [[], [np.nan, 1], ["a", "b"], [[1], [2, 3]], np.ones((2, 3)), 1.0])
def test_bad_values_are_refused(score, bad):
    with pytest.raises(xt.InputError):
        score([1.0, 2.0], bad)
