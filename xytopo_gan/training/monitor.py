"""The generator's physics against the data's while it learns (Fig. 7)."""

import numpy as np
import torch
from torch import Tensor

import xytopo as xt
from xytopo_gan.networks.base import Generator
from xytopo_gan.networks.devices import seeded
from xytopo_gan.training.data import Batches, TrainingSet

OBSERVABLES = ("magnetization", "helicity", "energy", "defect_error")
SAMPLES = 256  #: at each temperature
LEAST_SAMPLES = 64  #: a temperature with fewer borrows from the nearest ones

Row = dict[str, float]


class Monitor:
    """Fixed training samples at a low, a middle and a high temperature, with all their patterns.

    The generator is given their conditions and always the same noise, so a change from one
    measurement to the next is a change of the weights.
    """

    def __init__(self, data: TrainingSet, batches: Batches) -> None:
        levels = np.unique(data.temperature)
        random = np.random.default_rng(0)
        least = min(LEAST_SAMPLES, max(len(data.temperature) // 3, 1))
        self.device = batches.angles.device
        self.conditions = {}
        self.simulated = {}
        for level in np.unique(levels[len(levels) * np.array([1, 3, 5]) // 6]).tolist():
            gaps = np.abs(data.temperature - level)
            near = np.flatnonzero(gaps <= np.sort(gaps)[least - 1])
            chosen = random.permutation(near)[:SAMPLES]
            angles, self.conditions[level] = batches.take(torch.as_tensor(chosen))
            self.simulated[level] = self._measure(angles, level, "data")

    def __call__(self, generator: Generator) -> list[Row]:
        """A row for each temperature, with the `OBSERVABLES` of the generator and of the data."""
        with seeded(0, self.device):
            return [
                {"temperature": level}
                | self._measure(generator.sample(conditions), level, "generated")
                | self.simulated[level]
                for level, conditions in self.conditions.items()
            ]

    def _measure(self, angles: Tensor, temperature: float, side: str) -> Row:
        # These are means over samples, so all patterns can be pooled as one condition.
        spins = xt.Spins(angles.double().numpy(force=True))
        means = xt.observables(spins, temperature=temperature, workers=1).iloc[0]
        target = self.conditions[temperature].defects.numpy(force=True)
        error = np.abs(xt.winding_numbers(spins, workers=1) - target).mean()
        values = {**means, "defect_error": error}
        return {f"{side}_{name}": float(values[name]) for name in OBSERVABLES}
