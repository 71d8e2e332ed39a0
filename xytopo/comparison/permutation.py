"""One permutation test over all measures and conditions.

A measure is a family of columns, with a value for each independent sample. Each column gives a
z: the difference of its two means, in units of its scatter when the samples are dealt to the two
sides at random. A family counts with its largest \\|z\\|, turned into a *surprise* (about −ln p)
so that one scalar and 150 pixels stand on one scale. The test statistic is the largest surprise
of all, and its permutation distribution adjusts every p-value (Westfall and Young's max-T).
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

#: Columns by measure: (samples, k).
Columns = Mapping[str, np.ndarray]
#: One number for all columns, or one for each.
Columnwise = float | np.ndarray

#: How far a true z must lie above the critical one to be found nine times out of ten.
POWER_MARGIN = 1.2816

#: The shares of permutations at which a family's tail is anchored, and then probed.
_TAIL = np.array([0.1, 0.03, 0.01, 0.004])
#: The shortest series whose own lag-1 autocorrelation is worth correcting for.
_LONG_SERIES = 20
#: Samples a side that serve to find out whether conditions share their noise.
_LEADING = 64
#: Entries of a dealing matrix at a time.
_BATCH_ENTRIES = 2**23


@dataclass(frozen=True, eq=False)
class Evidence:
    """What the columns of one measure show, under one condition or under all together.

    Attributes
    ----------
    z : (k,)
        Generated minus real, in standard errors; 0 for a constant column.
    excess : (k,)
        How far \\|z\\| lies beyond the tolerance.
    resolution : (k,)
        One standard error, in standard deviations of single samples; NaN for a constant column.
    inflation : (k,)
        The factor in it for samples that are not quite independent.
    offset, scale : float
        The surprise of a z is (z² − offset) / scale.
    """

    z: np.ndarray
    excess: np.ndarray
    resolution: np.ndarray
    inflation: np.ndarray
    offset: float
    scale: float

    @property
    def strongest(self) -> int:
        """The column with the best evidence."""
        return int(np.argmax(self.excess if self.excess.any() else np.abs(self.z)))

    @property
    def surprise(self) -> np.ndarray:
        """(k,)"""
        return _surprise(self.excess**2, self.offset, self.scale)


class PermutationTest:
    """Takes one condition after the other, and keeps only the evidence.

    Parameters
    ----------
    weights : mapping of str to float
        Each measure's share of alpha, 1 where it is not named.
    tolerance : float
        In standard deviations of the real ensemble.
    permutations : int

    Attributes
    ----------
    evidence : list of mappings of str to Evidence
        For each condition.
    common : mapping of str to Evidence
        For a shift that several conditions share; there after `finish`.
    """

    def __init__(
        self,
        weights: Mapping[str, float],
        tolerance: float,
        permutations: int,
        rng: np.random.Generator,
    ) -> None:
        self.weights, self.tolerance, self.rng = weights, tolerance, rng
        self.permutations = permutations
        self.evidence: list[dict[str, Evidence]] = []
        self.common: dict[str, Evidence] = {}
        self._sums: dict[str, _CommonShift] = defaultdict(_CommonShift)
        # The largest surprise so far in each dealing. The first is the one that was observed.
        self._largest = np.full(permutations + 1, -np.inf)

    def add(self, real: Columns, fake: Columns) -> None:
        """Add a condition."""
        by_size = defaultdict(list)  # a costly measure may have been taken on fewer samples
        for name in real:
            by_size[len(real[name]), len(fake[name])].append(name)
        found = {}
        for (n, m), names in by_size.items():
            pooled, varying, real_spread = _standardise([(real[k], fake[k]) for k in names])
            resolution = np.sqrt(1 / n + 1 / m)
            z = _deal(pooled, m, len(self._largest), self.rng)
            leftover = _leftover_autocorrelation(pooled[:n], pooled[n:])
            z[:, 0] /= leftover
            slack = self.tolerance * real_spread / (resolution * leftover)
            noise = _leading_noise(pooled[:n], pooled[n:])
            stop = 0
            for name, used in zip(names, varying, strict=True):
                part = slice(stop, stop := stop + int(used.sum()))
                weight = self.weights.get(name, 1)
                found[name] = self._weigh(
                    z[part], slack[part], resolution, leftover[part], used, weight
                )
                self._sums[name].add(z[part], slack[part], noise[part], used, 1 / resolution)
        self.evidence.append({name: found[name] for name in real})

    def finish(self) -> None:
        """Add the tests for common shifts, which get as much of alpha as all single conditions."""
        for name, shift in self._sums.items():
            if shift.conditions > 1:
                weight = self.weights.get(name, 1) * shift.conditions
                self.common[name] = self._weigh(*shift.total(), weight)
        self._largest[1:].sort()

    @property
    def p_value(self) -> float:
        """For all measures and conditions together."""
        return float(self._adjust(self._largest[0]))

    def adjusted(self, evidence: Evidence) -> np.ndarray:
        """(k,) p-values, adjusted for everything that was tested."""
        return self._adjust(evidence.surprise)

    def detectable(self, evidence: Evidence, alpha: float) -> float:
        """The difference, in standard deviations, that is found nine times out of ten."""
        critical = self._largest[-int(alpha * len(self._largest))]
        z = np.sqrt(max(0, evidence.offset + evidence.scale * critical))
        return float(self.tolerance + (z + POWER_MARGIN) * evidence.resolution[evidence.strongest])

    def _adjust(self, surprise: np.ndarray) -> np.ndarray:
        # A dealing that equals the observed one must tie with it, rounding or not.
        smaller = np.searchsorted(self._largest[1:], surprise - 1e-3)
        return (len(self._largest) - smaller) / len(self._largest)

    def _weigh(
        self,
        z: np.ndarray,
        slack: np.ndarray,
        ideal: Columnwise,
        factor: Columnwise,
        used: np.ndarray,
        weight: float,
    ) -> Evidence:
        """Fit the tail of a family's largest z², from z (columns in use, dealings)."""
        observed, excess = np.zeros((2, len(used)))
        resolution, inflation = np.full(len(used), np.nan), np.ones(len(used))
        observed[used], resolution[used], inflation[used] = z[:, 0], ideal * factor, factor
        excess[used] = np.maximum(np.abs(z[:, 0]) - slack, 0)
        largest = np.abs(z).max(axis=0, initial=0).astype(float) ** 2
        # The fit treats all dealings alike, so the test is exact however poor the fit is. The
        # tail of a normal z² falls as exp(−z²/2), and that of rare events more slowly.
        ranks = np.ceil(_TAIL * len(largest)).astype(int).clip(min=2)
        anchor, *probes = np.sort(largest)[-ranks]
        scale = max(2.0, np.max((probes - anchor) / np.log(_TAIL[0] / _TAIL[1:])))
        offset = anchor - scale * np.log(weight)
        largest[0] = excess.max() ** 2
        np.maximum(self._largest, _surprise(largest, offset, scale), out=self._largest)
        return Evidence(observed, excess, resolution, inflation, offset, scale)


