"""The thermometers of an audit, and a ranking of several generators."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import is_color_like
from matplotlib.lines import Line2D
from matplotlib.ticker import NullLocator, ScalarFormatter

from xytopo.core.errors import InputError
from xytopo.core.text import printable
from xytopo.plot import style
from xytopo.validation.auditing.results import Audit

if TYPE_CHECKING:
    import pandas as pd

_MARKERS = {"consistent": "o", "inconclusive": "s", "different": "X"}


def thermometers(
    audit: Audit, *, label: str | None = None, color: str | None = None, ax: Axes | None = None
) -> Axes:
    """The temperature of each wavelength over the labelled one, with one standard error.

    ``label`` and ``color`` are as in matplotlib. By default each audit gets its own colour.
    """
    ax, found = style.axes(ax), audit.thermometers
    color = color or style.SERIES[(1 + len(ax.containers)) % len(style.SERIES)][0]
    ax.axhline(1, color=style.MUTED, lw=0.7, zorder=1)
    ratio = np.where(np.isfinite(found.ratio), found.ratio, np.nan)
    ax.errorbar(
        found.wavelengths, ratio, found.error, fmt="o-", ms=4, lw=1, color=color, label=label
    )
    ax.set_xscale("log", base=2)
    ax.xaxis.set_major_formatter("{x:g}")
    ax.yaxis.set_major_formatter(ScalarFormatter(useOffset=False))
    ax.spines[["top", "right"]].set_visible(False)
    style.label_axes(ax, "Wavelength (sites)", "Measured / labelled temperature")
    return ax


def ranking(
    table: "pd.DataFrame",
    *,
    labels: Mapping[str, str] | Sequence[str] | None = None,
    colors: str | Mapping[str, str] | Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The distances that `rank` gives, with one standard error, and the best on top.

    The axis is linear near 0, where noise decides, and logarithmic beyond.

    Parameters
    ----------
    table : DataFrame
    labels, colors : optional
        For some rows by their names, or for all in the table's order. Or one colour for all.
    """
    ax, names = style.axes(ax), list(table.index)
    colors = [colors] * len(names) if isinstance(colors, str) else colors
    texts = _for_each(labels, names, [printable(name) for name in names], "labels")
    shades = _for_each(colors, names, [style.GENERATED] * len(names), "colors")
    if not all(map(is_color_like, shades)):
        raise InputError(f"colors must be colours that matplotlib knows, not {colors!r}")
    rows = zip(table["distance"], table["error"], table["verdict"], shades, strict=True)
    for place, (distance, error, verdict, shade) in enumerate(rows):
        ax.errorbar(distance, place, xerr=error, fmt=_MARKERS[verdict], color=shade, lw=1.2)
    ax.axvline(0, color=style.MUTED, lw=0.7, zorder=1)
    ax.set_yticks(range(len(names)), texts, parse_math=labels is not None)
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.tick_params("y", length=0)

    sizes = np.abs(table["distance"]) + table["error"]
    linear = 10 ** np.ceil(np.log10(sizes.min())) if sizes.min() > 0 else 1
    if sizes.max() > 10 * linear:
        ax.set_xscale("symlog", linthresh=linear, linscale=0.8)
        ax.xaxis.set_major_formatter("{x:g}")
        ax.xaxis.set_minor_locator(NullLocator())
        ax.autoscale(axis="x")
    keys = [
        Line2D([], [], marker=marker, ls="", color=style.MUTED, label=verdict)
        for verdict, marker in _MARKERS.items()
        if verdict in set(table["verdict"])
    ]
    ax.legend(handles=keys, frameon=False, loc="lower right", bbox_to_anchor=(1, 1), ncols=3)
    ax.spines[["top", "right", "left"]].set_visible(False)
    ax.grid(axis="y", color=style.ABSENT)
    ax.set_axisbelow(True)
    style.label_axes(ax, "Distance from the reference", "")
    return ax


def _for_each(
    given: Mapping[str, str] | Sequence[str] | None, names: list, defaults: list[str], what: str
) -> list[str]:
    if given is None or isinstance(given, Mapping):
        return [(given or {}).get(name, each) for name, each in zip(names, defaults, strict=True)]
    if len(given) != len(names):
        raise InputError(f"there are {len(names)} rows and {len(given)} {what}")
    return list(given)
