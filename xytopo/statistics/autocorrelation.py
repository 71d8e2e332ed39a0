"""How many samples of a Markov chain count as one, and what that does to an error bar."""

from typing import Any

import numpy as np

#: Values that are transformed at a time, which bounds the memory.
_MOST_ENTRIES = 2**20


def integrated_time(series: np.ndarray, chain: np.ndarray | None = None) -> np.ndarray:
    """τ = 1 + 2 Σ ρ(t), so that ``n`` samples are worth ``n / τ`` independent ones.

    The sum stops by Geyer's initial monotone sequence rule (Stat. Sci. 7, 473, 1992), and τ is
    never below 1. Deviations are taken from the mean of all chains, so chains that disagree
    raise τ.

    Parameters
    ----------
    series : (n,) or (n, k)
    chain : (n,), optional
        The chain of each sample. By default all are from one chain, in order.

    Returns
    -------
    () or (k,) array
    """
    if series.ndim == 2 and series.shape[1] > 1 and series.size > _MOST_ENTRIES:
        halves = np.array_split(series, 2, axis=1)
        return np.concatenate([integrated_time(half, chain) for half in halves])
    covariance = autocovariance(series - series.mean(axis=0), chain)
    pairs = np.minimum.accumulate(covariance[0::2] + covariance[1::2], axis=0).clip(min=0)
    variance = np.where(covariance[0] > 0, covariance[0], np.inf)
    return np.maximum(2 * pairs.sum(axis=0) / variance - 1, 1.0)


def standard_error(series: np.ndarray, chain: np.ndarray | None = None) -> np.ndarray:
    """The error of the mean over the first axis, with autocorrelation. NaN for one sample."""
    n = len(series)
    if n < 2:
        return np.full(series.shape[1:], np.nan)
    return np.sqrt(series.var(axis=0, ddof=1) * integrated_time(series, chain) / n)


def lag_one(series: np.ndarray) -> np.ndarray:
    """(k,) ρ(1) of (n, k) values of order 1; 0 for a column that hardly varies."""
    n, mean_square = len(series), series.mean(axis=0) ** 2
    variance = np.einsum("ij,ij->j", series, series) / n - mean_square
    lagged = np.einsum("ij,ij->j", series[1:], series[:-1]) / (n - 1) - mean_square
    return np.divide(lagged, variance, out=np.zeros(series.shape[1]), where=variance > 1e-3)


def time_of(rho: Any) -> Any:
    """The `integrated_time` of ρ(t) = ρ(1)^t, for series that show no more than their first lag."""
    return (1 + rho) / (1 - rho)


def autocovariance(deviations: np.ndarray, chain: np.ndarray | None) -> np.ndarray:
    """Sums of products of samples from one chain, for an even number of lags from 0."""
    if chain is None:
        chain = np.zeros(len(deviations), int)
    order = np.argsort(chain, kind="stable")
    _, starts, lengths = np.unique(chain[order], return_index=True, return_counts=True)
    total = np.zeros((lengths.max() + lengths.max() % 2, *deviations.shape[1:]))
    for length in np.unique(lengths):
        chains = deviations[order[starts[lengths == length, None] + np.arange(length)]]
        padded = 2 << int(length - 1).bit_length()
        power = (np.abs(np.fft.rfft(chains, padded, axis=1)) ** 2).sum(axis=0)
        total[:length] += np.fft.irfft(power, padded, axis=0)[:length]
    return total
