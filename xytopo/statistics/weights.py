"""Importance weights: what they are worth, whether to trust them, and means with them.

Log weights may be −∞, for a sample that the target distribution rules out.
"""

import numpy as np

from xytopo.core.estimate import Estimate
from xytopo.statistics.autocorrelation import standard_error

#: The share of the weight that `unweighted` may cut off, times the root of the samples it keeps.
_UNNOTICED = 0.1


def relative_weights(log_weights: np.ndarray) -> np.ndarray:
    """(n,) weights with a mean of 1, or all 0 if no sample has any."""
    if not np.isfinite(top := log_weights.max()):
        return np.zeros(len(log_weights))
    weights = np.exp(log_weights - top)
    return weights / weights.mean()


def effective_share(log_weights: np.ndarray) -> float:
    """Kish's effective sample size over n: ⟨w⟩² / ⟨w²⟩, from 0 to 1.

    >>> effective_share(np.array([0, 0, -np.inf, -np.inf]))
    0.5
    """
    square = np.mean(relative_weights(log_weights) ** 2)
    return float(min(1 / square, 1)) if square else 0.0


def weighted_mean(
    series: np.ndarray, weights: np.ndarray | None = None, chain: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The mean of (n,) or (n, k) values over the first axis, and its error with autocorrelation.

    The error is that of the ratio Σwx / Σw, to first order.
    """
    if weights is None:
        return series.mean(axis=0), standard_error(series, chain)
    mean = np.average(series, axis=0, weights=weights)
    return mean, standard_error(((series - mean).T * (weights / weights.mean())).T, chain)


def log_mean(log_weights: np.ndarray, chain: np.ndarray | None = None) -> Estimate:
    """ln ⟨w⟩. For w = exp(−H/T) / q and samples of q, that is ln Z."""
    if not np.isfinite(top := log_weights.max()):
        return Estimate(-np.inf, np.nan)
    value = top + np.log(np.exp(log_weights - top).mean())
    return Estimate(float(value), float(standard_error(relative_weights(log_weights), chain)))


def pareto_k(log_weights: np.ndarray) -> float:
    """The shape k̂ of a generalised Pareto distribution that is fitted to the largest weights.

    Weights have 1/k̂ finite moments, and above `pareto_limit` their means and errors are not to be
    trusted (Vehtari et al., JMLR 25, 72, 2024). The fit is that of Zhang and Stephens
    (Technometrics 51, 316, 2009). NaN if the tail has too few distinct weights to tell.
    """
    n = len(log_weights)
    length = int(np.ceil(min(n / 5, 3 * np.sqrt(n))))
    largest = np.sort(log_weights)[-length - 1 :]
    if not np.isfinite(largest[0]):
        return np.nan
    # Weights that are e^700 below the largest are as good as 0, and must still be told apart.
    largest = largest[-1] + (largest - largest[-1]) / max(1, np.ptp(largest) / 600)
    tail = largest[largest > largest[0] + 1e-9]
    if len(tail) < 5:
        return np.nan
    excess = np.exp(tail - tail[-1]) - np.exp(largest[0] - tail[-1])
    count, points = len(excess), 30 + int(np.sqrt(len(excess)))
    spread = 1 - np.sqrt(points / (np.arange(points) + 0.5))
    rates = 1 / excess[-1] + spread / (3 * excess[int(count / 4 + 0.5) - 1])
    shapes = np.log1p(-rates[:, None] * excess).mean(axis=1)
    with np.errstate(invalid="ignore"):  # a rate of exactly 0
        likelihood = np.nan_to_num(count * (np.log(-rates / shapes) - shapes - 1), nan=-np.inf)
    rate = np.average(rates, weights=relative_weights(likelihood))
    shape = np.log1p(-rate * excess).mean()
    return float((count * shape + 10 * 0.5) / (count + 10))  # a weak prior at ½


def pareto_limit(n: int) -> float:
    """The largest `pareto_k` at which ``n`` weights give reliable means."""
    return float(min(1 - 1 / np.log10(max(n, 11)), 0.7))


def unweighted(log_weights: np.ndarray, seed: int = 0) -> np.ndarray:
    """The ascending positions of samples that stand for the ensemble without their weights.

    Each is kept with the chance min(1, w / cap), and none twice, so that tests which exchange
    samples stay exact. The cap is the lowest that cuts off too little weight for them to notice.

    >>> unweighted(np.array([0, -50, 0, 0.0]))
    array([0, 2, 3])
    """
    weights = relative_weights(log_weights)
    caps = np.sort(weights[weights > 0])[::-1]
    if not len(caps):
        return np.zeros(0, int)
    above = np.arange(len(caps))
    cut = (np.cumsum(caps) - caps * (above + 1)) / len(weights)
    kept = above + np.cumsum(caps[::-1])[::-1] / caps
    harmless = cut * np.sqrt(kept) <= _UNNOTICED
    cap = caps[np.argmin(np.append(harmless, False)) - 1]
    passed = np.cumsum(np.minimum(weights / cap, 1)) + np.random.default_rng(seed).random()
    return np.flatnonzero(np.diff(np.floor(passed), prepend=0))
