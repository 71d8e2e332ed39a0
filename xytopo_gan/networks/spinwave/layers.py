"""The layers that bend Gaussian spin waves into the XY model's, each with its exact Jacobian.

Arrays here are ``[feature, site, sample]``, so that picking sites copies whole rows and a network
on all sites is one matrix product. Fluctuations are in units of √T / 2, the spread of a cold spin
among fixed neighbours.
"""

from typing import TypeVar

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid, silu, softplus

from xytopo_gan.networks.bonds import SHELL, WALL

Layer = TypeVar("Layer", bound=nn.Module)

#: A warp has a knot between each two of its slopes.
KNOT_SPACING = 1.2
#: An interval narrower than this, in radians, is widened, at a steep cost in the Jacobian.
NARROW = 0.02
#: Enough for the steepest warp. A CPU stops once the root is found.
NEWTON_STEPS = 16


class Dense(nn.Linear):
    """A linear layer over the first axis."""

    def forward(self, features: Tensor) -> Tensor:
        mixed = torch.addmm(self.bias[:, None], self.weight, features.flatten(1))
        return mixed.unflatten(1, features.shape[1:])


def zero_initialised(layer: Layer) -> Layer:
    """The layer with zero weights, so that an untrained generator draws plain spin waves."""
    for weights in layer.parameters():
        nn.init.zeros_(weights)
    return layer


def tanh(values: Tensor) -> Tensor:
    """On a CPU, torch's own takes several times as long."""
    return 2 * torch.sigmoid(2 * values) - 1


