"""Moves of one spin with its neighbours held still, tried at every site at once."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from xytopo.core.lattice import Lattice
from xytopo.core.lazy import lazy
from xytopo.core.spins import Spins
from xytopo.core.winding import TIE, bond_angles, windings
from xytopo.hamiltonians import Field, Hamiltonian, Site
from xytopo.hamiltonians.field import beside
from xytopo.hamiltonians.terms import Term, evaluate, finite

#: Turns, in units of √(T / torque). A continuous spin turns so little that its acceptance is linear
#: in the torque, which long waves need. A discrete one turns about as far as it fluctuates.
_SMALL_TURN, _DISCRETE_TURN = 0.1, 1.0
#: A turn, in radians, that is large enough to make a vortex pair or to cross a barrier.
_LARGE_TURN = 2.0


@dataclass(frozen=True, eq=False)
class Move:
    """One move of each spin, alone.

    Attributes
    ----------
    about : int
        The axis of spin space.
    sense : int
        +1 for a counter-clockwise turn and −1 for its inverse.
    moved : Field
        Where each spin would go.
    changes : (terms, n, H, W)
        Of each term at a coupling of 1.
    weight : (..., H, W)
        How often the move is tried: as often as its inverse, and never if it is not allowed.
    """

    about: int
    sense: int
    moved: Field
    changes: np.ndarray
    weight: np.ndarray

    def energy(self, couplings: np.ndarray) -> np.ndarray:
        """(n, H, W) the change of the energy, with these couplings of the terms."""
        flat = self.changes.reshape(len(couplings), self.moved.x.size)
        return (couplings @ flat).reshape(self.changes.shape[1:])


class Moves:
    """The moves of a chunk of samples, which must have temperatures.

    Parameters
    ----------
    torque : float
        The Hamiltonian's `typical_torque`.

    Attributes
    ----------
    field : Field
    beta, step : (n, 1, 1)
        1/T, and the turn of the `small` moves in radians.
    """

    def __init__(self, spins: Spins, hamiltonian: Hamiltonian, torque: float) -> None:
        assert spins.temperature is not None
        self.spins, self.hamiltonian, self.grid = spins, hamiltonian, spins.grid
        self.field = Field.of(spins)
        self.beta = 1 / spins.temperature[:, None, None]
        width = 1 / np.sqrt(self.beta * torque)
        if (states := hamiltonian.states) is None:
            self.step = np.minimum(_SMALL_TURN * width, 0.3)
        else:
            spacing = 2 * np.pi / states
            self.step = spacing * np.rint(_DISCRETE_TURN * width / spacing).clip(1, -(-states // 4))
        self._at_rest: dict[str, np.ndarray] = {}

    @property
    def pinned(self) -> bool:
        """Whether moves must keep the charges. Ising spins have none."""
        return self.spins.planar and self.spins.defects is not None and self.hamiltonian.states != 2

    def small(self) -> Iterator[Move]:
        """A turn by ± `step` about each axis, with the changes of all terms."""
        for about in self.hamiltonian.axes:
            for sense in (1, -1):
                yield self._turn(sense * self.step, about, sense, self.hamiltonian.terms)

    def large(self) -> Iterator[Move]:
        """Moves that go far, with the changes of the whole energy as their only term."""
        terms = tuple(term for term in self.hamiltonian.terms if term.coupling)
        couplings = np.array([term.coupling for term in terms])
        if self.spins.planar:
            states = self.hamiltonian.states
            angle = _LARGE_TURN if states is None else 2 * np.pi / states * max(1, states // 3)
            moves = [self._turn(sense * angle, 2, sense, terms) for sense in (1, -1)]
        else:
            reverse = Field(-self.field.components)
            moves = [Move(2, 1, reverse, self.changes(reverse, terms), self.grid.sites)]
        for move in moves:
            energy = move.energy(couplings)[None]
            yield Move(move.about, move.sense, move.moved, energy, move.weight)

    def changes(self, moved: Field, terms: tuple[Term, ...]) -> np.ndarray:
        """(terms, n, H, W) how each term changes if one spin alone takes its ``moved`` value."""
        changes = np.empty((len(terms), *moved.x.shape))
        for term, change in zip(terms, changes, strict=True):
            if term.name not in self._at_rest:
                self._at_rest[term.name] = self._around(term, self.field)
            finite(
                term, np.subtract(self._around(term, moved), self._at_rest[term.name], out=change)
            )
        return changes

    def new_vortices(self, move: Move, made: np.ndarray) -> np.ndarray:
        """(n,) how the number of vortices would change, summed over the moves that are ``made``."""
        sample, y, x = np.nonzero(made)
        height, width = self.grid.shape
        # The 3 × 3 spins around each, before and after, and which of their plaquettes exist.
        steps = np.arange(-1, 2)
        rows, columns = (
            (y[:, None] + steps)[:, :, None] % height,
            (x[:, None] + steps)[:, None] % width,
        )
        before = self.spins.values[sample[:, None, None], rows, columns] * self.spins.space.fold
        after = before.copy()
        after[:, 1, 1] = np.arctan2(move.moved.y[sample, y, x], move.moved.x[sample, y, x])
        exists = self.grid.bonds[0] & self.grid.shifted(self.grid.bonds[0], 1)
        change = (np.abs(windings(after)) - np.abs(windings(before)))[:, :2, :2]
        change = change * exists[rows[:, :2], columns[..., :2]]
        return np.bincount(sample, change.sum(axis=(1, 2)), len(made))

    def _around(self, term: Term, own: Field) -> np.ndarray:
        """(n, H, W) a term's energy that involves a site, if that alone has its ``own`` value."""
        field, grid = self.field, self.grid
        if isinstance(term, Site):
            return evaluate(term, term.energy(own), field, grid.sites)
        parts = []
        for axis, present in enumerate(grid.bonds):
            if energy := term.along(axis):
                behind = evaluate(term, energy(field, own.following(axis)), field, present)
                parts.append(beside(behind, axis, -1))
                parts[-1] += evaluate(term, energy(own, field.following(axis)), field, present)
        return np.add(parts[0], parts[1], out=parts[0]) if len(parts) == 2 else parts[0]

    def _turn(
        self, angle: float | np.ndarray, about: int, sense: int, terms: tuple[Term, ...]
    ) -> Move:
        moved, weight = self.field.turned(angle, about), self.grid.sites
        if self.pinned:
            back, on = self._room
            if self.hamiltonian.states is None:
                # Cold defects press on the wall. Moves fade out before it, or its force would be
                # the loudest noise in every identity.
                room = np.minimum(back + np.minimum(angle, 0), on - np.maximum(angle, 0))
                weight = weight * np.clip(room * (_SMALL_TURN / self.step), 0, 1)
            else:
                weight = weight & (angle < on if sense > 0 else -angle < back)
        return Move(about, sense, moved, self.changes(moved, terms), weight)

    @lazy
    def _room(self) -> tuple[np.ndarray, np.ndarray]:
        """(n, H, W) how far each spin can turn back and on before one of its bonds passes ±π."""
        angles = self.spins.values * self.spins.space.fold
        # A bond of exactly π is positive towards the larger angle, as in the winding number.
        tie = np.where(np.sin(angles + TIE) < 0, TIE, -TIE)
        back, on = np.full((2, *angles.shape), np.inf)
        for axis, bonds in enumerate(bond_angles(angles)):
            ahead = np.where(self.grid.bonds[axis], bonds - np.roll(tie, -1, axis + 1), np.nan)
            behind = np.roll(np.where(self.grid.bonds[axis], -bonds - tie, np.nan), 1, axis + 1)
            on = np.fmin(on, np.pi + np.fmin(ahead, behind))
            back = np.fmin(back, np.pi - np.fmax(ahead, behind))
        return back, on


