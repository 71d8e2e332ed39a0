"""Writing files so that a crash never leaves half of one, and nothing is lost by accident."""

import os
import shutil
import signal
import stat
import tempfile
import threading
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from xytopo.core.errors import InputError, WriteError

PathLike = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """Open a file beside ``path``, and rename it to ``path`` once it is written whole.

    A file that is replaced hands on its mode, its group and its owner.
    """
    target = Path(os.path.realpath(path))  # a link stays a link
    draft = target.with_name(f".{uuid.uuid4().hex}.part")
    with _writing(path, WriteError), _temporary(draft):
        old = _existing(path)
        target.parent.mkdir(parents=True, exist_ok=True)
        with open(draft, "xb", opener=partial(os.open, mode=0o600 if old else 0o666)) as stream:
            if old:
                _inherit_access(draft, old)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)


def check_target(
    path: PathLike, *, force: bool, inputs: Iterable[PathLike] = (), size: int = 0
) -> None:
    """Refuse, before any work is done, an output that must not or cannot be written.

    An input is never overwritten, and any other file only with ``force``. ``size`` is the least
    number of bytes that the output will take.
    """
    with _writing(path, InputError):
        if _existing(path):
            if any(Path(source).exists() and Path(path).samefile(source) for source in inputs):
                raise InputError(
                    f"{path} is an input and is never overwritten: choose another name"
                )
            if not force:
                raise InputError(
                    f"{path} exists: choose another name, or overwrite it with --force"
                )
        target = Path(os.path.realpath(path))
        folder = next(each for each in target.parents if each.exists())
        for name in target.relative_to(folder).parts:
            with suppress(FileNotFoundError):  # any other error says that the name is impossible
                (folder / name).lstat()
        # Only a trial shows a full disk, a quota, or what a network file system permits.
        with tempfile.TemporaryFile(dir=folder, buffering=0) as trial:
            trial.write(b"\0")
            os.fsync(trial.fileno())
        if size and 0 < (free := shutil.disk_usage(folder).free) < size:  # 0 may mean "unknown"
            raise InputError(
                f"cannot write {path}: it takes {size / 1e9:,.1f} GB or more, "
                f"and {free / 1e9:,.1f} GB of the disk are free"
            )


def _existing(path: PathLike) -> os.stat_result | None:
    try:
        status = Path(path).stat()
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(status.st_mode):
        raise InputError(f"cannot write {path}: it is not a regular file")
    return status


def _inherit_access(draft: Path, old: os.stat_result) -> None:
    """As far as the user may, and the file system knows of such things."""
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(draft, -1, old.st_gid)
            os.chown(draft, old.st_uid, -1)
    with suppress(OSError):
        draft.chmod(stat.S_IMODE(old.st_mode))


@contextmanager
def _writing(path: PathLike, failure: type[InputError]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno is None:  # not the system's, but of the work that feeds the file
            raise
        raise failure(f"cannot write {path}: {error.strerror}") from error


@contextmanager
def _temporary(draft: Path) -> Iterator[None]:
    """Leave no draft behind, even if a batch system ends the job with SIGTERM."""

    def remove() -> None:
        with suppress(OSError):
            draft.unlink()

    def terminate(*_: object) -> None:
        remove()
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.raise_signal(signal.SIGTERM)

    in_main_thread = threading.current_thread() is threading.main_thread()
    unhandled = in_main_thread and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
    if unhandled:
        signal.signal(signal.SIGTERM, terminate)
    try:
        yield
    finally:
        remove()
        if unhandled:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
