"""The thermodynamic quantities of single configurations, of which observables are averages."""

import numpy as np

from xytopo.core.spins import Spins
from xytopo.physics.defects import winding_numbers


def order_parameter(spins: Spins) -> np.ndarray:
    """(c, n, H, W) components of the unit spins: doubled angles if nematic, 0 at masked sites."""
    field = spins.space.components(spins.values)
    return field if spins.valid is None else field * spins.valid


def sample_measures(spins: Spins) -> dict[str, np.ndarray]:
    """Measure a chunk of configurations. What has no meaning for these spins is left out.

    Returns
    -------
    dict of (n,) arrays, all per site
        ``energy`` (Eq. 1) and ``magnetization``, always. ``global_angle`` (the direction of the
        order parameter, in radians) and ``vortex_density`` for angles; ``skyrmion_number`` (of
        the whole field) for three components. ``defect_error`` (Eq. 23) where the target defects
        are known. For polar angles with a periodic axis, the two terms of Eq. 4:
        ``bond_stiffness`` and ``current_squared``, and given a temperature, ``helicity``.
    """
    field = order_parameter(spins)
    sites = spins.n_sites
    neighbours = [spins.grid.shifted(field, axis) for axis in (0, 1)]
    cosines = [_dot(field, neighbour).sum(axis=0) for neighbour in neighbours]
    moment = field.sum(axis=(2, 3))
    measures = {
        "energy": -(cosines[0] + cosines[1]) / sites,
        "magnetization": np.linalg.norm(moment, axis=0) / sites,
    }
    if spins.planar:
        measures["global_angle"] = np.arctan2(moment[1], moment[0])

    axes = [axis for axis in (0, 1) if spins.periodic[axis]]
    if spins.planar and spins.symmetry == "polar" and axes:
        sines = [_dot(field[0], neighbours[a][1]) - _dot(field[1], neighbours[a][0]) for a in axes]
        stiffness = np.mean([cosines[axis] for axis in axes], axis=0) / sites
        current = np.mean(np.square(sines), axis=0) / sites
        measures |= {"bond_stiffness": stiffness, "current_squared": current}
        if spins.temperature is not None:
            measures["helicity"] = stiffness - current / spins.temperature
    return measures | _charge_measures(spins)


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
