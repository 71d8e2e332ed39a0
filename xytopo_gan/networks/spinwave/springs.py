"""The layer that moves the whole lattice at once.

A cold pair is joined by a string of soft bonds, and a core that leans on the wall cannot move. Both
change even the longest waves, which no local layer can do. Here each bond pulls by a function of
its own stretch, and the lattice follows as an elastic sheet does.
"""

import torch
from torch import Tensor

from xytopo_gan.networks.spinwave.bonds import chessboard, divergence, gradient, smooth

#: Numbers that describe the spring on one bond.
SPRING_PARAMETERS = 4
#: The classical Runge-Kutta rule: where each slope is taken, and its weight.
RUNGE_KUTTA = [(0, 1 / 6), (1 / 2, 1 / 3), (1 / 2, 1 / 3), (1, 1 / 6)]


def follow_springs(waves: Tensor, springs: Tensor, duration: int = 1) -> tuple[Tensor, Tensor]:
    """Let (n, H, W) waves flow for a time, and give the (n,) log Jacobian of the white sites.

    ``springs`` is (n, SPRING_PARAMETERS, 2, H, W), and zeros do nothing. Each force is a line plus
    a smooth step. Black sites count as the mean of their neighbours. The log Jacobian is the time
    integral of the flow's divergence, to the accuracy of one Runge-Kutta step.
    """
    line, step, centre, width = torch.tanh(springs / 4).unbind(1)
    line, step, centre, width = 2 * duration * line, 3 * duration * step, 6 * centre, 2.5 + width
    height = step * width
    quarter = chessboard(waves) / 4

    moved, velocity, slopes = waves, torch.zeros_like(waves), line + step
    for time, weight in RUNGE_KUTTA:
        trial = waves.add(velocity, alpha=time)
        stretch = gradient(trial.addcmul(quarter, divergence(gradient(trial))))
        past = torch.tanh((stretch - centre) / width)
        velocity = -smooth(divergence((line * stretch).addcmul(height, past)), 1)
        moved = moved.add(velocity, alpha=weight)
        slopes = slopes.addcmul(step, past * past, value=-weight)
    return moved, (slopes.sum((2, 3)) * _compliance(waves)).sum(1)


def _compliance(waves: Tensor) -> Tensor:
    """(2,) how far a unit force stretches a bond, less the quarter that is its black end's own."""
    source = torch.zeros_like(waves[0])
    source[0, 0].fill_(1)
    green = smooth(source, 1)
    return 2 * (green[0, 0] - torch.stack([green[1, 0], green[0, 1]])) - 0.25
