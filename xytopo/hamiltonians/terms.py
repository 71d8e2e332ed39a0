"""A Hamiltonian as a sum of couplings times terms."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np

from xytopo.core.errors import InputError
from xytopo.core.lattice import Lattice
from xytopo.core.parallel import Workers, over_samples
from xytopo.core.spins import Spins
from xytopo.hamiltonians.field import Field, X, Y, Z

BondEnergy = Callable[[Field, Field], np.ndarray]


@dataclass(frozen=True)
class Bond:
    """A term on each bond, from a site to the next one along an axis.

    Parameters
    ----------
    name : str
        Of the coupling.
    energy : function of two `Field`, or a mapping of "x" and "y" to one each
        (n, H, W) energies at a coupling of 1. It may depend on the place, through (H, W) arrays.
    coupling : float
    """

    name: str
    energy: BondEnergy | Mapping[str, BondEnergy]
    coupling: float = 1.0

    def __post_init__(self) -> None:
        by_axis = self.energy if isinstance(self.energy, Mapping) else {"x": self.energy}
        if not by_axis or by_axis.keys() - {"x", "y"}:
            raise InputError(f'the axes of the term {self.name!r} must be "x", "y" or both')
        _check_term(self, by_axis.values())

    def along(self, axis: int) -> BondEnergy | None:
        """The energy of the bonds along y (0) or x (1), if they have any."""
        return self.energy.get("yx"[axis]) if isinstance(self.energy, Mapping) else self.energy


@dataclass(frozen=True)
class Site:
    """A term on each site. As `Bond`, with a function of one `Field`."""

    name: str
    energy: Callable[[Field], np.ndarray]
    coupling: float = 1.0

    def __post_init__(self) -> None:
        _check_term(self, [self.energy])


Term = Bond | Site


class Hamiltonian:
    """A sum of `Bond` and `Site` terms. ``hamiltonian + term`` adds one.

    Parameters
    ----------
    *terms : Bond or Site
    components : 2 or 3
        Whether a spin is an angle or a three-component vector.
    states : int, optional
        For angles that take only so many evenly spaced values: 2 for Ising spins.

    Examples
    --------
    >>> model = Hamiltonian(
    ...     Bond("j", lambda a, b: -(a @ b)),
    ...     Site("sixfold", lambda spin: -np.cos(6 * spin.angle), coupling=0.5),
    ... )
    >>> str(model), model.energy(Spins(np.zeros((1, 4, 4))))
    ('custom:j=1,sixfold=0.5', array([-40.]))
    """

    #: The first word of the text form.
    family = "custom"

    def __init__(self, *terms: Term, components: int = 2, states: int | None = None) -> None:
        if not terms or not all(isinstance(term, Term) for term in terms):
            raise InputError("a Hamiltonian is made of one or more Bond and Site terms")
        if len({term.name for term in terms}) < len(terms):
            raise InputError("each term of a Hamiltonian needs a name of its own")
        if components not in (2, 3):
            raise InputError(f"components must be 2 or 3, not {components!r}")
        if states is not None and not (isinstance(states, Integral) and states >= 2):
            raise InputError(f"the number of states must be a whole number from 2, not {states!r}")
        if states is not None and components == 3:
            raise InputError("only angles can have a number of states")
        self.terms, self.components, self.states = terms, components, states

    @property
    def couplings(self) -> dict[str, float]:
        """By the name of their term."""
        return {term.name: float(term.coupling) for term in self.terms}

    @property
    def axes(self) -> tuple[int, ...]:
        """The axes of spin space about which a spin can turn: z (2) alone for angles."""
        return (Z,) if self.components == 2 else (X, Y, Z)

    def arguments(self) -> dict[str, float]:
        """What the text form lists."""
        return self.couplings

    def __str__(self) -> str:
        listed = ",".join(f"{name}={_exactly(value)}" for name, value in self.arguments().items())
        return f"{self.family}:{listed}" if listed else self.family

    def __repr__(self) -> str:
        listed = ", ".join(f"{name}={_exactly(value)}" for name, value in self.arguments().items())
        return f"{type(self).__name__}({listed})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Hamiltonian) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(tuple(self.couplings.items()))

    def __add__(self, term: Term) -> "Hamiltonian":
        return Hamiltonian(*self.terms, term, components=self.components, states=self.states)

    def check(self, spins: Spins) -> None:
        """Refuse spins of another kind."""
        if spins.planar != (self.components == 2):
            needed = "angles" if self.components == 2 else "three-component spins"
            raise InputError(
                f"the Hamiltonian {self} is for {needed}, and these spins are {spins.space.name}"
            )

    def energy(self, spins: Spins, *, workers: Workers = None) -> np.ndarray:
        """(n,) the whole energy of each sample."""
        self.check(spins)
        return np.concatenate(list(over_samples(self._energy, spins, workers)))

    def total(self, field: Field, grid: Lattice) -> np.ndarray:
        """(n,) the whole energy of a field."""
        bonds = (self.on_bonds(field, field.following(axis), axis, grid) for axis in (0, 1))
        return sum(bonds, self.on_sites(field, grid))

    def on_bonds(self, a: Field, b: Field, axis: int, grid: Lattice) -> np.ndarray:
        """(n,) the energy of the bonds along one axis, with ``a`` and ``b`` at their ends."""
        total = np.zeros(len(a.x))
        for term in self.terms:
            if isinstance(term, Bond) and term.coupling and (energy := term.along(axis)):
                values = evaluate(term, energy(a, b), a, grid.bonds[axis])
                total += term.coupling * finite(term, values.sum(axis=(1, 2)))
        return total

    def on_sites(self, field: Field, grid: Lattice) -> np.ndarray:
        """(n,) the energy of the site terms."""
        total = np.zeros(len(field.x))
        for term in self.terms:
            if isinstance(term, Site) and term.coupling:
                values = evaluate(term, term.energy(field), field, grid.sites)
                total += term.coupling * finite(term, values.sum(axis=(1, 2)))
        return total

    def free_axes(self, grid: Lattice) -> tuple[int, ...]:
        """Those of the `axes` about which all spins can turn together at no cost."""
        field = self.random_field(grid)
        angle = 1.0 if self.states is None else 2 * np.pi / self.states
        energy = self.total(field, grid)
        turned = {axis: self.total(field.turned(angle, axis), grid) for axis in self.axes}
        return tuple(a for a in self.axes if np.allclose(turned[a], energy, rtol=1e-10, atol=1e-9))

    def direction_matters(self, grid: Lattice) -> bool:
        """Whether the energy depends on the global direction of a sample, as in a field."""
        return self.free_axes(grid) != self.axes

    def random_field(self, grid: Lattice) -> Field:
        """A few samples at infinite temperature, always the same, on which to try the terms."""
        rng, shape = np.random.default_rng(0), (max(2, 256 // grid.n_sites), *grid.shape)
        if self.states is not None:
            angles = rng.integers(self.states, size=shape) * (2 * np.pi / self.states)
            return Field(np.stack([np.cos(angles), np.sin(angles)]))
        vectors = rng.normal(size=(self.components, *shape))
        return Field(vectors / np.linalg.norm(vectors, axis=0))

    def _energy(self, spins: Spins) -> np.ndarray:
        return self.total(Field.of(spins), spins.grid)


def evaluate(term: Term, values: np.ndarray, field: Field, present: np.ndarray) -> np.ndarray:
    """What a term's function returned for a field, checked, and 0 where nothing is present."""
    if np.shape(values) != field.x.shape:
        raise InputError(
            f"the term {term.name!r} must give an energy for each site, {field.x.shape}, "
            f"and gave {np.shape(values)}"
        )
    return np.asarray(values if present.all() else np.where(present, values, 0), float)


def finite(term: Term, values: np.ndarray) -> np.ndarray:
    """Refuse energies, or sums of them, that are not finite."""
    if not np.isfinite(np.vdot(values, values)):  # several times quicker than a sum
        raise InputError(f"the term {term.name!r} gave an energy that is not finite")
    return values


def _exactly(value: float) -> str:
    return repr(float(value) + 0.0).removesuffix(".0")


def _check_term(term: Term, functions: Iterable[object]) -> None:
    if (
        not isinstance(term.name, str)
        or not term.name.isidentifier()
        or term.name.startswith("temperature")
    ):
        raise InputError(f'a term is named by one word, and not "temperature": not {term.name!r}')
    if not all(map(callable, functions)):
        raise InputError(f"the energy of the term {term.name!r} must be a function")
    if not isinstance(term.coupling, Real) or not math.isfinite(term.coupling):
        raise InputError(f"the coupling {term.name} must be a finite number, not {term.coupling!r}")
