"""xytopo's own file format: a plain ``.npz`` that states everything, so that nothing is guessed."""

import json
import math
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from xytopo.core.errors import InputError
from xytopo.core.files import PathLike, check_target, replacing
from xytopo.core.labels import LABELS
from xytopo.core.parallel import chunks
from xytopo.core.spins import Spins
from xytopo.io.formats import is_npz, read_arrays
from xytopo.io.formats.stored import Arrays, Stored
from xytopo.io.options import about

if TYPE_CHECKING:
    from xytopo.io.parts import SpinsInParts

FORMAT_VERSION = 2

#: From the name of an array to its samples, a few at a time.
Blocks = Callable[[str], Iterable[np.ndarray]]

#: What version 1 holds. A file with no more keeps that version, so that older releases open it.
_FIRST_LABELS = {"temperature", "defects", "chain", "lengths"}
_FIRST_HAMILTONIANS = (None, "xy", "heisenberg")


def save(
    spins: "Spins | SpinsInParts",
    path: PathLike,
    *,
    force: bool = False,
    extra: Mapping[str, Any] | None = None,
) -> None:
    """Write ``spins`` so that `load` reads back the same bits, and `read_extra` the ``extra``.

    An extra array with the name of a standard one takes its place.
    """
    parts = chunks(len(spins), spins.lattice[0] * spins.lattice[1], 2**20)
    if not isinstance(spins, Spins):
        return save_parts((spins[part].read() for part in parts), path, force=force, extra=extra)
    check_target(path, force=force)
    arrays = {"spins": spins.values, **spins.labels}
    return _write(path, spins, len(spins), lambda name: (arrays[name][p] for p in parts), extra)


def save_parts(
    parts: Iterable[Spins],
    path: PathLike,
    *,
    force: bool = False,
    extra: Mapping[str, Any] | None = None,
) -> None:
    """`save` successive parts of one ensemble, holding one at a time. They wait on the disk."""
    check_target(path, force=force)
    folder = next(each for each in Path(path).absolute().parents if each.exists())
    with ExitStack() as stack:
        spools: dict[str, IO[bytes]] = {}
        sizes: list[int] = []
        for part in parts:
            if not sizes:
                first = part[:1]
                for name in ("spins", *part.labels):
                    spools[name] = stack.enter_context(tempfile.TemporaryFile(dir=folder))
            if (part.grid, part.space, set(part.labels)) != (
                first.grid,
                first.space,
                set(first.labels),
            ):
                raise InputError(f"part {len(sizes)} differs from the first in lattice or labels")
            for name, block in {"spins": part.values, **part.labels}.items():
                narrow = block.dtype == float and _is_single(block)
                np.save(spools[name], block.astype(np.float32) if narrow else block)
            sizes.append(len(part))
        if not sizes:
            raise InputError("there are no samples")

        def blocks(name: str) -> Iterator[np.ndarray]:
            spools[name].seek(0)
            for _ in sizes:
                yield np.load(spools[name])

        _write(path, first, sum(sizes), blocks, extra)


def read_extra(path: PathLike, prefix: str) -> dict[str, np.ndarray]:
    """The arrays of one of our files whose names start with ``prefix``. Other paths have none."""
    with about(path):
        if not Path(path).is_file() or not is_npz(Path(path)):
            return {}
        arrays = read_arrays(Path(path))
        names = [name for name in arrays if name.startswith(prefix)] if is_own(arrays) else []
        return {name: arrays[name].read() for name in names}


def is_own(arrays: Arrays) -> bool:
    """Whether a file is in our format. Refuse a version of it that this xytopo does not know."""
    stored = arrays.get("format_version")
    if stored is None or stored.aside or "spins" not in arrays:
        return False
    version = stored.read()
    if version.shape != () or version.dtype.kind not in "iu" or version > FORMAT_VERSION:
        raise InputError(
            f"format_version is {version}, and this xytopo reads {FORMAT_VERSION}: upgrade xytopo"
        )
    return True


def layout_of(spins: Stored) -> str:
    """The layout of the spins in one of our files."""
    if spins.dtype.kind != "f" or not (len(spins.shape) == 3 or spins.shape[3:] == (3,)):
        raise InputError(
            f"{spins.dtype} spins of shape {spins.shape} are not xytopo's format, which has "
            "(n, H, W) or (n, H, W, 3) floats: save them without format_version"
        )
    return "nyxc"[: len(spins.shape)]


def _write(
    path: PathLike, like: Spins, n: int, blocks: Blocks, extra: Mapping[str, Any] | None
) -> None:
    extra = extra or {}
    is_first = like.labels.keys() <= _FIRST_LABELS
    is_first &= like.provenance.get("hamiltonian") in _FIRST_HAMILTONIANS
    settings = {
        "format_version": 1 if is_first else FORMAT_VERSION,
        "symmetry": like.symmetry,
        "periodic": like.periodic,
        "valid": like.valid,
        "provenance": json.dumps(dict(like.provenance), default=_plain),
    }
    with replacing(path) as stream, zipfile.ZipFile(stream, "w") as archive:
        for name, array in {"spins": like.values, **dict(sorted(like.labels.items()))}.items():
            if name not in extra:
                _write_array(archive, name, *_smallest(name, array[:1], n, blocks))
        for name, value in {**settings, **extra}.items():
            if len(getattr(value, "shape", ())) >= 3:  # which may be on the disk
                parts = chunks(len(value), max(1, math.prod(value.shape[1:])), 2**20)
                _write_array(archive, name, value.shape, value.dtype, (value[p] for p in parts))
            elif value is not None:
                array = np.asarray(value)
                _write_array(archive, name, array.shape, array.dtype, [array])


def _smallest(
    name: str, first: np.ndarray, n: int, blocks: Blocks
) -> tuple[tuple[int, ...], np.dtype, Iterable[np.ndarray]]:
    """The shape, the type and the blocks of an (n, ...) array, as small as loses nothing."""
    label, dtype = LABELS.get(name), first.dtype
    if label and label.default is None and all((each == first).all() for each in blocks(name)):
        return first.shape[1:], dtype, [first]
    if first.ndim > 1 and dtype == np.float64 and all(map(_is_single, blocks(name))):
        dtype = np.dtype(np.float32)
    return (n, *first.shape[1:]), dtype, blocks(name)


def _write_array(
    archive: zipfile.ZipFile, name: str, shape: tuple[int, ...], dtype: np.dtype, blocks: Iterable
) -> None:
    # Spins are noise to a compressor. The mask and most labels are mostly zeros or repeats.
    repeats = name == "valid" or (name in LABELS and (len(shape) < 3 or not LABELS[name].default))
    member = zipfile.ZipInfo(f"{name}.npy")  # undated: equal spins give equal files
    member.compress_type = zipfile.ZIP_DEFLATED if repeats else zipfile.ZIP_STORED
    member.external_attr = 0o644 << 16
    with archive.open(member, "w", force_zip64=True) as target:
        header = {"descr": np.lib.format.dtype_to_descr(dtype), "fortran_order": False}
        np.lib.format.write_array_header_1_0(target, header | {"shape": tuple(map(int, shape))})
        for block in blocks:
            target.write(np.ascontiguousarray(block, dtype).ravel().view(np.uint8).data)


def _is_single(array: np.ndarray) -> bool:
    """Whether float32 holds every value exactly."""
    with np.errstate(over="ignore"):
        return bool((array.astype(np.float32) == array).all())


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)
