"""The kinds of spin: the space in which the state of one site lies."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from xytopo.core.errors import InputError

Symmetry = Literal["polar", "nematic"]


@dataclass(frozen=True)
class SpinSpace:
    """A kind of spin.

    Attributes
    ----------
    name : "polar", "nematic" or "three-component"
    shape : () or (3,)
        Of one spin as it is stored: an angle, or a unit vector.
    fold : int
        How often a state recurs in a full turn. Charges are multiples of 1 / fold.
    """

    name: str
    shape: tuple[int, ...]
    fold: int = 1

    @property
    def planar(self) -> bool:
        """Whether a spin is an angle."""
        return not self.shape

    @property
    def symmetry(self) -> Symmetry:
        """Whether a spin has a head."""
        return "nematic" if self.fold == 2 else "polar"

    @property
    def period(self) -> float:
        """The turn, in radians, after which a spin is as it was."""
        return 2 * np.pi / self.fold

    @property
    def max_distance(self) -> float:
        """The largest possible angle between two spins."""
        return np.pi / self.fold

    def components(self, values: np.ndarray) -> np.ndarray:
        """(2 or 3, ...) unit vectors that are equal for equal states: a director's is doubled."""
        if not self.planar:
            return np.ascontiguousarray(np.moveaxis(values, -1, 0))
        angles = values if self.fold == 1 else self.fold * values
        return np.stack([np.cos(angles), np.sin(angles)])


POLAR = SpinSpace("polar", ())
NEMATIC = SpinSpace("nematic", (), fold=2)
VECTOR = SpinSpace("three-component", (3,))

_SPACES = {(space.shape, space.symmetry): space for space in (POLAR, NEMATIC, VECTOR)}


def spin_space(shape: tuple[int, ...], symmetry: Symmetry) -> SpinSpace:
    """The kind of a spin that is stored in this shape."""
    if str(symmetry) not in ("polar", "nematic"):
        raise InputError(f"symmetry must be polar or nematic, not {symmetry!r}")
    if (shape, symmetry) in _SPACES:
        return _SPACES[shape, symmetry]
    if shape == VECTOR.shape:
        raise InputError(
            "nematic spins must lie in the plane: give angles or two components, "
            'or pass symmetry="polar" (--symmetry polar)'
        )
    raise InputError(f"a spin is an angle or three components, not {shape} numbers: use as_spins")
