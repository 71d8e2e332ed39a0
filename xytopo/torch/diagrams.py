"""Bars as tensors.

A birth or a death is the value of a cell, which is the angle between two spins. A small turn of the
spins leaves the pairing of cells as it is, so the gradient is +1 at one spin and −1 at the other.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from xytopo.core.errors import InputError
from xytopo.core.jit import kernel, step
from xytopo.core.parallel import Workers
from xytopo.core.spaces import Symmetry
from xytopo.core.spins import Spins
from xytopo.io.arrays import as_spins
from xytopo.topology.diagrams import Diagrams
from xytopo.topology.filtration import PlaquetteRule
from xytopo.topology.pairing import NO_CELL
from xytopo.topology.persistence import persistence as plain_persistence

#: Corners around a plaquette, from its own site. These pairs are its sides, then its diagonals.
_PAIRS = ((0, 1), (1, 2), (2, 3), (3, 0), (0, 2), (1, 3))


@dataclass(frozen=True, eq=False, repr=False)
class TensorDiagrams:
    """The diagrams of ``n`` configurations. ``diagrams[i][dim]`` is an (m, 2) tensor.

    Attributes
    ----------
    bars : three (M, 2) tensors
        The births and deaths of H0, H1 and H2 in radians, one sample after the other. An essential
        bar dies at ``inf``.
    plain : Diagrams
        The same bars in NumPy, with their cells.
    """

    bars: tuple[Tensor, ...]
    plain: Diagrams

    def __len__(self) -> int:
        return len(self.plain)

    def __getitem__(self, index: int) -> tuple[Tensor, ...]:
        sample = range(len(self))[index]
        rows = (bars.rows(sample, sample + 1) for bars in self.plain.bars)
        return tuple(bars[part] for bars, part in zip(self.bars, rows, strict=True))

    def __repr__(self) -> str:
        return f"Tensor{self.plain!r}"

    def padded(self, dim: int) -> Tensor:
        """(n, m, 2): each sample's finite bars, filled up with bars (0, 0) of no length."""
        bars = self.plain.of_dimension(dim)
        finite = np.flatnonzero(np.isfinite(bars.values[:, 1]))
        counts = np.diff(np.searchsorted(finite, bars.offsets))
        rows = np.full((len(self), counts.max()), len(bars.values))
        rows[np.arange(counts.max()) < counts[:, None]] = finite
        with_blank = torch.nn.functional.pad(self.bars[dim], (0, 0, 0, 1))
        index = torch.from_numpy(rows.ravel()).to(with_blank.device)
        return with_blank.index_select(0, index).view(*rows.shape, 2)


def persistence(
    angles: Tensor,
    plaquette: PlaquetteRule = "corners",
    *,
    symmetry: Symmetry = "polar",
    periodic: bool | tuple[bool, bool] = True,
    valid: ArrayLike | Tensor | None = None,
    workers: Workers = None,
) -> TensorDiagrams:
    """The bars of `xytopo.persistence`, with gradients.

    Parameters
    ----------
    angles : (n, H, W), (n, 1, H, W) or (H, W) tensor
        Radians, on any device. The bars get its type and device. Cells are paired on the CPU.
    plaquette : "corners" or "edges"
        As for `xytopo.filtration`.
    symmetry, periodic, valid
        As for `xytopo.as_spins`.
    workers : int, Dask client or None
        By default, every core at hand.

    Examples
    --------
    The loop around a vortex is filled by the angle between two opposite spins.

    >>> angles = torch.tensor([[0.0, 1.4], [4.4, 3.0]], requires_grad=True)
    >>> ((birth, death),) = persistence(angles, periodic=False)[0][1]
    >>> torch.autograd.grad(birth, angles)[0]
    tensor([[ 1.,  0.],
            [-1.,  0.]])
    """
    spins = _on_host(angles, symmetry, periodic, valid)
    plain = plain_persistence(spins, plaquette, workers=workers)
    bars = (_BarValues.apply(angles, spins, plain, dim, plaquette) for dim in range(3))
    return TensorDiagrams(tuple(bars), plain)


