"""Turning the continuum solution by a network's output, so that its defects stay in place."""

from torch import Tensor

from xytopo_gan.networks.bonds import WALL, divergence, gradient, smooth

#: A bond that crosses the wall comes back by this share of its excess. Below 1, a network can
#: hold a bond close to the wall, where cold pairs have one, just by pushing it further.
REBOUND = 0.25
#: Bringing one bond back may push another across.
BOUNCES = 3


def curl_free(bonds: Tensor) -> Tensor:
    """The part of (n, 2, H, W) bonds that is a gradient: adding it changes no charge or sector.

    White noise becomes harmonic spin waves at T = 1, and a single bond the far field of a dipole.
    """
    return -gradient(smooth(divergence(bonds), 1))


def bounce(bonds: Tensor) -> Tensor:
    """Turn the spins so that bonds beyond the wall come back. A crowd of them may not all do so."""
    for _ in range(BOUNCES):
        # A lone bond's curl-free part has half of its value there.
        bonds = bonds - 2 * (1 + REBOUND) * curl_free(bonds - bonds.clamp(-WALL, WALL))
    return bonds
