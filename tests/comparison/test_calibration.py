"""The calibration benchmark speaks for `compare` only as long as both run one test."""

import numpy as np
import pytest

import xytopo as xt
from benchmarks.calibration.pools import Draw, Pool
from benchmarks.calibration.trials import trial
from tests.comparison.fields import found, waves


@pytest.mark.parametrize(("temperature", "rho"), [(0.5, 0), (0.5, 0.8), (0.54, 0)])
def test_a_trial_gives_the_result_of_compare(temperature, rho):
    sides = waves(150, 2), waves(400, 3, temperature, rho)
    outcome = trial([[Draw(Pool(side), np.arange(len(side))) for side in sides]], seed=5)
    result = xt.compare(*sides, seed=5)
    assert (outcome.verdict, outcome.p_value) == (result.verdict, result.p_value)
    assert outcome.named == set(found(result))
