"""Persistence images, and the difference between two (Figs. 3 and 11)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize, PowerNorm

from xytopo.core.errors import InputError
from xytopo.plot import style
from xytopo.plot.field import checked_sample
from xytopo.topology.images import Images
from xytopo.validation.summaries import MeanImage


def image(
    images: Images | MeanImage,
    sample: int = 0,
    *,
    vmax: float | None = None,
    colorbar: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """One persistence image, on a square-root scale that lets rare, long bars show.

    Parameters
    ----------
    images : Images, or the ``image`` of a result's summary
        From `persistence_images` or `mean_image`.
    sample : int
    vmax : float, optional
        The darkest value; by default the largest. Give several images the same to compare them.
    """
    values = _values(images, sample)
    scale = PowerNorm(0.5, 0, vmax or values.max() or 1)
    return _show(ax, values, images.pixel, colorbar, cmap=style.DENSITIES, norm=scale)


def image_difference(
    real: Images | MeanImage,
    fake: Images | MeanImage,
    regions: Sequence[Sequence[float]] = (),
    *,
    colorbar: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """The mean image of ``fake`` minus that of ``real``.

    ``regions`` are those of a `Difference`. A dot marks the centre of each.
    """
    ours, theirs = _values(real), _values(fake)
    if ours.shape != theirs.shape or real.pixel != fake.pixel:
        raise InputError("the two images have different grids: make both with the same pixel")
    difference = theirs - ours
    largest = abs(difference).max() or 1
    scale = Normalize(-largest, largest)
    ax = _show(ax, difference, real.pixel, colorbar, cmap=style.DIFFERENCES, norm=scale)
    births, lifetimes = np.reshape(regions, (-1, 2, 2)).mean(axis=2).T
    ax.plot(births, lifetimes, "o", color=style.INK, mec="white", mew=0.6, ms=3.5)
    return ax


def _values(images: Images | MeanImage, sample: int | None = None) -> np.ndarray:
    """One image, or the mean of all."""
    if not isinstance(images, Images | MeanImage):
        raise InputError("expected images: pass what persistence_images or mean_image returns")
    stack = images.values.reshape(-1, *images.values.shape[-2:])
    return stack.mean(axis=0) if sample is None else stack[checked_sample(sample, len(stack))]


def _show(ax: Axes | None, values: np.ndarray, pixel: float, colorbar: bool, **look: Any) -> Axes:
    ax, side = style.axes(ax), len(values) * pixel
    extent = (0, side, 0, side)
    picture = ax.imshow(values.T, origin="lower", extent=extent, interpolation="none", **look)
    ax.locator_params(nbins=4)
    style.label_axes(ax, "Birth (rad)", "Lifetime (rad)")
    if colorbar:
        style.colour_bar(ax, picture, "Weight per pixel")
    return ax
