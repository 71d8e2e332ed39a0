"""Random permutations of one condition's samples between the two sides.

Each column gives a z: the difference of its two means, in units of its scatter over them all.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from xytopo.core.parallel import chunks
from xytopo.statistics.autocorrelation import lag_one, time_of

#: The real and the generated columns of one measure: (n, k) and (m, k).
Family = tuple[np.ndarray, np.ndarray]

#: The shortest series whose own lag-1 autocorrelation is worth correcting for.
_LONG_SERIES = 20
#: Samples a side that serve to find out whether conditions share their noise.
_LEADING = 64
#: Entries of a temporary array, which bounds the memory.
_BATCH_ENTRIES = 2**23


@dataclass(frozen=True, eq=False)
class Permuted:
    """The u columns of a measure that vary, out of k.

    Attributes
    ----------
    used : (k,) bool
    z : (u, permutations)
        Generated minus real, in standard errors. The first permutation is the observed one.
    slack : (u,)
        The tolerance, in standard errors.
    resolution : (u,)
        One standard error of independent samples, in standard deviations of both sides together.
    inflation : (u,)
        The factor on that for samples that are not quite independent. The observed z has it.
    spread : (u,)
        The standard deviation of the real samples in that of all; 1 where they show none.
    noise : (u, ...)
        What each of the first samples adds to the error of the difference.
    cumulants : (2, u) or None
        The third and fourth of z, in place of permutations: see `xytopo.statistics.wide`.
    """

    used: np.ndarray
    z: np.ndarray
    slack: np.ndarray
    resolution: np.ndarray
    inflation: np.ndarray
    spread: np.ndarray
    noise: np.ndarray
    cumulants: np.ndarray | None = None


def permute(
    families: Sequence[Family], permutations: int, tolerance: float, rng: np.random.Generator
) -> Iterator[Permuted]:
    """Permute measures of the same samples, all in the same way."""
    n, m = map(len, families[0])
    varying = [(a != a[0]).any(axis=0) | (b != a[0]).any(axis=0) for a, b in families]
    pooled, real_spread = _standardise(families, varying)
    resolution = np.full(pooled.shape[1], np.sqrt(1 / n + 1 / m))
    inflation = leftover_autocorrelation(pooled[:n], pooled[n:])
    z = _random_differences(pooled, m, permutations, rng)
    z[:, 0] /= inflation
    slack = tolerance * real_spread / (resolution * inflation)
    noise = _leading_noise(pooled[:n], pooled[n:])
    columns = z, slack, resolution, inflation, np.where(real_spread > 0, real_spread, 1), noise
    stop = 0
    for used in varying:
        part = slice(stop, stop := stop + int(used.sum()))
        yield Permuted(used, *(values[part] for values in columns))


class CommonShift:
    """The sum of one measure's z over the conditions, each weighted by its precision."""

    def __init__(self, first: Permuted) -> None:
        columns = len(first.used)
        self.z = np.zeros((columns, first.z.shape[1]), np.float32)
        self.noise = np.zeros((columns, first.noise.shape[1]))
        self.slack, self.precision, self.variance = np.zeros((3, columns))
        self.cumulants = None if first.cumulants is None else np.zeros((2, columns))
        self.independent_noise = 0.0
        self.conditions = 0

    def add(self, permuted: Permuted, factor: float = 1) -> None:
        """Add a condition, with a ``factor`` on its weight."""
        used: slice | np.ndarray = slice(None) if permuted.used.all() else permuted.used
        weight = factor / permuted.resolution
        noise = (weight / permuted.resolution)[:, None] * permuted.noise
        self.conditions += 1
        self.z[used] += weight[:, None].astype(np.float32) * permuted.z
        self.slack[used] += np.abs(weight) * permuted.slack
        self.precision[used] += weight**2
        self.variance[used] += (weight * permuted.spread) ** 2
        self.noise[used] += noise
        self.independent_noise += np.sum(noise**2)
        if self.cumulants is not None:
            square = weight * weight
            self.cumulants[:, used] += square * np.stack([weight, square]) * permuted.cumulants

    def total(self) -> Permuted:
        """All conditions as if they were one."""
        used = self.precision > 0
        norm = np.sqrt(self.precision[used])
        z = self.z[used] / norm[:, None]
        # Conditions that were made with one seed, or by cooling one run, err in the same way.
        shared = np.sqrt(max(1, np.sum(self.noise**2) / (self.independent_noise or 1)))
        z[:, 0] /= shared
        slack = self.slack[used] / (norm * shared)
        inflation, spread = np.full(len(norm), shared), np.sqrt(self.variance[used]) / norm
        cumulants = self.cumulants
        if cumulants is not None:
            cumulants = cumulants[:, used] / np.stack([norm**3, norm**4])
        return Permuted(used, z, slack, 1 / norm, inflation, spread, self.noise[used], cumulants)


