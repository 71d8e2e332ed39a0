"""Columns whose means stand for a curve, a variance or a distribution."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

#: A curve is tested in at most this many ranges, which are narrowest at its start.
BINS = 40
#: Values of order 1 that vary less than this vary by rounding alone.
ROUNDING = 1e-6
#: From this many samples on, deviations from their own mean are as good as independent.
_MANY = 100


@dataclass(frozen=True, eq=False)
class Moments:
    """For each of k columns: both means, the error of their difference, and the real spread."""

    real: np.ndarray
    fake: np.ndarray
    error: np.ndarray
    spread: np.ndarray

    @classmethod
    def of(cls, real: np.ndarray, fake: np.ndarray) -> "Moments":
        """From (n, k) and (m, k) values."""
        (mean, spread), (fake_mean, fake_spread) = mean_and_spread(real), mean_and_spread(fake)
        error = np.sqrt(spread**2 / len(real) + fake_spread**2 / len(fake))
        return cls(mean, fake_mean, error, spread)

    def of_columns(self, columns: np.ndarray) -> "Moments":
        """Some columns alone."""
        return Moments(*(values[columns] for values in vars(self).values()))


def binned(values: np.ndarray) -> np.ndarray:
    """(n,) or (n, k) values as (n, ranges) means."""
    values = values.reshape(len(values), -1)
    starts = _bin_starts(values.shape[1])
    sums = np.add.reduceat(values, starts, axis=1, dtype=np.result_type(values, np.float32))
    sums /= np.diff(starts, append=values.shape[1])
    return sums


def bin_bounds(axis: np.ndarray) -> np.ndarray:
    """(ranges, 2): the first and last place of each range."""
    starts = _bin_starts(len(axis))
    return np.column_stack([axis[starts], axis[np.append(starts[1:], len(axis)) - 1]])


def steady(values: np.ndarray) -> np.ndarray:
    """The values, with columns that vary by rounding alone made constant."""
    return np.where(np.ptp(values, axis=0) < ROUNDING, values[0], values)


def variance_terms(values: np.ndarray, fewest: int) -> np.ndarray:
    """Nearly independent terms whose mean is the variance of (n, 1) values.

    ``fewest`` is the size of the smaller of two samples that are to be compared.
    """
    n, values = len(values), values - values[0]
    if fewest >= _MANY:
        return (values - values.mean()) ** 2 * n / (n - 1)
    # Helmert's n − 1 contrasts: each sample against the mean of those before it.
    before = np.arange(1, n)[:, None]
    return (values[1:] - values.cumsum(axis=0)[:-1] / before) ** 2 * before / (before + 1)


def below_quantiles(values: np.ndarray, quantiles: np.ndarray, margin: float) -> np.ndarray:
    """Whether each of (n, 1) values is below each quantile. Ties within ``margin`` agree."""
    levels = np.sort(values[:, 0])[(quantiles * len(values)).astype(int)]
    return (values <= levels + margin).astype(np.float32)


def residual_z(values: Sequence[np.ndarray], given: Sequence[np.ndarray]) -> np.ndarray:
    """(k,) z of two sides' (n, k) values, less what (n, 1) ``given`` values explain within each."""
    y, x = (np.concatenate([side - side.mean(axis=0) for side in each]) for each in (values, given))
    slopes = (x * y).sum(axis=0) / max(np.sum(x**2), 1e-300)
    rest = Moments.of(*(side - slopes * cause for side, cause in zip(values, given, strict=True)))
    return np.divide(
        rest.fake - rest.real, rest.error, out=np.zeros(len(slopes)), where=rest.error > 0
    )


def mean_and_spread(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Over the first axis. The standard deviation is NaN for one sample, and 0 for equal ones."""
    deviations = np.subtract(values, values[0], dtype=float)
    shift = deviations.mean(axis=0)
    deviations -= shift
    variance = np.einsum("ij,ij->j", deviations, deviations) / (len(values) - 1 or np.nan)
    return values[0] + shift, np.sqrt(variance)


def _bin_starts(length: int) -> np.ndarray:
    """Where each range begins. Cold ensembles live at the lowest thresholds."""
    if length <= BINS:
        return np.arange(length)
    return np.unique((length * np.linspace(0, 1, BINS, endpoint=False) ** 1.5).astype(int))
