"""Thermodynamic observables with their errors (Eqs. 1 and 4 to 7), per site, with J = k_B = 1."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from xytopo.core.estimate import Estimate
from xytopo.core.parallel import Workers, over_samples
from xytopo.io.arrays import SpinsLike, as_spins
from xytopo.physics.conditions import Condition, split_conditions
from xytopo.physics.measures import sample_measures
from xytopo.statistics.autocorrelation import standard_error

if TYPE_CHECKING:
    import pandas as pd

#: The observables that are plain averages of a measure of the same name.
AVERAGES = (
    "energy",
    "magnetization",
    "helicity",
    "vortex_density",
    "skyrmion_number",
    "defect_error",
)


def observables(
    spins: SpinsLike, temperature: float | np.ndarray | None = None, *, workers: Workers = None
) -> "pd.DataFrame":
    """Every observable that these spins have, with errors that allow for autocorrelation.

    Parameters
    ----------
    temperature : float or (n,), optional
        Fills in a missing label. Without any, the observables that need one are left out.

    Returns
    -------
    DataFrame
        A row for each condition: its labels, ``n``, then ``energy``, ``energy_error`` and so on.

    Examples
    --------
    >>> observables(np.zeros((2, 4, 4)), temperature=0.5)[["n", "energy", "helicity"]]
       n  energy  helicity
    0  2    -2.0       1.0
    """
    import pandas as pd

    spins = as_spins(spins, temperature=temperature)
    parts = list(over_samples(sample_measures, spins, workers))
    measures = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    rows = []
    for group in split_conditions(spins):
        (members,) = group.members
        own = {name: values[members] for name, values in measures.items()}
        chain = None if spins.chain is None else spins.chain[members]
        row = group.condition.columns() | {"n": len(members)}
        for name, estimate in estimates(own, group.condition, spins.n_sites, chain).items():
            row |= {name: estimate.value, f"{name}_error": estimate.error}
        rows.append(row)
    return pd.DataFrame(rows)


def estimates(
    measures: Mapping[str, np.ndarray],
    condition: Condition,
    n_sites: int,
    chain: np.ndarray | None = None,
) -> dict[str, Estimate]:
    """The observables of one condition, from the `sample_measures` of its samples."""
    terms = observable_terms(measures, condition, n_sites)
    series = np.column_stack(list(terms.values()))
    values, errors = series.mean(axis=0).tolist(), standard_error(series, chain).tolist()
    return dict(zip(terms, map(Estimate, values, errors), strict=True))


def observable_terms(
    measures: Mapping[str, np.ndarray], condition: Condition, n_sites: int
) -> dict[str, np.ndarray]:
    """Each observable as an (n,) series whose mean is its value and whose scatter gives its error.

    For a function of several means, that is its expansion to first order about them.
    """
    terms = {name: measures[name] for name in AVERAGES if name in measures}
    energy, magnetization = measures["energy"], measures["magnetization"]
    temperature, square = condition.temperature, magnetization**2
    if temperature is not None:
        terms["susceptibility"] = n_sites * square / temperature
    if condition.pooled or len(energy) < 3:  # two samples give a variance no error
        return terms
    if temperature is not None:
        spread = (magnetization - magnetization.mean()) ** 2
        terms["connected_susceptibility"] = n_sites * spread / temperature
        terms["specific_heat"] = n_sites * (energy - energy.mean()) ** 2 / temperature**2
    second, fourth = square.mean(), np.mean(square**2)
    if second > 1e-20:  # without any moment, Eq. 7 is a ratio of rounding errors
        terms["binder"] = 1 - (square**2 - 2 * fourth * (square / second - 1)) / (3 * second**2)
    return terms
