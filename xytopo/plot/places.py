"""Where on the lattice two ensembles differ."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import CenteredNorm

from xytopo.core.errors import InputError
from xytopo.plot import style
from xytopo.validation.diagnoses import Diagnosis


def diagnosis(found: Diagnosis, *, ax: Axes | None = None) -> Axes:
    """The map of one of a result's ``diagnoses``, generated minus real, with its place marked.

    A bond is drawn at the site where it begins. Orange is too high, and purple too low.
    """
    if found.place is None:
        raise InputError(f"the diagnosis {found.fault!r} has no place on the lattice")
    ax, sites = style.axes(ax), found.place.sites
    values = np.zeros(sites.shape) if found.map is None else found.map
    scale = CenteredNorm(halfrange=np.abs(values).max() or 1)
    picture = ax.imshow(values, style.DIFFERENCES, scale, origin="lower", interpolation="nearest")
    if found.map is not None:
        style.colour_bar(ax, picture, "Generated − real" if found.side else "Excess")
    borders = _borders(sites)
    if len(borders) <= 4 * sum(sites.shape):  # more would hide a periodic pattern, not mark it
        ax.add_collection(LineCollection(list(borders), colors=style.INK, lw=1.4, clip_on=False))
    ax.locator_params(integer=True, nbins=5)
    style.label_axes(ax, "x", "y")
    return ax


def _borders(sites: np.ndarray) -> np.ndarray:
    """(k, 2, 2) ends, as x and y, of the cell sides that part these sites from the others."""
    padded, sides = np.pad(sites, 1), []
    for axis, along in enumerate(np.eye(2)):
        changes = np.diff(padded, axis=axis)[:, 1:-1] if axis == 0 else np.diff(padded)[1:-1]
        starts = np.argwhere(changes)[:, ::-1] - 0.5
        sides.append(np.stack([starts, starts + along], axis=1))
    return np.concatenate(sides)
