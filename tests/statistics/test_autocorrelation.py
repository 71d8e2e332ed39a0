import numpy as np
import pytest
from scipy.signal import lfilter

from xytopo.statistics.autocorrelation import integrated_time, standard_error


def autoregressive(memory, shape):
    return lfilter([1], [1, -memory], np.random.default_rng(0).normal(size=shape), axis=0)


@pytest.mark.parametrize("memory", [0, 0.5, 0.95])
def test_an_autoregressive_chain_has_its_known_time(memory):
    times = integrated_time(autoregressive(memory, (50_000, 4)))
    assert times.mean() == pytest.approx((1 + memory) / (1 - memory), rel=0.1)


def test_interleaved_chains_are_told_apart_by_their_labels():
    series = autoregressive(0.8, (5000, 8)).ravel()[:-3]
    assert integrated_time(series, np.arange(len(series)) % 8) == pytest.approx(9, rel=0.15)


def test_stuck_chains_count_as_one_sample_each():
    chain = np.repeat(np.arange(10), 50)
    assert integrated_time(chain.astype(float), chain) == pytest.approx(50)


def test_a_constant_has_no_error():
    assert standard_error(np.ones(10)) == 0
