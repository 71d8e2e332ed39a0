"""The paper's sampler (section II.2), written plainly: one spin of one chain at a time."""

import math

import numpy as np

from xytopo.core.jit import kernel
from xytopo_gan.simulation.lanes import TICK


@kernel
def metropolis_sweeps(
    ticks: np.ndarray,
    boundary: np.ndarray,
    wall: float,
    beta: np.ndarray,
    reach: np.ndarray,
    sweeps: int,
    rng: np.random.Generator,
) -> None:
    """Propose a turn of up to ±reach at each site; refuse it if a bond would pass the wall."""
    for chain in range(len(beta)):
        for _ in range(sweeps):
            for first in range(0, 4 * len(ticks), 4):
                site = boundary[first, 0]
                turn = reach[chain] * (2 * rng.random() - 1)
                cost, allowed = 0.0, True
                for row in range(first, first + 4):
                    bond = np.int32(ticks[boundary[row, 1], chain] - ticks[site, chain]) * TICK
                    cost += math.cos(bond) - math.cos(bond - turn)
                    allowed &= abs(bond - turn) < wall
                if allowed and (cost <= 0 or rng.random() < math.exp(-beta[chain] * cost)):
                    ticks[site, chain] += round(turn / TICK)
