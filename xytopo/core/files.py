"""Writing files so that a crash never leaves half of one, and nothing is lost by accident."""

import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from xytopo.core.errors import InputError

PathLike = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """Open a file beside ``path``, and rename it to ``path`` once it is written whole."""
    target = Path(os.path.realpath(path))  # a link stays a link
    if target.exists() and not target.is_file():
        raise InputError(f"cannot write {path}: it is not a regular file")
    draft = target.with_name(f".{uuid.uuid4().hex}.part")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
    finally:
        if draft.exists():
            draft.unlink()


def check_target(path: PathLike, *, force: bool, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse, before any work is done, to overwrite an input, or anything without ``force``."""
    target = Path(path)
    if not target.exists():
        return
    if any(Path(source).exists() and target.samefile(source) for source in inputs):
        raise InputError(f"{target} is an input and is never overwritten: choose another name")
    if not force:
        raise InputError(f"{target} exists: choose another name, or overwrite it with --force")
