"""The losses of the critics and the generator (Eqs. 18, 21 and 22).

They are modules because DistributedDataParallel expects one forward call for each backward one,
and a loss may call its network more than once.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from xytopo_gan.networks.base import Conditions, Critic, Generator
from xytopo_gan.networks.spinwave.generator import SpinWaveGenerator
from xytopo_gan.networks.unet import UNet
from xytopo_gan.networks.winding import thermal_bonds
from xytopo_gan.training.densities import free_energy_losses, likelihood_loss
from xytopo_gan.training.presets import Preset

Terms = dict[str, Tensor]


def gradient_penalty(critic: Critic, real: Tensor, fake: Tensor, conditions: Conditions) -> Tensor:
    """E[(‖∇f‖ − 1)²] at random points between the critic's views of real and generated samples."""
    share = torch.rand(len(real), *[1] * (real.ndim - 1), device=real.device)
    between = torch.lerp(real, fake, share).detach().requires_grad_()
    (slope,) = torch.autograd.grad(critic(between, conditions).sum(), between, create_graph=True)
    return (slope.flatten(1).norm(dim=1) - 1).square().mean()


def ranked_probability_score(real: Tensor, first: Tensor, second: Tensor) -> Tensor:
    """The mean CRPS of the bonds and of their Fourier modes, from (n, 2, H, W) bonds.

    ``first`` and ``second`` are independent draws for the conditions of ``real``. The expectation
    of |x − y| − |x − x′|/2 is least when each number has the data's distribution, given the
    conditions (Gneiting and Raftery, 2007). So unlike |x − y| alone, it punishes a collapse.
    """
    gaps = torch.stack([first - real, second - real, first - second])
    modes = torch.view_as_real(torch.fft.rfft2(gaps, norm="ortho"))
    sizes = gaps.abs().flatten(1).mean(1) + modes.abs().flatten(1).mean(1)
    return (sizes[0] + sizes[1] - sizes[2]) / 4


class CriticLoss(nn.Module):
    """E[f(generated)] − E[f(real)] + λ · penalty. Eq. 21 is printed with the opposite sign."""

    def __init__(self, critic: Critic, penalty_weight: float) -> None:
        super().__init__()
        self.network = critic
        self.penalty_weight = penalty_weight

    def forward(self, real: Tensor, fake: Tensor, conditions: Conditions) -> tuple[Tensor, Terms]:
        """The loss for the critic's views of two batches, and its terms for the record."""
        twice = conditions[torch.arange(2 * len(real), device=real.device) % len(real)]
        real_score, fake_score = self.network(torch.cat([real, fake]), twice).view(2, -1).mean(1)
        distance = real_score - fake_score
        penalty = gradient_penalty(self.network, real, fake, conditions)
        return self.penalty_weight * penalty - distance, {"distance": distance, "penalty": penalty}


class GeneratorLoss(nn.Module):
    """Minus the critics' mean score, and the terms that the family and the preset add."""

    def __init__(self, generator: Generator, critics: Sequence[Critic], preset: Preset) -> None:
        super().__init__()
        self.network, self.preset = generator, preset
        self.critics = tuple(critics)  # no submodules, since this loss does not train them

    def forward(
        self, angles: Tensor, conditions: Conditions, progress: Tensor
    ) -> tuple[Tensor, Terms]:
        """The loss for a batch of real angles and a fresh one, and its terms for the record."""
        network, preset, terms = self.network, self.preset, {}
        if self.critics:
            fake, added = network.training_pass(conditions, progress)
            scores = [critic(critic.view(fake, conditions), conditions) for critic in self.critics]
            terms = {"adversarial": -preset.adversarial * torch.stack(scores).mean(), **added}
        if isinstance(network, UNet) and preset.crps:
            first = fake if self.critics else network(conditions)
            samples = network.to_fields(angles, conditions), first, network(conditions)
            bonds = (thermal_bonds(fields, conditions.temperature) for fields in samples)
            terms["crps"] = preset.crps * ranked_probability_score(*bonds)
        if isinstance(network, SpinWaveGenerator):
            if preset.likelihood:
                terms["likelihood"] = preset.likelihood * likelihood_loss(
                    network, angles, conditions
                )
            if preset.hamiltonian is not None:
                terms |= free_energy_losses(network, conditions, preset.hamiltonian)
        return torch.stack(list(terms.values())).sum(), terms
