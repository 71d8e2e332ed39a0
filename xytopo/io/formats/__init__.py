"""A reader for each file format, from a path to named arrays. `FORMATS` lists them all."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from xytopo.core.errors import InputError
from xytopo.io.formats import hdf5, matlab, netcdf, npy, ovf, text, tiff, torch
from xytopo.io.formats.stored import PICKLE, Arrays, undamaged


class Format(NamedTuple):
    """A file format. Its first bytes decide, not its suffix."""

    name: str
    suffixes: str
    start: bytes  #: a regular expression for the first bytes
    read: Callable[[Path], Arrays]


FORMATS = [
    Format("NumPy", ".npy", rb"\x93NUMPY", npy.read_npy),
    Format("PyTorch", ".pt .pth", rb"PK.{28,300}/data\.pkl|\x80.{1,10}\x8a\nl\xfc", torch.read),
    Format("NumPy", ".npz", rb"PK[\x03\x05]", npy.read_npz),
    Format("MATLAB", ".mat", rb"MATLAB 7\.3", hdf5.read_column_major),
    Format("MATLAB", ".mat", rb".{124}(\x00\x01IM|\x01\x00MI)", matlab.read),
    Format("JLD2", ".jld2 .jld", rb"HDF5-based Julia|Julia data file", hdf5.read_column_major),
    Format("HDF5", ".h5 .hdf5 .hdf", rb"(.{512})?\x89HDF", hdf5.read),
    Format("netCDF", ".nc .nc4", rb"CDF[\x01\x02]", netcdf.read),
    Format("TIFF", ".tif .tiff", rb"II[*+]\x00|MM\x00[*+]", tiff.read),
    Format("OVF", ".ovf .omf .ohf", rb"(?i)(\xef\xbb\xbf)?\s*#\s*OOMMF(:| OVF)", ovf.read),
]

SUFFIXES = {suffix for each in FORMATS for suffix in each.suffixes.split()}

#: Formats that are not read, and that might pass for text.
_FOREIGN = re.compile(rb"# vtk|\s*[<{]|%PDF|P[1-6]\s|\x1f\x8b")


def is_npz(path: Path) -> bool:
    """Whether a file is a zip file of NumPy arrays, whatever its name."""
    with undamaged(), path.open("rb") as stream:
        return bool(re.match(rb"PK\x03\x04.{26}[^\0]*?\.npy", stream.read(256), re.DOTALL))


def read_arrays(path: Path) -> Arrays:
    """The arrays of a file. No file stays open, and nothing in it is executed."""
    with undamaged():
        with path.open("rb") as stream:
            start = stream.read(1024)
        if not start:
            raise InputError("the file is empty")
        for each in FORMATS:
            if re.match(each.start, start, re.DOTALL):
                return each.read(path.absolute())
        if start.startswith(b"\x80") or path.suffix.lower() in (".pkl", ".pickle"):
            raise InputError(f"this is a pickle. {PICKLE}")
        if start.startswith((b"\xff\xfe", b"\xfe\xff")):
            raise InputError("this is UTF-16 text: save it as UTF-8")
        if path.suffix.lower() in SUFFIXES:
            raise InputError(
                f"this is not a {path.suffix} file of a version that is read, or it is truncated: "
                "write it again, or if it is text, name it .txt"
            )
        if b"\0" in start or _FOREIGN.match(start):
            known = ", ".join(dict.fromkeys(each.name for each in FORMATS))
            raise InputError(
                f"this is not a table of text, nor a file of {known}: unpack it if it is packed, "
                "or read it with its own library (raw numbers with np.fromfile) and np.save it"
            )
        return text.read(path)
