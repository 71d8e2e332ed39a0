"""A film as a stream of short `Spins`, so that it never has to lie in memory as a whole."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from xytopo.core.errors import InputError
from xytopo.core.parallel import chunks
from xytopo.core.spins import Spins
from xytopo.io.arrays import as_spins, load
from xytopo.io.paths import is_paths
from xytopo.tracking.particles import CHUNK_SITES

#: So many frames, spread over an array, settle how it is read. They are too many to be components.
_PROBE = 5


def film_parts(frames: Any, options: dict[str, Any]) -> Iterator[Spins]:
    """The frames in order, in parts of about one chunk. The options are those of `load`."""
    options = {name: value for name, value in options.items() if value is not None}
    if is_paths(frames):
        parts: Iterable[Spins] = [load(frames, **options)]
    elif isinstance(frames, Iterator) or _is_list_of_frames(frames):
        parts = _read_each(frames, options)
    else:
        parts = _read_array(frames, options)
    return _even(parts)


def _is_list_of_frames(frames: Any) -> bool:
    if not isinstance(frames, list | tuple) or not frames:
        return False
    return isinstance(frames[0], Spins) or getattr(frames[0], "ndim", 0) >= 2


def _read_each(frames: Iterable[Any], options: dict[str, Any]) -> Iterator[Spins]:
    for count, frame in enumerate(frames):
        try:
            yield (spins := as_spins(frame, **options))
        except InputError as error:
            raise InputError(f"item {count} of the film: {error}") from error
        if count == 0 and not isinstance(frame, Spins):
            options = _settled(spins, frame) | options


def _read_array(array: Any, options: dict[str, Any]) -> Iterator[Spins]:
    """A long array whose first axis is time is converted part by part, and anything else whole."""
    probe = _probe(array, options)
    if probe is None:
        yield as_spins(array, **options)
        return
    layout = "nyx" if len(array.shape) == 3 else "nyxc"
    layout = layout if tuple(array.shape[1:3]) == probe.lattice else "ncyx"
    options = _settled(probe, array[:1]) | {"layout": layout} | options
    parts = chunks(array.shape[0], math.prod(probe.lattice), CHUNK_SITES)
    if isinstance(options.get("valid"), str):  # the sites that hold a spin in every frame
        valid = probe.grid.sites
        for part in parts:
            valid = valid & as_spins(array[part], **options).grid.sites
        options["valid"] = valid
    reading = (f"Read {array.shape[0]} frames of {probe.lattice[0]}×{probe.lattice[1]}.",)
    for part in parts:
        try:
            spins = as_spins(array[part], **options)
        except InputError as error:
            raise InputError(f"counting from frame {part.start}, {error}") from error
        yield spins if part.start else spins.replace(reading=reading + probe.reading[1:])


def _probe(array: Any, options: dict[str, Any]) -> Spins | None:
    """A few frames of a long array, if they read as so many samples."""
    shape: tuple[int, ...] = getattr(array, "shape", ())
    if len(shape) not in (3, 4) or shape[0] < _PROBE or math.prod(shape) <= 4 * CHUNK_SITES:
        return None
    if hasattr(array, "dims") and not hasattr(array, "id"):  # its axes have names, unlike HDF5's
        return None
    if not options.keys() <= {"units", "symmetry", "periodic", "valid", "layout"}:
        return None
    if options.get("layout", "n").rfind("n") != 0:
        return None
    stride = (shape[0] - 1) // (_PROBE - 1)
    try:
        probe = as_spins(array[: stride * (_PROBE - 1) + 1 : stride], **options)
    except InputError:
        return None  # the whole array gets the better message
    return probe if len(probe) == _PROBE else None


def _settled(spins: Spins, given: Any) -> dict[str, Any]:
    """What was taken for granted in reading these frames, stated, so that it holds for all."""
    options: dict[str, Any] = {"symmetry": spins.symmetry, "periodic": spins.periodic}
    plain = math.prod(np.shape(given)[-2:]) == spins.values[0].size and np.isrealobj(given)
    return options | {"units": "radians"} if plain and np.ndim(given) <= 3 else options


def _even(parts: Iterable[Spins]) -> Iterator[Spins]:
    """Cut long parts and join short ones, which must all lie on one lattice."""
    first, held, count = None, [], 0
    for part in parts:
        first = part[:1] if first is None else first
        if (part.grid, part.space) != (first.grid, first.space):
            raise InputError(
                f"frame {count} ({part!r}) differs from the first ({first!r}) in its lattice, its "
                "mask or its kind of spin: a film has one of each"
            )
        count += len(part)
        for piece in chunks(len(part), math.prod(part.lattice), CHUNK_SITES):
            held.append(part[piece])
            if 2 * len(held) * held[-1].values.size > CHUNK_SITES or len(held[-1]) > 1:
                yield _together(held)
                held = []
    if not count:
        raise InputError("the film has no frames")
    if held:
        yield _together(held)


def _together(parts: list[Spins]) -> Spins:
    if len(parts) == 1:
        return parts[0]
    return parts[0].replace(values=np.concatenate([part.values for part in parts]), labels={})
