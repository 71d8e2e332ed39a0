"""How shapes are read when neither layout nor shape is given."""

import numpy as np
import pytest

import xytopo as xt
from tests.io.ensembles import assert_same, cos_sin, refusal, spin_waves


@pytest.mark.parametrize("shape", [(16, 16), (64, 64), (20, 49), (9, 65)])
def test_two_axes_are_one_configuration(shape):
    angles = spin_waves(1, shape, 0.5)
    assert_same(xt.as_spins(angles[0]), angles)


def test_flat_rows_or_one_long_lattice():
    angles = spin_waves(1000, (16, 16), 0.5)
    rows = angles.reshape(1000, 256)
    with refusal("shape=(16, 16) (--shape 16 16)", 'layout="yx" (--layout yx)'):
        xt.as_spins(rows)
    assert_same(xt.as_spins(rows, shape=(16, 16)), angles)
    assert_same(xt.as_spins(rows[0], shape=(16, 16)), angles[:1])
    assert xt.as_spins(rows, layout="yx", periodic=True).lattice == (1000, 256)
    assert xt.as_spins(rows, shape=(1000, 256), periodic=True).lattice == (1000, 256)
    with refusal("(1000, 256)", "rows of 64 values"):
        xt.as_spins(rows, shape=(8, 8))


def test_components_last_are_one_vector_field(angles, rng):
    assert_same(xt.as_spins(3 * cos_sin(angles[0])), angles[:1])
    assert not xt.as_spins(rng.normal(size=(8, 12, 3))).planar


def test_many_tiny_lattices_are_not_taken_for_a_vector_field():
    angles = spin_waves(50, (3, 3), 0.5)
    with refusal('layout="nyx"', 'layout="yxc"'):
        xt.as_spins(angles)
    assert_same(xt.as_spins(angles, layout="nyx"), angles)
    assert_same(xt.as_spins(angles, shape=(3, 3)), angles)


@pytest.mark.parametrize("n", [2, 3])
@pytest.mark.parametrize("temperature", [0, 1e-6, 0.1, 2])
def test_two_or_three_configurations(n, temperature):
    angles = spin_waves(n, (8, 8), temperature)
    assert_same(xt.as_spins(angles), angles)


def test_constant_length_along_the_first_axis_is_asked_about(angles, rng):
    vectors = rng.normal(size=(3, 8, 12))
    for field in (cos_sin(angles[0], 0).astype("f2"), 8e5 * vectors / np.hypot.reduce(vectors)):
        with refusal('layout="cyx" (--layout cyx)', 'layout="nyx"'):
            xt.as_spins(field)
        assert len(xt.as_spins(field, layout="cyx")) == 1
        assert len(xt.as_spins(field, layout="nyx")) == len(field)


@pytest.mark.parametrize("temperature", [0.01, 0.9])
@pytest.mark.parametrize("n", [5, 200])
def test_samples_last_are_asked_about(temperature, n):
    angles = spin_waves(n, (16, 16), temperature) % (2 * np.pi)
    for data in (angles, np.exp(1j * angles), angles / (2 * np.pi)):
        with refusal('layout="yxn" (--layout yxn)'):
            xt.as_spins(np.moveaxis(data, 0, -1))


def test_as_many_samples_as_rows_pass():
    angles = spin_waves(8, (8, 20), 0.5)
    assert_same(xt.as_spins(angles), angles)


def test_four_axes(rng):
    both = rng.normal(size=(5, 3, 8, 3))
    with refusal('layout="ncyx"', 'layout="nyxc"'):
        xt.as_spins(both)
    assert xt.as_spins(both, layout="ncyx").lattice == (8, 3)
    assert xt.as_spins(both, layout="nyxc").lattice == (3, 8)
    with refusal("no axis of 1 to 3 components", "nnyx"):
        xt.as_spins(np.zeros((5, 4, 8, 8)))
    with refusal("4 components"):
        xt.as_spins(np.zeros((5, 4, 8, 8)), layout="ncyx")


def test_flat_rows_of_vectors_are_asked_about():
    rows = cos_sin(spin_waves(100, (16, 16), 0.5)).reshape(100, 256, 2)
    with refusal("--shape 16 16", "--layout yxc"):
        xt.as_spins(rows)
    assert len(xt.as_spins(rows, shape=(16, 16))) == 100
    assert xt.as_spins(cos_sin(spin_waves(1, (100, 256), 0.5)[0])).lattice == (100, 256)


def test_a_scan_has_a_temperature_for_each_of_its_first_axis(tmp_path):
    scan, levels = spin_waves(12, (8, 8), 0.5).reshape(3, 4, 8, 8), [0.2, 0.4, 0.6]
    np.savez(tmp_path / "labelled.npz", spins=scan, temperatures=levels)
    np.save(tmp_path / "flat.npy", scan.reshape(3, 4, 64))
    for spins in (
        xt.as_spins(scan, layout="nnyx", temperature=levels),
        xt.load(tmp_path / "labelled.npz", layout="nnyx"),
        xt.load(tmp_path / "flat.npy", layout="nnyx", shape=(8, 8), temperature=levels),
    ):
        np.testing.assert_array_equal(spins.temperature, np.repeat(levels, 4))
    with refusal("temperature has shape (3,)"):  # either axis could be meant
        xt.as_spins(scan[:, :3], layout="nnyx", temperature=levels)
