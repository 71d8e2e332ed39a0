"""The layer that moves the whole lattice at once.

A cold pair is joined by a string of soft bonds, and a core that leans on the wall cannot move. Both
change even the longest waves, which no local layer can do. Here each bond pulls by a function of
its own stretch, and the lattice follows as an elastic sheet does.
"""

from functools import cache

import torch
from torch import Tensor

from xytopo_gan.networks.bonds import divergence, gradient, smooth
from xytopo_gan.networks.spinwave.layers import tanh
from xytopo_gan.networks.spinwave.sublattices import colouring

#: Numbers that describe the spring on one bond.
SPRING_PARAMETERS = 4


@cache
def _tableau(precise: bool) -> list[tuple[list[float], float]]:
    """For each stage of a Runge-Kutta rule: how the earlier slopes lead to it, and its weight."""
    if not precise:
        return [([], 1 / 6), ([1 / 2], 1 / 3), ([0, 1 / 2], 1 / 3), ([0, 0, 1], 1 / 6)]
    from scipy.integrate import DOP853

    return [(DOP853.A[i, :i].tolist(), weight) for i, weight in enumerate(DOP853.B.tolist())]


def follow_springs(
    waves: Tensor, springs: Tensor, duration: int = 1, precise: bool = False
) -> tuple[Tensor, Tensor]:
    """Let (n, H, W) waves flow for a time, and give the (n,) log Jacobian of the white sites.

    ``springs`` is (n, SPRING_PARAMETERS, 2, H, W), and zeros do nothing. Each force is a line plus
    a smooth step. The log Jacobian is the time integral of the flow's divergence. One Runge-Kutta
    step takes both: of fourth order, or if ``precise`` of eighth (Dormand and Prince).
    """
    line, step, centre, width = tanh(springs / 4).unbind(1)
    line, step = 2 * duration * line, 3 * duration * step
    # The step is height·tanh((stretch − 6·centre) / width), written as a sigmoid, which is faster.
    height, steepness = step * (2.5 + width), 2 / (2.5 + width)
    shift, base, rise = -6 * centre * steepness, -height, 2 * height

    # The precise rule has large weights of both signs, which float32 would round too coarsely.
    start = moved = waves.double() if precise else waves
    slopes = line
    velocities: list[Tensor] = []
    for times, weight in _tableau(precise):
        trial = start
        for time, velocity in zip(times, velocities, strict=True):
            trial = trial.add(velocity, alpha=time) if time else trial
        stretch = gradient(without_black(trial.to(waves.dtype)))
        past = torch.sigmoid(shift.addcmul(stretch, steepness))
        force = divergence(base.addcmul(line, stretch).addcmul(rise, past))
        velocities.append(-smooth(force, 1).to(start.dtype))
        if weight:
            moved = moved.add(velocities[-1], alpha=weight)
            slopes = slopes.addcmul(step * past, 1 - past, value=4 * weight)
    return moved.to(waves.dtype), (slopes * _compliance(waves)).sum((1, 2, 3), dtype=torch.float64)


def without_black(waves: Tensor) -> Tensor:
    """(n, H, W) waves with each black site at the mean of its neighbours."""
    return waves.addcmul(colouring(waves).is_black, divergence(gradient(waves)), value=1 / 4)


def _compliance(waves: Tensor) -> Tensor:
    """(2, H, W) how far a unit force stretches a bond, less the quarter of a black end's own."""
    source, black = torch.zeros_like(waves[0]), colouring(waves).is_black
    source[0, 0].fill_(1)
    green = smooth(source, 1)
    whole = 2 * (green[0, 0] - torch.stack([green[1, 0], green[0, 1]]))
    return whole[:, None, None] - (black + torch.stack([black.roll(-1, 0), black.roll(-1, 1)])) / 4
