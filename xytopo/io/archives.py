"""Binary files as named arrays whose size is known before they are read. Nothing is unpickled."""

import math
import pickle
import zipfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np

from xytopo.core.errors import InputError
from xytopo.core.limits import check_memory
from xytopo.core.numbers import as_numbers, is_tensor

SUFFIXES = (".npy", ".npz", ".h5", ".hdf5", ".hdf", ".pt", ".pth")

PICKLE = (
    "Python objects are not read, because unpickling can run code: if you trust the file, load it "
    'yourself and save the numbers with np.save("spins.npy", np.array(list(data), dtype=float))'
)


@dataclass(frozen=True)
class Entry:
    """An array in a file."""

    shape: tuple[int, ...]
    dtype: np.dtype
    fetch: Callable[[], Any]

    def read(self) -> np.ndarray:
        """The array, if it fits into memory beside a copy in float64."""
        if self.dtype.hasobject:
            raise InputError(PICKLE)
        copy = 0 if self.dtype == np.float64 else 8
        check_memory(math.prod(self.shape) * (self.dtype.itemsize + copy))
        return np.asarray(self.fetch())


#: The arrays of a file by name. A lone array has the name "", and groups are joined by "/".
Entries = dict[str, Entry]


class Hdf5Entries(Entries):
    """The arrays and attributes of an HDF5 file."""


def _holding(value: Any) -> Entry:
    """An entry for what is in memory already."""
    array = as_numbers(value) if is_tensor(value) else np.asarray(value)
    return Entry(array.shape, array.dtype, lambda: array)


def open_binary(path: Path) -> AbstractContextManager[Entries | None]:
    """Open a file in the format that its first bytes show. None stands for no binary format."""
    with path.open("rb") as stream:
        start = stream.read(16)
    if not start:
        raise InputError("the file is empty")
    if start.startswith(b"\x93NUMPY"):
        return _open_npy(path)
    if start.startswith(b"\x89HDF"):
        return _open_hdf5(path)
    if start.startswith(b"PK") and start[2:3] in b"\x03\x05":
        return _open_zip(path)
    if start.startswith(b"\x80") or path.suffix.lower() in (".pkl", ".pickle"):
        if path.suffix.lower() in (".pt", ".pth"):
            return _open_torch(path)
        raise InputError(f"this is a pickle. {PICKLE}")
    if path.suffix.lower() in SUFFIXES:
        raise InputError(
            f"this is not a {path.suffix} file, whatever its name: if it is text, name it .txt"
        )
    return nullcontext()


@contextmanager
def _undamaged() -> Iterator[None]:
    """Turn what the libraries raise on a broken file into a refusal."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = str(error).partition("\n")[0][:120] or type(error).__name__
        raise InputError(f"the file is truncated or damaged ({cause}): write it again") from error


def _guarded(fetch: Callable[..., Any], *arguments: Any) -> Callable[[], Any]:
    return partial(_undamaged()(fetch), *arguments)


def _npy_entry(open_stream: Callable[[], IO[bytes]], size: int) -> Entry:
    npy = np.lib.format
    with open_stream() as stream:
        first = npy.read_magic(stream) == (1, 0)
        shape, _, dtype = (npy.read_array_header_1_0 if first else npy.read_array_header_2_0)(
            stream
        )
        held, claimed = size - stream.tell(), math.prod(shape) * dtype.itemsize
    if claimed > held and not dtype.hasobject:
        raise InputError(
            f"the file is truncated: an array of shape {shape} takes {claimed:,} bytes, "
            f"and {held:,} are there"
        )

    def fetch() -> np.ndarray:
        with open_stream() as stream:
            return npy.read_array(stream, allow_pickle=False)

    return Entry(shape, dtype, _guarded(fetch))


@contextmanager
def _open_npy(path: Path) -> Iterator[Entries]:
    with _undamaged():
        entry = _npy_entry(lambda: path.open("rb"), path.stat().st_size)
    yield {"": entry}


@contextmanager
def _open_zip(path: Path) -> Iterator[Entries]:
    with _undamaged():
        archive = zipfile.ZipFile(path)
    with archive:
        members = archive.infolist()
        if any(member.filename.endswith("/data.pkl") for member in members):
            check_memory(sum(member.file_size for member in members))
            with _open_torch(path) as entries:
                yield entries
            return
        with _undamaged():
            entries = {
                member.filename[:-4]: _npy_entry(partial(archive.open, member), member.file_size)
                for member in members
                if member.filename.endswith(".npy")
            }
        yield entries


@contextmanager
def _open_hdf5(path: Path) -> Iterator[Entries]:
    import h5py

    entries = Hdf5Entries()

    def add(name: str, item: Any) -> None:
        for attribute, value in item.attrs.items():
            entries.setdefault(f"{name}/{attribute}".lstrip("/"), _holding(value))
        if not isinstance(item, h5py.Dataset) or item.shape is None:
            return
        if h5py.check_string_dtype(item.dtype) and item.shape == ():
            entries[name] = _holding(item.asstr()[()])
        else:
            entries[name] = Entry(item.shape, item.dtype, _guarded(item.__getitem__, ()))

    with _undamaged():
        file = h5py.File(path, "r")
    with file:
        with _undamaged():
            add("", file)
            file.visititems(add)
        yield entries


@contextmanager
def _open_torch(path: Path) -> Iterator[Entries]:
    try:
        import torch
    except ImportError as error:
        raise InputError("a .pt file needs torch: install xytopo's 'gan' extra") from error
    with _undamaged():
        try:
            content = torch.load(path, map_location="cpu", weights_only=True)
        except pickle.UnpicklingError as error:
            raise InputError(f"this holds more than tensors. {PICKLE}") from error
        entries = dict(_flattened(content, ""))
    yield entries


def _flattened(content: Any, name: str) -> Iterator[tuple[str, Entry]]:
    if isinstance(content, list | tuple) and content:
        if len({getattr(item, "shape", type(item)) for item in content}) == 1 and (
            is_tensor(content[0]) or isinstance(content[0], int | float)
        ):
            yield name, _holding(as_numbers(content))
            return
        content = dict(enumerate(content))
    if isinstance(content, dict):
        for key, item in content.items():
            yield from _flattened(item, f"{name}/{key}".lstrip("/"))
    elif is_tensor(content) or isinstance(content, int | float | str):
        yield name, _holding(content)
