"""The study's two estimators, on made-up data whose answer is not the XY model's."""

import numpy as np
import pytest

from examples import bkt_transition as study


def test_the_scaling_fit_finds_a_planted_transition_with_honest_errors():
    sizes, rng, pulls = study.SCALED_SIZES[:, None], np.random.default_rng(0), []
    length = np.log(sizes) + 0.3
    critical = 2 * 0.905 / np.pi * (1 + 1 / (2 * length + np.log(length)))
    exact = critical - 0.4 * length * (study.WINDOW - 0.905)
    for _ in range(40):
        data = np.stack([rng.normal(exact, 0.001), np.full_like(exact, 0.001)], axis=1)
        fit = study.scaling_fit(data, *study.FITS[0])
        pulls.append((fit["T"] - 0.905) / fit["error"])
    assert abs(np.mean(pulls)) < 0.5
    assert np.std(pulls) == pytest.approx(1, abs=0.3)


def test_the_crossing_finds_a_planted_step_away_from_the_middle_of_the_gap():
    noise = np.random.default_rng(0).normal(size=(len(study.SCAN), 100, 1))
    rows = noise + 3 * (study.SCAN > 0.94)[:, None, None]
    assert study.classify(rows, (0.825, 0.975))["crossing"] == pytest.approx(0.9375, abs=0.005)
