"""The generator's own density q at its samples, carried through the layers with them."""

import math

import torch
from torch import Tensor
from torch.autograd import grad

from xytopo_gan.networks.bonds import divergence, gradient, laplacian_eigenvalues
from xytopo_gan.networks.spinwave.springs import follow_springs, without_black


def log_spin_waves(waves: Tensor, temperature: Tensor) -> Tensor:
    """(n,) ln of the density on [0, 2π)^N of Gaussian spin waves with a uniform global angle.

    The (n, H, W) waves are in units of √T / 2.
    """
    _, height, width = waves.shape
    eigenvalues = laplacian_eigenvalues(height, width, waves.device).flatten()[1:]
    modes = len(eigenvalues)
    # Held at one site, the Laplacian has the determinant Π λ_k / N.
    log_determinant = eigenvalues.log().sum() - math.log(modes + 1)
    norm = (log_determinant - modes * torch.log(math.tau * temperature.double())) / 2
    energy = gradient(waves).square().sum((1, 2, 3), dtype=torch.float64) / 8
    return norm - math.log(math.tau) - energy


class Density:
    """``log`` is the (n,) float64 ln q of the samples, after the layers that they have passed."""

    def __init__(self, waves: Tensor, temperature: Tensor) -> None:
        self.log = log_spin_waves(waves, temperature)

    def follow_springs(self, waves: Tensor, springs: Tensor) -> Tensor:
        """The (n, H, W) waves after these springs."""
        moved, log_volume = follow_springs(waves, springs, precise=True)
        self.log = self.log - log_volume
        return moved

    def warp(
        self, waves: Tensor, sites: Tensor, before: Tensor, after: Tensor, log_slopes: Tensor
    ) -> None:
        """The (m, n) values at (m,) sites have each moved, steered by the other (H·W, n) waves."""
        self.stretch(log_slopes.detach())

    def stretch(self, log_slopes: Tensor) -> None:
        """Some sites have been mapped with these (m, n) slopes."""
        self.log = self.log - log_slopes.sum(0, dtype=torch.float64)


class TrainingDensity(Density):
    """Also has ``slope``, the (H·W, n) ∇ ln q of the white spins alone, and 0 on black sites.

    Training pushes each sample along the force −∇(E/T + ln q). That *path gradient* has the mean of
    the free energy's plain gradient, but its noise dies away as q nears the Boltzmann distribution.
    """

    def __init__(self, waves: Tensor, temperature: Tensor) -> None:
        super().__init__(waves, temperature)
        self.slope = divergence(gradient(without_black(waves))).flatten(1).T / 4

    def follow_springs(self, waves: Tensor, springs: Tensor) -> Tensor:
        moved, _ = follow_springs(waves, springs)
        end = moved.detach().requires_grad_()  # running time back tells where each came from
        source, log_volume = follow_springs(end, springs.detach(), duration=-1)
        (slope,) = grad((self.slope.T * source.flatten(1)).sum() + log_volume.sum(), end)
        self.slope = slope.flatten(1).T
        self.log = self.log + log_volume.detach()
        return moved

    def warp(
        self, waves: Tensor, sites: Tensor, before: Tensor, after: Tensor, log_slopes: Tensor
    ) -> None:
        super().warp(waves, sites, before, after, log_slopes)
        log_volume = log_slopes.sum()
        (bend,) = grad(log_volume, before, retain_graph=True)
        own = (self.slope.index_select(0, sites) - bend) / log_slopes.detach().exp()
        (steering,) = grad(log_volume + (own * after).sum(), waves, retain_graph=True)
        self.slope = (self.slope - steering).index_copy(0, sites, own)
