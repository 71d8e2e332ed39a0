"""The paper's agreement scores (Eqs. 24 and 25), and what exact samples would score."""

import numpy as np
from numpy.typing import ArrayLike

from xytopo.core.errors import InputError

#: Values that are sorted at a time, which bounds the memory.
_BATCH_VALUES = 2**20


def wasserstein_agreement(real: ArrayLike, fake: ArrayLike) -> float:
    """Eq. 25: 1 − W1 / (the range of both samples together), and 1 where that range is 0.

    Parameters
    ----------
    real, fake : (n,) and (m,), or (n, k) and (m, k)
        One value or one curve for each sample. Curves are scored at each of their k thresholds,
        and the scores are averaged.

    Examples
    --------
    >>> wasserstein_agreement([0, 1, 2, 3], [1, 2, 3, 4])
    0.75
    """
    real, fake = _numbers(real, "real"), _numbers(fake, "fake")
    if real.shape[1:] != fake.shape[1:]:
        raise InputError(
            f"real and fake may differ in their first axis only, not {real.shape} and {fake.shape}"
        )
    return wasserstein_scores(real.reshape(len(real), -1), fake.reshape(len(fake), -1))[0]


def rmse_agreement(real: ArrayLike, fake: ArrayLike) -> float:
    """Eq. 24: 1 − RMSE / (the range of the real values), and NaN where that range is 0.

    Parameters
    ----------
    real, fake : (k,)
        An observable at k pair distances and one temperature.

    Examples
    --------
    >>> rmse_agreement([0, 2, 4], [1, 3, 5])
    0.75
    """
    real, fake = _numbers(real, "real").astype(float), _numbers(fake, "fake").astype(float)
    if real.shape != fake.shape:
        raise InputError(f"real and fake must have one shape, not {real.shape} and {fake.shape}")
    span = np.ptp(real)
    return float(1 - np.sqrt(np.mean((real - fake) ** 2)) / span) if span > 0 else np.nan


def wasserstein_scores(real: np.ndarray, fake: np.ndarray) -> tuple[float, float]:
    """Eq. 25 for (n, k) and (m, k) values, and its mean if both came from ``real``'s ensemble."""
    n, m = len(real), len(fake)
    # W1 is the area between the two quantile functions, which step at multiples of 1/n and 1/m.
    steps = np.union1d(np.arange(n) * m, np.arange(m) * n)
    widths = np.diff(steps, append=n * m) / (n * m)
    # It is also the area between the two distribution functions, which for exact samples differ
    # by binomial noise. E|x| of a normal x is √(2/π) standard deviations.
    below = np.arange(1, n) / n
    noise = np.sqrt(2 / np.pi * below * (1 - below) * (1 / n + 1 / m))
    # n samples miss some of the tails, and n + m span a wider range. Both as for normal values.
    noise *= (1 + 3 / n) * (np.log(n) / np.log(n + m)) ** 0.6

    varying = np.flatnonzero(
        np.minimum(real.min(0), fake.min(0)) < np.maximum(real.max(0), fake.max(0))
    )
    loss = exact_loss = 0.0
    batch = max(1, _BATCH_VALUES // (n + m))
    for start in range(0, len(varying), batch):
        columns = varying[start : start + batch]
        a, b = (np.sort(side.T[columns]).astype(float, copy=False) for side in (real, fake))
        span = np.maximum(a[:, -1], b[:, -1]) - np.minimum(a[:, 0], b[:, 0])
        gaps = a - b if n == m else a[:, steps // m] - b[:, steps // n]
        loss += np.sum(np.abs(gaps, out=gaps) @ widths / span)
        real_span = a[:, -1] - a[:, 0]
        exact_loss += np.sum(np.diff(a) @ noise / np.where(real_span > 0, real_span, 1))
    k = real.shape[1]
    return float(1 - loss / k), float(1 - exact_loss / k) if n > 1 else np.nan


def _numbers(values: ArrayLike, name: str) -> np.ndarray:
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError(f"{name} must be an array, with rows of equal length") from error
    if array.dtype.kind not in "biuf" or array.ndim == 0 or array.size == 0:
        raise InputError(f"{name} must be an array of real numbers, with at least one in it")
    if not np.isfinite(array).all():
        raise InputError(f"{name} holds NaN or infinity: leave those values out")
    return array
