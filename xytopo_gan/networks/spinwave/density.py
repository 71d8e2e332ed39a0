"""The generator's own density q at its samples, carried through the layers with them.

Training pushes each sample along the force −∇(E/T + ln q). That *path gradient* has the mean of the
free energy's plain gradient, but its noise dies away as q nears the Boltzmann distribution.
"""

from torch import Tensor
from torch.autograd import grad

from xytopo_gan.networks.spinwave.bonds import chessboard, divergence, gradient
from xytopo_gan.networks.spinwave.springs import follow_springs


class Density:
    """Starts as that of Gaussian (n, H, W) waves, in units of √T / 2.

    Attributes
    ----------
    log : (n,)
        ln q, up to a constant. It is exact if both sides are even; an odd one has a seam.
    slope : (H·W, n)
        ∇ ln q of the white spins alone, and 0 on black sites.
    """

    def __init__(self, waves: Tensor) -> None:
        self.log = -gradient(waves).square().sum((1, 2, 3)) / 8
        offsets = chessboard(waves) * divergence(gradient(waves)) / -4
        self.slope = divergence(gradient(waves - offsets)).flatten(1).T / 4

    def follow_springs(self, moved: Tensor, springs: Tensor) -> None:
        """The (n, H, W) waves have followed these springs. Running time back tells from where."""
        moved = moved.detach().requires_grad_()
        source, log_volume = follow_springs(moved, springs.detach(), duration=-1)
        (slope,) = grad((self.slope.T * source.flatten(1)).sum() + log_volume.sum(), moved)
        self.slope = slope.flatten(1).T
        self.log = self.log + log_volume.detach()

    def warp(
        self, waves: Tensor, sites: Tensor, before: Tensor, after: Tensor, log_slopes: Tensor
    ) -> None:
        """The (m, n) values at (m,) sites have each moved, steered by the other (H·W, n) waves."""
        log_volume = log_slopes.sum()
        (bend,) = grad(log_volume, before, retain_graph=True)
        own = (self.slope.index_select(0, sites) - bend) / log_slopes.detach().exp()
        (steering,) = grad(log_volume + (own * after).sum(), waves, retain_graph=True)
        self.slope = (self.slope - steering).index_copy(0, sites, own)
        self.log = self.log - log_slopes.detach().sum(0)
