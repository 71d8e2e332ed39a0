"""The containers of other libraries that name their axes or their columns."""

from dataclasses import replace
from typing import Any

import numpy as np

from xytopo.io.formats.netcdf import attributes, unpacked
from xytopo.io.formats.stored import Arrays, Stored, Table
from xytopo.io.names import role_of


def from_xarray(data: Any) -> Arrays:
    """The arrays of a ``DataArray`` or a ``Dataset``, with their coordinates and attributes."""
    if hasattr(data, "data_vars"):  # the axes in one order in every variable
        data = data.transpose(*max((v.dims for v in data.values()), key=len, default=()), ...)
    for dim in (dim for dim in data.dims if dim in data.coords and data.sizes[dim] <= 3):
        roles = [role_of(str(name))[-1:] for name in data[dim].values]
        if sorted(roles) == list("xyz")[: len(roles)]:  # components, in any order
            data = data.isel({dim: np.argsort(roles)})
    variables = dict(data.data_vars) if hasattr(data, "data_vars") else {"spins": data}
    arrays = attributes("", data.attrs)
    for name, each in {**data.coords, **variables}.items():
        values = np.broadcast_to(each.values, each.shape)  # read-only, so it is never changed
        stored = Stored.of(values, dims=tuple(map(str, each.dims)), aside=name not in variables)
        # xarray has put NaN where the file has its fill value.
        holes = bool({"_FillValue", "missing_value"} & each.encoding.keys())
        arrays[str(name)] = unpacked(replace(stored, holes=holes), each.attrs)
    return arrays


def from_frame(frame: Any) -> Arrays:
    """A ``DataFrame`` as a table. A named index counts among the columns."""
    if all(frame.index.names) and not frame.columns.name:
        frame = frame.reset_index()
    names = tuple(name if isinstance(name, str) else "" for name in frame.columns)
    words = tuple(i for i, dtype in enumerate(frame.dtypes) if dtype.kind not in "biufc")
    columns = [frame.iloc[:, i] for i in range(len(names))]
    numbers = [each.factorize()[0] if i in words else each for i, each in enumerate(columns)]
    return {"": Stored.of(1.0 * np.array(numbers, ndmin=2).T, table=Table(names, words))}


def from_dataset(dataset: Any) -> Arrays:
    """An open data set of h5py, which is read only where it is needed."""
    return {"": unpacked(Stored(dataset.shape, dataset.dtype, dataset.__getitem__), dataset.attrs)}


#: The reader of each class, by its module and its name.
CONTAINERS = {
    ("xarray", "DataArray"): from_xarray,
    ("xarray", "Dataset"): from_xarray,
    ("pandas", "DataFrame"): from_frame,
    ("h5py", "Dataset"): from_dataset,
}