def acceptance(cost: np.ndarray) -> np.ndarray:
    """The heat-bath probability of a move whose ``cost`` is ΔH/T."""
    return 1 / (1 + np.exp(np.minimum(cost, 700)))


def accepted(probability: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """1 for a move that is made, and else 0.

    Where moves are rare, an excess is mostly small and of one sign, and seldom large and of the
    other, so no test of its mean could be trusted. With moves made at random it is symmetric.
    """
    return (rng.random(probability.shape) < probability).astype(float)


def typical_torque(hamiltonian: Hamiltonian, grid: Lattice) -> float:
    """The root mean square torque on a spin among random ones, as a scale of energy."""
    field = hamiltonian.random_field(grid)
    values = field.angle if hamiltonian.components == 2 else np.moveaxis(field.components, 0, -1)
    spins = Spins(values, "polar", grid.periodic, grid.valid, temperature=1.0)
    angle = 2 * np.pi / (hamiltonian.states or 12)
    couplings = list(hamiltonian.couplings.values())
    moves = Moves(spins, hamiltonian, 1.0)
    squares = [
        np.tensordot(couplings, moves.changes(field.turned(angle, about), hamiltonian.terms), 1)
        ** 2
        for about in hamiltonian.axes
    ]
    return float(np.sqrt(np.mean(squares, axis=(0, 1))[grid.sites].mean()) / angle) or 1.0
