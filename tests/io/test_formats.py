"""Each format gives every angle and every charge, whole and in parts."""

import json
import pickle

import h5py
import numpy as np
import pytest
import scipy.io
import tifffile

import xytopo as xt
from tests.io.ensembles import assert_same, cos_sin, refusal, spin_waves
from tests.io.files import ANGLES, assert_right, follow_advice, ovf, skyrmion, write_hdf5
from xytopo.io import formats
from xytopo.io.arrays import load_in_parts
from xytopo.io.formats.stored import Stored

xr = pytest.importorskip("xarray")

LAST = np.moveaxis(ANGLES, 0, -1)
NAMED = xr.DataArray(ANGLES, dims=("time", "y", "x"), name="angle")
COMPLEX = np.exp(1j * LAST.T).copy()


def appended(path):
    for frame in ANGLES:
        tifffile.imwrite(path, frame, append=True)


def netcdf(array, engine, **encoding):
    def write(path):
        pytest.importorskip({"netcdf4": "netCDF4"}.get(engine, engine))
        array.to_netcdf(path, engine=engine, encoding={"angle": encoding})

    return write


PACKED = {"dtype": "i4", "scale_factor": 1e-8, "add_offset": 3.0, "_FillValue": -(2**31)}
BACKWARDS = NAMED.assign_coords(y=np.arange(9.0)).isel(y=slice(None, None, -1))
DEGREES = np.degrees(NAMED).assign_attrs(units="degrees")

