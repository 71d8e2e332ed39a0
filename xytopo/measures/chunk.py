"""A few samples, with the steps that several measures share."""

from dataclasses import dataclass

import numpy as np

from xytopo.core.lazy import lazy
from xytopo.core.spins import Spins
from xytopo.core.tables import Table
from xytopo.geometry.curves import COUNT_NAMES, Curves
from xytopo.geometry.descriptors import descriptors
from xytopo.measures.settings import Settings
from xytopo.physics.correlation import Shells, distance_shells
from xytopo.physics.measures import sample_measures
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
    max_distance: float

    @classmethod
    def of(cls, spins: Spins, settings: Settings) -> "Setup":
        """For spins of this kind, on this lattice."""
        shells = distance_shells(spins).merged_beyond(EXACT_DISTANCES)
        return cls(settings, np.array(settings.thresholds), shells, spins.max_distance)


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
