"""What the label ``log_q`` tells of one condition."""

import numpy as np

from xytopo.core.estimate import Estimate
from xytopo.core.spins import Spins
from xytopo.physics.conditions import FEW, Condition
from xytopo.physics.densities import Densities, log_importance
from xytopo.physics.observables import estimates
from xytopo.statistics.weights import relative_weights
from xytopo.validation.decorrelation import Series


def from_densities(
    condition: Condition, spins: Spins, series: Series, real: tuple[Spins, Series] | None = None
) -> tuple[Densities | None, dict[str, Estimate]]:
    """A sampler's `Densities`, and its reweighted observables; None and none if they are unknown.

    The ``log_q`` of ``real`` samples is taken for this sampler's density at them, unless they have
    weights: then it is that of their own sampler.
    """
    if (log_w := _log_importance(condition, spins, series)) is None:
        return None, {}
    real_log_w = real_chain = None
    if real is not None and real[0].log_weights is None:
        real_log_w, real_chain = _log_importance(condition, *real), real[1].chain
    found = Densities.of(log_w, series.chain, real_log_w, real_chain)
    weights = relative_weights(log_w)
    if not weights.any():
        return found, {}
    return found, estimates(series.values, condition, spins.n_sites, series.chain, weights)


def _log_importance(condition: Condition, spins: Spins, series: Series) -> np.ndarray | None:
    """None where the samples are too few, or do not share one partition function."""
    if spins.log_q is None or spins.temperature is None or condition.pooled or len(series) < FEW:
        return None
    return log_importance(
        series.values["energy"] * spins.n_sites,
        spins.temperature[series.members],
        spins.log_q[series.members],
        series.values.get("defect_error", np.zeros(1)) > 0,
    )
