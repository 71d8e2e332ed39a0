"""Files to Spins."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from xytopo.core.errors import InputError
from xytopo.core.limits import check_memory
from xytopo.core.spins import Spins
from xytopo.io import npz
from xytopo.io.archives import Entries, open_binary
from xytopo.io.contents import Contents, find_key, is_ours, select
from xytopo.io.joining import join
from xytopo.io.layout import along_samples, arrange
from xytopo.io.options import Options, about
from xytopo.io.paths import Paths, list_files
from xytopo.io.text import read_table
from xytopo.io.values import BadSite, read_array, read_field, restate


def read_files(paths: Paths, options: Options) -> Spins:
    """Read a file, or join the files of a folder, a glob or a list."""
    files = list_files(paths)
    source = str(paths[0]) if isinstance(paths, list | tuple) else str(paths)
    if isinstance(paths, list | tuple) and len(paths) > 1:
        source += f" and {len(paths) - 1} more"
    labels = {name: getattr(options, name) for name in ("temperature", "defects", "chain")}
    options = replace(options, **dict.fromkeys(labels))
    if len(files) > 1:
        with about(source):
            check_memory(sum(file.stat().st_size for file in files))
    contents = [_read_contents(file, options) for file in files]
    sides = contents[0].array.shape
    if len(files) > 1 and not any(content.stored for content in contents):
        spins = _read_together(files, contents, options, source)
    else:
        parts = []
        for file in files:
            with about(file):
                parts.append(_read_alone(contents.pop(0), options).replace(source=str(file)))
                if np.ndim(labels["temperature"]) == 0:
                    parts[-1] = parts[-1].with_labels(temperature=labels["temperature"])
        spins = join(parts)
    with about(source):
        if len(files) == 1:
            labels = along_samples(labels, sides, options.layout)
        return spins.with_labels(**labels).replace(source=source)


def read_label(path: str, name: str) -> np.ndarray:
    """The mask or the defects in a file: its only array, or the one called ``name``."""
    file, *others = list_files(path)
    with _opened(file) as entries:
        if others:
            raise InputError(f"{name} takes one file, and {path} stands for several")
        if entries is None:
            return read_table(file, Options(layout="yx"))[0]
        alone = len(entries) == 1 and "spins" not in entries
        return entries[find_key(entries, None if alone else name)].read()


def is_own_file(path: str) -> bool:
    """Whether this is an ``.npz`` that xytopo wrote, or a folder or a glob that starts with one."""
    file = list_files(path)[0]
    if file.suffix != ".npz":
        return False
    with _opened(file) as entries:
        return entries is not None and is_ours(entries)


@contextmanager
def _opened(file: Path) -> Iterator[Entries | None]:
    """The arrays of a binary file, or None for text."""
    with about(file):
        try:
            with open_binary(file) as entries:
                yield entries
        except OSError as error:
            raise InputError(f"cannot read the file: {error.strerror}") from error


def _read_contents(file: Path, options: Options) -> Contents:
    with _opened(file) as entries:
        if entries is not None:
            return select(entries, options)
        table, notes = read_table(file, options)
        return Contents(table, notes=notes)


def _read_alone(contents: Contents, options: Options) -> Spins:
    if contents.ours:
        return restate(npz.restore(contents.array, contents.stored), options)
    array = contents.array
    spins = read_array(array, contents.complete(options), owned=array.flags.writeable)
    spins = npz.annotate(spins, along_samples(contents.stored, array.shape, options.layout))
    return spins.replace(reading=spins.reading + contents.notes)


def _read_together(
    files: list[Path], contents: list[Contents], options: Options, source: str
) -> Spins:
    """Read plain arrays as one ensemble, since one frame alone may not show what its unit is."""
    fields: list[np.ndarray] = []
    for file, content in zip(files, contents, strict=True):
        with about(file):
            field, layout = arrange(content.array, options)
            fields.append(field)
            kind, first = ((f.shape[1:], f.dtype.kind == "c") for f in (field, fields[0]))
            if kind != first:
                raise InputError(
                    f"this holds {content.array.shape} {field.dtype} values, and {files[0].name} "
                    f"{contents[0].array.shape} {fields[0].dtype}: pick files of one lattice with "
                    "a glob in quotes"
                )
    with about(source):
        check_memory(sum(8 * field.size for field in fields))
    ends = np.cumsum([len(field) for field in fields])
    _, height, width, _ = fields[0].shape
    origin = (
        f"Read {len(files)} files, {files[0].name} to {files[-1].name}, as {ends[-1]} "
        f"configurations of {height}×{width} (layout {layout})."
    )
    notes = tuple(dict.fromkeys(note for content in contents for note in content.notes))[:4]
    joined = np.concatenate(fields)
    fields.clear()  # frees the parts before the values are converted
    contents.clear()
    try:
        spins = read_field(joined, options, origin, owned=True)
    except InputError as error:
        if isinstance(error, BadSite):
            source = str(files[np.searchsorted(ends, error.sample, side="right")])
        raise InputError(f"{source}: {error}") from None
    return spins.replace(reading=spins.reading + notes)
