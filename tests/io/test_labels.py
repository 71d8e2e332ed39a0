"""Labels on arrays, and options on spins that have been read already."""

import numpy as np

import xytopo as xt
from tests.io.ensembles import refusal


def test_labels_are_given_once_or_for_each_sample(angles):
    pattern = np.zeros((8, 12))
    pattern[1, 1], pattern[1, 4] = 1, -0.9999999
    spins = xt.as_spins(angles, temperature=0.8, defects=pattern, chain=[0, 0, 0, 1, 1, 1])
    assert spins.temperature.tolist() == [0.8] * 6 and spins.chain.dtype == np.int64
    assert spins.defects.shape == (6, 8, 12) and spins.defects.strides[0] == 0
    assert spins.defects[5, 1, :5].tolist() == [0, 1, 0, 0, -1]
    column = np.arange(1, 7)[:, None]
    assert xt.as_spins(angles, temperature=column).temperature.tolist() == [1, 2, 3, 4, 5, 6]


def test_open_nematic_defects_are_halves_and_one_shorter(angles):
    spins = xt.as_spins(angles, symmetry="nematic", periodic=False, defects=np.full((7, 11), -0.5))
    assert (spins.defects == -0.5).all()
    with refusal("from -2 to 2"):
        xt.as_spins(angles, defects=np.full((8, 12), 255, np.uint8))


def test_spins_pass_through_and_gain_only_missing_labels(angles):
    plain = xt.as_spins(angles)
    assert xt.as_spins(plain) is plain
    labelled = xt.as_spins(plain, temperature=np.float32(0.8), defects=np.zeros((8, 12)))
    assert labelled.values is plain.values and plain.temperature is None
    assert xt.as_spins(labelled, temperature=0.8) is labelled
    with refusal("temperature (0.9) contradicts", "0.8"):
        xt.as_spins(labelled, temperature=0.9)
    with refusal("defects contradicts"):
        xt.as_spins(labelled, defects=np.eye(8, 12))
    with refusal('leave out units="turns"'):
        xt.as_spins(plain, units="turns")


def test_the_lattice_of_spins_can_be_restated(angles):
    first, second = ~np.eye(8, 12, dtype=bool), ~np.eye(8, 12, 2, dtype=bool)
    spins = xt.as_spins(angles, valid=first, defects=np.eye(8, 12))
    opened = xt.as_spins(spins, periodic=(True, False), valid=second)
    assert np.array_equal(opened.defects[0], np.eye(8, 11))
    assert np.array_equal(opened.valid, first & second)  # a hidden site never comes back
    with refusal("defects has shape"):
        xt.as_spins(opened, periodic=True)
