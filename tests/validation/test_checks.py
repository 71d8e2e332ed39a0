from dataclasses import replace

import numpy as np
import pytest

import xytopo as xt
from tests.fields import check, found, waves
from xytopo import Spins

RNG = np.random.default_rng(0)
ORDERS = {
    "random": RNG.integers(0, 30, 300),
    "sorted": np.sort(RNG.integers(0, 30, 300)),
    "in a row": np.repeat(np.arange(30), 10),
    "in a cycle": np.tile(np.arange(30), 10),
    "one": np.zeros(300, int),
}


def ising(n, seed):
    return Spins(np.pi * np.random.default_rng(seed).integers(0, 2, (n, 8, 8)))


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize(
    "make", [lambda n, seed: Spins(waves(n, seed)), ising], ids=["xy", "ising"]
)
def test_collapsed_variety_is_a_difference_in_any_order(make, order):
    result = xt.compare(make(100, 1), make(30, 2)[ORDERS[order]], diameter_samples=0)
    assert "repeats" in found(result)
    assert not check(result, "repeats").passed
    assert check(result, "repeats", "real").passed


@pytest.mark.parametrize("acceptance", [0.2, 0.9])
def test_a_chain_that_rejects_moves_has_not_collapsed(acceptance):
    states = np.cumsum(np.random.default_rng(1).random(1000) < acceptance)
    result = xt.compare(waves(200, 3), waves(1001, 4)[states], diameter_samples=0)
    assert result.verdict == "consistent"
    assert check(result, "repeats").passed
    assert check(result, "repeats").value == pytest.approx(1 - acceptance, abs=0.04)


def test_an_ising_chain_that_seldom_leaves_its_ground_state_has_not_collapsed():
    def frozen(n, seed):
        return np.where(np.random.default_rng(seed).random((n, 4, 4)) < 0.005, -1, 1)

    stays = np.cumsum(np.random.default_rng(1).random(1500) < 0.3)
    result = xt.compare(frozen(200, 2), frozen(1501, 3)[stays])
    assert result.verdict == "consistent"
    assert all(check(result, name).passed for name in ("repeats", "copies"))


def test_copies_are_found_when_rotated_shifted_and_rounded():
    real, fake = waves(100, 1), waves(50, 2)
    fake[::5] = np.roll(real[:10], (3, 5), axis=(1, 2)).swapaxes(1, 2) + 1.234
    copies = check(xt.compare(real, fake.astype(np.float32)), "copies")
    assert (copies.passed, copies.value) == (False, 0.2)
    assert not check(xt.compare(ising(100, 1), ising(100, 1)[:40]), "copies").passed


def test_very_cold_samples_are_no_repeats():
    (repeats, *_) = xt.analyze(waves(3000, 1, 1e-5, shape=(4, 4)), thresholds=2).checks
    assert (repeats.name, repeats.passed, repeats.value) == ("repeats", True, 0)


def test_vectors_that_are_not_of_unit_length():
    vectors = Spins(waves(40, 2)).vectors
    vectors[:10, 2, 2] *= 0.8
    lengths = check(xt.compare(waves(40, 1), vectors), "lengths")
    assert (lengths.passed, lengths.value) == (False, 0.25)


def test_wrong_defects():
    real = Spins(waves(60, 3, temperature=0.1), defects=np.zeros((60, 8, 8), np.int8))
    fake = replace(real, values=waves(60, 2, temperature=0.1))
    wrong = np.random.default_rng(2).choice(60, 20, replace=False)
    fake.values[wrong, 2:4, 2:4] += np.pi / 2 * np.array([[0, 1], [3, 2]])
    result = xt.compare(real, fake)
    assert check(result, "defects").value == pytest.approx(1 / 3)
    assert check(result, "defects", "real").passed
    assert "defect_error" in found(result)


def test_a_batch_that_recurs_with_noise_has_collapsed():
    noise = np.random.default_rng(0).normal(0, 1e-3, (400, 8, 8))
    result = xt.compare(waves(200, 3), np.tile(waves(40, 2), (10, 1, 1)) + noise, thresholds=4)
    assert "repeats" in found(result)
    assert not check(result, "repeats").passed


@pytest.mark.parametrize("fault", ["byte codes", "cold start"])
def test_spins_with_many_states_do_not_repeat_by_chance(fault):
    frames = waves(5, 1, shape=(16, 16))[ORDERS["random"] % 5]
    if fault == "byte codes":
        frames = np.round(frames * 128 / np.pi) * np.pi / 128
    else:
        frames[0] = 0
    assert not check(xt.analyze(Spins(frames), thresholds=2), "repeats", "").passed
