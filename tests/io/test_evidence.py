"""Ambiguous values are asked about, and ordinary ones never are."""

import numpy as np
import pytest

import xytopo as xt
import xytopo_gan as xg
from tests.io.ensembles import asks, assert_same, cos_sin, refusal, spin_waves, vortex

TURN = 2 * np.pi
TEMPERATURES = [1e-4, 0.01, 0.3, 0.9, 50]


def centred(angles):
    """The same physics, with each magnetization along x: the narrowest range of values."""
    spins = np.exp(1j * angles)
    return np.angle(spins / spins.sum(axis=(1, 2), keepdims=True))


@pytest.mark.parametrize("temperature", TEMPERATURES)
@pytest.mark.parametrize(
    ("scale", "start", "phrase", "answer", "default"),
    [
        (1, 0, 'units="turns" (--units turns)', {"units": "turns"}, {"units": "radians"}),
        (1, -0.5, 'units="turns"', {"units": "turns"}, {"units": "radians"}),
        (360, 0, 'units="degrees" (--units degrees)', {"units": "degrees"}, {"units": "radians"}),
        (360, -180, 'units="degrees"', {"units": "degrees"}, {"units": "radians"}),
        (np.pi, 0, "--symmetry nematic", {"symmetry": "nematic"}, {"symmetry": "polar"}),
        (np.pi, -np.pi / 2, 'symmetry="nematic"', {"symmetry": "nematic"}, {"symmetry": "polar"}),
    ],
)
def test_other_periods_are_asked_about(temperature, scale, start, phrase, answer, default):
    values = spin_waves(300, (12, 12), temperature) / TURN % 1 * scale + start
    with refusal(phrase):
        xt.as_spins(values)
    assert_same(xt.as_spins(values, **answer), values * (TURN / scale if "units" in answer else 1))
    assert_same(xt.as_spins(values, **default), values)


def test_one_frame_of_degrees_that_never_wraps():
    frame = np.degrees(centred(spin_waves(1, (16, 16), 0.2)))[0]
    for offset in (0, 200):
        with refusal('units="degrees"'):
            xt.as_spins(frame + offset)


def test_one_branch_cut_in_a_large_smooth_frame_is_found():
    half_defect = vortex(1024, 0.5) % np.pi
    with refusal('symmetry="nematic"'):
        xt.as_spins(half_defect, periodic=False)
    with refusal('units="turns"'):
        xt.as_spins(half_defect / TURN, symmetry="nematic", periodic=False)


@pytest.mark.parametrize(("states", "hint"), [(2, "=2"), (6, "=6"), (256, "=256"), (360, '="deg')])
@pytest.mark.parametrize("dtype", [int, float])
def test_whole_numbers_have_no_evident_unit(rng, states, hint, dtype):
    with refusal("no evident unit", f"units{hint}"):
        xt.as_spins(rng.integers(0, states, (20, 12, 12)).astype(dtype))


def test_a_smooth_frame_is_not_a_torus(rng):
    field = vortex(32) + rng.normal(0, 0.1, (32, 32))
    disc = np.hypot(*np.mgrid[:32, :32] - 15.5) > 4
    tilted = np.dstack([cos_sin(field), np.full((32, 32), 0.5)])
    for data, valid in ((field, None), (field, disc), (tilted, None)):
        with refusal("wrap-around", "periodic=False (--open)", "(--periodic)"):
            xt.as_spins(data, valid=valid)
        assert xt.as_spins(data, valid=valid, periodic=True).periodic == (True, True)


@pytest.mark.parametrize(
    ("periodic", "phrase"),
    [((False, False), "--open"), ((True, False), "--cylinder y"), ((False, True), "--cylinder x")],
)
def test_a_thermal_ensemble_with_open_edges_is_not_a_torus(periodic, phrase):
    angles = spin_waves(200, (16, 16), 0.5, periodic)
    with refusal(phrase):
        xt.as_spins(angles)
    assert xt.as_spins(angles[0]).periodic == (True, True)


@pytest.mark.parametrize("size", [4, 8, 16])
@pytest.mark.parametrize("temperature", [1e-4, 0.01, 0.05, 0.3, 0.9, 2, 100])
def test_simulated_ensembles_and_their_frames_pass(size, temperature, rng):
    angles = xg.simulate(size, temperature, 60, seed=1, workers=1).angles
    for values in (angles % TURN, centred(angles), centred(angles) + 0.5):
        assert_same(xt.as_spins(values), values)
        assert sum(map(asks, values)) <= 1  # 1 torus in 1000 looks open
    assert_same(xt.as_spins(angles + TURN * rng.integers(-3, 4, angles.shape)), angles)


@pytest.mark.parametrize(("size", "distance"), [(8, 1), (8, 4), (16, 1), (16, 3), (16, 8)])
@pytest.mark.parametrize("temperature", [1e-3, 0.1, 0.8])
def test_pinned_pairs_pass_wherever_they_lie(size, distance, temperature):
    pair = xg.vortex_pair(size, (0, distance))
    angles = centred(xg.simulate(size, temperature, 100, pair, seed=1, workers=1).angles)
    moved = [np.roll(angles, shift, axis=1) for shift in range(size)]
    for values in moved:
        assert_same(xt.as_spins(values), values)
    # One thermal frame may be asked about, with its pair right on the seam.
    for frames in ([each[:1] for each in moved], [each[:1].repeat(5, axis=0) for each in moved]):
        assert sum(map(asks, frames)) <= (temperature > 0.01)


def test_hot_radians_a_little_beyond_a_turn_pass(rng):
    angles = rng.uniform(0, TURN, (2, 48, 48)) + rng.normal(0, 0.1, (2, 48, 48))
    assert_same(xt.as_spins(angles), angles)


def test_ideal_fields_pass(rng):
    x = np.tile(np.arange(16), (16, 1))
    wall, spiral = np.where(x < 8, 0, np.pi), TURN * x / 16
    ising = np.pi * rng.integers(0, 2, (16, 16))
    clock = np.pi / 2 * rng.integers(0, 3, (16, 16))
    for field in (np.zeros((16, 16), int), np.full((16, 16), 0.3), wall, spiral, ising, clock):
        assert_same(xt.as_spins(field), field[None])


def test_single_crops_are_asked_about_and_single_tori_are_not():
    large = spin_waves(8, (128, 128), 0.6)
    for side, share in ((16, 0.45), (32, 0.8)):
        crops = large.reshape(8, -1, side, 128 // side, side).swapaxes(2, 3).reshape(-1, side, side)
        assert np.mean([asks(crop) for crop in crops]) > share
        assert sum(map(asks, spin_waves(1000, (side, side), 0.6))) <= 4


@pytest.mark.parametrize("temperature", [1e-3, 0.5])
def test_the_short_way_for_small_arrays_reads_as_the_long_one(temperature):
    angles = spin_waves(40, (8, 8), temperature) % TURN
    for scale in (1, 1 / TURN, 0.5, 360 / TURN):
        for periodic in (None, False):
            outcomes = []
            for data in (angles * scale, (angles * scale).tolist()):
                try:
                    spins = xt.as_spins(data, periodic=periodic)
                    outcomes.append((spins.values.tobytes(), spins.grid, spins.reading))
                except xt.InputError as error:
                    outcomes.append(str(error))
            assert outcomes[0] == outcomes[1]
