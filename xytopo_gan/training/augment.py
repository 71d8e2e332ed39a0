"""Random symmetries of the XY model on a torus, applied to spins and charges together."""

import math

import torch
from torch import Tensor

from xytopo_gan.networks.base import Conditions


def _sources(length: int, direction: Tensor) -> tuple[Tensor, Tensor]:
    """Where each site and plaquette of an axis comes from, after a mirror and a random shift."""
    shift = torch.randint_like(direction, length)
    sites = direction[:, None] * torch.arange(length, device=direction.device) + shift[:, None]
    # Plaquette i lies between sites i and i + 1, so a mirror takes it to −i − 1.
    return sites % length, (sites + direction[:, None].clamp(max=0)) % length


def augment(angles: Tensor, conditions: Conditions) -> tuple[Tensor, Conditions]:
    """Give each of (n, H, W) samples its own random symmetry, and its conditions the same one.

    These are translations, mirrors, the exchange of the axes on a square, θ → −θ, and global
    rotations. A mirror, the exchange and θ → −θ each reverse the charges.
    """
    n, height, width = angles.shape
    signs = 2 * torch.randint(2, (4, n), device=angles.device) - 1
    if height != width:
        signs[3].fill_(1)
    along_y, along_x, handedness, exchange = signs
    turn = 2 * math.pi * torch.rand(n, 1, 1, device=angles.device)
    site_y, plaquette_y = _sources(height, along_y)
    site_x, plaquette_x = _sources(width, along_x)

    def move(field: Tensor, y: Tensor, x: Tensor) -> Tensor:
        source = y[:, :, None] * width + x[:, None, :]
        if height == width:
            source = torch.where(exchange[:, None, None] < 0, source.mT, source)
        return field.flatten(1).gather(1, source.flatten(1)).view_as(field)

    moved = handedness[:, None, None] * move(angles, site_y, site_x) + turn
    charge_sign = along_y * along_x * handedness * exchange
    defects = charge_sign[:, None, None] * move(conditions.defects, plaquette_y, plaquette_x)
    return moved, Conditions(defects, conditions.temperature)
