"""A film as a stream of short `Spins`, so that it never has to lie in memory as a whole."""

import math
from collections.abc import Iterable, Iterator
from functools import reduce
from typing import Any

import numpy as np

from xytopo.core.errors import InputError
from xytopo.core.labels import LABELS
from xytopo.core.parallel import chunks
from xytopo.core.spins import Spins
from xytopo.io.arrays import as_spins, load_in_parts
from xytopo.io.names import role_of
from xytopo.io.options import about
from xytopo.io.parts import SpinsInParts
from xytopo.tracking.particles import CHUNK_SITES

ONE_LAYER = "Only the middle layer of each frame is tracked."


def film_parts(frames: Any, options: dict[str, Any]) -> Iterator[Spins]:
    """The frames in order, in parts of about one chunk. The options are those of `load`."""
    if _is_list_of_frames(frames) and isinstance(options.get("valid"), str):
        masks = (as_spins(frame, **_for_item(frame, options)).grid.sites for frame in frames)
        options["valid"] = reduce(np.logical_and, masks)
    if isinstance(frames, Iterator) or _is_list_of_frames(frames):
        return _gathered(_read_each(frames, options))
    if isinstance(frames, Spins):
        return _cut(frames, options)
    if isinstance(frames, SpinsInParts):
        return _cut(_one_layer(frames), options)
    return _cut(_one_layer(load_in_parts(frames, **options)), {})


def _one_layer(film: SpinsInParts) -> SpinsInParts:
    """The middle layer of each frame. A single frame keeps its layers, to be followed along z."""
    middles, layered = [], False
    for number, start, stop in film.runs:
        samples = film.pieces[number].samples
        axes = [axis for axis, letter in enumerate(samples.layout) if letter == "n"]
        roles = dict(enumerate(role_of(name, axis=True) for name in samples.stored.dims))
        middle = np.ones([samples.sides[axis] for axis in axes], bool)
        for place, axis in enumerate(axes):
            if roles.get(axis) == "z" and (layers := samples.sides[axis]) > 1:
                np.moveaxis(middle, place, 0)[np.arange(layers) != layers // 2] = False
                layered = True
        middles.append(middle.ravel()[start:stop])
    chosen = np.flatnonzero(np.concatenate(middles))
    if not layered or len(chosen) < 2:
        return film
    return film[chosen].replace(reading=(*film.reading, ONE_LAYER))


def _for_item(frame: Any, options: dict[str, Any]) -> dict[str, Any]:
    """An item with two axes is one frame. Labels are for the whole film, and play no part."""
    stated = {name: value for name, value in options.items() if name not in LABELS}
    if getattr(frame, "ndim", 0) == 2 and not (stated.get("layout") or stated.get("shape")):
        return stated if hasattr(frame, "dims") else stated | {"layout": "yx"}
    return stated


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
            spins = as_spins(frame, **_for_item(frame, options))
            if first is None:
                first = spins[[0]]
                if not isinstance(frame, Spins):
                    options = options | {"symmetry": first.symmetry, "periodic": first.periodic}
            if (spins.lattice, spins.periodic, spins.space) != (
                first.lattice,
                first.periodic,
                first.space,
            ):
                raise InputError(f"{spins!r} differs from the first, {first!r}")
            if spins.grid != first.grid:
                raise InputError(
                    "other sites are masked than in the first, and a film has one mask: "
                    "pass the sites that every frame has as valid="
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
