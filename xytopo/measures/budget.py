"""Exact diameters and radii, for as many samples as take about as long as all other measures.

The rule rests on counted work, never on a clock, so that a result is the same on every machine.
"""

from collections.abc import Sequence

import numpy as np

from xytopo.core.parallel import Workers
from xytopo.core.spins import Spins
from xytopo.core.tables import Table
from xytopo.geometry.cost import affordable_paths
from xytopo.geometry.curves import PATH_NAMES
from xytopo.geometry.descriptors import descriptors
from xytopo.measures.chunk import Setup

#: The least and the most processor time for one ensemble; and that for a single frame.
LEAST_SECONDS, MOST_SECONDS, FRAME_SECONDS = 0.15, 7.5, 3.0
#: Between those, the time for each sample and for each of its sites.
_SAMPLE_SECONDS, _SITE_SECONDS = 5e-4, 3e-8


def evenly_spaced(samples: np.ndarray, most: int) -> np.ndarray:
    """At most so many of the samples, with the first and the last."""
    return samples[np.linspace(0, len(samples) - 1, min(most, len(samples))).round().astype(int)]


def measure_paths(
    spins: Spins, conditions: Sequence[np.ndarray], setup: Setup, workers: Workers
) -> tuple[np.ndarray, Table]:
    """Which of the conditions' samples were measured, ascending, and their two curves."""
    most, plaquette = setup.settings.diameter_samples, setup.settings.plaquette
    if most is not None:
        samples = np.concatenate([evenly_spaced(members, most) for members in conditions])
        if not len(samples):
            return samples, {}
        curves = descriptors(
            spins[samples], setup.thresholds, PATH_NAMES, plaquette, False, workers
        )
    else:
        samples = np.concatenate([np.sort(members) for members in conditions])
        n = len(samples)
        seconds = min(n * (_SAMPLE_SECONDS + _SITE_SECONDS * spins.n_sites), MOST_SECONDS)
        seconds = max(seconds, LEAST_SECONDS, FRAME_SECONDS / n)
        whole = spins if np.array_equal(samples, np.arange(len(spins))) else spins[samples]
        taken, curves = affordable_paths(whole, setup.thresholds, seconds, plaquette, workers)
        samples = samples[taken]
    order = np.argsort(samples)
    return samples[order], {name: curves[name][order].astype(np.float32) for name in PATH_NAMES}
