"""A file, a folder or a glob, to the list of files that it stands for."""

import glob
import os
import re
from collections.abc import Sequence
from pathlib import Path

from xytopo.core.errors import InputError
from xytopo.core.files import PathLike
from xytopo.io.formats import SUFFIXES

Paths = PathLike | Sequence[PathLike]

#: What lies beside data in a folder, and is never data.
_NOT_DATA = re.compile(
    r"^(\.|readme|mask\.|defects\.|licen[cs]e|thumbs\.db|desktop\.ini|(log|table)\.txt)|"
    r"\.(bib|mx3|mif|odt)$|^gui$|"
    r"(~|\.(md|rst|html|json|ya?ml|toml|log|png|jpe?g|svg|gif|mp4|pdf|py|ipynb|sh|c|cpp|f90|jl))$",
    re.IGNORECASE,
)


def is_paths(data: object) -> bool:
    """Whether this names files, as opposed to holding spins."""
    first = data[0] if isinstance(data, list | tuple) and data else data
    return isinstance(first, str | os.PathLike)


def list_files(paths: Paths) -> list[Path]:
    """The files that `load` reads, in its order: run2 comes before run10."""
    if isinstance(paths, list | tuple) and paths:
        return [file for path in paths for file in list_files(path)]
    if not isinstance(paths, str | os.PathLike) or not os.fspath(paths):
        raise InputError("load takes a file, a folder or a glob; for an array use as_spins")
    try:
        path = Path(paths).expanduser()
        if path.is_file():
            return [path]
        if path.is_dir():
            found = [file for file in path.iterdir() if not _NOT_DATA.search(file.name)]
        else:
            found = [Path(name) for name in glob.glob(str(path), recursive=True)]  # noqa: PTH207
        files = [file for file in found if file.is_file()]
    except (OSError, RuntimeError, ValueError) as error:
        raise InputError(f"{paths}: {getattr(error, 'strerror', error)}") from error
    kinds = sorted({file.suffix.lower() for file in files if not file.suffix[1:].isdigit()})
    if path.is_dir() and len(kinds) > 1 and set(kinds) & SUFFIXES:
        # A converted copy beside the originals would count every sample twice.
        example = path / f"*{max(set(kinds) & SUFFIXES)}"
        raise InputError(f'{path} holds several kinds of file: pick one with a glob, "{example}"')
    if files:
        return sorted(files, key=natural_order)
    if path.is_dir():
        raise InputError(f"{path}: the folder holds no data files; folders in it need a glob")
    raise InputError(f"{path}: {'not a regular file' if path.exists() else 'no such file'}")


def natural_order(path: Path | str) -> list[str | int]:
    """A key that sorts run2 before run10."""
    pieces = re.split(r"([0-9]+)", str(path))
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)]
