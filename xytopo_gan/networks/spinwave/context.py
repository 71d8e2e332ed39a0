"""The part of the generator that sees no noise: it reads the defects and the temperature."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from xytopo_gan.networks.bonds import curl, divergence, gradient, smooth
from xytopo_gan.networks.layers import TorusConv
from xytopo_gan.networks.spinwave.layers import tanh, temperature_embedding, zero_initialised
from xytopo_gan.networks.spinwave.springs import SPRING_PARAMETERS
from xytopo_gan.networks.spinwave.sublattices import colouring


@dataclass(frozen=True)
class Background:
    """What the fluctuations of one condition, or of one for each sample, are built on.

    Attributes
    ----------
    bonds : (n, 2, H, W)
        The field that they fluctuate around.
    springs : (n, stages, SPRING_PARAMETERS, 2, H, W)
        For each call of `follow_springs`.
    context : (channels, H·W, n)
        What the coupling layers know of each site's surroundings.
    """

    bonds: Tensor
    springs: Tensor
    context: Tensor

    def __getitem__(self, index: Tensor) -> "Background":
        return Background(self.bonds[index], self.springs[index], self.context[..., index])


def temperature_planes(temperature: Tensor, shape: torch.Size) -> Tensor:
    """`temperature_embedding` as (n, 2, H, W) channels."""
    return temperature_embedding(temperature).T[:, :, None, None].expand(-1, -1, *shape)


class Relaxation(nn.Module):
    """Relaxes the Poisson solution to the mean field at a temperature.

    In each round, convolutions propose a force on each bond, and the lattice answers as an elastic
    sheet does. So a core that shifts moves the field at any distance, on a lattice of any size.
    """

    def __init__(self, channels: int, rounds: int, stages: int) -> None:
        super().__init__()
        self.read = nn.ModuleList(TorusConv(8, channels, 3) for _ in range(rounds + 1))
        self.think = nn.ModuleList(
            nn.Sequential(
                nn.SiLU(),
                TorusConv(channels, channels, 3),
                nn.SiLU(),
                TorusConv(channels, channels, 3),
            )
            for _ in range(rounds)
        )
        self.force = nn.ModuleList(
            zero_initialised(nn.Conv2d(channels, 2, 1)) for _ in range(rounds)
        )
        self.springs = zero_initialised(nn.Conv2d(channels, stages * SPRING_PARAMETERS * 2, 1))

    def forward(self, bonds: Tensor, temperature: Tensor) -> Background:
        """From (n, 2, H, W) bonds of `vortex_bonds` and (n,) temperatures."""
        charges = torch.round(curl(bonds) / math.tau)
        colours = (colouring(charges).is_black - 0.5).expand_as(charges)
        labels = torch.stack([2 * charges, colours], dim=1)
        fixed = torch.cat([labels, temperature_planes(temperature, bonds.shape[2:])], dim=1)
        hidden = self.read[0](torch.cat([bonds, bonds.sin(), fixed], dim=1))
        for think, force, read in zip(self.think, self.force, self.read[1:], strict=True):
            hidden = hidden + think(hidden)
            bonds = bonds + gradient(smooth(divergence(force(hidden)), 1)) / 4
            hidden = hidden + read(torch.cat([bonds, bonds.sin(), fixed], dim=1))
        context = tanh(hidden / 2)
        springs = self.springs(context).unflatten(1, (-1, SPRING_PARAMETERS, 2))
        return Background(bonds, springs, context.flatten(2).permute(1, 2, 0))
