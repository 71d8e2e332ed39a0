import time

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import xytopo as xt
from xytopo.geometry import bounds
from xytopo.geometry.cost import affordable_paths
from xytopo.geometry.curves import PATH_NAMES

THRESHOLDS = np.linspace(0, np.pi, 128)
RING = abs(np.hypot(*np.indices((100, 100)) - 50) - 46) < 2


def thermal(n, shape, **lattice):
    return xt.Spins(np.random.default_rng(0).normal(scale=0.6, size=(n, *shape)), **lattice)


@pytest.mark.parametrize(("n", "shape"), [(4000, (8, 8)), (40, (30, 30))])
def test_the_curves_are_exact_spread_out_and_the_same_for_any_workers(n, shape):
    spins, thresholds = thermal(n, shape), np.array([1.2, -1, 0.6, 0.9, 0.6, 0.3, 9])
    exact = xt.descriptors(spins, thresholds, PATH_NAMES)
    _, everything = affordable_paths(spins, thresholds, 100)
    (taken, few), (_, on_threads) = (
        affordable_paths(spins, thresholds, 0.004, workers=k) for k in (1, 3)
    )
    for name in PATH_NAMES:
        assert_array_equal(everything[name], exact[name])
        assert_array_equal(few[name], on_threads[name])
        assert_array_equal(few[name], exact[name][taken])
    assert 3 <= len(taken) < n / 2
    assert np.histogram(taken, 2, (0, n))[0].min() >= len(taken) // 3


@pytest.mark.parametrize(
    ("shape", "lattice"),
    [((3, 4096), {}), ((2048, 6), {}), ((3, 213), {}), ((100, 100), {"valid": RING})],
)
def test_no_shape_or_mask_gets_past_the_budget(shape, lattice):
    """By the processor's clock, with room for a slow one."""
    spins = thermal(2_000_000 // (shape[0] * shape[1]), shape, **lattice)
    for warming_up in (thermal(1, (3, 213)), thermal(1, (30, 30))):
        affordable_paths(warming_up, THRESHOLDS, 1)
    start = time.process_time()
    affordable_paths(spins, THRESHOLDS, 0.05, workers=1)
    assert time.process_time() - start < 1


def test_a_frame_that_is_far_too_large_is_not_begun(monkeypatch):
    monkeypatch.setattr(bounds, "advance", None)
    spins = xt.Spins(np.zeros((1, 1024, 1024)))
    assert affordable_paths(spins, THRESHOLDS, 15)[1]["radius"].shape == (0, 128)


def test_hours_of_exact_diameters_are_announced(monkeypatch, caplog):
    monkeypatch.setattr(bounds, "advance", lambda *_: (10**6, 0))
    xt.descriptors(xt.Spins(np.zeros((1, 30, 30))))
    assert "minutes" not in caplog.text
    xt.descriptors(xt.Spins(np.zeros((40, 3, 8192))), 2, "radius")
    assert "minutes" in caplog.text
