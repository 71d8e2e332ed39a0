"""What the diameter and radius curves cost, and how to keep them within a budget.

Nothing here reads a clock, so that a result is the same on every machine.
"""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from xytopo.core.parallel import Workers, chunks, run
from xytopo.core.spins import Spins
from xytopo.geometry.curves import PATH_NAMES, Curves
from xytopo.geometry.descriptors import path_weight, rising_thresholds
from xytopo.geometry.measures import Measures, path_seconds
from xytopo.topology.filtration import PlaquetteRule, filter_chunk

__all__ = ["affordable_paths", "path_seconds"]

#: The kernels count their work in visits of a search to a site. One core makes about so many.
VISITS_PER_SECOND = 2e8
#: Few lattices take less than their estimate over this. Beyond, no sample is even begun.
_EASIEST = 5


def affordable_paths(
    spins: Spins,
    thresholds: np.ndarray,
    seconds: float,
    plaquette: PlaquetteRule = "corners",
    workers: Workers = None,
) -> tuple[np.ndarray, Curves]:
    """The exact ``diameter`` and ``radius`` curves of as many samples as fit into a budget.

    The searches count their steps, and stop after as many as take about ``seconds`` on one core.
    That holds for any shape, mask and spins.

    Returns
    -------
    samples : (k,) int
        Those that were measured, in rising order and spread over the ensemble. There may be none.
    curves : Curves
        A row for each of them.

    Examples
    --------
    >>> spins = Spins(np.zeros((1000, 8, 8)))
    >>> [len(affordable_paths(spins, np.ones(1), seconds)[0]) for seconds in (0, 10)]
    [0, 1000]
    """
    n_sites = spins.lattice[0] * spins.lattice[1]
    side = math.isqrt(n_sites)
    hopeless = path_seconds((side, side), len(thresholds)) > _EASIEST * seconds
    left = 0.0 if hopeless else seconds * VISITS_PER_SECOND
    # Each sample is visited once at least, so no more than these can be taken.
    order = _spread(len(spins))[: int(min(len(spins), left / n_sites))]
    rising, place = rising_thresholds(thresholds, spins.max_distance)

    def tasks() -> Iterator[tuple[Spins, float]]:
        for part in chunks(len(order), max(path_weight(n_sites), len(thresholds))):
            yield spins[order[part]], left

    parts = [np.empty((2, 0, len(rising)))]
    for curves, work in run(partial(_measure, rising, plaquette), tasks(), workers):
        parts.append(curves[:, np.cumsum(work) <= left])
        if (left := left - work.sum()) < 0:
            break
    taken = np.concatenate(parts, axis=1)
    samples = order[: taken.shape[1]]
    taken = taken[:, np.argsort(samples)][..., place] * (thresholds >= 0)
    return np.sort(samples), Curves(thresholds, dict(zip(PATH_NAMES, taken, strict=True)))


def _spread(n: int) -> np.ndarray:
    """An order of ``n`` samples whose first few, however many, cover them all evenly."""
    golden = (5**0.5 - 1) / 2
    return np.argsort(np.argsort(np.arange(n) * golden % 1))


def _measure(
    thresholds: np.ndarray, plaquette: PlaquetteRule, task: tuple[Spins, float]
) -> tuple[np.ndarray, np.ndarray]:
    spins, limit = task
    measures = Measures(filter_chunk(spins, plaquette), thresholds, False, limit)
    return np.stack([measures.diameter, measures.radius]), measures.path_work