def _standardise(
    families: Sequence[Family], varying: Sequence[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Pool the columns that vary, real above generated, with mean 0 and variance 1.

    Also returns the standard deviations of their real part. An event that n real samples never
    show may still have a rate of 3/n, which sets a floor under these.
    """
    n, m = map(len, families[0])
    pooled = np.empty((n + m, sum(used.sum() for used in varying)), np.float32, order="F")
    real_spread = np.empty(pooled.shape[1])
    stop = 0
    for (real, fake), used in zip(families, map(np.flatnonzero, varying), strict=True):
        for batch in chunks(len(used), n + m, _BATCH_ENTRIES):
            columns = used[batch]
            part = slice(stop, stop := stop + len(columns))
            both = np.concatenate([real.T[columns], fake.T[columns]], axis=1, dtype=float)
            both -= both.mean(axis=1, keepdims=True)
            both /= np.sqrt(np.einsum("ij,ij->i", both, both) / (n + m - 1))[:, None]
            pooled.T[part] = both
            seen, other = np.ptp(both[:, :n], axis=1), np.ptp(both[:, n:], axis=1)
            event = np.where(seen > 0, np.minimum(seen, other), other)
            unseen = event * np.sqrt(min(3 / n, 1 / 16))
            real_spread[part] = np.maximum(
                both[:, :n].std(axis=1, ddof=min(1, n - 1)) * (seen > 0), unseen
            )
    return pooled, real_spread


def _random_differences(
    pooled: np.ndarray, m: int, permutations: int, rng: np.random.Generator
) -> np.ndarray:
    """z (columns, permutations), with ``m`` rows as the generated side: first the last m."""
    total = len(pooled)
    sums = np.empty((pooled.shape[1], permutations), np.float32)
    for batch in chunks(permutations, total, _BATCH_ENTRIES):
        # Taking the m smallest of random keys is several times quicker than shuffling.
        shape = (batch.stop - batch.start, total + total % 2)
        keys = rng.bit_generator.random_raw(shape[0] * shape[1] // 2).view(np.uint32)
        keys = keys.reshape(shape)[:, :total]
        chosen = keys <= np.partition(keys, m - 1, axis=1)[:, m - 1 : m]
        if batch.start == 0:
            chosen[0] = np.arange(total) >= total - m
        sums[:, batch] = pooled.T @ chosen.astype(np.float32).T
    return sums * np.float32(np.sqrt(1 / m + 1 / (total - m)))


def leftover_autocorrelation(real: np.ndarray, fake: np.ndarray) -> np.ndarray:
    """The factor on each column's error for the little autocorrelation that thinning lets pass."""
    variance = np.zeros(real.shape[1])
    for side in real, fake:
        time = time_of(lag_one(side).clip(-0.5, 0.8)) if len(side) >= _LONG_SERIES else 1
        variance += time / len(side)
    return np.sqrt(np.maximum(1, variance / (1 / len(real) + 1 / len(fake))))


def _leading_noise(real: np.ndarray, fake: np.ndarray) -> np.ndarray:
    """(columns, 2 × leading): what the first samples of each side add to the error of its mean."""
    noise = np.zeros((real.shape[1], 2, _LEADING))
    for position, side in enumerate((real, fake)):
        leading = side[:_LEADING]
        noise[:, position, : len(leading)] = (leading - leading.mean(axis=0)).T / len(side)
    return noise.reshape(len(noise), 2 * _LEADING)
