import numpy as np
import pytest

from tests.fields import ar1
from xytopo.statistics.thinning import find_chains, shared_time, slowest_time, thin


def standardised(values):
    return (values - values.mean(axis=0)) / values.std(axis=0)


@pytest.mark.parametrize("n", [64, 300, 3000])
def test_independent_samples_are_seldom_thinned(n):
    rng = np.random.default_rng(0)
    series = [standardised(rng.normal(size=(n, 6))) for _ in range(100)]
    assert not any(find_chains(probes).any() for probes in series)
    assert sum(slowest_time(probes, np.zeros(n, int)) > 1 for probes in series) <= 4


@pytest.mark.parametrize("rho", [0.5, 0.95])
def test_the_time_is_that_of_the_slowest_measure(rho):
    rng = np.random.default_rng(1)
    probes = standardised(np.column_stack([ar1(rng, rho, 40_000), rng.normal(size=40_000)]))
    chain = np.zeros(len(probes), int)
    time = slowest_time(probes, chain)
    assert time == pytest.approx((1 + rho) / (1 - rho), rel=0.2)
    kept = probes[thin(chain, time), 0]
    assert abs(np.corrcoef(kept[1:], kept[:-1])[0, 1]) < 0.12
    assert len(kept) > len(probes) / (2.5 * time)


def test_chains_that_were_saved_in_turns_are_told_apart():
    chains = ar1(np.random.default_rng(2), 0.8, (100, 12, 3))
    assert (find_chains(standardised(chains.reshape(-1, 3))) == np.arange(1200) % 12).all()


def test_short_chains_give_one_sample_each():
    assert thin(np.repeat(np.arange(5), 10), time=9).tolist() == [9, 19, 29, 39, 49]


@pytest.mark.parametrize(("rho", "low", "high"), [(0, 1, 1), (0.6, 3, 6)])
def test_short_series_share_one_time(rho, low, high):
    rng = np.random.default_rng(3)
    assert low <= shared_time([standardised(ar1(rng, rho, (12, 2))) for _ in range(80)]) <= high
