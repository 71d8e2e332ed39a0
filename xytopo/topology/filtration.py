"""The filtration of a spin lattice (Eq. 10): the threshold at which each cell enters."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from xytopo.core.errors import InputError
from xytopo.core.jit import kernel, step
from xytopo.core.limits import check_memory
from xytopo.core.parallel import Workers, chunks, run
from xytopo.core.spins import Index, Spins, keeping_axis
from xytopo.io.arrays import SpinsLike, as_spins

PlaquetteRule = Literal["corners", "edges"]

# Distances that are equal on a clock come out of floating-point arithmetic a few ulps apart,
# which would turn into spurious bars. So a distance within rounding error of a tick is that tick.
# The ticks cover clocks of up to 12 states, degrees and byte codes.
_TICKS = 2**8 * 3**2 * 5 * 7 * 11
_ROUNDING_ERROR = 1e-13


@dataclass(frozen=True, eq=False, repr=False)
class Filtration:
    """The values of the edges and plaquettes of ``n`` configurations. Vertices enter at 0.

    A cell that does not exist, because it touches a masked site or wraps around an open axis,
    has the value ``inf``.

    Attributes
    ----------
    edge_values : (n, 2, H, W) float64
        Radians. ``[:, 0, y, x]`` joins (y, x) to (y + 1, x), and ``[:, 1, y, x]`` to (y, x + 1).
    plaquette_values : (n, H, W) float64
        Radians. ``[:, y, x]`` has the opposite corners (y, x) and (y + 1, x + 1).
    valid : (H, W) bool or None
        True where a site exists; None if all do.
    periodic : (bool, bool)
        Whether y and x wrap around.
    max_distance : float
        The largest possible value: π, or π/2 for directors.
    """

    edge_values: np.ndarray
    plaquette_values: np.ndarray
    valid: np.ndarray | None
    periodic: tuple[bool, bool]
    max_distance: float

    @property
    def lattice(self) -> tuple[int, int]:
        """The lattice's height and width."""
        return self.edge_values.shape[2], self.edge_values.shape[3]

    @property
    def sites(self) -> np.ndarray:
        """(H, W) bool, True where a site exists."""
        return np.ones(self.lattice, bool) if self.valid is None else self.valid

    def __len__(self) -> int:
        return len(self.edge_values)

    def __getitem__(self, index: Index) -> "Filtration":
        """Select samples. The sample axis stays, even for one."""
        index = keeping_axis(index, len(self))
        return replace(
            self,
            edge_values=np.ascontiguousarray(self.edge_values[index]),
            plaquette_values=np.ascontiguousarray(self.plaquette_values[index]),
        )

    def __repr__(self) -> str:
        return f"Filtration({len(self)} × {self.lattice[0]}×{self.lattice[1]})"


def filtration(
    spins: SpinsLike, plaquette: PlaquetteRule = "corners", workers: Workers = None
) -> Filtration:
    """Give each edge the angle between its two spins, and each plaquette its largest such angle.

    Parameters
    ----------
    spins : Spins, or anything that `as_spins` takes
    plaquette : "corners" or "edges"
        A plaquette's value is the maximum over all six pairs of its corners (Eq. 10), or over its
        four edges only.
    workers : int, Dask client or None
        By default, every core at hand.

    Examples
    --------
    >>> cells = filtration(Spins(np.array([[[0.0, 0.5], [0.25, 1.0]]]), periodic=(False, False)))
    >>> cells.edge_values[0, 1]
    array([[0.5 ,  inf],
           [0.75,  inf]])
    >>> cells.plaquette_values[0, 0, 0].item()
    1.0
    """
    spins = as_spins(spins)
    sites = spins.lattice[0] * spins.lattice[1]
    check_memory(24 * len(spins) * sites)
    parts = chunks(len(spins), sites)
    results = run(partial(filter_chunk, plaquette=plaquette), split(spins, parts), workers)
    if len(parts) == 1:
        return next(results)
    whole = _unfilled(spins)
    for part, result in zip(parts, results, strict=True):
        whole.edge_values[part] = result.edge_values
        whole.plaquette_values[part] = result.plaquette_values
    return whole


def as_source(spins: SpinsLike | Filtration) -> Spins | Filtration:
    """Read spins, and let a Filtration pass."""
    return spins if isinstance(spins, Filtration) else as_spins(spins)


def split(source: Spins | Filtration, parts: list[slice]) -> list[Spins | Filtration]:
    """Views of the parts of an ensemble, to hand to workers."""
    return [source] if len(parts) == 1 else [source[part] for part in parts]


def filter_chunk(spins: Spins | Filtration, plaquette: PlaquetteRule) -> Filtration:
    """The filtration of a few samples, on the calling thread. A Filtration passes through."""
    if plaquette not in ("corners", "edges"):
        raise InputError(f'plaquette must be "corners" or "edges", not {plaquette!r}')
    if isinstance(spins, Filtration):
        return spins
    cells = _unfilled(spins)
    task = cells.max_distance, plaquette == "corners", cells.edge_values, cells.plaquette_values
    if spins.planar:
        angles = spins.values.view()
        angles.setflags(write=False)  # one compiled version serves read-only input too
        _fill_from_angles(angles, *task, np.empty((2, angles.shape[2] + 1)))
    else:
        _fill_from_vectors(spins.values, *task[1:])
    _remove_absent_cells(cells)
    return cells


