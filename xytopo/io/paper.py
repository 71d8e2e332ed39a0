"""The HDF5 files of the paper's authors, in which the first axis of a lattice is x."""

import math

import numpy as np

from xytopo.core.errors import InputError
from xytopo.core.limits import check_memory
from xytopo.core.numbers import as_numbers
from xytopo.io.archives import Entries

_SPINS, _DEFECTS = "spin_lattices_", "defects_lattices_"


def find_sets(entries: Entries, key: str | None) -> list[tuple[str, str]]:
    """The names of the spins and the defects of each set. Empty if this is no such file."""
    if "distances" in entries:
        distances = [name.removeprefix(_SPINS) for name in entries if name.startswith(_SPINS)]
        names = [(_SPINS + d, _DEFECTS + d) for d in sorted(distances, key=_by_value)]
    else:
        names = [("spins", "defects")]
    sets = [pair for pair in names if key in (None, pair[0])]
    shapes = [[entries[name].shape for name in pair if name in entries] for pair in sets]
    matching = all(len(both) == 2 and both[0] == both[1] and _side(both[0]) for both in shapes)
    return sets if matching else []


def read_sets(entries: Entries, sets: list[tuple[str, str]]) -> tuple[np.ndarray, np.ndarray]:
    """The spins and the defects of all the sets, each (n, L, L) and indexed as in the file."""
    sides = {_side(entries[name].shape) for name, _ in sets}
    if len(sides) > 1:
        raise InputError("the sets have lattices of different sizes: name one with key= (--key)")
    side = sides.pop()
    check_memory(24 * sum(math.prod(entries[name].shape) for name, _ in sets))

    def joined(names: tuple[str, ...]) -> np.ndarray:
        arrays = [as_numbers(entries[name].read(), name).reshape(-1, side, side) for name in names]
        return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)

    spins, defects = zip(*sets, strict=True)
    with np.errstate(over="ignore"):  # narrowed before the spins are read, to save memory
        charges = joined(defects).real.astype(np.float32)
    return joined(spins), charges


def has_our_signs(spins: np.ndarray, defects: np.ndarray) -> bool:
    """Whether the charges fit the angles as they stand. Swapping x and y reverses each charge.

    ``spins`` and ``defects`` are also what anyone would call these arrays, so the names of a
    training set alone do not show which axis comes first.
    """
    step = max(1, spins.size // 2**16)
    angles, charges = spins[::step].real.astype(float), defects[::step]
    with np.errstate(invalid="ignore"):
        jumps_y, jumps_x = (
            np.rint((np.roll(angles, -1, axis) - angles) / (2 * np.pi)) for axis in (1, 2)
        )
        windings = jumps_y - np.roll(jumps_y, -1, 2) + np.roll(jumps_x, -1, 1) - jumps_x
        return bool((windings * charges).sum() > 0)


def _side(shape: tuple[int, ...]) -> int:
    """L for (n, L²), (n, L, L) or (n, 1, L, L), and otherwise 0."""
    side = math.isqrt(math.prod(shape[1:]))
    return side if shape[1:] in ((side**2,), (side, side), (1, side, side)) and side > 2 else 0


def _by_value(distance: str) -> float:
    try:
        return float(distance)
    except ValueError:
        return math.inf
