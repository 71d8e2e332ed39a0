import numpy as np
import pytest
from scipy import stats

import xytopo as xt
import xytopo_gan as xg
from benchmarks.simulator_validation import wrong_samples
from tests.gan.simulation import naive

PAIR = xg.vortex_pair(8, (1, 2))


def test_saved_samples_have_exactly_the_target_charges(tmp_path):
    assert wrong_samples(100, tmp_path) == (0, 6400)


@pytest.mark.parametrize("method", ["overrelaxation", "metropolis"])
@pytest.mark.parametrize("shape", [(3, 7), (9, 4)])
def test_rectangles_keep_their_charges_and_sector(shape, method):
    defects = xg.vortex_pair(shape, (1, 1))
    angles = xg.simulate(shape, 1.5, 50, defects, seed=0, method=method).angles
    assert (naive.charges(angles) == defects).all()
    assert (naive.sector(angles) == xg.sectors(defects)).all()


@pytest.mark.parametrize("temperature", [0.05, 0.893, 1.2, 2])
@pytest.mark.parametrize("defects", [None, PAIR], ids=["free", "pinned"])
def test_successive_samples_are_independent(temperature, defects):
    spins = xg.simulate(8, temperature, 6000, defects, seed=0)
    follows = np.diff(spins.chain) == 0
    for series in naive.energy(spins.angles), naive.magnetization(spins.angles):
        assert abs(np.corrcoef(series[:-1][follows], series[1:][follows])[0, 1]) < 0.08


def test_each_chains_first_sample_is_in_equilibrium_and_its_own():
    first = naive.energy(xg.simulate(12, 1.1, 960, seed=0, chains=960).angles)
    late = naive.energy(xg.simulate(12, 1.1, 2000, seed=1, burn_in=300, thinning=10).angles)
    assert abs(naive.deviation(first, late)) < 3.5
    # Blocks of 32 chains all start as copies of the pilot's 32.
    assert abs(np.corrcoef(first[:-32], first[32:])[0, 1]) < 0.11


def test_the_global_angle_is_uniform_unless_rotation_is_off():
    def uniformity(rotate):
        spins = xg.simulate(8, 0.05, 500, seed=0, burn_in=5, thinning=1, rotate=rotate)
        direction = np.angle(np.exp(1j * spins.angles).sum(axis=(1, 2)))
        return stats.kstest(direction, stats.uniform(-np.pi, 2 * np.pi).cdf).pvalue

    assert uniformity(True) > 0.01
    assert uniformity(False) < 1e-9


def test_one_seed_gives_one_result_for_any_workers():
    def angles(seed, workers):
        return xg.simulate(8, 0.7, 200, PAIR, seed, chains=100, workers=workers).angles

    assert np.array_equal(angles(3, 1), angles(3, 3))
    assert not np.array_equal(angles(3, 1), angles(4, 1))


def test_a_fresh_seed_is_recorded():
    spins = xg.simulate(4, 0.7, 3)
    assert np.array_equal(
        spins.angles, xg.simulate(4, 0.7, 3, seed=spins.provenance["seed"]).angles
    )
    assert not np.array_equal(spins.angles, xg.simulate(4, 0.7, 3).angles)


def test_labels_and_settings_survive_a_file(tmp_path):
    settings = {"step": 0.5, "burn_in": 7, "thinning": 2}
    xg.simulate(8, 0.7, 8, PAIR, seed=5, chains=3, **settings).save(tmp_path / "a.npz")
    spins = xt.load(tmp_path / "a.npz")
    assert spins.chain.tolist() == [0, 0, 0, 1, 1, 1, 2, 2]
    assert (spins.temperature == 0.7).all() and (spins.defects == PAIR).all()
    assert spins.provenance.items() >= (settings | {"seed": 5, "checked": False}).items()
    assert spins.provenance["sector"] == [[0, 0]]


def test_a_step_set_by_hand_bounds_each_move():
    options = {"method": "metropolis", "step": 0.01, "burn_in": 0, "thinning": 1, "rotate": False}
    moves = np.diff(xg.simulate(4, 1.0, 50, seed=0, chains=1, **options).angles, axis=0)
    assert 0.009 < np.abs(moves).max() <= 0.01 + 1e-6


def test_the_free_model_has_no_target():
    spins = xg.simulate(8, 1.5, 5, seed=0)
    assert spins.defects is None and spins.provenance["sector"] is None
    assert naive.charges(spins.angles).any()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"temperature": 0}, "positive"),
        ({"temperature": -1.0}, "positive"),
        ({"temperature": float("nan")}, "positive"),
        ({"temperature": [0.5, 0.6]}, "positive"),
        ({"temperature": 1e-5, "defects": PAIR}, "below T = 0.001"),
        ({"size": 2}, "from 3"),
        ({"size": 8.5}, "whole number"),
        ({"size": (8, 8, 8)}, "two whole numbers"),
        ({"size": 1025}, "too long"),
        ({"n": 0}, "1 or more"),
        ({"n": 10**13}, "GB"),
        ({"seed": -1}, "seed"),
        ({"size": 9, "defects": PAIR}, "8×8"),
        ({"defects": np.abs(PAIR)}, r"net charge of \+2"),
        ({"sector": (0, 1)}, "free model"),
        ({"defects": PAIR, "sector": (0, 10**30)}, "no state"),
        ({"method": "wolff"}, "method"),
        ({"step": 0}, "step"),
        ({"thinning": 0}, "thinning"),
        ({"burn_in": -1}, "burn_in"),
        ({"chains": 0}, "chains"),
        ({"workers": 0}, "workers"),
    ],
)
def test_refusals(changes, message):
    with pytest.raises(xt.InputError, match=message):
        xg.simulate(**{"size": 8, "temperature": 0.5, "n": 4} | changes)
