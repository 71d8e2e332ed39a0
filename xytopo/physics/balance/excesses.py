"""The excesses of a chunk of samples: numbers for each sample whose mean is 0 in equilibrium."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from xytopo.core.lattice import Lattice
from xytopo.core.spins import Spins
from xytopo.hamiltonians import Field, Hamiltonian
from xytopo.physics.balance.fit import Scores
from xytopo.physics.balance.moves import Moves, acceptance, accepted, typical_torque
from xytopo.physics.balance.waves import Bands
from xytopo.physics.balance.whole import WholeMoves

#: The harmonics of the angle that are tried for a pull towards some directions.
HARMONICS = (1, 2, 3, 4)


@dataclass(frozen=True, eq=False)
class Excesses:
    """What ``n`` samples have more of than equilibrium allows. Energies are in units of T.

    Attributes
    ----------
    energy : (n,)
        Not an excess: the whole energy, H/T.
    terms : (n, terms)
        Of each term at a coupling of 1, under small moves.
    heat : (n, H, W)
        Of the energy, by the site that moves.
    far : (n, H, W)
        The same under large moves.
    vortices : (n,) or None
        Of their number under large moves, for continuous angles that are not pinned.
    noise : (n,)
        The summed squares of the small moves' changes of the energy.
    cosines : (n, 2, H, W)
        Of S_i·S_j, on the bonds along y and x.
    sines : (axes, n, 2, H, W)
        Of S_i × S_j, for each axis of spin space.
    skew : (n, 2)
        Of S_i·S_j, along x less along y at a distance of 2, and on the rising less the falling
        diagonal.
    power : (2, n, bands)
        Not an excess, but the two sides of one: the measured and the expected power of waves.
    harmonics, gauge : (n, k)
        Of functions of single spins, and the most that fixing the global direction adds to their
        means. k is 0 for discrete spins.
    twists, turns, currents : (n, ...) or None
        See `WholeMoves`.
    scores : Scores
        For the fit.
    """

    energy: np.ndarray
    terms: np.ndarray
    heat: np.ndarray
    noise: np.ndarray
    far: np.ndarray
    vortices: np.ndarray | None
    cosines: np.ndarray
    sines: np.ndarray
    skew: np.ndarray
    power: np.ndarray
    harmonics: np.ndarray
    gauge: np.ndarray
    twists: np.ndarray | None
    turns: np.ndarray | None
    currents: np.ndarray | None
    scores: Scores


class Identities:
    """The identities of a Hamiltonian on a lattice. Call it on a chunk, for its `Excesses`."""

    def __init__(self, hamiltonian: Hamiltonian, grid: Lattice) -> None:
        self.hamiltonian, self.grid, self.bands = hamiltonian, grid, Bands.of(grid)
        self.torque = typical_torque(hamiltonian, grid)
        self.free_axes = hamiltonian.free_axes(grid)
        self.couplings = np.array(list(hamiltonian.couplings.values()))

    def __call__(self, spins: Spins, rng: np.random.Generator) -> Excesses:
        moves = Moves(spins, self.hamiltonian, self.torque)
        field, beta, discrete = moves.field, moves.beta, self.hamiltonian.states is not None
        scores = Scores.none(len(spins), len(self.couplings))
        terms, noise, shaking = np.zeros_like(scores.gradient), *np.zeros((2, len(spins)))
        heat, leaving = np.zeros((2, *field.x.shape))
        drift = np.zeros_like(field.components)
        harmonics: np.ndarray = np.zeros(())
        # The differences between each turn and its inverse, by axis.
        net = {about: np.zeros_like(heat) for about in self.hamiltonian.axes}
        sweep = {about: np.zeros_like(drift) for about in self.hamiltonian.axes}
        for move in moves.small():
            cost = beta * move.energy(self.couplings)
            chance = acceptance(cost)
            scores.add(move, chance, beta)
            made = accepted(move.weight * chance, rng) if discrete else move.weight * chance
            shift = made * (move.moved.components - field.components)
            terms -= beta[:, 0] * np.einsum("tnyx,nyx->nt", move.changes, made)
            heat -= made * cost
            noise += np.einsum("nyx,nyx,nyx->n", made, cost, cost)
            drift += shift
            if discrete:
                shaking += np.einsum("cnyx,cnyx->n", shift, shift)
            else:
                leaving += made
                harmonics = harmonics - _summed_harmonics(move.moved, made)
                net[move.about] += move.sense * made
                sweep[move.about] += move.sense * shift

        if discrete:
            power = self.bands.spin_power(
                Field(field.components * self.grid.sites), Field(drift), shaking
            )
            harmonics = gauge = np.zeros((len(spins), 0))
        else:
            power = np.sum(
                [
                    self.bands.torque_power(field, self.grid, a, net[a], Field(sweep[a]))
                    for a in net
                ],
                axis=0,
            )
            power *= np.sqrt(beta[:, 0])  # which makes it alike at all temperatures
            harmonics = beta[:, 0] * (harmonics + _summed_harmonics(field, leaving))
            gauge = beta[:, 0] * self._gauge(field, moves.step[:, 0])
        excess = Field(-beta * drift)
        cosines, *sines = self._bond_maps(field, excess)
        far, vortices = _far_excesses(moves, rng)
        whole = WholeMoves(moves, self.free_axes, rng)
        return Excesses(
            energy=beta.ravel() * whole.energy,
            terms=terms,
            heat=heat,
            noise=noise,
            far=far,
            vortices=vortices,
            cosines=cosines,
            sines=np.array(sines),
            skew=self._skew(field, excess),
            power=power,
            harmonics=harmonics,
            gauge=gauge,
            twists=whole.twists(),
            turns=whole.turns(),
            currents=whole.currents(),
            scores=scores,
        )

    def _bond_maps(self, field: Field, excess: Field) -> np.ndarray:
        """(1 + axes, n, 2, H, W). In a product of two spins, either has its excess in turn."""
        maps = np.empty((1 + len(self.hamiltonian.axes), len(field.x), 2, *self.grid.shape))
        for axis in (0, 1):
            spin, other = field.following(axis), excess.following(axis)
            maps[0, :, axis] = excess @ spin + field @ other
            for row, about in enumerate(self.hamiltonian.axes, 1):
                maps[row, :, axis] = excess.cross(spin, about) + field.cross(other, about)
        return maps * self.grid.bonds

    def _skew(self, field: Field, excess: Field) -> np.ndarray:
        spins, shifted = field.components * self.grid.sites, self.grid.shifted
        rows, columns = (shifted(spins, a, 2) + shifted(spins, a, -2) for a in (0, 1))
        slope = shifted(spins, 0, 1) - shifted(spins, 0, -1)
        partners = columns - rows, shifted(slope, 1, 1) - shifted(slope, 1, -1)
        return np.column_stack([np.einsum("cnyx,cnyx->n", excess.components, p) for p in partners])

    def _gauge(self, field: Field, step: np.ndarray) -> np.ndarray:
        """Fixing the direction takes the freedom of one spin, whose excess is ½ step² ∇²φ.

        If it is the magnetization that is fixed, the first harmonics lose N/|M| times as much.
        """
        planar = self.hamiltonian.components == 2
        degree = np.repeat(HARMONICS, 2) if planar else np.array([1, 1, 1, 2, 2, 2, 2, 2, 4])
        moment = np.linalg.norm(np.sum(field.components * self.grid.sites, axis=(2, 3)), axis=0)
        lever = np.where(degree == 1, self.grid.n_sites / np.maximum(moment, 1)[:, None], 1.0)
        return bool(self.free_axes) * 0.75 * step**2 * degree * (degree + (not planar)) * lever


def _far_excesses(moves: Moves, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray | None]:
    """The energy, by site, and the vortices that large moves shed."""
    energy, vortices = np.zeros(moves.field.x.shape), None
    if moves.spins.planar and moves.hamiltonian.states is None and not moves.pinned:
        vortices = np.zeros(len(energy))
    for move in moves.large():
        cost = moves.beta * move.changes[0]
        made = accepted(move.weight * acceptance(cost), rng)
        energy -= made * cost
        if vortices is not None:
            vortices -= moves.new_vortices(move, made)
    return energy, vortices


def _summed_harmonics(field: Field, weight: np.ndarray) -> np.ndarray:
    """(n, k) weighted sums over the sites of low harmonics on the circle or on the sphere."""
    flat = weight.reshape(len(weight), -1)
    return np.column_stack([np.vecdot(f.reshape(flat.shape), flat) for f in _harmonics(field)])


def _harmonics(field: Field) -> Iterator[np.ndarray]:
    if len(field.components) == 2:
        spin = power = field.x + 1j * field.y
        for _ in HARMONICS:
            yield from (power.real, power.imag)
            power = power * spin
    else:
        x, y, z = field.components
        xx, yy, zz = field.components**2
        yield from (x, y, z, 2 * x * y, 2 * y * z, 2 * z * x, xx - yy, 1.5 * zz)
        yield 1.5 * (xx * xx + yy * yy + zz * zz)
