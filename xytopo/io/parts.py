"""Spins that stay in their files until some of them are asked for."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from xytopo.core.errors import InputError
from xytopo.core.labels import LABELS, Labelled, select
from xytopo.core.lattice import Lattice
from xytopo.core.limits import check_memory
from xytopo.core.parallel import chunks
from xytopo.core.spaces import SpinSpace
from xytopo.core.spins import Index, Spins, keeping_axis
from xytopo.io.axes import Samples
from xytopo.io.formats.stored import undamaged
from xytopo.io.options import about
from xytopo.io.values import Encoding

#: A file's absolute path, its size and when it was last written.
Stamp = tuple[Path, int, int]


def stamp_of(path: Path) -> Stamp:
    """What shows that a file is still the same."""
    with undamaged():
        status = path.stat()
    return path.absolute(), status.st_size, status.st_mtime_ns


@dataclass(frozen=True)
class Piece:
    """One stored array, with how to read it and the labels that lie on its lattice."""

    samples: Samples
    encoding: Encoding
    maps: Mapping[str, Samples] = field(default_factory=dict)
    stamp: Stamp | None = None

    @property
    def map_names(self) -> set[str]:
        """The labels that come with the values."""
        return {*self.maps, *["lengths"] * self.encoding.lengths}

    def read(self, start: int, stop: int) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """The values and the maps of these samples."""
        with about(self.samples.source):
            if self.stamp and stamp_of(self.stamp[0]) != self.stamp:
                raise InputError("the file has changed since it was opened: start again")
            values, lengths = self.encoding.decode(self.samples.read(start, stop))
            maps = {} if lengths is None else {"lengths": lengths}
            for name, stored in self.maps.items():
                label, grid = LABELS[name], self.encoding.grid
                height, width = label.place(grid)  # type: ignore[misc]
                rows = stored.read(start, stop) if stored.n > 1 else stored.read()
                rows = rows[:, :height, :width, 0]  # opening an axis takes away what wraps
                maps[name] = label.read(rows, stop - start, grid, self.encoding.space)
        return values, maps


@dataclass(frozen=True, eq=False, repr=False)
class SpinsInParts(Labelled):
    """An ensemble in files, checked and settled, of which any part can be read.

    Indexing selects samples without reading them, and the selection pickles in a few kilobytes,
    so a worker that sees the files can read its own part. `read` and `as_spins` give the `Spins`.

    It has the labels of `Spins`, and its ``grid``, ``space``, ``lattice``, ``kind``,
    ``provenance``, ``source`` and ``reading``. A label that lies on the lattice is read only when
    it is asked for.
    """

    pieces: tuple[Piece, ...]
    runs: np.ndarray  #: (k, 3): a piece, and a start and a stop within it
    known: Mapping[str, np.ndarray]  #: the labels that are in memory
    map_names: frozenset[str]  #: and those that come with the values
    provenance: Mapping[str, Any]
    source: str
    reading: tuple[str, ...]

    @property
    def grid(self) -> Lattice:
        return self.pieces[0].encoding.grid

    @property
    def space(self) -> SpinSpace:
        return self.pieces[0].encoding.space

    @property
    def labels(self) -> Mapping[str, np.ndarray]:  # type: ignore[override]
        return _Labels(self)

    @property
    def lattice(self) -> tuple[int, int]:
        return self.grid.shape

    @property
    def planar(self) -> bool:
        return self.space.planar

    @property
    def kind(self) -> str:
        return f"{self.space.name}, {self.grid.boundary}"

    def __len__(self) -> int:
        return int((self.runs[:, 2] - self.runs[:, 1]).sum())

    def __repr__(self) -> str:
        return f"SpinsInParts({len(self)} × {self.lattice[0]}×{self.lattice[1]}, {self.kind})"

    def __getitem__(self, index: Index) -> "SpinsInParts":
        index, sizes = keeping_axis(index, len(self)), self.runs[:, 2] - self.runs[:, 1]
        if isinstance(index, slice):
            chosen = np.arange(*index.indices(len(self)))
        else:
            chosen = np.arange(len(self))[index]
        if not len(chosen):
            raise InputError("there are no samples")
        run = np.searchsorted(np.cumsum(sizes), chosen, side="right")
        piece, place = self.runs[run, 0], chosen + (self.runs[:, 2] - np.cumsum(sizes))[run]
        starts = np.flatnonzero(np.r_[True, (np.diff(piece) != 0) | (np.diff(place) != 1)])
        needed, numbers = np.unique(piece[starts], return_inverse=True)
        runs = np.c_[numbers, place[starts], place[np.r_[starts[1:], len(place)] - 1] + 1]
        known = {name: select(label, chosen) for name, label in self.known.items()}
        return replace(self, pieces=tuple(self.pieces[i] for i in needed), runs=runs, known=known)

    def read(self) -> Spins:
        """All these samples."""
        parts = (self.pieces[piece].read(start, stop) for piece, start, stop in self.runs.tolist())
        if len(self.runs) == 1:
            values, labels = next(parts)
        else:
            shape = (len(self), *self.lattice, *self.space.shape)
            check_memory(8 * math.prod(shape))
            values, found, sizes, end = np.empty(shape), [], [], 0
            for part, maps in parts:
                values[end : end + len(part)], end = part, end + len(part)
                found.append(maps)
                sizes.append(len(part))
            names = {name for maps in found for name in maps}
            labels = {n: LABELS[n].join([maps.get(n) for maps in found], sizes) for n in names}
        for name in self.map_names - labels.keys():  # other parts have it
            labels[name] = np.full(values.shape[:3], LABELS[name].default)
        with about(self.source):
            spins = self.pieces[0].encoding.spins(
                values, labels, all(each.encoding.words for each in self.pieces)
            )
            notes = {"provenance": self.provenance, "source": self.source, "reading": self.reading}
            return spins.with_labels(**self.known).replace(**notes)

    def with_labels(self, **labels: Any) -> "SpinsInParts":
        """Fill in labels that are missing, and refuse to change one that is there."""
        known = dict(self.known)
        for name, given in labels.items():
            if given is not None:
                label = LABELS[name].read(given, len(self), self.grid, self.space)
                if known.setdefault(name, label) is not label:
                    LABELS[name].check_same(known[name], label)
        return replace(self, known=known)

    def replace(self, **notes: Any) -> "SpinsInParts":
        """A copy with another provenance, source or reading."""
        return replace(self, **notes)


class _Labels(Mapping[str, np.ndarray]):
    def __init__(self, spins: SpinsInParts) -> None:
        self.spins, self.names = spins, dict.fromkeys([*spins.known, *sorted(spins.map_names)])

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)

    def __contains__(self, name: object) -> bool:
        return name in self.names

    def __getitem__(self, name: str) -> np.ndarray:
        spins = self.spins
        if name in spins.known or name not in self.names:
            return spins.known[name]
        parts = chunks(len(spins), spins.lattice[0] * spins.lattice[1], 2**20)
        found = [spins[part].read().labels[name] for part in parts]
        return LABELS[name].join(found, [part.stop - part.start for part in parts])
