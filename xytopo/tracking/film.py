"""A film as a stream of short `Spins`, so that it never has to lie in memory as a whole."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from xytopo.core.errors import InputError
from xytopo.core.parallel import chunks
from xytopo.core.spins import Spins
from xytopo.io.arrays import as_spins, load_in_parts
from xytopo.io.options import about
from xytopo.io.parts import SpinsInParts
from xytopo.tracking.particles import CHUNK_SITES


def film_parts(frames: Any, options: dict[str, Any]) -> Iterator[Spins]:
    """The frames in order, in parts of about one chunk. The options are those of `load`."""
    if isinstance(frames, Iterator) or _is_list_of_frames(frames):
        return _gathered(_read_each(frames, options))
    if isinstance(frames, Spins | SpinsInParts):
        return _cut(frames, options)
    return _cut(load_in_parts(frames, **options), {})


def _is_list_of_frames(frames: Any) -> bool:
    if not isinstance(frames, list | tuple) or not frames:
        return False
    return isinstance(frames[0], Spins) or getattr(frames[0], "ndim", 0) >= 2


def _cut(film: Spins | SpinsInParts, options: dict[str, Any]) -> Iterator[Spins]:
    if not len(film):
        raise InputError("the film has no frames")
    for part in chunks(len(film), math.prod(film.lattice), CHUNK_SITES):
        yield as_spins(film[part], **options)


def _read_each(frames: Iterable[Any], options: dict[str, Any]) -> Iterator[Spins]:
    """The first item settles the boundary and the symmetry, which the others must share."""
    first = None
    for count, frame in enumerate(frames):
        with about(f"item {count} of the film"):
            spins = as_spins(frame, **options)
            if first is None:
                first = spins[[0]]
                if not isinstance(frame, Spins):
                    options = options | {"symmetry": first.symmetry, "periodic": first.periodic}
            if (spins.grid, spins.space) != (first.grid, first.space):
                raise InputError(
                    f"{spins!r} differs from the first, {first!r}, in its lattice, its mask or its "
                    "kind of spin: a film has one of each"
                )
        yield from _cut(spins, {})
    if first is None:
        raise InputError("the film has no frames")


def _gathered(parts: Iterable[Spins]) -> Iterator[Spins]:
    """Join short parts, since each costs the same to start on."""
    held: list[Spins] = []
    size = 0
    for part in parts:
        held.append(part)
        size += part.values.size
        if size >= CHUNK_SITES // 2:
            yield _together(held)
            held, size = [], 0
    if held:
        yield _together(held)


def _together(parts: list[Spins]) -> Spins:
    if len(parts) == 1:
        return parts[0]
    return parts[0].replace(values=np.concatenate([part.values for part in parts]), labels={})
