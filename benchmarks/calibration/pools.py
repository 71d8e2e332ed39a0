"""Large pools of samples, which are measured once and then drawn from in many trials."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import count

import numpy as np

import xytopo_gan as xg
from xytopo.comparison.catalogue import Table
from xytopo.comparison.measuring import Selection, measure_shapes, survey
from xytopo.comparison.screening import Series
from xytopo.core.spins import Spins
from xytopo.geometry.descriptors import threshold_grid
from xytopo.physics.correlation import distance_shells

SIZE = 16
TEMPERATURE = 0.8
POOL = 20_000
SWEEPS = 20_000
#: Chains that share the cost of starting the simulator.
_BATCH = 20


class Pool:
    """Angles and their measures. Images and curves are taken when first needed."""

    def __init__(self, angles: np.ndarray, temperature: float | None = None) -> None:
        labels = None if temperature is None else np.full(len(angles), temperature)
        self.spins = Spins(angles, temperature=labels)
        everything = Selection(self.spins, np.arange(len(angles)))
        (self.values,) = survey([everything], distance_shells(self.spins), 1, False)
        self._shapes: Table = {}
        self._measured = np.zeros(len(angles), bool)

    def __len__(self) -> int:
        return len(self.spins)

    def draw(self, rng: np.random.Generator, *sizes: int) -> list["Draw"]:
        """Random samples, none of them twice."""
        chosen = rng.choice(len(self), sum(sizes), replace=False)
        return [Draw(self, part) for part in np.split(chosen, np.cumsum(sizes)[:-1])]

    def shapes(self, indices: np.ndarray) -> Table:
        """The tested columns of the image and of the curves, for some samples."""
        new = np.unique(indices[~self._measured[indices]])
        if len(new):
            selection = Selection(self.spins, new, paths=len(new))
            thresholds = threshold_grid(None, np.pi)
            (shapes,) = measure_shapes([selection], "corners", thresholds, 1, False)
            shapes.reduce_to_columns(thresholds)
            for name, values in shapes.values.items():
                if name not in self._shapes:
                    self._shapes[name] = np.empty((len(self), values.shape[1]), values.dtype)
                self._shapes[name][new] = values
            self._measured[new] = True
        return {name: values[indices] for name, values in self._shapes.items()}


@dataclass(frozen=True)
class Draw:
    """Samples of a pool, in the order in which a file would hold them."""

    pool: Pool
    indices: np.ndarray

    def series(self) -> Series:
        """Their thermodynamic measures."""
        return Series({name: values[self.indices] for name, values in self.pool.values.items()})


def one_of_each(rng: np.random.Generator, real: Pool, fake: Pool, n: int) -> list[Draw]:
    """``n`` samples from each of two pools."""
    return real.draw(rng, n) + fake.draw(rng, n)


@cache
def exact() -> Pool:
    """Independent samples of the free model."""
    return Pool(xg.simulate(SIZE, TEMPERATURE, POOL, seed=1).angles)


@cache
def warm() -> Pool:
    """The same, 2% warmer."""
    return Pool(xg.simulate(SIZE, 1.02 * TEMPERATURE, POOL, seed=2).angles)


def metropolis_chains() -> Iterator[Pool]:
    """Ever new chains of plain Metropolis, in equilibrium and saved after every sweep."""
    for seed in count(100):
        batch = xg.simulate(
            SIZE,
            TEMPERATURE,
            _BATCH * SWEEPS,
            seed=seed,
            method="metropolis",
            burn_in=2000,
            thinning=1,
            chains=_BATCH,
            rotate=False,
        )
        yield from map(Pool, np.split(batch.angles, _BATCH))
