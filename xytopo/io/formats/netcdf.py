"""Classic netCDF, and the conventions that it shares with HDF5 and xarray."""

import io
import os
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from xytopo.io.formats.stored import Arrays, Block, Stored

#: What netCDF leaves in floats that were never written.
_DEFAULT_FILL = 9.969209968386869e36

_PACKING = ("scale_factor", "add_offset", "_FillValue", "missing_value", "_Unsigned")


class _Bounded(io.FileIO):
    """A file that sets aside no more than its size for a read, whatever its header asks for."""

    def read(self, size: int | None = -1) -> bytes:
        return super().read(min(size or 0, os.fstat(self.fileno()).st_size))


def read(path: Path) -> Arrays:
    """The variables and attributes of a classic file. Those of netCDF-4 are HDF5."""
    from scipy.io import netcdf_file

    def describe(name: str, variable: Any) -> Arrays:
        fetch, notes = partial(_fetch, path, name), variable._attributes
        stored = Stored(variable.shape, variable.data.dtype, fetch, dims=variable.dimensions)
        return {name: unpacked(stored, notes, _DEFAULT_FILL), **attributes(name, notes)}

    with _Bounded(path) as stream, netcdf_file(stream, mmap=True) as file:
        found = [describe(name, file.variables[name]) for name in file.variables]
        return attributes("", file._attributes) | {k: v for each in found for k, v in each.items()}


def attributes(owner: str, values: Mapping[Any, Any]) -> Arrays:
    """The attributes that are numbers or text, as arrays below their owner."""
    return {
        f"{owner}/{name}".lstrip("/"): Stored.of(value, aside=True)
        for name, value in values.items()
        if isinstance(value, np.ndarray | np.generic | int | float | str | bytes)
    }


def unpacked(stored: Stored, notes: Mapping[str, Any], fill: float | None = None) -> Stored:
    """An array with the units, the scale and the fill values that its attributes give."""
    units = notes.get("units", notes.get("unit", ""))
    stored = replace(stored, units=units.decode() if isinstance(units, bytes) else str(units))
    packing = {name: notes[name] for name in _PACKING if name in notes}
    if fill == _DEFAULT_FILL and stored.dtype.kind == "f":
        packing.setdefault("_FillValue", fill)
    if not packing or stored.dtype.kind not in "iuf":
        return stored
    fills = np.hstack([packing.get(name, []) for name in ("_FillValue", "missing_value")])
    scale, offset = (float(np.ravel(packing.get(_PACKING[i], 1 - i))[0]) for i in (0, 1))
    unsigned = stored.dtype.kind == "i" and "true" in str(packing.get("_Unsigned")).lower()
    data = partial(_unpack, stored, fills.astype(stored.dtype), scale, offset, unsigned)
    return replace(stored, data=data, dtype=np.dtype(float), holes=stored.holes or len(fills) > 0)


def _unpack(
    stored: Stored, fills: np.ndarray, scale: float, offset: float, unsigned: bool, block: Block
) -> np.ndarray:
    packed = stored.read(block)
    absent = [packed == fill for fill in fills if not np.isnan(fill)]
    values = packed.view(packed.dtype.str.replace("i", "u")) if unsigned else packed
    values = np.require(values, float, "W")
    if (scale, offset) != (1, 0):
        values *= scale
        values += offset
    for sites in absent:
        values[sites] = np.nan
    return values


def _fetch(path: Path, name: str, block: Block) -> np.ndarray:
    from scipy.io import netcdf_file

    with netcdf_file(path) as file:
        dtype = file.variables[name].data.dtype.newbyteorder("=")
        return np.array(file.variables[name].data[block], dtype)
