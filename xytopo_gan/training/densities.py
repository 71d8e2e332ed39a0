"""The losses of a generator that knows its own density: the likelihood and the free energy."""

import math

import torch
from torch import Tensor

from xytopo.hamiltonians import parse
from xytopo_gan.networks.base import Conditions
from xytopo_gan.networks.bonds import smooth
from xytopo_gan.networks.spinwave.generator import SpinWaveGenerator

#: Of the loss on `scattered_like` patterns, where that on the data's has 1.
SCATTERED_WEIGHT = 0.5
#: In those patterns, an antivortex's weight falls by up to this power of its distance.
STRONGEST_BINDING = 3


def likelihood_loss(network: SpinWaveGenerator, angles: Tensor, conditions: Conditions) -> Tensor:
    """The mean of −ln q over real (n, H, W) angles."""
    bonds = network.to_fields(angles, conditions)
    return -network.log_density(bonds, conditions, precise=False).mean().to(angles.dtype)


def free_energy_losses(
    network: SpinWaveGenerator, conditions: Conditions, hamiltonian: str
) -> dict[str, Tensor]:
    """The mean of E/T + ln q over fresh samples, in three kinds of condition.

    It needs no data, so it also teaches patterns that the data lack, and dwells on the hardest that
    they have: defects at the lowest temperature.
    """
    defects, temperature = conditions.defects, conditions.temperature
    charged = torch.where(defects.any(1, True).any(2, True), defects, defects.roll(1, 0))
    coldest = torch.full_like(temperature, network.temperatures[0])
    all_three = Conditions(
        torch.cat([defects, charged, scattered_like(defects)]),
        torch.cat([temperature, coldest, temperature]),
    )
    _, free_energy = network.draw(all_three, 1, **parse(hamiltonian).arguments())
    as_given, cold, scattered = free_energy.view(3, -1).mean(1)
    return {
        "free_energy": as_given,
        "cold_free_energy": cold,
        "scattered_free_energy": SCATTERED_WEIGHT * scattered,
    }


def scattered_like(defects: Tensor) -> Tensor:
    """(n, H, W) random patterns, with 1, 3 or 6 pairs for each 256 sites in turn.

    The vortices lie anywhere. The antivortices are drawn towards them by a Coulomb force of random
    strength, so the patterns range from a free gas to bound pairs and clusters.
    """
    n, sites = len(defects), defects[0].numel()
    turn = torch.arange(n, device=defects.device)[:, None] % 3 + 1
    pairs = turn * (turn + 1) // 2 * sites // 256

    def choose(log_weights: Tensor) -> Tensor:
        arrivals = torch.empty_like(log_weights).exponential_().log() - log_weights
        return (arrivals.flatten(1).argsort().argsort() < pairs).view_as(defects).float()

    vortices = choose(torch.zeros_like(defects))
    strength = STRONGEST_BINDING * torch.rand_like(defects[:, :1, :1])
    attraction = strength * smooth(math.tau * vortices, 1)
    return vortices - choose(attraction.masked_fill(vortices > 0, -math.inf))
