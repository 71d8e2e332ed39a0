"""What a family of networks implements, so that one loop trains it and one loader reads it.

Whatever takes tensors here runs inside the training step, which a GPU replays as a CUDA graph. It
must therefore keep its shapes fixed, make no tensor from host data, and never read a value back
(no ``.item()``, no ``if tensor``). Noise comes from torch's default generator, which callers seed.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from torch import Tensor, nn


@dataclass(frozen=True)
class Conditions:
    """What is asked of each of ``n`` samples, as float32 tensors on the networks' device.

    Attributes
    ----------
    defects : (n, H, W)
        The winding number of each plaquette.
    temperature : (n,)
    sector : (n, 2), optional
        The turns along column 0 and along row 0. By default, those of least twist.
    """

    defects: Tensor
    temperature: Tensor
    sector: Tensor | None = None

    def __len__(self) -> int:
        return len(self.temperature)

    def __getitem__(self, index: slice | Tensor) -> "Conditions":
        sector = None if self.sector is None else self.sector[index]
        return Conditions(self.defects[index], self.temperature[index], sector)


class Critic(nn.Module, ABC):
    """Scores samples: higher for real ones. Samples of a batch must not affect each other."""

    def view(self, fields: Tensor, conditions: Conditions) -> Tensor:
        """What this critic sees of the fields. The gradient penalty acts in this space."""
        return fields

    @abstractmethod
    def forward(self, view: Tensor, conditions: Conditions) -> Tensor:
        """(n,) scores."""


class Generator(nn.Module, ABC):
    """Draws spins, in a form of its own choosing that is called *fields* here.

    A family's constructor takes ``(shape, temperatures, **options)`` and hands all of them on to
    this one. They are saved with the weights, so the options are plain JSON values.

    Attributes
    ----------
    shape : (int, int)
        The lattice of the training data.
    temperatures : tuple of float
        The distinct temperatures of the training data, ascending.
    provenance : dict
        How the weights were trained: preset, steps, seed and version.
    repaired : int
        How many samples `to_angles` has had to correct, to give them the defects asked for.
    takes_sectors : bool
        Whether the samples are in the sectors that the conditions name.
    """

    takes_sectors = False

    def __init__(self, shape: Sequence[int], temperatures: Sequence[float], **options: Any) -> None:
        super().__init__()
        self.shape = (shape[0], shape[1])
        self.temperatures = tuple(temperatures)
        self.options = options
        self.provenance: dict[str, Any] = {}
        self.repaired = 0

    @abstractmethod
    def make_critics(self) -> list[Critic]:
        """Untrained critics for this generator's fields."""

    @abstractmethod
    def check(self, shape: tuple[int, int], temperatures: np.ndarray) -> None:
        """Raise `InputError` unless this lattice and all these temperatures can be served."""

    @abstractmethod
    def forward(self, conditions: Conditions) -> Tensor:
        """(n, ...) fields, from fresh noise."""

    @abstractmethod
    def to_fields(self, angles: Tensor, conditions: Conditions) -> Tensor:
        """Real (n, H, W) angles, in the form that `forward` returns."""

    @abstractmethod
    def to_angles(self, fields: Tensor, conditions: Conditions) -> Tensor:
        """(n, H, W) radians."""

    def training_pass(
        self, conditions: Conditions, progress: Tensor
    ) -> tuple[Tensor, dict[str, Tensor]]:
        """Fresh fields, and by name the scalar terms to add to their adversarial loss.

        The scalar ``progress`` is the fraction of the run that is done.
        """
        return self(conditions), {}

    def sample(self, conditions: Conditions) -> Tensor:
        """(n, H, W) radians, from fresh noise."""
        return self.to_angles(self(conditions), conditions)
