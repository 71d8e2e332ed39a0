import numpy as np
import pytest
from matplotlib.figure import Figure

import xytopo as xt


@pytest.fixture
def ax():
    """An Axes that must draw without a warning once the test has filled it."""
    figure = Figure()
    yield figure.subplots()
    figure.draw_without_rendering()


@pytest.fixture(scope="session")
def grid_result():
    """Two temperatures and three pair distances. Only T = 0.6 at distance 3 is too rough."""
    rng = np.random.default_rng(0)
    sides = [[], []]
    for temperature in (0.3, 0.6):
        for distance in (1, 2, 3):
            defects = np.zeros((6, 6), int)
            defects[0, [0, distance]] = 1, -1
            for side, parts in enumerate(sides):
                width = (
                    0.1
                    * (1 + distance)
                    * (2 if (side, temperature, distance) == (1, 0.6, 3) else 1)
                )
                angles = width * rng.normal(size=(40, 6, 6))
                parts.append(xt.as_spins(angles, temperature=temperature, defects=defects))
    return xt.compare(*map(xt.concatenate, sides), thresholds=16, diameter_samples=0, workers=1)
