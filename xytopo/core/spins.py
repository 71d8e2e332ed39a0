"""The one validated form of an ensemble. Nothing after it guesses at shapes or units."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from xytopo.core.errors import InputError
from xytopo.core.files import PathLike
from xytopo.core.labels import LABELS, Labelled, select
from xytopo.core.lattice import Lattice
from xytopo.core.parallel import chunks
from xytopo.core.spaces import SpinSpace, Symmetry, spin_space

Index = int | slice | np.ndarray | list[int]

_BOUNDARIES = [(y, x) for y in (True, False) for x in (True, False)]


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Spins(Labelled):
    """``n`` configurations on an ``H`` × ``W`` lattice, indexed ``[sample, y, x]``.

    Make one with `as_spins` or `load`, which bring any input into this form. The constructor takes
    this form alone, with labels as keywords, and refuses all else.

    Attributes
    ----------
    values : (n, H, W) or (n, H, W, 3) float64
        Angles in radians (any finite value), or unit vectors. Contiguous, and finite at masked
        sites too.
    symmetry : "polar" or "nematic"
        Nematic spins are directors: θ and θ + π are the same state.
    periodic : (bool, bool)
        Whether y and x wrap around.
    valid : (H, W) bool or None
        True where a site exists; None if all do.
    labels : mapping of str to (n, ...) arrays
        Those of the following six that are known. As attributes, the others are None.
    temperature : (n,) float64
    defects : (n, H, W)
        Target charges, one shorter along an open axis. One pattern for all is a broadcast view.
    chain : (n,) int64
        Which Markov chain each sample is from. Within a chain, samples are in order.
    lengths : (n, H, W) float64
        The lengths of the vectors as given, where they were not 1.
    log_q : (n,) float64
        The logarithm of the density with which the sampler drew each sample.
    log_weights : (n,) float64
        The logarithm of each sample's weight in the ensemble, up to a constant.
    provenance : mapping
        What made the samples: program, version, method, seed, sector, refinement.
    source : str
        The file that the samples came from, if any.
    reading : tuple of str
        How the input was read, in sentences for reports.
    """

    values: np.ndarray
    symmetry: Symmetry
    periodic: tuple[bool, bool]
    valid: np.ndarray | None
    labels: Mapping[str, np.ndarray]
    provenance: Mapping[str, Any]
    source: str
    reading: tuple[str, ...]

    def __init__(
        self,
        values: np.ndarray,
        symmetry: Symmetry = "polar",
        periodic: tuple[bool, bool] = (True, True),
        valid: np.ndarray | None = None,
        *,
        labels: Mapping[str, Any] | None = None,
        provenance: Mapping[str, Any] | None = None,
        source: str = "",
        reading: tuple[str, ...] = (),
        **named: Any,
    ) -> None:
        if not isinstance(values, np.ndarray) or values.ndim < 3 or values.dtype.kind != "f":
            raise InputError("Spins takes (n, H, W) or (n, H, W, 3) floats: use as_spins")
        if np.ma.is_masked(values):
            raise InputError("Spins takes a mask as valid=: use as_spins for a masked array")
        if not isinstance(periodic, tuple) or periodic not in _BOUNDARIES:
            raise InputError(f"periodic must be a pair (y, x) of bools, not {periodic!r}")
        vars(self).update(
            values=np.ascontiguousarray(values, np.float64),
            symmetry=symmetry,
            periodic=periodic,
            valid=valid,
            provenance=provenance or {},
            source=source,
            reading=reading,
            _space=spin_space(values.shape[3:], symmetry),
            _grid=Lattice(values.shape[1:3], periodic, valid),
        )
        self._check_values()
        vars(self)["labels"] = self._read_labels({**(labels or {}), **named})

    @property
    def grid(self) -> Lattice:
        """The lattice, with its boundary, its mask and its symmetries."""
        return vars(self)["_grid"]

    @property
    def space(self) -> SpinSpace:
        """The kind of spin."""
        return vars(self)["_space"]

    @property
    def planar(self) -> bool:
        """Whether a spin is an angle, not a three-component vector."""
        return self.space.planar

    @property
    def angles(self) -> np.ndarray:
        """(n, H, W) radians."""
        if not self.planar:
            raise InputError("three-component spins have no single angle: use .vectors")
        return self.values

    @property
    def vectors(self) -> np.ndarray:
        """(n, H, W, 2) or (n, H, W, 3) unit vectors."""
        if not self.planar:
            return self.values
        return np.stack([np.cos(self.values), np.sin(self.values)], axis=-1)

    @property
    def lattice(self) -> tuple[int, int]:
        """Height and width. Not ``shape``, whose first entry scikit-learn takes for ``n``."""
        return self.grid.shape

    @property
    def n_sites(self) -> int:
        """N, the number of valid sites."""
        return self.grid.n_sites

    @property
    def max_distance(self) -> float:
        """The largest possible angle between two spins."""
        return self.space.max_distance

    @property
    def kind(self) -> str:
        """The spins and the boundary in words, such as ``"polar, torus"``."""
        return f"{self.space.name}, {self.grid.boundary}"

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, index: Index) -> "Spins":
        """Select samples with their labels. The sample axis stays, even for one."""
        index = keeping_axis(index, len(self))
        labels = {name: select(label, index) for name, label in self.labels.items()}
        return self._unchecked(values=np.ascontiguousarray(self.values[index]), labels=labels)

    def __repr__(self) -> str:
        return f"Spins({len(self)} × {self.lattice[0]}×{self.lattice[1]}, {self.kind})"

    def replace(self, **changes: Any) -> "Spins":
        """A copy with other attributes or labels, which are checked. None takes a label away."""
        if changes.keys() & {"values", "symmetry", "periodic", "valid", "labels"}:
            fields = {name: getattr(self, name) for name in self.__dataclass_fields__}
            return Spins(**fields | changes)
        notes = {name: changes.pop(name) for name in changes.keys() & self.__dataclass_fields__}
        kept = {name: label for name, label in self.labels.items() if name not in changes}
        return self._unchecked(labels=kept | self._read_labels(changes), **notes)

    def with_labels(self, **labels: Any) -> "Spins":
        """Fill in labels that are missing, and refuse to change one that is there."""
        given = self._read_labels(labels)
        for name in given.keys() & self.labels.keys():
            LABELS[name].check_same(self.labels[name], given.pop(name))
        return self._unchecked(labels={**self.labels, **given}) if given else self

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write an ``.npz`` file that `load` reads back whole. ``force`` allows overwriting."""
        from xytopo.io.npz import save

        save(self, path, force=force)

    def _unchecked(self, **changes: Any) -> "Spins":
        copy = object.__new__(Spins)
        vars(copy).update(vars(self), **changes)
        return copy

    def _read_labels(self, labels: Mapping[str, Any]) -> dict[str, np.ndarray]:
        for name in labels.keys() - LABELS.keys():
            raise InputError(f"there is no label {name!r}: the labels are {', '.join(LABELS)}")
        return {
            name: LABELS[name].read(given, len(self), self.grid, self.space)
            for name, given in labels.items()
            if given is not None
        }

    def _check_values(self) -> None:
        for part in chunks(len(self), max(1, self.values[:1].size)):
            block = self.values[part]
            good = np.isfinite(block)
            if not self.planar:
                unit = np.abs(np.einsum("...c,...c->...", block, block) - 1) < 1e-5
                good = good.all(axis=-1) & (unit | ~self.grid.sites)
            if not good.all():
                sample, y, x = np.argwhere(~good)[0]
                raise InputError(
                    f"sample {part.start + sample}, site (y={y}, x={x}) holds no "
                    f"{'finite angle' if self.planar else 'unit vector'}"
                )


def keeping_axis(index: Index, n: int) -> slice | np.ndarray | list[int]:
    """An index into ``n`` samples, with a slice in place of a single position."""
    if isinstance(index, slice):
        return index
    if isinstance(index, tuple) or index is None or np.ndim(index) > 1:
        raise InputError(
            "an index selects samples: a number, a slice, or a row of numbers or bools"
        )
    if np.ndim(index) == 1:
        return np.asarray(index, None if len(index) else int)  # type: ignore[arg-type]
    position = range(n)[index]  # type: ignore[index]
    return slice(position, position + 1)
