"""The spin-spin correlation function (Eq. 8), at each exact distance."""

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from xytopo.core.lattice import Lattice
from xytopo.core.parallel import Workers, over_samples
from xytopo.core.spins import Spins
from xytopo.io.arrays import SpinsLike, as_spins
from xytopo.physics.conditions import split_conditions
from xytopo.physics.measures import order_parameter
from xytopo.physics.spectra import power
from xytopo.statistics.autocorrelation import standard_error

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Shells:
    """The displacements of a lattice, grouped by their minimum-image length."""

    distances: np.ndarray  #: (r,) ascending, from 0
    pairs: np.ndarray  #: (r,) ordered pairs of valid sites at each distance
    grid: tuple[int, ...]  #: the shape of the array of displacements
    order: np.ndarray  #: flat indices into that array, shell after shell
    starts: np.ndarray  #: (r,) where each shell begins in ``order``

    def merged_beyond(self, exact: int) -> "Shells":
        """With all but the first ``exact`` distances joined into rings one site wide."""
        if len(self.distances) <= exact:
            return self
        begins_ring = np.diff(self.distances.round(), prepend=-1) > 0
        begins_ring[: exact + 1] = True
        first = np.flatnonzero(begins_ring)
        pairs = np.add.reduceat(self.pairs, first)
        distances = np.add.reduceat(self.distances * self.pairs, first) / pairs
        return replace(self, distances=distances, pairs=pairs, starts=self.starts[first])


def correlation(spins: SpinsLike, *, workers: Workers = None) -> "pd.DataFrame":
    """⟨S_i · S_j⟩ against the minimum-image distance between the two sites.

    Returns
    -------
    DataFrame
        A row for each condition and distance: the condition's labels, ``distance``,
        ``correlation`` and ``correlation_error``.

    Examples
    --------
    >>> stripes = np.pi * np.mgrid[:4, :4][1]
    >>> correlation(stripes)[["distance", "correlation"]].round(3).abs().head(3)
       distance  correlation
    0     0.000          1.0
    1     1.000          0.0
    2     1.414          1.0
    """
    import pandas as pd

    spins = as_spins(spins)
    shells = distance_shells(spins.grid)
    measure = partial(sample_correlations, shells=shells)
    samples = np.concatenate(list(over_samples(measure, spins, workers)))
    groups = split_conditions(spins)
    means, errors = [], []
    for (members,) in (group.members for group in groups):
        means.append(samples[members].mean(axis=0))
        chain = None if spins.chain is None else spins.chain[members]
        errors.append(standard_error(samples[members], chain))
    labels = pd.DataFrame([group.condition.columns() for group in groups])
    return (
        labels.loc[labels.index.repeat(len(shells.distances))]
        .reset_index(drop=True)
        .assign(
            distance=np.tile(shells.distances, len(groups)),
            correlation=np.concatenate(means),
            correlation_error=np.concatenate(errors),
        )
    )


def distance_shells(lattice: Lattice) -> Shells:
    """Group the displacements between valid sites of this lattice by their length."""
    # Doubling an open axis keeps the Fourier transform from wrapping around it.
    grid = tuple(np.where(lattice.periodic, 1, 2) * lattice.shape)
    valid = lattice.sites.astype(float)
    pairs = _summed_products(power(valid[None, None], grid), grid)[0].round()
    dy, dx = (np.minimum(np.arange(side), side - np.arange(side)) for side in grid)
    squared = np.add.outer(dy**2, dx**2).ravel()
    order = np.flatnonzero(pairs)
    order = order[np.argsort(squared[order])]
    starts = np.flatnonzero(np.diff(squared[order], prepend=-1))
    distances = np.sqrt(squared[order[starts]])
    return Shells(distances, np.add.reduceat(pairs[order], starts), grid, order, starts)


def sample_correlations(spins: Spins, shells: Shells) -> np.ndarray:
    """(n, r) correlation function of each configuration of a chunk."""
    return correlations_of(power(order_parameter(spins), shells.grid), shells)


def correlations_of(spectra: np.ndarray, shells: Shells) -> np.ndarray:
    """The same from the `power` on the shells' grid."""
    products = _summed_products(spectra, shells.grid)
    return np.add.reduceat(products[:, shells.order], shells.starts, axis=1) / shells.pairs


def _summed_products(spectra: np.ndarray, grid: tuple[int, ...]) -> np.ndarray:
    """Σ_r field(r) · field(r + d) for every displacement d, by the Wiener-Khinchin theorem."""
    return np.fft.irfft2(spectra, grid).reshape(len(spectra), -1)
