"""Other people's binary files, folders and globs."""

import io
import pickle
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest

import xytopo as xt
from tests.io.ensembles import asks, assert_same, refusal
from tests.io.files import write_hdf5


def write_npz(path, arrays):
    np.savez_compressed(path, **arrays)


def write_pt(path, arrays):
    torch = pytest.importorskip("torch")
    torch.save({name: torch.tensor(np.asarray(array)) for name, array in arrays.items()}, path)


@pytest.fixture(
    params=[(".npz", write_npz), (".h5", write_hdf5), (".pt", write_pt)], ids=["npz", "h5", "pt"]
)
def archive(request, tmp_path):
    suffix, write = request.param

    def make(**arrays):
        write(path := tmp_path / f"data{suffix}", arrays)
        return path

    return make


def test_npy(tmp_path, angles):
    np.save(tmp_path / "a.npy", np.asfortranarray(angles))
    assert_same(xt.load(tmp_path / "a.npy"), angles)
    assert_same(xt.as_spins(str(tmp_path / "a.npy")), angles)


def test_the_only_lattices_are_found_under_any_key(archive, angles):
    others = {"energy": np.ones((6, 1)), "defects": np.arange(6), "lengths": [8, 12], "L": 8}
    for key in ("theta", "chain", "valid", "config", "z"):
        spins = xt.load(archive(**{key: angles}, **others))
        assert_same(spins, angles)
        assert spins.defects is None and repr(key) in " ".join(spins.reading)


def test_several_candidates_need_a_key(archive, angles):
    path = archive(train=angles, valid=angles[:4])
    with refusal(path, 'key="train" (--key train)', "'valid' (4, 8, 12)"):
        xt.load(path)
    assert_same(xt.load(path, key="valid"), angles[:4])
    assert_same(xt.load(path, key="train"), angles)
    with refusal("no array 'test'", "'train'"):
        xt.load(path, key="test")
    with refusal("no array looks like spins"):
        xt.load(archive(a=[1.0], b=[2.0]))


@pytest.mark.parametrize(
    "label", [{"temperature": 0.5}, {"T": [0.5] * 6}, {"temperatures": [0.5]}, {"beta": 2}]
)
def test_temperatures(archive, angles, label):
    assert xt.load(archive(spins=angles, **label)).temperature.tolist() == [0.5] * 6


def test_stored_labels_are_checked_and_the_stored_lattice_yields(archive, angles):
    for label, phrase in (({"T": [1, 2]}, "6 samples"), ({"beta": 0}, "finite"), ({"T": -1}, "0")):
        with refusal("temperature", phrase):
            xt.load(archive(spins=angles, **label))
    path = archive(spins=angles, periodic=[True, False], valid=~np.eye(8, 12, dtype=bool))
    assert (xt.load(path).periodic, xt.load(path).n_sites) == ((True, False), 88)
    assert xt.load(path, periodic=False).periodic == (False, False)
    assert np.array_equal(xt.load(path, layout="nxy").valid, ~np.eye(12, 8, dtype=bool))


def test_hdf5_groups_and_attributes(tmp_path, angles):
    with h5py.File(path := tmp_path / "runs.hdf5", "w") as file:
        file["cold/theta"], file["hot/theta"], file["symmetry"] = angles, angles[:4], "nematic"
        file["cold"].attrs["T"], file["hot/theta"].attrs["beta"] = 0.1, 0.5
    cold, hot = (xt.load(path, key=f"/{name}/theta") for name in ("cold", "hot"))
    assert (cold.temperature[0], hot.temperature[0], hot.symmetry) == (0.1, 2, "nematic")


def test_torch_files_of_a_tensor_or_a_list(tmp_path, angles):
    torch = pytest.importorskip("torch")
    tensor = torch.tensor(angles, requires_grad=True)
    for content in (tensor, list(tensor), {"run": {"x": tensor, "name": "a"}, "step": 3}):
        torch.save(content, tmp_path / "a.pt")
        assert_same(xt.load(tmp_path / "a.pt"), angles)


def test_folders_globs_and_lists_keep_the_natural_order(tmp_path, angles):
    files = [tmp_path / f"step{number}.dat" for number in (1, 2, 9, 10, 11, 100)]
    for file, frame in zip(files, angles, strict=True):
        np.savetxt(file, frame)
    for other in ("README", ".DS_Store", "report.html", "mask.txt"):
        (tmp_path / other).write_text("1 2 3")
    for paths in (tmp_path, f"{tmp_path}/step*.dat", files):
        assert_same(xt.load(paths), angles)
    xt.load(tmp_path).save(tmp_path / "all.npz")
    with refusal("several kinds of file", "*.npz"):
        xt.load(tmp_path)


