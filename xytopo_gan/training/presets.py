"""Named sets of hyperparameters. Imports no numerical library."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from xytopo.core.errors import InputError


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
        Adam's learning rates at their height.
    warm_up : int
        Steps over which both rates rise from 0.
    final_rate : float
        Both rates fall to this fraction along half a cosine. 1 keeps them constant.
    betas : (float, float)
        Adam's β₁ and β₂.
    penalty : float
        λ of the gradient penalty, Eq. 22.
    adversarial : float
        The weight of the critics' score in the generator's loss. With 0 there are no critics.
    likelihood : float
        The weight of −ln q of the data, for a family that knows its density q.
    hamiltonian : str or None
        Such a family also lowers the free energy of this one, such as ``"xy:nematic=0.3"``.
    clip : float or None
        The largest norm of a network's gradient.
    averaging : float
        The saved generator is a moving average of the weights with this decay. 0 saves the last.
    augment : bool
        Whether batches are moved by random symmetries, of those that the data have.
    when_harder : mapping
        Other values of these fields for lattices beyond 16×16, or for four defects or more.
    crps : float
        The weight of the continuous ranked probability score of a U-Net's bonds.
    """

    name: str
    family: str
    steps: int
    network: Mapping[str, Any] = field(default_factory=dict)
    batch_size: int = 64
    critic_steps: int = 10
    generator_rate: float = 1e-4
    critic_rate: float = 1e-4
    warm_up: int = 0
    final_rate: float = 1.0
    betas: tuple[float, float] = (0.9, 0.999)
    penalty: float = 1.0
    adversarial: float = 1.0
    likelihood: float = 0.0
    hamiltonian: str | None = None
    clip: float | None = None
    averaging: float = 0.0
    augment: bool = True
    when_harder: Mapping[str, Any] = field(default_factory=dict)
    crps: float = 0.0

    def suited_to(self, shape: tuple[int, int], defects: int) -> "Preset":
        """The settings for data on this lattice, with up to so many defects in a sample."""
        harder = shape[0] * shape[1] > 16 * 16 or defects >= 4
        return replace(self, **(self.when_harder if harder else {}), when_harder={})

    def rate_factor(self, step: int) -> float:
        """What both learning rates are multiplied by at this step."""
        fall = (1 - math.cos(math.pi * step / self.steps)) / 2
        rise = min(1, (step + 1) / (self.warm_up + 1))
        return rise * (1 - (1 - self.final_rate) * fall)

    def decay(self, step: int) -> float:
        """The average's decay at this step: less at first, to forget the initial weights."""
        return min(self.averaging, step / (step + 9))


PRESETS = {
    preset.name: preset
    for preset in [
        # 120 epochs of 315,000 samples, of which the critics see 10 batches of 64 in each step.
        Preset(
            "paper",
            "unet",
            steps=59_063,
            when_harder={"generator_rate": 5e-5, "critic_steps": 20, "steps": 29_532},
        ),
        Preset(
            "paper-small",
            "unet",
            steps=4000,
            network={
                "widths": [16, 16],
                "critic_widths": [8, 16],
                "noise_channels": 2,
                "winding_weight": 0.0,
                "continuum": True,
                "spin_waves": True,
                "walls": True,
                "residual": True,
                "skip_noise": 2,
                "bond_critic": True,
            },
            batch_size=32,
            critic_steps=1,
            generator_rate=2e-3,
            critic_rate=1e-3,
            warm_up=20,
            final_rate=0.02,
            betas=(0.7, 0.99),
            penalty=10.0,
            averaging=0.995,
            crps=4000.0,
        ),
        Preset(
            "spinwave",
            "spinwave",
            steps=16_000,
            network={"slopes": 7, "isotropic": False},
            batch_size=32,
            critic_steps=1,
            generator_rate=4e-3,
            critic_rate=1e-3,
            warm_up=100,
            final_rate=0.005,
            betas=(0.9, 0.99),
            penalty=10.0,
            adversarial=0.0,
            likelihood=1.0,
            clip=10.0,
            averaging=0.995,
        ),
    ]
}


def find_preset(preset: str | Preset | None, fourier_critic: bool = True) -> Preset:
    """The preset of this name, or this one, with the Fourier critic left out if asked."""
    if not isinstance(preset, Preset):
        if not isinstance(preset, str) or preset not in PRESETS:
            raise InputError(f"choose a preset out of {', '.join(PRESETS)}")
        preset = PRESETS[preset]
    if fourier_critic:
        return preset
    if preset.family != "unet":
        raise InputError(f"the {preset.name} preset has no Fourier critic to switch off")
    return replace(preset, network={**preset.network, "fourier_critic": False})
