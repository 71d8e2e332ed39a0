"""Ensemble averages with their errors, and histograms (Figs. 9, 10 and 12)."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes

from xytopo.core.errors import InputError
from xytopo.geometry.curves import Curves
from xytopo.plot import style
from xytopo.plot.captions import DISTANCE, PAIR_DISTANCE, TEMPERATURE, THRESHOLD, caption
from xytopo.statistics.autocorrelation import standard_error
from xytopo.validation.results import Analysis, Comparison, ConditionAnalysis, ConditionComparison
from xytopo.validation.summaries import Band, Histogram, Summary

Shade = Literal["spread", "error"]
Condition = ConditionComparison | ConditionAnalysis

#: A large lattice has thousands of distances, far more than a line can show.
_MOST_POINTS = 256
#: More conditions than this are drawn as a band, not as points with error bars.
_MOST_MARKERS = 30


def curve(
    curves: Curves,
    name: str,
    *,
    shade: Shade = "spread",
    label: str | None = None,
    color: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The mean of one of the `descriptors` over the samples, against the threshold.

    Parameters
    ----------
    curves : Curves
    name : str
        Such as "betti1".
    shade : "spread" or "error"
        The band is one standard deviation of single samples, or one standard error of the mean,
        which allows for autocorrelation.
    label, color : str, optional
        As in matplotlib. By default, each line on an Axes gets its own colour and dashes.
    """
    if name not in curves.names:
        raise InputError(f"there is no curve {name!r}: choose from {', '.join(curves.names)}")
    order = np.argsort(curves.thresholds)
    values = curves[name][:, order].astype(float)
    spread = values.std(axis=0, ddof=int(len(values) > 1))
    means = Band(curves.thresholds[order], values.mean(axis=0), standard_error(values), spread)
    return band(means, name, shade=shade, label=label, color=color, ax=ax)


def band(
    means: Band,
    name: str,
    *,
    shade: Shade = "spread",
    label: str | None = None,
    color: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A `curve` from a result's summary: ``summary.curves[name]``, or ``summary.correlation``.

    ``name`` labels the axes; for the correlation function it is "correlation".
    """
    if shade not in ("spread", "error"):
        raise InputError(f'shade must be "spread" or "error", not {shade!r}')
    ax = style.axes(ax)
    _shaded_line(ax, means.x, means.mean, getattr(means, shade), _look(ax, label, color))
    style.label_axes(ax, _argument(name), str(caption(name)))
    return ax


def band_difference(
    real: Band,
    fake: Band,
    name: str,
    regions: Sequence[Sequence[float]] = (),
    *,
    ax: Axes | None = None,
) -> Axes:
    """``fake`` minus ``real``, with a band of two standard errors.

    ``regions`` are those of a `Difference`, and are tinted. The rest is as for `band`.
    """
    if not np.array_equal(real.x, fake.x):
        raise InputError("the two curves must have the same thresholds or distances")
    ax = style.axes(ax)
    margin = np.ptp(real.x) / max(2 * len(real.x), 100)
    for start, stop in regions:
        ax.axvspan(start - margin, stop + margin, color=style.HIGHLIGHT, lw=0, zorder=0)
    error = 2 * np.hypot(real.error, fake.error)
    _shaded_line(ax, real.x, fake.mean - real.mean, error, {"color": style.INK, "lw": 1.1})
    ax.plot(real.x[[0, -1]], [0, 0], color=style.MUTED, lw=0.7, zorder=1)
    style.label_axes(ax, _argument(name), "Difference")
    return ax


def histogram(
    counts: Histogram,
    name: str,
    *,
    label: str | None = None,
    color: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The distribution ``summary.histograms[name]``. The rest is as for `curve`."""
    ax = style.axes(ax)
    look = _look(ax, label, color)
    x, y = counts.edges.repeat(2), np.pad(counts.density.repeat(2), 1)
    ax.fill_between(x, y, color=look["color"], alpha=0.16, lw=0).sticky_edges.y.append(0)
    ax.plot(x, y, **look)
    style.label_axes(ax, str(caption(name)), "Probability density")
    return ax


def observable(
    result: Comparison | Analysis | Sequence[Condition],
    name: str,
    against: Literal["temperature", "distance"] = "temperature",
    *,
    labels: Sequence[str] = (),
    colors: Sequence[str] = (),
    ax: Axes | None = None,
) -> Axes:
    """An observable with its standard error, against a label of the conditions.

    Parameters
    ----------
    result : Comparison, Analysis, or some of their ``conditions``
        Those without the observable or the label are left out.
    name : str
        Such as "specific_heat".
    against : "temperature" or "distance"
        The distance is that between the target defects.
    labels, colors : sequence of str, optional
        For the real and the generated side, or for the one ensemble of an analysis.
    """
    if against not in ("temperature", "distance"):
        raise InputError(f'against must be "temperature" or "distance", not {against!r}')
    conditions = result.conditions if isinstance(result, Comparison | Analysis) else result
    points: dict[str, list[tuple[float, float, float]]] = {}
    for condition in conditions:
        for side, summary in sides(condition).items():
            place, estimate = getattr(condition.label, against), summary.observables.get(name)
            if place is not None and estimate is not None:
                points.setdefault(side, []).append((place, estimate.value, estimate.error))
    if not points:
        raise InputError(f"no condition has both a {against} and the observable {name!r}")
    ax = style.axes(ax)
    texts, shades = ([each] if isinstance(each, str) else each for each in (labels, colors))
    if {len(texts), len(shades)} - {0, len(points)}:
        raise InputError(f"labels and colors need one entry for each of {len(points)} ensembles")
    looks = zip_longest(texts or points, shades)
    for rows, size in zip(points.values(), (6, 3.5), strict=False):  # both show if equal
        (x, value, error), look = np.array(sorted(rows)).T, _look(ax, *next(looks))
        if len(x) > _MOST_MARKERS:
            _shaded_line(ax, x, value, error, look)
        else:
            ax.vlines(x, value - np.nan_to_num(error), value + np.nan_to_num(error), look["color"])
            ax.plot(x, value, marker="o", ms=size, lw=0.9, **look)
    argument = TEMPERATURE if against == "temperature" else PAIR_DISTANCE
    style.label_axes(ax, argument, str(caption(name)))
    return ax


def sides(condition: Condition) -> dict[str, Summary]:
    """The summaries under one condition, by what a legend calls them."""
    if isinstance(condition, ConditionComparison):
        return {"real": condition.real, "generated": condition.fake}
    return {"": condition.summary}


def _argument(name: str) -> str:
    return DISTANCE if name == "correlation" else THRESHOLD


def _look(ax: Axes, label: str | None, color: str | None) -> dict[str, Any]:
    colour, dashes = style.SERIES[len(ax.lines) % len(style.SERIES)]
    return {"color": color or colour, "linestyle": "solid" if color else dashes, "label": label}


def _shaded_line(
    ax: Axes, x: np.ndarray, y: np.ndarray, width: np.ndarray, look: dict[str, Any]
) -> None:
    shown: Any = slice(None)
    if len(x) > _MOST_POINTS:
        shown = np.unique(np.searchsorted(x, np.linspace(x[0], x[-1], _MOST_POINTS)))
    x, y, width = x[shown], y[shown], np.nan_to_num(width[shown])
    ax.fill_between(x, y - width, y + width, color=look["color"], alpha=0.17, lw=0)
    ax.plot(x, y, marker="o" if len(x) == 1 else None, **look)
