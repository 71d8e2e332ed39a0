import numpy as np
import pytest

import xytopo as xt
import xytopo_gan as xg
from tests.gan.simulation import naive


def test_each_sample_reaches_its_own_temperature():
    defects, temperatures = xg.vortex_pair(8, (0, 3)), [0.3, 0.9]
    start = np.repeat([xg.ground_state(defects)], 1000, axis=0)
    refined = xg.refine(start, 30, np.resize(temperatures, 1000), seed=0).angles
    for first, temperature in enumerate(temperatures):
        exact = xg.simulate(8, temperature, 1000, defects, seed=1).angles
        assert abs(naive.deviation(naive.energy(refined[first::2]), naive.energy(exact))) < 3.5


def test_each_sample_keeps_its_own_charges_and_sector_for_any_workers():
    hot = xg.simulate((6, 9), 2.0, 70, seed=0)
    refined = xg.refine(hot, 5, seed=0, workers=1)
    assert np.abs(refined.angles - hot.angles).mean() > 0.3
    assert np.array_equal(naive.charges(refined.angles), naive.charges(hot.angles))
    assert np.array_equal(naive.sector(refined.angles), naive.sector(hot.angles))
    assert np.array_equal(refined.angles, xg.refine(hot, 5, seed=0, workers=2).angles)
    assert xg.refine(refined, 2).provenance["refinement"] == 7


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "no temperature"),
        ({"temperature": 0.5, "periodic": False}, "whole torus"),
        ({"temperature": 0.5, "symmetry": "nematic"}, "polar XY spins"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(xt.InputError, match=message):
        xg.refine(xt.as_spins(np.zeros((2, 4, 4)), **options), 1)


def test_the_density_of_the_samples_before_is_dropped():
    spins = xt.Spins(np.zeros((2, 4, 4)), temperature=0.5, log_q=[1, 2])
    assert xg.refine(spins, 1, seed=0).log_q is None
