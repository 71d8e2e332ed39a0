import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import xytopo as xt
from tests.physics import naive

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
