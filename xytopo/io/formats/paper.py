"""The HDF5 files of the paper's authors, in which the first axis of a lattice is x."""

import math
import re
from dataclasses import replace

import numpy as np

from xytopo.io.formats.stored import Arrays, Stored

_SET = re.compile(r"spin_lattices_([\d.e+-]+)")
_ANY_SET = re.compile(r"spin_lattices_.*|(zeroth_)?spins")


def default_keys(arrays: Arrays) -> list[str]:
    """The sets of an evaluation file, by distance. Those named "zeroth" are another ensemble."""
    found = [match for name in arrays if (match := _SET.fullmatch(name))]
    return [match[0] for match in sorted(found, key=lambda match: float(match[1]))]


def in_our_terms(arrays: Arrays, key: str, epochs: bool) -> tuple[Stored, str, Stored] | None:
    """The spins with their axes named, and the name and the array of their charges.

    None if the array ``key`` is not the authors'. ``epochs`` keeps all that a generator has gone
    through, not only the last.
    """
    partner = key.replace("spins", "defects").replace("spin_", "defects_")
    if not _ANY_SET.fullmatch(key) or partner not in arrays or arrays[key].format != "HDF5":
        return None
    spins, charges = arrays[key], arrays[partner]
    notes: tuple[str, ...] = ()
    if "lattices" in key and len(spins.shape) == 3 and _side(spins.shape[2:]) and not epochs:
        notes = (f'Of {spins.shape[0]} epochs the last is read; layout="nnxy" reads them all.',)
        spins, charges = (
            each.last() if len(each.shape) == 3 else each for each in (spins, charges)
        )
    flat = len(spins.shape) == 2 or (epochs and len(spins.shape) == 3)
    side = _side(spins.shape[-1:] if flat else spins.shape[1:])
    if not side or spins.shape != charges.shape or spins.dims or spins.dtype.kind != "f":
        return None
    # Anyone might call arrays "spins" and "defects", so there the signs of the charges decide.
    agreement = 0 if "lattices" in key else _agreement(spins, charges, side)
    theirs = agreement < 0 or (agreement == 0 and (flat or "distances" in arrays))
    if theirs:
        notes = ("The file is laid out like the paper's, with x first.", *notes)
    more = ("sample",) * (flat and len(spins.shape) == 3) + ("component",) * (len(spins.shape) == 4)
    dims = ("sample", *more, *("xy" if theirs else "yx"))
    return replace(spins, dims=dims, notes=notes, format="paper" * theirs), partner, charges


def _agreement(spins: Stored, charges: Stored, side: int) -> float:
    """Positive if the charges fit the angles as they stand. Swapping x and y reverses each."""
    from xytopo.core.winding import windings

    total, size = 0.0, max(1, 2**14 // side**2)
    for start in range(0, spins.shape[0], max(size, spins.shape[0] // 16)):
        rows = (slice(start, start + size),)
        angles, targets = (each.read(rows).reshape(-1, side, side) for each in (spins, charges))
        total += np.nansum(windings(angles) * targets)
    return float(total)


def _side(shape: tuple[int, ...]) -> int:
    """L for (L²,), (L, L) or (1, L, L), and otherwise 0."""
    side = math.isqrt(math.prod(shape))
    return side if shape in ((side**2,), (side, side), (1, side, side)) and side > 2 else 0
