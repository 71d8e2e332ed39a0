"""The training set: checked once, then kept on the networks' device."""

import zlib
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

import xytopo as xt
from xytopo_gan.networks.base import Conditions, Generator


@dataclass(frozen=True)
class TrainingSet:
    """Samples with their labels. Each distinct defect pattern is stored once.

    Attributes
    ----------
    angles : (n, H, W) float32
    temperature : (n,) float64
        Rounded to six decimals, so that 0.8 in float32 is 0.8.
    patterns : (p, H, W) int8
    pattern_of : (n,) int64
    """

    angles: np.ndarray
    temperature: np.ndarray
    patterns: np.ndarray
    pattern_of: np.ndarray

    @classmethod
    def from_spins(cls, spins: xt.Spins) -> "TrainingSet":
        """The defects are measured, so the spins need no label but their temperature."""
        on_torus = all(spins.periodic) and spins.valid is None
        if not (spins.planar and spins.symmetry == "polar" and on_torus):
            raise xt.InputError(
                f"training needs polar XY spins on a torus without a mask, not {spins}: "
                "'xytopo-gan dataset' writes such data"
            )
        if spins.temperature is None:
            raise xt.InputError(
                "the training data have no temperatures: store them under the key 'temperature'"
            )
        charges = xt.winding_numbers(spins).astype(np.int8).reshape(len(spins), -1)
        # As raw bytes, rows sort much faster than with np.unique(axis=0).
        rows = charges.view(f"V{charges.shape[1]}").ravel()
        _, first, pattern_of = np.unique(rows, return_index=True, return_inverse=True)
        patterns = charges[first].reshape(-1, *spins.shape)
        angles = spins.angles.astype(np.float32)
        return cls(angles, spins.temperature.round(6), patterns, pattern_of)

    @property
    def shape(self) -> tuple[int, int]:
        return self.angles.shape[1], self.angles.shape[2]

    @property
    def most_defects(self) -> int:
        return int(np.count_nonzero(self.patterns, axis=(1, 2)).max())

    def checksum(self) -> int:
        """Tells whether a run is resumed on the data that it began with."""
        return zlib.crc32(self.angles.data, zlib.crc32(self.temperature.data))


class Batches:
    """Draws samples of a training set without leaving the device."""

    def __init__(self, data: TrainingSet, generator: Generator, device: torch.device) -> None:
        def floats(array: np.ndarray) -> Tensor:
            return torch.as_tensor(array, dtype=torch.float32, device=device)

        references = generator.references(data.patterns)
        self.angles, self.temperature = floats(data.angles), floats(data.temperature)
        self.references = None if references is None else floats(references)
        self.patterns = torch.as_tensor(data.patterns, device=device)
        self.pattern_of = torch.as_tensor(data.pattern_of, device=device)

    def take(self, index: Tensor) -> tuple[Tensor, Conditions]:
        """These samples' angles and conditions."""
        pattern = self.pattern_of[index]
        reference = None if self.references is None else self.references[pattern]
        conditions = Conditions(self.patterns[pattern].float(), self.temperature[index], reference)
        return self.angles[index], conditions

    def draw(self, n: int) -> tuple[Tensor, Conditions]:
        """Random samples, with replacement: there is no position in the data to save."""
        return self.take(torch.randint(len(self.angles), (n,), device=self.angles.device))
