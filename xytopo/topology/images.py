"""Persistence images: diagrams as arrays of a fixed size (Eqs. 11 and 12)."""

import math
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from xytopo.core.errors import InputError
from xytopo.core.filling import fill
from xytopo.core.limits import check_memory
from xytopo.core.parallel import Workers, chunks, run
from xytopo.core.spins import Spins
from xytopo.topology import gaussians, mesh
from xytopo.topology.diagrams import Diagram, Diagrams, longest_lifetime, plain_bars
from xytopo.topology.filtration import Filtration, as_source, split
from xytopo.topology.persistence import persistence

#: By default a pixel is 1/L, but no finer than this: σ hides finer ones, and memory grows as L².
FINEST_DEFAULT_PIXEL = 1 / 64
MAX_PIXELS_PER_SIDE = 4096
_CHUNK_BARS = 2**18
#: A mesh of so many nodes costs little, and so do so many more for each bar that is spread on it.
_FREE_NODES, _NODES_PER_BAR, _MAX_NODES = 256**2, 32, 2048**2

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
    *,
    min_lifetime: float = 0.0,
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
    min_lifetime : float
        Bars that last no longer than this, in radians, are left out.

    Examples
    --------
    >>> images = persistence_images([np.array([[1.0, 2.0]])], pixel=0.1, tau_ref=2.0)
    >>> images
    Images(1 × 32×32, pixel=0.1, sigma=0.1, tau_ref=2)
    >>> print(np.asarray(images).sum().round(6))
    0.5
    """
    source = _read(diagrams)
    if isinstance(source, Spins | Filtration):
        source = persistence(source, workers=workers)
    brush = _brush(source, dim, sigma, pixel, tau_ref, min_lifetime)
    bars, offsets = _bars(source, dim)
    n, size = len(offsets) - 1, brush.size
    check_memory(8 * n * size**2, "pass a larger pixel or fewer samples, or use mean_image")
    values, count = np.empty((n, size, size)), len(bars) // max(n, 1)
    parts = chunks(n, count + size**2 // 4 + 256, _CHUNK_BARS)
    cuts = [offsets[part.start : part.stop + 1] for part in parts]
    tasks = [_Bars(bars[cut[0] : cut[-1]], cut - cut[0]) for cut in cuts]
    list(fill(brush.suiting(count).paint, tasks, [values[part] for part in parts], workers))
    return brush.images(values)


def mean_image(
    diagrams: Any,
    dim: int = 1,
    sigma: float = 0.1,
    pixel: float | None = None,
    tau_ref: TauRef = None,
    workers: Workers = None,
    *,
    min_lifetime: float = 0.0,
) -> Images:
    """The mean of `persistence_images` over the samples, without making them one by one.

    It takes the same arguments. The result has a sample axis of length 1.

    Examples
    --------
    >>> mean = mean_image([np.array([[1.0, 2.0]]), np.empty((0, 2))], tau_ref="max")
    >>> print(np.asarray(mean).sum().round(6))
    0.5
    """
    source = _read(diagrams)
    if isinstance(source, Spins | Filtration) and isinstance(tau_ref, str):
        source = persistence(source, workers=workers)
    brush = _brush(source, dim, sigma, pixel, tau_ref, min_lifetime)
    if isinstance(source, Spins | Filtration):
        n, sites = len(source), math.prod(source.lattice)
        samples = split(source, chunks(n, sites, _CHUNK_BARS))
        sums = run(partial(_sum_of_samples, brush, dim), samples, workers)
    else:
        bars, offsets = _bars(source, dim)
        n, parts = len(offsets) - 1, chunks(len(bars), 1, _CHUNK_BARS)
        sums = run(brush.sum, [bars[part] for part in parts], workers)
    return brush.images(sum(sums, np.zeros((1, brush.size, brush.size))) / max(n, 1))


def image_grid(
    diagrams: Diagrams, dim: int, sigma: float, pixel: float | None, tau_ref: TauRef
) -> Images:
    """The settings that `persistence_images` would settle on, as `Images` without samples."""
    diagrams.of_dimension(dim)
    brush = _brush(diagrams, dim, sigma, pixel, tau_ref, 0.0)
    return brush.images(np.empty((0, brush.size, brush.size)))


class _Bars(NamedTuple):
    """(m, 2) births and deaths, and where each sample's begin."""

    values: np.ndarray
    offsets: np.ndarray


