import numpy as np
import pytest
from scipy import stats

from xytopo.statistics.weights import (
    effective_share,
    log_mean,
    pareto_k,
    relative_weights,
    unweighted,
    weighted_mean,
)


def test_a_shifted_gaussian_gives_its_known_share_mean_and_norm():
    x = np.random.default_rng(0).normal(size=(300, 1000))
    logs = 0.7 * x + 900  # N(0, 1) to N(0.7, 1)
    assert effective_share(logs.ravel()) == pytest.approx(np.exp(-0.49), rel=0.01)
    pairs = zip(x, logs, strict=True)
    means, errors = np.array([weighted_mean(row, relative_weights(w)) for row, w in pairs]).T
    assert np.mean(((means - 0.7) / errors) ** 2) == pytest.approx(1, abs=0.25)
    z = [(each.value - 900 - 0.245) / each.error for each in map(log_mean, logs)]
    assert np.mean(np.square(z)) == pytest.approx(1, abs=0.25)


@pytest.mark.parametrize("shape", [-0.3, 0.2, 0.5, 0.9])
def test_pareto_k_finds_the_shape_of_a_known_tail(shape):
    weights = stats.genpareto(shape).rvs((20, 20000), random_state=0)
    assert np.mean([pareto_k(np.log(row)) for row in weights]) == pytest.approx(shape, abs=0.05)


def test_degenerate_weights_give_no_false_comfort():
    nothing = np.full(100, -np.inf)
    assert effective_share(nothing) == 0
    assert log_mean(nothing).value == -np.inf
    assert np.isnan(pareto_k(nothing))
    assert np.isnan(pareto_k(np.zeros(100)))
    assert pareto_k(np.random.default_rng(0).normal(0, 5000, 1000)) > 1


def test_unweighted_samples_follow_the_weighted_distribution():
    x = np.random.default_rng(0).normal(size=(400, 1000))
    shift = np.sqrt(np.log(10))  # an effective share of 0.1
    kept = [row[unweighted(shift * row)] for row in x]
    z = np.array([(each.mean() - shift) * np.sqrt(len(each)) for each in kept])
    # No cap restores the tail that was never drawn, so the weight itself stays a little low.
    assert -0.4 < z.mean() < 0.1
    assert z.std() == pytest.approx(1, abs=0.15)
    assert np.median(list(map(len, kept))) > 20
    assert len(unweighted(np.zeros(1000))) == 1000
