"""The symmetries that the data have, applied at random to spins and charges together."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from xytopo.core.lattice import Lattice, PointSymmetry
from xytopo_gan.networks.base import Conditions

#: The data are tested on so many sites at most.
_TESTED_SITES = 2**21
#: A difference of more standard errors than this breaks a symmetry.
_BROKEN = 5.5


@dataclass(frozen=True)
class Symmetries:
    """Rotations and mirrors, each with the sign that it gives θ; and whether shifts are allowed."""

    point: tuple[tuple[PointSymmetry, int], ...]
    shifts: bool


def symmetries_of(angles: np.ndarray) -> Symmetries:
    """Those that leave the mean bonds of (n, H, W) samples as they are, within their errors."""
    angles = angles[:: 1 + angles.size // _TESTED_SITES]
    spins = np.exp(1j * angles)
    plain = _mean_bonds(spins)
    point = [
        (symmetry, sign)
        for symmetry in Lattice(angles.shape[1:]).point_group
        for sign, signed in [(1, spins), (-1, spins.conj())]
        if _vanishes(_mean_bonds(symmetry(signed)) - plain)
    ]
    bonds = np.stack([_bonds(spins, step) for step in [(1, 0), (0, 1)]], axis=1)
    return Symmetries(tuple(point), _vanishes(bonds - bonds.mean((2, 3), keepdims=True)))


def _bonds(spins: np.ndarray, step: tuple[int, int]) -> np.ndarray:
    return np.roll(spins, np.negative(step), (1, 2)) * spins.conj()


def _mean_bonds(spins: np.ndarray) -> np.ndarray:
    """(n, 8) two harmonics of the bonds along both axes and both diagonals."""
    bonds = [_bonds(spins, step) for step in [(1, 0), (0, 1), (1, 1), (1, -1)]]
    return np.stack([part.mean((1, 2)) for each in bonds for part in (each, each * each)], axis=1)


def _vanishes(values: np.ndarray) -> bool:
    """Whether the means of (n, ...) complex values are all zero."""
    parts = np.stack([values.real, values.imag])
    limit = _BROKEN * parts.std(1) / math.sqrt(len(values)) + 1e-5  # or float32's rounding
    return bool((np.abs(parts.mean(1)) <= limit).all())


class Augmentation:
    """Gives each sample its own random symmetry, and its conditions the same one.

    It also turns each by a random global angle, as every generator turns its own.
    """

    def __init__(
        self, symmetries: Symmetries, shape: tuple[int, int], device: torch.device
    ) -> None:
        places = np.indices(shape)
        sites = [symmetry(places) for symmetry, _ in symmetries.point]
        # Plaquette i lies between sites i and i + 1, so a mirror takes it to −i − 1.
        plaquettes = [
            np.roll(source, -1, symmetry.flips) if symmetry.flips else source
            for source, (symmetry, _) in zip(sites, symmetries.point, strict=True)
        ]
        signs = [(sign, -sign if each.mirrors else sign) for each, sign in symmetries.point]
        self.sources = torch.tensor(np.stack([sites, plaquettes]), device=device)
        self.signs = torch.tensor(signs, device=device)
        self.reach = shape if symmetries.shifts else (1, 1)

    def __call__(self, angles: Tensor, conditions: Conditions) -> tuple[Tensor, Conditions]:
        """From (n, H, W) angles."""
        (n, height, width), device = angles.shape, angles.device
        chosen = torch.randint(len(self.signs), (n,), device=device)
        dy, dx = (torch.randint(reach, (n, 1, 1), device=device) for reach in self.reach)
        y, x = self.sources.index_select(1, chosen).unbind(2)
        sources = ((y + dy) % height * width + (x + dx) % width).flatten(2)
        signs = self.signs.index_select(0, chosen).T[..., None]
        moved, defects = (
            (sign * field.flatten(1).gather(1, source)).view_as(field)
            for field, source, sign in zip(
                (angles, conditions.defects), sources, signs, strict=True
            )
        )
        turn = math.tau * torch.rand(n, 1, 1, device=device)
        return moved + turn, Conditions(defects, conditions.temperature)