def _unfilled(spins: Spins) -> Filtration:
    n, height, width = spins.values.shape[:3]
    # The allocator keeps one block for the next chunk, but would hand two back to the system.
    memory = np.empty((3 * n, height, width))
    edges, plaquettes = memory[: 2 * n].reshape(n, 2, height, width), memory[2 * n :]
    return Filtration(edges, plaquettes, spins.valid, spins.periodic, spins.max_distance)


def _remove_absent_cells(cells: Filtration) -> None:
    edges, plaquettes = cells.edge_values, cells.plaquette_values
    if not all(cells.periodic):
        _open_edges(edges, plaquettes, *cells.periodic)
    if cells.valid is not None:
        masked = ~cells.valid
        cut = np.stack([masked | np.roll(masked, -1, axis) for axis in (0, 1)])
        np.copyto(edges, np.inf, where=cut)
        np.copyto(plaquettes, np.inf, where=cut[0] | np.roll(cut[0], -1, 1))


@kernel(_nrt=False)
def _open_edges(edges: np.ndarray, plaquettes: np.ndarray, wraps_y: bool, wraps_x: bool) -> None:
    n, height, width = plaquettes.shape
    for i in range(n):
        for x in range(0 if wraps_y else width):
            edges[i, 0, height - 1, x] = plaquettes[i, height - 1, x] = np.inf
        for y in range(0 if wraps_x else height):
            edges[i, 1, y, width - 1] = plaquettes[i, y, width - 1] = np.inf


@step
def _distance(a: float, b: float, limit: float) -> float:
    """The unsigned angle between two spins that repeat after twice ``limit``."""
    turns = np.rint((a - b) * (0.5 / limit))
    distance = abs(a - b - turns * (2 * limit))
    return distance if distance < limit else limit  # against rounding, and overflow


@step
def _settle(distance: float, limit: float) -> float:
    """Undo rounding errors at the ticks of a clock. This keeps the order of distances."""
    tick = np.rint(distance * (_TICKS / limit)) / _TICKS * limit
    return tick if abs(distance - tick) < _ROUNDING_ERROR else distance


@step
def _larger(a: float, b: float) -> float:
    return a if a > b else b


@kernel(_nrt=False)
def _fill_from_angles(
    angles: np.ndarray,
    limit: float,
    diagonals: bool,
    edges: np.ndarray,
    plaquettes: np.ndarray,
    rows: np.ndarray,
) -> None:
    n, height, width = angles.shape
    # Two rows, each with its first spin repeated at the end, let the main loop vectorise.
    row, above = rows[0], rows[1]
    for i in range(n):
        for y in range(height):
            next_y = y + 1 if y + 1 < height else 0
            for x in range(width):
                row[x], above[x] = angles[i, y, x], angles[i, next_y, x]
            row[width], above[width] = angles[i, y, 0], angles[i, next_y, 0]
            for x in range(width):
                a, b, c, d = row[x], row[x + 1], above[x + 1], above[x]
                left, bottom = _distance(a, d, limit), _distance(a, b, limit)
                far_sides = _larger(_distance(b, c, limit), _distance(d, c, limit))
                across = _larger(_distance(a, c, limit), _distance(b, d, limit))
                largest = _larger(_larger(left, bottom), _larger(far_sides, across * diagonals))
                edges[i, 0, y, x] = _settle(left, limit)
                edges[i, 1, y, x] = _settle(bottom, limit)
                plaquettes[i, y, x] = _settle(largest, limit)


def _fill_from_vectors(
    vectors: np.ndarray, diagonals: bool, edges: np.ndarray, plaquettes: np.ndarray
) -> None:
    height, width = vectors.shape[1:3]
    # In bands of rows, so that the temporary arrays of a large frame stay small.
    for band in chunks(height, width):
        rows = vectors[:, np.arange(band.start, band.stop + 1) % height]
        rows = np.moveaxis(rows, -1, 0).take(np.arange(width + 1), axis=-1, mode="wrap")
        here, right = rows[..., :-1, :-1], rows[..., :-1, 1:]
        above, opposite = rows[..., 1:, :-1], rows[..., 1:, 1:]
        along_y = _angle_between(rows[..., :-1, :], rows[..., 1:, :])
        along_x = _angle_between(rows[..., :-1], rows[..., 1:])
        pairs = [along_y[..., :-1], along_x[:, :-1], along_y[..., 1:], along_x[:, 1:]]
        if diagonals:
            pairs += [_angle_between(here, opposite), _angle_between(right, above)]
        edges[:, 0, band], edges[:, 1, band] = pairs[:2]
        plaquettes[:, band] = np.max(pairs, axis=0)


def _angle_between(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """For unit vectors along the first axis. arccos would lose half the digits near 0 and π."""
    chord, cochord = (np.sqrt(np.einsum("c...,c...->...", v, v)) for v in (a - b, a + b))
    return 2 * np.arctan2(chord, cochord)
