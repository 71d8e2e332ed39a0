"""The sentences of `Spins.reading`, which say how an input was read."""

from collections.abc import Sequence
from pathlib import Path

from xytopo.core.lattice import Lattice
from xytopo.core.spaces import SpinSpace
from xytopo.io.axes import Samples
from xytopo.io.names import role_of
from xytopo.io.parts import SpinsInParts
from xytopo.io.values import Encoding

_BOUNDARIES = {
    (True, True): "periodic",
    (False, False): "open",
    (True, False): "periodic along y only",
    (False, True): "periodic along x only",
}


def describe(samples: Samples, given: tuple[int, ...], encoding: Encoding) -> tuple[str, ...]:
    """How an array of the ``given`` shape was read."""
    count, lattice = _count(samples.n, encoding.grid), describe_lattice(*encoding[:2])
    if not encoding.words:
        return f"Read {count} from an xytopo file.", lattice
    layers = [
        f"The {side} layers along z are read as samples."
        for dim, letter, side in zip(
            samples.stored.dims, samples.layout, samples.sides, strict=False
        )
        if role_of(dim) == "z" and letter == "n" and side > 1
    ]
    origin = f"Read shape {given} as {count} (layout {samples.layout})."
    return origin, f"The values are {encoding.words}.", lattice, *layers


def describe_lattice(grid: Lattice, space: SpinSpace) -> str:
    """The symmetry, the boundary and the mask."""
    holes = "" if grid.valid is None else f", with {grid.n_sites} valid sites"
    return (
        f"The spins are {space.symmetry}, and the lattice is {_BOUNDARIES[grid.periodic]}{holes}."
    )


def describe_joined(parts: Sequence[SpinsInParts], files: int) -> tuple[str, ...]:
    """How several arrays or files were read: in all, and as the first and the last were."""
    first, last = parts[0], parts[-1]
    what = f"{len(parts)} arrays"
    if files > 1:
        what = f"{files} files, {Path(first.source).name} to {Path(last.source).name},"
    total = f"Read {what} as {_count(sum(map(len, parts)), first.grid)}."
    return total, *dict.fromkeys(first.reading[1:] + last.reading[1:])


def _count(n: int, grid: Lattice) -> str:
    count = "one configuration" if n == 1 else f"{n} configurations"
    return f"{count} of {grid.shape[0]}×{grid.shape[1]}"
