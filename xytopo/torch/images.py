"""Persistence images as tensors.

A bar of birth b and lifetime l adds w(l) B(b) L(l)ᵀ to the image, where B and L hold a Gaussian's
mass in each pixel of an axis. The NumPy kernels paint the image, and torch takes its derivative.
"""

import math
from typing import Any

import torch
from torch import Tensor

from xytopo.core.parallel import Workers, chunks
from xytopo.topology.images import Images, TauRef
from xytopo.topology.images import persistence_images as plain_images
from xytopo.torch.diagrams import TensorDiagrams, persistence

#: Standard deviations beyond which a Gaussian is lost in rounding. Denormal numbers would be slow.
_REACH = 8
#: Bars times pixels of an axis in one pass. A CPU wants them in its cache, a GPU wants many.
_ON_CPU, _ON_GPU = 2**16, 2**23


def persistence_images(
    diagrams: Tensor | TensorDiagrams,
    dim: int = 1,
    sigma: float = 0.1,
    pixel: float | None = None,
    tau_ref: TauRef = None,
    workers: Workers = None,
) -> Tensor:
    """The images of `xytopo.persistence_images`, with the same options, and with gradients.

    Parameters
    ----------
    diagrams : TensorDiagrams, or angles on a torus as `persistence` takes them

    Returns
    -------
    (n, birth, lifetime) tensor
        Of the angles' type, on their device.

    Examples
    --------
    >>> angles = torch.randn(8, 16, 16, requires_grad=True)
    >>> images = persistence_images(angles, pixel=0.1)
    >>> images.square().sum().backward()
    >>> tuple(images.shape), tuple(angles.grad.shape)
    ((8, 32, 32), (8, 16, 16))
    """
    if not isinstance(diagrams, TensorDiagrams):
        diagrams = persistence(diagrams, workers=workers)
    bars, limit = diagrams.padded(dim), diagrams.plain.max_distance
    longest = isinstance(tau_ref, str) and tau_ref == "max"
    images = plain_images(diagrams.plain, dim, sigma, pixel, limit if longest else tau_ref, workers)
    painted = _Painted.apply(bars, images)
    if longest and bars.numel():  # no weight is cut off at 1, so τ_ref is a factor
        return painted * (limit / bars.diff().max())
    return painted


class _Painted(torch.autograd.Function):
    """Images that are painted already, as a function of their (n, m, 2) bars."""

    @staticmethod
    def forward(ctx: Any, bars: Tensor, images: Images) -> Tensor:
        ctx.save_for_backward(bars)
        ctx.settings = images.pixel, images.sigma, images.tau_ref
        return torch.as_tensor(images.values).to(bars.dtype).to(bars.device)

    @staticmethod
    def backward(ctx: Any, by_pixel: Tensor) -> tuple[Tensor, None]:
        (bars,) = ctx.saved_tensors
        (n, m, _), size = bars.shape, by_pixel.shape[-1]
        if m == 0:
            return torch.zeros_like(bars), None
        precise = torch.promote_types(bars.dtype, torch.float32)
        at_once = _ON_CPU if bars.is_cpu else _ON_GPU
        rows = []
        for samples in chunks(n, m * size, at_once):
            weights = by_pixel[samples].to(precise).contiguous()
            parts = bars[samples].to(precise).split(max(1, at_once // size), dim=1)
            rows.append(torch.cat([_by_bar(part, weights, *ctx.settings) for part in parts], 1))
        return torch.cat(rows).to(bars.dtype), None


def _by_bar(bars: Tensor, by_pixel: Tensor, pixel: float, sigma: float, tau_ref: float) -> Tensor:
    """(n, m, 2): the gradient by births and deaths, from that by the (n, size, size) pixels."""
    birth, lifetime = bars[..., 0], bars[..., 1] - bars[..., 0]
    borders = pixel * torch.arange(by_pixel.shape[-1] + 1, dtype=bars.dtype, device=bars.device)
    birth_mass, birth_slope = _profiles(birth, borders, sigma)
    lifetime_mass, lifetime_slope = _profiles(lifetime, borders, sigma)
    along_lifetimes = birth_mass @ by_pixel
    weight = (lifetime / tau_ref).clamp(max=1)
    by_birth = weight * ((birth_slope @ by_pixel) * lifetime_mass).sum(-1)
    by_lifetime = weight * (along_lifetimes * lifetime_slope).sum(-1)
    by_weight = (along_lifetimes * lifetime_mass).sum(-1)
    by_lifetime = by_lifetime + (lifetime < tau_ref) * by_weight / tau_ref
    return torch.stack([by_birth - by_lifetime, by_lifetime], dim=-1)


def _profiles(centres: Tensor, borders: Tensor, sigma: float) -> tuple[Tensor, Tensor]:
    """Each Gaussian's mass between the borders, and its derivative by the centre."""
    scale, reach = 1 / (sigma * math.sqrt(2)), _REACH / math.sqrt(2)
    z = (scale * borders - scale * centres[..., None]).clamp(-reach, reach)
    return z.erf().diff() / 2, (-z.square()).exp().diff() * (-scale / math.sqrt(math.pi))
