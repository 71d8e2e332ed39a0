"""HDF5, and what is built on it: netCDF-4, MATLAB 7.3, JLD2 and Ubermag's fields."""

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from xytopo.core.errors import InputError
from xytopo.io.formats.netcdf import attributes, unpacked
from xytopo.io.formats.stored import Arrays, Block, Stored, undamaged

#: Where MATLAB and Julia keep what their variables refer to.
_INTERNAL = ("#refs#", "#subsystem#", "_types", "_refs", "_creator")

_COMPLEX = {("real", "imag"), ("re", "im"), ("r", "i"), ("real", "imaginary"), ("re_", "im_")}


def read(path: Path) -> Arrays:
    """The data sets and the attributes, under each name that a link gives them."""
    import h5py

    with h5py.File(path, "r") as file:
        arrays = dict(_walk(path, file, "", Counter()))
        if str(file.attrs.get("type")) == "discretisedfield.Field":
            dims = (*file["field/mesh/region"].attrs["dims"], "component")
            arrays["field/array"] = replace(arrays["field/array"], dims=dims, holes=True)
    return {name: replace(stored, format="HDF5") for name, stored in arrays.items()}


def read_column_major(path: Path) -> Arrays:
    """The arrays with their axes as MATLAB or Julia shows them, which is the reverse of HDF5's."""
    return {
        name: replace(stored.transposed(), column_major=True, format="")
        for name, stored in read(path).items()
    }


def _walk(path: Path, item: Any, name: str, seen: Counter) -> Iterator[tuple[str, Stored]]:
    import h5py

    seen[item.id] += 1
    again, notes = seen[item.id] > 1, {}
    for key in item.attrs:
        with suppress(OSError, TypeError):  # of a type that NumPy lacks
            notes[key] = item.attrs[key]
    yield from attributes(name, notes).items()
    members = []
    if isinstance(item, h5py.Group):
        members = [(key, item.get(key)) for key in item if key not in _INTERNAL]
    elif isinstance(item, h5py.Dataset) and item.shape is not None:
        if h5py.check_ref_dtype(item.dtype) and item.size < 2**20:  # a cell array, or Julia's list
            members = [(i, item.file[to]) for i, to in enumerate(np.ravel(item[()])) if to]
        else:
            stored = _describe(path, item, notes)
            yield name, replace(stored, aside=again or ("CLASS" in notes and item.is_scale))
    for key, member in members if seen[item.id] <= 3 else []:  # links may run in circles
        inner = f"{name}/{key}".lstrip("/")
        if member is None:
            yield inner, Stored((), np.dtype(float), partial(_broken_link, inner))
        else:
            yield from _walk(path, member, inner, seen)


def _describe(path: Path, dataset: Any, notes: dict[str, Any]) -> Stored:
    import h5py

    if h5py.check_string_dtype(dataset.dtype) and dataset.size <= 3:
        return Stored.of(np.array(dataset.asstr(errors="replace")[()], str))
    if notes.get("MATLAB_class") == b"char" and dataset.size < 2**16:
        return Stored.of("".join(map(chr, np.ravel(dataset[()]))))
    place = (Path(dataset.file.filename), dataset.name)  # an external link leads to another file
    is_complex = tuple(part.lower() for part in dataset.dtype.names or ()) in _COMPLEX
    dims: tuple[str, ...] = ()
    if {"DIMENSION_LIST", "DIMENSION_LABELS"} & notes.keys():
        dims = tuple(d.label or (d[0].name.split("/")[-1] if d else "") for d in dataset.dims)
    dtype = np.dtype(complex) if is_complex else dataset.dtype
    stored = Stored(dataset.shape, dtype, partial(_fetch, *place), dims)
    stored = unpacked(stored, notes, dataset.fillvalue if dtype.kind == "f" else None)
    return stored if stored.holes else replace(stored, verify=partial(_check_written, *place))


def _fetch(path: Path, name: str, block: Block) -> np.ndarray:
    import h5py

    with h5py.File(path, "r") as file:
        dataset = file[name]
        _check_filters(dataset)
        if dataset.is_virtual:
            _check_sources(path, dataset)
        array = dataset[block]
    if tuple(part.lower() for part in array.dtype.names or ()) not in _COMPLEX:
        return array
    return array.astype([(part, float) for part in array.dtype.names], copy=False).view(complex)


def _check_filters(dataset: Any) -> None:
    from h5py import h5z

    settings = dataset.id.get_create_plist()
    for code, _, _, name in map(settings.get_filter, range(settings.get_nfilters())):
        if not h5z.filter_avail(code):
            with suppress(ImportError):
                import hdf5plugin  # noqa: F401
        if not h5z.filter_avail(code):
            raise InputError(
                f"{dataset.name} is compressed with the HDF5 plugin {code} {name.decode()[:40]!r}, "
                "which is missing: pip install hdf5plugin, or write the file with gzip"
            )


def _check_sources(path: Path, dataset: Any) -> None:
    """HDF5 gives zeros for the part of a virtual data set that it cannot find."""
    import h5py

    for file, name in {(each.file_name, each.dset_name) for each in dataset.virtual_sources()}:
        beside = path.parent / Path(file).name
        for source in [path] if file == "." else [path.parent / file, beside, Path(file)]:
            with suppress(OSError), h5py.File(source, "r") as opened:
                if name in opened:
                    break
        else:
            raise InputError(
                f"{dataset.name} is a virtual data set, and its source {name!r} in {file} is "
                "missing: put that file beside this one"
            )


def _check_written(path: Path, name: str) -> None:
    """HDF5 also gives zeros where a run stopped before it had filled its data set."""
    import h5py

    with undamaged(), h5py.File(path, "r") as file:
        dataset = file[name]
        if dataset.chunks:
            counts = (
                -(-side // part) for side, part in zip(dataset.shape, dataset.chunks, strict=True)
            )
            written = dataset.id.get_num_chunks() / math.prod(counts)
        else:
            written = dataset.is_virtual or dataset.id.get_storage_size() > 0
    if written < 1:
        raise InputError(
            f"only {math.floor(100 * written)}% of {name} were ever written, and the rest would "
            "read as zeros: save the finished samples to a file of their own"
        )


def _broken_link(name: str, block: Block) -> np.ndarray:
    raise InputError(f"{name} is a link to something that is missing: put its file beside this one")
