"""Families of so many columns that permuting them all would take too long.

Their z is that of the permutation test, and its tail follows from the cumulants that the
permutations would have.
"""

import math
from collections.abc import Iterable
from statistics import NormalDist

import numpy as np

from xytopo.statistics.columns import ROUNDING, Moments
from xytopo.statistics.permuted import Permuted, leftover_autocorrelation


def standardised(
    blocks: Iterable[np.ndarray], n: int, batch: float, tolerance: float
) -> tuple[Permuted, Moments]:
    """Compare the first ``n`` batches of (k, batches) blocks of columns with the others.

    Each entry is a mean of ``batch`` samples. The blocks are overwritten.
    """
    parts = zip(*(_statistics(block, n, batch) for block in blocks), strict=True)
    used, real, fake, error, spread, *rest = map(np.concatenate, parts)
    z, resolution, inflation, ratio, third, fourth, *noise = rest
    slack = tolerance * ratio / (resolution * inflation)
    columns = z[:, None], slack, resolution, inflation, ratio, np.column_stack(noise)
    return Permuted(used, *columns, np.stack([third, fourth])), Moments(real, fake, error, spread)


def normal_score(z: np.ndarray, cumulants: np.ndarray) -> np.ndarray:
    """z on the scale of a normal variable, given its third and fourth cumulant.

    A column of rare events has a longer tail. It is taken to be that of a Poisson count whose
    steps are as large as either cumulant asks for (Bennett's bound).
    """
    step = np.maximum(np.sign(z) * cumulants[0], np.sqrt(cumulants[1].clip(min=0)))
    reach = np.maximum(step * np.abs(z), 1e-4).astype(float)
    return z * np.sqrt(2 * ((1 + reach) * np.log1p(reach) - reach)) / reach


def exceeded_square(columns: int, chance: float) -> float:
    """The z² that any of so many normal columns exceeds with at most this chance."""
    return NormalDist().inv_cdf(chance / (2 * max(columns, 1))) ** 2


def _statistics(block: np.ndarray, n: int, batch: float) -> tuple[np.ndarray, ...]:
    total = block.shape[1]
    m, centre = total - n, block.mean(axis=1)
    block -= centre[:, None]
    sides = block[:, :n], block[:, n:]
    means = [side.mean(axis=1) for side in sides]
    squares = [np.einsum("ij,ij->i", side, side) for side in sides]
    scale = np.sqrt((squares[0] + squares[1]) / (total - 1))
    with np.errstate(invalid="ignore", divide="ignore"):  # one batch has no variance
        variances = [
            np.maximum(square - size * mean**2, 0) / (size - 1)
            for square, mean, size in zip(squares, means, (n, m), strict=True)
        ]
    used = scale > ROUNDING * np.maximum(1, np.abs(centre))
    error, spread = np.sqrt(variances[0] / n + variances[1] / m), np.sqrt(variances[0] * batch)

    block = block if used.all() else block[used]
    block /= scale[used, None]
    unit = math.sqrt(1 / n + 1 / m)
    inflation = leftover_autocorrelation(block[:, :n].T, block[:, n:].T)
    z = (means[1] - means[0])[used] / (scale[used] * unit * inflation)
    ratio = np.fmax(np.sqrt(variances[0][used]) / scale[used], 0.25)
    firsts = zip((0, n), means, (n, m), strict=True)
    noise = [(block[:, i] - mean[used] / scale[used]) / size for i, mean, size in firsts]
    resolution = np.full(len(z), unit / math.sqrt(batch))
    tested = z, resolution, inflation, ratio, *_cumulants(block, m / total), *noise
    return used, centre + means[0], centre + means[1], error, spread, *tested


def _cumulants(standard: np.ndarray, share: float) -> tuple[np.ndarray, np.ndarray]:
    """Of z, when this share of each row's standardised values is chosen at random."""
    count, variance = standard.shape[1], share * (1 - share)
    if share == 0.5:  # z is symmetric, and its tails are lighter than normal
        return np.zeros(len(standard)), np.zeros(len(standard))
    square = standard**2
    skewness = np.einsum("ij,ij->i", square, standard) / count
    excess = np.einsum("ij,ij->i", square, square) / count - 3
    third = (1 - 2 * share) * skewness / math.sqrt(count * variance)
    return third, ((1 / variance - 6) * excess - 6) / count
