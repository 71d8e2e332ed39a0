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

#: No bond of a returned sample is larger. The margin outlasts rounding to float32.
WALL = math.pi - 1e-4


def chessboard(field: Tensor) -> Tensor:
    """(H, W) colours of the sites of a (..., H, W) field: 0 for white and 1 for black."""
    y, x = (torch.arange(side, device=field.device) for side in field.shape[-2:])
    return ((y[:, None] + x) % 2).to(field.dtype)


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


@cache
def _gain(
    height: int, width: int, power: float, dtype: torch.dtype, device: torch.device
) -> Tensor:
    with torch.inference_mode(False):  # the cached tensor may later be used in training
        ky = torch.fft.fftfreq(height, dtype=dtype, device=device)[:, None]
        kx = torch.fft.rfftfreq(width, dtype=dtype, device=device)
        eigenvalues = 4 * (torch.sin(math.pi * ky) ** 2 + torch.sin(math.pi * kx) ** 2)
        return torch.where(eigenvalues > 0, eigenvalues**-power, 0)


def vortex_bonds(defects: Tensor) -> Tensor:
    """The Poisson solution for (n, H, W) charges, with the least twist that closes the torus.

    Between two twists that tie, each sample chooses at random. Bonds may lie beyond the wall.
    """
    stream = smooth(math.tau * defects.double(), 1)
    up, right = stream.roll(1, 2) - stream, stream - stream.roll(1, 1)
    turns = torch.stack([up[:, :, 0].sum(1), right[:, 0].sum(1)], dim=1) / math.tau
    gap = math.tau * (torch.round(turns + 1e-7 * torch.randn_like(turns)) - turns)
    up, right = up + gap[:, :1, None] / up.shape[1], right + gap[:, 1:, None] / up.shape[2]
    return torch.stack([up, right], dim=1).float()


def pull_inside(bonds: Tensor) -> Tensor:
    """Turn the spins next to any bond beyond the wall until none is, and leave all others alone.

    Bellman-Ford relaxation finds the least turns that do so if spins may turn one way only. The
    allowed states form a convex set, so the mean of the two ways is allowed too.
    """
    return bonds + gradient(_turns_down(bonds) - _turns_down(-bonds)) / 2


def _turns_down(bonds: Tensor) -> Tensor:
    """The largest field v ≤ 0 with ``|bonds + gradient(v)| ≤ WALL``."""
    slack = WALL + outward(bonds)
    turns = torch.zeros_like(bonds[:, 0])
    for _ in range(turns[0].numel()):
        around = [turns.roll(-1, 1), turns.roll(-1, 2), turns.roll(1, 1), turns.roll(1, 2)]
        lowered = torch.minimum(turns, (torch.stack(around, dim=1) + slack).amin(1))
        if torch.equal(lowered, turns):
            return turns
        turns = lowered
    raise InputError("no state has these defects: move charges of equal sign apart")