class _CommonShift:
    """The sum of one measure's z over the conditions, each weighted by its precision."""

    def __init__(self) -> None:
        self.conditions = 0

    def add(
        self, z: np.ndarray, slack: np.ndarray, noise: np.ndarray, used: np.ndarray, weight: float
    ) -> None:
        if not self.conditions:
            self.z = np.zeros((len(used), z.shape[1]), np.float32)
            self.noise = np.zeros((len(used), noise.shape[1]))
            self.slack, self.precision = np.zeros((2, len(used)))
            self.independent_noise = 0.0
        self.conditions += 1
        self.z[used] += np.float32(weight) * z
        self.slack[used] += weight * slack
        self.precision[used] += weight**2
        self.noise[used] += weight**2 * noise
        self.independent_noise += weight**4 * np.sum(noise**2)

    def total(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, float, np.ndarray]:
        """z, slack, resolution, its inflation, and the columns in use."""
        used = self.precision > 0
        norm = np.sqrt(self.precision[used])
        z = self.z[used] / norm[:, None]
        # Conditions that were made with one seed, or by cooling one run, err in the same way.
        shared = np.sqrt(max(1, np.sum(self.noise**2) / (self.independent_noise or 1)))
        z[:, 0] /= shared
        return z, self.slack[used] / (norm * shared), 1 / norm, shared, used


