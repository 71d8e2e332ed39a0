"""Which samples the costly stages take, so that large inputs stay quick and small.

The rules rest on formulas, never on a clock, so that a result is the same on every machine.
"""

from collections.abc import Sequence

import numpy as np

from xytopo.geometry.cost import path_seconds

#: The processor time, by `path_seconds`, that one ensemble's diameters and radii may take.
PATH_SECONDS = 7.5
#: Where that buys fewer samples than this for each condition, they are left out.
FEWEST_PATHS = 10


def evenly_spaced(samples: np.ndarray, most: int) -> np.ndarray:
    """At most so many of the samples, with the first and the last."""
    return samples[np.linspace(0, len(samples) - 1, min(most, len(samples))).round().astype(int)]


def path_samples(sizes: Sequence[int], lattice: tuple[int, int], thresholds: int) -> int:
    """How many samples of each condition get a diameter and a radius.

    >>> [min(200, path_samples([200], (side, side), 128)) for side in (16, 2048)]
    [200, 0]
    """
    affordable = PATH_SECONDS / path_seconds(lattice, thresholds)
    paths = int(affordable if sum(sizes) <= affordable else affordable / len(sizes))
    return paths if paths >= FEWEST_PATHS else 0
