"""The critic of the spin-wave generator. Like the generator, it has no fixed size."""

import math

import torch
from torch import Tensor, nn

from xytopo_gan.networks.base import Conditions, Critic
from xytopo_gan.networks.bonds import integrate
from xytopo_gan.networks.layers import TorusConv
from xytopo_gan.networks.spinwave.context import temperature_planes


class BondCritic(Critic):
    """Sums a local score over the lattice. It cannot see a global rotation."""

    def __init__(self, channels: int = 16) -> None:
        super().__init__()
        self.score = nn.Sequential(
            TorusConv(6, channels, 3),
            nn.SiLU(),
            TorusConv(channels, channels, 3),
            nn.SiLU(),
            nn.Conv2d(channels, 1, 1),
        )

    def view(self, fields: Tensor, conditions: Conditions) -> Tensor:
        """The bonds, and how far each spin is from the magnetization, over √T."""
        angles = integrate(fields)
        direction = torch.atan2(angles.sin().sum((1, 2)), angles.cos().sum((1, 2)))
        misalignment = 1 - torch.cos(angles - direction[:, None, None])
        spread = conditions.temperature.sqrt()[:, None, None, None]
        return torch.cat([fields, misalignment[:, None]], dim=1) / spread

    def forward(self, view: Tensor, conditions: Conditions) -> Tensor:
        shape = view.shape[2:]
        labels = [
            2 * conditions.defects[:, None],
            temperature_planes(conditions.temperature, shape),
        ]
        return self.score(torch.cat([view, *labels], dim=1)).sum((1, 2, 3)) / math.sqrt(
            shape.numel()
        )