def _surprise(squares: np.ndarray, offset: float, scale: float) -> np.ndarray:
    return np.where(squares > 0, (squares - offset) / scale, -np.inf)


def _standardise(
    families: list[tuple[np.ndarray, np.ndarray]],
) -> tuple[np.ndarray, list[np.ndarray], np.ndarray]:
    """Pool the columns that vary, real above generated, with mean 0 and variance 1.

    Also returns which columns vary, and the standard deviations of their real part. An event
    that n real samples never show may still have a rate of 3/n, which sets a floor under these.
    """
    varying = [(a != a[0]).any(axis=0) | (b != a[0]).any(axis=0) for a, b in families]
    n, m = map(len, families[0])
    pooled = np.empty((n + m, sum(used.sum() for used in varying)), np.float32, order="F")
    real_spread = np.empty(pooled.shape[1])
    stop = 0
    for (real, fake), used in zip(families, varying, strict=True):
        part = slice(stop, stop := stop + int(used.sum()))
        both = np.concatenate([real.T[used], fake.T[used]], axis=1, dtype=float)
        both -= both.mean(axis=1, keepdims=True)
        both /= np.sqrt(np.einsum("ij,ij->i", both, both) / (n + m - 1))[:, None]
        pooled.T[part] = both
        unseen = np.ptp(both[:, n:], axis=1) * np.sqrt(min(3 / n, 1 / 16))
        real_spread[part] = np.maximum(both[:, :n].std(axis=1, ddof=min(1, n - 1)), unseen)
    return pooled, varying, real_spread


def _deal(pooled: np.ndarray, m: int, dealings: int, rng: np.random.Generator) -> np.ndarray:
    """z (columns, dealings), for ``m`` random rows as the generated side; first for the last m."""
    total = len(pooled)
    sums = np.empty((pooled.shape[1], dealings), np.float32)
    batch = max(1, _BATCH_ENTRIES // total)
    for start in range(0, dealings, batch):
        # Taking the m smallest of random keys is several times quicker than shuffling.
        shape = (min(batch, dealings - start), total + total % 2)
        keys = rng.bit_generator.random_raw(shape[0] * shape[1] // 2).view(np.uint32)
        keys = keys.reshape(shape)[:, :total]
        chosen = keys <= np.partition(keys, m - 1, axis=1)[:, m - 1 : m]
        if start == 0:
            chosen[0] = np.arange(total) >= total - m
        sums[:, start : start + batch] = pooled.T @ chosen.astype(np.float32).T
    return sums * np.float32(np.sqrt(1 / m + 1 / (total - m)))


def _leftover_autocorrelation(real: np.ndarray, fake: np.ndarray) -> np.ndarray:
    """The factor on each column's error for the little autocorrelation that thinning lets pass."""
    variance = np.zeros(real.shape[1])
    for side in real, fake:
        n, lag_one = len(side), np.zeros(side.shape[1])
        if n >= _LONG_SERIES:
            mean_square = side.mean(axis=0) ** 2
            spread = np.einsum("ij,ij->j", side, side) / n - mean_square
            lagged = np.einsum("ij,ij->j", side[1:], side[:-1]) / (n - 1) - mean_square
            np.divide(lagged, spread, out=lag_one, where=spread > 1e-3)
        lag_one = lag_one.clip(-0.5, 0.8)
        variance += (1 + lag_one) / (1 - lag_one) / n
    return np.sqrt(np.maximum(1, variance / (1 / len(real) + 1 / len(fake))))


def _leading_noise(real: np.ndarray, fake: np.ndarray) -> np.ndarray:
    """(columns, 2 × leading): what the first samples of each side add to the error of its mean."""
    noise = np.zeros((real.shape[1], 2, _LEADING))
    for position, side in enumerate((real, fake)):
        leading = side[:_LEADING]
        noise[:, position, : len(leading)] = (leading - leading.mean(axis=0)).T / len(side)
    return noise.reshape(len(noise), 2 * _LEADING)
