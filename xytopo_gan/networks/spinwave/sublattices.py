"""The sites, coloured like a chessboard. No two black ones touch, also where a side is odd."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import torch
from torch import Tensor

#: Steps (dy, dx) from a black site to its neighbours, in the order of `outward`.
NEAREST = [(1, 0), (0, 1), (-1, 0), (0, -1)]
#: Steps from a white site to those of the other white sublattice, nearest first.
DIAGONAL = sorted(itertools.product([-3, -1, 1, 3], repeat=2), key=lambda step: math.hypot(*step))


@dataclass(frozen=True)
class Sublattice:
    """(m,) flat indices of sites that move together, and the (k, m) sites that steer each."""

    sites: Tensor
    around: Tensor


@dataclass(frozen=True)
class Colouring:
    """Two white sublattices and the black one, whose sites are 1 in the (H, W) ``is_black``.

    Along an odd side, the last row's black sites would touch the first row's. They belong to no
    sublattice, and only springs move them.
    """

    whites: tuple[Sublattice, Sublattice]
    black: Sublattice
    is_black: Tensor


def colouring(field: Tensor) -> Colouring:
    """The colouring of the lattice of a (..., H, W) field."""
    return _colouring(*field.shape[-2:], field.device)


@lru_cache(maxsize=32)
def _colouring(height: int, width: int, device: torch.device) -> Colouring:
    def sublattice(member: Tensor, steps: Sequence[Sequence[int]], period: int) -> Sublattice:
        (y, x), (dy, dx) = member.nonzero().T, torch.tensor(steps).T[..., None]
        around = _wrapped(y + dy, height, period) * width + _wrapped(x + dx, width, period)
        return Sublattice((y * width + x).to(device), around.to(device))

    with torch.inference_mode(False):  # the cached tensors may later be used in training
        y, x = torch.arange(height)[:, None], torch.arange(width)
        black = ((y + x) % 2 == 1) & (y < height - height % 2) & (x < width - width % 2)
        even, odd = (sublattice((y % 2 == k) & (x % 2 == k), DIAGONAL, 2) for k in (0, 1))
        return Colouring((even, odd), sublattice(black, NEAREST, 1), black.float().to(device))


def _wrapped(place: Tensor, side: int, period: int) -> Tensor:
    """Places beyond the ends brought back, by a multiple of ``period`` so that colours hold."""
    return torch.where((place < 0) | (place >= side), place % (side - side % period), place)


def pick(rows: Tensor, sites: Tensor) -> Tensor:
    """``rows[sites]``, whose gradient would sort the indices on a GPU."""
    return rows.index_select(0, sites.flatten()).unflatten(0, sites.shape)
