"""Spins as the terms of a Hamiltonian see them."""

from dataclasses import dataclass

import numpy as np

from xytopo.core.errors import InputError
from xytopo.core.lazy import lazy
from xytopo.core.spins import Spins

X, Y, Z = range(3)


@dataclass(frozen=True, eq=False)
class Field:
    """A unit vector at each site of ``n`` samples. Each part of it is an (n, H, W) array.

    ``a @ b`` is the dot product. An Ising spin is ``x``, and a director has its angle doubled.

    Attributes
    ----------
    components : (2 or 3, n, H, W)
    """

    components: np.ndarray

    @classmethod
    def of(cls, spins: Spins) -> "Field":
        """The field of an ensemble."""
        return cls(spins.space.components(spins.values))

    @property
    def x(self) -> np.ndarray:
        """The first component, cos θ for an angle."""
        return self.components[X]

    @property
    def y(self) -> np.ndarray:
        """The second component, sin θ for an angle."""
        return self.components[Y]

    @property
    def z(self) -> np.ndarray:
        """The third component."""
        if len(self.components) == 2:
            raise InputError("a term asks for z, and these spins lie in the plane")
        return self.components[Z]

    @property
    def angle(self) -> np.ndarray:
        """θ in the plane, from −π to π."""
        return np.arctan2(self.y, self.x)

    def __matmul__(self, other: "Field") -> np.ndarray:
        return np.einsum("c...,c...->...", self.components, other.components)

    def cross(self, other: "Field", about: int = Z) -> np.ndarray:
        """One component of the cross product. For angles, sin(θ_other − θ)."""
        a, b, i, j = self.components, other.components, (about + 1) % 3, (about + 2) % 3
        product = a[i] * b[j]
        product -= a[j] * b[i]
        return product

    def turned(self, angle: float | np.ndarray, about: int = Z) -> "Field":
        """Every spin turned counter-clockwise about one axis of spin space."""
        old, i, j = self.components, (about + 1) % 3, (about + 2) % 3
        cosine, sine, new = np.cos(angle), np.sin(angle), old.copy()
        new[i] *= cosine
        new[i] -= sine * old[j]
        new[j] *= cosine
        new[j] += sine * old[i]
        return Field(new)

    def following(self, axis: int) -> "Field":
        """The spin at the next site along y (0) or x (1), as on a torus."""
        return self._following[axis]

    @lazy
    def _following(self) -> list["Field"]:
        return [Field(beside(self.components, axis, 1)) for axis in (0, 1)]


def beside(values: np.ndarray, axis: int, step: int) -> np.ndarray:
    """(..., H, W) values at the next (1) or previous (−1) site of a torus, along y (0) or x (1).

    One long copy, mended at the edge, is several times quicker than `np.roll` on short rows.

    >>> beside(np.arange(6).reshape(2, 3), 1, 1).tolist()
    [[1, 2, 0], [4, 5, 3]]
    """
    found, length = np.empty(values.shape, values.dtype), 1 if axis else values.shape[-1]
    source, target = values.reshape(-1), found.reshape(-1)
    if step > 0:
        target[:-length] = source[length:]
    else:
        target[length:] = source[:-length]
    edge, across = (-1, 0) if step > 0 else (0, -1)
    found.swapaxes(axis - 2, -1)[..., edge] = values.swapaxes(axis - 2, -1)[..., across]
    return found
