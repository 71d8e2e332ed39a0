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
from xytopo_gan.networks.bonds import (
    WALL,
    gradient,
    integrate,
    outward,
    pull_inside,
    smooth,
    turns_around,
    vortex_bonds,
    wrap,
)
from xytopo_gan.networks.spinwave.context import Background, Relaxation
from xytopo_gan.networks.spinwave.critic import BondCritic
from xytopo_gan.networks.spinwave.density import Density, TrainingDensity, log_spin_waves
from xytopo_gan.networks.spinwave.layers import NARROW, Coupling, Placement
from xytopo_gan.networks.spinwave.springs import follow_springs, without_black
from xytopo_gan.networks.spinwave.sublattices import DIAGONAL, Sublattice, colouring, pick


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
    slopes : int
        Of the broken line by which a layer warps each spin.
    isotropic : bool
        Whether the last layer takes all four bonds of a site to be alike, as they are in Eq. 1.
    """

    takes_sectors = True

    def __init__(
        self,
        shape: Sequence[int],
        temperatures: Sequence[float],
        channels: int = 24,
        rounds: int = 2,
        stages: int = 2,
        width: int = 32,
        couplings: int = 6,
        slopes: int = 5,
        isotropic: bool = True,
    ) -> None:
        super().__init__(
            shape,
            temperatures,
            channels=channels,
            rounds=rounds,
            stages=stages,
            width=width,
            couplings=couplings,
            slopes=slopes,
            isotropic=isotropic,
        )
        self.relaxation = Relaxation(channels, rounds, stages)
        self.couplings = nn.ModuleList(
            Coupling(len(DIAGONAL), channels, width, slopes) for _ in range(couplings)
        )
        self.placement = Placement(width, slopes, isotropic)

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
        background = self._background(conditions)
        return self.flow(free_waves(conditions.defects), background, conditions.temperature)

    def draw(
        self,
        conditions: Conditions,
        copies: int = 1,
        jx: float = 1,
        jy: float = 1,
        nematic: float = 0,
    ) -> tuple[Tensor, Tensor]:
        """Fresh bonds, ``copies`` for each condition in a row, and for each sample E/T + ln q.

        The mean of that *free energy* is, up to a constant, the Kullback-Leibler divergence from
        the Boltzmann distribution. A perfect generator has the same in all samples of a condition.
        Its gradient is the path gradient of `TrainingDensity`. The couplings are those of `XY`.
        """
        index = torch.arange(copies * len(conditions), device=conditions.defects.device) // copies
        background, conditions = self._background(conditions)[index], conditions[index]
        temperature, waves = conditions.temperature, free_waves(conditions.defects)
        density = TrainingDensity(waves, temperature)
        bonds = self.flow(waves, background, temperature, density)
        slope = (density.slope * (2 / temperature.sqrt())).T.view_as(waves)
        change = (slope * integrate(bonds - bonds.detach())).sum((1, 2))  # 0, but for its gradient
        along_y, along_x = (1 - bonds.cos()).sum((2, 3)).T
        aligning = 2 * nematic * bonds.sin().square().sum((1, 2, 3))
        energy = (jx * along_x + jy * along_y + aligning) / temperature
        trespass = (bonds.abs() - WALL).relu().sum((1, 2, 3)) / NARROW
        return bonds, energy + trespass + density.log.to(energy.dtype) + change

    def flow(
        self,
        waves: Tensor,
        background: Background,
        temperature: Tensor,
        density: Density | None = None,
    ) -> Tensor:
        """Bonds from (n, H, W) `free_waves`. A ``density`` is kept up to date on the way."""
        offsets = _offsets(waves)
        for springs in background.springs.unbind(1):
            if density:
                waves = density.follow_springs(waves, springs)
            else:
                waves, _ = follow_springs(waves, springs)
        waves = _rows(waves)
        for coupling, white, context in self._couplings(background):
            spins = pick(waves, white.sites)
            moved, log_slopes = coupling(spins, pick(waves, white.around), context)
            if density:
                density.warp(waves, white.sites, spins, moved, log_slopes)
            waves = waves.index_copy(0, white.sites, moved)
        bonds, log_slopes = self._place(waves, offsets, background.bonds, temperature)
        if density:  # at the wall ∇ ln q has no bound, so this layer keeps its plain gradient
            density.stretch(log_slopes)
        return bonds

    def sketch(self, conditions: Conditions) -> Tensor:
        """(n, H, W) radians from the last layer alone, on plain waves and the Poisson solution."""
        waves, bonds = (
            free_waves(conditions.defects),
            vortex_bonds(conditions.defects, conditions.sector),
        )
        fields, _ = self._place(_rows(waves), _offsets(waves), bonds, conditions.temperature)
        return self.to_angles(fields, conditions)

    def log_density(self, bonds: Tensor, conditions: Conditions, precise: bool = True) -> Tensor:
        """(n,) ln q of any states with these conditions, by running `flow` backwards."""
        temperature, black = conditions.temperature, colouring(bonds).black
        sector = turns_around(bonds).round()
        background = self._background(Conditions(conditions.defects, temperature, sector))
        field = integrate(bonds - background.bonds)
        angles = _rows(field)
        offsets, log_slopes = self.placement.invert(
            pick(angles, black.sites), _around_black(angles, background.bonds), temperature
        )
        log_volume = log_slopes.sum(0, dtype=torch.float64)

        waves = 2 / temperature.sqrt() * angles
        for coupling, white, context in reversed(self._couplings(background)):
            spins, around = pick(waves, white.sites), pick(waves, white.around)
            moved, log_slopes = coupling(spins, around, context, inverse=True)
            waves = waves.index_copy(0, white.sites, moved)
            log_volume = log_volume + log_slopes.sum(0, dtype=torch.float64)
        waves = waves.T.reshape(field.shape)
        for springs in reversed(background.springs.unbind(1)):
            waves, shrinking = follow_springs(waves, springs, -1, precise)
            log_volume = log_volume - shrinking
        log_source = log_spin_waves(without_black(waves), temperature)
        return log_source - offsets.square().sum(0, dtype=torch.float64) / 2 - log_volume

    def to_fields(self, angles: Tensor, conditions: Conditions) -> Tensor:
        return wrap(gradient(angles))

    def to_angles(self, fields: Tensor, conditions: Conditions) -> Tensor:
        """Angles with exactly the defects asked for, and a uniform global angle."""
        return self._finish(fields)[0]

    def sample_with_density(self, conditions: Conditions) -> tuple[Tensor, Tensor]:
        """(n, H, W) radians from fresh noise, and the (n,) float64 ln q of each."""
        background, waves = self._background(conditions), free_waves(conditions.defects)
        density = Density(waves, conditions.temperature)
        bonds = self.flow(waves, background, conditions.temperature, density)
        angles, log_volume = self._finish(bonds)
        return angles, density.log - log_volume

    def _place(
        self, waves: Tensor, offsets: Tensor, bonds: Tensor, temperature: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The bonds once black spins are placed among (H·W, n) waves, and the log slopes."""
        angles = temperature.sqrt() / 2 * waves
        placed, log_slopes = self.placement(offsets, _around_black(angles, bonds), temperature)
        angles = angles.index_copy(0, colouring(bonds).black.sites, placed)
        return bonds + gradient(angles.T.reshape(-1, *bonds.shape[2:])), log_slopes

    def _finish(self, fields: Tensor) -> tuple[Tensor, Tensor]:
        """(n, H, W) angles, and the (n,) log Jacobian of any repairs."""
        bonds = fields.double()
        bonds = bonds + wrap(gradient(integrate(bonds)) - bonds)  # undo float32's rounding
        crossed = bonds.abs().amax((1, 2, 3)) > WALL
        log_volume = bonds.new_zeros(len(bonds))
        if crossed.any():
            bonds[crossed], log_volume[crossed] = pull_inside(bonds[crossed])
            self.repaired += int(crossed.sum())
        turn = math.tau * torch.rand_like(bonds[:, 0, :1, :1])
        return wrap(integrate(bonds) + turn).float(), log_volume

    def _background(self, conditions: Conditions) -> Background:
        """In inference, a batch of one pattern is relaxed once for each temperature and sector."""
        defects, temperature = conditions.defects, conditions.temperature
        if conditions.sector is None or not torch.is_inference_mode_enabled():
            return self.relaxation(vortex_bonds(defects, conditions.sector), temperature)
        labels, which = torch.column_stack([temperature, conditions.sector]), None
        if (defects == defects[0]).all():
            labels, which = labels.unique(dim=0, return_inverse=True)
        bonds = vortex_bonds(defects[: len(labels)], labels[:, 1:])
        background = self.relaxation(bonds, labels[:, 0])
        return background if which is None or len(labels) == 1 else background[which]

    def _couplings(self, background: Background) -> list[tuple[nn.Module, Sublattice, Tensor]]:
        """Each coupling layer, with the sublattice that it moves and the context there."""
        whites = colouring(background.bonds).whites
        contexts = [background.context.index_select(1, white.sites) for white in whites]
        return list(zip(self.couplings, itertools.cycle(whites), itertools.cycle(contexts)))


def _rows(field: Tensor) -> Tensor:
    """An (n, H, W) field as (H·W, n)."""
    return field.flatten(1).T.contiguous()


def _offsets(waves: Tensor) -> Tensor:
    """(m, n) unit noise: how far each black spin of a Gaussian wave is from its neighbours."""
    return pick(_rows(waves - without_black(waves)), colouring(waves).black.sites)


def _around_black(angles: Tensor, bonds: Tensor) -> Tensor:
    """The (4, m, n) angles of each black site's neighbours, from (H·W, n) fluctuations."""
    black = colouring(bonds).black
    bends = outward(bonds).flatten(2).permute(1, 2, 0).index_select(1, black.sites)
    return pick(angles, black.around) + bends


def free_waves(like: Tensor) -> Tensor:
    """(n, H, W) Gaussian spin waves, in units of √T / 2."""
    return 2 * smooth(torch.randn_like(like), 0.5)
