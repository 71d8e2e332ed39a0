"""The one validated form of an ensemble. Nothing after it guesses at shapes or units."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from xytopo.errors import InputError
from xytopo.files import PathLike

Symmetry = Literal["polar", "nematic"]


@dataclass(frozen=True, eq=False, repr=False)
class Spins:
    """``n`` configurations on an ``H`` × ``W`` lattice, indexed ``[sample, y, x]``.

    Make one with `as_spins` or `load`, which check the input and bring it into this form.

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
    temperature : (n,) float64 or None
    defects : (n, H, W) or None
        Target charges, one shorter along an open axis. One pattern for all is a broadcast view.
    chain : (n,) int64 or None
        Which Markov chain each sample is from. Within a chain, samples are in order.
    lengths : (n, H, W) or None
        The lengths of the vectors as given, where they were not 1.
    provenance : mapping
        What made the samples: program, version, method, seed, sector, refinement.
    source : str
        The file that the samples came from, if any.
    reading : tuple of str
        How the input was read, in sentences for reports.
    """

    values: np.ndarray
    symmetry: Symmetry = "polar"
    periodic: tuple[bool, bool] = (True, True)
    valid: np.ndarray | None = None
    temperature: np.ndarray | None = None
    defects: np.ndarray | None = None
    chain: np.ndarray | None = None
    lengths: np.ndarray | None = None
    provenance: Mapping[str, Any] = field(default_factory=dict)
    source: str = ""
    reading: tuple[str, ...] = ()

    @property
    def planar(self) -> bool:
        """Whether a spin is an angle, not a three-component vector."""
        return self.values.ndim == 3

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
        return self.values.shape[1], self.values.shape[2]

    @property
    def n_sites(self) -> int:
        """N, the number of valid sites."""
        return self.lattice[0] * self.lattice[1] if self.valid is None else int(self.valid.sum())

    @property
    def max_distance(self) -> float:
        """The largest possible angle between two spins."""
        return np.pi / 2 if self.symmetry == "nematic" else np.pi

    @property
    def kind(self) -> str:
        """The spins and the boundary in words, such as ``"polar, torus"``."""
        boundary = ("open", "cylinder", "torus")[sum(self.periodic)]
        return f"{self.symmetry if self.planar else 'three-component'}, {boundary}"

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, index: int | slice | np.ndarray | list[int]) -> "Spins":
        """Select samples with their labels. The sample axis stays, even for one."""
        if isinstance(index, int | np.integer):
            position = range(len(self))[index]
            index = slice(position, position + 1)
        labels = {
            name: label[index]
            for name in ("temperature", "defects", "chain", "lengths")
            if (label := getattr(self, name)) is not None
        }
        return replace(self, values=np.ascontiguousarray(self.values[index]), **labels)

    def __repr__(self) -> str:
        return f"Spins({len(self)} × {self.lattice[0]}×{self.lattice[1]}, {self.kind})"

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Write an ``.npz`` file that `load` reads back whole. ``force`` allows overwriting."""
        from xytopo.io.npz import save

        save(self, path, force=force)
