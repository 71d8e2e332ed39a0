from dataclasses import replace

import numpy as np
import pytest

import xytopo as xt
import xytopo_gan as xg


@pytest.fixture(scope="session")
def spins():
    """Two temperatures on 8×8, with and without a pair."""
    return xt.concatenate(
        [
            xg.simulate(8, temperature=temperature, n=24, defects=defects, seed=1)
            for temperature in (0.2, 0.8)
            for defects in (np.zeros((8, 8), int), xg.vortex_pair(8, offset=(1, 2)))
        ]
    )


@pytest.fixture(scope="session")
def tiny():
    """The paper's networks, very narrow, with every schedule of a preset in use."""
    return replace(
        xg.PRESETS["paper"],
        steps=6,
        network={"widths": [4, 4], "critic_widths": [4], "noise_channels": 2},
        batch_size=8,
        critic_steps=2,
        warm_up=2,
        final_rate=0.1,
        clip=100.0,
        averaging=0.9,
    )
