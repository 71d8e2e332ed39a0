"""Bars as tensors."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from xytopo.core.errors import InputError
from xytopo.core.parallel import Workers
from xytopo.core.spaces import Symmetry
from xytopo.core.spins import Spins
from xytopo.io.arrays import as_spins
from xytopo.topology.diagrams import Diagrams
from xytopo.topology.filtration import PlaquetteRule
from xytopo.topology.persistence import persistence as plain_persistence
from xytopo.torch.jacobian import Jacobian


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
    bars = (
        _BarValues.apply(angles, Jacobian(spins, plain.bars[dim], dim, plaquette))
        for dim in range(3)
    )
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
    """The exact births and deaths of one dimension."""

    @staticmethod
    def forward(ctx: Any, angles: Tensor, jacobian: Jacobian) -> Tensor:
        ctx.shape, ctx.jacobian = angles.shape, jacobian
        return torch.tensor(jacobian.bars.values, dtype=angles.dtype, device=angles.device)

    @staticmethod
    def backward(ctx: Any, by_bar: Tensor) -> tuple[Tensor, None]:
        return _Product.apply(by_bar, ctx.jacobian, True).view(ctx.shape), None


class _Product(torch.autograd.Function):
    """A product with the Jacobian or its transpose. Each is the derivative of the other."""

    @staticmethod
    def forward(ctx: Any, vector: Tensor, jacobian: Jacobian, transposed: bool) -> Tensor:
        ctx.jacobian, ctx.transposed = jacobian, transposed
        precise = vector.cpu().to(torch.promote_types(vector.dtype, torch.float32))
        product = jacobian.times(precise.contiguous().numpy(force=True), transposed)
        return torch.from_numpy(product).to(vector)

    @staticmethod
    def backward(ctx: Any, vector: Tensor) -> tuple[Tensor, None, None]:
        return _Product.apply(vector, ctx.jacobian, not ctx.transposed), None, None
