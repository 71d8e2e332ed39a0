"""The cache of compiled kernels: never stale, and never a reason to fail.

numba's own watches only the file of a kernel, though it compiles in the constants and steps of
other files. Its numbered entries can also be mixed up by a write that fails, or by two processes
that compile at once. Here an entry is one file, which names all that it was made from.
"""

import hashlib
import pickle
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps

from xytopo.core.errors import InputError
from xytopo.core.files import replacing
from xytopo.version import __version__


class KernelCache(FunctionCache):
    """numba's choice of a folder and its machine code, in our files."""

    def __init__(self, kernel: Any) -> None:
        super().__init__(kernel.py_func)
        self._cache_file = _Entries(kernel, Path(self.cache_path), self._impl.locator)

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError, InputError):  # such as a full quota
            super().save_overload(sig, data)


class _Entries:
    """A file for each ``key``, which holds the argument types and the processor."""

    def __init__(self, kernel: Any, folder: Path, locator: Any) -> None:
        self.kernel, self.folder, self.source = kernel, folder, locator.get_source_stamp()

    def load(self, key: Any) -> Any:
        try:
            with self._path(key).open("rb") as stream:
                return pickle.load(stream) if stream.read(32) == self._fingerprint() else None
        except (OSError, EOFError, pickle.UnpicklingError):  # missing or damaged
            return None

    def save(self, key: Any, data: Any) -> None:
        with replacing(self._path(key)) as stream:
            stream.write(self._fingerprint() + dumps(data))

    def flush(self) -> None:
        """Nothing is listed, and a changed kernel overwrites its entries."""

    def _path(self, key: Any) -> Path:
        name = f"{self.kernel.__module__.rpartition('.')[2]}.{self.kernel.__name__}"
        return self.folder / f"{name}-{_digest(key, sys.implementation.cache_tag).hex()[:16]}.nbc"

    def _fingerprint(self) -> bytes:
        versions = __version__, numba.__version__, np.__version__
        return _digest(versions, self.source, *_ingredients(self.kernel, set()))


def _digest(*parts: Any) -> bytes:
    return hashlib.sha256(repr(parts).encode()).digest()


def _ingredients(value: Any, seen: set[FunctionType]) -> Iterator[Any]:
    """The code and the constants that numba compiles in with ``value``, wherever they stand."""
    if hasattr(value, "py_func"):  # a kernel or a step
        yield from _ingredients([*value.targetoptions.items(), value.py_func], seen)
    elif isinstance(value, FunctionType) and _is_ours(value) and value not in seen:
        seen.add(value)
        types = list(value.__annotations__.values())
        yield from _ingredients([value.__code__, value.__defaults__, types, _globals(value)], seen)
    elif isinstance(value, CodeType):
        yield from _ingredients([value.co_code, value.co_names, value.co_consts], seen)
    elif isinstance(value, tuple | list):
        for item in value:
            yield from _ingredients(item, seen)
    elif isinstance(value, set | frozenset):
        yield sorted(map(repr, value))
    elif isinstance(value, np.ndarray):
        yield value.dtype, value.shape, value.tobytes()
    elif isinstance(value, int | float | complex | str | bytes | np.generic | np.dtype):
        yield value
    elif isinstance(value, type):
        yield value.__name__, getattr(value, "_fields", ())


def _globals(function: FunctionType) -> list[Any]:
    """What the names in a function stand for, also as attributes of our modules."""
    names = _names(function.__code__)
    found = [function.__globals__.get(name) for name in names]
    modules = [each for each in found if isinstance(each, ModuleType) and _is_ours(each)]
    return found + [vars(module).get(name) for module in modules for name in names]


def _names(code: CodeType) -> list[str]:
    inner = [each for each in code.co_consts if isinstance(each, CodeType)]
    return [*code.co_names, *(name for each in inner for name in _names(each))]


def _is_ours(value: FunctionType | ModuleType) -> bool:
    name = value.__name__ if isinstance(value, ModuleType) else value.__module__
    return name.startswith("xytopo")