def _on_host(angles: Tensor, symmetry: Symmetry, periodic: Any, valid: Any) -> Spins:
    """With all options stated: a network's output must never be asked about."""
    if not isinstance(angles, Tensor) or not angles.is_floating_point():
        found = angles.dtype if isinstance(angles, Tensor) else type(angles).__name__
        raise InputError(f"angles must be a tensor of floats, not {found}")
    if angles.ndim not in (2, 3) and (angles.ndim != 4 or angles.shape[1] != 1):
        raise InputError(
            f"angles must be (n, H, W) radians, not {tuple(angles.shape)}: "
            "for cosines and sines, pass torch.atan2(sines, cosines)"
        )
    values = angles.detach().cpu().to(torch.float64, copy=True)
    values = values[None] if angles.ndim == 2 else values.flatten(end_dim=-3)
    stated: dict[str, Any] = {"symmetry": symmetry, "periodic": periodic, "valid": valid}
    return as_spins(values.numpy(), units="radians", layout="nyx", **stated)


class _BarValues(torch.autograd.Function):
    """The exact values of one dimension. The backward pass is linear, and differentiable again."""

    @staticmethod
    def forward(
        ctx: Any, angles: Tensor, spins: Spins, plain: Diagrams, dim: int, plaquette: PlaquetteRule
    ) -> Tensor:
        ctx.shape, ctx.spins, ctx.bars, ctx.dim = angles.shape, spins, plain.bars[dim], dim
        ctx.n_pairs = 6 if plaquette == "corners" else 4
        return torch.tensor(ctx.bars.values, dtype=angles.dtype, device=angles.device)

    @staticmethod
    def backward(ctx: Any, by_bar: Tensor) -> tuple[Tensor | None, ...]:
        spins, bars, size = ctx.spins, ctx.bars, ctx.spins.values.size
        sites = np.full((2, *bars.cells.shape), size)  # a spare site takes what has no gradient
        lattice = spins.values.reshape(len(spins), -1), spins.lattice[1], spins.max_distance
        _find_spins(*lattice, bars.cells, bars.offsets, ctx.dim, ctx.n_pairs, sites)
        ahead, behind = torch.from_numpy(sites).flatten(1).to(by_bar.device)
        by_end = by_bar.flatten()
        by_site = by_end.new_zeros(size + 1).index_add_(0, ahead, by_end)
        by_site = by_site.index_add_(0, behind, -by_end)
        return by_site[:size].view(ctx.shape), None, None, None, None


@kernel(_nrt=False)
def _find_spins(
    angles: np.ndarray,
    width: int,
    limit: float,
    cells: np.ndarray,
    offsets: np.ndarray,
    dim: int,
    n_pairs: int,
    sites: np.ndarray,
) -> None:
    """For each birth and death, the spin that is ahead by that angle and the one that is behind."""
    n, n_sites = angles.shape
    for sample in range(n):
        for bar in range(offsets[sample], offsets[sample + 1]):
            for end in range(2):
                cell = cells[bar, end]
                if cell == NO_CELL or dim + end == 0:
                    continue
                along_x = cell >= n_sites
                corners = _corners(cell - n_sites * along_x, width, n_sites)
                if dim + end == 1:
                    a, b = corners[0], corners[1] if along_x else corners[3]
                else:
                    a, b = _widest_pair(angles[sample], corners, n_pairs, limit)
                turn = _turn(angles[sample, a], angles[sample, b], limit)
                if turn != 0:
                    sites[0, bar, end] = sample * n_sites + (a if turn > 0 else b)
                    sites[1, bar, end] = sample * n_sites + (b if turn > 0 else a)


@step
def _corners(site: int, width: int, n_sites: int) -> tuple[int, int, int, int]:
    to_right = 1 if (site + 1) % width else 1 - width
    above = site + width if site + width < n_sites else site + width - n_sites
    return site, site + to_right, above + to_right, above


@step
def _widest_pair(
    angles: np.ndarray, corners: tuple[int, ...], n_pairs: int, limit: float
) -> tuple[int, int]:
    widest, pair = -1.0, (corners[0], corners[0])
    for index in range(n_pairs):
        a, b = corners[_PAIRS[index][0]], corners[_PAIRS[index][1]]
        distance = abs(_turn(angles[a], angles[b], limit))
        if distance > widest:
            widest, pair = distance, (a, b)
    return pair


@step
def _turn(a: float, b: float, limit: float) -> float:
    """The signed angle from b to a, for spins that repeat after twice ``limit``."""
    return a - b - np.rint((a - b) * (0.5 / limit)) * (2 * limit)
