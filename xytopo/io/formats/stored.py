"""What every reader gives: named arrays, whose size is known before they are read."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from xytopo.core.errors import InputError
from xytopo.core.limits import check_memory
from xytopo.core.numbers import as_numbers, is_tensor

PICKLE = (
    "Python objects are not read, because unpickling can run code: if you trust the file, load it "
    'yourself and save the numbers with np.save("spins.npy", np.array(list(data), dtype=float))'
)

#: A slice without a step for each axis.
Block = tuple[slice, ...]


@dataclass(frozen=True)
class Table:
    """What a table has beside its numbers."""

    names: tuple[str, ...] = ()  #: of the columns, if it has a header
    words: tuple[int, ...] = ()  #: the columns that hold text, with a number for each word
    block: int = 0  #: the number of rows between gaps, if that is always the same
    sure: bool = True  #: False if the names may as well be a title of as many words
    ragged: str = ""  #: why the numbers form no rectangle, and are one flat run instead


@dataclass(frozen=True)
class Stored:
    """An array in a file, with what the format says about it."""

    shape: tuple[int, ...]
    dtype: np.dtype
    #: The array itself, or a function that pickles and reads a `Block` of it.
    data: np.ndarray | Callable[[Block], np.ndarray]
    dims: tuple[str, ...] = ()  #: the names of the axes
    units: str = ""  #: as the file spells them
    symmetry: str = ""
    holes: bool = False  #: whether NaN or a zero vector is how the format marks an absent site
    column_major: bool = False  #: from a language in which the samples usually come last
    aside: bool = False  #: an attribute, or a second name: never taken for the spins unasked
    format: str = ""  #: its name, where a convention holds in that format alone
    table: Table | None = None
    verify: Callable[[], None] | None = None  #: refuses damage that reading blocks would miss
    notes: tuple[str, ...] = ()  #: sentences for `Spins.reading`

    @classmethod
    def of(cls, value: Any, **facts: Any) -> "Stored":
        """What is in memory already."""
        array = as_numbers(value) if is_tensor(value) else np.asarray(value)
        return cls(array.shape, array.dtype, array, **facts)

    def read(self, block: Block = ()) -> np.ndarray:
        """The array, or a block of it, if that fits into memory beside a copy in float64."""
        if self.dtype.hasobject:
            raise InputError(PICKLE)
        if isinstance(self.data, np.ndarray):
            return self.data[block] if block else self.data
        block += (slice(None),) * (len(self.shape) - len(block))
        block = tuple(
            slice(*s.indices(side)[:2]) for s, side in zip(block, self.shape, strict=True)
        )
        copy = 0 if self.dtype == np.float64 else 8
        check_memory(math.prod(s.stop - s.start for s in block) * (self.dtype.itemsize + copy))
        with undamaged():
            return np.asarray(self.data(block))

    def transposed(self) -> "Stored":
        """The array with its axes in reverse order."""
        data = partial(_transposed, self)
        return replace(self, shape=self.shape[::-1], dims=self.dims[::-1], data=data)

    def last(self) -> "Stored":
        """The last entry along the first axis."""
        return replace(self, shape=self.shape[1:], dims=self.dims[1:], data=partial(_last, self))

    def in_rows(self, length: int) -> "Stored":
        """All the numbers, in their order, as rows of this length."""
        shape = (math.prod(self.shape) // length, length)
        return replace(self, shape=shape, dims=(), data=partial(_in_rows, self, length))


#: The arrays of a file by name. A lone array has the name "", and groups are joined by "/".
Arrays = dict[str, Stored]


def flattened(content: Any, name: str = "", **facts: Any) -> Iterator[tuple[str, Stored]]:
    """The arrays in nested dicts and lists. A list of arrays of one shape is one array."""
    if isinstance(content, list | tuple) and content:
        shapes = {getattr(item, "shape", type(item)) for item in content}
        if len(shapes) == 1 and not isinstance(content[0], dict | list | tuple | str | None):
            yield name, Stored.of(as_numbers(content))
            return
        content = dict(enumerate(content))
    if isinstance(content, dict):
        for key, item in content.items():
            yield from flattened(item, f"{name}/{key}".lstrip("/"), **facts)
    elif is_tensor(content) or isinstance(content, np.ndarray | np.number | int | float | str):
        yield name, Stored.of(content, **facts)


@contextmanager
def undamaged() -> Iterator[None]:
    """Turn what the libraries raise on a file into a refusal."""
    try:
        yield
    except InputError:
        raise
    except MemoryError as error:
        raise InputError("what the file says it holds does not fit into memory") from error
    except Exception as error:
        if isinstance(error, PermissionError | FileNotFoundError | BlockingIOError):
            raise InputError(f"cannot read the file: {error.strerror}") from error
        raise damaged(str(error).partition("\n")[0][:120] or type(error).__name__) from error


def damaged(cause: str) -> InputError:
    """The refusal of a file that contradicts itself."""
    return InputError(f"the file is truncated or damaged ({cause}): copy or write it again")


def check_claim(claimed: int, held: int) -> None:
    """Refuse a header that promises more bytes than the file has."""
    if not 0 <= claimed <= held:
        raise damaged(f"its header promises {claimed:,} bytes, and {held:,} are there")


def _transposed(stored: Stored, block: Block) -> np.ndarray:
    return stored.read(block[::-1]).T


def _last(stored: Stored, block: Block) -> np.ndarray:
    return stored.read((slice(-1, None), *block))[0]


def _in_rows(stored: Stored, length: int, block: Block) -> np.ndarray:
    start, stop, old = block[0].start * length, block[0].stop * length, math.prod(stored.shape[1:])
    run = stored.read((slice(start // old, -(-stop // old)),)).ravel()
    return run[start % old :][: stop - start].reshape(-1, length)[:, block[1]]
