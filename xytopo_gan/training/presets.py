"""Named sets of hyperparameters. Imports no numerical library."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Preset:
    """Everything that decides a training run, apart from the data and the seed.

    Attributes
    ----------
    name : str
    family : str
        Which generator, with its critics: a key of ``xytopo_gan.networks.saved.FAMILIES``.
    steps : int
        Generator updates in the whole run.
    network : mapping
        Keywords for the family's constructor.
    batch_size : int
        Samples in one update, over all processes together.
    critic_steps : int
        Updates of each critic for one of the generator, each on a fresh batch.
    generator_rate, critic_rate : float
        Adam's learning rates at the start.
    final_rate : float
        Both rates fall to this fraction along half a cosine. 1 keeps them constant.
    betas : (float, float)
        Adam's β₁ and β₂.
    penalty : float
        λ of the gradient penalty, Eq. 22.
    averaging : float
        The saved generator is a moving average of the weights with this decay. 0 saves the last.
    augment : bool
        Whether batches are moved by random symmetries of the model.
    """

    name: str
    family: str
    steps: int
    network: Mapping[str, Any] = field(default_factory=dict)
    batch_size: int = 64
    critic_steps: int = 10
    generator_rate: float = 1e-4
    critic_rate: float = 1e-4
    final_rate: float = 1.0
    betas: tuple[float, float] = (0.9, 0.999)
    penalty: float = 1.0
    averaging: float = 0.0
    augment: bool = True

    def rate_factor(self, step: int) -> float:
        """What both learning rates are multiplied by at this step."""
        fall = (1 - math.cos(math.pi * step / self.steps)) / 2
        return 1 - (1 - self.final_rate) * fall

    def decay(self, step: int) -> float:
        """The average's decay at this step: less at first, to forget the initial weights."""
        return min(self.averaging, step / (step + 9))


PRESETS = {
    preset.name: preset
    for preset in [
        # 120 epochs of 315,000 samples, of which the critics see 10 batches of 64 in each step.
        Preset("paper", "unet", steps=59_063),
    ]
}
