"""Reading each format, against the call of its own library, in CPU time."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import scipy.io
import tifffile

import xytopo as xt
import xytopo_gan as xg
from benchmarks.harness import duration, publish
from tests.io.files import ovf, write_hdf5

#: How to write a file, and how its library reads it.
Job = tuple[Callable[[Path], Any], Callable[[Path], np.ndarray]]


def read_hdf5(path: Path) -> np.ndarray:
    with h5py.File(path) as file:
        return file["theta"][()]


def write_netcdf(path: Path, angles: np.ndarray) -> None:
    with scipy.io.netcdf_file(path, "w") as file:
        for name, side in zip(("time", "y", "x"), angles.shape, strict=True):
            file.createDimension(name, side)
        file.createVariable("theta", "f8", ("time", "y", "x"))[:] = angles


def read_netcdf(path: Path) -> np.ndarray:
    with scipy.io.netcdf_file(path, mmap=False) as file:
        return file.variables["theta"][:]


def read_binary_ovf(path: Path) -> np.ndarray:
    """No light library reads all of OVF, so this is NumPy's call on the data alone."""
    with path.open("rb") as stream:
        start = stream.read(4096).index(b"Binary 4\n") + 13
    return np.fromfile(path, "<f4", 3 * 64**3, offset=start).reshape(-1, 3)


def jobs(angles: np.ndarray) -> dict[str, Job]:
    last, few, some = np.moveaxis(angles, 0, -1), angles[:64], angles[:256]
    vectors = np.stack([0.8 * np.cos(few), 0.8 * np.sin(few), 0 * few + 0.6], axis=-1)
    sites = np.c_[np.indices(few.shape).reshape(3, -1)[::-1].T, few.ravel()]
    header: dict[str, Any] = {"header": "x y frame angle", "fmt": "%d %d %d %.8f"}
    return {
        "NumPy, npy.npy": (lambda p: np.save(p, angles), np.load),
        "NumPy, npz.npz": (lambda p: np.savez(p, theta=angles), lambda p: np.load(p)["theta"]),
        "HDF5.h5": (lambda p: write_hdf5(p, {"theta": angles}), read_hdf5),
        "netCDF.nc": (lambda p: write_netcdf(p, angles), read_netcdf),
        "MATLAB 5.mat": (
            lambda p: scipy.io.savemat(p, {"theta": last[..., :256]}, do_compression=True),
            lambda p: scipy.io.loadmat(p)["theta"],
        ),
        "MATLAB 7.3.mat": (
            lambda p: write_hdf5(p, {"theta": last.T}, b"MATLAB 7.3"),
            lambda p: read_hdf5(p).swapaxes(1, 2),
        ),
        "TIFF, float64.tif": (lambda p: tifffile.imwrite(p, angles), tifffile.imread),
        "TIFF, float32.tif": (lambda p: tifffile.imwrite(p, angles.astype("f4")), tifffile.imread),
        "TIFF, deflated.tif": (
            lambda p: tifffile.imwrite(p, some.astype("f4"), compression="zlib"),
            tifffile.imread,
        ),
        "OVF, binary.ovf": (lambda p: p.write_bytes(ovf(vectors)), read_binary_ovf),
        "OVF, text.ovf": (lambda p: p.write_bytes(ovf(vectors, data="Text")), np.loadtxt),
        "Text, rows.txt": (lambda p: np.savetxt(p, few.reshape(64, -1), "%.8f"), np.loadtxt),
        "Text, sites.txt": (lambda p: np.savetxt(p, sites, **header), np.loadtxt),
    }


def as_held(array: np.ndarray) -> np.ndarray:
    """The least that remains to do after the library's call: float64, and vectors of length 1."""
    array = np.ascontiguousarray(array, float)
    return array / np.linalg.norm(array, axis=-1, keepdims=True) if array.shape[-1] == 3 else array


def cpu_times(path: Path, library: Callable[[Path], np.ndarray]) -> np.ndarray:
    """The best times of `load`, of the library's call, and of that call with `as_held`."""
    options: dict[str, Any] = {"shape": (64, 64)} if "rows" in path.name else {}
    calls = [
        lambda: xt.load(path, **options),
        lambda: library(path),
        lambda: as_held(library(path)),
    ]
    times = np.full(3, np.inf)
    for _ in range(5):
        for which, call in enumerate(calls):
            start = time.process_time()
            call()
            times[which] = min(times[which], time.process_time() - start)
    return times


def main() -> None:
    angles = np.tile(xg.simulate(64, 0.7, 32, seed=0, workers=1).angles, (64, 1, 1))
    angles += np.random.default_rng(0).normal(0, 0.01, angles.shape)
    rows = []
    for name, (write, library) in jobs(angles).items():
        with tempfile.TemporaryDirectory() as folder:
            write(path := Path(folder) / name)
            ours, call, converted = cpu_times(path, library)
            row = {
                "File": path.stem,
                "MB": f"{path.stat().st_size / 1e6:.0f}",
                "`load`": duration(ours),
            }
        row["Over the library's call"] = f"{ours / call:.1f}×"
        rows.append(row | {"Over that and the conversion": f"{ours / converted:.1f}×"})
    publish("reading", rows)
