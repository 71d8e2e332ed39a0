"""Reading in parts: the same spins and labels as `load`, in bounded memory."""

import pickle
import tracemalloc

import h5py
import numpy as np
import pytest
import tifffile

import xytopo as xt
from tests.io.ensembles import cos_sin, refusal, spin_waves
from tests.io.files import write_hdf5
from xytopo.io.arrays import load_in_parts
from xytopo.io.npz import save

ANGLES = spin_waves(12, (6, 10), 2.0) % (2 * np.pi)
CHARGES = xt.winding_numbers(xt.Spins(ANGLES))
HOLES = np.where(np.arange(720).reshape(12, 6, 10) == 700, np.nan, ANGLES)

CASES = {
    "labels": (
        {"spins": ANGLES, "defects": CHARGES, "T": np.arange(1, 13), "logq": -ANGLES[:, 0, 0]},
        {},
    ),
    "lengths": ({"m": cos_sin(ANGLES, 1) * np.r_[[1] * 11, 2][:, None, None, None]}, {}),
    "a late hole": ({"a": HOLES}, {"valid": "finite"}),
    "a scan": (
        {"a": ANGLES.reshape(3, 4, 60), "T": [1, 2, 3]},
        {"layout": "nnyx", "shape": (6, 10)},
    ),
    "samples last": ({"a": ANGLES.reshape(12, 60).T.copy()}, {"layout": "xyn", "shape": (10, 6)}),
    "a flat run": ({"a": ANGLES.reshape(-1, 8)}, {"shape": (6, 10), "chain": np.arange(12) // 5}),
    "Ising": ({"a": np.sign(ANGLES - 3).astype("i1")}, {"periodic": False}),
}
WRITERS = {
    "a.npz": lambda path, arrays: np.savez(path, **arrays),
    "packed.npz": lambda path, arrays: np.savez_compressed(path, **arrays),
    "a.h5": write_hdf5,
}


def assert_equal(part, whole):
    assert np.array_equal(part.values, whole.values) and part.grid == whole.grid
    np.testing.assert_equal(dict(part.labels), dict(whole.labels))


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("case", CASES)
def test_parts_equal_the_whole(tmp_path, name, case):
    arrays, options = CASES[case]
    WRITERS[name](path := tmp_path / name, arrays)
    whole, parts = xt.load(path, **options), load_in_parts(path, **options)
    np.testing.assert_equal(dict(parts.labels), dict(whole.labels))
    for index in (slice(5), slice(3, 9), -1, np.array([7, 2, 3])):
        assert_equal(pickle.loads(pickle.dumps(parts[index])).read(), whole[index])
    assert_equal(parts[2:11][4:6].read(), whole[6:8])
    save(parts, tmp_path / "copy.npz")
    assert_equal(xt.load(tmp_path / "copy.npz"), whole)


def test_a_folder_of_text_is_judged_whole_and_not_kept(tmp_path):
    for index, frame in enumerate(ANGLES):
        np.savetxt(tmp_path / f"{index}.txt", frame / (2 * np.pi))
    with refusal('units="turns"'):
        load_in_parts(tmp_path)
    parts = load_in_parts(tmp_path, units="turns", temperature=2)
    assert_equal(parts[9:].read(), xt.load(tmp_path, units="turns", temperature=2)[9:])
    assert len(pickle.dumps(parts)) < ANGLES.nbytes


def test_arrays_and_open_data_sets(tmp_path):
    write_hdf5(tmp_path / "a.h5", {"a": np.degrees(ANGLES)})
    with h5py.File(tmp_path / "a.h5") as file:
        for data in (file["a"], np.degrees(ANGLES)):
            parts = load_in_parts(data, units="degrees")
            for _ in range(2):
                np.testing.assert_allclose(parts[3:].read().angles, ANGLES[3:])


def test_a_changed_or_damaged_file_is_refused(tmp_path):
    xt.Spins(ANGLES).save(path := tmp_path / "a.npz")
    parts, data = load_in_parts(path), bytearray(path.read_bytes())
    data[5000] ^= 1
    path.write_bytes(data + b" ")
    with refusal("a.npz", "has changed"):
        parts[:2].read()
    with refusal("a.npz", "damaged"):
        load_in_parts(path)


@pytest.mark.parametrize("name", ["a.npy", "a.npz", "packed.npz", "a.h5", "a.tif"])
def test_memory_is_that_of_a_part(tmp_path, name):
    ising = np.tile(np.sign(spin_waves(8, (64, 64), 1.0) - 3).astype("i1"), (512, 1, 1))
    writers = {"a.npy": np.save, "a.tif": tifffile.imwrite}
    writers.get(name, lambda path, array: WRITERS[name](path, {"a": array}))(tmp_path / name, ising)
    tracemalloc.start()
    try:
        parts = load_in_parts(tmp_path / name)
        last = parts[-8:]
        assert np.array_equal(np.cos(last.read().angles), ising[-8:])
        assert tracemalloc.get_traced_memory()[1] < ising.nbytes / 2
    finally:
        tracemalloc.stop()
    assert len(pickle.dumps(last)) < 4000
