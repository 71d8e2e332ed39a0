"""TIFF images and stacks, through tifffile."""

import logging
import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from xytopo.core.errors import InputError
from xytopo.io.formats.npy import Raw
from xytopo.io.formats.stored import Arrays, Block, Stored, check_claim, damaged

_DIMS = {"Y": "y", "X": "x", "C": "channel", "T": "time", "Z": "z", "I": "page"}


def read(path: Path) -> Arrays:
    """Each series of images. Those of one shape, as appending writes them, are one stack."""
    import tifffile

    with _heeding_errors(), tifffile.TiffFile(path) as file:
        series = file.series
        if len({(each.shape, each.dtype, each.axes) for each in series}) == 1:
            return {"": _describe(path, series)}
        return {f"series{i}": _describe(path, [each]) for i, each in enumerate(series)}


def _describe(path: Path, series: list[Any]) -> Stored:
    first, size = series[0], path.stat().st_size
    page, shape, dims = first.keyframe, tuple(first.shape), [_DIMS.get(a, "") for a in first.axes]
    if first.axes[-1] == "S":
        dims[-1] = "component" if first.dtype.kind == "f" else "colour"
    if first.kind == "shaped" and "Q" in first.axes and min(shape[1:]) <= 3:
        dims = []  # a NumPy array, whose last two axes are called y and x whatever they are
    if len(series) == 1 and first.dataoffset is not None:
        dtype = first.dtype.newbyteorder(first.parent.byteorder)
        check_claim(first.nbytes, size - first.dataoffset)
        return Stored(shape, dtype, Raw(path, first.dataoffset, shape, dtype), tuple(dims))
    if len(series) > 1:
        shape, dims = (len(series), *shape), dims and ["page", *dims]
    pages = [each for one in series for each in one.pages]
    if None in pages or any(each.parent is not first.parent for each in pages):
        raise InputError("some images of this stack are in other files: save it as one file")
    if len(pages) * page.size != math.prod(shape):
        raise damaged(f"{len(pages)} pages cannot hold the shape {shape}")
    for each in pages:
        check_claim(max(map(sum, zip(each.dataoffsets, each.databytecounts, strict=True))), size)
    most = 1 if page.compression == 1 else 2**12  # what the best compression makes of a byte
    check_claim(page.size * page.bitspersample // 8, most * sum(page.databytecounts))
    outer = next(k for k in range(len(shape) + 1) if math.prod(shape[k:]) == page.size)
    offsets = np.reshape([each.offset for each in pages], shape[:outer])
    return Stored(shape, first.dtype, _Pages(path, offsets, shape[outer:]), tuple(dims))


@dataclass(frozen=True)
class _Pages:
    """Reads blocks of a stack page by page, without going through the pages before them."""

    path: Path
    offsets: np.ndarray
    page_shape: tuple[int, ...]

    def __call__(self, block: Block) -> np.ndarray:
        import tifffile

        offsets, inner = self.offsets[block[: self.offsets.ndim]], block[self.offsets.ndim :]
        images = []
        with _heeding_errors(), tifffile.TiffFile(self.path) as file:
            for offset in np.ravel(offsets).tolist():
                file.filehandle.seek(offset)
                try:
                    image = tifffile.TiffPage(file, 0).asarray()
                except (ValueError, ImportError) as error:
                    if "imagecodecs" in str(error):
                        raise InputError(f"{error}: pip install imagecodecs") from error
                    raise
                images.append(image.reshape(self.page_shape)[inner])
        return np.reshape(images, [part.stop - part.start for part in block])


@contextmanager
def _heeding_errors() -> Iterator[None]:
    """tifffile logs that a stack is cut short, and goes on with the pages that it has."""
    errors, thread, logger = [], threading.get_ident(), logging.getLogger("tifffile")

    def note(record: logging.LogRecord) -> bool:
        if record.thread == thread and record.levelno >= logging.ERROR:
            errors.append(record.getMessage())
        return record.thread != thread

    logger.addFilter(note)
    try:
        yield
    finally:
        logger.removeFilter(note)
    if grave := [error for error in errors if "TiffTag" not in error]:  # odd tags do no harm
        raise damaged(grave[0].rpartition("> ")[2][:120])
