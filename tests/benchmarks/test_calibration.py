"""The calibration is only as good as its samples, its faults and its peers."""

import itertools

import numpy as np
import pytest

from benchmarks.calibration import alterations, peers
from benchmarks.calibration.cases import CASES
from benchmarks.calibration.ensembles import exact, present_bonds
from benchmarks.calibration.sampler import Model, planar_state


@pytest.fixture(autouse=True, scope="module")
def pools(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XYTOPO_POOLS", str(tmp_path_factory.mktemp("pools")))
        yield


@pytest.mark.parametrize("plain", [False, True])
def test_the_sampler_agrees_with_a_sum_over_all_clock_states(plain):
    rng = np.random.default_rng(0)
    couplings = present_bonds((2, 3), (False, True), None) * rng.uniform(0.3, 1.5, (2, 2, 3))

    def energies(angles):
        bonds = (alterations.bonds(angles)[..., 0] * couplings).sum(axis=(1, 2, 3))
        return -bonds - 0.4 * np.cos(angles).sum(axis=(1, 2))

    states = np.array(list(itertools.product(range(5), repeat=6))).reshape(-1, 2, 3)
    levels = energies(2 * np.pi / 5 * states)
    model, start = Model(couplings, states=5, field=0.4), planar_state(np.zeros((1, 2, 3)))
    drawn = energies(model.values(model.run(rng, start, np.ones(1), 20_000, 10, plain))[:, 0])
    assert drawn.mean() == pytest.approx(np.average(levels, weights=np.exp(-levels)), abs=0.06)


def test_three_components_hold_twice_the_heat_of_two():
    for components in 2, 3:
        model, start = Model(np.ones((2, 8, 8)), components), planar_state(np.zeros((1, 8, 8)))
        states = model.run(np.random.default_rng(0), start, np.array([0.05]), 1100, 10)[100:, 0]
        heat = 2 + alterations.energies(model.values(states)).mean()
        assert heat == pytest.approx((components - 1) * 0.05 / 2 * 63 / 64, rel=0.03)


def test_the_sides_of_a_draw_share_their_conditions_and_no_sample():
    real, fake = next(CASES["conditions"].draws(np.random.default_rng(0), 50, trials=1))
    assert np.array_equal(real.temperature, fake.temperature)
    assert len(np.unique([real.angles[:, 0, 0], fake.angles[:, 0, 0]])) == 100


def test_a_trial_calls_compare():
    (outcome,) = CASES["specks"].outcomes(400, 1)
    assert outcome.verdict == "different"


@pytest.mark.parametrize("peer", [peers.mmd, peers.classifier])
def test_a_peer_finds_a_fault_and_passes_exact_samples(peer):
    spins = exact().spins(exact().values(200), np.arange(200))
    board = 0.1 * (np.indices((16, 16)).sum(axis=0) % 2)
    assert peer(spins[::2], spins[1::2].replace(values=spins.angles[1::2] + board), 0) <= 0.01
    halves = CASES["independent"].draws(np.random.default_rng(0), 50, trials=7)
    assert np.median([peer(real, fake, 0) for real, fake in halves]) > 0.15
