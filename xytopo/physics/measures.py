"""The thermodynamic quantities of single configurations, of which observables are averages."""

import numpy as np

from xytopo.core.lattice import Lattice
from xytopo.core.spins import Spins
from xytopo.hamiltonians import Field, Hamiltonian, HamiltonianLike, resolve
from xytopo.hamiltonians.models import exchange_only
from xytopo.physics.defects import winding_numbers

#: The first and second derivative of the energy by a twist of every bond along an axis, each (n,).
Response = tuple[np.ndarray, np.ndarray]

#: The step of those derivatives, in radians.
_TWIST = 2e-3


def order_parameter(spins: Spins) -> np.ndarray:
    """(c, n, H, W) components of the unit spins: doubled angles if nematic, 0 at masked sites."""
    field = spins.space.components(spins.values)
    return field if spins.valid is None else field * spins.valid


def sample_measures(
    spins: Spins, hamiltonian: HamiltonianLike | None = None
) -> dict[str, np.ndarray]:
    """Measure a chunk of configurations. What has no meaning for these spins is left out.

    Parameters
    ----------
    hamiltonian : Hamiltonian or str, optional
        By default the stored one, or else plain exchange with J = 1 (Eq. 1).

    Returns
    -------
    dict of (n,) arrays, all per site
        ``energy`` and ``magnetization``, always. ``global_angle`` (the direction of the
        order parameter, in radians) and ``vortex_density`` for angles; ``skyrmion_number`` (of
        the whole field) for three components. ``defect_error`` (Eq. 23) where the target defects
        are known. For polar angles with a periodic axis, the two terms of Eq. 4:
        ``bond_stiffness`` and ``current_squared``, and given a temperature, ``helicity``.
    """
    hamiltonian = resolve(spins, hamiltonian)
    field, sites = order_parameter(spins), spins.n_sites
    polar = spins.planar and spins.symmetry == "polar"
    axes = [axis for axis in (0, 1) if polar and spins.periodic[axis]]
    if (couplings := exchange_only(hamiltonian)) is not None:
        energy, responses = _exchange_energy(field, spins.grid, couplings, axes)
    else:
        energy = hamiltonian.total(Field(field), spins.grid)
        responses = [_twist_response(Field(field), spins.grid, hamiltonian, a) for a in axes]
    moment = field.sum(axis=(2, 3))
    measures = {"energy": energy / sites, "magnetization": np.linalg.norm(moment, axis=0) / sites}
    if spins.planar:
        measures["global_angle"] = np.arctan2(moment[1], moment[0])
    if axes:
        currents, stiffnesses = zip(*responses, strict=True)
        stiffness = np.mean(stiffnesses, axis=0) / sites
        current = np.mean(np.square(currents), axis=0) / sites
        measures |= {"bond_stiffness": stiffness, "current_squared": current}
        if spins.temperature is not None:
            measures["helicity"] = stiffness - current / spins.temperature
    return measures | _charge_measures(spins)


def _twist_response(field: Field, grid: Lattice, hamiltonian: Hamiltonian, axis: int) -> Response:
    """Differentiate by five points, which is good to eight digits for smooth terms."""
    following = field.following(axis)
    far_back, back, at, on, far_on = (
        hamiltonian.on_bonds(field, following.turned(steps * _TWIST), axis, grid)
        for steps in range(-2, 3)
    )
    first = (8 * (on - back) - (far_on - far_back)) / (12 * _TWIST)
    return first, (16 * (on + back) - (far_on + far_back) - 30 * at) / (12 * _TWIST**2)


def _exchange_energy(
    field: np.ndarray, grid: Lattice, couplings: list[float], axes: list[int]
) -> tuple[np.ndarray, list[Response]]:
    """The energy and each `_twist_response` in closed form, with no temporary array for a term."""
    neighbours = [grid.shifted(field, axis) for axis in (0, 1)]
    cosines = [j * _dot(field, n).sum(axis=0) for j, n in zip(couplings, neighbours, strict=True)]
    sines = {a: _dot(field[0], neighbours[a][1]) - _dot(field[1], neighbours[a][0]) for a in axes}
    return -(cosines[0] + cosines[1]), [(couplings[a] * sines[a], cosines[a]) for a in axes]


def _charge_measures(spins: Spins) -> dict[str, np.ndarray]:
    charges = winding_numbers(spins, workers=1)
    if not spins.planar:
        return {"skyrmion_number": charges.sum(axis=(1, 2))}
    present = spins.grid.plaquettes
    measures = {}
    if present.any():
        measures["vortex_density"] = np.abs(charges).sum(axis=(1, 2)) / present.sum()
    if spins.defects is not None:
        wrong = np.abs(charges - spins.defects) * present
        measures["defect_error"] = wrong.sum(axis=(1, 2)) / spins.n_sites
    return measures


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("...yx,...yx->...", a, b)
