"""Topological charges: where they are, and how far apart."""

from typing import TYPE_CHECKING

import numpy as np

from xytopo.core.errors import InputError
from xytopo.core.parallel import Workers, over_samples
from xytopo.core.spins import Spins
from xytopo.core.winding import TIE, bond_angles, windings
from xytopo.io.arrays import SpinsLike, as_spins

if TYPE_CHECKING:
    import pandas as pd


def winding_numbers(spins: SpinsLike, *, workers: Workers = None) -> np.ndarray:
    """The topological charge of each plaquette (Eq. 9), counted counter-clockwise.

    Returns
    -------
    (n, H, W) array, one shorter along an open axis
        Integers for polar spins, and multiples of ½ for nematic ones. For three components, the
        solid angle that the plaquette spans over 4π, which sums to the skyrmion number.
        A plaquette with a masked corner has 0.

    Examples
    --------
    >>> y, x = np.mgrid[:2, :3]
    >>> winding_numbers(Spins(np.arctan2(y - 0.5, x - 0.5)[None], periodic=(False, False)))
    array([[[1, 0]]], dtype=int8)
    """
    return np.concatenate(list(over_samples(charges_of, as_spins(spins), workers)))


def defect_positions(spins: SpinsLike, *, workers: Workers = None) -> "pd.DataFrame":
    """A row for each defect: its ``sample``, its plaquette ``y`` and ``x``, and its ``charge``.

    The core lies at the plaquette's centre, (y + ½, x + ½).
    """
    import pandas as pd

    charges = winding_numbers(_planar(spins), workers=workers)
    sample, y, x = where = np.nonzero(charges)
    return pd.DataFrame({"sample": sample, "y": y, "x": x, "charge": charges[where]})


def pair_distance(spins: SpinsLike, *, workers: Workers = None) -> np.ndarray:
    """(n,) mean distance from each antivortex to its nearest vortex; 0 where there is no pair."""
    return np.concatenate(list(over_samples(_pair_distance, _planar(spins), workers)))


def torus_windings(spins: SpinsLike, *, workers: Workers = None) -> np.ndarray:
    """(n, 2) turns that the spins make around the torus, along y and along x.

    Paths that pass a defect on either side differ by its charge. So this is the mean over all
    columns, or rows, rounded: it does not depend on where the lattice begins, and it is 0 in the
    sectors of least twist, also where two of them tie. Directors make multiples of ½ turn.

    With a mask, each step takes the mean of the bonds that exist. An axis that is open, or that
    a mask cuts through, has 0.

    Examples
    --------
    >>> y, x = np.mgrid[:8, :8]
    >>> torus_windings(Spins(2 * np.pi / 8 * (2 * x - y)[None]))
    array([[-1,  2]])
    """
    spins = as_spins(spins)
    if not spins.planar:
        raise InputError("three-component spins do not wind around a torus: any loop can shrink")
    return np.concatenate(list(over_samples(_torus_windings, spins, workers)))


def charges_of(spins: Spins) -> np.ndarray:
    """`winding_numbers` of one chunk, in the calling thread."""
    if spins.planar:
        return periods_of(spins) if spins.space.fold == 1 else periods_of(spins) / spins.space.fold
    a, b, c, d = _corners(spins.values, spins.periodic)
    charges = (_solid_angle(a, b, c) + _solid_angle(a, c, d)) / (4 * np.pi)
    return charges if spins.valid is None else np.where(spins.grid.plaquettes, charges, 0)


def periods_of(spins: Spins) -> np.ndarray:
    """The charges of planar spins as int8, in units of the smallest: 1, or ½ for directors."""
    height, width = spins.grid.plaquette_shape
    periods = windings(spins.values, spins.space.period)[:, :height, :width]
    return periods if spins.valid is None else periods * spins.grid.plaquettes


def pattern_distance(charges: np.ndarray, periodic: tuple[bool, bool]) -> np.ndarray:
    """`pair_distance` of (n, H, W) patterns of charges, by the minimum image."""
    vortex, antivortex = (np.any(sign * charges > 0, (1, 2), keepdims=True) for sign in (1, -1))
    paired = vortex & antivortex
    if not paired.any():
        return np.zeros(len(charges))
    from scipy.spatial import KDTree

    # One tree serves all patterns, stacked too far apart for a neighbour to come from another.
    far = 2 * sum(charges.shape[1:])
    sides = np.where(periodic, charges.shape[1:], far)
    vortices = np.argwhere(paired & (charges > 0))
    antivortices = np.argwhere(paired & (charges < 0))
    tree = KDTree(vortices * [far, 1, 1], boxsize=[far * len(charges), *sides])
    nearest, _ = tree.query(antivortices * [far, 1, 1])
    counts = np.bincount(antivortices[:, 0], minlength=len(charges))
    return np.bincount(antivortices[:, 0], nearest, len(charges)) / np.maximum(counts, 1)


def _planar(spins: SpinsLike) -> Spins:
    spins = as_spins(spins)
    if not spins.planar:
        raise InputError("three-component spins have no point defects: use winding_numbers")
    return spins


def _pair_distance(spins: Spins) -> np.ndarray:
    return pattern_distance(charges_of(spins), spins.periodic)


def _torus_windings(spins: Spins) -> np.ndarray:
    bonds, period = bond_angles(spins.values, spins.space.period), spins.space.period
    turns = np.zeros((len(spins), 2))
    for axis in (0, 1):
        present = spins.grid.bonds[axis]
        abreast = present.sum(axis=1 - axis)
        if abreast.all():  # an open edge, or a mask from side to side, leaves no way around
            turns[:, axis] = (bonds[axis] * present).sum(axis=2 - axis) @ (1 / abreast) / period
    whole = np.copysign(np.ceil(np.abs(turns) - 0.5 - TIE), turns).astype(np.int64)
    return whole if spins.space.fold == 1 else whole / spins.space.fold


def _solid_angle(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> np.ndarray:
    """The signed area of the spherical triangle with unit vectors a, b, c at its corners."""
    volume = np.vecdot(a, np.cross(b, c))
    area = 2 * np.arctan2(volume, 1 + np.vecdot(a, b) + np.vecdot(b, c) + np.vecdot(c, a))
    # Three spins in one plane span nothing, or either hemisphere alike.
    return np.where(np.abs(volume) < 1e-14, 0.0, area)


def _closed(field: np.ndarray, periodic: tuple[bool, bool]) -> np.ndarray:
    """Repeat the first row or column after the last, along each periodic axis."""
    if periodic[0]:
        field = np.concatenate([field, field[:, :1]], axis=1)
    if periodic[1]:
        field = np.concatenate([field, field[:, :, :1]], axis=2)
    return field


def _corners(field: np.ndarray, periodic: tuple[bool, bool]) -> tuple[np.ndarray, ...]:
    """The field at the four corners of every plaquette, counter-clockwise."""
    field = _closed(field, periodic)
    return field[:, :-1, :-1], field[:, :-1, 1:], field[:, 1:, 1:], field[:, 1:, :-1]
