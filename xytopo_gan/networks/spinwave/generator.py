"""The spin-wave generator: Gaussian waves around the defects' field, bent by invertible layers.

The sites are coloured like a chessboard. Springs and coupling layers shape the white ones. Every
bond has one black end, so the last layer keeps the charges by putting each black spin where its
four neighbours allow. The map from noise to spins is invertible, so each sample's density is known.
"""

import itertools
import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from xytopo.core.errors import InputError
from xytopo_gan.networks.base import Conditions, Critic, Generator
from xytopo_gan.networks.spinwave.bonds import (
    WALL,
    divergence,
    gradient,
    integrate,
    outward,
    pull_inside,
    smooth,
    vortex_bonds,
    wrap,
)
from xytopo_gan.networks.spinwave.context import Background, Relaxation
from xytopo_gan.networks.spinwave.critic import BondCritic
from xytopo_gan.networks.spinwave.density import Density
from xytopo_gan.networks.spinwave.layers import Coupling, Placement
from xytopo_gan.networks.spinwave.springs import follow_springs

#: Steps (dy, dx) from a black site to its neighbours, in the order of `outward`.
NEAREST = [(1, 0), (0, 1), (-1, 0), (0, -1)]
#: Steps from a white site to those of the other white sublattice, nearest first.
DIAGONAL = sorted(itertools.product([-3, -1, 1, 3], repeat=2), key=lambda step: math.hypot(*step))
#: Of the loss on `scattered_like` patterns, where that on the data's has 1.
SCATTERED_WEIGHT = 0.5
#: In those patterns, an antivortex's weight falls by up to this power of its distance.
STRONGEST_BINDING = 3


class SpinWaveGenerator(Generator):
    """Its fields are (n, 2, H, W) bond angles.

    Parameters
    ----------
    channels, rounds : int
        The width and depth of the network that reads the defects.
    stages : int
        How many times the waves follow springs.
    width, couplings : int
        The width and number of the coupling layers.
    """

    nearest: Tensor
    diagonal: Tensor

    def __init__(
        self,
        shape: Sequence[int],
        temperatures: Sequence[float],
        channels: int = 24,
        rounds: int = 2,
        stages: int = 2,
        width: int = 32,
        couplings: int = 6,
    ) -> None:
        super().__init__(
            shape,
            temperatures,
            channels=channels,
            rounds=rounds,
            stages=stages,
            width=width,
            couplings=couplings,
        )
        self.relaxation = Relaxation(channels, rounds, stages)
        self.couplings = nn.ModuleList(
            Coupling(len(DIAGONAL), channels, width) for _ in range(couplings)
        )
        self.placement = Placement(width)
        self.register_buffer("nearest", torch.tensor(NEAREST), persistent=False)
        self.register_buffer("diagonal", torch.tensor(DIAGONAL), persistent=False)

    def make_critics(self) -> list[Critic]:
        return [BondCritic()]

    def check(self, shape: tuple[int, int], temperatures: np.ndarray) -> None:
        coldest, hottest = self.temperatures[0], self.temperatures[-1]
        outside = (temperatures < coldest - 1e-6) | (temperatures > hottest + 1e-6)
        if outside.any():
            raise InputError(
                f"this model serves temperatures from {coldest:g} to {hottest:g}, not "
                f"{temperatures[outside][0]:g}: simulate instead, or train on a wider range"
            )

    def forward(self, conditions: Conditions) -> Tensor:
        background = self.relaxation(vortex_bonds(conditions.defects), conditions.temperature)
        return self.flow(free_waves(conditions.defects), background, conditions.temperature)

    def training_pass(
        self, conditions: Conditions, progress: Tensor
    ) -> tuple[Tensor, dict[str, Tensor]]:
        # The free energy needs no data, so it also teaches patterns that the data lack, and dwells
        # on the hardest that they have: defects at the lowest temperature.
        defects, temperature = conditions.defects, conditions.temperature
        charged = torch.where(defects.any(1, True).any(2, True), defects, defects.roll(1, 0))
        coldest = torch.full_like(temperature, self.temperatures[0])
        bonds, free_energy = self.draw(
            Conditions(
                torch.cat([defects, charged, scattered_like(defects)]),
                torch.cat([temperature, coldest, temperature]),
            )
        )
        as_given, cold, scattered = free_energy.view(3, -1).mean(1)
        return bonds[: len(conditions)], {
            "free_energy": as_given,
            "cold_free_energy": cold,
            "scattered_free_energy": SCATTERED_WEIGHT * scattered,
        }

    def draw(self, conditions: Conditions) -> tuple[Tensor, Tensor]:
        """Fresh bonds, and for each sample E/T + ln q, where q is the generator's density.

        Up to a constant, the mean of that *free energy* is the Kullback-Leibler divergence from the
        Boltzmann distribution. A perfect generator has the same in all samples of a condition.
        Its gradient is the path gradient of `Density`.
        """
        temperature, waves = conditions.temperature, free_waves(conditions.defects)
        background = self.relaxation(vortex_bonds(conditions.defects), temperature)
        density = Density(waves)
        bonds = self.flow(waves, background, temperature, density)
        slope = (density.slope * (2 / temperature.sqrt())).T.view_as(waves)
        change = (slope * integrate(bonds - bonds.detach())).sum((1, 2))  # 0, but for its gradient
        return bonds, (1 - bonds.cos()).sum((1, 2, 3)) / temperature + density.log + change

    def flow(
        self,
        waves: Tensor,
        background: Background,
        temperature: Tensor,
        density: Density | None = None,
    ) -> Tensor:
        """Bonds from (n, H, W) `free_waves`. A ``density`` is kept up to date on the way."""
        n, height, width = waves.shape
        grid = torch.arange(height * width, device=waves.device).view(height, width)
        whites = [grid[::2, ::2].flatten(), grid[1::2, 1::2].flatten()]
        black = torch.cat([grid[::2, 1::2].flatten(), grid[1::2, ::2].flatten()])
        # In a Gaussian wave, a black spin's offset from its neighbours is noise of its own.
        offsets = _pick(divergence(gradient(waves)).flatten(1).T, black) / -4

        for springs in background.springs.unbind(1):
            waves, _ = follow_springs(waves, springs)
            if density:
                density.follow_springs(waves, springs)
        waves = waves.flatten(1).T.contiguous()

        sublattices = [
            (
                sites,
                _step(sites, self.diagonal, height, width),
                background.context.index_select(1, sites),
            )
            for sites in whites
        ]
        for coupling, (sites, around, context) in zip(self.couplings, itertools.cycle(sublattices)):
            spins = _pick(waves, sites)
            moved, log_slopes = coupling(spins, _pick(waves, around), context)
            if density:
                density.warp(waves, sites, spins, moved, log_slopes)
            waves = waves.index_copy(0, sites, moved)

        unit = temperature.sqrt() / 2
        bends = outward(background.bonds).flatten(2).permute(1, 2, 0).index_select(1, black)
        beside = unit * _pick(waves, _step(black, self.nearest, height, width)) + bends
        placed, log_slopes = self.placement(offsets, beside, temperature)
        if density:
            # At the wall ∇ ln q has no bound, so this layer keeps its plain gradient.
            density.log = density.log - log_slopes.sum(0)
        angles = (unit * waves).index_copy(0, black, placed)
        return background.bonds + gradient(angles.T.reshape(n, height, width))

    def to_fields(self, angles: Tensor, conditions: Conditions) -> Tensor:
        return wrap(gradient(angles))

    def to_angles(self, fields: Tensor, conditions: Conditions) -> Tensor:
        """Angles with exactly the defects asked for, and a uniform global angle."""
        bonds = fields.double()
        bonds = bonds + wrap(gradient(integrate(bonds)) - bonds)  # undo float32's rounding
        crossed = bonds.abs().amax((1, 2, 3)) > WALL
        if crossed.any():
            bonds[crossed] = pull_inside(bonds[crossed])
            self.repaired += int(crossed.sum())
        turn = math.tau * torch.rand_like(bonds[:, 0, :1, :1])
        return wrap(integrate(bonds) + turn).float()

    def sample(self, conditions: Conditions) -> Tensor:
        """As `forward` and `to_angles`, but equal conditions share their background."""
        bonds = vortex_bonds(conditions.defects)
        rows = torch.cat([bonds.flatten(1), conditions.temperature[:, None]], dim=1)
        if (rows == rows[0]).all():
            background = self.relaxation(bonds[:1], conditions.temperature[:1])
        else:
            rows, which = rows.unique(dim=0, return_inverse=True)
            distinct = rows[:, :-1].unflatten(1, bonds.shape[1:])
            background = self.relaxation(distinct, rows[:, -1])[which]
        fields = self.flow(free_waves(conditions.defects), background, conditions.temperature)
        return self.to_angles(fields, conditions)


