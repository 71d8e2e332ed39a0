"""Persistence images: diagrams as arrays of a fixed size (Eqs. 11 and 12)."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike

from xytopo.core.errors import InputError
from xytopo.core.limits import check_memory
from xytopo.core.parallel import Workers, chunks, run
from xytopo.topology.diagrams import Diagram, Diagrams, longest_lifetime, plain_bars
from xytopo.topology.gaussians import paint
from xytopo.topology.persistence import persistence

#: By default a pixel is 1/L, but no finer than this: σ hides finer ones, and memory grows as L².
FINEST_DEFAULT_PIXEL = 1 / 64
MAX_PIXELS_PER_SIDE = 4096
_CHUNK_BARS = 2**14

TauRef = float | Literal["max"] | None


@dataclass(frozen=True, eq=False, repr=False)
class Images:
    """The persistence images of ``n`` configurations. ``np.asarray(images)`` gives the values.

    Attributes
    ----------
    values : (n, birth, lifetime) float64
        Each pixel's integral of the weighted Gaussians. Both axes start at 0.
    pixel, sigma, tau_ref : float
        The side of a pixel, the Gaussians' standard deviation, and the lifetime from which a bar
        has its full weight, all in radians.
    """

    values: np.ndarray
    pixel: float
    sigma: float
    tau_ref: float

    @property
    def extent(self) -> tuple[float, float, float, float]:
        """The ranges of births and lifetimes, for ``imshow(image.T, origin="lower", extent=…)``."""
        side = self.values.shape[-1] * self.pixel
        return 0.0, side, 0.0, side

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, index: Any) -> np.ndarray:
        return self.values[index]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.values, dtype=dtype, copy=copy)

    def __repr__(self) -> str:
        n, size, _ = self.values.shape
        settings = f"pixel={self.pixel:.4g}, sigma={self.sigma:.4g}, tau_ref={self.tau_ref:.4g}"
        return f"Images({n} × {size}×{size}, {settings})"


def persistence_images(
    diagrams: Any,
    dim: int = 1,
    sigma: float = 0.1,
    pixel: float | None = None,
    tau_ref: TauRef = None,
    workers: Workers = None,
) -> Images:
    """Put a Gaussian of weight min(lifetime / τ_ref, 1) at each finite bar's birth and lifetime.

    A pixel holds the integral over it. The grid runs from 0 to the largest possible distance on
    both axes, and never depends on the data.

    Parameters
    ----------
    diagrams : Diagrams, Diagram, a list of (m, 2) arrays, or anything that `persistence` takes
        Plain arrays hold births and deaths, and get a grid up to π.
    dim : 0, 1 or 2
    sigma : float
        The Gaussian's standard deviation in radians. (persim's ``sigma`` is its square.)
    pixel : float or None
        Radians. By default 1/L, with L the lattice's longer side, but no finer than 1/64.
    tau_ref : float, "max" or None
        "max" is the paper's choice: the longest finite lifetime among these bars. The default is
        the largest possible distance, so that images from separate calls can be compared. The two
        differ by a constant factor.
    workers : int, Dask client or None
        By default, every core at hand.

    Examples
    --------
    >>> images = persistence_images([np.array([[1.0, 2.0]])], pixel=0.1, tau_ref=2.0)
    >>> images
    Images(1 × 32×32, pixel=0.1, sigma=0.1, tau_ref=2)
    >>> print(np.asarray(images).sum().round(6))
    0.5
    """
    bars, offsets, grid = _prepare(diagrams, dim, sigma, pixel, tau_ref, workers)
    n, size = len(offsets) - 1, grid.values.shape[-1]
    check_memory(8 * n * size**2, "pass a larger pixel or fewer samples, or use mean_image")
    parts = chunks(n, max(len(bars) // max(n, 1), size**2 // 16, 1), _CHUNK_BARS)
    results = _paint_parts(bars, [offsets[p.start : p.stop + 1] for p in parts], grid, workers)
    if len(parts) == 1:
        return replace(grid, values=next(results))
    values = np.empty((n, size, size))
    for part, result in zip(parts, results, strict=True):
        values[part] = result
    return replace(grid, values=values)


def mean_image(
    diagrams: Any,
    dim: int = 1,
    sigma: float = 0.1,
    pixel: float | None = None,
    tau_ref: TauRef = None,
    workers: Workers = None,
) -> Images:
    """The mean of `persistence_images` over the samples, without making them one by one.

    It takes the same arguments. The result has a sample axis of length 1.

    Examples
    --------
    >>> mean = mean_image([np.array([[1.0, 2.0]]), np.empty((0, 2))], tau_ref="max")
    >>> print(np.asarray(mean).sum().round(6))
    0.5
    """
    bars, offsets, grid = _prepare(diagrams, dim, sigma, pixel, tau_ref, workers)
    spans = [np.array([part.start, part.stop]) for part in chunks(len(bars), 1, _CHUNK_BARS)]
    total = sum(_paint_parts(bars, spans, grid, workers), np.zeros((1, *grid.values.shape[1:])))
    return replace(grid, values=total / max(len(offsets) - 1, 1))


def image_grid(
    diagrams: Diagrams, dim: int, sigma: float, pixel: float | None, tau_ref: TauRef
) -> Images:
    """The settings that `persistence_images` would settle on, as `Images` without samples."""
    return _prepare(diagrams, dim, sigma, pixel, tau_ref, workers=1)[2]


def _prepare(
    source: Any, dim: int, sigma: float, pixel: float | None, tau_ref: TauRef, workers: Workers
) -> tuple[np.ndarray, np.ndarray, Images]:
    """All bars, where each sample's begin, and the settings as `Images` without samples."""
    if _are_plain_bars(source):
        arrays = [source] if isinstance(source, np.ndarray) else source
        bars, offsets = plain_bars(np.concatenate(arrays)), np.cumsum([0, *map(len, arrays)])
        limit, default_pixel = np.pi, FINEST_DEFAULT_PIXEL
    else:
        if isinstance(source, Diagram):
            source = source.ensemble[[source.sample]]
        elif not isinstance(source, Diagrams):
            source = persistence(source, workers=workers)
        bars, offsets = source.of_dimension(dim).values, source.of_dimension(dim).offsets
        limit, default_pixel = (
            source.max_distance,
            max(1 / max(source.lattice), FINEST_DEFAULT_PIXEL),
        )

    sigma = _radians("sigma", sigma, 1e-9, 2 * np.pi)
    pixel = default_pixel if pixel is None else pixel
    pixel = _radians("pixel", pixel, limit / MAX_PIXELS_PER_SIDE, 2 * np.pi)
    if tau_ref is None:
        tau_ref = limit
    elif isinstance(tau_ref, str) and tau_ref == "max":
        tau_ref = longest_lifetime(bars) or limit
    elif not isinstance(tau_ref, Real) or not 0 < float(tau_ref) < math.inf:
        raise InputError(f'tau_ref must be a positive number, "max" or None, not {tau_ref!r}')
    size = math.ceil(limit / pixel * (1 - 1e-12))  # pixel = π/k gives k pixels despite rounding
    return bars, offsets, Images(np.empty((0, size, size)), pixel, sigma, float(tau_ref))


