"""One number for how far apart two ensembles are, which does not drift with their size."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from xytopo.statistics.wide import exceeded_square

#: Groups of samples that the jackknife leaves out in turn.
_GROUPS = 20
_FEWEST = 10
_PEAK_CHANCE = 1e-3


class Peak(NamedTuple):
    """The strongest of a family's ``columns``, with the spread of single samples."""

    weight: float
    columns: int
    difference: float
    error: float
    spread: float


def squared_distance(
    families: Sequence[tuple[np.ndarray, np.ndarray]],
    weights: Sequence[float],
    peaks: Sequence[Peak] = (),
) -> tuple[float, float]:
    """The mean squared difference of the columns' means, in variances, and the variance of that.

    Each difference loses what noise adds to its square, and is divided by the variance of an even
    mixture of both sides. So it is 0 on average for equal ensembles, and at most 4. Columns count
    alike within a family, and families by their weights.

    Parameters
    ----------
    families : pairs of (n, k) and (m, k) arrays
        Of independent samples. A family with fewer than 10 on a side is left out, and if all are,
        the result is NaN.
    peaks : sequence of Peak
        Families that count with their strongest column alone, since one place is lost among all.

    Examples
    --------
    >>> real, fake = np.random.default_rng(0).normal(size=(2, 10000, 3))
    >>> round(squared_distance([(real, fake + 2)], [1])[0], 1)
    2.0
    """
    used = [i for i, sides in enumerate(families) if min(map(len, sides)) >= _FEWEST]
    if not used:
        return np.nan, np.nan
    each = [_jackknifed(*families[i]) for i in used]
    value, *without = np.average(each, axis=0, weights=[weights[i] for i in used])
    total = sum(weights[i] for i in used)
    terms = [(total * value, total**2 * (_GROUPS - 1) * np.var(without)), *map(_of_peak, peaks)]
    total += sum(peak.weight for peak in peaks)
    summed, variance = np.sum(terms, axis=0)
    return float(summed / total), float(variance / total**2)


def _of_peak(peak: Peak) -> tuple[float, float]:
    """Less what the largest of so many columns seldom exceeds by chance. Weighted; its variance."""
    excess = peak.difference**2 - exceeded_square(peak.columns, _PEAK_CHANCE) * peak.error**2
    if not excess > 0:
        return 0.0, 0.0
    scale = peak.weight / (peak.spread**2 + peak.difference**2 / 4)
    return scale * excess, (2 * scale * peak.difference * peak.error) ** 2


def _jackknifed(real: np.ndarray, fake: np.ndarray) -> np.ndarray:
    """One family's distance, and then that without each group."""
    (n, ours, our_variance), (m, theirs, their_variance) = (
        _moments(side, real[0]) for side in (real, fake)
    )
    square = (theirs - ours) ** 2
    noise = our_variance / (n - 1) + their_variance / (m - 1)
    scale = (our_variance + their_variance) / 2 + square / 4
    varies = scale > 1e-12 * scale.max(axis=0)  # without a group, a column may be constant
    return np.divide(square - noise, scale, out=np.zeros_like(scale), where=varies).mean(axis=1)


def _moments(side: np.ndarray, origin: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The count, and the columns' means and variances: of all rows, then without each group."""
    values = np.subtract(side, origin, dtype=float)
    group = np.arange(len(values)) * _GROUPS // len(values)
    kept = (group != np.arange(-1, _GROUPS)[:, None]).astype(float)
    count = kept.sum(axis=1, keepdims=True)
    mean = kept @ values / count
    return count, mean, np.maximum(kept @ np.square(values, out=values) / count - mean**2, 0)
