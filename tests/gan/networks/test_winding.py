import numpy as np
import pytest
import torch

import xytopo as xt
import xytopo_gan as xg
from xytopo_gan.networks.winding import smooth_winding, winding_loss


def vectors(angles):
    return torch.tensor(np.stack([np.cos(angles), np.sin(angles)], axis=1))


def naive_smooth_winding(angles):
    corners = [np.roll(angles, (-y, -x), (1, 2)) for y, x in [(0, 0), (0, 1), (1, 1), (1, 0)]]
    return sum(np.sin(corners[(i + 1) % 4] - corners[i]) for i in range(4)) / 4


def test_an_ideal_vortex_has_exactly_its_charge():
    y, x = np.mgrid[:6, :6]
    vortex = np.arctan2(y - 1.5, x - 3.5)
    angles = np.stack([vortex, -vortex])
    assert xt.winding_numbers(xt.Spins(angles))[:, 1, 3].tolist() == [1, -1]
    np.testing.assert_allclose(smooth_winding(vectors(angles))[:, 1, 3], [1, -1])


@pytest.mark.parametrize("distance", [0, 1, 3, 5])
def test_the_smooth_winding_number_tracks_the_true_one(distance):
    """Fig. 13: the deviation grows with T. Its bound of 1% holds for the square at every T."""
    defects = xg.vortex_pair(16, (0, distance)) if distance else np.zeros((16, 16), int)
    deviations = []
    for temperature in (0.1, 0.5, 0.9):
        spins = xg.simulate(16, temperature, 100, defects, seed=0, workers=1)
        smooth, true = smooth_winding(vectors(spins.angles)).numpy(), xt.winding_numbers(spins)
        deviations.append(np.abs(smooth - true).mean())
        assert np.square(smooth - true).mean() < 0.01
        assert (smooth.round() == true).mean() > 0.99
        if distance:
            assert 0.5 < (smooth * true)[true != 0].mean() < 0.75
    assert deviations[0] < 0.01 < deviations[1] < deviations[2] < 0.06


def test_the_loss_weighs_defects_that_are_asked_for_and_those_that_occur():
    angles = np.random.default_rng(0).normal(0, 1.2, (4, 6, 7))
    target = xg.vortex_pair((6, 7), (1, 2))
    occur = xt.winding_numbers(xt.Spins(angles)) != 0
    assert (occur & (target == 0)).any() and (~occur & (target != 0)).any()
    weights = np.where(occur | (target != 0), 100, 1)
    expected = (weights * (naive_smooth_winding(angles) - target) ** 2).sum() / 4
    assert winding_loss(vectors(angles), torch.tensor(target), 100.0) == pytest.approx(expected)
