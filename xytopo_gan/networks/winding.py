"""The differentiable winding number, and the loss that holds defects in place (Eqs. 18, 19)."""

import math

import torch
from torch import Tensor

from xytopo_gan.networks.bonds import curl


def _bonds(vectors: Tensor) -> tuple[Tensor, Tensor]:
    """Cross and dot products of each spin with its neighbours along y and x: (n, 2, H, W) each."""
    ahead = torch.stack([vectors.roll(-1, 2), vectors.roll(-1, 3)], dim=1)
    here = vectors[:, None]
    cross = here[:, :, 0] * ahead[:, :, 1] - here[:, :, 1] * ahead[:, :, 0]
    return cross, (here * ahead).sum(2)


def bond_angles(vectors: Tensor) -> Tensor:
    """(n, 2, H, W) angles from each of (n, 2, H, W) spin vectors to its neighbours, in [−π, π]."""
    return torch.atan2(*_bonds(vectors))


def thermal_bonds(vectors: Tensor, temperature: Tensor) -> Tensor:
    """`bond_angles` over √T, in which spin waves have about the same size at every temperature."""
    return bond_angles(vectors) * temperature.rsqrt()[:, None, None, None]


def smooth_winding(vectors: Tensor) -> Tensor:
    """Eq. 19: (n, H, W) approximate winding numbers of (n, 2, H, W) spin vectors."""
    return curl(_bonds(vectors)[0]) / 4


def winding_loss(vectors: Tensor, defects: Tensor, defect_weight: float) -> Tensor:
    """The mean over samples of Σ α (k̃ − k)², the last term of Eq. 18 without its factor β.

    α is ``defect_weight`` where a defect is asked for or the spins have one, and 1 elsewhere.
    """
    turns = curl(bond_angles(vectors.detach())) / (2 * math.pi)
    weights = torch.where((defects != 0) | (turns.abs() > 0.5), defect_weight, 1.0)
    return (weights * (smooth_winding(vectors) - defects).square()).sum((1, 2)).mean()
