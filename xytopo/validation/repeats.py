"""Which samples are the same configuration, up to rotations of the spins and of the lattice."""

import numpy as np

from xytopo.core.spins import Spins

#: √(1 − correlation) of copies agrees to this, also after a cast to float32.
_TOLERANCE = 1e-6
#: Distances of the correlation function that are compared.
_DISTANCES = 64
#: Fewer samples than this say nothing about how regular their repeats are.
_FEW = 20
#: With more different spins than this in one sample, no sample recurs by chance.
_FEW_STATES = 16


def is_discrete(spins: Spins) -> bool:
    """Whether spins take few values, as in Ising and clock models, so that samples may recur."""
    for index in np.linspace(0, len(spins) - 1, 5).astype(int):  # the first may be a cold start
        states = spins.space.components(spins.values[index][spins.grid.sites][:4096])
        values = (np.sqrt([1, 2, 3])[: len(states)] @ states).round(7)
        if len(np.unique(values)) > min(0.75 * len(values), _FEW_STATES):
            return False
    return True


def identities(correlations: np.ndarray) -> np.ndarray:
    """(n,) numbers that are equal for copies, from each sample's (n, r) correlation function.

    That function does not change when a sample is rotated, shifted or mirrored. Groups are split
    at the gaps in one distance after the other, since rounding would part some copies.
    """
    n = len(correlations)
    identity = np.zeros(n, int)
    undecided = np.arange(n)
    for number, correlation in enumerate(correlations.T[1:_DISTANCES], start=1):
        column = np.sqrt(np.abs(1 - correlation))  # an angle, which parts cold samples too
        order = undecided[np.lexsort((column[undecided], identity[undecided]))]
        is_new = (np.diff(identity[order]) != 0) | (np.diff(column[order]) > _TOLERANCE)
        group = np.append(0, np.cumsum(is_new))
        identity[order] = number * n + group
        undecided = order[np.bincount(group)[group] > 1]
        if not len(undecided):
            break
    return identity


def episodes(identity: np.ndarray) -> np.ndarray:
    """Number the stays of a chain in one state; each sample by itself if this is no chain.

    A chain that rejects moves repeats its state, for times whose variance is at least that of a
    geometric distribution, m(m − 1) for a mean of m. Samples that were repeated to fill a file
    are far more regular.
    """
    stay = np.append(0, np.cumsum(np.diff(identity) != 0))
    lengths = np.bincount(stay)
    least = 0.25 * min(1, len(lengths) / 15) ** 2 * lengths.mean() * (lengths.mean() - 1)
    padded = len(identity) >= _FEW and lengths.var() <= least
    return np.arange(len(identity)) if padded else stay


def mean_stay(episode: np.ndarray) -> float:
    """The mean length of a sample's episode: the autocorrelation time that repeats alone cause.

    >>> mean_stay(np.array([0, 1, 1, 1]))
    2.5
    """
    return float(np.bincount(episode)[episode].mean())


def recurs(identity: np.ndarray, episode: np.ndarray) -> np.ndarray:
    """(n,) whether a sample's configuration also occurs in another episode."""
    _, first = np.unique(episode, return_index=True)
    distinct, counts = np.unique(identity[first], return_counts=True)
    return counts[np.searchsorted(distinct, identity)] > 1
