"""Moving samples by symmetries of the lattice, so that their defects lie on a given pattern."""

import numpy as np

from xytopo.core.lattice import Lattice, PointSymmetry
from xytopo.core.parallel import chunks
from xytopo.core.spins import Spins


def moved_onto(spins: Spins, charges: np.ndarray, targets: np.ndarray) -> Spins:
    """Shift, turn, mirror and conjugate each sample so that its charges best fit its target.

    ``charges`` and ``targets`` have a pattern for each sample. The charges move along, and become
    the result's ``defects`` if the spins had that label.
    """
    values, moved = np.empty_like(spins.values), np.empty(charges.shape, charges.dtype)
    group = spins.grid.point_group
    for part in chunks(len(spins), spins.n_sites):
        images = np.stack([_of_charges(each, charges[part], spins.grid) for each in group], axis=1)
        choice, signs, shifts = _best_fit(images, targets[part], spins.grid)
        turned = np.stack([each(spins.values[part]) for each in group], axis=1)
        values[part], moved[part] = (
            signs[:, None, None] * _shifted(each[np.arange(len(choice)), choice], shifts)
            for each in (turned, images)
        )
    return spins.replace(values=values, defects=None if spins.defects is None else moved)


def _of_charges(symmetry: PointSymmetry, charges: np.ndarray, grid: Lattice) -> np.ndarray:
    """A plaquette that wraps around stays the last when its axis is reversed."""
    wrapping = tuple(axis for axis in symmetry.flips if grid.periodic[axis])
    image = np.roll(symmetry(charges), -1, wrapping) if wrapping else symmetry(charges)
    return -image if symmetry.mirrors else image


def _best_fit(
    images: np.ndarray, targets: np.ndarray, grid: Lattice
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which of (n, g, H, W) images overlaps its target most, with which sign and (2, n) shift."""
    shifts = [axis - 2 for axis in grid.translations]
    fixed = tuple(axis for axis in (-2, -1) if axis not in shifts)
    ours, theirs = (np.fft.fftn(a.astype(np.float32), axes=shifts) for a in (images, targets))
    product = (ours.conj() * theirs[:, None]).sum(axis=fixed, keepdims=True)
    overlaps = np.fft.ifftn(product, axes=shifts).real.round(2)
    flat = overlaps.reshape(len(images), -1)
    best = np.abs(flat).argmax(axis=1)
    choice, *shift = np.unravel_index(best, overlaps.shape[1:])
    return choice, np.where(flat[np.arange(len(flat)), best] < 0, -1, 1), np.array(shift)


def _shifted(fields: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    """`np.roll` of each of (n, H, W) fields by its own shift."""
    n, height, width = fields.shape
    y = (np.arange(height) - shifts[0][:, None]) % height
    x = (np.arange(width) - shifts[1][:, None]) % width
    return fields[np.arange(n)[:, None, None], y[:, :, None], x[:, None, :]]