@dataclass(frozen=True)
class _Brush:
    """How bars become images."""

    size: int
    pixel: float
    sigma: float
    tau_ref: float
    min_lifetime: float
    on_mesh: bool

    def suiting(self, bars: int) -> "_Brush":
        """Do without the mesh if it is too fine for so many bars in an image."""
        nodes = mesh.node_count(self.size * self.pixel, self.sigma) ** 2
        affordable = nodes <= min(_FREE_NODES + _NODES_PER_BAR * bars, _MAX_NODES)
        return self if affordable else replace(self, on_mesh=False)

    def paint(self, bars: _Bars, images: np.ndarray) -> None:
        paint = mesh.paint if self.on_mesh else gaussians.paint
        paint(*bars, images, self.pixel, self.sigma, self.tau_ref, self.min_lifetime)

    def sum(self, bars: np.ndarray) -> np.ndarray:
        image = np.empty((1, self.size, self.size))
        self.suiting(len(bars)).paint(_Bars(bars, np.array([0, len(bars)])), image)
        return image

    def images(self, values: np.ndarray) -> Images:
        return Images(values, self.pixel, self.sigma, self.tau_ref)


def _sum_of_samples(brush: _Brush, dim: int, spins: Spins | Filtration) -> np.ndarray:
    return brush.sum(persistence(spins, workers=1).of_dimension(dim).values)


def _read(source: Any) -> _Bars | Diagrams | Spins | Filtration:
    if _are_plain_bars(source):
        arrays = [source] if isinstance(source, np.ndarray) else source
        return _Bars(plain_bars(np.concatenate(arrays)), np.cumsum([0, *map(len, arrays)]))
    if isinstance(source, Diagram):
        return source.ensemble[[source.sample]]
    return source if isinstance(source, Diagrams) else as_source(source)


def _bars(source: _Bars | Diagrams, dim: int) -> _Bars:
    if isinstance(source, _Bars):
        return source
    bars = source.of_dimension(dim)
    return _Bars(bars.values, bars.offsets)


def _brush(
    source: Any, dim: int, sigma: float, pixel: float | None, tau_ref: TauRef, min_lifetime: float
) -> _Brush:
    """Check the settings, and fill in those that follow from what `_read` gave."""
    if isinstance(source, _Bars):
        limit, default_pixel, births = np.pi, FINEST_DEFAULT_PIXEL, source.values[:, 0]
        within = bool(np.all((births >= 0) & (births <= limit)))
        within &= longest_lifetime(source.values) <= limit
    else:
        limit, within = source.max_distance, True
        default_pixel = max(1 / max(source.lattice), FINEST_DEFAULT_PIXEL)

    sigma = _radians("sigma", sigma, 1e-9, 2 * np.pi)
    pixel = default_pixel if pixel is None else pixel
    pixel = _radians("pixel", pixel, limit / MAX_PIXELS_PER_SIDE, 2 * np.pi)
    min_lifetime = _radians("min_lifetime", min_lifetime, 0, 2 * np.pi)
    if tau_ref is None:
        tau_ref = limit
    elif isinstance(tau_ref, str) and tau_ref == "max":
        tau_ref = longest_lifetime(_bars(source, dim).values) or limit
    elif not isinstance(tau_ref, Real) or not 0 < float(tau_ref) < math.inf:
        raise InputError(f'tau_ref must be a positive number, "max" or None, not {tau_ref!r}')
    size = math.ceil(limit / pixel * (1 - 1e-12))  # pixel = π/k gives k pixels despite rounding
    return _Brush(size, pixel, sigma, float(tau_ref), min_lifetime, on_mesh=within)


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
