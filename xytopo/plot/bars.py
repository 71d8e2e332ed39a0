"""The bars of one configuration, as a diagram (Fig. 3) and as a barcode."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from xytopo.core.errors import InputError
from xytopo.plot import style
from xytopo.plot.captions import THRESHOLD
from xytopo.topology.diagrams import Diagram, Diagrams

_NAMES = ("H0, clusters", "H1, loops", "H2, voids")
#: Essential bars end this far beyond the largest possible distance.
_INFINITY = 1.08
#: Points that agree to this share of the axis look like one, and are drawn as one.
_RESOLUTION = 1 / 400


def diagram(
    diagram: Diagram | Diagrams, dims: int | Sequence[int] = (0, 1), *, ax: Axes | None = None
) -> Axes:
    """Death against birth. Essential bars stand on a dashed line at the top.

    Parameters
    ----------
    diagram : Diagram
        Such as ``persistence(spins)[0]``.
    dims : int or sequence of int
        Out of 0, 1 and 2.
    """
    diagram, ax = one_diagram(diagram), style.axes(ax)
    largest = diagram.ensemble.max_distance
    top = _INFINITY * largest
    ax.plot([0, top], [0, top], color=style.MUTED, lw=0.8)
    ax.axhline(top, color=style.MUTED, lw=0.8, linestyle="dashed")
    ax.text(largest, top, "∞", ha="center", va="center", bbox={"color": "white", "pad": 1})
    for dim in np.atleast_1d(dims).tolist():
        points = np.minimum(diagram[dim], top)
        if many := len(points) > style.MOST_SHAPES:
            spots = np.rint(points / (top * _RESOLUTION)) @ [1, 2 / _RESOLUTION]
            points = points[np.unique(spots, return_index=True)[1]]
        (dots,) = ax.plot(*points.T, "so^"[dim], color=style.DIMENSIONS[dim], label=_NAMES[dim])
        dots.set(markersize=3 if many else 4.5, markeredgewidth=0, alpha=0.8, rasterized=many)
    limits = (-0.04 * top, 1.05 * top)
    ax.set(xlim=limits, ylim=limits, aspect="equal", xlabel="Birth (rad)", ylabel="Death (rad)")
    ax.locator_params(nbins=4)
    ax.legend(loc="lower right", frameon=False)
    return ax


def barcode(
    diagram: Diagram | Diagrams,
    dims: int | Sequence[int] = (0, 1),
    *,
    count: int = 30,
    ax: Axes | None = None,
) -> Axes:
    """A line from birth to death for the ``count`` longest finite bars of each dimension.

    Up to ``count`` essential bars stand above those, and end in an arrow. The rest is as for
    `diagram`.
    """
    diagram, ax = one_diagram(diagram), style.axes(ax)
    end = _INFINITY * diagram.ensemble.max_distance
    row, middles, names = 0, [], []
    for dim in np.atleast_1d(dims).tolist():
        bars, colour = diagram[dim], style.DIMENSIONS[dim]
        essential = bars[np.isinf(bars[:, 1])][:count]
        births, deaths = np.concatenate([essential, bars[longest_bars(bars, count)]]).T
        rows = row + np.arange(len(births))
        ax.hlines(rows, births, np.minimum(deaths, end), color=colour, lw=2, label=_NAMES[dim])
        ax.plot([end] * len(essential), rows[: len(essential)], ">", color=colour, ms=4)
        middles.append(row + (len(rows) - 1) / 2)
        names.append(f"H{dim}")
        row += len(rows) + 2
    ax.locator_params("x", nbins=4)
    ax.set_yticks(middles, names)
    ax.set(xlim=(0, 1.03 * end), ylim=(row, -2), xlabel=THRESHOLD, ylabel="Longest bars")
    return ax


def one_diagram(diagram: Diagram | Diagrams) -> Diagram:
    """The diagram that is to be drawn. `Diagrams` of one configuration stand for that one."""
    if isinstance(diagram, Diagrams) and len(diagram) == 1:
        return diagram[0]
    if not isinstance(diagram, Diagram):
        raise InputError("expected the diagram of one configuration: pass persistence(spins)[i]")
    return diagram


def longest_bars(bars: np.ndarray, count: int) -> np.ndarray:
    """The rows of the ``count`` longest finite ones among (m, 2) bars, the longest first."""
    if count < 0:
        raise InputError(f"count must be 0 or more, not {count!r}")
    finite = np.flatnonzero(np.isfinite(bars[:, 1]))
    return finite[np.argsort(bars[finite, 0] - bars[finite, 1], kind="stable")[:count]]
