"""Where samples are kept while they are drawn: in memory, or on disk if they go to a large file."""

import math
import os
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import DTypeLike

from xytopo.core.errors import InputError
from xytopo.core.files import PathLike, check_target
from xytopo.core.limits import check_memory
from xytopo.core.resources import free_memory
from xytopo.core.spins import Spins
from xytopo.io import npz

#: A larger array on its way to a file waits on disk.
_IN_MEMORY_BYTES = 2**29

#: Makes room for (n, H, W) numbers of at least the given precision: an array or `DiskArray`.
Allocator = Callable[[tuple[int, ...], type], Any]


@dataclass(frozen=True)
class Drawn:
    """Samples as they were drawn. ``values`` and the label "defects" may be a `DiskArray`."""

    values: Any
    labels: dict[str, Any]
    provenance: dict[str, Any]

    def spins(self) -> Spins:
        """All of them, in memory."""
        return Spins(np.asarray(self.values), labels=self.labels, provenance=self.provenance)


def in_memory(shape: tuple[int, ...], dtype: type) -> np.ndarray:
    """An array that `Spins` takes without a copy."""
    wide = np.dtype(np.float64 if dtype is np.float32 else dtype)
    advice = "xytopo-gan simulate and dataset write any number to a file"
    check_memory(wide.itemsize * math.prod(shape), advice)
    return np.empty(shape, wide)


def draw_to_file(draw: Callable[[Allocator], Drawn], path: PathLike, force: bool) -> dict[str, Any]:
    """Write what ``draw`` makes, however little of it fits in memory, and return its provenance."""
    check_target(path, force=force)
    folder = next(each for each in Path(os.path.realpath(path)).parents if each.exists())
    with ExitStack() as files:

        def allocate(shape: tuple[int, ...], dtype: type) -> Any:
            size = np.dtype(dtype).itemsize * math.prod(shape)
            if size <= min(_IN_MEMORY_BYTES, free_memory() // 4):
                return np.empty(shape, dtype)
            check_target(path, force=force, size=2 * size)  # here, and then in the file
            return files.enter_context(_on_disk(shape, np.dtype(dtype), folder))

        drawn = draw(allocate)
        # The first sample states the lattice, and every label that all samples share.
        first = {name: np.asarray(label[:1]) for name, label in drawn.labels.items()}
        own = {
            name: label
            for name, label in drawn.labels.items()
            if len(label) > 1 and not _shared(label)
        }
        head = Spins(np.asarray(drawn.values[:1]), labels=first, provenance=drawn.provenance)
        npz.save(head, path, force=force, extra={"spins": drawn.values, **own})
    return drawn.provenance


def _shared(label: Any) -> bool:
    return isinstance(label, np.ndarray) and label.strides[0] == 0


@dataclass(frozen=True)
class DiskArray:
    """Rows in a file. Unlike a memory map, it adds nothing to what the process holds.

    A slice gives a view, ``np.asarray`` reads, and threads may assign to rows at the same time.
    """

    file: IO[bytes]
    lock: threading.Lock
    shape: tuple[int, ...]
    dtype: np.dtype
    first: int = 0

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, part: slice) -> "DiskArray":
        rows = range(len(self))[part]
        return replace(self, shape=(len(rows), *self.shape[1:]), first=self.first + rows.start)

    def __setitem__(self, rows: Any, values: np.ndarray) -> None:
        rows = np.arange(len(self)) if rows is Ellipsis else rows
        values = np.ascontiguousarray(values, self.dtype)
        starts = np.flatnonzero(np.diff(rows, prepend=-2) != 1).tolist()
        with self.lock:
            for start, stop in zip(starts, [*starts[1:], len(rows)], strict=False):
                self._seek(int(rows[start]))
                self.file.write(values[start:stop].data)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        with self.lock:
            self._seek(0)
            data = self.file.read(self.dtype.itemsize * math.prod(self.shape))
        return np.asarray(np.frombuffer(data, self.dtype).reshape(self.shape), dtype, copy=copy)

    def _seek(self, row: int) -> None:
        self.file.seek((self.first + row) * self.dtype.itemsize * math.prod(self.shape[1:]))


@contextmanager
def _on_disk(shape: tuple[int, ...], dtype: np.dtype, folder: Path) -> Iterator[DiskArray]:
    """In a file without a name, which vanishes however the process ends."""
    try:
        with tempfile.TemporaryFile(dir=folder) as file:
            yield DiskArray(file, threading.Lock(), shape, dtype)
    except OSError as error:
        raise InputError(f"cannot write in {folder}: {error.strerror}") from error
