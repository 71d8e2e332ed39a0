import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import xytopo as xt
import xytopo_gan as xg
from tests.physics import naive
from xytopo.physics.defects import torus_windings

OPEN = (False, False)


@pytest.mark.parametrize("kind", ["polar", "nematic"])
def test_charges_and_distances_equal_the_naive_ones(kind, periodic, masked):
    spins = naive.random_spins(kind, periodic, masked, n=6)
    samples = range(len(spins))
    expected = [naive.winding_numbers(spins, i) for i in samples]
    np.testing.assert_array_equal(xt.winding_numbers(spins), expected)
    distances = [naive.pair_distance(spins, i) for i in samples]
    np.testing.assert_allclose(xt.pair_distance(spins), distances)


@pytest.mark.parametrize(
    ("symmetry", "charge"), [("polar", 1), ("polar", -1), ("nematic", 0.5), ("nematic", -0.5)]
)
def test_an_ideal_defect_is_found_where_it_is(symmetry, charge):
    y, x = np.mgrid[:6, :7]
    spins = xt.Spins(charge * np.arctan2(y - 1.5, x - 4.5)[None], symmetry, OPEN)
    assert xt.defect_positions(spins).to_numpy().tolist() == [[0, 1, 4, charge]]


def test_the_smallest_vortex():
    spins = xt.Spins(np.pi * np.array([[[0, 0.5], [1.5, 1]]]), periodic=OPEN)
    assert xt.winding_numbers(spins).tolist() == [[[1]]]


@pytest.mark.parametrize("core", [1, -1])
def test_a_skyrmion_has_the_charge_of_its_core(core):
    y, x = np.mgrid[:24, :24] - 11.5
    tilt, azimuth = np.pi * np.minimum(np.hypot(y, x) / 9, 1), np.arctan2(y, x)
    field = [np.sin(tilt) * np.cos(azimuth), np.sin(tilt) * np.sin(azimuth), core * np.cos(tilt)]
    spins = xt.Spins(np.stack(field, axis=-1)[None], periodic=OPEN)
    assert xt.winding_numbers(spins).sum() == pytest.approx(core)
    with pytest.raises(xt.InputError, match="point defects"):
        xt.pair_distance(spins)


def test_skyrmion_numbers_on_a_torus_are_integers():
    totals = xt.winding_numbers(naive.random_spins("vector", (True, True), False, n=20)).sum((1, 2))
    np.testing.assert_allclose(totals, totals.round(), atol=1e-9)
    assert totals.round().any()


@given(st.sampled_from([2, 4, 6, 8]), st.integers(0, 1000))
def test_every_encoding_of_a_clock_field_has_the_same_charges(states, seed):
    rng = np.random.default_rng(seed)
    angles = 2 * np.pi / states * rng.integers(states, size=(3, 5, 4))
    charges = xt.winding_numbers(xt.Spins(angles))
    encodings = [
        angles.astype(np.float32).astype(float),
        np.angle(np.exp(1j * angles)),
        angles + 2 * np.pi * rng.integers(-9, 9, angles.shape),
        (angles - 1e-9) % (2 * np.pi),
    ]
    for encoded in encodings:
        np.testing.assert_array_equal(xt.winding_numbers(xt.Spins(encoded)), charges)
    assert not charges.sum(axis=(1, 2)).any()
    assert states > 2 or not charges.any()


def test_three_components_in_one_plane_have_no_skyrmions():
    angles = np.random.default_rng(0).uniform(0, 2 * np.pi, (3, 8, 8))
    field = np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=-1)
    assert not xt.winding_numbers(field).any()


def twisted(wy, wx, shape=(12, 16), noise=0.2):
    y, x = np.indices(shape)
    ramp = 2 * np.pi * (wy * y / shape[0] + wx * x / shape[1])
    return ramp + np.random.default_rng(0).normal(0, noise, (3, *shape))


@pytest.mark.parametrize(("symmetry", "fold"), [("polar", 1), ("nematic", 2)])
def test_a_twist_is_counted_along_each_periodic_axis(symmetry, fold, periodic, masked):
    valid = np.random.default_rng(1).random((12, 16)) > 0.25 if masked else None
    spins = xt.Spins(twisted(-1, 3) / fold, symmetry, periodic, valid)
    assert (torus_windings(spins) == np.multiply((-1, 3), periodic) / fold).all()


def test_a_mask_from_side_to_side_leaves_no_way_around():
    valid = np.ones((12, 16), bool)
    valid[5] = False
    assert (torus_windings(xt.Spins(twisted(1, 2), valid=valid)) == (0, 2)).all()


def test_windings_among_defects_do_not_depend_on_the_origin_and_follow_a_mirror():
    angles = np.random.default_rng(2).uniform(0, 2 * np.pi, (200, 8, 4))
    turns = torus_windings(xt.Spins(angles))
    assert turns.any()
    np.testing.assert_array_equal(torus_windings(xt.Spins(np.roll(angles, (3, 1), (1, 2)))), turns)
    np.testing.assert_array_equal(torus_windings(xt.Spins(angles[:, ::-1])), turns * (-1, 1))


def test_both_sectors_of_least_twist_count_as_untwisted():
    defects = xg.vortex_pair(8, (0, 4))
    states = [xg.ground_state(defects, (wy, 0)) for wy in (-2, -1, 0, 1)]
    assert torus_windings(xt.Spins(np.stack(states)))[:, 0].tolist() == [-1, 0, 0, 1]


def test_ising_spins_do_not_wind():
    angles = np.pi * np.random.default_rng(0).integers(2, size=(20, 6, 6))
    assert not torus_windings(xt.Spins(angles)).any()
