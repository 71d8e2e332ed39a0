"""From tables of particles back to patterns of defects, and from tracks to a film."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from xytopo import InputError, Spins
from xytopo.core.lattice import Lattice
from xytopo.core.limits import check_memory
from xytopo.core.numbers import as_numbers
from xytopo.tracking.matching import Points, match, shortest
from xytopo.tracking.tracks import Tracks
from xytopo_gan.simulation.arguments import Size, integer_pair, lattice_shape
from xytopo_gan.simulation.bonds import twist
from xytopo_gan.simulation.patterns import checked_pattern


def pattern(table: Any, size: Size) -> np.ndarray:
    """(H, W) int8 charges, from the continuous positions of one frame's particles.

    Each particle falls on the plaquette that holds it, modulo the torus. A vortex and an
    antivortex on one plaquette cancel.

    Parameters
    ----------
    table : DataFrame or mapping
        With the columns ``y``, ``x`` and ``charge``, as from `xytopo.particles`. Sites lie at
        whole numbers.
    size : int or (H, W)

    Examples
    --------
    >>> pattern({"y": [1.2, 1.9], "x": [0.4, -0.3], "charge": [1, -1]}, (3, 4))
    array([[ 0,  0,  0,  0],
           [ 1,  0,  0, -1],
           [ 0,  0,  0,  0]], dtype=int8)
    """
    shape = lattice_shape(size)
    for name in ("frame", "sample"):
        if name in _names(table) and len(np.unique(table[name])) > 1:
            raise InputError(f"the table has several of {name}: choose the rows of one")
    return _pattern(*_particles(table, shape), shape)


def draw_along(
    draw: Callable[[np.ndarray, np.ndarray], Spins],
    tracks: Any,
    size: Size,
    windings: ArrayLike = (0, 0),
) -> Spins:
    """`SpinGenerator.generate_along`. ``draw`` takes (n, H, W) patterns and (n, 2) sectors."""
    table, shape = tracks.table if isinstance(tracks, Tracks) else tracks, lattice_shape(size)
    if isinstance(tracks, Tracks) and tracks.first.grid != Lattice(shape):
        raise InputError(
            f"these are the tracks of {tracks.first!r}, and the film would be on a whole "
            f"{shape[0]}×{shape[1]} torus: if you mean that, pass their table"
        )
    plaquettes, charge = _particles(table, shape)
    frame = _column(table, "frame", len(charge))
    particle = np.arange(len(frame))
    if "particle" in _names(table):
        particle = np.unique(np.asarray(table["particle"]), return_inverse=True)[1]
    times = np.arange(tracks.n_frames) if isinstance(tracks, Tracks) else _times(frame, particle)
    check_memory(10 * len(times) * shape[0] * shape[1], "draw fewer frames")

    index = np.searchsorted(times, frame)
    order = np.argsort(index, kind="stable")
    patterns = np.zeros((len(times), *shape), np.int8)
    for i, rows in enumerate(np.split(order, np.searchsorted(index[order], range(1, len(times))))):
        try:
            patterns[i] = _pattern(plaquettes[rows], charge[rows], shape)
        except InputError as error:
            raise InputError(f"frame {times[i]:.12g}: {error}") from error
    flow = _flow(index, particle, plaquettes, charge, len(times), Lattice(shape))
    return _aligned(draw(patterns, _sectors(patterns, flow, integer_pair("windings", windings))))


def _names(table: Any) -> list[str]:
    if isinstance(table, np.ndarray):
        return list(table.dtype.names or ())
    return list(table.keys()) if hasattr(table, "keys") else []


def _column(table: Any, name: str, length: int | None = None) -> np.ndarray:
    if name not in _names(table):
        raise InputError(f'the particles must be a table with a column "{name}"')
    column = as_numbers(table[name], name) if np.size(table[name]) else np.empty(0)
    if column.ndim != 1 or length not in (None, len(column)):
        raise InputError(f'the column "{name}" must have one number for each particle')
    if column.dtype.kind == "c" or not np.isfinite(column).all():
        raise InputError(f'the column "{name}" must hold finite real numbers')
    return column.astype(float)


def _particles(table: Any, shape: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """(m, 2) plaquettes and (m,) charges."""
    charge = _column(table, "charge")
    if not (np.abs(charge) == 1).all():
        raise InputError("each particle's charge must be +1 or -1, as that of a vortex is")
    places = np.column_stack([_column(table, name, len(charge)) for name in "yx"])
    return (np.floor(places) % shape).astype(np.int64), charge.astype(np.int64)


def _pattern(plaquettes: np.ndarray, charge: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    charges = np.zeros(shape, np.int64)
    np.add.at(charges, tuple(plaquettes.T), charge)
    for y, x in np.argwhere(np.abs(charges) > 1):
        raise InputError(
            f"like charges share the plaquette (y={y}, x={x}), which can hold only one: "
            "scale the positions to a finer lattice"
        )
    return checked_pattern(charges)


def _times(frame: np.ndarray, particle: np.ndarray) -> np.ndarray:
    """The table's frames, and those between them that have no defects, and so no rows."""
    times = np.unique(frame)
    if not len(times):
        raise InputError("the table has no rows, and so no frames: pass the Tracks themselves")
    if len(times) == 1 or (times % 1).any():
        return times
    step = np.gcd.reduce(np.diff(times).astype(np.int64))
    order = np.lexsort([frame, particle])
    if ((np.diff(particle[order]) == 0) & (np.diff(frame[order]) > step)).any():
        return times  # a track spans a gap, so frames were left out
    check_memory(int(100 * (times[-1] - times[0]) / step), "number the frames 0, 1, 2, ...")
    return np.arange(times[0], times[-1] + 1, step)


