"""The layer that moves the whole lattice at once.

A cold pair is joined by a string of soft bonds, and a core that leans on the wall cannot move. Both
change even the longest waves, which no local layer can do. Here each bond pulls by a function of
its own stretch, and the lattice follows as an elastic sheet does.
"""

import torch
from torch import Tensor

from xytopo_gan.networks.bonds import divergence, gradient, smooth
from xytopo_gan.networks.spinwave.layers import tanh
from xytopo_gan.networks.spinwave.sublattices import colouring

#: Numbers that describe the spring on one bond.
SPRING_PARAMETERS = 4
#: The classical Runge-Kutta rule: where each slope is taken, and its weight.
RUNGE_KUTTA = [(0, 1 / 6), (1 / 2, 1 / 3), (1 / 2, 1 / 3), (1, 1 / 6)]


def follow_springs(
    waves: Tensor, springs: Tensor, duration: int = 1, steps: int = 1
) -> tuple[Tensor, Tensor]:
    """Let (n, H, W) waves flow for a time, and give the (n,) log Jacobian of the white sites.

    ``springs`` is (n, SPRING_PARAMETERS, 2, H, W), and zeros do nothing. Each force is a line plus
    a smooth step. The log Jacobian is the time integral of the flow's divergence. Its error falls
    with the fourth power of the number of Runge-Kutta ``steps``.
    """
    line, step, centre, width = tanh(springs / 4).unbind(1)
    line, step = 2 * duration / steps * line, 3 * duration / steps * step
    # The step is height·tanh((stretch − 6·centre) / width), written as a sigmoid, which is faster.
    height, steepness = step * (2.5 + width), 2 / (2.5 + width)
    shift, base, rise = -6 * centre * steepness, -height, 2 * height

    on_step = torch.zeros_like(gradient(waves))
    for _ in range(steps):
        start, velocity = waves, torch.zeros_like(waves)
        for time, weight in RUNGE_KUTTA:
            stretch = gradient(without_black(start.add(velocity, alpha=time)))
            past = torch.sigmoid(shift.addcmul(stretch, steepness))
            velocity = -smooth(divergence(base.addcmul(line, stretch).addcmul(rise, past)), 1)
            waves = waves.add(velocity, alpha=weight)
            on_step = on_step.addcmul(past, 1 - past, value=4 * weight)
    slopes = (steps * line).addcmul(step, on_step)
    return waves, (slopes * _compliance(waves)).sum((1, 2, 3), dtype=torch.float64)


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
