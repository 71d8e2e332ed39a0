"""The Wasserstein distance between two sets of bars.

A matching costs the sum of its shifts to the power ``order``. A bar without a partner is shifted to
the diagonal, by half its lifetime.
"""

import math

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from xytopo.topology.auction import auction

#: Up to so many pairs of bars, a table of all their costs is solved exactly, and soonest.
EXACT_PAIRS = 2**20
#: Below this share of the largest cost, a matching may have been chosen by rounding errors.
_RESOLVED = 1e-5


def wasserstein(
    first: np.ndarray, second: np.ndarray, order: float, relative_error: float
) -> float:
    """Between two (m, 2) arrays of births and deaths, which may be ``inf``."""
    (first, first_births), (second, second_births) = _split(first), _split(second)
    if len(first_births) != len(second_births):
        return np.inf
    finite = _between_finite(first, second, order, relative_error)
    return _norm(np.append(abs(first_births - second_births), finite), order)


def _split(bars: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The finite bars of some length, and the sorted births of the essential ones."""
    essential = np.isinf(bars[:, 1])
    return bars[~essential & (bars[:, 0] < bars[:, 1])], np.sort(bars[essential, 0])


def _between_finite(
    first: np.ndarray, second: np.ndarray, order: float, relative_error: float
) -> float:
    """Solve with no bar costing more than a shift by ``unit``, and search for a unit that suits.

    A unit far above the distance drowns the costs in rounding errors. One below it may leave a
    longer bar unmatched, and is then a lower bound.
    """
    halves = [np.diff(bars)[:, 0] / 2 for bars in (first, second)]
    best = _norm(np.concatenate(halves), order)
    if not (len(first) and len(second)):
        return best
    unit, low, last = max(half.max() for half in halves), 0.0, False
    resolved = min(_RESOLVED ** (1 / order), 1 - 1e-12)
    while True:
        alone = [np.minimum(half / unit, 1) ** order for half in halves]
        if len(first) * len(second) <= EXACT_PAIRS:
            rows, columns = _assignment(first, second, alone, unit, order)
        else:
            rows, columns = auction(first, second, alone, unit, order, relative_error)
        shifts = abs(first[rows] - second[columns]).max(axis=1)
        unmatched = np.append(np.delete(halves[0], rows), np.delete(halves[1], columns))
        best = min(best, _norm(np.append(shifts, unmatched), order))
        too_short = unmatched.max(initial=0.0) > unit
        if last or best == 0 or (not too_short and best >= resolved * unit):
            return best
        low = unit if too_short else low
        last = low >= resolved * best
        unit = best * (1 + 1 / order) if last else math.sqrt(low * best) or best / 2


def _assignment(
    first: np.ndarray, second: np.ndarray, alone: list[np.ndarray], unit: float, order: float
) -> tuple[np.ndarray, np.ndarray]:
    """The pairs that save the most, against the costs of leaving both bars ``alone``."""
    costs = cdist(first, second, "chebyshev")
    with np.errstate(over="ignore"):
        costs /= unit
        costs **= order
    costs -= alone[0][:, None]
    costs -= alone[1]
    rows, columns = linear_sum_assignment(np.minimum(costs, 0, out=costs))
    saving = costs[rows, columns] < 0
    return rows[saving], columns[saving]


def _norm(shifts: np.ndarray, order: float) -> float:
    largest = shifts.max(initial=0.0)
    return float(largest and largest * np.linalg.norm(shifts / largest, order))