def _flow(
    index: np.ndarray,
    particle: np.ndarray,
    plaquettes: np.ndarray,
    charge: np.ndarray,
    n: int,
    grid: Lattice,
) -> np.ndarray:
    """(n - 1, 2) the sum of charge times displacement, from each frame to the next.

    Particles that begin or end there are matched as `xytopo.track` would match them.
    """
    order = np.lexsort([index, charge, particle])
    index, plaquettes, charge = index[order], plaquettes[order], charge[order]
    goes_on = (np.diff(particle[order]) == 0) & (np.diff(charge) == 0) & (np.diff(index) == 1)
    flow = np.zeros((n, 2))
    steps = charge[1:, None] * shortest(np.diff(plaquettes, axis=0), grid)
    np.add.at(flow, index[:-1][goes_on], steps[goes_on])

    ends = np.flatnonzero(~np.append(goes_on, False) & (index < n - 1))
    starts = np.flatnonzero(~np.append(False, goes_on) & (index > 0))
    rows, late = np.append(ends, starts), np.repeat([False, True], [len(ends), len(starts)])
    order = np.argsort(index[rows] - late, kind="stable")
    rows, late = rows[order], late[order]
    places, step, source = plaquettes[rows], index[rows] - late, (charge[rows] > 0) != late
    y, x = np.ascontiguousarray(places.T, float)
    partner = match(Points(y, x, step, source, late, np.full(len(y), np.inf)), grid)
    np.add.at(flow, step[source], shortest(places[partner] - places, grid)[source])
    return flow[:-1]


def _sectors(patterns: np.ndarray, flow: np.ndarray, windings: tuple[int, int]) -> np.ndarray:
    """(n, 2) sectors in which the twist changes only as the charges move.

    A vortex that goes once around the torus adds a turn across its path.
    """
    untwisted = np.array([twist(each, (0, 0)) for each in patterns])
    # Of two twists that tie, `torus_windings` names the one farther from 0 by these windings.
    first = untwisted[0] + np.rint(np.multiply(windings, 1 + 1e-9) - untwisted[0])
    changes = (flow / patterns.shape[1:])[:, ::-1] * (-1, 1)
    return np.rint(np.cumsum([first, *changes], axis=0) - untwisted).astype(np.int64)


def _aligned(spins: Spins) -> Spins:
    """Turn each frame as a whole, to where it is closest to the one before."""
    angles = spins.values
    for before, frame in pairwise(angles):
        turn = np.angle(np.exp(1j * (before - frame)).sum())
        frame[:] = (frame + turn + np.pi) % (2 * np.pi) - np.pi
    return spins