def free_waves(like: Tensor) -> Tensor:
    """(n, H, W) Gaussian spin waves, in units of √T / 2."""
    return 2 * smooth(torch.randn_like(like), 0.5)


def scattered_like(defects: Tensor) -> Tensor:
    """(n, H, W) random patterns, with 1, 3 or 6 pairs for each 256 sites in turn.

    The vortices lie anywhere. The antivortices are drawn towards them by a Coulomb force of random
    strength, so the patterns range from a free gas to bound pairs and clusters.
    """
    n, sites = len(defects), defects[0].numel()
    turn = torch.arange(n, device=defects.device)[:, None] % 3 + 1
    pairs = turn * (turn + 1) // 2 * sites // 256

    def choose(log_weights: Tensor) -> Tensor:
        arrivals = torch.empty_like(log_weights).exponential_().log() - log_weights
        return (arrivals.flatten(1).argsort().argsort() < pairs).view_as(defects).float()

    vortices = choose(torch.zeros_like(defects))
    strength = STRONGEST_BINDING * torch.rand_like(defects[:, :1, :1])
    attraction = strength * smooth(math.tau * vortices, 1)
    return vortices - choose(attraction.masked_fill(vortices > 0, -math.inf))


def _step(sites: Tensor, steps: Tensor, height: int, width: int) -> Tensor:
    """(k, m) flat indices of the sites that (k, 2) steps lead to from (m,) sites."""
    return (sites // width + steps[:, :1]) % height * width + (sites + steps[:, 1:]) % width


def _pick(rows: Tensor, sites: Tensor) -> Tensor:
    """``rows[sites]``, whose gradient would sort the indices on a GPU."""
    return rows.index_select(0, sites.flatten()).unflatten(0, sites.shape)
