"""Ways over the barriers of cold, crowded patterns.

A defect can lean on any side of its plaquette, and among others it may have several such resting
places, with barriers of up to about J between them.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from xytopo_gan.simulation.chains import Chains, bond_energies
from xytopo_gan.simulation.groups import core_bonds, surroundings

#: From this temperature up, defects pass freely between their resting places.
THAWED = 0.3


def anneal(chains: Chains, temperature: float) -> None:
    """Cool chains step by step, so that each settles in a deep valley of its own choosing."""
    frozen = max(temperature, 0.02)
    slowly = np.geomspace(2 * THAWED, frozen, 24)
    quickly = np.geomspace(frozen, temperature, 12 if temperature < frozen else 0)
    for step in [*slowly, *quickly]:
        chains.temperature = step
        chains.advance(6)
    chains.temperature = temperature


def heated_bonds(defects: np.ndarray) -> np.ndarray:
    """(2, H, W) True for the bonds near a defect."""
    return core_bonds(surroundings(defects))


def ladder_couplings(heated: np.ndarray, temperature: float) -> np.ndarray:
    """J on each rung, from 1 down, about one standard deviation of the energy apart."""
    deviations = np.log(THAWED / temperature) * np.sqrt(heated.sum()) / 2
    return np.geomspace(1, temperature / THAWED, int(deviations) + 2)


@dataclass
class Ladder:
    """Parallel tempering: copies of each chain, with ever weaker bonds, that swap states.

    A weak bond is a hot one. Only those near the defects are weakened, so the number of rungs
    does not grow with the lattice. The first rung is the true model.
    """

    rungs: list[Chains]
    couplings: np.ndarray
    heated: np.ndarray
    parity: int = 0

    @classmethod
    def above(cls, chains: Chains, heated: np.ndarray, couplings: np.ndarray) -> Self:
        """Rungs that all start from the states of ``chains``."""
        numbered = np.moveaxis(heated, 0, -1).ravel()
        rungs = [chains.fork(chains.rng) for _ in couplings]
        for rung, coupling in zip(rungs, couplings, strict=True):
            weakened = np.where(numbered, coupling, 1).astype(np.float32)
            rung.moves = replace(chains.moves, strengths=weakened)
        return cls(rungs, couplings, heated)

    @property
    def ticks(self) -> np.ndarray:
        """The states of the true model."""
        return self.rungs[0].ticks

    @property
    def used(self) -> int:
        """How many chains move."""
        return self.rungs[0].used

    def fork(self, rng: np.random.Generator, which: slice = slice(None)) -> Self:
        """A copy of some chains, with its own stream."""
        return replace(self, rungs=[rung.fork(rng, which) for rung in self.rungs])

    def advance(self, sweeps: int) -> None:
        """Sweep every rung, then offer swaps to every other pair of neighbours, in turn."""
        for _ in range(sweeps):
            for rung in self.rungs:
                rung.advance(1)
            for lower in range(self.parity, len(self.rungs) - 1, 2):
                self._swap(lower)
            self.parity = 1 - self.parity

    def records(self, count: int, spacing: int) -> Iterator[np.ndarray]:
        """As `Chains.records`, one at a time."""
        for _ in range(count):
            self.advance(spacing)
            yield self.ticks[np.newaxis]

    def _swap(self, lower: int) -> None:
        cold, hot = self.rungs[lower : lower + 2]
        excess = (bond_energies(hot.ticks) - bond_energies(cold.ticks))[self.heated].sum(axis=0)
        cost = (self.couplings[lower] - self.couplings[lower + 1]) * excess
        swap = cost < cold.temperature * cold.rng.exponential(size=len(cost))
        cold.ticks, hot.ticks = (
            np.where(swap, hot.ticks, cold.ticks),
            np.where(swap, cold.ticks, hot.ticks),
        )