WRITERS = {
    "a.npy": lambda p: np.save(p, ANGLES),
    "fortran.npy": lambda p: np.save(p, np.asfortranarray(ANGLES)),
    "a.npz": lambda p: np.savez(p, angles=ANGLES),
    "packed.npz": lambda p: np.savez_compressed(p, x=ANGLES),
    "packed_fortran.npz": lambda p: np.savez_compressed(p, x=np.asfortranarray(ANGLES)),
    "parts.npz": lambda p: np.savez(p, sy=np.sin(ANGLES), sx=np.cos(ANGLES)),
    "own.npz": lambda p: xt.Spins(ANGLES).save(p),
    "a.h5": lambda p: write_hdf5(p, {"run/theta": ANGLES}),
    "a.tif": lambda p: tifffile.imwrite(p, ANGLES),
    "plain.tif": lambda p: tifffile.imwrite(p, ANGLES, metadata=None, byteorder=">"),
    "big.tif": lambda p: tifffile.imwrite(p, ANGLES, bigtiff=True, compression="zlib"),
    "imagej.tif": lambda p: tifffile.imwrite(
        p, ANGLES.astype("f4"), imagej=True, metadata={"axes": "TYX"}
    ),
    "vectors.tif": lambda p: tifffile.imwrite(p, cos_sin(ANGLES), photometric="minisblack"),
    "appended.tif": appended,
    "a.mat": lambda p: scipy.io.savemat(p, {"theta": LAST, "L": 9, "name": "run"}),
    "first.mat": lambda p: scipy.io.savemat(p, {"theta": ANGLES}, do_compression=True),
    "struct.mat": lambda p: scipy.io.savemat(p, {"run": {"psi": np.exp(1j * LAST), "J": 1}}),
    "cells.mat": lambda p: scipy.io.savemat(p, {"c": np.array([*ANGLES, None], object)[:-1]}),
    "v73.mat": lambda p: write_hdf5(p, {"theta": LAST.T}, b"MATLAB 7.3 MAT-file"),
    "a.jld2": lambda p: write_hdf5(
        p, {"z": COMPLEX.view([("re", "f8"), ("im", "f8")])}, b"HDF5-based Julia Data Format"
    ),
    "classic.nc": netcdf(NAMED.transpose("x", "time", "y"), "scipy"),
    "packed.nc": netcdf(NAMED, "scipy", **PACKED),
    "backwards.nc": netcdf(BACKWARDS, "scipy"),
    "four.nc": netcdf(DEGREES.transpose("x", "y", "time"), "netcdf4", zlib=True),
    "four_packed.nc": netcdf(BACKWARDS, "netcdf4", **PACKED),
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_needs_no_option_and_reads_alike_in_parts(tmp_path, name):
    WRITERS[name](path := tmp_path / name)
    spins, parts = xt.load(path), load_in_parts(path)
    assert_right(spins, tolerance=1e-6)
    assert (len(parts), parts.reading, parts.grid) == (5, spins.reading, spins.grid)
    for index in (slice(None), slice(1, 3), 4, [3, 0, 1], slice(None, None, -2)):
        part = pickle.loads(pickle.dumps(parts[index]))
        assert np.array_equal(xt.as_spins(part).values, spins[index].values)


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_that_is_cut_short_is_refused(tmp_path, name):
    WRITERS[name](path := tmp_path / name)
    whole = path.read_bytes()
    for share in (0.001, 0.1, 0.5, 0.7):
        path.write_bytes(whole[: int(share * len(whole))])
        with refusal(name):
            xt.load(path)


def test_one_definition_adds_a_format(tmp_path, monkeypatch):
    def read(path):
        return {"": Stored.of(json.loads(path.read_text()[5:]), dims=("x", "y", "frame"))}

    monkeypatch.setattr(formats, "FORMATS", [formats.Format("Toy", ".toy", b"SPINS", read)])
    (tmp_path / "a.toy").write_text("SPINS" + json.dumps(ANGLES.T.tolist()))
    assert_right(xt.load(tmp_path / "a.toy"))
    assert_right(load_in_parts(tmp_path / "a.toy")[1:].read(), slice(1, None))


@pytest.mark.parametrize("data", ["Text", "Binary 4", "Binary 8"])
@pytest.mark.parametrize("version", [1, 2])
def test_ovf_keeps_its_handedness_and_its_layers_are_samples(tmp_path, version, data):
    layers = np.stack([skyrmion(), np.roll(skyrmion(), 1, axis=1)])
    (path := tmp_path / "m.omf").write_bytes(ovf(8e5 * layers, version, data))
    spins = xt.load(path)
    np.testing.assert_allclose(spins.values, layers, atol=1e-6)
    np.testing.assert_allclose(spins.lengths, 8e5, rtol=1e-6)
    assert "2 layers along z are read as samples" in " ".join(spins.reading)


def test_ovf_with_empty_cells_segments_or_an_irregular_mesh(tmp_path):
    field, path, valid = skyrmion(), tmp_path / "m.ovf", np.ones((10, 15), bool)
    valid[:2, :3] = False
    path.write_bytes(ovf((field * valid[..., None])[None]) * 2)
    assert len(xt.load(path)) == 2 and np.array_equal(xt.load(path).valid, valid)
    y, x = 2e-9 * np.indices(valid.shape)
    points = np.dstack([x, y, 0 * x, field])[valid]
    path.write_bytes(ovf(points, meshtype="irregular", pointcount=len(points), valuedim=3))
    np.testing.assert_allclose(xt.load(path).values[0, valid], field[valid], atol=1e-6)
    path.write_bytes(ovf(field[None, ..., :1], Title="Energy density"))
    with refusal("scalar 'Energy density'"):
        xt.load(path)


def test_ovf_with_a_spacer_or_standing_upright(tmp_path):
    (path := tmp_path / "m.ovf").write_bytes(ovf(np.multiply.outer([1, 0, -1], skyrmion())))
    np.testing.assert_allclose(xt.load(path).values, [skyrmion(), -skyrmion()], atol=1e-6)
    path.write_bytes(ovf(skyrmion()[:, None]))
    np.testing.assert_allclose(follow_advice(path)[0].values[0], skyrmion(), atol=1e-6)


def test_a_mesh_says_which_axis_is_x(tmp_path):
    x, y = np.meshgrid(np.arange(14), np.arange(9)[::-1], indexing="ij")
    u, v = cos_sin(ANGLES[0, ::-1].T, 0)
    scipy.io.savemat(tmp_path / "a.mat", {"X": x, "Y": y, "U": u, "V": v})
    assert_right(xt.load(tmp_path / "a.mat"), slice(1))
    scipy.io.savemat(tmp_path / "a.mat", {"x": x[:, 0], "y": y[0], "theta": ANGLES[:, ::-1].T})
    assert_right(xt.load(tmp_path / "a.mat"))


def test_ovf_labels_and_steps_give_the_order(tmp_path):
    field = skyrmion()[None, ::-1, :, [2, 0, 1]]
    (tmp_path / "m.ovf").write_bytes(ovf(field, valuelabels="m_z m_x m_y", ystepsize=-1e-9))
    np.testing.assert_allclose(xt.load(tmp_path / "m.ovf").values[0], skyrmion(), atol=1e-6)


def test_a_folder_that_mumax_wrote(tmp_path):
    for step in range(3):
        (tmp_path / f"m{step:06}.ovf").write_bytes(ovf(np.roll(skyrmion(), step, 1)[None]))
    for other in ("log.txt", "table.txt", "references.bib", "gui"):
        (tmp_path / other).write_text("# t (s)")
    np.testing.assert_allclose(xt.load(tmp_path).values[2], np.roll(skyrmion(), 2, 1), atol=1e-6)


def test_components_or_spherical_angles_in_arrays_of_their_own(tmp_path):
    mx, my, mz = np.moveaxis(field := skyrmion(), -1, 0)
    scipy.io.savemat(tmp_path / "a.mat", {"Mz": mz, "Mx": mx, "My": my, "energy": mz**2})
    np.savez(tmp_path / "b.npz", phi=np.arctan2(my, mx), theta=np.arccos(mz))
    np.savez(tmp_path / "c.npz", p=mx, q=my, r=mz)
    for name, columns in (("a.mat", None), ("b.npz", None), ("c.npz", "mx=p,my=q,mz=r")):
        np.testing.assert_allclose(
            xt.load(tmp_path / name, columns=columns).values[0], field, atol=1e-7
        )
    assert "Not used: 'energy'" in " ".join(xt.load(tmp_path / "a.mat").reading)


def test_named_axes_coordinates_and_labels_of_xarray():
    assert_right(xt.as_spins(BACKWARDS.T))
    vectors = xr.DataArray(cos_sin(ANGLES, 0), dims=("comp", "sample", "row", "col"))
    assert_right(xt.as_spins(vectors.assign_coords(comp=["x", "y"])[::-1]))
    scan = xr.DataArray(ANGLES[:4].reshape(2, 2, 9, 14), dims=("sample", "T", "y", "x"))
    spins = xt.as_spins(scan.assign_coords(T=[0.7, 0.9]).to_dataset(name="phase"))
    assert_right(spins, slice(4))
    assert spins.temperature.tolist() == [0.7, 0.9, 0.7, 0.9]


@pytest.mark.parametrize("engine", ["scipy", "netcdf4"])
def test_fill_values_are_holes(tmp_path, engine):
    valid = ~np.eye(9, 14, dtype=bool)
    netcdf(NAMED.where(valid), engine, **PACKED)(path := tmp_path / "a.nc")
    with xr.open_dataarray(path) as opened:
        for spins in (xt.load(path), xt.as_spins(opened)):
            assert np.array_equal(spins.valid, valid)
            np.testing.assert_allclose(spins.angles[:, valid], ANGLES[:, valid], atol=1e-7)


def test_channels_and_colours_of_a_tiff_are_asked_about(tmp_path):
    both = np.stack([ANGLES[0], np.full((9, 14), 0.8)]).astype("f4")
    tifffile.imwrite(tmp_path / "a.tif", both, imagej=True, metadata={"axes": "CYX"})
    with refusal("layout"):
        xt.load(tmp_path / "a.tif")
    tifffile.imwrite(tmp_path / "b.tif", np.full((9, 14, 3), 7, np.uint8), photometric="rgb")
    with refusal("colour picture"):
        xt.load(tmp_path / "b.tif")
    tifffile.imwrite(tmp_path / "c.tif", wide := spin_waves(1, (20, 64), 0.5)[0])
    assert_same(xt.load(tmp_path / "c.tif"), wide[None])  # an image is never flat rows


def test_ubermag_names_its_axes(tmp_path):
    write_hdf5(path := tmp_path / "m.h5", {"field/array": skyrmion().swapaxes(0, 1)[:, :, None]})
    np.testing.assert_allclose(follow_advice(path)[0].values[0], skyrmion())
    with h5py.File(path, "a") as file:
        file.attrs["type"] = "discretisedfield.Field"
        file.create_group("field/mesh/region").attrs["dims"] = ["x", "y", "z"]
    np.testing.assert_allclose(xt.load(path).values[0], skyrmion())


def test_hdf5_links(tmp_path):
    write_hdf5(tmp_path / "other.h5", {"theta": ANGLES})
    with h5py.File(path := tmp_path / "a.h5", "w") as file:
        file["raw/a"] = ANGLES
        file["soft"], file["z"], file["raw/up"] = h5py.SoftLink("/raw/a"), file["raw/a"], file
    for key in (None, "soft", "z", "raw/a"):
        assert_right(xt.load(path, key=key))
    write_hdf5(path, {"spins": h5py.ExternalLink("other.h5", "theta")})
    assert_right(xt.load(path))
    (tmp_path / "other.h5").unlink()
    with refusal("link to something that is missing"):
        xt.load(path)


def test_hdf5_that_would_read_as_zeros(tmp_path):
    write_hdf5(tmp_path / "source.h5", {"theta": ANGLES})
    layout = h5py.VirtualLayout(ANGLES.shape, float)
    layout[:] = h5py.VirtualSource("source.h5", "theta", ANGLES.shape)
    with h5py.File(path := tmp_path / "a.h5", "w") as file:
        file.create_virtual_dataset("spins", layout)
    assert_right(xt.load(path))
    (tmp_path / "source.h5").unlink()
    with refusal("virtual data set", "source.h5 is missing"):
        xt.load(path)
    with h5py.File(path, "w") as file:
        file.create_dataset("spins", (10, 9, 14), float, chunks=(1, 9, 14))[:5] = ANGLES
    with refusal("only 50%", "written"):
        xt.load(path)


def test_a_missing_plugin_or_too_little_memory_is_not_called_damage(tmp_path, monkeypatch):
    with h5py.File(path := tmp_path / "a.h5", "w") as file:
        settings = {"chunks": ANGLES.shape, "compression": 499, "allow_unknown_filter": True}
        dataset = file.create_dataset("spins", ANGLES.shape, float, **settings)
        dataset.id.write_direct_chunk((0, 0, 0), b"packed")
    with refusal("plugin 499", "hdf5plugin"):
        xt.load(path)

    def exhausted(*_):
        raise MemoryError

    write_hdf5(path, {"spins": ANGLES})
    monkeypatch.setattr(h5py.Dataset, "__getitem__", exhausted)
    with refusal("does not fit into memory"):
        xt.load(path)


def test_the_shared_files_are_right_or_refused(shared_data):
    columns = {
        "ising_label_column.csv": {"temperature": 0},
        "sites_density_and_vector.dat": "x=0,y=1,mx=3,my=4",
        "sites_extra_columns.csv": "x=0,y=1,angle=5",
    }
    folder = shared_data / "awkward"
    for name, case in json.loads((folder / "expected.json").read_text()).items():
        listed = case.get("options", {}) | {"columns": columns.get(name)}
        for options in ({}, listed):
            try:
                spins = xt.load(folder / name, **options)
            except xt.InputError:
                assert options is not listed or case.get("may_be_refused"), name
                continue
            found = xt.observables(spins.replace(temperature=None)).iloc[0]
            for quantity in case.keys() & {"energy", "skyrmion_number"}:
                assert found[quantity] == pytest.approx(case[quantity], abs=1e-4), name
            if case.keys() & {"defects", "half_defects"}:
                charges = xt.winding_numbers(spins)[0]
                assert charges[7, 6] > 0 and np.count_nonzero(charges) == 2, name


def test_real_micromagnetic_files(shared_data):
    folder = shared_data / "ovf"
    found = {path.name: xt.load(path, periodic=True) for path in folder.glob("*.*")}
    assert xt.observables(found["skyrmion.omf"]).energy[0] == pytest.approx(-1.93163, abs=1e-5)
    assert found["mumax-txt-linux.ovf"].values.shape == (4, 12, 24, 3)
    assert found["hdf5-file.hdf5"].values.shape == (5, 5, 10, 3)
    np.testing.assert_allclose(found["oommf-ovf1-bin4.omf"].lengths, 1261566.26, rtol=1e-6)
    text, binary = (found[f"oommf-ovf2-{kind}.omf"].values for kind in ("txt", "bin8"))
    np.testing.assert_allclose(text, binary, atol=1e-9)
