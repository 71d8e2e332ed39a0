"""The tracks of defects on the field, and their statistics."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator

from xytopo.plot import field, style

if TYPE_CHECKING:
    from xytopo.tracking.tracks import Tracks

#: More tracks, or more points on them, would hide the field and swell the file.
MOST_TRACKS, _MOST_POINTS = 400, 20_000

_SIGNS = {"positive": (style.VORTEX, "solid"), "negative": (style.ANTIVORTEX, "dashed")}
_PAIRS = {"unlike": (style.DIMENSIONS[2], "solid"), "like": (style.DIMENSIONS[0], "dashed")}


def tracks(
    tracks: "Tracks", *, most: int = MOST_TRACKS, wheel: bool = True, ax: Axes | None = None
) -> Axes:
    """The tracks on the last frame: red for positive charges, and blue for negative ones.

    A dot marks each particle that is still there, and a cross where a track has ended.

    Parameters
    ----------
    most : int
        Only so many are drawn, the longest-lived first.
    wheel : bool
        Put a `colour_wheel` to the right.
    """
    ax = field.spins(tracks.last, arrows=0, defects=False, wheel=wheel, ax=ax)
    ax.images[-1].set_alpha(0.6)
    table, shape = tracks.table, np.array(tracks.last.lattice)
    lives = np.bincount(table["particle"])
    shown = table[table["particle"].isin(np.argsort(-lives, kind="stable")[:most])]
    shown = shown.sort_values("particle", kind="stable")
    stride = 1 + len(shown) // _MOST_POINTS
    for sign, (name, (colour, _)) in zip((1, -1), _SIGNS.items(), strict=True):
        rows = shown[sign * shown["charge"] > 0]
        particle, frame = rows["particle"].to_numpy(), rows["frame"].to_numpy()
        laps, places = np.divmod(rows[["y", "x"]].to_numpy() + 0.5, shape)
        last = np.diff(particle, append=-1) != 0
        ends = last | np.diff(laps, axis=0, append=laps[-1:]).any(axis=1)  # or crosses an edge
        kept = ends | np.roll(ends, 1) | (frame % stride == 0)
        line = np.insert(places[kept] - 0.5, np.flatnonzero(ends[kept]) + 1, np.nan, axis=0)
        ax.plot(*line.T[::-1], color=colour, linewidth=1.1, label=name)
        alive = frame == tracks.n_frames - 1
        y, x = places.T - 0.5
        ax.plot(x[alive], y[alive], "o", color=colour, ms=6.5, mec="white", mew=0.6, zorder=4)
        ax.plot(x[last & ~alive], y[last & ~alive], "x", color=style.INK, ms=3, mew=0.6, zorder=3)
    return ax


def defect_count(tracks: "Tracks", *, ax: Axes | None = None) -> Axes:
    """The numbers of positive and of negative defects against the frame."""
    ax, counts = style.axes(ax), tracks.counts()
    for name, (colour, dashes) in _SIGNS.items():
        marker = "o" if len(counts) == 1 else ""
        ax.plot(counts.index, counts[name], color=colour, ls=dashes, marker=marker, label=name)
    ax.set_ylim(0, 1.05 * max(1, counts[list(_SIGNS)].to_numpy().max()))
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1))
    return _finished(ax, "Frame", "Defects")


def msd(tracks: "Tracks", *, ax: Axes | None = None) -> Axes:
    """The mean squared displacement of each sign against the lag, on logarithmic axes."""
    ax, squares = style.axes(ax), tracks.msd()
    for name, (colour, dashes) in _SIGNS.items():
        moved = squares[name][squares[name] > 0]
        ax.plot(moved.index, moved, color=colour, ls=dashes, marker=".", ms=4, label=name)
    if (squares["all"] > 0).any():
        _logarithmic(ax, "xy")
    return _finished(ax, "Lag (frames)", "Mean squared displacement (sites²)")


def pair_correlation(
    tracks: "Tracks", frames: slice = slice(None), *, ax: Axes | None = None
) -> Axes:
    """`Tracks.pair_correlation` of like and of unlike charges."""
    ax, g = style.axes(ax), tracks.pair_correlation(frames)
    ax.axhline(1, color=style.MUTED, linewidth=0.8)
    for name, (colour, dashes) in _PAIRS.items():
        ax.plot(
            g.index, g[name], color=colour, ls=dashes, marker=".", ms=4, label=f"{name} charges"
        )
    if g.notna().to_numpy().any():
        _logarithmic(ax, "x")
    if (g > 10).to_numpy().any():  # bound pairs would flatten all else
        ax.set_yscale("symlog", linthresh=1)
        ax.yaxis.set_major_formatter("{x:g}")
    ax.set_ylim(bottom=0)
    return _finished(ax, "Distance (sites)", "g(r)")


def _logarithmic(ax: Axes, names: str) -> None:
    """With plain numbers, since the report sets no formulas."""
    for name in names:
        ax.set(**{f"{name}scale": "log"})
        axis = ax.xaxis if name == "x" else ax.yaxis
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter("")
        low, high = axis.get_view_interval()
        if high < 50 * low:
            axis.set_major_locator(LogLocator(subs=(1, 2, 5)))


def _finished(ax: Axes, x: str, y: str) -> Axes:
    style.label_axes(ax, x, y)
    ax.legend(frameon=False)
    return ax
