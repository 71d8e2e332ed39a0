"""The layers that bend Gaussian spin waves into the XY model's, each with its exact Jacobian.

Arrays here are ``[feature, site, sample]``, so that picking sites copies whole rows and a network
on all sites is one matrix product. Fluctuations are in units of √T / 2, the spread of a cold spin
among fixed neighbours.
"""

import math
from typing import TypeVar

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid, silu, softplus

from xytopo_gan.networks.spinwave.bonds import WALL

Layer = TypeVar("Layer", bound=nn.Module)

#: A warp has this many slopes, with a knot between each two.
SLOPES = 5
KNOT_SPACING = 1.2
#: An interval narrower than this, in radians, is widened, at a steep cost in the Jacobian.
NARROW = 0.02


class Dense(nn.Linear):
    """A linear layer over the first axis."""

    def forward(self, features: Tensor) -> Tensor:
        mixed = torch.addmm(self.bias[:, None], self.weight, features.flatten(1))
        return mixed.unflatten(1, features.shape[1:])


def silent(layer: Layer) -> Layer:
    """The layer with zero weights, so that an untrained generator draws plain spin waves."""
    for weights in layer.parameters():
        nn.init.zeros_(weights)
    return layer


def warp(values: Tensor, parameters: Tensor) -> tuple[Tensor, Tensor]:
    """A smooth, increasing broken line through (m, n) values, and the logarithm of its slope.

    The (2 + SLOPES, m, n) parameters are its centre, the shift there, and the logarithms of its
    slopes. All zeros give the identity.
    """
    centre, shift, log_slopes = parameters.split([1, 1, SLOPES])
    slopes = torch.exp(3 * torch.tanh(log_slopes / 3))
    bends = slopes.diff(dim=0) / 2
    knots = KNOT_SPACING * (torch.arange(1, SLOPES, device=values.device) - SLOPES / 2)
    knots = knots[:, None, None]
    offset = values - centre[0]
    past = offset - knots
    distance = torch.sqrt(past * past + 0.25)
    mean_slope = slopes[0] + bends.sum(0)
    bent = (bends * (distance - torch.sqrt(knots * knots + 0.25))).sum(0)
    slope = mean_slope + (bends * past / distance).sum(0)
    return (centre + shift)[0] + mean_slope * offset + bent, torch.log(slope)


def confine(values: Tensor, width: Tensor, softness: Tensor) -> tuple[Tensor, Tensor]:
    """Squeeze the real line into (0, width), and give the logarithm of the slope.

    Values farther than ``softness`` inside the interval hardly move.
    """
    above, span = values / softness, width / softness
    beyond = above - span
    log_slope = logsigmoid(above) + logsigmoid(-beyond) + torch.log(-torch.expm1(-span))
    return softness * (softplus(above) - softplus(beyond)), log_slope


class Coupling(nn.Module):
    """Warps the spins of one sublattice, by what the other sublattice does around each."""

    def __init__(self, neighbours: int, context: int, width: int) -> None:
        super().__init__()
        self.read = Dense(neighbours, width)
        self.modulate = Dense(context, 2 * width)
        self.mix = Dense(width, width)
        self.write = silent(Dense(width, 2 + SLOPES))

    def forward(self, spins: Tensor, around: Tensor, context: Tensor) -> tuple[Tensor, Tensor]:
        """New (m, n) spins and log slopes. The first four of ``around`` are the nearest."""
        middle = around[:4].mean(0)
        gain, bias = self.modulate(context).chunk(2)
        hidden = silu(torch.addcmul(bias, self.read((around - middle) / 2), 1 + gain))
        moved, log_slope = warp(spins - middle, self.write(silu(self.mix(hidden))))
        return middle + moved, log_slope


class Placement(nn.Module):
    """Puts each spin inside the interval that keeps its four bonds within the wall.

    Given its neighbours, a spin's Boltzmann law depends only on their summed vector, that interval
    and the temperature. These are all that the layer sees.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.network = nn.Sequential(
            Dense(8, width),
            nn.SiLU(),
            Dense(width, width),
            nn.SiLU(),
            silent(Dense(width, 3 + SLOPES)),
        )

    def forward(self, noise: Tensor, around: Tensor, temperature: Tensor) -> tuple[Tensor, Tensor]:
        """(m, n) radians and log slopes, from unit noise and the (4, m, n) neighbours' angles."""
        unit = temperature.sqrt() / 2
        middle = around.mean(0)
        around = around - middle
        reach = 2 * WALL - math.pi  # twice the margin, so that rounding stays within WALL
        low, high = around.amax(0) - reach, around.amin(0) + reach
        features = [
            around.sin().sum(0) / (4 * unit),
            around.cos().sum(0) - 3,
            low + 2,
            high - 2,
            torch.tanh(low / (3 * unit)),
            torch.tanh(high / (3 * unit)),
            *thermometer(temperature)[:, None].expand(2, *noise.shape),
        ]
        parameters, log_softness = self.network(torch.stack(features)).split([2 + SLOPES, 1])
        moved, log_slope = warp(noise, parameters)
        softness = unit * torch.exp(2 * torch.tanh(log_softness[0] / 2) - 1)
        # Neighbours so far apart that no interval is left still get one. Its share of the
        # Jacobian falls on with their distance, so training makes this rare.
        room = (high - low) / NARROW
        width = NARROW * softplus(room.clamp(min=-10))
        confined, log_squeeze = confine(unit * moved - low, width, softness)
        return middle + low + confined, log_slope + log_squeeze + (room + 10).clamp(max=0)


def thermometer(temperature: Tensor) -> Tensor:
    """(2, n) smooth features of the temperature, of order 1 below the transition."""
    return torch.stack([3 * temperature - 1.5, torch.log(temperature) + 1])
