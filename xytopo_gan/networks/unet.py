"""The paper's generator (Fig. 5): a U-Net from defects to spin vectors."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, group_norm, leaky_relu

from xytopo.core.errors import InputError
from xytopo_gan.networks.base import Conditions, Critic, Generator
from xytopo_gan.networks.bonds import integrate, vortex_bonds
from xytopo_gan.networks.continuum import bounce, curl_free
from xytopo_gan.networks.critics import BondCritic, FourierCritic, RealSpaceCritic
from xytopo_gan.networks.layers import SLOPE, TorusConv, three_convolutions
from xytopo_gan.networks.winding import winding_loss

EMBEDDING_SIZE = 8
ADAIN_EPSILON = 0.5
DEFECT_WEIGHT = 100.0  #: α of Eq. 18
WINDING_FROM = 1 / 3  #: the fraction of the run after which the winding loss counts
MAX_LABELS = 100
SKIP_NOISE_SIZE = 0.1  #: so that it does not drown the encoder's features at first


class EncoderBlock(nn.Module):
    """A convolution, with the block's input added to its output."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.convolution = TorusConv(inputs, outputs, 3)
        self.shortcut = TorusConv(inputs, outputs, 1)

    def forward(self, features: Tensor) -> Tensor:
        return leaky_relu(self.convolution(features), SLOPE) + self.shortcut(features)


class AdaIN(nn.Module):
    """Gives each channel of each sample the mean and spread that its temperature asks for."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.affine = nn.Linear(EMBEDDING_SIZE, 2 * channels)

    def statistics(self, embedded: Tensor) -> tuple[Tensor, Tensor]:
        """(n, channels) means and scales."""
        mean, excess = self.affine(embedded).chunk(2, dim=1)
        return mean, 1 + excess

    def forward(self, features: Tensor, embedded: Tensor) -> Tensor:
        mean, scale = self.statistics(embedded)
        normalised = group_norm(features, features.shape[1], eps=ADAIN_EPSILON)
        return torch.addcmul(mean[..., None, None], normalised, scale[..., None, None])


class DecoderBlock(nn.Module):
    """Doubles the lattice, and brings in the temperature and the encoder's features."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.upscale = nn.ConvTranspose2d(inputs, outputs, kernel_size=2, stride=2)
        self.convolutions = three_convolutions(2 * outputs, outputs, kernel=5)
        self.adain = AdaIN(outputs)

    def forward(self, features: Tensor, skip: Tensor, embedded: Tensor) -> Tensor:
        return self.adain(self.convolutions(torch.cat([self.upscale(features), skip], 1)), embedded)


class ResidualBlock(DecoderBlock):
    """The same layers, arranged so that narrow ones learn at a high rate.

    Each LeakyReLU gets a centred input, or most would end up always on or always off. AdaIN does
    not normalise, or the defects of a sample would change the gain on all of its spin waves.
    """

    def forward(self, features: Tensor, skip: Tensor, embedded: Tensor) -> Tensor:
        features = torch.cat([self.upscale(features), skip], 1)
        for layer in self.convolutions:
            centred = isinstance(layer, nn.LeakyReLU)
            features = layer(
                features - features.mean((2, 3), keepdim=True) if centred else features
            )
        mean, scale = self.adain.statistics(embedded)
        return torch.addcmul(mean[..., None, None], features + skip, scale[..., None, None])


def turn_at_random(vectors: Tensor) -> Tensor:
    """Rotate each sample of (n, 2, H, W) vectors by its own uniform angle.

    The data's global angle is uniform, and AdaIN removes just such spatial means from the features.
    """
    angle = vectors.new_empty(len(vectors), 1, 1, 1).uniform_(0, 2 * math.pi)
    quarter_turn = torch.stack([-vectors[:, 1], vectors[:, 0]], dim=1)
    return angle.cos() * vectors + angle.sin() * quarter_turn


