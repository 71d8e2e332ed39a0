"""The samples follow the Boltzmann distribution."""

import numpy as np
import pytest

import xytopo_gan as xg
from benchmarks import simulator_validation as validation
from tests.gan.simulation import naive

METHODS = ["overrelaxation", "metropolis"]


@pytest.mark.parametrize("size", validation.HASENBUSCH)
def test_hasenbuschs_values(size):
    for check in validation.hasenbusch_checks(size, n=2**21 // size**2):
        assert abs(check.deviation) < 3.5, check


@pytest.mark.parametrize(("distance", "temperature"), validation.PINNED)
def test_the_pinned_table(distance, temperature):
    for check in validation.pinned_checks(distance, temperature, n=6000):
        assert abs(check.deviation) < 3.5, check


def test_a_cluster_algorithm_agrees_at_every_temperature(shared_data):
    deviations = validation.cluster_deviations(shared_data / "xy-cluster-runs", n=200)
    assert deviations.shape == (101, 2)
    assert np.abs(deviations).max() < 4
    assert np.sqrt(np.mean(deviations**2, axis=0)) == pytest.approx([1, 1], abs=0.25)


@pytest.mark.parametrize(
    ("method", "n", "length"),
    [("overrelaxation", 200_000, 3), ("overrelaxation", 20_000, 5), ("metropolis", 10_000, 3)],
)
def test_a_lattice_small_enough_to_integrate(method, n, length):
    energy = naive.energy(xg.simulate((3, length), 1.2, n, seed=0, method=method).angles)
    assert abs(naive.deviation(energy, [naive.exact_energy(length, 1.2)])) < 3.5


@pytest.fixture(scope="module")
def free():
    angles = xg.simulate(3, 2.0, 300_000, seed=0).angles
    return angles, naive.charges(angles), naive.sector(angles)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("defects", "sector"),
    [
        (np.zeros((3, 3)), (0, 0)),
        (np.zeros((3, 3)), (0, 1)),
        (xg.vortex_pair(3, (0, 1), (1, 1)), (0, 0)),
        (xg.vortex_pair(3, (0, 1), (1, 1)), (-1, 0)),
    ],
)
def test_pinned_is_free_given_the_charges_and_the_sector(free, method, defects, sector):
    angles, charges, turns = free
    given = angles[(charges == defects).all(axis=(1, 2)) & (turns == sector).all(axis=1)]
    pinned = xg.simulate(3, 2.0, 4000, defects, seed=1, sector=sector, method=method).angles
    assert len(given) > 50
    assert (naive.sector(pinned) == sector).all()
    for measure in naive.energy, naive.magnetization:
        assert abs(naive.deviation(measure(pinned), measure(given))) < 3.5


def test_both_methods_agree_against_the_wall():
    defects = xg.vortex_pair(5, (1, 2))
    fast, plain = (xg.simulate(5, 0.3, 3000, defects, 0, method=name).angles for name in METHODS)
    assert np.median(np.abs(naive.bonds(fast)).max(axis=(0, 2, 3))) > 2.8
    for measure in naive.energy, naive.magnetization:
        assert abs(naive.deviation(measure(fast), measure(plain))) < 3.5


@pytest.mark.parametrize("temperature", [1e-5, 0.02])
def test_cold_spin_waves_share_the_energy_equally(temperature):
    energy = naive.energy(xg.simulate((6, 9), temperature, 4000, seed=0).angles)
    assert np.mean(energy + 2) == pytest.approx(temperature / 2 * (1 - 1 / 54), rel=0.012)


def test_a_cold_free_strip_winds_as_often_as_its_stiffness_allows():
    turns = naive.sector(xg.simulate((3, 90), 0.2, 3000, seed=0).angles)[:, 1]
    weight = np.exp(-2 * np.pi**2 * (1 - 0.2 / 4) * (3 / 90) / 0.2)
    assert np.mean(turns != 0) == pytest.approx(2 * weight / (1 + 2 * weight), rel=0.2)


def test_sectors_that_tie_are_equally_likely():
    defects = xg.vortex_pair(8, (4, 4))
    turns = naive.sector(xg.simulate(8, 0.5, 1000, defects, seed=0).angles)
    found, counts = np.unique(turns, axis=0, return_counts=True)
    assert list(map(tuple, found)) == xg.sectors(defects)
    assert counts == pytest.approx([250] * 4, abs=50)