def test_a_folder_is_judged_as_a_whole_and_names_its_bad_file(tmp_path, angles):
    for index, frame in enumerate(angles):
        np.save(tmp_path / f"{index}.npy", frame / (2 * np.pi))
    with refusal(tmp_path, 'units="turns"'):
        xt.load(tmp_path)
    np.save(tmp_path / "3.npy", np.full((8, 12), np.nan))
    with refusal("3.npy: sample 0"):
        xt.load(tmp_path, units="turns")
    np.save(tmp_path / "3.npy", angles[0, :7])
    with refusal("3.npy", "(7, 12)", "(8, 12)"):
        xt.load(tmp_path)


def test_files_with_labels_are_joined(tmp_path, angles):
    np.savez(tmp_path / "a.npz", x=angles[:4], T=0.5)
    np.savez(tmp_path / "b.npz", y=angles[4:])
    with refusal("b.npz has none"):
        xt.load(tmp_path)
    spins = xt.load(tmp_path, temperature=0.5, chain=range(6))
    assert_same(spins, angles)
    assert spins.chain.tolist() == list(range(6))


def test_a_name_with_glob_characters_is_a_name(tmp_path, angles):
    np.save(path := tmp_path / "T[0.5] <b>a&b*.npy", angles)
    assert xt.load(path).source == str(path)


class Trap:
    """Unpickling this writes a file."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_nothing_is_unpickled(tmp_path, angles):
    torch = pytest.importorskip("torch")
    trap = Trap(tmp_path / "sprung")
    (tmp_path / "a.pkl").write_bytes(pickle.dumps(trap, protocol=0))
    (tmp_path / "b.npy").write_bytes(pickle.dumps(trap))
    np.save(tmp_path / "c.npy", np.array([trap]))
    np.savez(tmp_path / "d.npz", data=np.array([trap]), T=1)
    torch.save({"spins": trap}, tmp_path / "e.pt")
    for path in list(tmp_path.iterdir()):
        with refusal(path.name, "np.save"):
            xt.load(path)
    np.savez(tmp_path / "f.npz", theta=angles, settings=np.array([trap]))
    assert_same(xt.load(tmp_path / "f.npz"), angles)
    assert not trap.path.exists()


def test_truncated_files(archive, tmp_path, angles):
    np.save(tmp_path / "a.npy", angles)
    for path in (archive(spins=angles), tmp_path / "a.npy"):
        whole = path.read_bytes()
        for size in (9, 100, len(whole) // 2, len(whole) - 8):
            path.write_bytes(whole[:size])
            with refusal(path.name, "truncated"):
                xt.load(path)


def test_a_flipped_byte_in_an_npz(tmp_path, angles):
    xt.as_spins(angles).save(path := tmp_path / "a.npz")
    damaged = bytearray(path.read_bytes())
    damaged[2000] ^= 1
    path.write_bytes(damaged)
    with refusal("damaged"):
        xt.load(path)


@pytest.mark.parametrize("suffix", [".npz", ".npy", ".h5", ".pt", ".txt"])
def test_empty_missing_and_wrongly_named_files(tmp_path, suffix):
    path = tmp_path / f"spins{suffix}"
    with refusal(path, "no such file"):
        xt.load(path)
    with refusal("no data files"):
        xt.load(tmp_path)
    path.touch()
    with refusal(path, "empty"):
        xt.load(path)
    path.write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR")
    with refusal(path, "this is not"):
        xt.load(path)


def test_what_a_header_claims_is_checked_before_reading(tmp_path):
    header = io.BytesIO()
    claim = {"descr": "<f8", "fortran_order": False, "shape": (10**9, 64, 64)}
    np.lib.format.write_array_header_1_0(header, claim)
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as file:
        file.writestr("spins.npy", header.getvalue())
    with refusal("truncated", "32,768,000,000,000 bytes"):
        xt.load(tmp_path / "a.npz")
    for shape, phrase in (((10**9, 64, 64), "GB of memory"), ((9000, 9000), "limit of 8192")):
        with h5py.File(tmp_path / "a.h5", "w") as file:
            file.create_dataset("spins", shape, "f8", chunks=True)
        with refusal("a.h5", phrase):
            xt.load(tmp_path / "a.h5")


def test_published_text_files_load_unasked(shared_data):
    spins = xt.load(shared_data / "xy-cluster-runs" / "text")
    (row,) = xt.observables(spins).itertuples()
    assert spins.values.shape == (15, 16, 16)
    assert (row.energy, row.magnetization) == pytest.approx((-1.45118, 0.71884), abs=5e-6)


def test_published_arrays_load_unasked(shared_data):
    ising = xt.load(shared_data / "ising-4x4.npy")
    assert np.array_equal(np.cos(ising.angles), np.load(shared_data / "ising-4x4.npy"))
    runs = xt.load(shared_data / "xy-cluster-runs" / "runs-*.npz")
    assert len(runs) == 1515 and len(np.unique(runs.temperature)) == 101
    assert sum(asks(frame) for frame in runs.angles) <= 5  # 1 torus in 1000 looks open
