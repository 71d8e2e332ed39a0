"""Finding the independent samples in a series that may be a Markov chain.

The tests take one sample from each block of twice the autocorrelation time. Block means would
waste less, but their variance differs between a chain and independent samples, so the two sides
could not be exchanged.
"""

from collections.abc import Sequence

import numpy as np

from xytopo.statistics.autocorrelation import autocovariance, integrated_time, time_of

#: A shorter series says too little about its own autocorrelation time.
SHORT = 64
#: Up to this time no sample is dropped: the test corrects its errors instead.
_NEGLIGIBLE_TIME = 1.3


def find_chains(probes: np.ndarray) -> np.ndarray:
    """(n,) chain labels for unlabelled samples, from (n, k) standardised measures of them.

    Chains that ran side by side and were saved in turns show as a peak in the autocorrelation,
    at a lag of their number. Anything else is taken as one chain.
    """
    n = len(probes)
    if n >= SHORT and probes.size:
        correlation = autocovariance(probes, None).mean(axis=1) / n
        period = 2 + np.argmax(correlation[2 : n // 2 + 1])
        if correlation[period] - max(correlation[1], 0) > max(5 / np.sqrt(n), 0.05):
            return np.arange(n) % period
    return np.zeros(n, int)


def slowest_time(probes: np.ndarray, chain: np.ndarray) -> float:
    """The longest integrated autocorrelation time of (n, k) standardised measures in chain order.

    It is 1 without clear evidence of more, because the noise of its estimate would otherwise
    cost independent samples half of their number. The evidence is that means of blocks scatter
    more than independent samples allow.
    """
    n = len(probes)
    correlated = np.zeros(probes.shape[1], bool)
    for length in 2 ** np.arange(1, int(np.log2(n / 4)) + 1):
        blocks = n // length
        means = probes[: blocks * length].reshape(blocks, length, -1).mean(axis=1)
        ratio = length * means.var(axis=0, ddof=1)
        noise = np.sqrt(2 * (1 - 1 / length) / (blocks - 1))
        correlated |= np.cbrt(ratio) > 1 + 3.3 * noise / 3  # the cube root of χ² is about normal
    if not correlated.any():
        return 1.0
    return float(integrated_time(probes[:, correlated], chain).max())


def shared_time(series: Sequence[np.ndarray]) -> float:
    """One autocorrelation time for many short series of (n, k) standardised measures.

    It comes from their lag-1 autocorrelation ρ, whose estimate in a series of n is on average
    ρ − (1 + 4ρ)/n (Marriott and Pope, 1954), and whose variance is about 1/n if ρ is 0.
    """
    series = [probes for probes in series if len(probes) > 2]
    if not series:
        return 1.0
    excess = sum(np.sum(probes[1:] * probes[:-1], axis=0) + probes.any(axis=0) for probes in series)
    lengths = np.array([len(probes) for probes in series])
    if np.max(excess) < 3 * np.sqrt(np.sum(lengths - 2)):
        return 1.0
    return float(time_of(min(np.max(excess) / np.sum(np.maximum(lengths - 4, 0.5)), 0.99)))


def thin(chain: np.ndarray, time: float) -> np.ndarray:
    """Positions of independent samples, given their sorted chain labels and their time."""
    n = len(chain)
    if time <= _NEGLIGIBLE_TIME:
        return np.arange(n)
    # A series that is only a few times long makes its time look shorter than it is.
    spacing = 2 * time * (1 + 10 * time / n)
    ends = np.flatnonzero(np.append(chain[1:] != chain[:-1], True))
    blocks = int(n / spacing)
    if blocks <= len(ends):
        return ends
    # A fixed stride could fall in step with a cycle in the data, such as a scan of temperatures.
    jitter = np.random.default_rng(0).uniform(0.25, 0.75, blocks)
    return ((np.arange(blocks) + jitter) * n / blocks).astype(int)
