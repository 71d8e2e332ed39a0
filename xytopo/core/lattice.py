"""The square lattice: which sites, bonds and plaquettes exist, and what leaves it as it is."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from xytopo.core.errors import InputError


class PointSymmetry(NamedTuple):
    """A rotation or mirror: swap y and x if ``transpose``, then reverse the axes in ``flips``."""

    flips: tuple[int, ...] = ()
    transpose: bool = False

    @property
    def mirrors(self) -> bool:
        """Whether it turns counter-clockwise into clockwise, and so changes every charge's sign."""
        return (len(self.flips) + self.transpose) % 2 == 1

    def __call__(self, field: np.ndarray) -> np.ndarray:
        """A view of a (..., H, W) field on sites, transformed."""
        return np.flip(field.swapaxes(-2, -1) if self.transpose else field, self.flips)


@dataclass(frozen=True, eq=False)
class Lattice:
    """A rectangle of sites, indexed ``[y, x]``.

    Attributes
    ----------
    shape : (H, W)
    periodic : (bool, bool)
        Whether y and x wrap around.
    valid : (H, W) bool or None
        True where a site exists; None if all do.

    Examples
    --------
    >>> cylinder = Lattice((3, 4), (True, False))
    >>> cylinder.boundary, cylinder.plaquettes.shape, cylinder.bonds.sum(axis=(1, 2))
    ('cylinder', (3, 3), array([12,  9]))
    """

    shape: tuple[int, int]
    periodic: tuple[bool, bool] = (True, True)
    valid: np.ndarray | None = None

    def __post_init__(self) -> None:
        (height, width), (wraps_y, wraps_x) = self.shape, self.periodic
        if not height * width:
            raise InputError(f"a {height}×{width} lattice has no sites")
        if (wraps_y and height < 3) or (wraps_x and width < 3):  # two sites would be joined twice
            raise InputError(
                f"a periodic side needs 3 sites or more, and this lattice is {height}×{width}: "
                "pass periodic=False (--open)"
            )
        if self.valid is None:
            return
        if getattr(self.valid, "shape", None) != self.shape or self.valid.dtype != bool:
            raise InputError(f"valid must be {self.shape} bools, True where a site exists")
        if not self.valid.any():
            raise InputError("no site is valid: the mask must be True where a site exists")

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Lattice)
            and (self.shape, self.periodic) == (other.shape, other.periodic)
            and np.array_equal(self.sites, other.sites)
        )

    @property
    def boundary(self) -> str:
        """One of "open", "cylinder" and "torus"."""
        return ("open", "cylinder", "torus")[sum(self.periodic)]

    @property
    def sites(self) -> np.ndarray:
        """(H, W) bool, True where a site exists."""
        return np.ones(self.shape, bool) if self.valid is None else self.valid

    @cached_property
    def n_sites(self) -> int:
        """N, the number of valid sites."""
        return self.shape[0] * self.shape[1] if self.valid is None else int(self.valid.sum())

    @cached_property
    def bonds(self) -> np.ndarray:
        """(2, H, W) bool, True where the bond to the next site along y (0) or x (1) exists."""
        return np.stack([self.sites & self.shifted(self.sites, axis) for axis in (0, 1)])

    @property
    def plaquette_shape(self) -> tuple[int, int]:
        """The shape of one sample's charges, which is one shorter along an open axis."""
        (height, width), (wraps_y, wraps_x) = self.shape, self.periodic
        return height - (not wraps_y), width - (not wraps_x)

    @cached_property
    def plaquettes(self) -> np.ndarray:
        """Bools in the `plaquette_shape`, True where all four corners exist."""
        height, width = self.plaquette_shape
        return (self.bonds[0] & self.shifted(self.bonds[0], 1))[:height, :width]

    @property
    def translations(self) -> tuple[int, ...]:
        """The axes along which all places are alike."""
        return tuple(axis for axis in (0, 1) if self.periodic[axis] and self.valid is None)

    @property
    def is_square(self) -> bool:
        """Whether y and x can change places."""
        return self.valid is None and len(set(self.shape)) == len(set(self.periodic)) == 1

    @property
    def point_group(self) -> list[PointSymmetry]:
        """The rotations and mirrors, the identity first. A masked lattice is taken to have none."""
        return [
            PointSymmetry(flips, transpose)
            for flips in ([(), (-2,), (-1,), (-2, -1)] if self.valid is None else [()])
            for transpose in ([False, True] if self.is_square else [False])
        ]

    def shifted(self, field: np.ndarray, axis: int, step: int = 1) -> np.ndarray:
        """A (..., H, W) field at the site ``step`` further along y (0) or x (1); 0 past an edge."""
        shifted = np.roll(field, -step, axis=axis - 2)
        if not self.periodic[axis]:
            beyond = slice(-step, None) if step > 0 else slice(-step)
            np.moveaxis(shifted, axis - 2, 0)[beyond] = 0
        return shifted
