"""The four layouts of the paper's authors, in all of which x comes first."""

import numpy as np
import pytest

import xytopo as xt
from tests.io.ensembles import assert_same, refusal, spin_waves
from tests.io.files import write_hdf5
from xytopo.io.arrays import load_in_parts

ANGLES = spin_waves(6, (8, 8), 6.0)
CHARGES = xt.winding_numbers(xt.Spins(ANGLES))
SPINS, DEFECTS = (a.swapaxes(1, 2).reshape(6, 64).astype(float) for a in (ANGLES, CHARGES))
PARTS = {"1.4142135381698608": slice(2), "2.0": slice(2, 4), "10.0": slice(4, 6)}


def sets(infix="", change=lambda array: array):
    return {"distances": list(map(float, PARTS))} | {
        f"{name}_lattices_{infix}{d}": change(array[part])
        for d, part in PARTS.items()
        for name, array in (("spin", SPINS), ("defects", DEFECTS))
    }


TRAINING = {"spins": SPINS, "defects": DEFECTS, "distances": np.ones(6)}
FILES = {
    "evaluation": sets(),
    "pinned": sets() | sets("zeroth", np.negative),
    "training": TRAINING,
    "pinned training": TRAINING | {"zeroth_spins": -SPINS, "zeroth_defects": -DEFECTS},
    "generated": sets(change=lambda array: np.stack([0 * array, -array, array])),
    "the same names with y first": {"spins": ANGLES, "defects": CHARGES},
}


@pytest.mark.parametrize("layout", FILES)
def test_each_layout_gives_our_signs(tmp_path, layout):
    write_hdf5(path := tmp_path / "a.h5", FILES[layout])
    assert CHARGES.any()
    for spins, part in ((xt.load(path), slice(6)), (load_in_parts(path)[1:5].read(), slice(1, 5))):
        assert_same(spins, ANGLES[part])
        assert np.array_equal(spins.defects, CHARGES[part])


def test_other_sets_and_epochs_can_be_chosen(tmp_path):
    write_hdf5(path := tmp_path / "a.h5", FILES["pinned"])
    assert_same(xt.load(path, key="spin_lattices_2.0"), ANGLES[2:4])
    assert_same(xt.load(path, key="spin_lattices_zeroth*"), -ANGLES)
    write_hdf5(path, FILES["generated"])
    assert "Of 3 epochs the last is read" in " ".join(xt.load(path).reading)
    spins = xt.load(path, key="spin_lattices_2.0", layout="nnxy")
    assert_same(spins, np.concatenate([0 * ANGLES[2:4], -ANGLES[2:4], ANGLES[2:4]]))
    assert np.array_equal(spins.defects[4:], CHARGES[2:4])


def test_a_stated_temperature_overrules_theirs_alone(tmp_path):
    write_hdf5(path := tmp_path / "a.h5", TRAINING | {"temperatures": np.full(6, 8.0)})
    assert (xt.load(path).temperature[0], xt.load(path, temperature=0.8).temperature[0]) == (8, 0.8)
    write_hdf5(path, {"spins": ANGLES, "temperatures": np.full(6, 8.0)})
    with refusal("contradicts"):
        xt.load(path, temperature=0.8)
