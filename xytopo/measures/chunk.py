"""A few samples, with the steps that several measures share."""

from dataclasses import dataclass, field

import numpy as np

from xytopo.core.lattice import Lattice
from xytopo.core.lazy import lazy
from xytopo.core.spaces import SpinSpace
from xytopo.core.spins import Spins
from xytopo.core.tables import Table
from xytopo.geometry.curves import COUNT_NAMES, Curves
from xytopo.geometry.descriptors import descriptors
from xytopo.measures.filters import Filter
from xytopo.measures.settings import Settings
from xytopo.physics.bonds import bond_maps, single_precision
from xytopo.physics.correlation import Shells, distance_shells
from xytopo.physics.defects import charges_of
from xytopo.physics.measures import order_parameter, sample_measures
from xytopo.physics.pairs import pair_counts, pair_ranges
from xytopo.physics.spectra import power
from xytopo.topology.diagrams import Diagrams
from xytopo.topology.filtration import Filtration, filter_chunk
from xytopo.topology.persistence import persistence

#: The correlation function keeps this many exact distances: all, on a torus up to 200 × 200.
EXACT_DISTANCES = 4096


@dataclass(frozen=True, eq=False)
class Setup:
    """What all chunks of a call share: the settings, and the axes that follow from them."""

    settings: Settings
    thresholds: np.ndarray
    shells: Shells
    grid: Lattice
    space: SpinSpace
    _filters: dict[type[Filter], Filter] = field(default_factory=dict)

    @classmethod
    def of(cls, spins: Spins, settings: Settings) -> "Setup":
        """For spins of this kind, on this lattice."""
        shells = distance_shells(spins.grid).merged_beyond(EXACT_DISTANCES)
        return cls(settings, np.array(settings.thresholds), shells, spins.grid, spins.space)

    @property
    def max_distance(self) -> float:
        """The largest possible angle between two spins."""
        return self.space.max_distance

    @lazy
    def pair_edges(self) -> np.ndarray:
        """Of the ranges of distance in which pairs of defects are counted."""
        return pair_ranges(self.grid)

    def filter(self, kind: type[Filter]) -> Filter:
        """The filter of this kind for the lattice, which is made once."""
        return self._filters.setdefault(kind, kind(self.grid))


@dataclass(eq=False)
class Chunk:
    """What a `Measure` is computed from. Each step is taken when it is first needed."""

    spins: Spins
    setup: Setup

    @lazy
    def thermodynamics(self) -> Table:
        """See `sample_measures`."""
        return sample_measures(self.spins, self.setup.settings.hamiltonian)

    @lazy
    def field(self) -> np.ndarray:
        """(c, n, H, W) components of the spins, in float32."""
        return single_precision(self.spins)

    @lazy
    def bonds(self) -> tuple[np.ndarray, np.ndarray]:
        """See `bond_maps`."""
        return bond_maps(self.field, self.spins.grid)

    @lazy
    def charges(self) -> np.ndarray:
        """The winding numbers."""
        return charges_of(self.spins)

    @lazy
    def pairs(self) -> np.ndarray:
        """See `pair_counts`."""
        return pair_counts(self.charges, self.spins.grid, self.setup.pair_edges).astype(np.float32)

    @lazy
    def power(self) -> np.ndarray:
        """The spins' power spectrum, twice as fine along an open axis."""
        return power(order_parameter(self.spins), self.setup.shells.grid)

    @property
    def structure_factor(self) -> np.ndarray:
        """(n, H, W // 2 + 1)"""
        along_y, along_x = (1 if wraps else 2 for wraps in self.spins.periodic)
        return self.power[:, ::along_y, ::along_x] / self.spins.n_sites

    @lazy
    def cells(self) -> Filtration:
        """The filtration."""
        return filter_chunk(self.spins, self.setup.settings.plaquette)

    @lazy
    def curves(self) -> Curves:
        """Those whose cost is proportional to the number of sites."""
        return descriptors(self.cells, self.setup.thresholds, COUNT_NAMES, workers=1)

    @lazy
    def diagrams(self) -> Diagrams:
        """The persistence diagrams."""
        return persistence(self.cells, workers=1)