class Warp:
    """A smooth, increasing broken line for each of (m, n) values.

    The (2 + k, m, n) parameters are its centre, the shift there, and the logarithms of its k
    slopes. All zeros give the identity.
    """

    def __init__(self, parameters: Tensor) -> None:
        count = len(parameters) - 2
        centre, shift, log_slopes = parameters.split([1, 1, count])
        self.slopes = torch.exp(3 * tanh(log_slopes / 3))
        self.bends = self.slopes.diff(dim=0) / 2
        self.mean_slope = self.slopes[0] + self.bends.sum(0)
        self.centre, self.height = centre[0], (centre + shift)[0]
        knots = KNOT_SPACING * (torch.arange(1, count, device=parameters.device) - count / 2)
        self.knots = knots[:, None, None]

    def __call__(self, values: Tensor) -> tuple[Tensor, Tensor]:
        """The line at these values, and the logarithm of its slope there."""
        offset = values - self.centre
        past = offset - self.knots
        distance = torch.sqrt(past * past + 0.25)
        bent = (self.bends * (distance - torch.sqrt(self.knots**2 + 0.25))).sum(0)
        slope = self.mean_slope + (self.bends * past / distance).sum(0)
        return self.height + self.mean_slope * offset + bent, torch.log(slope)

    def invert(self, targets: Tensor) -> tuple[Tensor, Tensor]:
        """The values at which the line reaches these, and the logarithm of its slope there."""
        with torch.no_grad():  # Newton's method, with bisection wherever it leaves the bracket
            rise = targets - self.height
            ends = self.centre + rise / torch.stack([self.slopes.amin(0), self.slopes.amax(0)])
            low, high = ends.amin(0) - 1, ends.amax(0) + 1
            root = self.centre + rise / self.slopes[len(self.slopes) // 2]
            for _ in range(NEWTON_STEPS):
                reached, log_slope = self(root)
                miss = (reached - targets) * torch.exp(-log_slope)
                if root.is_cpu and miss.abs().max() < 1e-3:
                    break
                low, high = torch.where(miss < 0, root, low), torch.where(miss > 0, root, high)
                near = (root - miss - (low + high) / 2).abs() < 0.45 * (high - low)
                root = torch.where(near | (miss.abs() < 0.25), root - miss, (low + high) / 2)
        reached, log_slope = self(root)  # one more step gives the root its gradient
        root = root - (reached - targets) * torch.exp(-log_slope.detach())
        return root, self(root)[1]


def confine(values: Tensor, width: Tensor, softness: Tensor) -> tuple[Tensor, Tensor]:
    """Squeeze the real line into (0, width), and give the logarithm of the slope.

    Values farther than ``softness`` inside the interval hardly move.
    """
    above, span = values / softness, width / softness
    beyond = above - span
    log_slope = logsigmoid(above) + logsigmoid(-beyond) + torch.log(-torch.expm1(-span))
    return softness * (softplus(above) - softplus(beyond)), log_slope


def release(confined: Tensor, width: Tensor, softness: Tensor) -> Tensor:
    """The inverse of `confine`. Values at the interval's ends count as just inside."""
    above, below = (gap.clamp(min=1e-6) / softness for gap in (confined, width - confined))
    return confined + softness * torch.log(torch.expm1(-above) / torch.expm1(-below))


class Coupling(nn.Module):
    """Warps the spins of one sublattice, by what the other sublattice does around each."""

    def __init__(self, neighbours: int, context: int, width: int, slopes: int) -> None:
        super().__init__()
        self.read = Dense(neighbours, width)
        self.modulate = Dense(context, 2 * width)
        self.mix = Dense(width, width)
        self.write = zero_initialised(Dense(width, 2 + slopes))

    def forward(
        self, spins: Tensor, around: Tensor, context: Tensor, inverse: bool = False
    ) -> tuple[Tensor, Tensor]:
        """New (m, n) spins and the warp's log slopes. The first four of ``around`` are nearest."""
        middle = around[:4].mean(0)
        gain, bias = self.modulate(context).chunk(2)
        hidden = silu(torch.addcmul(bias, self.read((around - middle) / 2), 1 + gain))
        warp = Warp(self.write(silu(self.mix(hidden))))
        moved, log_slope = (warp.invert if inverse else warp)(spins - middle)
        return middle + moved, log_slope


class Placement(nn.Module):
    """Puts each spin inside the interval that keeps its four bonds within the wall.

    In the XY model, a spin's law depends only on its neighbours' summed vector, that interval and
    the temperature. These are all that an ``isotropic`` layer sees. Others see each neighbour too.
    """

    def __init__(self, width: int, slopes: int, isotropic: bool) -> None:
        super().__init__()
        self.isotropic = isotropic
        self.network = nn.Sequential(
            Dense(8 if isotropic else 12, width),
            nn.SiLU(),
            Dense(width, width),
            nn.SiLU(),
            zero_initialised(Dense(width, 3 + slopes)),
        )

    def forward(self, noise: Tensor, around: Tensor, temperature: Tensor) -> tuple[Tensor, Tensor]:
        """(m, n) radians and log slopes, from unit noise and the (4, m, n) neighbours' angles."""
        warp, middle, low, width, softness = self._law(around, temperature)
        moved, log_slope = warp(noise)
        confined, log_squeeze = confine(temperature.sqrt() / 2 * moved - low, width, softness)
        return middle + low + confined, log_slope + log_squeeze

    def invert(self, angles: Tensor, around: Tensor, temperature: Tensor) -> tuple[Tensor, Tensor]:
        """The noise that `forward` turns into these angles, and its log slopes there."""
        warp, middle, low, width, softness = self._law(around, temperature)
        released = release(angles - middle - low, width, softness)
        noise, log_slope = warp.invert((released + low) * 2 / temperature.sqrt())
        return noise, log_slope + confine(released, width, softness)[1]

    def _law(
        self, around: Tensor, temperature: Tensor
    ) -> tuple[Warp, Tensor, Tensor, Tensor, Tensor]:
        """The warp, the neighbours' mean, and the interval's start, width and softness."""
        unit = temperature.sqrt() / 2
        middle = around.mean(0)
        around = around - middle
        reach = WALL - SHELL  # so that rounding stays within WALL
        low, high = around.amax(0) - reach, around.amin(0) + reach
        features = [
            around.sin().sum(0) / (4 * unit),
            around.cos().sum(0) - 3,
            low + 2,
            high - 2,
            tanh(low / (3 * unit)),
            tanh(high / (3 * unit)),
            *temperature_embedding(temperature)[:, None].expand(2, *middle.shape),
            *([] if self.isotropic else around / (2 * unit)),
        ]
        parameters, log_softness = self.network(torch.stack(features)).tensor_split([-1])
        softness = unit * torch.exp(2 * tanh(log_softness[0] / 2) - 1)
        # Neighbours so far apart that no interval is left still get one. Its share of the
        # Jacobian falls on with their distance, so training makes this rare.
        width = NARROW * softplus(((high - low) / NARROW).clamp(min=-10))
        return Warp(parameters), middle, low, width, softness


def temperature_embedding(temperature: Tensor) -> Tensor:
    """(2, n) smooth features of the temperature, of order 1 below the transition."""
    return torch.stack([3 * temperature - 1.5, torch.log(temperature) + 1])
