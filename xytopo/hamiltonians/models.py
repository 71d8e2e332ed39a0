"""The built-in Hamiltonians. Sums run over nearest neighbours i, j, each pair once."""

import inspect

import numpy as np

from xytopo.hamiltonians.field import Field, X, Y
from xytopo.hamiltonians.terms import Bond, Hamiltonian, Site


class Model(Hamiltonian):
    """A Hamiltonian that its name and a few numbers describe in full."""

    def arguments(self) -> dict[str, float]:
        """Those of the constructor that differ from their defaults."""
        values = self.couplings | {"q": self.states or 0}
        parameters = inspect.signature(type(self)).parameters
        return {name: values[name] for name, p in parameters.items() if values[name] != p.default}


class XY(Model):
    """H = −Σ [j cos(θ_i − θ_j) + nematic cos 2(θ_i − θ_j)] − field Σ cos θ_i.

    j is ``jx`` on the bonds along x and ``jy`` on those along y. For directors, θ is twice their
    angle.

    >>> str(XY(jx=1.2, nematic=0.3))
    'xy:jx=1.2,nematic=0.3'
    """

    family = "xy"

    def __init__(self, jx: float = 1, jy: float = 1, nematic: float = 0, field: float = 0) -> None:
        super().__init__(
            Bond("jx", {"x": exchange}, jx),
            Bond("jy", {"y": exchange}, jy),
            Bond("nematic", _nematic, nematic),
            Site("field", _field_along_x, field),
        )


class Heisenberg(Model):
    """H = −Σ [j S_i·S_j + D_ij·(S_i × S_j)] − Σ [anisotropy (S_i^z)² + field S_i^z].

    With r the unit vector from i to j, the Dzyaloshinskii–Moriya vector is
    D = dmi (z × r) + bulk_dmi r. The first, of an interface, favours Néel walls and the second
    Bloch walls.
    """

    family = "heisenberg"

    def __init__(
        self,
        j: float = 1,
        dmi: float = 0,
        anisotropy: float = 0,
        field: float = 0,
        bulk_dmi: float = 0,
    ) -> None:
        super().__init__(
            Bond("j", exchange, j),
            Bond("dmi", {"x": _winding_about_y, "y": _unwinding_about_x}, dmi),
            Site("anisotropy", _easy_axis, anisotropy),
            Site("field", _field_along_z, field),
            Bond("bulk_dmi", {"x": _winding_about_x, "y": _winding_about_y}, bulk_dmi),
            components=3,
        )


class Ising(Model):
    """H = −j Σ s_i s_j − field Σ s_i, where s = +1 is the angle 0 and s = −1 the angle π."""

    family = "ising"

    def __init__(self, j: float = 1, field: float = 0) -> None:
        super().__init__(Bond("j", exchange, j), Site("field", _field_along_x, field), states=2)


class Clock(Model):
    """H = −j Σ cos(θ_i − θ_j), where θ is a multiple of 2π / q."""

    family = "clock"

    def __init__(self, q: int, j: float = 1) -> None:
        super().__init__(Bond("j", exchange, j), states=0 if q is None else q)


def exchange(a: Field, b: Field) -> np.ndarray:
    """−S_i·S_j"""
    return -(a @ b)


def exchange_only(hamiltonian: Hamiltonian) -> list[float] | None:
    """The couplings along y and x, if the Hamiltonian has no other term than `exchange`."""
    couplings = [0.0, 0.0]
    for term in (term for term in hamiltonian.terms if term.coupling):
        if isinstance(term, Site) or {term.along(0), term.along(1)} - {exchange, None}:
            return None
        for axis in (0, 1):
            couplings[axis] += term.coupling * (term.along(axis) is exchange)
    return couplings


def _nematic(a: Field, b: Field) -> np.ndarray:
    return 1 - 2 * (a @ b) ** 2


def _winding_about_x(a: Field, b: Field) -> np.ndarray:
    return b.cross(a, X)


def _unwinding_about_x(a: Field, b: Field) -> np.ndarray:
    return a.cross(b, X)


def _winding_about_y(a: Field, b: Field) -> np.ndarray:
    return b.cross(a, Y)


def _easy_axis(spin: Field) -> np.ndarray:
    return -(spin.z**2)


def _field_along_x(spin: Field) -> np.ndarray:
    return -spin.x


def _field_along_z(spin: Field) -> np.ndarray:
    return -spin.z
