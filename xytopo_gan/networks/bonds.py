"""Calculus of bond angles on the torus.

Bonds are (n, 2, H, W): ``[:, 0, y, x]`` is the angle from site (y, x) to (y + 1, x), and
``[:, 1, y, x]`` that to (y, x + 1). Adding the gradient of any field to them keeps every charge,
as long as no bond crosses the *wall* at ±π.
"""

import math
from functools import cache

import torch
from torch import Tensor

from xytopo.core.errors import InputError

#: A sample with a larger bond is repaired. Its bonds then end up less than SHELL beyond.
WALL = math.pi - 2e-5
#: What is left up to π outlasts rounding to float32.
SHELL = 1e-5


def gradient(field: Tensor) -> Tensor:
    """The differences of an (n, H, W) field along its bonds."""
    return torch.stack([field.roll(-1, 1), field.roll(-1, 2)], dim=1) - field[:, None]


def outward(bonds: Tensor) -> Tensor:
    """(n, 4, H, W) angles from each site to its neighbours at y + 1, x + 1, y − 1 and x − 1."""
    up, right = bonds.unbind(1)
    return torch.stack([up, right, -up.roll(1, 1), -right.roll(1, 2)], dim=1)


def divergence(bonds: Tensor) -> Tensor:
    """(n, H, W) sums of `outward`."""
    up, right = bonds.unbind(1)
    return up + right - up.roll(1, 1) - right.roll(1, 2)


def curl(bonds: Tensor) -> Tensor:
    """(n, H, W) sums around each plaquette, counter-clockwise: 2π times its charge."""
    up, right = bonds.unbind(1)
    return right + up.roll(-1, 2) - right.roll(-1, 1) - up


def wrap(angles: Tensor) -> Tensor:
    """The same angles in [−π, π]."""
    return angles - math.tau * torch.round(angles / math.tau)


def integrate(bonds: Tensor) -> Tensor:
    """(n, H, W) angles that have these bonds, modulo 2π."""
    first_column, right = bonds[:, 0, :, :1], bonds[:, 1]
    return first_column.cumsum(1) - first_column + right.cumsum(2) - right


def smooth(field: Tensor, power: float) -> Tensor:
    """Divide each Fourier mode by a power of the Laplacian's eigenvalue λ_k, and drop the mean.

    Power 1 solves Poisson's equation. Power ½ turns white noise into spin waves at T = 1.
    """
    shape = field.shape[-2:]
    gain = _gain(*shape, power, field.dtype, field.device)
    return torch.fft.irfft2(torch.fft.rfft2(field) * gain, s=shape)


def laplacian_eigenvalues(height: int, width: int, device: torch.device) -> Tensor:
    """(H, W) float64 λ_k, in the order of the Fourier transform."""
    ky, kx = (torch.fft.fftfreq(n, dtype=torch.float64, device=device) for n in (height, width))
    return 4 * (torch.sin(math.pi * ky[:, None]) ** 2 + torch.sin(math.pi * kx) ** 2)


@cache
def _gain(
    height: int, width: int, power: float, dtype: torch.dtype, device: torch.device
) -> Tensor:
    with torch.inference_mode(False):  # the cached tensor may later be used in training
        eigenvalues = laplacian_eigenvalues(height, width, device)[:, : width // 2 + 1]
        return torch.where(eigenvalues > 0, eigenvalues**-power, 0).to(dtype)


def vortex_bonds(defects: Tensor, sector: Tensor | None = None) -> Tensor:
    """The Poisson solution for (n, H, W) charges, twisted into the (n, 2) sectors.

    By default it has the least twist that closes the torus, and between two that tie, each sample
    chooses at random. Bonds may lie beyond the wall.
    """
    stream = smooth(math.tau * defects.double(), 1)
    bonds = torch.stack([stream.roll(1, 2) - stream, stream - stream.roll(1, 1)], dim=1)
    turns = turns_around(bonds)
    if sector is None:
        sector = torch.round(turns + 1e-7 * torch.randn_like(turns))
    up, right = (math.tau * (sector - turns)).T
    twist = torch.stack([up / defects.shape[1], right / defects.shape[2]], dim=1)
    return (bonds + twist[..., None, None]).float()


def turns_around(bonds: Tensor) -> Tensor:
    """(n, 2) turns along column 0 and along row 0: of a state, its sector."""
    return torch.stack([bonds[:, 0, :, 0].sum(1), bonds[:, 1, 0].sum(1)], dim=1) / math.tau


def pull_inside(bonds: Tensor) -> tuple[Tensor, Tensor]:
    """Turn the spins next to any bond beyond the wall, and give the (n,) log Jacobian of that.

    Bellman-Ford relaxation finds the least turns down that bring all bonds to the wall. Each spin
    then stops short of its turn by an increasing function of it, which stays below SHELL. So the
    map is invertible, with a triangular Jacobian, and no other sample lands where these do.
    """
    excess = -_turns_down(bonds)
    share = SHELL / (SHELL + excess)
    return bonds + gradient(excess * (share - 1)), 2 * share.log().sum((1, 2))


def _turns_down(bonds: Tensor) -> Tensor:
    """The largest field v ≤ 0 with ``|bonds + gradient(v)| ≤ WALL``."""
    slack = WALL + outward(bonds)
    # A path gains no more than all bonds' excess, so a turn below that is circling a loop.
    floor = slack.clamp(max=0).sum((1, 2, 3))[:, None, None] - SHELL
    turns = torch.zeros_like(bonds[:, 0])
    for _ in range(turns[0].numel()):
        around = [turns.roll(-1, 1), turns.roll(-1, 2), turns.roll(1, 1), turns.roll(1, 2)]
        lowered = torch.minimum(turns, (torch.stack(around, dim=1) + slack).amin(1))
        if torch.equal(lowered, turns):
            return turns
        if (lowered < floor).any():
            break
        turns = lowered
    raise InputError(
        "no state has these defects in this sector: move like charges apart, or twist it less"
    )
