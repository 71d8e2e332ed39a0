"""The paper's sampler (section II.2), written plainly: one spin of one chain at a time."""

import math

import numpy as np

from xytopo.jit import kernel

_TICK = 2 * math.pi / 2**32


@kernel
def metropolis_sweeps(
    ticks: np.ndarray,
    visits: np.ndarray,
    wall: float,
    beta: np.ndarray,
    step: np.ndarray,
    sweeps: int,
    rng: np.random.Generator,
) -> None:
    """Propose a turn of up to ±step at each site; refuse it if a bond would pass the wall."""
    for chain in range(ticks.shape[1]):
        for _ in range(sweeps):
            for i in range(len(visits)):
                site = visits[i, 0]
                turn = step[chain] * (2 * rng.random() - 1)
                cost, allowed = 0.0, True
                for j in range(1, 5):
                    bond = np.int32(ticks[visits[i, j], chain] - ticks[site, chain]) * _TICK
                    cost += math.cos(bond) - math.cos(bond - turn)
                    allowed &= abs(bond - turn) < wall
                if allowed and (cost <= 0 or rng.random() < math.exp(-beta[chain] * cost)):
                    ticks[site, chain] += round(turn / _TICK)
