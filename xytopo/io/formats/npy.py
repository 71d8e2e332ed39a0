"""NumPy's ``.npy`` and ``.npz``, whole or in blocks. Nothing is unpickled."""

import math
import struct
import threading
import zipfile
import zlib
from collections import deque
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import IO, Any

import numpy as np

from xytopo.core.errors import InputError
from xytopo.core.limits import check_memory
from xytopo.io.formats.stored import Arrays, Block, Stored, check_claim, undamaged


def read_npy(path: Path) -> Arrays:
    """The one array of an ``.npy`` file."""
    with path.open("rb") as stream:
        raw, fortran = _read_header(path, stream, path.stat().st_size)
    return {"": _ordered(Stored(raw.shape, raw.dtype, raw), fortran)}


def read_npz(path: Path) -> Arrays:
    """The arrays of an ``.npz`` file."""
    arrays = {}
    with zipfile.ZipFile(path) as archive:
        for info in archive.infolist():
            if info.filename.endswith(".npy"):
                with archive.open(info) as stream:
                    raw, fortran = _read_header(path, stream, info.file_size)
                member = _Member(raw, info, path.stat().st_mtime_ns)
                stored = Stored(raw.shape, raw.dtype, member, verify=member.verify)
                arrays[info.filename.removesuffix(".npy")] = _ordered(stored, fortran)
    if not arrays:
        raise InputError("this zip file has no NumPy arrays: unpack it, or save a sheet as CSV")
    return arrays


@dataclass(frozen=True)
class Raw:
    """Reads blocks of an array that lies in a file as it would in memory."""

    path: Path
    offset: int
    shape: tuple[int, ...]
    dtype: np.dtype

    def __call__(self, block: Block) -> np.ndarray:
        sides, start, count = self.span(block)
        if count == math.prod(sides):
            return np.fromfile(self.path, self.dtype, count, offset=start).reshape(sides)
        return np.array(np.memmap(self.path, self.dtype, "r", self.offset, self.shape)[block])

    def span(self, block: Block) -> tuple[list[int], int, int]:
        """A block's sides, its first byte, and how many numbers lie from there to its end."""
        sides, first, last = [s.stop - s.start for s in block], 0, 0
        for part, side in zip(block, self.shape, strict=True):
            first, last = first * side + part.start, last * side + part.stop - 1
        return sides, self.offset + first * self.dtype.itemsize, all(sides) * (last + 1 - first)


def _read_header(path: Path, stream: IO[bytes], size: int) -> tuple[Raw, bool]:
    npy = np.lib.format
    old = npy.read_magic(stream) == (1, 0)
    shape, fortran, dtype = (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(
        stream
    )
    if not dtype.hasobject:
        check_claim(math.prod(shape) * dtype.itemsize, size - stream.tell())
    return Raw(path, stream.tell(), shape[::-1] if fortran else shape, dtype), fortran


def _ordered(stored: Stored, fortran: bool) -> Stored:
    return stored.transposed() if fortran else stored


@dataclass(frozen=True)
class _Member:
    """Reads blocks of an array in a zip file. The offset of ``raw`` counts within the member."""

    raw: Raw
    info: zipfile.ZipInfo
    modified: int

    def __call__(self, block: Block) -> np.ndarray:
        raw, (sides, start, count) = self.raw, self.raw.span(block)
        if tuple(sides) == raw.shape:
            return _whole(raw, self.info.filename)
        with raw.path.open("rb") as stream:
            stream.seek(self.info.header_offset + 26)  # the lengths of the name and of the extras
            begin = stream.tell() + 4 + sum(struct.unpack("<HH", stream.read(4)))
        if self.info.compress_type == zipfile.ZIP_STORED:
            return Raw(raw.path, begin + raw.offset, raw.shape, raw.dtype)(block)
        if self.info.compress_type != zipfile.ZIP_DEFLATED or count > 256 * math.prod(sides):
            return _kept_whole(raw, self.info.filename, self.modified)[block].copy()
        data = _inflater(raw.path, begin, self.modified).read(start, count * raw.dtype.itemsize)
        strides = [raw.dtype.itemsize * math.prod(raw.shape[i + 1 :]) for i in range(len(sides))]
        return np.ndarray(sides, raw.dtype, data, strides=strides)

    def verify(self) -> None:
        """Read to the end, where the checksum is."""
        with (
            undamaged(),
            zipfile.ZipFile(self.raw.path) as archive,
            archive.open(self.info.filename) as stream,
        ):
            deque(iter(partial(stream.read, 2**20), b""), maxlen=0)


def _whole(raw: Raw, name: str) -> np.ndarray:
    check_memory(math.prod(raw.shape) * raw.dtype.itemsize)
    with zipfile.ZipFile(raw.path) as archive, archive.open(name) as stream:
        return np.lib.format.read_array(stream).ravel("K").reshape(raw.shape)


@lru_cache(maxsize=1)
def _kept_whole(raw: Raw, name: str, modified: int) -> np.ndarray:
    """For compressed arrays in which every sample is spread from end to end."""
    return _whole(raw, name)


class _Inflater:
    """Reads ranges of a compressed stream, going on from where a recent range began or ended."""

    def __init__(self, path: Path, begin: int, modified: int) -> None:
        self.path, self.origin = path, (0, begin, zlib.decompressobj(-zlib.MAX_WBITS))
        self.marks: deque[tuple[int, int, Any]] = deque(maxlen=64)
        self.lock = threading.Lock()

    def read(self, start: int, size: int) -> bytearray:
        with self.lock, self.path.open("rb") as stream:
            behind = (mark for mark in (self.origin, *self.marks) if mark[0] <= start)
            position, offset, state = max(behind, key=lambda mark: mark[0])
            state, data = state.copy(), bytearray()
            for goal in (start, start + size):
                while position < goal:
                    stream.seek(offset)
                    packed = stream.read(2**16)
                    piece = state.decompress(packed, min(goal - position, 2**20))
                    if not piece and (state.eof or not packed):
                        raise EOFError("the compressed data end early")
                    offset += len(packed) - len(state.unconsumed_tail)
                    data += piece if position >= start else b""
                    position += len(piece)
                self.marks.append((position, offset, state.copy()))
        return data


_inflater = lru_cache(maxsize=8)(_Inflater)
