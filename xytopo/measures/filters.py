"""Ways to average a map on the lattice: over patches, lines, seams, cells and waves.

A filter turns (H, W, b) maps into (k, b) columns, and tells the `Place` of each column.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np

from xytopo.core.lattice import Lattice
from xytopo.core.lazy import lazy

#: The periods that strided and transposed convolutions leave.
_PERIODS = (2, 3, 4, 8)


@dataclass(frozen=True, eq=False)
class Place:
    """Where on the lattice. ``text`` says it, and ``sites`` is (H, W), True there."""

    text: str
    sites: np.ndarray = field(repr=False)

    def __str__(self) -> str:
        return self.text


@dataclass(eq=False)
class Filter(ABC):
    """A set of places on a lattice."""

    grid: Lattice

    @abstractmethod
    def __call__(self, maps: np.ndarray) -> np.ndarray:
        """A new array with the mean over each place."""

    @abstractmethod
    def place(self, column: int) -> Place:
        """What a column stands for."""


class Pyramid(Filter):
    """Places whose size doubles from one level to the next, as does the step between them."""

    #: The smallest size, in sites.
    first = 1

    @abstractmethod
    def levels(self, maps: np.ndarray) -> Iterator[np.ndarray]:
        """Ever coarser maps."""

    @abstractmethod
    def shaped(self, size: int, y: int, x: int) -> Place:
        """The place of this size at a site."""

    def __call__(self, maps: np.ndarray) -> np.ndarray:
        levels = islice(self.levels(maps), len(self._sizes))
        return np.concatenate([maps[0, :0], *(each.reshape(-1, maps.shape[2]) for each in levels)])

    def place(self, column: int) -> Place:
        for size in self._sizes:
            step = max(1, size // 2)
            rows, columns = (-(-side // step) for side in self.grid.shape)
            if column < rows * columns:
                break
            column -= rows * columns
        return self.shaped(size, step * (column // columns), step * (column % columns))

    @property
    def _sizes(self) -> list[int]:
        sizes = (2**k for k in range(int(math.log2(max(2, *self.grid.shape)))))
        return [size for size in sizes if size >= self.first]


class Patches(Pyramid):
    """Every site, and squares of 2, 4, 8 and more sites a side, which overlap by half."""

    def levels(self, maps: np.ndarray) -> Iterator[np.ndarray]:
        yield maps
        while True:
            maps = maps + np.roll(maps, -1, 0)
            maps += np.roll(maps, -1, 1)
            maps *= 0.25
            yield maps
            maps = maps[::2, ::2]

    def shaped(self, size: int, y: int, x: int) -> Place:
        sites = np.zeros(self.grid.shape, bool)
        sites[:size, :size] = True
        text = "the site" if size == 1 else f"the {size}×{size} patch that begins at"
        return Place(f"{text} (y = {y}, x = {x})", np.roll(sites, (y, x), (0, 1)))


class Bumps(Pyramid):
    """Smooth hills, about 4, 8 and more sites wide. A gentle turn of the spins has no edge."""

    first = 4

    def levels(self, maps: np.ndarray) -> Iterator[np.ndarray]:
        maps = _smoothed(_smoothed(maps, 0)[::2], 1)[:, ::2]
        while True:
            maps = _smoothed(_smoothed(maps, 0), 1)
            yield maps
            maps = maps[::2, ::2]

    def shaped(self, size: int, y: int, x: int) -> Place:
        dy, dx = (np.fft.fftfreq(side, 1 / side) for side in self.grid.shape)
        sites = np.roll(np.hypot(dy[:, None], dx) <= 0.75 * size, (y, x), (0, 1))
        return Place(f"the sites within {0.75 * size:g} of (y = {y}, x = {x})", sites)


class Regions(Filter):
    """Places that come from numbering the sites in a few ways."""

    @abstractmethod
    def numberings(self, y: np.ndarray, x: np.ndarray) -> Iterator[tuple[np.ndarray, Any]]:
        """Each site's number, or −1 for none; and a function that names a number's place."""

    def __call__(self, maps: np.ndarray) -> np.ndarray:
        return self._matrix[0] @ maps.reshape(-1, maps.shape[2])

    def place(self, column: int) -> Place:
        matrix, names = self._matrix
        name, number = names[column]
        return Place(name(number), matrix[[column]].toarray().reshape(self.grid.shape) > 0)

    @lazy
    def _matrix(self) -> tuple[Any, list[tuple[Any, int]]]:
        from scipy.sparse import csr_array

        sites, sizes, names = [np.zeros(0, int)], [], []
        for numbers, name in self.numberings(*np.indices(self.grid.shape)):
            numbers = np.where(self.grid.sites, numbers, -1).ravel()
            order = np.argsort(numbers, kind="stable")[np.count_nonzero(numbers < 0) :]
            present, counts = np.unique(numbers[order], return_counts=True)
            sites.append(order)
            sizes += counts.tolist()
            names += [(name, number) for number in present.tolist()]
        weights = np.repeat(1 / np.array(sizes, np.float32), sizes)
        parts = weights, np.concatenate(sites), np.cumsum([0, *sizes])
        return csr_array(parts, (len(sizes), self.grid.sites.size)), names


class Lines(Regions):
    """Rows, columns, diagonals, and the sites along open edges and around holes."""

    def numberings(self, y: np.ndarray, x: np.ndarray) -> Iterator[tuple[np.ndarray, Any]]:
        side = min(self.grid.shape) if all(self.grid.periodic) else sum(self.grid.shape)
        yield y, "the row y = {}".format
        yield x, "the column x = {}".format
        yield (x - y) % side, lambda k: f"the diagonal x − y = {k - side * (k >= x.shape[1])}"
        yield (x + y) % side, "the diagonal x + y = {}".format
        yield from _edges(self.grid, "the boundary")


class Seams(Regions):
    """The sites whose bonds wrap around, and those on both sides of them."""

    def numberings(self, y: np.ndarray, x: np.ndarray) -> Iterator[tuple[np.ndarray, Any]]:
        for axis, index in enumerate((y, x)):
            if self.grid.periodic[axis]:
                yield (index == index.max()) - 1, f"the wrap-around of {'yx'[axis]}".format
        if all(self.grid.periodic):
            yield from _edges(Lattice(self.grid.shape, (False, False)), "the wrap-around")


class Cells(Regions):
    """Sublattices: every second row, one site in each cell of 4 × 4, and the like."""

    def numberings(self, y: np.ndarray, x: np.ndarray) -> Iterator[tuple[np.ndarray, Any]]:
        for p in _PERIODS:
            if 2 * p <= min(self.grid.shape):
                yield y % p, f"the rows with y mod {p} = {{}}".format
                yield x % p, f"the columns with x mod {p} = {{}}".format
                yield (
                    y % p * p + x % p,
                    lambda k, p=p: f"the sites with y mod {p} = {k // p} and x mod {p} = {k % p}",
                )


class Waves(Filter):
    """Every Fourier mode, at four phases."""

    def __call__(self, maps: np.ndarray) -> np.ndarray:
        modes = np.fft.rfft2(maps, axes=(0, 1), norm="forward").reshape(-1, maps.shape[2])
        columns = np.empty((4, *modes.shape), maps.dtype)
        columns[0], columns[2] = 2 * modes.real, -2 * modes.imag
        np.add(columns[2], columns[0], out=columns[1])
        np.subtract(columns[2], columns[0], out=columns[3])
        columns[1::2] *= math.sqrt(0.5)
        return columns.reshape(-1, maps.shape[2])

    def place(self, column: int) -> Place:
        phase, mode = divmod(column, self.grid.shape[0] * (self.grid.shape[1] // 2 + 1))
        return _wave(self.grid, mode, phase * np.pi / 4)


class Modes(Filter):
    """Each entry of maps that are over the wave vectors already."""

    def __call__(self, maps: np.ndarray) -> np.ndarray:
        return maps.reshape(-1, maps.shape[2]).copy()

    def place(self, column: int) -> Place:
        return _wave(self.grid, column, 0)


def _smoothed(maps: np.ndarray, axis: int) -> np.ndarray:
    """With the binomial weights 1, 4, 6, 4, 1."""
    for step in (1, -1, 1, -1):
        maps = maps + np.roll(maps, step, axis)
    return maps / 16


def _wave(grid: Lattice, mode: int, phase: float) -> Place:
    row, column = divmod(mode, grid.shape[1] // 2 + 1)
    ky, kx = np.fft.fftfreq(grid.shape[0])[row], column / grid.shape[1]
    y, x = np.indices(grid.shape)
    periods = [f"{1 / abs(k):.3g} along {axis}" for k, axis in ((ky, "y"), (kx, "x")) if k]
    text = f"{'a wave' if ky and kx else 'stripes'} with a period of {' and '.join(periods)}"
    crests = np.cos(2 * np.pi * (ky * y + kx * x) - phase) > 1e-9
    return Place("a checkerboard" if abs(ky) == kx == 0.5 else text, crests)


def _edges(grid: Lattice, noun: str) -> Iterator[tuple[np.ndarray, Any]]:
    """The sites that lack a neighbour; then those together with their neighbours."""
    inner = grid.sites
    for name in (f"the sites next to {noun}", f"the sites within two steps of {noun}"):
        around = [grid.shifted(inner, axis, step) for axis in (0, 1) for step in (-1, 1)]
        inner = inner & np.all(around, axis=0)
        yield -inner.astype(int), name.format
