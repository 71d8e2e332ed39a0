"""The paper's two critics (Fig. 6): one architecture, in real space and in Fourier space."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d, leaky_relu, pad

from xytopo_gan.networks.base import Conditions, Critic
from xytopo_gan.networks.layers import SLOPE, three_convolutions, wrap_pad
from xytopo_gan.networks.winding import thermal_bonds

POWER_FLOOR = 1e-2  #: added under the logarithm; spin waves at T = 0.1 have a power of about 1


class Inception(nn.Module):
    """Halves the lattice through four branches: an average, and kernels of 1, 3 and 5 sites."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        share = outputs // 4
        self.pooled = nn.Conv2d(inputs, outputs - 3 * share, 1)
        self.branches = nn.ModuleList(nn.Conv2d(inputs, share, kernel) for kernel in (1, 3, 5))

    def forward(self, features: Tensor) -> Tensor:
        # As one 5×5 convolution, the branches take far fewer kernel launches than apart.
        parameters = [*self.pooled.parameters(), *self.branches.parameters()]
        (pooled, *others), biases = parameters[::2], parameters[1::2]
        kernels = [pooled.expand(-1, -1, 3, 3) / 9, *others]
        weight = torch.cat([pad(kernel, [2 - kernel.shape[-1] // 2] * 4) for kernel in kernels])
        return conv2d(wrap_pad(features, 2), weight, torch.cat([*biases]), stride=2)


class CriticBlock(nn.Module):
    """An inception layer, then a residual module."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.inception = Inception(inputs, outputs)
        self.residual = three_convolutions(outputs, outputs, kernel=3)

    def forward(self, features: Tensor) -> Tensor:
        features = leaky_relu(self.inception(features), SLOPE)
        return features + self.residual(features)


class RealSpaceCritic(Critic):
    """Scores (n, 2, H, W) spin vectors, with the defects and the temperature as two channels."""

    def __init__(self, shape: tuple[int, int], widths: Sequence[int]) -> None:
        super().__init__()
        self.blocks = nn.Sequential(*(CriticBlock(*pair) for pair in pairwise([4, *widths])))
        self.score = nn.Linear(widths[-1] * shape[0] * shape[1] // 4 ** len(widths), 1)

    def forward(self, view: Tensor, conditions: Conditions) -> Tensor:
        temperature = conditions.temperature[:, None, None].expand_as(conditions.defects)
        channels = torch.stack([*view.unbind(1), conditions.defects, temperature], dim=3)
        return self.score(self.blocks(channels.permute(0, 3, 1, 2)).flatten(1)).squeeze(1)


class BondCritic(RealSpaceCritic):
    """Scores the bond angles over √T, so that cold samples count as much as hot ones."""

    def view(self, fields: Tensor, conditions: Conditions) -> Tensor:
        return thermal_bonds(fields, conditions.temperature)


class FourierCritic(RealSpaceCritic):
    """Scores the log power spectrum of each spin component, scaled to a peak of 1 per sample."""

    def view(self, fields: Tensor, conditions: Conditions) -> Tensor:
        modes = torch.fft.fft2(fields)
        log_power = (modes.real.square() + modes.imag.square() + POWER_FLOOR).log10()
        # Unit spins peak at log(N/2) or more. An untrained generator's short ones may peak at 0.
        peak = log_power.amax((1, 2, 3), keepdim=True).clamp(min=1)
        return 2 * log_power / peak - 1
