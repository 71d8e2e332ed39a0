"""The part of the generator that sees no noise: it reads the defects and the temperature."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from xytopo_gan.networks.layers import TorusConv
from xytopo_gan.networks.spinwave.bonds import curl, divergence, gradient, smooth
from xytopo_gan.networks.spinwave.layers import silent, thermometer


@dataclass(frozen=True)
class Background:
    """What the fluctuations of one condition, or of one for each sample, are built on.

    Attributes
    ----------
    bonds : (n, 2, H, W)
        The field that they fluctuate around.
    log_amplitude : (n,)
        How much softer than at T = 0 the spin waves are.
    softness : (n, 2, H, W)
        How much softer still each bond around a defect is. Zero on all other bonds.
    context : (channels, H·W, n)
        What the coupling layers know of each site's surroundings.
    """

    bonds: Tensor
    log_amplitude: Tensor
    softness: Tensor
    context: Tensor

    def __getitem__(self, index: Tensor) -> "Background":
        return Background(
            self.bonds[index],
            self.log_amplitude[index],
            self.softness[index],
            self.context[..., index],
        )


def thermometer_planes(temperature: Tensor, shape: torch.Size) -> Tensor:
    """`thermometer` as (n, 2, H, W) channels."""
    return thermometer(temperature).T[:, :, None, None].expand(-1, -1, *shape)


class Relaxation(nn.Module):
    """Relaxes the Poisson solution to the mean field at a temperature.

    In each round, convolutions propose a force on each bond, and the lattice answers as an elastic
    sheet does. So a core that shifts moves the field at any distance, on a lattice of any size.
    """

    def __init__(self, channels: int, rounds: int) -> None:
        super().__init__()
        self.read = nn.ModuleList(TorusConv(7, channels, 3) for _ in range(rounds + 1))
        self.think = nn.ModuleList(
            nn.Sequential(
                nn.SiLU(),
                TorusConv(channels, channels, 3),
                nn.SiLU(),
                TorusConv(channels, channels, 3),
            )
            for _ in range(rounds)
        )
        self.force = nn.ModuleList(silent(nn.Conv2d(channels, 2, 1)) for _ in range(rounds))
        self.softening = silent(nn.Linear(channels, 1))
        self.core_softening = silent(nn.Conv2d(channels, 2, 1))

    def forward(self, bonds: Tensor, temperature: Tensor) -> Background:
        """From (n, 2, H, W) bonds of `vortex_bonds` and (n,) temperatures."""
        charges = torch.round(curl(bonds) / math.tau)
        fixed = torch.cat(
            [2 * charges[:, None], thermometer_planes(temperature, bonds.shape[2:])], 1
        )
        hidden = self.read[0](torch.cat([bonds, bonds.sin(), fixed], dim=1))
        for think, force, read in zip(self.think, self.force, self.read[1:], strict=True):
            hidden = hidden + think(hidden)
            bonds = bonds + gradient(smooth(divergence(force(hidden)), 1)) / 4
            hidden = hidden + read(torch.cat([bonds, bonds.sin(), fixed], dim=1))
        context = torch.tanh(hidden / 2)
        log_amplitude = self.softening(context.mean((2, 3)))[:, 0] / 4
        core = charges != 0
        around_core = torch.stack([core | core.roll(1, 2), core | core.roll(1, 1)], dim=1)
        softness = around_core * 3 * torch.tanh(self.core_softening(context))
        return Background(bonds, log_amplitude, softness, context.flatten(2).permute(1, 2, 0))