class UNet(Generator):
    """Its fields are (n, 2, H, W) spin vectors, which need not have unit length.

    Parameters
    ----------
    widths, critic_widths : sequence of int
        Channels at each level. Each level halves the lattice.
    noise_channels : int
        Channels of Gaussian noise at the bottleneck.
    winding_weight : float
        β of Eq. 18.
    fourier_critic : bool
        Whether the second critic takes part (Fig. 16).
    continuum : bool
        The output corrects the bonds of the continuum solution, which the encoder sees too. This
        and the options below depart from the paper.
    spin_waves : bool
        Harmonic spin waves join that solution first, with a learnt size at each temperature.
    walls : bool
        Bonds that the correction takes beyond ±π bounce back, which keeps the defects.
    residual : bool
        The decoder's blocks are `ResidualBlock`.
    skip_noise : int
        So many channels of each skip connection are fresh noise.
    bond_critic : bool
        The real-space critic sees the bond angles over √T, instead of the spins.
    """

    levels: Tensor

    def __init__(
        self,
        shape: Sequence[int],
        temperatures: Sequence[float],
        widths: Sequence[int] = (32, 64, 128),
        critic_widths: Sequence[int] = (64, 128),
        noise_channels: int = 128,
        winding_weight: float = 100.0,
        fourier_critic: bool = True,
        continuum: bool = False,
        spin_waves: bool = False,
        walls: bool = False,
        residual: bool = False,
        skip_noise: int = 0,
        bond_critic: bool = False,
    ) -> None:
        super().__init__(
            shape,
            temperatures,
            widths=widths,
            critic_widths=critic_widths,
            noise_channels=noise_channels,
            winding_weight=winding_weight,
            fourier_critic=fourier_critic,
            continuum=continuum,
            spin_waves=spin_waves,
            walls=walls,
            residual=residual,
            skip_noise=skip_noise,
            bond_critic=bond_critic,
        )
        if (spin_waves or walls) and not continuum:
            raise InputError(
                "spin_waves and walls act on the continuum solution: set continuum too"
            )
        if not 0 <= skip_noise <= min(widths):
            raise InputError(f"skip_noise must be from 0 to {min(widths)}, not {skip_noise}")
        self._check_training_data(cell=2 ** max(len(widths), len(critic_widths)))
        self.register_buffer("levels", torch.tensor(self.temperatures), persistent=False)
        self.embedding = nn.Embedding(len(temperatures), EMBEDDING_SIZE)
        downwards = [1 + 2 * continuum + 2 * spin_waves, *widths]
        self.encoder = nn.ModuleList(EncoderBlock(*pair) for pair in pairwise(downwards))
        upwards = [widths[-1] + noise_channels, *reversed(widths)]
        block = ResidualBlock if residual else DecoderBlock
        self.decoder = nn.ModuleList(block(*pair) for pair in pairwise(upwards))
        self.output = TorusConv(widths[0], 2, 1)
        if spin_waves:
            self.log_wave_size = nn.Parameter(torch.zeros(len(temperatures)))
            for weight in self.output.parameters():  # start from harmonic theory
                nn.init.zeros_(weight)

    def _check_training_data(self, cell: int) -> None:
        if any(side % cell for side in self.shape):
            raise InputError(
                f"the paper's networks need sides that are multiples of {cell}, not "
                f"{self.shape[0]}×{self.shape[1]}: use such a lattice, or the spinwave preset"
            )
        if len(self.temperatures) > MAX_LABELS:
            raise InputError(
                f"the paper's networks learn at most {MAX_LABELS} distinct temperatures, not "
                f"{len(self.temperatures)}: use fewer, or the spinwave preset"
            )

    def make_critics(self) -> list[Critic]:
        real_space = BondCritic if self.options["bond_critic"] else RealSpaceCritic
        critics: list[Critic] = [real_space(self.shape, self.options["critic_widths"])]
        if self.options["fourier_critic"]:
            critics.append(FourierCritic(self.shape, self.options["critic_widths"]))
        return critics

    def check(self, shape: tuple[int, int], temperatures: np.ndarray) -> None:
        if tuple(shape) != self.shape:
            raise InputError(
                f"this model serves {self.shape[0]}×{self.shape[1]} only, not {shape[0]}×"
                f"{shape[1]}: train it on that size, or use a spinwave model"
            )
        for temperature in np.unique(temperatures):
            if not np.isclose(temperature, self.temperatures, rtol=0, atol=1e-6).any():
                known = ", ".join(f"{level:g}" for level in self.temperatures)
                raise InputError(
                    f"this model serves T = {known} only, not {temperature:g}: choose one of "
                    "these, or use a spinwave model"
                )

    def forward(self, conditions: Conditions) -> Tensor:
        label = (conditions.temperature[:, None] - self.levels).abs().argmin(1)
        defects = conditions.defects[:, None]
        if not self.options["continuum"]:
            return turn_at_random(self._through_layers(defects, label).tanh())
        bonds = vortex_bonds(conditions.defects)
        thermal = conditions.temperature.sqrt()[:, None, None, None]
        seen = [defects / thermal, bonds / thermal]
        if self.options["spin_waves"]:
            size = self.log_wave_size.index_select(0, label).exp()[:, None, None, None]
            bonds = bonds + thermal * size * curl_free(torch.randn_like(bonds))
            seen.append(bonds)
        bonds = bonds + curl_free(self._through_layers(torch.cat(seen, 1), label))
        angles = integrate(bounce(bonds) if self.options["walls"] else bonds)
        return turn_at_random(self.to_fields(angles, conditions))

    def _through_layers(self, features: Tensor, label: Tensor) -> Tensor:
        """The U-Net itself: (n, 2, H, W) outputs, for (n,) indices of temperatures."""
        embedded, skips = self.embedding(label), []
        for block in self.encoder:
            skips.append(block(features))
            features = avg_pool2d(skips[-1], 2, divisor_override=1)  # sum pooling
        n, _, height, width = features.shape
        noise = features.new_empty(n, self.options["noise_channels"], height, width).normal_()
        features = torch.cat([features, noise], dim=1)
        for block in self.decoder:
            skip = skips.pop()
            if noisy := self.options["skip_noise"]:
                noise = SKIP_NOISE_SIZE * torch.randn_like(skip[:, :noisy])
                skip = torch.cat([noise, skip[:, noisy:]], dim=1)
            features = block(features, skip, embedded)
        return self.output(features)

    def to_fields(self, angles: Tensor, conditions: Conditions) -> Tensor:
        return torch.stack([angles.cos(), angles.sin()], dim=1)

    def to_angles(self, fields: Tensor, conditions: Conditions) -> Tensor:
        return torch.atan2(fields[:, 1], fields[:, 0])

    def training_pass(
        self, conditions: Conditions, progress: Tensor
    ) -> tuple[Tensor, dict[str, Tensor]]:
        fake = self(conditions)
        weight = self.options["winding_weight"] * (progress >= WINDING_FROM)
        return fake, {"winding": weight * winding_loss(fake, conditions.defects, DEFECT_WEIGHT)}

    def temperature_styles(self) -> tuple[np.ndarray, np.ndarray]:
        """The last AdaIN's means and variances, each (temperatures, channels), as in Fig. 14."""
        last = self.get_submodule(f"decoder.{len(self.decoder) - 1}.adain")
        assert isinstance(last, AdaIN)
        mean, scale = last.statistics(self.embedding.weight)
        return mean.numpy(force=True), scale.square().numpy(force=True)
