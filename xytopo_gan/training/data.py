"""The training set: checked once, then kept on the networks' device."""

import zlib
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

import xytopo as xt
from xytopo_gan.networks.base import Conditions
from xytopo_gan.simulation.arguments import check_xy_torus


@dataclass(frozen=True)
class TrainingSet:
    """Samples with their labels.

    Attributes
    ----------
    angles : (n, H, W) float32
    defects : (n, H, W) int8
    temperature : (n,) float64
        Rounded to six decimals, so that 0.8 in float32 is 0.8.
    """

    angles: np.ndarray
    defects: np.ndarray
    temperature: np.ndarray

    @classmethod
    def from_spins(cls, spins: xt.Spins) -> "TrainingSet":
        """The defects are measured, so the spins need no label but their temperature."""
        check_xy_torus(spins, "training")
        if spins.temperature is None:
            raise xt.InputError(
                "the training data have no temperatures: store them under the key 'temperature'"
            )
        angles = spins.angles.astype(np.float32)
        return cls(angles, xt.winding_numbers(spins), spins.temperature.round(6))

    @property
    def shape(self) -> tuple[int, int]:
        return self.angles.shape[1], self.angles.shape[2]

    @property
    def most_defects(self) -> int:
        return int(np.count_nonzero(self.defects, axis=(1, 2)).max())

    def checksum(self) -> int:
        """Tells whether a run is resumed on the data that it began with."""
        return zlib.crc32(self.angles.data, zlib.crc32(self.temperature.data))


class Batches:
    """Draws samples of a training set without leaving the device."""

    def __init__(self, data: TrainingSet, device: torch.device) -> None:
        self.angles = torch.as_tensor(data.angles, device=device)
        self.defects = torch.as_tensor(data.defects, device=device)
        self.temperature = torch.as_tensor(data.temperature, dtype=torch.float32, device=device)

    def take(self, index: Tensor) -> tuple[Tensor, Conditions]:
        """These samples' angles and conditions."""
        return self.angles[index], Conditions(self.defects[index].float(), self.temperature[index])

    def draw(self, n: int) -> tuple[Tensor, Conditions]:
        """Random samples, with replacement: there is no position in the data to save."""
        return self.take(torch.randint(len(self.angles), (n,), device=self.angles.device))
