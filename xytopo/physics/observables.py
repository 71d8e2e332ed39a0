"""Thermodynamic observables with their errors (Eqs. 1 and 4 to 7), per site, with k_B = 1."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from xytopo.core.estimate import Estimate
from xytopo.core.parallel import Workers, over_samples
from xytopo.hamiltonians import HamiltonianLike, resolve
from xytopo.io.arrays import SpinsLike, as_spins
from xytopo.physics.conditions import Condition, split_conditions
from xytopo.physics.measures import sample_measures
from xytopo.statistics.weights import relative_weights, weighted_mean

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
    spins: SpinsLike,
    temperature: float | np.ndarray | None = None,
    hamiltonian: HamiltonianLike | None = None,
    *,
    workers: Workers = None,
) -> "pd.DataFrame":
    """Every observable that these spins have, with errors that allow for autocorrelation.

    Samples count by their ``log_weights``, if they have any.

    Parameters
    ----------
    temperature : float or (n,), optional
        Fills in a missing label. Without any, the observables that need one are left out.
    hamiltonian : Hamiltonian or str, optional
        For the energy, the specific heat and the helicity. By default the stored one, or else plain
        exchange with J = 1.

    Returns
    -------
    DataFrame
        A row for each condition: its labels, ``n``, then ``energy``, ``energy_error`` and so on.
        ``attrs["hamiltonian"]`` names the Hamiltonian.

    Examples
    --------
    >>> observables(np.zeros((2, 4, 4)), temperature=0.5)[["n", "energy", "helicity"]]
       n  energy  helicity
    0  2    -2.0       1.0
    """
    import pandas as pd

    spins = as_spins(spins, temperature=temperature, hamiltonian=hamiltonian)
    hamiltonian = resolve(spins)
    parts = list(over_samples(partial(sample_measures, hamiltonian=hamiltonian), spins, workers))
    measures = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    rows = []
    for group in split_conditions(spins):
        (members,) = group.members
        own = {name: values[members] for name, values in measures.items()}
        chain = None if spins.chain is None else spins.chain[members]
        weights = None if (logs := spins.log_weights) is None else relative_weights(logs[members])
        row = group.condition.columns() | {"n": len(members)}
        found = estimates(own, group.condition, spins.n_sites, chain, weights)
        for name, estimate in found.items():
            row |= {name: estimate.value, f"{name}_error": estimate.error}
        rows.append(row)
    table = pd.DataFrame(rows)
    table.attrs["hamiltonian"] = str(hamiltonian)
    return table


def estimates(
    measures: Mapping[str, np.ndarray],
    condition: Condition,
    n_sites: int,
    chain: np.ndarray | None = None,
    weights: np.ndarray | None = None,
) -> dict[str, Estimate]:
    """The observables of one condition, from the `sample_measures` of its samples."""
    terms = observable_terms(measures, condition, n_sites, weights)
    series = np.column_stack(list(terms.values()))
    values, errors = (part.tolist() for part in weighted_mean(series, weights, chain))
    return dict(zip(terms, map(Estimate, values, errors), strict=True))


def observable_terms(
    measures: Mapping[str, np.ndarray],
    condition: Condition,
    n_sites: int,
    weights: np.ndarray | None = None,
) -> dict[str, np.ndarray]:
    """Each observable as an (n,) series whose mean is its value and whose scatter gives its error.

    For a function of several means, that is its expansion to first order about them. With
    ``weights``, every mean is a weighted one.
    """
    mean = partial(np.average, weights=weights)
    terms = {name: measures[name] for name in AVERAGES if name in measures}
    energy, magnetization = measures["energy"], measures["magnetization"]
    temperature, square = condition.temperature, magnetization**2
    if temperature is not None:
        terms["susceptibility"] = n_sites * square / temperature
    if condition.pooled or len(energy) < 3:  # two samples give a variance no error
        return terms
    if temperature is not None:
        spread = (magnetization - mean(magnetization)) ** 2
        terms["connected_susceptibility"] = n_sites * spread / temperature
        terms["specific_heat"] = n_sites * (energy - mean(energy)) ** 2 / temperature**2
    second, fourth = mean(square), mean(square**2)
    if second > 1e-20:  # without any moment, Eq. 7 is a ratio of rounding errors
        terms["binder"] = 1 - (square**2 - 2 * fourth * (square / second - 1)) / (3 * second**2)
    return terms
