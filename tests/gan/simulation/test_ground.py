import numpy as np
import pytest
from scipy.optimize import LinearConstraint, minimize

import xytopo as xt
import xytopo_gan as xg
from tests.gan.simulation import naive
from xytopo_gan.simulation.bonds import WALL


@pytest.mark.parametrize("seed", range(16))
def test_the_state_has_exactly_the_charges_and_the_sector(seed):
    defects = xg.random_pairs((16, 12), 1 + seed % 8, (None, 1)[seed // 8], seed)
    angles = xg.ground_state(defects)
    assert np.array_equal(naive.charges(angles.astype(np.float32)), defects)
    assert tuple(naive.sector(angles)) == xg.sectors(defects)[0]
    assert np.abs(naive.bonds(angles)).max() < WALL + 1e-5


@pytest.mark.parametrize(
    "defects",
    [*(xg.vortex_pair(6, o) for o in [(0, 1), (1, 1), (0, 3)]), xg.random_pairs(6, 3, seed=0)],
)
def test_a_general_optimizer_finds_nothing_lower(defects):
    angles = xg.ground_state(defects)
    units = np.eye(defects.size).reshape(-1, *defects.shape)
    gradient = naive.bonds(units).swapaxes(0, 1).reshape(defects.size, -1).T
    lowest = []
    for start in xg.simulate(6, 0.5, 4, defects, 0, sector=xg.sectors(defects)[0]).angles:
        bonds = naive.bonds(start).ravel()
        result = minimize(
            lambda turn, bonds=bonds: -np.cos(bonds + gradient @ turn).sum(),
            np.zeros(defects.size),
            jac=lambda turn, bonds=bonds: np.sin(bonds + gradient @ turn) @ gradient,
            constraints=LinearConstraint(gradient, -WALL - bonds, WALL - bonds),
        )
        lowest.append(result.fun / defects.size)
    assert naive.energy(angles) < min(lowest) + 1e-6


def test_without_defects_the_state_is_a_uniform_twist():
    up, right = naive.bonds(xg.ground_state(np.zeros((5, 8)), sector=(0, 1)))
    assert np.allclose(up, 0, atol=1e-3) and np.allclose(right, 2 * np.pi / 8, atol=1e-3)
    assert np.ptp(xg.ground_state(np.zeros((5, 8)))) == 0


def test_a_shifted_pattern_has_the_shifted_state_and_the_cache_is_safe_from_callers():
    defects = xg.vortex_pair(8, (1, 2))
    expected = np.roll(xg.ground_state(defects), (5, 4), (0, 1))
    xg.ground_state(defects)[:] = 0
    assert np.array_equal(xg.ground_state(np.roll(defects, (5, 4), (0, 1))), expected)


def test_a_block_of_like_charges_has_no_state():
    defects = np.zeros((12, 12))
    defects[2:4, 2:4], defects[8, ::3] = 1, -1
    for call in xg.ground_state, lambda defects: xg.simulate(12, 0.5, 1, defects):
        with pytest.raises(xt.InputError, match="no state"):
            call(defects)
