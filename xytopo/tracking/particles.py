"""A table of the defects in each sample, as particles with a position and an orientation."""

from collections.abc import Iterable
from functools import partial
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from xytopo.core.errors import InputError
from xytopo.core.lattice import Lattice
from xytopo.core.parallel import Workers, chunks, run
from xytopo.core.spins import Spins
from xytopo.io.arrays import SpinsLike, as_spins
from xytopo.tracking.cores import fit_cores
from xytopo.tracking.matching import Points, match, shortest

if TYPE_CHECKING:
    import pandas as pd

#: The columns of a table, which are cheaper to make and to join than a DataFrame.
Columns = dict[str, np.ndarray]

#: Lattice sites in one chunk. Most of them are merely looked at, so this is more than usual.
CHUNK_SITES = 2**19

#: Pairs up to this many sites wide are joined first.
_TIGHTEST = 1.5


def particles(
    spins: SpinsLike, *, min_separation: float = 0.0, workers: Workers = None, **options: Any
) -> "pd.DataFrame":
    """The defects of each sample as particles: vortices, ±½ defects or skyrmions.

    Parameters
    ----------
    spins : Spins, or anything that `as_spins` takes
    min_separation : float
        Drop the pairs whose ``separation`` is less, as thermal or noisy. The net charge stays.
    workers : int or Dask client, optional
    **options
        How to read the spins, as in `as_spins`.

    Returns
    -------
    DataFrame
        A row for each defect, with these columns:

        ``sample``
            Its index.
        ``y``, ``x``
            The core, with sites at whole numbers. Rounded down, they are a planar defect's
            plaquette in `winding_numbers`.
        ``charge``
            ±1, ±½ for directors, or the skyrmion number.
        ``orientation``
            Radians from the x axis. For a vortex or a skyrmion, the phase θ₀ in θ = ±φ + θ₀. For a
            ±½ defect, a direction in which the director is radial: the tail of +½, and that
            arm of −½ which lies within π/3 of the x axis.
        ``radius``, ``helicity``
            For skyrmions: the mean distance to where the spins lie across the background, and the
            phase there under its usual name, 0 or π for Néel and ±π/2 for Bloch skyrmions.
        ``partner``, ``separation``
            The row of its antidefect and the distance to it, or −1 and infinity. Close pairs
            are joined first.

    Examples
    --------
    >>> y, x = np.mgrid[:8, :8]
    >>> vortex = as_spins(np.arctan2(y - 3.2, x - 4.7) + 1, periodic=False)
    >>> particles(vortex).round(2)
       sample    y    x  charge  orientation  partner  separation
    0       0  3.2  4.7       1          1.0       -1         inf
    """
    import pandas as pd

    spins = as_spins(spins, **options)
    find = partial(locate, min_separation=checked_separation(min_separation), paired=True)
    parts = [spins[part] for part in chunks(len(spins), np.prod(spins.lattice), CHUNK_SITES)]
    found = zip(map(len, parts), run(find, parts, workers), strict=True)
    return pd.DataFrame(joined(found), copy=False)


def checked_separation(distance: object) -> float:
    """``min_separation``, if it is a distance."""
    if isinstance(distance, bool) or not isinstance(distance, Real) or not float(distance) >= 0:
        raise InputError(f"min_separation must be a distance of 0 sites or more, not {distance!r}")
    return float(distance)


def locate(spins: Spins, min_separation: float, paired: bool) -> Columns:
    """`particles` of one chunk. The columns on pairs are left out unless ``paired``."""
    found = _planar_defects(spins) if spins.planar else _skyrmions(spins)
    if not paired and not min_separation:
        return found
    partner, separation = _pairs(found, spins.grid)
    kept = separation >= min_separation
    if paired:
        rows = np.append(np.cumsum(kept) - 1, -1)
        found |= {"partner": rows[partner], "separation": separation}
    return {name: column[kept] for name, column in found.items()}


def joined(parts: Iterable[tuple[int, Columns]]) -> Columns:
    """One table from the number of samples and the table of each chunk."""
    pieces: dict[str, list[np.ndarray]] = {}
    samples = rows = 0
    for count, part in parts:
        part["sample"] += samples
        if "partner" in part:
            part["partner"] += rows * (part["partner"] >= 0)
        for name, column in part.items():
            pieces.setdefault(name, []).append(column)
        samples, rows = samples + count, rows + len(part["sample"])
    return {name: np.concatenate(pieces.pop(name)) for name in list(pieces)}


def _planar_defects(spins: Spins) -> Columns:
    sample, y, x, charge, phase = fit_cores(spins)
    # The director θ = kφ + θ₀ is radial where φ = θ₀ / (1 − k).
    orientation = phase if spins.space.fold == 1 else phase / (1 - charge)
    return {"sample": sample, "y": y, "x": x, "charge": charge, "orientation": orientation}


def _skyrmions(spins: Spins) -> Columns:
    from xytopo.tracking.skyrmions import find_skyrmions

    found = [find_skyrmions(field, spins.grid) for field in spins.values]
    y, x, charge, helicity, radius = np.concatenate(found).T
    return {
        "sample": np.repeat(np.arange(len(spins)), [len(rows) for rows in found]),
        "y": y,
        "x": x,
        "charge": charge.astype(np.int64),
        "orientation": helicity,
        "radius": radius,
        "helicity": helicity,
    }


def _pairs(found: Columns, grid: Lattice) -> tuple[np.ndarray, np.ndarray]:
    """Each defect's antidefect, and the distance to it. Skyrmions of higher charge have none."""
    y, x, charge = found["y"], found["x"], found["charge"]
    rows, partner = np.flatnonzero(np.abs(charge) <= 1), np.full(len(y), -1)
    late, alone = np.zeros(len(rows), bool), np.full(len(rows), np.inf)
    points = Points(y[rows], x[rows], found["sample"][rows], charge[rows] > 0, late, alone)
    partner[rows] = np.append(rows, -1)[match(points, grid, reach=_TIGHTEST)]
    steps = shortest(np.column_stack([y[partner] - y, x[partner] - x]), grid)
    return partner, np.where(partner < 0, np.inf, np.hypot(*steps.T))