def _radians(name: str, value: Any, lowest: float, highest: float) -> float:
    if not isinstance(value, Real) or not lowest <= float(value) <= highest:
        raise InputError(
            f"{name} must be from {lowest:.3g} to {highest:.3g} radians, not {value!r}"
        )
    return float(value)


def _are_plain_bars(source: Any) -> bool:
    """An (m, 2) array is never a configuration: a periodic side has three sites or more."""
    arrays = source if isinstance(source, list | tuple) else [source]
    return len(arrays) > 0 and all(
        isinstance(a, np.ndarray) and a.shape[1:] == (2,) for a in arrays
    )


def _paint_parts(
    bars: np.ndarray, parts: list[np.ndarray], grid: Images, workers: Workers
) -> Iterator[np.ndarray]:
    """The images of each part, which is a run of offsets into the bars."""
    tasks = [(bars[offsets[0] : offsets[-1]], offsets - offsets[0]) for offsets in parts]
    return run(partial(_paint_part, grid=grid), tasks, workers)


def _paint_part(task: tuple[np.ndarray, np.ndarray], grid: Images) -> np.ndarray:
    size = grid.values.shape[-1]
    return paint(*task, size=size, pixel=grid.pixel, sigma=grid.sigma, tau_ref=grid.tau_ref)
