"""Moves of a whole sample, which see what no single spin can: sectors, direction and currents."""

import numpy as np

from xytopo.core.winding import bond_angles
from xytopo.hamiltonians import Field
from xytopo.physics.balance.moves import Moves, acceptance, accepted

#: A change of the energy below this, in units of T, is rounding.
_NONE = 1e-6


class WholeMoves:
    """The excesses under such moves, for one chunk.

    Parameters
    ----------
    free_axes : tuple of int
        As the Hamiltonian gives them.
    """

    def __init__(self, moves: Moves, free_axes: tuple[int, ...], rng: np.random.Generator) -> None:
        self.moves, self.free_axes, self.rng = moves, free_axes, rng
        self.hamiltonian, self.grid, self.field = moves.hamiltonian, moves.grid, moves.field
        self.energy = self.hamiltonian.total(self.field, self.grid)

    def twists(self) -> np.ndarray | None:
        """(n, 2) by axis: +1 if a sample sheds a turn around the torus, −1 if it takes one."""
        hamiltonian, grid = self.hamiltonian, self.grid
        turns_freely = self.moves.spins.planar and hamiltonian.states is None and self.free_axes
        if not turns_freely or self.moves.pinned or not any(grid.periodic):
            return None
        excess = np.zeros((len(self.energy), 2))
        for axis in np.flatnonzero(grid.periodic).tolist():
            field, following = self.field, self.field.following(axis)
            before = hamiltonian.on_bonds(field, following, axis, grid)
            for twist in np.array([2, -2]) * np.pi / grid.shape[axis]:
                change = hamiltonian.on_bonds(field, following.turned(twist), axis, grid) - before
                excess[:, axis] -= np.sign(change) * self._made(change)
        return excess

    def turns(self) -> np.ndarray | None:
        """(n, 1) the accepted global turns that lower the energy, less those that raise it."""
        fixed = [about for about in self.hamiltonian.axes if about not in self.free_axes]
        if not fixed:
            return None
        field = self.field
        for about in self.free_axes:  # a sampler is free to fix the direction about these
            field = field.turned(self.rng.uniform(0, 2 * np.pi, self.moves.beta.shape), about)
        states = self.hamiltonian.states or 16
        angles = 2 * np.pi / states * np.unique([1, -(-states // 4), states // 2])
        turned = (field.turned(angle, about) for about in fixed for angle in [*angles, *-angles])
        changes = np.array([self._change(each) for each in turned])
        changes[np.abs(changes * self.moves.beta.ravel()) < _NONE] = 0
        return -np.sum(np.sign(changes) * self._made(changes), axis=0)[:, None]

    def currents(self) -> np.ndarray | None:
        """(n, 3 × axes) currents along y and x, and the handedness, under a mirror of the spins."""
        spins, grid, field = self.moves.spins, self.grid, self.field
        if self.hamiltonian.states == 2 or (self.moves.pinned and grid.valid is not None):
            return None
        mirrors = np.ones(len(spins), bool)
        if self.moves.pinned:  # only a state without charges or windings stays in its ensemble
            assert spins.defects is not None
            bonds = bond_angles(spins.values * spins.space.fold)
            mirrors &= ~spins.defects.any(axis=(1, 2))
            for axis in np.flatnonzero(grid.periodic).tolist():
                mirrors &= np.abs(bonds[axis].sum(axis=(1, 2))) < np.pi
            mirrors &= (np.abs(bonds) < np.pi - _NONE).all(axis=(0, 2, 3))
        columns = []
        for about in self.hamiltonian.axes:
            mirrored = field.components.copy()
            mirrored[(about + 2) % 3] *= -1
            change = self._change(Field(mirrored))
            same = np.abs(change * self.moves.beta.ravel()) < _NONE
            made = np.where(same, 0.5, self._made(change)) * mirrors
            columns += [2 * made * value / grid.n_sites for value in self._flows(field, about)]
        return np.column_stack(columns)

    def _flows(self, field: Field, about: int) -> list[np.ndarray]:
        """The summed currents along y and x, and the summed products of the two gradients."""
        up, right = field.following(0), field.following(1)
        currents = [field.cross(up, about), field.cross(right, about)]
        sums = [(c * b).sum(axis=(1, 2)) for c, b in zip(currents, self.grid.bonds, strict=True)]
        if self.moves.spins.planar and any(self.grid.periodic):  # loops there are currents too
            return [*sums, np.zeros_like(sums[0])]
        rise, run = (Field(other.components - field.components) for other in (up, right))
        area = run.cross(rise, about) * (1 if self.moves.spins.planar else field.components[about])
        return [*sums, (area * self.grid.bonds.all(axis=0)).sum(axis=(1, 2))]

    def _change(self, field: Field) -> np.ndarray:
        return self.hamiltonian.total(field, self.grid) - self.energy

    def _made(self, change: np.ndarray) -> np.ndarray:
        return accepted(acceptance(change * self.moves.beta.ravel()), self.rng)
